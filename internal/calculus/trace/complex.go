package trace

import (
	"go/token"
	"math"
	"unsafe"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A complex128 is two float64s, and either may be a tracer. Its arithmetic is recorded as
// that of the parts, which all back ends have. The harder functions are complex operations.

// IsComplex reports whether a part of z is a tracer.
func IsComplex(z complex128) bool { return Is(real(z)) || Is(imag(z)) }

// Parts returns the memory of some complex128s as float64s.
func Parts(zs []complex128) []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(zs))), 2*len(zs))
}

// ComplexOf returns the Complex128 value with the given parts. The sign of a zero imaginary part is kept.
func ComplexOf(re, im ir.Value) ir.Value {
	// Conj makes the imaginary parts -0, which adds to anything without a trace.
	re, im = re.As(array.Complex128).Conj(), im.As(array.Complex128).Conj()
	return re.Add(im.Mul(ir.ImaginaryUnit(array.Complex128)))
}

// GatherComplex is Gather for complex128s.
func GatherComplex(zs []complex128, shape ...int) ir.Value {
	for _, part := range Parts(zs) {
		if tagged(part) {
			re, im := make([]float64, len(zs)), make([]float64, len(zs))
			for i, z := range zs {
				re[i], im[i] = real(z), imag(z)
			}
			return ComplexOf(Gather(re, shape...), Gather(im, shape...))
		}
	}
	return ir.FromArray(&array.Array{Type: ir.Type{DType: array.Complex128, Shape: shape}, Data: zs})
}

// FillComplex is Fill for a Complex128 value.
func FillComplex(dst []complex128, v ir.Value) {
	if !v.Traced() {
		copy(dst, v.Array().Data.([]complex128))
		return
	}
	flat := v.Reshape(len(dst), 1)
	Fill(Parts(dst), ir.Concat(1, flat.Real(), ir.Apply(ir.OpImag, flat)))
}

// ComplexArithmetic returns a op b. A negation has the op token.XOR.
func ComplexArithmetic(at Site, op token.Token, a, b complex128) complex128 {
	switch op {
	case token.ADD:
		return complex(Add(at, real(a), real(b)), Add(at, imag(a), imag(b)))
	case token.SUB:
		return complex(Sub(at, real(a), real(b)), Sub(at, imag(a), imag(b)))
	case token.MUL:
		re := Sub(at, Mul(at, real(a), real(b)), Mul(at, imag(a), imag(b)))
		im := Add(at, Mul(at, real(a), imag(b)), Mul(at, imag(a), real(b)))
		return complex(re, im)
	case token.QUO:
		return quotient(at, a, b)
	}
	return complex(Neg(at, real(a)), Neg(at, imag(a)))
}

// quotient is Smith's division, as Go does it. Its two cases are one function, so a select chooses, and not a guard.
func quotient(at Site, n, d complex128) complex128 {
	absolute := func(x float64) ir.Value { return on(at, ir.OpAbs, Value(x).StopGrad()) }
	compare := ir.Instr{Op: ir.OpLessEqual, Mark: ir.Mark{Site: at, Derived: true}}
	isWide := Condition{compare.Apply(absolute(imag(d)), absolute(real(d)))}
	choose := func(wide, tall float64) float64 { return Select(at, isWide, wide, tall) }

	larger, smaller := choose(real(d), imag(d)), choose(imag(d), real(d))
	ratio := Div(at, smaller, larger)
	divisor := Add(at, larger, Mul(at, ratio, smaller))
	first, second := choose(real(n), imag(n)), choose(imag(n), real(n))
	re := Add(at, first, Mul(at, second, ratio))
	im := Sub(at, second, Mul(at, first, ratio))
	im = choose(im, Neg(at, im))
	return complex(Div(at, re, divisor), Div(at, im, divisor))
}

// ComplexEqual returns a == b, under guards.
func ComplexEqual(at Site, a, b complex128) bool {
	// A part that ties is no tie of the whole if the other differs, so the one that differs goes first.
	if Value(real(a)).Number() == Value(real(b)).Number() {
		return Compare(at, token.EQL, imag(a), imag(b)) && Compare(at, token.EQL, real(a), real(b))
	}
	return Compare(at, token.EQL, real(a), real(b))
}

// ComplexRule is Rule for package math/cmplx. Its results are only for arguments that hold a tracer.
func ComplexRule(name string) any {
	op, isDirect := complexOps[name]
	if !isDirect {
		return complexComposed[name]
	}
	return func(at Site, z complex128) complex128 { return applyComplex(at, op, z) }
}

var complexOps = map[string]ir.Op{
	"Sqrt": ir.OpSqrt,
	"Sin":  ir.OpSin, "Cos": ir.OpCos, "Tan": ir.OpTan, "Asin": ir.OpAsin, "Acos": ir.OpAcos, "Atan": ir.OpAtan,
	"Sinh": ir.OpSinh, "Cosh": ir.OpCosh, "Tanh": ir.OpTanh,
	"Asinh": ir.OpAsinh, "Acosh": ir.OpAcosh, "Atanh": ir.OpAtanh,
}

var complexComposed = map[string]any{
	"Abs":   modulus,
	"Phase": phase,
	"Rect":  rect,
	"Log":   logarithm,
	"Conj":  func(at Site, z complex128) complex128 { return complex(real(z), Neg(at, imag(z))) },
	"Polar": func(at Site, z complex128) (r, θ float64) { return modulus(at, z), phase(at, z) },
	"Exp":   func(at Site, z complex128) complex128 { return rect(at, apply(at, ir.OpExp, real(z), 0), imag(z)) },
	"Pow":   func(at Site, x, y complex128) complex128 { return applyComplex(at, ir.OpPow, x, y) },
	"Cot":   func(at Site, z complex128) complex128 { return quotient(at, 1, applyComplex(at, ir.OpTan, z)) },
	"Log10": func(at Site, z complex128) complex128 {
		w := logarithm(at, z)
		return complex(Mul(at, math.Log10E, real(w)), Mul(at, math.Log10E, imag(w)))
	},
	"IsInf": isInfinite,
	"IsNaN": func(at Site, z complex128) bool {
		return !isInfinite(at, z) && (holds(at, ir.OpIsNaN, real(z)) || holds(at, ir.OpIsNaN, imag(z)))
	},
}

func modulus(at Site, z complex128) float64 { return apply(at, ir.OpHypot, real(z), imag(z)) }

func phase(at Site, z complex128) float64 { return apply(at, ir.OpAtan2, imag(z), real(z)) }

func rect(at Site, r, θ float64) complex128 {
	return complex(Mul(at, r, apply(at, ir.OpCos, θ, 0)), Mul(at, r, apply(at, ir.OpSin, θ, 0)))
}

func logarithm(at Site, z complex128) complex128 {
	return complex(apply(at, ir.OpLog, modulus(at, z), 0), phase(at, z))
}

func isInfinite(at Site, z complex128) bool {
	return holds(at, ir.OpIsInf, real(z)) || holds(at, ir.OpIsInf, imag(z))
}

func applyComplex(at Site, op ir.Op, zs ...complex128) complex128 {
	x := make([]ir.Value, len(zs))
	for i, z := range zs {
		x[i] = GatherComplex([]complex128{z})
	}
	y := on(at, op, x...)
	return complex(Float(on(at, ir.OpReal, y)), Float(on(at, ir.OpImag, y)))
}

// ComplexNumber is Number for a complex128.
func ComplexNumber(z complex128) complex128 { return complex(Number(real(z)), Number(imag(z))) }
