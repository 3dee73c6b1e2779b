package tensor

import (
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Add returns a + b.
func Add(a, b any) Tensor { return elementwise("Add", ir.OpAdd, a, b) }

// Sub returns a - b.
func Sub(a, b any) Tensor { return elementwise("Sub", ir.OpSub, a, b) }

// Mul returns a * b, element by element. See also [Tensor.MatMul].
func Mul(a, b any) Tensor { return elementwise("Mul", ir.OpMul, a, b) }

// Div returns a / b. Integers divide as in Go: the quotient is truncated, and a zero divisor panics.
func Div(a, b any) Tensor { return elementwise("Div", ir.OpDiv, a, b) }

// Mod returns a % b, with the sign of a. On floats it is math.Mod: the
// derivative is 1 in a, and in b minus the whole quotient; all are NaN where b is 0.
func Mod(a, b any) Tensor { return elementwise("Mod", ir.OpMod, a, b) }

// Neg returns -t.
func Neg(t Tensor) Tensor { return elementwise("Neg", ir.OpNeg, t) }

// Pow returns a to the power b. A whole exponent is exact, with its derivatives,
// at a zero or negative base. An integer to a negative integer power panics.
func Pow(a, b any) Tensor { return elementwise("Pow", ir.OpPow, a, b) }

// Abs returns the absolute value, which is real for a complex t. Its derivative at 0 is 0.
func Abs(t Tensor) Tensor { return elementwise("Abs", ir.OpAbs, t) }

// Sign returns -1, 0 or 1, which has no derivative. For a complex t it returns
// t/Abs(t), which has one; both are 0 at 0.
func Sign(t Tensor) Tensor { return elementwise("Sign", ir.OpSign, t) }

// Maximum returns the greater of a and b, or NaN if either is. At a tie each gets half the derivative.
func Maximum(a, b any) Tensor { return elementwise("Maximum", ir.OpMax, a, b) }

// Minimum returns the lesser of a and b, or NaN if either is. At a tie each gets half the derivative.
func Minimum(a, b any) Tensor { return elementwise("Minimum", ir.OpMin, a, b) }

// Max is [Maximum], under its name in package math. See also [Tensor.Max].
func Max(a, b any) Tensor { return elementwise("Max", ir.OpMax, a, b) }

// Min is [Minimum], under its name in package math. See also [Tensor.Min].
func Min(a, b any) Tensor { return elementwise("Min", ir.OpMin, a, b) }

// FMax is [Maximum], but where one operand is NaN it takes the other.
func FMax(a, b any) Tensor { return skipNaN("FMax", ir.OpMax, a, b) }

// FMin is [Minimum], but where one operand is NaN it takes the other.
func FMin(a, b any) Tensor { return skipNaN("FMin", ir.OpMin, a, b) }

func skipNaN(name string, op ir.Op, a, b any) Tensor {
	x := operandsOf(name, op, a, b)
	return wrap(ir.Select(x[0].IsNaN(), x[1], ir.Select(x[1].IsNaN(), x[0], ir.Apply(op, x...))))
}

// Clamp returns Minimum(Maximum(x, lo), hi). The derivative goes to the operand
// that alone decides the result, and on a bound to none.
func Clamp(x, lo, hi any) Tensor { return elementwise("Clamp", ir.OpClamp, x, lo, hi) }

// Conj returns the complex conjugate.
func Conj(t Tensor) Tensor { return wrap(t.ir().Conj()) }

// Real returns the real part.
func Real(t Tensor) Tensor { return wrap(t.ir().Real()) }

// Imag returns the imaginary part, which is zero unless t is complex.
func Imag(t Tensor) Tensor {
	if !t.ir().IsComplex() {
		return wrap(t.ir().ZerosLike())
	}
	return wrap(ir.Apply(ir.OpImag, t.ir()))
}
