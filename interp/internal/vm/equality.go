package vm

import (
	"go/token"
	"reflect"
	"unsafe"

	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/interp/internal/rtype"
)

// SameWord compares the first words of x and y: two pointers or channels, or
// anything with nil. The result is true if their equality is as wanted.
func SameWord(result, x, y Var, want bool) Op {
	return func(fr *Frame) {
		*ref[bool](fr, result) = fr.samePointer(*ref[unsafe.Pointer](fr, x), *ref[unsafe.Pointer](fr, y)) == want
	}
}

// Equal compares two structs, arrays or interfaces.
func Equal(result, x, y Var, xType, yType *Type, want bool) Op {
	if xType.Reflect().Kind() == reflect.Interface {
		xEmpty, yEmpty := xType.Reflect().NumMethod() == 0, yType.Reflect().NumMethod() == 0
		return func(fr *Frame) {
			*ref[bool](fr, result) = fr.equalBoxes(ref[iface](fr, x), ref[iface](fr, y), xEmpty, yEmpty) == want
		}
	}
	return func(fr *Frame) { *ref[bool](fr, result) = fr.equal(xType.Reflect(), fr.at(x), fr.at(y)) == want }
}

func (fr *Frame) equal(t reflect.Type, x, y unsafe.Pointer) bool {
	switch t.Kind() {
	case reflect.Float64:
		a, b := *(*float64)(x), *(*float64)(y)
		if trace.Is(a) || trace.Is(b) {
			return trace.Compare(fr.site(), token.EQL, a, b)
		}
		return a == b
	case reflect.Complex128:
		a, b := *(*complex128)(x), *(*complex128)(y)
		if trace.IsComplex(a) || trace.IsComplex(b) {
			return trace.ComplexEqual(fr.site(), a, b)
		}
		return a == b
	case reflect.Pointer:
		return fr.samePointer(*(*unsafe.Pointer)(x), *(*unsafe.Pointer)(y))
	case reflect.Interface:
		return fr.equalBoxes((*iface)(x), (*iface)(y), t.NumMethod() == 0, t.NumMethod() == 0)
	case reflect.Struct:
		for _, f := range factsOf(t).fields {
			if !f.blank && !fr.equal(f.typ, unsafe.Add(x, f.offset), unsafe.Add(y, f.offset)) {
				return false
			}
		}
		return true
	case reflect.Array:
		for i := range uintptr(t.Len()) {
			if offset := i * t.Elem().Size(); !fr.equal(t.Elem(), unsafe.Add(x, offset), unsafe.Add(y, offset)) {
				return false
			}
		}
		return true
	}
	return rtype.At(t, x).Equal(rtype.At(t, y))
}

func (fr *Frame) equalBoxes(x, y *iface, xEmpty, yEmpty bool) bool {
	a, b := x.dynamicType(xEmpty), y.dynamicType(yEmpty)
	if a == nil || b == nil {
		return a == b
	}
	if m := fr.thread.machine; a != b && (!m.redescribed.Load() || m.latest(a) != m.latest(b)) {
		return false
	}
	if !a.Comparable() {
		panic(runtimeError("runtime error: comparing uncomparable type " + a.String()))
	}
	return fr.equal(a, x.payload(a), y.payload(a))
}
