package ir

import "github.com/nabla-go/nabla/internal/array"

// Branch returns what says which smooth piece of an operation its operands are
// on, or Absent if it has only one. Its series holds while that stays the same.
func (u *Use) Branch() Value {
	x := u.X
	switch u.Op {
	case OpAbs, OpSign, OpAtan2:
		if !x[0].IsComplex() {
			return x[0].Less(Lit(0))
		}
	case OpCopysign:
		return x[0].Less(Lit(0)).As(array.Float32).Sub(u.Y.Less(Lit(0)).As(array.Float32).Mul(Lit(2)))
	case OpMax, OpMin, OpMathMax, OpMathMin, OpClamp:
		return x[0].Equal(u.Y)
	case OpReduceMax, OpReduceMin:
		return x[0].Equal(u.Y.Unreduce(u.Params.Axes))
	case OpMod, OpRemainder:
		return Apply(OpRound, x[0].Sub(u.Y).Div(x[1]))
	default:
		if e := &table[u.Op]; len(x) > 0 && (!u.Type.DType.Inexact() || (e.Flat && e.Elementwise())) {
			return u.Y
		}
	}
	return Absent
}
