// Package conv slides filters over real arrays, and gives the two adjoints of that.
//
// The inputs are [group, batch, in, space…], the filters [group, out, in, space…] and the outputs
// [group, batch, out, space…]. All three functions work on a tile of output positions at a time. The
// patches of input that those read are the columns of a matrix, which the matrix product takes from there.
package conv

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/parallel"
	"github.com/nabla-go/nabla/internal/machine/gemm"
)

type float = gemm.Float

// A Geometry has the shapes of the three arrays, and for each axis of space a stride and the zeros at either end.
type Geometry struct {
	Inputs, Filters, Outputs []int
	Strides, Pads            []int
}

// A Role is one of the three arrays.
type Role int

// The roles.
const (
	Inputs Role = iota
	Filters
	Outputs
)

// Compute fills the array of one role, from those of the other two in their order. The outputs
// are the convolution. The inputs and the filters are the gradients of its product with given outputs.
func Compute(out *array.Array, role Role, g Geometry, a, b *array.Array) {
	empty := out.Size() == 0 || a.Size() == 0 || b.Size() == 0
	if empty || role == Filters {
		array.Clear(out.DType, out.Data, out.Size())
	}
	switch {
	case empty:
	case out.DType == array.Float32:
		compute(role, g, out.DType, out.Data.([]float32), a.Data.([]float32), b.Data.([]float32))
	default:
		compute(role, g, out.DType, out.Data.([]float64), a.Data.([]float64), b.Data.([]float64))
	}
}

// A job is a geometry, with the sizes that follow from it.
type job[F float] struct {
	Geometry
	dtype            array.DType
	groups, batch    int
	in, out, taps    int // channels, and the elements of a filter for one pair of them
	space, positions int // of one channel of an input, and of an output
	// patch is the length of a column, and width the most columns of a tile.
	patch, width int
	// pitch is the distance between rows of patches: an odd number of lines, so that they share the cache evenly.
	pitch   int
	workers int
	// tapAt has the place of each tap along each axis.
	tapAt [][]int
}

// tileBytes is about the size of the patches of a tile.
const tileBytes = 256 << 10

func compute[F float](role Role, g Geometry, dtype array.DType, out, a, b []F) {
	j := &job[F]{Geometry: g, dtype: dtype, groups: g.Inputs[0], batch: g.Inputs[1], in: g.Inputs[2], out: g.Outputs[2]}
	j.taps, j.space, j.positions = array.Count(g.Filters[3:]), array.Count(g.Inputs[3:]), array.Count(g.Outputs[3:])
	j.patch = j.in * j.taps
	const narrowest, widest = 48, 48 * 64
	j.width = min(max(tileBytes/dtype.Bytes()/(j.patch+j.out)/narrowest*narrowest, 2*narrowest), widest, j.batch*j.positions)
	line := array.LineBytes / dtype.Bytes()
	j.pitch = (((j.width-1)/line + 1) | 1) * line
	j.workers = parallel.Workers(j.groups * j.batch * j.positions * j.patch * (j.out + 8) / 16)
	for tap := range j.taps {
		j.tapAt = append(j.tapAt, unravel(make([]int, len(g.Strides)), tap, g.Filters[3:]))
	}
	switch role {
	case Outputs:
		j.readDealt(a, func(x []F) { j.outputs(out, x, b) })
	case Filters:
		j.readDealt(a, func(x []F) { j.filters(out, x, b) })
	default:
		if !j.inputsByConvolving(out, a, b) {
			j.writeDealt(out, func(x []F) { j.inputs(x, a, b) })
		}
	}
}

// share divides the positions of each group into spans of a length, which are tasks. It visits the tiles of each in order.
func (j *job[F]) share(span int, visit func(task int, t *tile[F])) {
	all := j.batch * j.positions
	spans := (all-1)/span + 1
	parallel.Do(j.groups*spans, j.workers, func(tasks *parallel.Tasks) {
		loan := array.Borrow(j.dtype, (j.patch+j.out)*j.pitch+array.LineBytes)
		memory := array.FromLine(loan.Data.([]F))
		t := &tile[F]{job: j, patches: memory, results: memory[j.patch*j.pitch:], at: make([]int, len(j.Strides))}
		for tasks.Next() {
			t.group = tasks.Index / spans
			start := tasks.Index % spans * span
			end := min(start+span, all)
			for t.first = start; t.first < end && !tasks.Stopped(); t.first += j.width {
				t.count = min(j.width, end-t.first)
				visit(tasks.Index, t)
			}
		}
		loan.Return()
	})
}

