package ir

import (
	"slices"
	"sync"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
)

// An Expansion takes operations from values to series. It computes with Value,
// so on traced or symbolic operands it records a program of ordinary operations.
type Expansion struct {
	// Order is the highest that will be asked for.
	Order int
	// TwoSided has kinks follow the convention of derivatives, and not the curve for t ≥ 0.
	TwoSided bool
	// Differentiate returns the derivative of p's output in its first input,
	// at x and for one seed. It may be Absent.
	Differentiate func(p *Program, reverse bool, x []Value, seed Value) Value

	terms []Value
	work  int
}

// A Jet is one application of an operation to series, as a rule sees it.
type Jet struct {
	*Expansion
	Instr
	X []*Series
	Y *Series
	// Results has the series of all results where there are several. Y is then the one at result.
	Results []*Series
	result  int
	// family has the operations that the formulas for one operation of the program have led to.
	family *[]*Jet
}

// maxFamily ends formulas that branch out and never come back to an earlier operation.
const maxFamily = 1 << 13

// Expand returns the series of a checked operation whose value is y. It keeps x.
func (e *Expansion) Expand(in Instr, x []*Series, y Value) *Series { return e.expand(in, x, y, nil) }

func (e *Expansion) expand(in Instr, x []*Series, y Value, family *[]*Jet) *Series {
	s, entry := Constant(y), &table[in.Op]
	switch {
	case entry.Several != nil:
		return e.expandSeveral(in, x, y, family)
	case in.Op == OpResult && x[0].results != nil:
		return x[0].results[in.N]
	}
	if entry.Flat || !s.like.DType.Inexact() || s.like.Size() == 0 || !slices.ContainsFunc(x, (*Series).Moves) {
		return s
	}
	in.Type, in.Mark = s.like, Mark{}
	j, rule := &Jet{Expansion: e, Instr: in, X: x, Y: s, family: family}, e.ruleOf(entry)
	if rule == nil {
		rule = byFormula
	}
	if e.mayRecur(entry) {
		if family == nil {
			j.family = new([]*Jet)
		}
		*j.family = append(*j.family, j)
	}
	s.next = func(k int) Value {
		s.next = rule(j)
		return s.next(k)
	}
	e.did(e.Order)
	return s
}

// ruleOf returns nil for an operation whose series follows from the formula for its derivative.
func (e *Expansion) ruleOf(entry *Entry) func(*Jet) recurrence {
	switch {
	case entry.Series != nil && (!entry.Kink || !e.TwoSided):
		return entry.Series
	case entry.Transpose != nil:
		return linearSeries
	}
	return nil
}

// mayRecur reports whether an operation's formula may be used, and so may lead back to that operation.
// A rule for a kink may leave all else to the formula.
func (e *Expansion) mayRecur(entry *Entry) bool { return entry.Kink || e.ruleOf(entry) == nil }

// did looks for an interrupt, and for room, as work adds up. Coefficients are too small to ask for their own.
func (e *Expansion) did(work int) {
	const every = 1 << 16
	if e.work += work + 1; e.work >= every {
		e.work = 0
		host.Poll()
		array.Reserve(16*every, valueBytes)
	}
}

// use returns the operation on the first coefficients.
func (j *Jet) use() *Use {
	u := &Use{Instr: j.Instr, X: make([]Value, len(j.X)), Y: j.Y.At(0)}
	for i, x := range j.X {
		u.X[i] = x.At(0)
	}
	return u
}

// op is apply for an operation that has no parameters.
func (j *Jet) op(op Op, x ...*Series) *Series { return j.apply(Instr{Op: op}, x...) }

// apply performs an operation for a rule. One that the family has met before
// is not expanded again, which is how Sin and Cos come to define each other.
func (j *Jet) apply(in Instr, x ...*Series) *Series {
	if j.family != nil && j.mayRecur(&table[in.Op]) {
		for _, other := range *j.family {
			if other.is(&in, x) {
				return other.Y
			}
		}
		if len(*j.family) > maxFamily {
			panic(fault.New("the series needs more than %d calls of custom functions, since their rules keep calling new ones", maxFamily).
				Advise("Make each function with Custom once, and have the rules call those, or ask for a lower order."))
		}
	}
	values := make([]Value, len(x))
	for i := range x {
		values[i] = x[i].At(0)
	}
	return j.expand(in, x, in.Apply(values...), j.family)
}

func (j *Jet) is(in *Instr, x []*Series) bool {
	if j.Op != in.Op || j.N != in.N || !slices.EqualFunc(j.X, x, sameSeries) {
		return false
	}
	if in.Op == OpCall {
		return j.Params.Custom.Same != nil && j.Params.Custom.Same(in.Params.Custom.Origin)
	}
	return in.Params == nil || in.Params.equal(j.Params)
}

func sameSeries(a, b *Series) bool {
	if a == b || a.Moves() || b.Moves() {
		return a == b
	}
	return a.At(0) == b.At(0)
}

// run returns the series of a program's output, or nil if it has none.
func (j *Jet) run(p *Program, inputs ...*Series) *Series {
	series := j.runAll(p, inputs...)
	if len(p.Outputs) == 0 {
		return nil
	}
	return series[p.Outputs[0]]
}

