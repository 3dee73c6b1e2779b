package transform

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/limit"
)

// An approach is the function as it was traced on one side of a point.
type approach struct {
	limit.Expansion
	traced *ir.Program
	// captured are the values of enclosing traces that it read.
	captured []ir.Value
	// program has their numbers for constants.
	program *ir.Program
}

// near returns the function of a float64 that the call is about, and the point, under a guard.
func (c Func) near(at float64) (f *function, x ir.Value, point float64) {
	f, leaves := c.functionAt(reflect.ValueOf(at))
	point = leaves[0].Pin(ir.Mark{}).Number()
	fault.Unless(!math.IsNaN(point), "%s: x is NaN", c.op)
	return f, leaves[0], point
}

// approach expands f on one side of a point. It traces f ever nearer, until f takes the branches of that side.
func (f *function) approach(from limit.Approach, order int) (a approach, failure *limit.Failure) {
	for _, trial := range from.Trials() {
		tape := trace.Record(trace.ToRun, []ir.Value{ir.Float(trial)}, f.scalar)
		if tape.Lapses()&ir.Diverted != 0 {
			panic(fault.New("%s: the function goes on after an operation has failed", f.op))
		}
		a.traced, a.captured = tape.Recorded(), tape.Sources()[1:]
		numbers := make([]ir.Value, len(a.captured))
		for i, v := range a.captured {
			numbers[i] = v.Pin(ir.Mark{})
		}
		a.program = limit.Bound(a.traced, numbers)
		if a.Expansion, failure = limit.Expand(a.program, from, order); failure == nil || failure.Kind != limit.Strayed {
			break
		}
	}
	return a, failure
}

func (c Func) refusal(from limit.Approach, reason string) *fault.Error {
	return fault.New("%s: nabla finds no series of the function as %v, since %s", c.op, from, reason)
}

// noteZeros says that a coefficient was taken for 0.
func (c Func) noteZeros(largest float64) {
	if largest > 0 {
		const note = "%s counted a coefficient of %.2g as 0, since rounding accounts for all of it"
		c.host.Warn(c.host.Site(), fmt.Sprintf(note, c.op, largest))
	}
}

// Limit is autodiff.Limit.
func (c Func) Limit(at float64) ir.Value {
	f, x, point := c.near(at)
	var sides []approach
	for _, from := range limit.Approaches(point) {
		switch side, failure := f.approach(from, 0); {
		case failure == nil:
			sides = append(sides, side)
		case failure.Kind != limit.Undefined:
			panic(c.refusal(from, failure.Reason).Advise("It may have no limit there: plot it near the point."))
		}
	}
	if len(sides) == 0 {
		panic(fault.New("%s: the function has no value near %g", c.op, point))
	}
	above, below := sides[0], sides[len(sides)-1]
	y := above.Limit()
	if other := below.Limit(); !y.Agrees(other) {
		panic(fault.New("%s: the sides of %g differ: the limit is %s from below, and %s from above",
			c.op, point, other.Text(y), y.Text(other)).
			Advise("For one side alone, take the limit of f(%[1]g + t*t) or f(%[1]g - t*t) at 0.", point))
	}
	if y.Error > limit.MostDoubt*math.Abs(y.Value) {
		panic(c.refusal(above.Approach, "rounding leaves fewer than six digits of the limit"))
	}
	c.noteZeros(max(above.Ignored, below.Ignored))
	c.host.Worked(limit.Working{Expansion: above.Expansion, IsOneSided: len(sides) == 1})
	if x.Varied() || slices.ContainsFunc(slices.Concat(above.captured, below.captured), ir.Value.Varied) {
		return c.movingLimit(sides, x, y)
	}
	return ir.Float(y.Value)
}

