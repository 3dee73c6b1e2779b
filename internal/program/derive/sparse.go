package derive

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Term is the derivative of one number along one unit seed.
type Term struct {
	Seed  int
	Value ir.Value
}

// Terms are in the order of their seeds. Those that are absent are left out.
type Terms []Term

// termsPerNode is how full a derivative may be before one batched sweep over all seeds is the cheaper.
const termsPerNode = 12

// Sparse applies l to every unit seed at once, and gives the terms of each element
// of each derivative that is present. It costs what those terms cost. It fails
// unless l is made of float64 scalars, and few seeds reach each of them.
func (l *Linear) Sparse(residuals []ir.Value) (derivatives [][]Terms, ok bool) {
	p := l.Program
	s := &sparseSweep{Program: p, seeds: p.Inputs[len(residuals):], lastUse: p.LastUses(nil)}
	s.linear = Dependents(p, append(make([]bool, len(residuals)), All(len(s.seeds))...))
	if !s.suits() || p.Placed() || ir.DeviceOf(residuals) != nil || s.run() == nil {
		return nil, false
	}
	array.Reserve(len(p.Nodes), 64)
	s.values = make(ir.Values, len(p.Nodes))
	for i, v := range residuals {
		s.values[p.Inputs[i]] = v
	}
	return s.run(), true
}

type sparseSweep struct {
	*ir.Program
	seeds   []ir.Ref
	linear  []bool
	lastUse []ir.Ref
	// values has those of the nodes that are not linear. Without it, a run only counts terms.
	values  ir.Values
	scalars []Terms
	arrays  map[ir.Ref][]Terms
	budget  int

	use  ir.Use
	rows []Terms
	dx   []ir.Value
}

func (s *sparseSweep) suits() bool {
	for r := range ir.Ref(len(s.Nodes)) {
		ir.Pace(r)
		x := s.Operands(r)
		switch op := s.Nodes[r].Op; {
		case !s.linear[r]:
		case s.Type(r).DType != array.Float64:
			return false
		case op == ir.OpInput || op == ir.OpBlock || op == ir.OpReshape || op == ir.OpAssemble:
		case op.Entry().Transpose == nil || !s.Nodes[r].Unboxed():
			return false
		case slices.ContainsFunc(x, func(x ir.Ref) bool { return !s.Nodes[x].Unboxed() }):
			return false
		}
	}
	for _, r := range s.Outputs {
		if !s.linear[r] {
			return false
		}
	}
	return true
}

// run returns nil if it goes over its budget.
func (s *sparseSweep) run() [][]Terms {
	s.scalars, s.arrays, s.budget = make([]Terms, len(s.Nodes)), map[ir.Ref][]Terms{}, termsPerNode*len(s.Nodes)
	seed := 0
	for _, r := range s.seeds {
		array.Reserve(s.Type(r).Size(), 64)
		units := make([]Terms, s.Type(r).Size())
		for i := range units {
			units[i], seed = Terms{{seed, ir.Float(1)}}, seed+1
		}
		s.set(r, units)
	}
	for r := ir.Ref(0); int(r) < len(s.Nodes) && s.budget >= 0; r++ {
		ir.Pace(r)
		switch op := s.Nodes[r].Op; {
		case op == ir.OpInput:
		case s.linear[r]:
			s.propagate(r)
		case s.values == nil:
		case op == ir.OpConst:
			s.values[r] = s.Const(r)
		default:
			s.values[r] = s.Instr(r).Apply(s.values.At(s.Operands(r))...)
		}
	}
	if s.budget < 0 {
		return nil
	}
	derivatives := make([][]Terms, len(s.Outputs))
	for i, r := range s.Outputs {
		derivatives[i] = s.elements(r)
	}
	return derivatives
}

// A scalar owns its terms, and may be changed in its last use. So they are copied on their way into an array, and out.
func (s *sparseSweep) elements(r ir.Ref) []Terms {
	if s.Nodes[r].Unboxed() {
		return []Terms{s.copyOf(s.scalars[r])}
	}
	return s.arrays[r]
}

func (s *sparseSweep) set(r ir.Ref, elements []Terms) {
	if s.Nodes[r].Unboxed() {
		s.scalars[r] = s.copyOf(elements[0])
	} else {
		s.arrays[r] = elements
	}
}

func (s *sparseSweep) copyOf(t Terms) Terms {
	s.budget -= len(t)
	return slices.Clone(t)
}

func (s *sparseSweep) propagate(r ir.Ref) {
	in, x := s.Instr(r), s.Operands(r)
	switch size := in.Type.Size(); in.Op {
	case ir.OpBlock, ir.OpReshape:
		s.set(r, s.elements(x[0])[in.N*size:][:size])
	case ir.OpAssemble:
		array.Reserve(size, 24)
		elements := make([]Terms, size)
		for i, part := range x {
			copy(elements[in.Params.Start[i]*s.Type(part).Size():], s.elements(part))
		}
		s.set(r, elements)
	default:
		s.scalars[r] = s.combine(r, in, x)
	}
	for _, operand := range x {
		if s.lastUse[operand] == r {
			s.scalars[operand] = nil
		}
	}
}

// combine applies a scalar operation, which is its own derivative, along each seed that reaches it.
func (s *sparseSweep) combine(r ir.Ref, in ir.Instr, x []ir.Ref) (result Terms) {
	s.use.Instr, s.use.X, s.rows, s.dx = in, s.use.X[:0], s.rows[:0], slices.Grow(s.dx[:0], len(x))[:len(x)]
	for _, operand := range x {
		if s.rows = append(s.rows, s.scalars[operand]); s.values != nil {
			s.use.X = append(s.use.X, s.values[operand])
		}
	}
	// A running sum keeps in place the terms that come before those that are added.
	if in.Op == ir.OpAdd && s.lastUse[x[0]] == r && x[0] != x[1] && len(s.rows[1]) > 0 {
		kept, _ := slices.BinarySearchFunc(s.rows[0], s.rows[1][0].Seed, func(t Term, seed int) int { return t.Seed - seed })
		result, s.rows[0] = s.rows[0][:kept], s.copyOf(s.rows[0][kept:])
	}
	for {
		term := Term{Seed: -1}
		for _, row := range s.rows {
			if len(row) > 0 && (term.Seed < 0 || row[0].Seed < term.Seed) {
				term.Seed = row[0].Seed
			}
		}
		if term.Seed < 0 {
			return result
		}
		for i, row := range s.rows {
			if s.dx[i] = ir.Absent; len(row) > 0 && row[0].Seed == term.Seed {
				s.dx[i], s.rows[i] = row[0].Value, row[1:]
			}
		}
		if s.budget--; s.values != nil {
			term.Value = s.use.Tangent(s.dx)
		}
		if term.Value.Present() {
			result = append(result, term)
		}
	}
}