func matrix[F float](data []F, cols int) gemm.Stack[F] {
	return gemm.Stack[F]{Data: data, Row: cols, Col: 1}
}

func (j *job[F]) outputs(y, x, w []F) {
	j.share(j.width, func(_ int, t *tile[F]) {
		t.readPatches(x)
		results, inPlace := t.outputsIn(y)
		sizes := gemm.Sizes{Count: 1, M: j.out, K: j.patch, N: t.count}
		gemm.MultiplyNear(results, t.filtersIn(w), matrix(t.patches, t.pitch), sizes)
		if !inPlace {
			t.eachOutputRun(y, func(output, result []F) { copy(output, result) })
		}
	})
}

// inputsByConvolving slides the filters, turned round, over the outputs. That gathers patches and adds none up. It
// reports false if there are strides, or far more to gather that way.
func (j *job[F]) inputsByConvolving(x, w, y []F) (done bool) {
	back := Geometry{Inputs: j.Outputs, Filters: slices.Clone(j.Filters), Outputs: j.Inputs, Strides: j.Strides}
	back.Filters[1], back.Filters[2] = j.in, j.out
	for axis, pad := range j.Pads {
		back.Pads = append(back.Pads, j.Filters[3+axis]-1-pad)
	}
	// A filter that is not finite would make NaN of the zeros around the outputs, which are no part of the sum.
	if slices.Max(j.Strides) > 1 || slices.Min(back.Pads) < 0 || j.out*j.space > 4*j.in*j.positions ||
		slices.ContainsFunc(w, func(weight F) bool { return weight*0 != 0 }) {
		return false
	}
	loan := array.Borrow(j.dtype, len(w))
	turned := loan.Data.([]F)[:len(w)]
	for pair := range len(w) / j.taps {
		group, out, in := pair/j.in/j.out, pair/j.in%j.out, pair%j.in
		filter := turned[((group*j.in+in)*j.out+out)*j.taps:][:j.taps]
		for tap, weight := range w[pair*j.taps:][:j.taps] {
			filter[j.taps-1-tap] = weight
		}
	}
	compute(Outputs, back, j.dtype, x, y, turned)
	loan.Return()
	return true
}

// inputs gives a task whole images, since the patches of one overlap.
func (j *job[F]) inputs(x, w, y []F) {
	array.Clear(j.dtype, x, len(x))
	j.share(max(j.width/j.positions, 1)*j.positions, func(_ int, t *tile[F]) {
		sizes := gemm.Sizes{Count: 1, M: j.patch, K: j.out, N: t.count}
		gemm.Update(matrix(t.patches, t.pitch), gemm.Set, t.filtersIn(w).Transposed(), t.readOutputs(y), sizes)
		t.addPatches(x)
	})
}

// filters adds up a few partial sums, in an order that does not depend on the number of cores.
func (j *job[F]) filters(w, x, y []F) {
	const mostSums, mostElements = 16, 1 << 21
	tiles := (j.batch*j.positions-1)/j.width + 1
	span := ((tiles-1)/min(max(mostElements/len(w), 2), mostSums) + 1) * j.width
	spans, size := (j.batch*j.positions-1)/span+1, j.out*j.patch
	sums := w
	if spans > 1 {
		sums = array.New(array.Type{DType: j.dtype, Shape: []int{spans, len(w)}}).Data.([]F)
	}
	j.share(span, func(task int, t *tile[F]) {
		t.readPatches(x)
		sizes := gemm.Sizes{Count: 1, M: j.out, K: t.count, N: j.patch}
		sum := matrix(sums[task*size:], j.patch)
		gemm.Update(sum, gemm.Add, t.readOutputs(y), matrix(t.patches, t.pitch).Transposed(), sizes)
	})
	for task := 0; spans > 1 && task < j.groups*spans; task++ {
		add(w[task/spans*size:][:size], sums[task*size:][:size])
	}
}
