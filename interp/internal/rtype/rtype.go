// Package rtype makes the run-time types that reflect cannot: named and
// recursive types, interfaces, and types with methods. A cell's types are then
// real to compiled code, so fmt, encoding/json and errors.As need no adapters.
package rtype

import (
	"cmp"
	"go/token"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"unsafe"
)

// A Spec is what must be known of a type before its parts are.
type Spec struct {
	String  string // as %T prints it
	PkgPath string // "" for an unnamed type
	// Like has the type's kind and memory layout, and as many parameters and
	// results if it is a function.
	Like reflect.Type
	// Methods and PointerMethods are the sizes of the method sets of T and *T.
	Methods, PointerMethods int
}

// A Method is a member of a method set or of an interface.
type Method struct {
	Name, PkgPath string       // PkgPath is "" if Name is exported
	Signature     reflect.Type // without the receiver
	Code          Code         // takes the receiver first
}

// A Draft is a type that other types may refer to while it is being made.
type Draft struct {
	value, pointer *header
}

// Declare starts a type.
func Declare(s Spec) Draft {
	d := Draft{value: allocate(s.Like, s.String, s.PkgPath, s.Methods)}
	if s.PkgPath != "" {
		d.value.flags |= flagNamed
	}
	if s.PointerMethods > 0 {
		d.pointer = allocate(reflect.TypeFor[*int](), "*"+s.String, s.PkgPath, s.PointerMethods)
		(*pointerType)(unsafe.Pointer(d.pointer)).elem = d.value
		d.value.ptrToThis = offsetOf(unsafe.Pointer(d.pointer))
	}
	return d
}

// allocate copies the descriptor of like, with room after it for methods.
func allocate(like reflect.Type, name, pkgPath string, methods int) *header {
	size := descriptorSize(like.Kind())
	gap := unsafe.Sizeof(uncommon{}) + uintptr(len(parameters(like)))*wordSize
	memory := make([]uintptr, (size+gap+uintptr(methods)*unsafe.Sizeof(method{}))/wordSize+1)
	keep(memory)
	h := (*header)(unsafe.Pointer(&memory[0]))
	*h = *headerOf(like)
	h.flags = h.flags&^(flagExtraStar|flagNamed) | flagUncommon
	h.hash, h.str, h.ptrToThis = rand.Uint32(), nameOffset(name, ""), 0
	*h.uncommon() = uncommon{offset: uint32(gap)}
	if pkgPath != "" {
		h.uncommon().pkgPath = nameOffset(pkgPath, "")
	}
	h.copyParts(like)
	return h
}

func (h *header) uncommon() *uncommon {
	return (*uncommon)(unsafe.Add(unsafe.Pointer(h), descriptorSize(reflect.Kind(h.kind))))
}

// copyParts takes over the fields, element, key or parameters of t.
func (h *header) copyParts(t reflect.Type) {
	keep(t)
	const start = unsafe.Sizeof(header{})
	size := descriptorSize(t.Kind())
	copy(unsafe.Slice((*byte)(unsafe.Pointer(h)), size)[start:], unsafe.Slice((*byte)(Word(t)), size)[start:])
	params := parameters(t)
	copy(unsafe.Slice((**header)(unsafe.Add(unsafe.Pointer(h.uncommon()), unsafe.Sizeof(uncommon{}))), len(params)), params)
}

func parameters(t reflect.Type) (params []*header) {
	if t.Kind() != reflect.Func {
		return nil
	}
	for _, p := range slices.AppendSeq(slices.Collect(t.Ins()), t.Outs()) {
		params = append(params, headerOf(p))
	}
	return params
}

// Type returns the type.
func (d Draft) Type() reflect.Type { return FromWord(unsafe.Pointer(d.value)) }

// Define sets the underlying type.
func (d Draft) Define(underlying reflect.Type) { d.value.copyParts(underlying) }

// SetMethods sets the method sets of T and *T.
func (d Draft) SetMethods(ofValue, ofPointer []Method) {
	viaPointer := map[string]Code{}
	for _, m := range ofPointer {
		viaPointer[m.PkgPath+" "+m.Name] = m.Code
	}
	if d.pointer != nil {
		d.pointer.setMethods(ofPointer, func(m Method) Code { return m.Code })
	}
	d.value.setMethods(ofValue, func(m Method) Code {
		if Direct(d.Type()) {
			return m.Code
		}
		return viaPointer[m.PkgPath+" "+m.Name]
	})
}

func (h *header) setMethods(methods []Method, viaInterface func(Method) Code) {
	u := h.uncommon()
	table := unsafe.Slice((*method)(unsafe.Add(unsafe.Pointer(u), u.offset)), len(methods))
	for i, m := range sorted(methods) {
		table[i] = method{
			name:         nameOffset(m.Name, m.PkgPath),
			signature:    offsetOf(Word(m.Signature)),
			viaInterface: viaInterface(m).offset(),
			direct:       m.Code.offset(),
		}
		if m.PkgPath == "" {
			u.exported++
		}
	}
	u.count = uint16(len(methods))
}

// sorted puts methods in the compiler's order, on which the runtime relies to
// match a type with an interface.
func sorted(methods []Method) []Method {
	return slices.SortedFunc(slices.Values(methods), func(a, b Method) int {
		return cmp.Or(
			cmp.Compare(min(len(a.PkgPath), 1), min(len(b.PkgPath), 1)),
			cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.PkgPath, b.PkgPath),
		)
	})
}

// Interface returns an unnamed interface type with at least one method.
func Interface(name string, methods []Method) reflect.Type {
	h := allocate(reflect.TypeFor[error](), name, "", 0)
	var table []interfaceMethod
	for _, m := range sorted(methods) {
		table = append(table, interfaceMethod{nameOffset(m.Name, m.PkgPath), offsetOf(Word(m.Signature))})
	}
	keep(table)
	(*interfaceType)(unsafe.Pointer(h)).methods = table
	return FromWord(unsafe.Pointer(h))
}

// Struct is reflect.StructOf for any fields, embedded ones too. It promotes no methods.
func Struct(name string, fields []reflect.StructField) reflect.Type {
	plain := make([]reflect.StructField, len(fields))
	pkgPath := ""
	for i, f := range fields {
		plain[i] = reflect.StructField{Name: "F" + strconv.Itoa(i), Type: f.Type}
		if !token.IsExported(f.Name) {
			pkgPath = f.PkgPath
		}
	}
	s := (*structType)(unsafe.Pointer(allocate(reflect.StructOf(plain), name, "", 0)))
	table := slices.Clone(s.fields)
	for i, f := range fields {
		table[i].name = encodeName(f.Name, string(f.Tag), "", f.Anonymous)
	}
	path := encodeName(pkgPath, "", "", false)
	keep([]any{table, path})
	s.fields, s.pkgPath = table, path
	return FromWord(unsafe.Pointer(s))
}
