package transform

import (
	"reflect"

	"github.com/nabla-go/nabla/internal/backend/run"
	"github.com/nabla-go/nabla/internal/calculus/blocklog"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A point is a call that was traced to be differentiated.
type point struct {
	tape    *ir.Tape
	program *ir.Program
	x, y    []ir.Value
}

func pointOf(tape *ir.Tape, x []ir.Value) point {
	return point{tape, &tape.Program, x, tape.Results(tape.Outputs)}
}

func traceAt(f mapping, x []ir.Value) point {
	return pointOf(trace.Record(trace.ToDifferentiate, x, f), x)
}

// traceLoopsAt is traceAt for a first derivative, which need not see the single operations of a long loop.
func (f *function) traceLoopsAt(m mapping, x []ir.Value) point {
	return f.suspected(pointOf(trace.RecordLoops(x, m), x))
}

// traceAround is traceLoopsAt for a mapping that only takes a derivative in its turn.
func traceAround(derivative mapping, x []ir.Value) point {
	return pointOf(trace.RecordLoops(x, func(x []ir.Value) []ir.Value {
		trace.Wraps(x[0])
		return derivative(x)
	}), x)
}

// release says that the point's derivatives have been taken.
func (p point) release() { trace.Release(p.tape) }

// linear returns the derivative at the point in all outputs, and the values that it reads.
func (p point) linear(mode derive.Mode, inputs []bool) (*derive.Linear, []ir.Value) {
	p = p.pastKinks(1)
	l := derive.Of(p.program, mode, inputs, derive.All(len(p.y)))
	return l, p.tape.Results(l.Residuals)
}

// push returns the tangents of the outputs.
func (p point) push(tangents []ir.Value) []ir.Value {
	return p.carefully(func(p point) []ir.Value {
		l, residuals := p.linear(derive.Forward, derive.Given(tangents))
		dy := run.Linear(l, residuals, placed(tangents, devicesOf(p.x)))
		return placed(withZeros(dy, typesOf(p.y)), devicesOf(p.y))
	})
}

// pullback returns the map from the outputs' cotangents to the inputs'. It holds the tape only for a long loop.
func (p point) pullback() mapping {
	pull := p.transposed()
	if !blocklog.HasLoop(p.program) {
		return pull
	}
	return func(cotangents []ir.Value) []ir.Value {
		return p.carefully(func(q point) []ir.Value {
			if q.tape == p.tape {
				return pull(cotangents)
			}
			return q.transposed()(cotangents)
		})
	}
}

func (p point) transposed() mapping {
	l, residuals := p.linear(derive.Reverse, derive.All(len(p.x)))
	types, from, to := typesOf(p.x), devicesOf(p.y), devicesOf(p.x)
	return func(cotangents []ir.Value) []ir.Value {
		return placed(withZeros(run.Linear(l, residuals, placed(cotangents, from)), types), to)
	}
}

// gradient is the pullback of 1, with less to allocate.
func (p point) gradient() []ir.Value { return p.carefully(point.sweepBack) }

func (p point) sweepBack() []ir.Value {
	l, residuals := p.linear(derive.Reverse, derive.All(len(p.x)))
	seed := placed([]ir.Value{filled(p.y[0].Type(), 1)}, devicesOf(p.y))
	gradient := run.Linear(l, residuals, seed)[:len(p.x)]
	for i, v := range p.x {
		if !gradient[i].Present() {
			gradient[i] = filled(v.Type(), 0)
		}
	}
	return placed(gradient, devicesOf(p.x))
}

func (f *function) gradient(x []ir.Value) []ir.Value {
	p := f.traceLoopsAt(f.scalar, x)
	defer p.release()
	return p.gradient()
}

// Grad is autodiff.Grad's function.
func (c Func) Grad(at reflect.Value) reflect.Value {
	f, x := c.differentiableAt(at)
	return f.in.Build(f.gradient(x))
}

// ValueAndGrad is autodiff.ValueAndGrad's function.
func (c Func) ValueAndGrad(at reflect.Value) (y, gradient reflect.Value) {
	f, x := c.differentiableAt(at)
	p := f.traceLoopsAt(f.scalar, x)
	defer p.release()
	return f.out.Build(p.y), f.in.Build(p.gradient())
}

// tangent returns the leaves of a direction at x.
func (f *function) tangent(along reflect.Value, x []ir.Value) []ir.Value {
	return beside(f.op, f.in.Match(f.op, "v", along, "x"), x)
}

// JVP is autodiff.JVP.
func (c Func) JVP(at, along reflect.Value) (y, dy reflect.Value) {
	f, x := c.differentiableAt(at)
	v := f.tangent(along, x)
	p := f.traceLoopsAt(f.apply, x)
	defer p.release()
	return f.out.Build(p.y), f.out.Build(p.push(v))
}

// VJP is autodiff.VJP.
func (c Func) VJP(at reflect.Value) (reflect.Value, func(ct reflect.Value) reflect.Value) {
	f, x := c.differentiableAt(at)
	p := f.traceLoopsAt(f.apply, x)
	pullback, y := p.pullback(), concrete(p.y)
	return f.out.Build(p.y), func(ct reflect.Value) reflect.Value {
		const op = "the pullback of VJP"
		cotangents := beside(op, f.out.Match(op, "ct", ct, "y"), y)
		return f.in.Build(pullback(cotangents))
	}
}

// HVP is autodiff.HVP.
func (c Func) HVP(at, along reflect.Value) reflect.Value {
	f, x := c.differentiableAt(at)
	v := f.tangent(along, x)
	p := traceAround(f.gradient, x)
	defer p.release()
	return f.in.Build(p.push(v))
}
