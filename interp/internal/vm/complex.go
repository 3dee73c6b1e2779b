package vm

import (
	"go/token"
	"reflect"
	"unsafe"

	"github.com/nabla-go/nabla/internal/calculus/trace"
)

// A complex128 is traced as its two float64s.

// isTraceable reports whether a value of a kind is itself made of float64s.
func isTraceable(kind reflect.Kind) bool {
	return kind == reflect.Float64 || kind == reflect.Complex128
}

// floatsIn returns the float64s of an addressable value that is traceable, and nil for any other.
func floatsIn(v reflect.Value) []float64 {
	if !isTraceable(v.Kind()) {
		return nil
	}
	return unsafe.Slice((*float64)(addressOf(v)), v.Type().Size()/8)
}

// ComplexTwin repeats an operation on complex128s through the tracer if an operand
// is traced. The result would not tell, since Go's division can make 0 of a NaN.
func ComplexTwin(a Arithmetic) Op {
	return func(fr *Frame) {
		x, y := *ref[complex128](fr, a.X), *ref[complex128](fr, a.Y)
		switch {
		case !trace.IsComplex(x) && !trace.IsComplex(y):
			if a.Op == token.MUL {
				*ref[complex128](fr, a.Result) = unfusedProduct(x, y)
			}
		case a.Op == token.EQL || a.Op == token.NEQ:
			*ref[bool](fr, a.Result) = trace.ComplexEqual(fr.siteOr(a.Site), x, y) == (a.Op == token.EQL)
		default:
			*ref[complex128](fr, a.Result) = trace.ComplexArithmetic(fr.siteOr(a.Site), a.Op, x, y)
		}
	}
}

// unfusedProduct rounds each of its four products. yaegi's own is compiled Go, which on arm64 does not.
func unfusedProduct(x, y complex128) complex128 {
	re := float64(real(x)*real(y)) - float64(imag(x)*imag(y))
	im := float64(real(x)*imag(y)) + float64(imag(x)*real(y))
	return complex(re, im)
}

// narrowComplex is the conversion of a complex128 to a complex64.
func narrowComplex(result, x Var) Op {
	const operation, advice = "a conversion to complex64", "Keep the value a complex128, or use a Complex64 tensor."
	re, im := x, x
	im.Offset += 8
	return func(fr *Frame) {
		z := complex(fr.plainFloat(re, operation, advice), fr.plainFloat(im, operation, advice))
		*ref[complex64](fr, result) = complex64(z)
	}
}

// holdsTracer reports whether one of some numbers is traced.
func holdsTracer(args []reflect.Value) bool {
	for _, v := range args {
		if v.CanFloat() && trace.Is(v.Float()) || v.CanComplex() && trace.IsComplex(v.Complex()) {
			return true
		}
	}
	return false
}