// movingLimit returns a limit with its derivatives. Those are known where it is the start of a Taylor series.
func (c Func) movingLimit(sides []approach, x ir.Value, y limit.Number) ir.Value {
	p, captured := sides[0].traced, sides[0].captured
	hasPieces := func(n ir.Node) bool {
		e := n.Op.Entry()
		jumps := (e.Flat && e.Elementwise()) || n.Op == ir.OpMod || n.Op == ir.OpRemainder
		return jumps || e.Chooses || (e.Kink && n.Op != ir.OpSqrt)
	}
	if len(sides) == 2 && !slices.ContainsFunc(p.Inlined().Nodes, hasPieces) {
		values := p.Replay(slices.Concat([]ir.Value{x}, captured))
		taylor := derive.Taylor{Program: p, Value: func(r ir.Ref) ir.Value { return values[r] }}
		series, _ := taylor.Ray([]ir.Value{ir.Float(1)}, false)
		if first := series[0].At(0); math.Abs(first.Concrete().Number()-y.Value) <= y.Error+1e-12*math.Abs(y.Value) {
			return first
		}
	}
	panic(c.noDerivative(x, captured))
}

// noDerivative spoils the traces that vary the point or the function, and returns the error.
func (c Func) noDerivative(x ir.Value, captured []ir.Value) error {
	err := fault.New("%s: nabla cannot differentiate this result", c.op).
		Advise("Take Grad inside the function, or put StopGrad around what it reads. " +
			"Taylor's coefficients have derivatives.")
	for _, v := range append(captured, x) {
		if v.Varied() {
			trace.Refuse(v, err)
		}
	}
	return err
}

// Laurent is autodiff.Laurent.
func (c Func) Laurent(at float64, order int) Series {
	fault.Unless(order >= 0 && order <= limit.MaxOrder,
		"%s: the order must be from 0 to %d, not %d", c.op, limit.MaxOrder, order)
	f, x, point := c.near(at)
	from := limit.Approaches(point)[0]
	var a approach
	var failure *limit.Failure
	expand := func() { a, failure = f.approach(from, order) }
	origin := Origin{Kind: OfLaurent, Point: point}
	if trace.Inside() {
		expand()
	} else {
		origin.Subject = f.subjectBeside(point, c.host.Observe(false, expand))
	}
	var laurent limit.Laurent
	if failure == nil {
		laurent, failure = a.Laurent(order)
	}
	switch {
	case failure != nil:
		panic(c.refusal(from, failure.Reason).Advise("A Laurent series has only whole powers. Limit takes more."))
	case x.Varied() || slices.ContainsFunc(a.captured, ir.Value.Varied):
		panic(c.noDerivative(x, a.captured))
	case slices.ContainsFunc(laurent.Coeffs, math.IsNaN):
		c.host.Warn(c.host.Site(),
			"coefficients of the series are NaN, since they would be made of rounding. Ask for a lower order")
	}
	c.noteZeros(max(a.Ignored, laurent.Ignored))
	coeffs := ir.FromArray(&array.Array{Type: ir.Type{Shape: []int{len(laurent.Coeffs)}}, Data: laurent.Coeffs})
	origin.Longer = a.longer(coeffs, order)
	return Series{Coeffs: coeffs, Lowest: laurent.Lowest, Origin: origin}
}

// subjectBeside is subject for x + t, or for 1/t if the point is infinite.
func (f *function) subjectBeside(point float64, seen host.Observation) Subject {
	if !math.IsInf(point, 0) {
		return f.subject([]ir.Value{ir.Float(point)}, []ir.Value{ir.Float(1)}, seen)
	}
	return f.subject([]ir.Value{ir.Float(0)}, []ir.Value{ir.Float(1)}, seen).then(func(curve Curve) Curve {
		return func(t float64) ir.Value { return curve(1 / t) }
	})
}

// longer is point.longer for a Laurent series.
func (a approach) longer(coeffs ir.Value, order int) Longer {
	if len(a.program.Nodes) > maxLongerNodes {
		return nil
	}
	return func(given ir.Value) [][]float64 {
		if given.Traced() || given.Peek() != coeffs.Peek() {
			return nil
		}
		order := max(order, longerOrder)
		e, failure := limit.Expand(a.program, a.Approach, order)
		if failure != nil {
			return nil
		}
		laurent, failure := e.Laurent(order)
		if failure != nil {
			return nil
		}
		return [][]float64{laurent.Coeffs[:cmp.Or(laurent.Trusted, len(laurent.Coeffs))]}
	}
}
