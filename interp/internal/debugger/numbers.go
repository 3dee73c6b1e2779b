package debugger

import (
	"math"
	"math/cmplx"
	"reflect"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/interp/internal/bundle"
	"github.com/nabla-go/nabla/interp/internal/rtype"
	"github.com/nabla-go/nabla/tensor"
)

// What follows reads traced values and leaves no sign of that in their trace. Other
// goroutines may be running, so it looks into no map, and no fields of compiled packages.

// maxDepth is how many pointers, slices and structs deep it looks, which also ends a cycle.
const maxDepth = 6

func isTensor(v reflect.Value) bool { return v.Type() == reflect.TypeFor[tensor.Tensor]() }

// number returns what x stands for, and its value if it is traced.
func number(x float64) (_ float64, traced *ir.Value) {
	if !trace.Is(x) || trace.Of(x) == nil {
		return trace.Number(x), nil
	}
	v := trace.Value(x)
	return v.Concrete().Number(), &v
}

// numbers is number for a tensor.
func numbers(t reflect.Value) (_ tensor.Tensor, traced *ir.Value) {
	v := tree.TensorValue(addressable(t))
	if !v.Traced() {
		return t.Interface().(tensor.Tensor), nil
	}
	return tree.Tensor(t.Type(), v.Concrete()).Interface().(tensor.Tensor), &v
}

func addressable(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v
	}
	return copyOf(v)
}

func copyOf(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}

// fields returns the indices of the fields that cell code could name.
func fields(t reflect.Type) (indices []int) {
	for i := range t.NumField() {
		if f := t.Field(i); f.Name != "_" && (f.IsExported() || !bundle.Has(f.PkgPath)) {
			indices = append(indices, i)
		}
	}
	return indices
}

// field returns a field of an addressable struct, also one that is not exported.
func field(v reflect.Value, i int) reflect.Value {
	return rtype.At(v.Type().Field(i).Type, v.Field(i).Addr().UnsafePointer())
}

// holdsNoFloats spares a walk over the elements of a long slice.
func holdsNoFloats(t reflect.Type) bool {
	return t.Kind() <= reflect.Uintptr || t.Kind() == reflect.String
}

// withNumbers returns v if it holds nothing traced, and otherwise a copy that has the numbers.
func withNumbers(v reflect.Value, depth int) (_ reflect.Value, changed bool) {
	switch kind := v.Kind(); {
	case depth > maxDepth || !trace.Live():
	case isTensor(v):
		t, traced := numbers(v)
		return reflect.ValueOf(t), traced != nil
	case kind == reflect.Float64 && trace.Is(v.Float()):
		x, _ := number(v.Float())
		return reflect.ValueOf(x).Convert(v.Type()), true
	case kind == reflect.Interface && !v.IsNil():
		return withNumbers(v.Elem(), depth+1)
	case kind == reflect.Pointer && !v.IsNil():
		if target, changed := withNumbers(v.Elem(), depth+1); changed {
			pointer := reflect.New(v.Type().Elem())
			pointer.Elem().Set(target)
			return pointer.Convert(v.Type()), true
		}
	case kind == reflect.Struct:
		copied := copyOf(v)
		for _, i := range fields(v.Type()) {
			changed = replace(field(copied, i), depth) || changed
		}
		return copied, changed
	case (kind == reflect.Slice || kind == reflect.Array) && !holdsNoFloats(v.Type().Elem()):
		copied := copyOf(v)
		if kind == reflect.Slice {
			copied = reflect.AppendSlice(reflect.Zero(v.Type()), v)
		}
		for i := range v.Len() {
			changed = replace(copied.Index(i), depth) || changed
		}
		if changed {
			return copied, true
		}
	}
	return v, false
}

func replace(part reflect.Value, depth int) (changed bool) {
	plain, changed := withNumbers(part, depth+1)
	if changed {
		part.Set(plain)
	}
	return changed
}

func hasNaN(v reflect.Value, depth int) bool {
	switch kind := v.Kind(); {
	case depth > maxDepth:
	case isTensor(v):
		t, _ := numbers(v)
		elements := tree.TensorValue(addressable(reflect.ValueOf(t)))
		return elements.DType().Inexact() && elements.IsNaN().Not().All().As(array.Float64).Number() == 0
	case v.CanFloat():
		x, _ := number(v.Float())
		return math.IsNaN(x)
	case v.CanComplex():
		re, _ := number(real(v.Complex()))
		im, _ := number(imag(v.Complex()))
		return cmplx.IsNaN(complex(re, im))
	case kind == reflect.Interface || kind == reflect.Pointer:
		return !v.IsNil() && hasNaN(v.Elem(), depth+1)
	case kind == reflect.Struct:
		v = addressable(v)
		return slices.ContainsFunc(fields(v.Type()), func(i int) bool { return hasNaN(field(v, i), depth+1) })
	case (kind == reflect.Slice || kind == reflect.Array) && !holdsNoFloats(v.Type().Elem()):
		for i := range v.Len() {
			if hasNaN(v.Index(i), depth+1) {
				return true
			}
		}
	}
	return false
}