// runAll returns the series of every node of a program.
func (j *Jet) runAll(p *Program, inputs ...*Series) []*Series {
	series := make([]*Series, len(p.Nodes))
	for i, r := range p.Inputs {
		series[r] = inputs[i]
	}
	for i := range p.Nodes {
		switch r := Ref(i); p.Nodes[i].Op {
		case OpInput:
		case OpConst:
			series[i] = Constant(p.Const(r))
		default:
			if whole, is := p.reassembled(r); is {
				series[i] = series[whole]
				continue
			}
			x := make([]*Series, len(p.Operands(r)))
			for k, operand := range p.Operands(r) {
				x[k] = series[operand]
			}
			series[i] = j.apply(p.Instr(r), x...)
			if p.Nodes[i].Op == OpAbsorbs && x[0].Moves() {
				series[i] = Constant(series[i].At(0).And(Truth(false)))
			}
		}
	}
	return series
}

// reassembled returns the node whose blocks r puts together again, as happens
// to a slice that a custom rule passes on.
func (p *Program) reassembled(r Ref) (whole Ref, is bool) {
	parts := p.Operands(r)
	if p.Nodes[r].Op != OpAssemble || p.Nodes[parts[0]].Op != OpBlock {
		return 0, false
	}
	whole, at := p.Operands(parts[0])[0], p.Instr(r).Params.Start
	for i, part := range parts {
		if p.Nodes[part].Op != OpBlock || p.Operands(part)[0] != whole || p.Instr(part).N != at[i] {
			return 0, false
		}
	}
	return whole, p.Type(whole).Equal(p.Type(r)) && len(parts)*p.Type(parts[0]).Size() == p.Type(r).Size()
}

// programOf returns the program of f, for inputs like the series. It has no output if f gives Absent.
func programOf(f func(x []Value) Value, like ...*Series) *Program {
	b := NewBuilder()
	b.Origin.Derived = true
	x := make([]Value, len(like))
	for i, s := range like {
		x[i] = b.Input(s.like)
	}
	var outputs []Value
	if y := f(x); y.Present() {
		outputs = []Value{y}
	}
	return b.Finish(outputs).Simplify()
}

// composed is the rule for an operation that equals a composition of others.
func composed(f func(j *Jet, x []Value) Value) func(*Jet) recurrence {
	return func(j *Jet) recurrence {
		if y := j.run(programOf(func(x []Value) Value { return f(j, x) }, j.X...), j.X...); y != nil {
			return y.At
		}
		return nothingMore
	}
}

func nothingMore(int) Value { return Absent }

// linearSeries is the rule for an operation that takes each coefficient as it does a tangent.
func linearSeries(j *Jet) recurrence {
	u, dx := j.use(), make([]Value, len(j.X))
	return func(k int) Value {
		for i, x := range j.X {
			dx[i] = x.At(k)
		}
		if !slices.ContainsFunc(dx, Value.Present) {
			return Absent
		}
		return u.Tangent(dx)
	}
}

// byFormula is the rule that integrates dy/dt, which the operation's derivative gives from x, y and dx/dt.
func byFormula(j *Jet) recurrence {
	inputs := append(slices.Clone(j.X), j.Y)
	if j.Results != nil {
		inputs = slices.Concat(j.X, j.Results)
	}
	for _, x := range j.X {
		if x.Moves() {
			inputs = append(inputs, x.derivative())
		}
	}
	slope := j.run(j.formula(inputs), inputs...)
	if slope == nil {
		return nothingMore
	}
	return func(k int) Value { return Over(slope.At(k-1), k) }
}

// scalarFormulas keeps the formulas of operations on float64 scalars, of which plain Go has so many.
var scalarFormulas sync.Map

type scalarFormula struct {
	op    Op
	moves [3]bool
}

// slopes spreads the slopes of the operands that move over all operands.
func (j *Jet) slopes(ofMoving []Value) []Value {
	dx := slices.Repeat([]Value{Absent}, len(j.X))
	for i, x := range j.X {
		if x.Moves() {
			dx[i], ofMoving = ofMoving[0], ofMoving[1:]
		}
	}
	return dx
}

func (j *Jet) formula(inputs []*Series) *Program {
	if j.Results != nil {
		return j.resultFormula(inputs)
	}
	build := func() *Program {
		return programOf(func(v []Value) Value {
			n := len(j.X)
			return (&Use{Instr: j.Instr, X: v[:n:n], Y: v[n]}).Tangent(j.slopes(v[n+1:]))
		}, inputs...)
	}
	if !table[j.Op].Elementwise() || slices.ContainsFunc(inputs, func(s *Series) bool { return !s.like.Equal(Type{}) }) {
		return build()
	}
	key := scalarFormula{op: j.Op}
	for i, x := range j.X {
		key.moves[i] = x.Moves()
	}
	p, known := scalarFormulas.Load(key)
	if !known {
		p, _ = scalarFormulas.LoadOrStore(key, build())
	}
	return p.(*Program)
}

// products returns, for each pair of series a and b, the coefficients a[i] and
// b[k-i] for i from first to last, where both are present. They last until the next call.
func (e *Expansion) products(k, first, last int, pairs ...*Series) []Value {
	for p := 0; p < len(pairs) && first <= last; p += 2 {
		pairs[p].At(last)
		pairs[p+1].At(k - first)
	}
	e.terms = e.terms[:0]
	for p := 0; p < len(pairs); p += 2 {
		a, b := pairs[p], pairs[p+1]
		for i := max(first, k-b.last); i <= min(last, a.last); i++ {
			if a.coeffs[i].Present() && b.coeffs[k-i].Present() {
				e.terms = append(e.terms, a.coeffs[i], b.coeffs[k-i])
			}
		}
	}
	e.did(len(e.terms))
	return e.terms
}

// convolve returns the sum of the products, which may be Absent.
func (e *Expansion) convolve(k, first, last int, pairs ...*Series) Value {
	return SumProducts(e.products(k, first, last, pairs...))
}
