// Package traced is what gonum's source calls when it runs on traced values: see bundle/generate/_rules.
// Cells cannot import it.
package traced

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Is reports whether any of the values is traced.
func Is(xs ...float64) bool { return slices.ContainsFunc(xs, trace.Is) }

// Varies reports whether a derivative may be taken along any of the values.
func Varies(xs ...float64) bool { return slices.ContainsFunc(xs, varies) }

func varies(x float64) bool { return trace.Is(x) && trace.MayDifferentiate(trace.Value(x)) }

// Parts returns the float64s that == looks at in some values.
func Parts(values ...any) (parts []float64) {
	var add func(v reflect.Value)
	add = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.Float64:
			parts = append(parts, v.Float())
		case reflect.Complex128:
			parts = append(parts, real(v.Complex()), imag(v.Complex()))
		case reflect.Struct:
			for _, field := range v.Fields() {
				add(field)
			}
		case reflect.Array:
			for i := range v.Len() {
				add(v.Index(i))
			}
		}
	}
	for _, value := range values {
		add(reflect.ValueOf(value))
	}
	return parts
}

// Fixed returns x as a constant of every derivative. A comparison of such values never warns of a tie.
func Fixed(x float64) float64 {
	if !varies(x) {
		return x
	}
	return trace.Float(apply(ir.OpStopGrad, trace.Value(x)))
}

func apply(op ir.Op, x ...ir.Value) ir.Value {
	return ir.Instr{Op: op, Mark: ir.Mark{Site: host.Current().Site()}}.Apply(x...)
}

// Refuse fails if a derivative may be taken along any of the values.
func Refuse(function, why, advice string, xs ...float64) {
	if i := slices.IndexFunc(xs, varies); i >= 0 {
		trace.Refuse(trace.Value(xs[i]), fault.New("cannot differentiate through %s: %s", function, why).Advise("%s", advice))
	}
}

// RefuseSpecial is for a function that has met the values that it treats as a special case.
func RefuseSpecial(function string, xs ...float64) {
	Refuse(function, "it treats this very point as a special case, which says nothing of its slope there",
		"Differentiate just beside that point, or give the function a rule with autodiff.Custom.", xs...)
}

// Offset returns how many elements b starts after a.
func Offset(a, b []float64) int {
	return int(uintptr(unsafe.Pointer(&b[0]))-uintptr(unsafe.Pointer(&a[0]))) / int(unsafe.Sizeof(a[0]))
}

// OffsetComplex is Offset for complex numbers.
func OffsetComplex(a, b []complex128) int {
	return int(uintptr(unsafe.Pointer(&b[0]))-uintptr(unsafe.Pointer(&a[0]))) / int(unsafe.Sizeof(a[0]))
}

// Square returns the first nine elements as a matrix in the same memory.
func Square(elements []float64) *[3][3]float64 {
	return (*[3][3]float64)(unsafe.Pointer((*[9]float64)(elements)))
}

// Elements is the reverse of Square.
func Elements(square *[3][3]float64) []float64 { return (*[9]float64)(unsafe.Pointer(square))[:] }
