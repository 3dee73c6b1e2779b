package mir

import (
	"math"
	"math/bits"
)

// fold returns a cheaper value with the same bits as x op y, or nil.
func (f *Func) fold(op Op, x, y *Value) *Value {
	switch {
	case y.op != opConstant:
		return nil
	case x.kind.isFloat():
		return f.foldFloat(op, x, y.float())
	case x.op == opConstant:
		if n, ok := computed(op, x.number, y.number); ok {
			return f.Constant(x.kind, n)
		}
	}
	n := y.number
	isShift := op == ShiftLeft || op == ShiftRight || op == ShiftRightSigned
	switch {
	case op == Sub:
		return f.Binary(Add, x, f.Constant(Int, -n))
	case n == 0 && (op == Add || op == Or || op == Xor || isShift), n == 1 && op == Mul, n == -1 && op == And:
		return x
	case n == 0 && (op == Mul || op == And):
		return y
	case op == Mul && n > 0 && n&(n-1) == 0:
		return f.Binary(ShiftLeft, x, f.Int(bits.TrailingZeros64(uint64(n))))
	}
	return nil
}

func computed(op Op, x, y int64) (result int64, ok bool) {
	switch op {
	case Add:
		return x + y, true
	case Sub:
		return x - y, true
	case Mul:
		return x * y, true
	case And:
		return x & y, true
	case Or:
		return x | y, true
	case Xor:
		return x ^ y, true
	case ShiftLeft:
		return x << (y & 63), true
	case ShiftRight:
		return int64(uint64(x) >> (y & 63)), true
	case ShiftRightSigned:
		return x >> (y & 63), true
	}
	return 0, false
}

func (f *Func) foldFloat(op Op, x *Value, y float64) *Value {
	if x.kind != Float {
		return nil
	}
	if x.op == opConstant && op <= Div {
		a := x.float()
		if result := [...]float64{Add: a + y, Sub: a - y, Mul: a * y, Div: a / y}[op]; !math.IsNaN(result) {
			return f.Float(result)
		}
	}
	// The reciprocal of a power of two is exact.
	if fraction, exponent := math.Frexp(y); op == Div && math.Abs(fraction) == 0.5 && -1000 < exponent && exponent < 1000 {
		return f.Binary(Mul, x, f.Float(1/y))
	}
	return nil
}

// Quotient is Go's x / y for 64-bit integers, where y is not 0.
func (f *Func) Quotient(x, y *Value, signed bool) *Value {
	switch d, constant := y.Constant(); {
	case constant && d == 1:
		return x
	case constant && d > 1 && x.op == opConstant && x.number >= 0:
		return f.Constant(Int, x.number/d)
	case constant && d > 1 && signed:
		return f.signedQuotient(x, uint64(d))
	case constant && d > 1:
		return f.unsignedQuotient(x, uint64(d))
	case !signed:
		return f.Binary(DivUnsigned, x, y)
	}
	// x86 traps where the least integer is divided by -1.
	negates := Is(y, Equal, f.Int(-1))
	quotient := f.Binary(Div, x, f.Select(negates, f.Int(1), y))
	return f.Select(negates, f.Binary(Sub, f.Int(0), x), quotient)
}

// These divide by a constant by multiplying with its reciprocal, scaled and
// rounded up, as Granlund and Montgomery showed to be exact.

func (f *Func) signedQuotient(x *Value, d uint64) *Value {
	width := bits.Len64(d - 1)
	sign := f.Binary(ShiftRightSigned, x, f.Int(63))
	if d&(d-1) == 0 {
		towardsZero := f.Binary(Add, x, f.Binary(ShiftRight, sign, f.Int(64-width)))
		return f.Binary(ShiftRightSigned, towardsZero, f.Int(width))
	}
	reciprocal, _ := bits.Div64(1<<(width-1), 0, d)
	high := f.Binary(Add, f.Binary(MulHigh, x, f.Constant(Int, int64(reciprocal+1))), x)
	return f.Binary(Sub, f.Binary(ShiftRightSigned, high, f.Int(width-1)), sign)
}

func (f *Func) unsignedQuotient(x *Value, d uint64) *Value {
	width := bits.Len64(d - 1)
	if d&(d-1) == 0 {
		return f.Binary(ShiftRight, x, f.Int(width))
	}
	reciprocal, _ := bits.Div64(1<<width-d, 0, d)
	high := f.Binary(MulHighUnsigned, x, f.Constant(Int, int64(reciprocal+1)))
	half := f.Binary(ShiftRight, f.Binary(Sub, x, high), f.Int(1))
	return f.Binary(ShiftRight, f.Binary(Add, high, half), f.Int(width-1))
}
