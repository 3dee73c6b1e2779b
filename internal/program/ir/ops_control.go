package ir

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
)

// A Custom is a function that only the CPU can run, with a derivative of its own.
type Custom struct {
	Eval func(x []Value) Value
	JVP  func(u *Use, dx []Value) Value
	// Repeatable reports whether Eval is still the function that was traced.
	Repeatable func() bool
	// Same, if set, reports whether a Custom with the given Origin is the same function.
	Same   func(origin any) bool
	Origin any
}

func init() {
	define(OpInput, Entry{Name: "input", Flat: true, Device: planned})
	define(OpConst, Entry{Name: "const", Flat: true, Device: planned})

	// Guard(c) fails unless the Bool scalar c is N. A program holds only where its guards do.
	define(OpGuard, Entry{
		Name: "guard", Arity: 1, Flat: true, Fails: always,
		Device: planned,
		Shape: func(in *Instr, x []Type) Type {
			if x[0].DType != array.Bool || x[0].Rank() > 0 {
				panic(fault.New("guard: %v is not a truth value", x[0]))
			}
			return x[0]
		},
		Eval: func(u *Use) *array.Array { return checkGuard(&u.Instr, u.X[0]).Array() },
		Batch: func(u *Use, _ []bool, _ int) Value {
			u.X[0].Equal(Truth(u.N != 0)).All().Require(true, Mark{})
			return u.X[0]
		},
	})

	// Call runs Params.Custom.
	define(OpCall, Entry{
		Name: "custom", Arity: -1, Fails: always,
		Device: hostOnly,
		Shape:  func(in *Instr, _ []Type) Type { return in.Type },
		Eval:   evalCall,
		JVP:    func(u *Use, dx []Value) Value { return u.Params.Custom.JVP(u, dx) },
		Batch:  batchCall,
	})

	define(OpStopGrad, Entry{
		Name: "stopgrad", Arity: 1, Flat: true, Batch: batchLeading,
		Device: planned, Go: Spelling{Name: "StopGrad"}, Formula: unwritten,
		Shape: func(_ *Instr, x []Type) Type { return x[0] },
		Eval:  func(u *Use) *array.Array { return u.X[0].Array() },
	})
}

func checkGuard(in *Instr, c Value) Value {
	if c.num == float64(in.N) {
		return c.Concrete()
	}
	where := ""
	if in.Site != 0 {
		where = " at " + host.Current().Describe(in.Site)
	}
	panic(fault.New("a guard failed: these inputs take another branch%s than the one that was traced", where).
		Advise("Trace the function at these inputs, or use Compile, which traces again when it has to."))
}

// Require records that the Bool scalar v is want.
func (v Value) Require(want bool, at Mark) {
	Instr{Op: OpGuard, Mark: at, N: int(truth[int64](want))}.Apply(v)
}

// Decide returns the truth of a Bool scalar, under a guard.
func (v Value) Decide(at Mark) bool {
	v = v.To(nil)
	v.Require(v.num != 0, at)
	return v.num != 0
}

// Pin returns the numbers of v on the host, under a guard that they stay as they are.
func (v Value) Pin(at Mark) Value {
	v = v.To(nil)
	now := v.Concrete()
	if v.Traced() {
		same := Instr{Op: OpEqual, Mark: at}.Apply(v, now)
		if !same.Concrete().All().Decide(at) {
			same = same.Or(v.IsNaN().And(now.IsNaN()))
		}
		same.All().Require(true, at)
	}
	return now
}

// Repeatable reports whether every custom function in p can be called again.
func (p *Program) Repeatable() bool {
	return !p.anyParams(func(q *Params) bool { return q.Custom != nil && !q.Custom.Repeatable() })
}

func evalCall(u *Use) *array.Array {
	x := make([]Value, len(u.X))
	for i := range x {
		x[i] = u.X[i].Concrete()
	}
	y := u.Params.Custom.Eval(x)
	if !y.Type().Equal(u.Type) {
		panic(fault.New("Custom: the function gave %v, but %v when it was traced", y.Type(), u.Type))
	}
	return y.Array()
}

func batchCall(u *Use, batched []bool, rows int) Value {
	one, t := u.Instr, u.Type.WithShape(prepend(rows, u.Type.Shape)...)
	batched = slices.Clone(batched)
	return Instr{Op: OpCall, Type: t, Params: &Params{Custom: &Custom{
		Repeatable: one.Params.Custom.Repeatable,
		Eval: func(x []Value) Value {
			out, row := array.New(t), slices.Clone(x)
			for r := range rows {
				for i := range x {
					if batched[i] {
						row[i] = x[i].Row(r)
					}
				}
				out.SetBlock(r, evalCall(&Use{Instr: one, X: row}))
				host.Poll()
			}
			return FromArray(out)
		},
		JVP: func(*Use, []Value) Value {
			panic(fault.New("Custom: a rule that calls a custom function under Batch has no derivative").Advise("Call it in a loop there."))
		},
	}}}.Apply(u.X...)
}

// StopGrad returns v with no derivative: as plain numbers, where those cannot change.
func (v Value) StopGrad() Value {
	switch {
	case !v.MayChange():
		return v.Concrete()
	case !v.DType().Inexact():
		return v
	}
	return Apply(OpStopGrad, v)
}
