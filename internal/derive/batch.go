package derive

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/cpu"
	"github.com/nabla-go/nabla/internal/ir"
)

// Batch returns the program that does p for each of some rows at once. The
// batched inputs, and all outputs, get a leading axis. A guard must hold in every row.
func Batch(p *ir.Program, batched []bool, rows int) *ir.Program {
	b, varies := ir.NewBuilder(), dependents(p, batched)
	moved := make([]ir.Ref, len(p.Nodes))
	withRows := func(t ir.Type) []int { return append([]int{rows}, t.Shape...) }
	for _, r := range p.Inputs {
		t := p.Type(r)
		if varies[r] {
			t.Shape = withRows(t)
		}
		moved[r] = b.Input(t).Ref()
	}
	var u ir.Use
	var which []bool
	for i := range p.Nodes {
		ir.Pace(i)
		r := ir.Ref(i)
		u.Instr, u.X, which = p.Instr(r), u.X[:0], which[:0]
		b.Origin = u.Mark
		for _, x := range p.Operands(r) {
			u.X, which = append(u.X, b.Value(moved[x])), append(which, varies[x])
		}
		switch {
		case u.Op == ir.OpInput:
		case u.Op == ir.OpConst:
			moved[r] = b.Lift(p.Const(r))
		case varies[r]:
			moved[r] = b.Lift(u.Batched(which, rows))
		default:
			moved[r] = b.Lift(u.With(u.X...))
		}
	}
	outputs := make([]ir.Value, len(p.Outputs))
	for i, r := range p.Outputs {
		outputs[i] = b.Value(moved[r]).Broadcast(withRows(p.Type(r))...)
	}
	return b.Finish(outputs).Simplify()
}

// dependents reports for each node whether it depends on one of the marked inputs.
func dependents(p *ir.Program, marked []bool) []bool {
	depends := make([]bool, len(p.Nodes))
	for i, is := range marked {
		depends[p.Inputs[i]] = is
	}
	for i := range p.Nodes {
		depends[i] = depends[i] || slices.ContainsFunc(p.Operands(ir.Ref(i)), func(x ir.Ref) bool { return depends[x] })
	}
	return depends
}

const (
	// chunkBytes bounds all that a chunk of rows computes.
	chunkBytes = 256 << 20
	// chunkRows keeps the arrays of a scalar program in the processor's cache.
	chunkRows = 4096
)

// Rows applies p to each of n > 0 rows, and stacks each output. For a range of
// rows, inputs gives what p takes, with a leading axis on those that are
// batched. If these are concrete, the rows run in chunks.
func Rows(p *ir.Program, batched []bool, n int, concrete bool, inputs func(start, count int) []ir.Value) []ir.Value {
	for _, r := range p.Outputs {
		array.Reserve(array.Count([]int{n, p.Type(r).Size()}), p.Type(r).DType.Bytes())
	}
	count := n
	if concrete {
		chunks := (n-1)/rowsThatFit(p, batched) + 1
		count = (n-1)/chunks + 1
	}
	plan := cpu.NewPlan(Batch(p, batched, count))
	parts := make([][]ir.Value, len(p.Outputs))
	for done := 0; done < n; done += count {
		// The last chunk steps back to be as long as the others, so that one program serves all.
		start := min(done, n-count)
		for i, v := range plan.Apply(inputs(start, count)) {
			parts[i] = append(parts[i], v.SliceAxis(0, done-start, count-(done-start), 1))
		}
	}
	outputs := make([]ir.Value, len(parts))
	for i := range parts {
		outputs[i] = ir.Concat(0, parts[i]...)
	}
	return outputs
}

func rowsThatFit(p *ir.Program, batched []bool) int {
	bytes := 1
	for i, varies := range dependents(p, batched) {
		if t := p.Type(ir.Ref(i)); varies {
			bytes += t.Size() * t.DType.Bytes()
		}
	}
	return min(max(chunkBytes/bytes, 1), chunkRows)
}

// Condition returns the program that tells whether all guards of p hold, or nil if p has none.
func Condition(p *ir.Program) *ir.Program {
	if !p.Has(ir.OpGuard) {
		return nil
	}
	b, all := ir.Extend(p), ir.Truth(true)
	for i := range p.Nodes {
		if r := ir.Ref(i); p.Nodes[i].Op == ir.OpGuard {
			holds := b.Value(p.Operands(r)[0])
			if p.Instr(r).N == 0 {
				holds = holds.Not()
			}
			all = all.And(holds)
		}
	}
	return b.Finish([]ir.Value{all}).Unchecked()
}
