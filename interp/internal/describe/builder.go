package describe

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/nabla-go/nabla/interp/internal/bundle"
	"github.com/nabla-go/nabla/interp/internal/check"
	"github.com/nabla-go/nabla/interp/internal/rtype"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// A builder makes the descriptors of a type and of all that it refers to.
type builder struct {
	*Registry
	unit    *check.Unit // where the types have their present methods
	link    MethodLinker
	made    []*entry
	pending []func() // method tables, which need every descriptor whole
}

func (r *Registry) newBuilder() *builder { return &builder{Registry: r, unit: r.ns.NewUnit()} }

func (b *builder) finish() {
	for i := 0; i < len(b.pending); i++ {
		b.pending[i]()
	}
	for _, e := range b.made {
		b.machine.SetDescriptor(e.typ, e.reflected, e.methods)
	}
	b.made = nil
}

func (b *builder) discardIfUnfinished() {
	for _, e := range b.made {
		e.reflected = nil
	}
}

func (b *builder) entry(t types.Type) *entry {
	key := b.ns.Key(t)
	if b.entries[key] == nil {
		b.entries[key] = &entry{typ: &vm.Type{Layout: b.Layout(t)}, source: t, users: map[*entry]bool{}}
	}
	return b.entries[key]
}

// set gives e a descriptor, unless a cycle has led to it and given it one.
func (b *builder) set(e *entry, reflected reflect.Type) bool {
	if e.reflected != nil {
		return false
	}
	e.reflected, b.made = reflected, append(b.made, e)
	return true
}

// part returns the descriptor of t, which e's refers to.
func (b *builder) part(e *entry, t types.Type) reflect.Type {
	p := b.describe(t)
	p.users[e] = true
	return p.reflected
}

func (b *builder) describe(t types.Type) *entry {
	t = types.Unalias(t)
	e := b.entry(t)
	if e.reflected != nil {
		return e
	}
	switch t := t.(type) {
	case *types.Named:
		if compiled := b.compiled(t); compiled != nil {
			b.set(e, compiled)
		} else {
			b.declare(e, t, b.nameOf(e, t), t.Obj().Pkg().Path())
		}
	case *types.Struct:
		fields := b.fields(e, t)
		if slices.ContainsFunc(fields, func(f reflect.StructField) bool { return f.Anonymous }) {
			b.declare(e, t, structName(fields), "")
		} else {
			b.set(e, reflect.StructOf(fields))
		}
	default:
		b.set(e, b.unnamed(e, t))
	}
	return e
}

// compiled returns the descriptor that the binary has for t, or nil.
func (b *builder) compiled(t *types.Named) reflect.Type {
	obj := t.Obj()
	if obj.Pkg() == nil {
		return reflect.TypeFor[error]()
	}
	if check.IsOurs(obj) || check.HasSource(obj) || check.IsImported(obj) || t.TypeArgs().Len() > 0 {
		return nil
	}
	compiled, _ := bundle.Type(obj.Pkg().Path(), obj.Name())
	if compiled != nil && compiled.Size() != b.shape(t).Size() {
		panic(fmt.Errorf("the type %v is not supported on this system", compiled))
	}
	return compiled
}

func (b *builder) nameOf(e *entry, t *types.Named) string {
	name, _, _ := strings.Cut(t.Obj().Name(), " ") // a replaced type's name goes on to say so
	var args []string
	for arg := range t.TypeArgs().Types() {
		if part := b.part(e, arg); part.Name() != "" && part.PkgPath() != "" {
			args = append(args, part.PkgPath()+"."+part.Name())
		} else {
			args = append(args, part.String())
		}
	}
	if len(args) > 0 {
		name += "[" + strings.Join(args, ",") + "]"
	}
	return t.Obj().Pkg().Name() + "." + name
}

