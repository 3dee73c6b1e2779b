package trace

import (
	"cmp"
	"go/token"
	"math"

	"github.com/nabla-go/nabla/internal/calculus/blocklog"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Add returns a + b.
func Add(at Site, a, b float64) float64 { return apply(at, ir.OpAdd, a, b) }

// Sub returns a - b.
func Sub(at Site, a, b float64) float64 { return apply(at, ir.OpSub, a, b) }

// Mul returns a * b.
func Mul(at Site, a, b float64) float64 { return apply(at, ir.OpMul, a, b) }

// Div returns a / b.
func Div(at Site, a, b float64) float64 { return apply(at, ir.OpDiv, a, b) }

// Min returns the builtin min(a, b).
func Min(at Site, a, b float64) float64 { return apply(at, ir.OpMin, a, b) }

// Max returns the builtin max(a, b).
func Max(at Site, a, b float64) float64 { return apply(at, ir.OpMax, a, b) }

// Neg returns -a.
func Neg(at Site, a float64) float64 { return apply(at, ir.OpNeg, a, 0) }

// soleTrace returns a and b as operands of a trace in progress, if they have just one.
func soleTrace(a, b float64) (t *Trace, x, y ir.Scalar) {
	ofA, x := operand(a)
	ofB, y := operand(b)
	switch {
	case !tagged(a):
		t = ofB
	case !tagged(b) || ofA == ofB:
		t = ofA
	}
	return t, x, y
}

func operand(x float64) (*Trace, ir.Scalar) {
	if !Is(x) {
		return nil, ir.Scalar{Ref: -1, Number: x}
	}
	t, r := locate(x)
	return t, ir.Scalar{Ref: r}
}

// apply performs an operation of one or two operands.
func apply(at Site, op ir.Op, a, b float64) float64 {
	if l, x, y := inOwnLog(a, b); l != nil && blocklog.Takes(op) {
		return l.float(l.Apply(at, op, x, y))
	}
	if t, x, y := soleTrace(a, b); t != nil {
		if r, ok := t.tape.RecordScalar(at, op, x, y); ok {
			t.countScalar()
			return t.tracer(r)
		}
	}
	if op.Entry().Arity == 1 {
		return Float(on(at, op, Value(a)))
	}
	return Float(on(at, op, Value(a), Value(b)))
}

func on(at Site, op ir.Op, x ...ir.Value) ir.Value {
	return ir.Instr{Op: op, Mark: ir.Mark{Site: at}}.Apply(x...)
}

// A Condition is the result of a comparison that has not been branched on.
type Condition struct{ truth ir.Value }

// TieWarning is for a branch on an exact tie.
const TieWarning = "this comparison is an exact tie on a value that is being differentiated, " +
	"so the derivative is that of the branch taken, which may not be that of the function meant"

// Branch returns the truth of a Bool scalar, under a guard. It warns as Compare does.
func Branch(c ir.Value) bool { return TestTruth(c).truth.Decide(ir.Mark{}) }

// TestTruth is Branch with no guard.
func TestTruth(c ir.Value) Condition {
	if t := On(c); t != nil && c.Tied() {
		t.host.Warn(t.host.Site(), TieWarning)
	}
	return Condition{c.To(nil)}
}

// Test compares a and b with no guard.
func Test(at Site, op token.Token, a, b float64) Condition {
	x, y := Value(a), Value(b)
	tied := x.Number() == y.Number() && math.Float64bits(a) != math.Float64bits(b)
	if t := cmp.Or(On(x), On(y)); t != nil && tied && (x.Varied() || y.Varied()) {
		t.host.Warn(at, TieWarning)
	}
	comparison, swapped := comparisonOf(op)
	if swapped {
		x, y = y, x
	}
	return Condition{on(at, comparison, x, y)}
}

func comparisonOf(op token.Token) (comparison ir.Op, swapped bool) {
	switch op {
	case token.EQL:
		return ir.OpEqual, false
	case token.NEQ:
		return ir.OpNotEqual, false
	case token.LSS, token.GTR:
		return ir.OpLess, op == token.GTR
	case token.LEQ, token.GEQ:
		return ir.OpLessEqual, op == token.GEQ
	}
	panic("trace: " + op.String() + " is not a comparison")
}

// Compare compares a and b, under a guard. It warns of an exact tie of a differentiated value.
func Compare(at Site, op token.Token, a, b float64) bool {
	if l, x, y := inOwnLog(a, b); l != nil && (!l.Shows(at) || x.Number == y.Number) {
		if x.Number == y.Number && x.Slot != y.Slot {
			l.trace.host.Warn(at, TieWarning)
		}
		comparison, swapped := comparisonOf(op)
		if swapped {
			x, y = y, x
		}
		return comparison.Entry().Real(x.Number, y.Number, 0) != 0
	}
	if t, x, y := soleTrace(a, b); t != nil {
		comparison, swapped := comparisonOf(op)
		if swapped {
			x, y = y, x
		}
		if holds, ok := t.tape.RecordBranch(at, comparison, x, y); ok {
			return holds
		}
	}
	return Test(at, op, a, b).truth.Decide(ir.Mark{Site: at})
}

// Select returns a if c holds and b if not, with no guard.
func Select(at Site, c Condition, a, b float64) float64 {
	switch {
	case c.truth.Traced():
		return Float(on(at, ir.OpSelect, c.truth, Value(a), Value(b)))
	case c.truth.Number() != 0:
		return a
	}
	return b
}

// Truncate returns the number of x for a conversion to an integer, under a guard on its whole part.
func Truncate(at Site, x float64) float64 {
	if l, slot := logOf(x); l != nil {
		return l.Number(slot)
	}
	v := Value(x)
	pinned(at, ir.OpTrunc, v)
	return v.Number()
}

// pinned returns the number of op(v), under a guard.
func pinned(at Site, op ir.Op, v ir.Value) float64 {
	return on(at, op, v).Pin(ir.Mark{Site: at}).Number()
}
