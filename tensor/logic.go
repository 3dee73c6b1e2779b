package tensor

import (
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Less returns a < b, as a Bool tensor.
func Less(a, b any) Tensor { return elementwise("Less", ir.OpLess, a, b) }

// LessEqual returns a <= b, as a Bool tensor.
func LessEqual(a, b any) Tensor { return elementwise("LessEqual", ir.OpLessEqual, a, b) }

// Greater returns a > b, as a Bool tensor.
func Greater(a, b any) Tensor { return swapped("Greater", ir.OpLess, a, b) }

// GreaterEqual returns a >= b, as a Bool tensor.
func GreaterEqual(a, b any) Tensor { return swapped("GreaterEqual", ir.OpLessEqual, a, b) }

func swapped(name string, op ir.Op, a, b any) Tensor {
	x := operandsOf(name, op, a, b)
	return wrap(ir.Apply(op, x[1], x[0]))
}

// Equal returns a == b, as a Bool tensor.
func Equal(a, b any) Tensor { return elementwise("Equal", ir.OpEqual, a, b) }

// NotEqual returns a != b, as a Bool tensor.
func NotEqual(a, b any) Tensor { return elementwise("NotEqual", ir.OpNotEqual, a, b) }

// And returns where both of two Bool tensors are true.
func And(a, b any) Tensor { return elementwise("And", ir.OpAnd, truths("And", a), truths("And", b)) }

// Or returns where either of two Bool tensors is true.
func Or(a, b any) Tensor { return elementwise("Or", ir.OpOr, truths("Or", a), truths("Or", b)) }

// Not returns where a Bool tensor is false.
func Not(t Tensor) Tensor { return elementwise("Not", ir.OpNot, truths("Not", t)) }

func truths(op string, v any) Tensor {
	t := wrap(valueOf(op, v))
	if t.DType() != Bool {
		panic(fault.New("%s: the condition is %s, not bool", op, t.DType()).Advise("Compare it with something, or cast it with As(tensor.Bool)."))
	}
	return t
}

// Where returns a where the Bool tensor c is true, and b elsewhere. The branch
// that is not taken adds nothing to a derivative, not even NaN.
func Where(c, a, b any) Tensor {
	condition, arms := truths("Where", c).ir(), operandsOf("Where", ir.OpSelect, a, b)
	requireBroadcast("Where", condition, arms[0], arms[1])
	return wrap(ir.Select(condition, arms[0], arms[1]))
}

// IsNaN returns where t is NaN.
func IsNaN(t Tensor) Tensor { return elementwise("IsNaN", ir.OpIsNaN, t) }

// IsInf returns where t is infinite. As in package math, a positive or negative
// sign asks for only that infinity.
func IsInf(t Tensor, sign ...int) Tensor {
	fault.Unless(len(sign) <= 1, "IsInf: it takes one sign, not %v", sign)
	infinite := elementwise("IsInf", ir.OpIsInf, t)
	if len(sign) == 0 || sign[0] == 0 {
		return infinite
	}
	return And(infinite, Equal(elementwise("IsInf with a sign", ir.OpSignbit, t), sign[0] < 0))
}

// Signbit returns where t is negative or negative zero.
func Signbit(t Tensor) Tensor { return elementwise("Signbit", ir.OpSignbit, t) }

// AllClose reports whether |a - b| ≤ absolute + relative·|b| in every element, as in NumPy.
// The two broadcast. An infinity is close only to itself, and NaN to nothing.
func AllClose(a, b any, relative, absolute float64) bool {
	const op = "AllClose"
	number := func(v any) ir.Value {
		value := valueOf(op, v).StopGrad().To(nil)
		return value.As(array.Promote(value.DType(), array.Float64))
	}
	got, want, share, margin := number(a), number(b), number(relative), number(absolute)
	if !(share.Number() >= 0 && margin.Number() >= 0) {
		panic(fault.New("%s: the tolerances must not be negative or NaN, but they are %v and %v", op, share.Number(), margin.Number()))
	}
	requireBroadcast(op, got, want)
	x := together(op, wrap(got), wrap(want))
	got, want = x[0], x[1]
	allowed := margin.Add(share.Mul(ir.Apply(ir.OpAbs, want)))
	near := ir.Apply(ir.OpLessEqual, ir.Apply(ir.OpAbs, got.Sub(want)), allowed)
	finite := ir.Apply(ir.OpIsInf, got).Or(ir.Apply(ir.OpIsInf, want)).Not()
	return wrap(near.And(finite).Or(got.Equal(want)).All()).Bool()
}

// All returns whether no element along the axes is zero or false.
func (t Tensor) All(axes ...int) Tensor {
	r := reductionOf("All", t.ir().As(array.Bool), axes)
	return r.result(r.of.Not().Sum(r.axes...).Not())
}

// Any returns whether some element along the axes is not zero or false.
func (t Tensor) Any(axes ...int) Tensor {
	r := reductionOf("Any", t.ir().As(array.Bool), axes)
	return r.result(r.of.Sum(r.axes...))
}