// declare makes a type that reflect cannot: one with a name, or with embedded fields.
func (b *builder) declare(e *entry, t types.Type, name, pkgPath string) {
	if e.reflected != nil {
		return
	}
	pointer := types.NewPointer(t)
	ofValue, ofPointer := methodSet(t), methodSet(pointer)
	draft := rtype.Declare(rtype.Spec{
		String: name, PkgPath: pkgPath, Like: b.template(t), Methods: len(ofValue), PointerMethods: len(ofPointer),
	})
	b.set(e, draft.Type())
	if named, ok := t.(*types.Named); ok {
		e.owner = b.ns.TypeOf(named)
	}
	if s, ok := t.Underlying().(*types.Struct); ok {
		draft.Define(rtype.Struct(name, b.fields(e, s)))
	} else {
		draft.Define(b.unnamed(e, t.Underlying()))
	}
	e.methods = nil
	if len(ofPointer) > 0 {
		b.pending = append(b.pending, func() {
			p := b.describe(pointer)
			p.users[e] = true
			draft.SetMethods(b.methodTable(e, ofValue), b.methodTable(p, ofPointer))
		})
	}
}

// template returns a type with t's kind and layout, and nothing else of it.
func (b *builder) template(t types.Type) reflect.Type {
	switch u := t.Underlying().(type) {
	case *types.Pointer:
		return reflect.TypeFor[*int]()
	case *types.Chan:
		return reflect.TypeFor[chan int]()
	case *types.Map:
		return reflect.TypeFor[map[int]int]()
	case *types.Interface:
		return b.shape(t).Field(0).Type
	case *types.Signature:
		word := []reflect.Type{reflect.TypeFor[int]()}
		return reflect.FuncOf(slices.Repeat(word, u.Params().Len()), slices.Repeat(word, u.Results().Len()), false)
	}
	return b.shape(t)
}

var channelDirections = map[types.ChanDir]reflect.ChanDir{
	types.SendRecv: reflect.BothDir, types.SendOnly: reflect.SendDir, types.RecvOnly: reflect.RecvDir,
}

func (b *builder) unnamed(e *entry, t types.Type) reflect.Type {
	switch t := t.(type) {
	case *types.Pointer:
		return reflect.PointerTo(b.part(e, t.Elem()))
	case *types.Slice:
		return reflect.SliceOf(b.part(e, t.Elem()))
	case *types.Array:
		return reflect.ArrayOf(int(t.Len()), b.part(e, t.Elem()))
	case *types.Chan:
		return reflect.ChanOf(channelDirections[t.Dir()], b.part(e, t.Elem()))
	case *types.Map:
		return reflect.MapOf(b.part(e, t.Key()), b.part(e, t.Elem()))
	case *types.Signature:
		return reflect.FuncOf(b.parts(e, t.Params()), b.parts(e, t.Results()), t.Variadic())
	case *types.Interface:
		return b.iface(e, t)
	}
	return b.shape(t)
}

func (b *builder) parts(e *entry, tuple *types.Tuple) (parts []reflect.Type) {
	for v := range tuple.Variables() {
		parts = append(parts, b.part(e, v.Type()))
	}
	return parts
}

// privateTo returns the path that qualifies an unexported name, or "".
func privateTo(obj types.Object) string {
	if obj.Exported() {
		return ""
	}
	return obj.Pkg().Path()
}

func (b *builder) fields(e *entry, t *types.Struct) []reflect.StructField {
	fields := make([]reflect.StructField, t.NumFields())
	for i := range fields {
		f := t.Field(i)
		fields[i] = reflect.StructField{
			Name: f.Name(), PkgPath: privateTo(f), Type: b.part(e, f.Type()), Tag: reflect.StructTag(t.Tag(i)), Anonymous: f.Embedded(),
		}
	}
	return fields
}

func structName(fields []reflect.StructField) string {
	words := make([]string, len(fields))
	for i, f := range fields {
		if words[i] = f.Type.String(); !f.Anonymous {
			words[i] = f.Name + " " + words[i]
		}
		if f.Tag != "" {
			words[i] += " " + strconv.Quote(string(f.Tag))
		}
	}
	return "struct { " + strings.Join(words, "; ") + " }"
}

func (b *builder) iface(e *entry, t *types.Interface) reflect.Type {
	if t.NumMethods() == 0 {
		return reflect.TypeFor[any]()
	}
	var methods []rtype.Method
	var words []string
	for m := range t.Methods() {
		signature, name := b.unnamed(e, m.Signature()), m.Name()
		if !m.Exported() {
			name = m.Pkg().Name() + "." + name
		}
		methods = append(methods, rtype.Method{Name: m.Name(), PkgPath: privateTo(m), Signature: signature})
		words = append(words, name+strings.TrimPrefix(signature.String(), "func"))
	}
	return rtype.Interface("interface { "+strings.Join(words, "; ")+" }", methods)
}
