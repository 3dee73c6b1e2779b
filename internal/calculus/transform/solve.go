package transform

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/piece"
	"github.com/nabla-go/nabla/internal/calculus/solver"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// SolverOptions are those of package solve.
type SolverOptions struct {
	Tolerance float64
	Lo, Hi    any
	Events    []Event
}

// An Event is solve.Event's two functions. Then may be nil.
type Event struct{ When, Then *Func }

// An unknown is a Go value that a solver sees as one Float64 vector.
type unknown struct {
	op, name string
	tree     *tree.Tree
	// leaves are those of the start. The ones that are no coordinates never change.
	leaves []ir.Value
}

func (c Func) unknown(name string, x reflect.Value) unknown {
	structure, leaves := tree.Flatten(c.op, name, x)
	u := unknown{c.op, name, structure, leaves}
	if u.vector(leaves).Size() == 0 {
		panic(fault.New("%s: %s, of type %s, holds no float64 or real tensor to solve for", c.op, name, x.Type()).
			Advise("Write a whole number as 1.0, and convert a tensor of integers with As(tensor.Float64)."))
	}
	return u
}

func coordinatesOf(leaves []ir.Value) []ir.Value {
	return slices.DeleteFunc(slices.Clone(leaves), func(v ir.Value) bool { return !v.Present() || !inexact(v.Type()) })
}

func (u unknown) vector(leaves []ir.Value) ir.Value { return piece.Vector(coordinatesOf(leaves)) }

func (u unknown) leavesAt(x ir.Value) []ir.Value {
	leaves, start := slices.Clone(u.leaves), 0
	for i, v := range leaves {
		if inexact(v.Type()) {
			leaves[i] = piece.Part(x, start, v.Type()).To(v.Device())
			start += piece.Length(v.Type())
		}
	}
	return leaves
}

func (u unknown) at(x ir.Value) reflect.Value { return u.tree.Build(u.leavesAt(x)) }

// like returns the vector of a value that has the unknown's structure.
func (u unknown) like(name string, v reflect.Value) ir.Value {
	return u.vector(withZeros(u.tree.Match(u.op, name, v, u.name), u.tree.Leaves))
}

func (u unknown) settings(options SolverOptions) solver.Settings {
	s := solver.Settings{
		Tolerance: options.Tolerance,
		Lo:        u.bound("the lower bound", options.Lo, math.Inf(-1)),
		Hi:        u.bound("the upper bound", options.Hi, math.Inf(1)),
	}
	if slices.ContainsFunc(u.leaves, func(v ir.Value) bool { return v.DType().RealPart() == array.Float32 }) {
		s.Tolerance = max(s.Tolerance, 1e-4)
	}
	return s
}

func (u unknown) bound(name string, given any, none float64) ir.Value {
	n := 0
	for _, v := range coordinatesOf(u.leaves) {
		n += piece.Length(v.Type())
	}
	switch {
	case given == nil:
		return ir.Float(none).Broadcast(n)
	case reflect.TypeOf(given) == u.tree.Type() && !tree.IsTensor(u.tree.Type()):
		return u.like(name, reflect.ValueOf(given))
	}
	v := tree.Literal(u.op+": "+name, given)
	if v.IsComplex() || (v.Rank() > 0 && v.Size() != n) {
		panic(fault.New("%s: %s is %v, but %s has %d real numbers", u.op, name, v.Type(), u.name, n).
			Advise("Give a bound like %s, one number for all of it, or nil.", u.name))
	}
	return piece.Vector([]ir.Value{v}).Broadcast(n)
}

// names returns what the user calls each coordinate.
func (u unknown) names() (names []string) {
	for i, name := range u.tree.LeafNames("x") {
		t := u.tree.Leaves[i]
		for k := 0; inexact(t) && k < t.Size(); k++ {
			names = append(names, strings.TrimPrefix(name, "x.")+naming.Index(t.Shape, k))
		}
	}
	return names
}

// Root is solve.Root.
func (c Func) Root(guess reflect.Value, options SolverOptions) reflect.Value {
	u := c.unknown("the guess", guess)
	f := func(x ir.Value) ir.Value { return u.like("f(x)", u.tree.Pass(c.callee(false), u.leavesAt(x))) }
	return u.at(solver.Root(f, u.vector(u.leaves), u.settings(options)))
}

// Minimize is solve.Minimize.
func (c Func) Minimize(start reflect.Value, options SolverOptions) reflect.Value {
	u := c.unknown("the start", start)
	f := func(x ir.Value) ir.Value {
		of := function{Func: c, in: u.tree}
		y := of.apply(u.leavesAt(x))
		if len(y) != 1 || !inexact(y[0].Type()) || y[0].IsComplex() || y[0].Size() != 1 {
			panic(fault.New("Minimize: the function must return a real scalar, but it returns %s", of.result(y)).
				Advise("Reduce the result to one real number, as with Sum. For residuals, use solve.Fit."))
		}
		return piece.Vector(y)
	}
	return u.at(solver.Minimize(f, u.vector(u.leaves), u.settings(options)))
}

