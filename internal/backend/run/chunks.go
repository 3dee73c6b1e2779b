package run

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/base/memory"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// ChunkBytes bounds all that a chunk of rows computes, as does an eighth of the memory limit.
var ChunkBytes = 256 << 20

// chunkRows keeps the arrays of a scalar program in the processor's cache.
const chunkRows = 4096

// Chunks applies p to each of n rows, and visits the outputs of some rows at a
// time. For a range of rows, inputs gives what p takes, with a leading axis on
// those that are batched. Unless these are concrete, all rows are one chunk.
func Chunks(p *ir.Program, batched []bool, n int, concrete bool, inputs func(start, count int) []ir.Value, visit func(outputs []ir.Value)) {
	if n == 0 {
		return
	}
	count := chunkOf(p, batched, n, concrete)
	plan := NewPlan(derive.Batch(p, batched, count))
	for done := 0; done < n; done += count {
		// The last chunk steps back to be as long as the others, so that one program serves all.
		start := min(done, n-count)
		outputs := plan.Apply(inputs(start, count))
		for i, v := range outputs {
			outputs[i] = v.SliceAxis(0, done-start, count-(done-start), 1)
		}
		visit(outputs)
		host.Poll()
	}
}

// chunkOf returns how many of n > 0 rows a chunk has.
func chunkOf(p *ir.Program, batched []bool, n int, concrete bool) int {
	if !concrete {
		return n
	}
	chunks := (n-1)/rowsThatFit(p, batched) + 1
	return (n-1)/chunks + 1
}

// Sums is Chunks with each output added up over the rows. With no rows the sums are Absent.
func Sums(p *ir.Program, batched []bool, n int, concrete bool, inputs func(start, count int) []ir.Value) []ir.Value {
	sums := slices.Repeat([]ir.Value{ir.Absent}, len(p.Outputs))
	if n == 0 {
		return sums
	}
	var plan *Plan
	for done, count := 0, chunkOf(p, batched, n, concrete); done < n; done += count {
		if plan == nil || count > n-done {
			count = min(count, n-done)
			plan = NewPlan(derive.Summed(p, batched, count))
		}
		for i, v := range plan.Apply(inputs(done, count)) {
			sums[i] = ir.Plus(sums[i], v)
		}
		host.Poll()
	}
	return sums
}

// Rows is Chunks for n > 0 rows, with each output stacked.
func Rows(p *ir.Program, batched []bool, n int, concrete bool, inputs func(start, count int) []ir.Value) []ir.Value {
	bytes := 0
	for _, r := range p.Outputs {
		bytes += p.Type(r).Size() * p.Type(r).DType.Bytes()
	}
	array.Reserve(n, bytes)
	parts := make([][]ir.Value, len(p.Outputs))
	Chunks(p, batched, n, concrete, inputs, func(outputs []ir.Value) {
		for i, v := range outputs {
			parts[i] = append(parts[i], v)
		}
	})
	outputs := make([]ir.Value, len(parts))
	for i := range parts {
		outputs[i], parts[i] = ir.Concat(0, parts[i]...), nil
	}
	return outputs
}

func rowsThatFit(p *ir.Program, batched []bool) int {
	bytes := 1
	for i, varies := range derive.Dependents(p, batched) {
		if t := p.Type(ir.Ref(i)); varies {
			bytes += t.Size() * t.DType.Bytes()
		}
	}
	return min(max(int(min(uint64(ChunkBytes), memory.Limit()/8))/bytes, 1), chunkRows)
}
