package derive

import (
	"slices"
	"sync"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// A motion follows which elements of each node move at all. Those of a constant arm, and of a product with
// a constant zero, do not. Their tangents are zeros that no infinite slope after them may turn into NaN.
type motion struct {
	program *ir.Program
	value   func(ir.Ref) ir.Value
	zeros   []ir.Ref
	// swayed says which nodes depend on something that is varied, if only by their sign.
	swayed []bool
	// masks says where a node moves. One that is swayed and has no mask moves everywhere.
	masks map[ir.Ref]ir.Value
	// revised has the masks that an inner derivative made, as they are once this one moves their zeros.
	revised map[ir.Ref]ir.Value
	hasRoot func() bool
}

func newMotion(p *ir.Program, c constancy, active []bool, value func(ir.Ref) ir.Value) *motion {
	marked := make([]bool, len(p.Inputs))
	for i, r := range p.Inputs {
		_, isVaried := slices.BinarySearch(c.varied, r)
		marked[i] = isVaried || (i < len(active) && active[i])
	}
	return &motion{
		program: p, value: value, zeros: c.zeros, swayed: Dependents(p, marked),
		masks: map[ir.Ref]ir.Value{}, revised: map[ir.Ref]ir.Value{},
		hasRoot: sync.OnceValue(func() bool { return p.Has(ir.OpSqrt) || p.Has(ir.OpPow) || p.Has(ir.OpCbrt) }),
	}
}

// revise must see every node in turn.
func (m *motion) revise(r ir.Ref) {
	p := m.program
	op, operands := p.Nodes[r].Op, p.Operands(r)
	isRevised := func(x ir.Ref) bool { _, is := m.revised[x]; return is }
	switch {
	case op == ir.OpAbsorbs && m.swayed[operands[0]]:
		still := ir.Truth(false)
		if mask := m.mask(operands[0]); mask.Present() {
			still = mask.Not()
		}
		m.revised[r] = m.value(r).And(still)
	case len(m.revised) == 0, op == ir.OpSelect && p.Type(r).DType.Inexact(), p.HasResults(r):
	case slices.ContainsFunc(operands, isRevised):
		m.revised[r] = p.Instr(r).Apply(m.operands(r)...)
	}
}

// operand returns the value of a node as a derivative rule must see it.
func (m *motion) operand(r ir.Ref) ir.Value {
	if v, is := m.revised[r]; is {
		return v
	}
	return m.value(r)
}

func (m *motion) operands(r ir.Ref) (x []ir.Value) {
	for _, operand := range m.program.Operands(r) {
		x = append(x, m.operand(operand))
	}
	return x
}

func (m *motion) moves(r ir.Ref) bool { return m.swayed[r] && m.program.Type(r).DType.Inexact() }

func (m *motion) mask(r ir.Ref) ir.Value {
	if mask, is := m.masks[r]; is {
		return mask
	}
	return ir.Absent
}

// tangent returns that of the node which u is.
func (m *motion) tangent(u *ir.Use, dx []ir.Value, mode Mode) ir.Value {
	r := u.Y.Ref()
	// A cotangent carries its own mask, which it picks up where the constant arises.
	if mode == Reverse {
		dy := u.Tangent(dx)
		if dy.Present() {
			unabsorbed, _ := m.follow(r)
			dy = only(unabsorbed, dy)
		}
		return dy
	}
	dy := m.byTerms(u, dx)
	if dy.Present() {
		_, mask := m.follow(r)
		dy = only(mask, dy)
	}
	return dy
}

// byTerms is u.Tangent, in which an operand adds nothing where it does not move, though another does.
func (m *motion) byTerms(u *ir.Use, dx []ir.Value) ir.Value {
	operands := m.program.Operands(u.Y.Ref())
	if !m.anyMask(operands) || !u.Op.Entry().Elementwise() || keepsZeros(u.Op) || len(present(dx)) < 2 {
		return u.Tangent(dx)
	}
	dy := ir.Absent
	for i, x := range operands {
		if dx[i].Present() {
			alone := slices.Repeat([]ir.Value{ir.Absent}, len(dx))
			alone[i] = dx[i]
			dy = ir.Plus(dy, only(m.mask(x), u.Tangent(alone)))
		}
	}
	return dy
}

// series returns that of the node r, given what its rule has made.
func (m *motion) series(r ir.Ref, made *ir.Series) *ir.Series {
	if !made.Moves() || m.program.HasResults(r) {
		return made
	}
	switch _, mask := m.follow(r); {
	case !mask.Present():
		return made
	case ir.Uniform(mask, false):
		return ir.Constant(made.At(0))
	default:
		return ir.NewSeries(made.At(0), func(k int) ir.Value { return only(mask, made.At(k)) })
	}
}

// follow works out where the node r moves. It returns where no zero factor makes it constant,
// and the mask that must be put on what its rule gives. Each is Absent for everywhere.
func (m *motion) follow(r ir.Ref) (unabsorbed, mask ir.Value) {
	unabsorbed = m.unabsorbed(r)
	mask = both(m.inherited(r), unabsorbed)
	if !mask.Present() || ir.Uniform(mask, true) {
		return ir.Absent, ir.Absent
	}
	m.masks[r] = mask
	if keepsZeros(m.program.Nodes[r].Op) {
		return unabsorbed, ir.Absent
	}
	return unabsorbed, mask
}

func (m *motion) unabsorbed(r ir.Ref) ir.Value {
	if m.program.Nodes[r].Op == ir.OpMatMul {
		return m.unabsorbedLines(r)
	}
	where := ir.Absent
	for _, x := range factorsOf(m.program, r) {
		// Where a factor does not move, its own mask says so. That leaves only the other operand to be absorbed.
		if m.mayBeConstantZero(x) || (m.mask(x).Present() && m.allSwayed(r)) {
			where = both(where, m.notAbsorbedBy(x, r))
		}
	}
	return where
}

func (m *motion) allSwayed(r ir.Ref) bool {
	return !slices.ContainsFunc(m.program.Operands(r), func(x ir.Ref) bool { return !m.swayed[x] })
}

func (m *motion) mayBeConstantZero(x ir.Ref) bool {
	if m.program.Nodes[x].Op == ir.OpConst {
		_, holdsZero := slices.BinarySearch(m.zeros, x)
		return holdsZero
	}
	return !m.swayed[x]
}

// unabsorbedLines is unabsorbed for a product of matrices, in which it takes a whole row or column of zeros.
// That is a pass over the data, so it is looked for only if some root could make it matter.
func (m *motion) unabsorbedLines(r ir.Ref) ir.Value {
	in := m.program.Instr(r)
	for i, x := range m.program.Operands(r) {
		if in.Derived || !m.mayBeConstantZero(x) || m.program.Type(x).Size() == 0 || !m.hasRoot() {
			continue
		}
		largest := ir.Apply(ir.OpAbs, m.value(x)).Along(ir.OpReduceMax, innerAxis(in, i)).As(in.Type.DType)
		return ir.Apply(ir.OpAbsorbs, largest.Expand(in.Type.Rank()-1-i, 1), m.value(r)).Not()
	}
	return ir.Absent
}

// notAbsorbedBy returns where the node x is no constant zero that makes r zero too.
func (m *motion) notAbsorbedBy(x, r ir.Ref) ir.Value {
	where := ir.Apply(ir.OpAbsorbs, m.value(x), m.value(r)).Not()
	if mask := m.mask(x); mask.Present() {
		return where.Or(mask)
	}
	return where
}

func (m *motion) anyMask(nodes []ir.Ref) bool {
	return len(m.masks) > 0 && slices.ContainsFunc(nodes, func(x ir.Ref) bool { return m.mask(x).Present() })
}

// inherited returns where the operands let a node move, or Absent for everywhere.
func (m *motion) inherited(r ir.Ref) ir.Value {
	p, operands := m.program, m.program.Operands(r)
	op := p.Nodes[r].Op
	e, hasMask := op.Entry(), m.anyMask(operands)
	isFixed := func(x ir.Ref) bool { return !m.swayed[x] && p.Type(x).DType.Inexact() }
	switch {
	case e.Counts != nil && (hasMask || slices.ContainsFunc(operands, isFixed)):
		x := m.operands(r)
		return m.ofAny(operands, func(i int, mask ir.Value) ir.Value { return both(mask, e.Counts(x, i)) })
	case !hasMask:
		return ir.Absent
	case op == ir.OpPow && m.mask(operands[0]).Present() && m.moves(operands[1]):
		return m.notAbsorbedBy(operands[0], r) // a constant 0 stays so, whatever power it is raised to
	case e.Elementwise() || e.Pointwise:
		return m.ofAny(operands, func(_ int, mask ir.Value) ir.Value { return mask })
	case op == ir.OpSum || op == ir.OpNorm:
		return m.spread(operands[0]).Sum(p.Instr(r).Params.Axes...)
	case e.Moves || op == ir.OpBlock || op == ir.OpGather:
		x := make([]ir.Value, len(operands))
		for i, operand := range operands {
			x[i] = m.spread(operand)
		}
		return p.Instr(r).Apply(x...)
	}
	return ir.Absent
}

// spread returns the mask of a node in the node's own shape. Indices stand for themselves.
func (m *motion) spread(r ir.Ref) ir.Value {
	switch t := m.program.Type(r); {
	case !t.DType.Inexact():
		return m.value(r)
	case m.mask(r).Present():
		return m.mask(r).Broadcast(t.Shape...)
	default:
		return ir.Truth(m.swayed[r]).Broadcast(t.Shape...)
	}
}

// ofAny returns where any operand moves, once narrow has seen its mask.
func (m *motion) ofAny(operands []ir.Ref, narrow func(i int, mask ir.Value) ir.Value) ir.Value {
	union := ir.Absent
	for i, x := range operands {
		if !m.moves(x) {
			continue
		}
		switch mask := narrow(i, m.mask(x)); {
		case !mask.Present():
			return ir.Absent
		case union.Present():
			union = union.Or(mask)
		default:
			union = mask
		}
	}
	return union
}

// keepsZeros reports whether an operation is linear and multiplies by nothing, so that it makes no NaN of a zero.
func keepsZeros(op ir.Op) bool {
	switch op {
	case ir.OpBlock, ir.OpGather, ir.OpScatter, ir.OpCumSum, ir.OpNeg, ir.OpConvert:
		return true
	}
	return op.Entry().Moves || op.Entry().Linear == ir.InAll
}

// only returns v with zeros where the mask is false. Either may be Absent.
func only(mask, v ir.Value) ir.Value {
	if !mask.Present() || !v.Present() {
		return v
	}
	return ir.Select(mask, v, ir.Lit(0))
}

// both returns where two masks hold, of which either may be Absent for everywhere.
func both(a, b ir.Value) ir.Value {
	switch {
	case !a.Present():
		return b
	case !b.Present():
		return a
	}
	return a.And(b)
}