// A Fit is what solve.Fit reports.
type Fit struct {
	solver.Fitted
	Names []string
	// Bounded says which parameters lie on a bound. Its dtype is Bool.
	Bounded ir.Value
}

// Fit is solve.Fit.
func (c Func) Fit(start reflect.Value, options SolverOptions) (reflect.Value, Fit) {
	u := c.unknown("the start", start)
	if slices.ContainsFunc(u.leaves, ir.Value.IsComplex) {
		panic(fault.New("Fit: the parameters must be real").
			Advise("Make the real and imaginary parts separate parameters."))
	}
	f := func(x ir.Value) ir.Value {
		_, residuals := u.tree.Apply(c.callee(false), "the residuals", u.leavesAt(x))
		return u.vector(residuals)
	}
	names, settings := sync.OnceValue(u.names), u.settings(options)
	fitted := solver.Fit(f, u.vector(u.leaves), names, settings)
	bounded := fitted.X.Equal(settings.Lo).Or(fitted.X.Equal(settings.Hi))
	return u.at(fitted.X), Fit{fitted, names(), bounded}
}

// Integral is solve.Integral.
func (c Func) Integral(a, b float64, options SolverOptions) float64 {
	f := func(x ir.Value) ir.Value { return scalarOf(c.invoke(firstOf(x))) }
	return trace.Float(solver.Integral(f, trace.Value(a), trace.Value(b), solver.Settings{Tolerance: options.Tolerance}))
}

// firstOf returns the first element of a vector as a float64.
func firstOf(x ir.Value) reflect.Value {
	if !x.Traced() {
		return reflect.ValueOf(x.Array().Float64s()[0])
	}
	return reflect.ValueOf(trace.Float(x.Block(0, nil)))
}

// scalarOf returns a float64 as a vector.
func scalarOf(y reflect.Value) ir.Value { return trace.Gather([]float64{y.Float()}, 1) }

// ODE is solve.ODE.
func (c Func) ODE(start reflect.Value, givenTimes any, options SolverOptions) ir.Value {
	u := c.unknown("the start", start)
	y := u.vector(u.leaves)
	fault.Unless(givenTimes != nil, "ODE: there are no times; the first is that of the start")
	times := tree.Literal("ODE: the times", givenTimes)
	if times.Rank() != 1 || times.IsComplex() {
		panic(fault.New("ODE: the times must be a list of real numbers, but they are %v", times.Type()).
			Advise("Give the time of the start first, as in []float64{0, 10}."))
	}
	call := func(f *Func, x ir.Value) reflect.Value {
		callee := f.callee(false)
		callee.Caller = tree.CallerFunc(func(state reflect.Value) reflect.Value { return f.invoke(firstOf(x), state) })
		return u.tree.Pass(callee, u.leavesAt(x.SliceAxis(0, 1, y.Size(), 1)))
	}
	events := make([]solver.Event, len(options.Events))
	for i, e := range options.Events {
		if state := e.When.value.Type().In(1); state != start.Type() {
			panic(fault.New("ODE: an event takes a state of type %s, but the start is a %s", state, start.Type()))
		}
		events[i].When = func(x ir.Value) ir.Value { return scalarOf(call(e.When, x)) }
		if e.Then != nil {
			events[i].Then = func(x ir.Value) ir.Value { return u.like("the state after an event", call(e.Then, x)) }
		}
	}
	f := func(x ir.Value) ir.Value { return u.like("f(t, y)", call(&c, x)) }
	rows := solver.ODE(f, y, piece.Vector([]ir.Value{times}), events, u.settings(options))
	return u.rows(rows.Reshape(times.Size(), y.Size()))
}

// rows gives vectors of the unknown, one in each row, its shape and dtype.
func (u unknown) rows(vectors ir.Value) ir.Value {
	count, start := vectors.Shape()[0], 0
	next := func(v ir.Value) ir.Value {
		start += v.Size()
		return vectors.SliceAxis(1, start-v.Size(), v.Size(), 1).As(v.DType())
	}
	var columns []ir.Value
	for _, v := range coordinatesOf(u.leaves) {
		column := next(v)
		if v.IsComplex() {
			column = column.Add(next(v).Mul(ir.ImaginaryUnit(v.DType())))
		}
		columns = append(columns, column)
	}
	all := ir.Concat(1, tree.Promoted(columns)...).Reshape(append([]int{count}, u.tree.Shape(inexact)...)...)
	return all.To(ir.DeviceOf(u.leaves))
}
