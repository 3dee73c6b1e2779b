package fft

import (
	"math/bits"
	"unsafe"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/parallel"
	"github.com/nabla-go/nabla/internal/machine/native"
	"github.com/nabla-go/nabla/internal/machine/simd"
)

// lines are the lines of an array that are read or written.
type lines[F float] struct {
	data  []pair[F]
	start func(line int) int
	step  int
}

// A tile has a row for each element, and a lane in it for each of some lines.
type tile[F float] struct {
	path native.Path
	// A stage goes from now to spare, and then swaps them.
	now, spare, factors []pair[F]
	// The lines are some from the first on. A row is as wide as whole vectors are.
	first, lines, width int
	// failed means that machine code was not to be had.
	failed bool

	rows   simd.PairRows
	scales scales[F]
}

const (
	// tileBytes is about what the numbers of a tile take, so that they and their spare stay in the second cache.
	tileBytes = 64 << 10
	// widestRow is in bytes too.
	widestRow = 1024
)

func isSingle[F float]() bool { return unsafe.Sizeof(F(0)) == 4 }

func pairBytes[F float]() int { return int(unsafe.Sizeof(pair[F]{})) }

func dtypeOf[F float]() array.DType {
	if isSingle[F]() {
		return array.Float32
	}
	return array.Float64
}

// borrow returns room for n numbers that starts with a line of the cache.
func borrow[F float](n int) ([]pair[F], *array.Loan) {
	loan := array.Borrow(dtypeOf[F](), 2*n+array.LineBytes)
	return pairsOf[F](array.FromLine(loan.Data.([]F)))[:n], loan
}

// pass transforms some lines. If there are turns, it multiplies the results by those, and does not scale them.
func (p *plan[F]) pass(to, from lines[F], count int, by scales[F], turns *lines[F]) {
	path, vector, height := native.Current(), 1, max(p.n, len(p.response))
	if path != native.Portable {
		vector = path.Format(isSingle[F]()).Lanes()
	}
	whole := func(lanes int) int { return (lanes + vector - 1) / vector * vector }
	// Lines that lie side by side are read a row at a time, which must not be too short for the prefetcher.
	narrowest := 64
	if from.step > 1 || to.step > 1 {
		narrowest = 256
	}
	width := min(max(tileBytes/height&^(narrowest-1), narrowest), widestRow) / pairBytes[F]()
	width = whole(min(width, count))
	// The odd gap keeps the three from falling on the same lines of the cache.
	size := height*width + 5*128/pairBytes[F]()
	workers := parallel.Workers(count * (height + len(p.response)) * (4 + bits.Len(uint(height))) / 4)
	parallel.Do((count-1)/width+1, workers, func(tasks *parallel.Tasks) {
		memory, loan := borrow[F](3 * size)
		t := &tile[F]{path: path, now: memory[:size], spare: memory[size : 2*size], factors: memory[2*size:]}
		for tasks.Next() {
			t.first = tasks.Index * width
			t.lines = min(width, count-t.first)
			t.width = whole(t.lines)
			if p.transformTile(t, from, by, turns); t.failed {
				t.path = native.Portable
				p.transformTile(t, from, by, turns)
				t.failed = false
			}
			t.empty(to, p.n)
		}
		loan.Return()
	})
}

func (p *plan[F]) transformTile(t *tile[F], from lines[F], by scales[F], turns *lines[F]) {
	t.fill(t.now, from, p.n)
	switch {
	case p.chirp != nil:
		p.convolveTile(t, by)
	case turns != nil:
		t.applyAll(p.stages, ends{first: true}, by)
		t.fill(t.factors, *turns, p.n)
		t.turnEach(p.n)
	default:
		t.applyAll(p.stages, ends{true, true}, by)
	}
}

func (t *tile[F]) applyAll(stages []stage[F], at ends, by scales[F]) {
	run := t.width
	for i, s := range stages {
		t.apply(s, run, ends{at.first && i == 0, at.last && i == len(stages)-1}, by)
		run *= s.radix
	}
}

// convolveTile is convolve within a tile.
func (p *plan[F]) convolveTile(t *tile[F], by scales[F]) {
	long, plain := len(p.response), unscaled[F]()
	chirp := stage[F]{1, p.n, p.chirp}
	t.apply(chirp, t.width, ends{first: true}, scales[F]{by.sign, plain.result})
	clear(t.now[p.n*t.width : long*t.width])
	t.applyAll(p.stages, ends{}, plain)
	// The way back is the way there, between two conjugations.
	t.apply(stage[F]{1, long, p.response}, t.width, ends{}, scales[F]{1, pair[F]{1, -1}})
	t.applyAll(p.stages, ends{}, plain)
	t.apply(chirp, t.width, ends{last: true}, scales[F]{-1, by.result})
}

// eachGroup visits the tile's lines in groups whose starts are evenly spaced, and side by side unless their step is 1.
func (t *tile[F]) eachGroup(l lines[F], visit func(lane, count, start, apart int)) {
	for lane := 0; lane < t.lines; {
		start, count, apart := l.start(t.first+lane), 1, 1
		if l.step == 1 && lane+1 < t.lines {
			apart = max(l.start(t.first+lane+1)-start, 0)
		}
		for lane+count < t.lines && l.start(t.first+lane+count) == start+count*apart {
			count++
		}
		visit(lane, count, start, apart)
		lane += count
	}
}

func (t *tile[F]) fill(rows []pair[F], from lines[F], n int) {
	if t.lines < t.width {
		clear(rows[:n*t.width]) // whatever was there might be slow to compute with
	}
	t.eachGroup(from, func(lane, count, start, apart int) {
		if from.step == 1 {
			simd.Transpose(rows[lane:], t.width, from.data[start:], apart, count, n)
		} else {
			simd.CopyRows(rows[lane:], t.width, from.data[start:], from.step, n, count)
		}
	})
}

func (t *tile[F]) empty(to lines[F], n int) {
	t.eachGroup(to, func(lane, count, start, apart int) {
		if to.step == 1 {
			simd.Transpose(to.data[start:], apart, t.now[lane:], t.width, n, count)
		} else {
			simd.CopyRows(to.data[start:], to.step, t.now[lane:], t.width, n, count)
		}
	})
}
