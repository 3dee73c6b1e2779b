package tree

import (
	"reflect"
	"runtime/debug"
	"strings"
	"sync"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A class says how the values of a type are taken apart.
type class uint8

const (
	plain     class = iota // no leaves, and copied by assignment
	plainList              // a slice of plain values
	opaque                 // no leaves, but refers to what cannot be copied or compared
	refused                // floats that cannot be traced
	scalar                 // a leaf: a float64
	vector                 // a leaf: a slice or array of float64s, or a long slice of records of them
	tensor                 // a leaf: a tensor.Tensor
	matrix                 // a leaf: a mat.Dense or mat.VecDense
	record                 // a struct
	list                   // any other slice or array
	table                  // a map
	pointer
	complexes // a leaf: a complex128, or a slice or array of them
	inward    // a pointer to a part of the value; a class of nodes, not of types
	box       // an interface
)

func (c class) isLeaf() bool {
	return c == scalar || c == vector || c == tensor || c == matrix || c == complexes
}

var classes sync.Map

func classOf(t reflect.Type) class {
	if t.Kind() == reflect.Float64 {
		return scalar
	}
	c, known := classes.Load(t)
	if !known {
		c = classify(t)
		classes.Store(t, c)
	}
	return c.(class)
}

func classify(t reflect.Type) class {
	switch {
	case IsTensor(t):
		return tensor
	case isMatrix(t):
		return matrix
	case t.Kind() == reflect.Pointer && isMatrix(t.Elem()):
		return pointer
	case t.Kind() == reflect.Pointer && isGuarded(t.Elem()) && !mayHoldLeaves(t):
		return opaque
	case !reaches(t, isIndirectOrFloat, nil):
		return plain
	case isForeign(t) || (t.Kind() == reflect.Pointer && isForeign(t.Elem())):
		if reaches(t, isFloat, nil) {
			return refused
		}
		return opaque
	}
	switch t.Kind() {
	case reflect.Float64:
		return scalar
	case reflect.Complex128:
		return complexes
	case reflect.Float32, reflect.Complex64:
		return refused
	case reflect.Slice, reflect.Array:
		if t.Elem().Kind() == reflect.Float64 {
			return vector
		}
		if t.Elem().Kind() == reflect.Complex128 {
			return complexes
		}
		if !reaches(t.Elem(), isIndirectOrFloat, nil) {
			return plainList
		}
		return list
	case reflect.Struct:
		return record
	case reflect.Map:
		return table
	case reflect.Pointer:
		return pointer
	case reflect.Interface:
		return box
	}
	return opaque
}

// isGuarded reports whether t is a struct with a lock or an atomic, which other goroutines may change at any time.
func isGuarded(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	for field := range t.Fields() {
		if isGuarded(field.Type) {
			return true
		}
	}
	return t.PkgPath() == "sync" || t.PkgPath() == "sync/atomic"
}

func mayHoldLeaves(t reflect.Type) bool {
	return reaches(t, func(kind reflect.Kind) bool { return isFloat(kind) || kind == reflect.Interface }, nil)
}

func isFloat(kind reflect.Kind) bool { return kind >= reflect.Float32 && kind <= reflect.Complex128 }

func isIndirectOrFloat(kind reflect.Kind) bool {
	return kind > reflect.Uintptr && kind != reflect.Array && kind != reflect.String && kind != reflect.Struct
}

// reaches reports whether a t holds or refers to a kind, outside interfaces.
func reaches(t reflect.Type, is func(reflect.Kind) bool, seen map[reflect.Type]bool) bool {
	if is(t.Kind()) {
		return true
	}
	if seen[t] {
		return false
	}
	if seen == nil {
		seen = map[reflect.Type]bool{}
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return reaches(t.Elem(), is, seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if reaches(field.Type, is, seen) {
				return true
			}
		}
	}
	return false
}

var mainModule = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Path
	}
	return ""
})

// isForeign reports whether t is a struct with private fields that belongs to
// a library that knows nothing of tracing: the standard one or gonum. So are
// nabla's own, which a cell cannot see into either, but for a series and the report of a fit.
func isForeign(t reflect.Type) bool {
	if t.Kind() != reflect.Struct || IsTensor(t) || host.IsInterpreted(t.PkgPath()) {
		return false
	}
	root, _, _ := strings.Cut(t.PkgPath(), "/")
	standard := !strings.Contains(root, ".") && root != "" && root != "main" && root != "command-line-arguments" &&
		root != mainModule() && !strings.HasSuffix(root, "_test")
	own, isOwn := strings.CutPrefix(t.PkgPath(), "github.com/nabla-go/nabla/")
	open := (own == "autodiff" && t.Name() == "Series") || (own == "autodiff/solve" && t.Name() == "Report")
	if !standard && root != "gonum.org" && (!isOwn || strings.HasSuffix(own, "_test") || open) {
		return false
	}
	for field := range t.Fields() {
		if !field.IsExported() {
			return true
		}
	}
	return false
}

// IsTensor reports whether t is tensor.Tensor, or is defined on it.
func IsTensor(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.NumField() == 2 && t.Field(1).Type == reflect.TypeFor[ir.Value]()
}

// TensorValue returns the value of a tensor.
func TensorValue(v reflect.Value) ir.Value { return (*ir.Handle)(addressOf(addressable(v))).Value() }

// Tensor returns v as a tensor of the type t.
func Tensor(t reflect.Type, v ir.Value) reflect.Value {
	handle := v.Handle()
	return reflect.NewAt(t, unsafe.Pointer(&handle)).Elem()
}

func addressOf(v reflect.Value) unsafe.Pointer { return unsafe.Pointer(v.UnsafeAddr()) }

// addressable returns v, or a copy of it that has an address.
func addressable(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v
	}
	return copyOf(v)
}

func copyOf(v reflect.Value) reflect.Value {
	result := reflect.New(v.Type()).Elem()
	result.Set(v)
	return result
}

// Field returns a field of an addressable struct, to read or set even if it is private.
func Field(v reflect.Value, i int) reflect.Value {
	field := v.Field(i)
	return reflect.NewAt(field.Type(), addressOf(field)).Elem()
}

// floatsOf returns the memory of a slice, or an addressable array, of float64s.
func floatsOf(v reflect.Value) []float64 {
	if v.Kind() == reflect.Array {
		return unsafe.Slice((*float64)(addressOf(v)), v.Len())
	}
	return unsafe.Slice((*float64)(v.UnsafePointer()), floatCount(v))
}

// complexesOf is floatsOf for complex128s, of which v may also be one.
func complexesOf(v reflect.Value) []complex128 {
	if v.Kind() == reflect.Slice {
		return unsafe.Slice((*complex128)(v.UnsafePointer()), v.Len())
	}
	return unsafe.Slice((*complex128)(addressOf(v)), v.Type().Size()/16)
}

// words are an interface value: its type or method table, and its data.
type words struct{ table, data unsafe.Pointer }

// isDirect reports whether an interface holds a t itself, and not its address.
func isDirect(t reflect.Type) bool {
	zero := reflect.Zero(t).Interface()
	return (*words)(unsafe.Pointer(&zero)).data == nil
}
