package conv

import (
	"github.com/nabla-go/nabla/internal/machine/gemm"
	"github.com/nabla-go/nabla/internal/machine/native"
	"github.com/nabla-go/nabla/internal/machine/simd"
)

// A tile is some output positions in a row, counted through the whole batch of a group.
type tile[F float] struct {
	*job[F]
	group, first, count int
	// patches and results have a column for each position.
	patches, results []F
	at               []int
}

// unravel sets at to the indices of an element of a shape.
func unravel(at []int, element int, shape []int) []int {
	for axis := len(shape) - 1; axis >= 0; axis-- {
		at[axis], element = element%shape[axis], element/shape[axis]
	}
	return at
}

// A run is what one tap reads for some positions that differ only along the last axis.
type run struct {
	// column is where it starts among the patches, in the rows of the first channel.
	column, length int
	// Its elements from lo up to hi are in the dealt input, from source on. The others are padding.
	lo, hi, source int
}

func (t *tile[F]) eachRun(visit func(r run)) {
	last := len(t.Strides) - 1
	inputs, outputs, stride := t.Inputs[3:], t.Outputs[3:], t.Strides[last]
	for done := 0; done < t.count; {
		image, position := (t.first+done)/t.positions, (t.first+done)%t.positions
		at := unravel(t.at, position, outputs)
		length := min(outputs[last]-at[last], t.count-done)
		for tap, offsets := range t.tapAt {
			r := run{column: tap*t.pitch + done, length: length}
			row, inside := 0, true
			for axis := range last {
				i := at[axis]*t.Strides[axis] + offsets[axis] - t.Pads[axis]
				row, inside = row*inputs[axis]+i, inside && i >= 0 && i < inputs[axis]
			}
			if start := at[last]*stride + offsets[last] - t.Pads[last]; inside {
				r.hi = stepsBelow(inputs[last]-start, stride, length)
				r.lo = stepsBelow(-start, stride, r.hi)
				r.source = (t.group*t.batch+image)*t.in*t.space + row*inputs[last] + t.dealt(start+r.lo*stride)
			}
			visit(r)
		}
		done += length
	}
}

// stepsBelow counts the multiples of a stride, from 0 on and up to most of them, that are below a limit.
func stepsBelow(limit, stride, most int) int {
	if stride > 1 && limit > 0 {
		limit = (limit-1)/stride + 1
	}
	return min(max(limit, 0), most)
}

func (t *tile[F]) readPatches(x []F) {
	apart := t.taps * t.pitch // the channels of a tap
	t.eachRun(func(r run) {
		patches := t.patches[r.column:]
		clearColumns(patches, apart, t.in, 0, r.lo)
		clearColumns(patches, apart, t.in, r.hi, r.length)
		if r.lo < r.hi {
			simd.CopyRows(patches[r.lo:], apart, x[r.source:], t.space, t.in, r.hi-r.lo)
		}
	})
}

func clearColumns[F float](rows []F, apart, count, from, to int) {
	const worthACall = 4
	if to-from >= worthACall {
		for row := range count {
			clear(rows[row*apart:][from:to])
		}
		return
	}
	for column := from; column < to; column++ {
		for row := range count {
			rows[row*apart+column] = 0
		}
	}
}

func (t *tile[F]) addPatches(x []F) {
	t.eachRun(func(r run) {
		for channel := 0; channel < t.in && r.lo < r.hi; channel++ {
			row := t.patches[r.column+channel*t.taps*t.pitch:][r.lo:r.hi]
			add(x[r.source+channel*t.space:][:len(row)], row)
		}
	})
}

func add[F float](sums, terms []F) {
	const worthACall = 48
	if len(sums) >= worthACall && simd.AddRows(native.Current(), sums, terms) {
		return
	}
	for ; len(sums) >= 4 && len(terms) >= 4; sums, terms = sums[4:], terms[4:] {
		sums[0] += terms[0]
		sums[1] += terms[1]
		sums[2] += terms[2]
		sums[3] += terms[3]
	}
	for i, v := range terms[:len(sums)] {
		sums[i] += v
	}
}

func (t *tile[F]) filtersIn(w []F) gemm.Stack[F] { return matrix(w[t.group*t.out*t.patch:], t.patch) }

// outputAt returns where the first channel has a position of the tile.
func (t *tile[F]) outputAt(k int) int {
	image, position := (t.first+k)/t.positions, (t.first+k)%t.positions
	return (t.group*t.batch+image)*t.out*t.positions + position
}

// outputsIn returns the tile's matrix of outputs: in y if they lie within one image, and else its own.
func (t *tile[F]) outputsIn(y []F) (_ gemm.Stack[F], inPlace bool) {
	if t.first%t.positions+t.count <= t.positions {
		return matrix(y[t.outputAt(0):], t.positions), true
	}
	return matrix(t.results, t.count), false
}

func (t *tile[F]) readOutputs(y []F) gemm.Stack[F] {
	outputs, inPlace := t.outputsIn(y)
	if !inPlace {
		t.eachOutputRun(y, func(output, result []F) { copy(result, output) })
	}
	return outputs
}

// eachOutputRun pairs the tile's own results with their places in y.
func (t *tile[F]) eachOutputRun(y []F, visit func(output, result []F)) {
	for done := 0; done < t.count; {
		length, at := min(t.positions-(t.first+done)%t.positions, t.count-done), t.outputAt(done)
		for channel := range t.out {
			visit(y[at+channel*t.positions:][:length], t.results[channel*t.count+done:][:length])
		}
		done += length
	}
}
