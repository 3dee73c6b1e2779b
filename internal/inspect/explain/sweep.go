// Package explain follows a traced call forward and back, and says what is amiss in it.
package explain

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend/run"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// MaxNodes is the size of the largest call whose adjoints can be had.
const MaxNodes = 1 << 20

// A Call is a traced call with the numbers of every node.
type Call struct {
	*naming.Program
	tape *ir.Tape
	// arguments is how many of the inputs are leaves of x. The others were captured.
	arguments int
	// needed marks what a result or a branch depends on, and varied what a derivative passes through.
	needed, varied []bool

	probes    []ir.Ref
	reverse   *derive.Linear
	residuals []ir.Value
}

// NewCall takes a tape that has ended, and the names of the leaves of x.
func NewCall(tape *ir.Tape, names []naming.Leaf) *Call {
	p := tape.Recorded()
	c := &Call{Program: naming.Of(p, names), tape: tape, arguments: len(names), varied: make([]bool, len(p.Nodes))}
	roots := *p
	roots.Outputs = slices.Clone(p.Outputs)
	for _, r := range p.Inputs[:len(names)] {
		c.varied[r] = p.Type(r).DType.Inexact()
	}
	for r := range ir.Ref(len(p.Nodes)) {
		ir.Pace(r)
		if op := p.Nodes[r].Op; op == ir.OpGuard {
			roots.Outputs = append(roots.Outputs, r)
		} else if !op.Entry().Flat && p.Type(r).DType.Inexact() {
			c.varied[r] = c.readsVaried(r)
		}
	}
	c.needed = roots.Needed()
	return c
}

func (c *Call) readsVaried(r ir.Ref) bool {
	return slices.ContainsFunc(c.Operands(r), func(x ir.Ref) bool { return c.varied[x] })
}

// Value returns the numbers of a node.
func (c *Call) Value(r ir.Ref) ir.Value {
	v, _ := c.tape.At(r)
	return v.Concrete()
}

func (c *Call) values(refs []ir.Ref) []ir.Value {
	values := make([]ir.Value, len(refs))
	for i, r := range refs {
		values[i] = c.Value(r)
	}
	return values
}

// Adjoints returns the adjoint of every node, or Absent, for cotangents of the outputs.
func (c *Call) Adjoints(seeds []ir.Value) ir.Values {
	if c.reverse == nil {
		c.probe()
	}
	adjoints := slices.Repeat(ir.Values{ir.Absent}, len(c.Nodes))
	for i, v := range run.Linear(c.reverse, c.residuals, seeds)[len(c.Inputs):] {
		adjoints[c.probes[i]] = v
	}
	return adjoints
}

// probe adds a new input to each node, and differentiates by those. So the
// adjoints come from the very rules and masks that Grad uses.
func (c *Call) probe() {
	b, copies := ir.NewBuilder(), make(ir.Values, len(c.Nodes))
	for _, r := range c.Inputs {
		copies[r] = b.Input(c.Type(r))
	}
	origins := slices.Clone(c.Inputs) // the node that each of b's stands for
	for r := range ir.Ref(len(c.Nodes)) {
		switch ir.Pace(r); {
		case c.Nodes[r].Op == ir.OpInput || !c.needed[r]:
		case c.Nodes[r].Op == ir.OpConst:
			copies[r] = b.Value(b.Lift(c.Const(r)))
		default:
			copies[r] = c.Instr(r).Apply(copies.At(c.Operands(r))...)
		}
		if c.needed[r] && c.varied[r] && !c.HasResults(r) {
			copies[r], c.probes = copies[r].Add(b.Input(c.Type(r))), append(c.probes, r)
		}
		for len(origins) < len(b.Nodes) {
			origins = append(origins, r)
		}
	}
	active := slices.Concat(make([]bool, len(c.Inputs)), derive.All(len(c.probes)))
	c.reverse = derive.Of(b.Finish(copies.At(c.Outputs)), derive.Reverse, active, derive.All(len(c.Outputs)))
	for _, r := range c.reverse.Residuals {
		c.residuals = append(c.residuals, c.Value(origins[r]))
	}
}

// local returns the derivative of an elementwise or scalar node in its operand x,
// and Absent if there is none. For any other node it is not known.
func (c *Call) local(r, x ir.Ref) (_ ir.Value, known bool) {
	u := ir.Use{Instr: c.Instr(r), X: c.values(c.Operands(r)), Y: c.Value(r)}
	if !c.elementwise(r) {
		return ir.Absent, false
	}
	tangents := slices.Repeat([]ir.Value{ir.Absent}, len(u.X))
	for i, operand := range c.Operands(r) {
		if operand == x {
			tangents[i] = ir.Float(1).As(u.X[i].DType())
			if u.Op == ir.OpConvert {
				tangents[i] = tangents[i].Broadcast(u.Type.Shape...)
			}
		}
	}
	return u.Tangent(tangents), true
}

func (c *Call) elementwise(r ir.Ref) bool {
	switch op := c.Nodes[r].Op; {
	case op.Entry().Elementwise() || op == ir.OpConvert:
		return true
	case op == ir.OpInput || op == ir.OpConst || op == ir.OpResult || c.Type(r).Rank() > 0:
		return false
	}
	return !slices.ContainsFunc(c.Operands(r), func(x ir.Ref) bool { return c.Type(x).Rank() > 0 })
}

// Epsilon is the spacing of a dtype's numbers just above 1.
func Epsilon(d array.DType) float64 {
	if d.RealPart() == array.Float32 {
		return 0x1p-23
	}
	return 0x1p-52
}

// Rounding estimates the rounding error of the result that some adjoints belong to:
// each operation adds an error in the last place, which its adjoint scales.
func (c *Call) Rounding(adjoints ir.Values) (total float64) {
	add := func(r ir.Ref) { total = math.Hypot(total, c.spread(r, adjoints[r], c.Value(r))) }
	for _, r := range c.probes {
		ir.Pace(r)
		if c.Nodes[r].Op == ir.OpInput || c.Nodes[r].Op == ir.OpBlock {
			continue
		}
		if add(r); !c.elementwise(r) && !c.Nodes[r].Op.Entry().Moves || c.Nodes[r].Op == ir.OpSum {
			for _, x := range c.Reads(r) {
				add(x) // what it loses inside is as if its operands had been rounded
			}
		}
	}
	return total
}

// SlopeRounding is Rounding for the derivative of that result along tangents of the inputs.
func (c *Call) SlopeRounding(adjoints ir.Values, tangents []ir.Value) (total float64) {
	every := *c.Program.Program
	every.Outputs = c.probes
	l := derive.Of(&every, derive.Forward, derive.Given(tangents), derive.All(len(c.probes)))
	for i, tangent := range run.Linear(l, c.values(l.Residuals), tangents) {
		total = math.Hypot(total, c.spread(c.probes[i], adjoints[c.probes[i]], tangent))
	}
	return total
}

// spread is the last place of the elementwise product of a and b, as a Euclidean length.
func (c *Call) spread(r ir.Ref, a, b ir.Value) (length float64) {
	if !a.Present() || !b.Present() {
		return 0
	}
	for _, term := range numbers(a.Mul(b)) {
		if size := cmplx.Abs(term); size <= math.MaxFloat64 {
			length = math.Hypot(length, size)
		}
	}
	return length * Epsilon(c.Type(r).DType)
}

func numbers(v ir.Value) []complex128 {
	if v.Type().Equal(ir.Type{}) {
		return []complex128{complex(v.Number(), 0)}
	}
	return v.Array().Complex128s()
}
