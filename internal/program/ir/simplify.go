package ir

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
)

// Simplify returns p without dead code or common subexpressions. Guards stay,
// and so does what may fail, unless a derivative rule made it. No result
// changes by as much as a rounding.
func (p *Program) Simplify() *Program {
	return p.rewrite(0, p.Inputs, func(q *Program, r Ref) bool {
		in := q.Instr(r)
		return in.Op == OpGuard || (!in.Derived && in.MayFail())
	})
}

// Unchecked is Simplify that keeps only what the outputs need.
func (p *Program) Unchecked() *Program {
	return p.rewrite(0, p.Inputs, nothing)
}

// Cut returns the simplified program of the nodes from first on, with their
// guards. It takes the earlier nodes that it reads, and then the given inputs.
func (p *Program) Cut(first Ref, inputs []Ref) (rest *Program, reads []Ref) {
	guards := func(q *Program, r Ref) bool { return q.Nodes[r].Op == OpGuard }
	for r, needed := range p.needed(first, guards)[:first] {
		if needed {
			reads = append(reads, Ref(r))
		}
	}
	return p.rewrite(first, slices.Concat(reads, inputs), guards), reads
}

// Needed reports for each node whether an output depends on it.
func (p *Program) Needed() []bool { return p.needed(0, nothing) }

func nothing(*Program, Ref) bool { return false }

// needed does not look at the operands of nodes before first.
func (p *Program) needed(first Ref, keep func(*Program, Ref) bool) []bool {
	needed := make([]bool, len(p.Nodes))
	for _, r := range p.Outputs {
		needed[r] = true
	}
	var results []Ref
	for r := Ref(len(p.Nodes) - 1); r >= first; r-- {
		Pace(r)
		if p.Nodes[r].Op == OpResult {
			results = append(results, r)
		}
		if needed[r] = needed[r] || (table[p.Nodes[r].Op].Fails != nil && keep(p, r)); needed[r] {
			for _, operand := range p.Operands(r) {
				needed[operand] = true
			}
		}
	}
	for _, r := range results {
		needed[r] = needed[p.Operands(r)[0]] // an operation keeps all its results
	}
	return needed
}

// A simplifier copies a program, and writes no node twice.
type simplifier struct {
	writer
	written  []Ref // a hash table of nodes plus one
	scalars  map[string]Ref
	bypassed bool // some node may have lost its last use
}

func (p *Program) rewrite(first Ref, inputs []Ref, keep func(*Program, Ref) bool) *Program {
	needed, count := p.needed(first, keep), len(inputs)
	for _, is := range needed[first:] {
		count += int(truth[int64](is))
	}
	array.Reserve(count, 2*nodeBytes)
	s := simplifier{written: make([]Ref, 2<<bits.Len(uint(count))), scalars: map[string]Ref{}}
	s.Nodes, s.operands = make([]Node, 0, count), make([]Ref, 0, 2*count)
	moved := make([]Ref, len(p.Nodes))
	for _, r := range inputs {
		moved[r] = s.input(p.Type(r))
	}
	var operands []Ref
	for r := first; int(r) < len(p.Nodes); r++ {
		Pace(r)
		switch op := p.Nodes[r].Op; {
		case !needed[r] || op == OpInput:
		case op == OpConst:
			moved[r] = s.constantOnce(p.Const(r))
		default:
			operands = operands[:0]
			for _, operand := range p.Operands(r) {
				operands = append(operands, moved[operand])
			}
			in := p.Instr(r)
			moved[r] = s.operation(&in, operands)
		}
	}
	for _, r := range p.Outputs {
		s.Outputs = append(s.Outputs, moved[r])
	}
	q := s.Program
	if s.bypassed {
		return q.rewrite(0, q.Inputs, keep)
	}
	return &q
}

func (s *simplifier) constantOnce(v Value) Ref {
	switch {
	case v.boxed == nil:
		return s.once(s.constant(v))
	case v.Rank() > 0 || v.Remote() != nil:
		return s.constant(v)
	}
	key := fmt.Sprint(v.DType(), v.boxed.Data)
	if _, seen := s.scalars[key]; !seen {
		s.scalars[key] = s.constant(v)
	}
	return s.scalars[key]
}

func (s *simplifier) operation(in *Instr, operands []Ref) Ref {
	if table[in.Op].Elementwise() && in.Type.Rank() > 0 {
		s.unstretch(in.Type.Shape, operands)
	}
	if in.Op == OpReshape && s.Nodes[operands[0]].Op == OpReshape {
		operands[0], s.bypassed = s.Operands(operands[0])[0], true
		if s.Type(operands[0]).Equal(in.Type) {
			return operands[0]
		}
	}
	for i := 0; in.Op == OpMul && i < 2; i++ {
		n := &s.Nodes[operands[i]]
		if n.Op == OpConst && n.Unboxed() && n.Number() == 1 {
			s.bypassed = true
			return operands[1-i]
		}
	}
	return s.once(s.add(in, operands))
}

// unstretch reads past each Broadcast that an elementwise operation would do by itself.
func (s *simplifier) unstretch(shape []int, operands []Ref) {
	for i, r := range operands {
		if s.Nodes[r].Op != OpBroadcast {
			continue
		}
		operands[i] = s.Operands(r)[0]
		var reached []int
		for _, operand := range operands {
			reached, _ = array.BroadcastShape(reached, s.Type(operand).Shape)
		}
		if slices.Equal(reached, shape) {
			s.bypassed = true
		} else {
			operands[i] = r
		}
	}
}

// once takes back the last node, r, if there is one like it, and returns the one that stays.
func (s *simplifier) once(r Ref) Ref {
	n := s.Nodes[r]
	key := uint64(n.attr)
	if n.flags&flagParams != 0 {
		key = s.params[n.attr].hash()
	}
	mask := uint64(len(s.written) - 1)
	for at := hashInts(mix(key, uint64(n.Op)<<32|uint64(n.typ)), s.Operands(r)); ; at++ {
		earlier := s.written[at&mask] - 1
		if earlier < 0 {
			s.written[at&mask] = r + 1
			return r
		}
		if s.alike(earlier, r) {
			// What the user's code did must not pass for a rule's, which may be dropped.
			s.Nodes[earlier].flags &= n.flags | ^uint8(flagDerived)
			if n.flags&flagParams != 0 {
				s.params = s.params[:n.attr]
			}
			s.Nodes, s.operands = s.Nodes[:r], s.operands[:s.Nodes[r-1].end]
			return earlier
		}
	}
}

func (p *Program) alike(q, r Ref) bool {
	a, b := &p.Nodes[q], &p.Nodes[r]
	if a.Op != b.Op || a.typ != b.typ || !slices.Equal(p.Operands(q), p.Operands(r)) {
		return false
	}
	if a.flags&flagParams != 0 {
		return p.params[a.attr].equal(p.params[b.attr])
	}
	return a.attr == b.attr
}
