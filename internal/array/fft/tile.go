package fft

import (
	"math/bits"
	"unsafe"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/parallel"
)

// lines are the lines of an array that are read or written.
type lines[F float] struct {
	data  []pair[F]
	start func(line int) int
	step  int
	// scale has a factor for the real part of each element, and one for the imaginary part.
	scale pair[F]
}

// planes hold the real and the imaginary parts of a tile. Each has a row for each element, and a lane in it for each line.
type planes[F float] struct{ re, im []F }

const (
	// tileBytes is about what one plane takes, so that four stay in the second cache.
	tileBytes = 128 << 10
	// The bounds on the bytes of a plane's row.
	narrowestRow, widestRow = 64, 512
)

func isSingle[F float]() bool { return unsafe.Sizeof(F(0)) == 4 }

func dtypeOf[F float]() array.DType {
	if isSingle[F]() {
		return array.Float32
	}
	return array.Float64
}

// pass transforms some lines. If there are turns, it multiplies the results of each line by those.
func (p *plan[F]) pass(to, from lines[F], count int, turns func(line int) []pair[F]) {
	dtype := dtypeOf[F]()
	width := min(max(tileBytes/p.n&^(narrowestRow-1), narrowestRow), widestRow) / dtype.Bytes()
	width = min(width, count)
	// The odd gap keeps the planes from falling on the same lines of the cache.
	size := p.n*width + 5*narrowestRow/dtype.Bytes()
	workers := parallel.Workers(count * p.n * (4 + bits.Len(uint(p.n))) / 3)
	parallel.Do((count-1)/width+1, workers, func(tasks *parallel.Tasks) {
		loan := array.Borrow(dtype, 4*size)
		memory := loan.Data.([]F)
		for tasks.Next() {
			tile := planes[F]{memory, memory[size:]}
			spare := planes[F]{memory[2*size:], memory[3*size:]}
			first := tasks.Index * width
			lanes := min(width, count-first)
			tile.fill(from, p.n, first, lanes)
			run := lanes
			for _, s := range p.stages {
				s.apply(spare, tile, run)
				tile, spare, run = spare, tile, run*s.radix
			}
			tile.empty(to, p.n, first, lanes, turns)
		}
		loan.Return()
	})
}

// together is how many elements of a line are moved before those of the next, so that the caches hold what both sides touch.
const together = 32

func startsOf[F float](l lines[F], first, lanes int) (starts [widestRow / 4]int, adjacent bool) {
	for lane := range lanes {
		starts[lane] = l.start(first + lane)
	}
	return starts, l.step > 1 && starts[lanes-1] == starts[0]+lanes-1
}

func (t planes[F]) fill(from lines[F], n, first, lanes int) {
	starts, adjacent := startsOf(from, first, lanes)
	sign := from.scale.im
	if adjacent {
		for j := range n {
			row := from.data[starts[0]+j*from.step:][:lanes]
			re, im := t.re[j*lanes:][:len(row)], t.im[j*lanes:][:len(row)]
			for lane, z := range row {
				re[lane], im[lane] = z.re, z.im*sign
			}
		}
		return
	}
	fours := inFours(from, lanes)
	for block := 0; block < n; block += together {
		length := min(together, n-block)
		for lane := 0; lane < fours; lane += 4 {
			a, b, c, d := fourLines(from.data[block:], starts[lane:], length)
			re, im := t.re[block*lanes+lane:], t.im[block*lanes+lane:]
			for j := range a {
				r, i := four(re, j*lanes), four(im, j*lanes)
				r[0], r[1], r[2], r[3] = a[j].re, b[j].re, c[j].re, d[j].re
				i[0], i[1], i[2], i[3] = a[j].im*sign, b[j].im*sign, c[j].im*sign, d[j].im*sign
			}
		}
		for lane := fours; lane < lanes; lane++ {
			for j := block; j < block+length; j++ {
				z := from.data[starts[lane]+j*from.step]
				t.re[j*lanes+lane], t.im[j*lanes+lane] = z.re, z.im*sign
			}
		}
	}
}

// inFours returns how many lanes can be moved four at a time.
func inFours[F float](l lines[F], lanes int) int {
	if l.step > 1 {
		return 0
	}
	return lanes &^ 3
}

func fourLines[F float](data []pair[F], starts []int, length int) (a, b, c, d []pair[F]) {
	return data[starts[0]:][:length], data[starts[1]:][:length], data[starts[2]:][:length], data[starts[3]:][:length]
}

// four returns some lanes of a plane. A check of the bounds would cost as much as moving them.
func four[F float](plane []F, at int) *[4]F {
	return (*[4]F)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(plane)), at*int(unsafe.Sizeof(plane[0]))))
}

func (t planes[F]) empty(to lines[F], n, first, lanes int, turns func(line int) []pair[F]) {
	starts, adjacent := startsOf(to, first, lanes)
	scale := to.scale
	switch {
	case turns != nil:
		t.emptyTurned(to, n, first, starts[:lanes], turns)
	case adjacent:
		for j := range n {
			row := to.data[starts[0]+j*to.step:][:lanes]
			re, im := t.re[j*lanes:][:len(row)], t.im[j*lanes:][:len(row)]
			for lane := range row {
				row[lane] = pair[F]{re[lane] * scale.re, im[lane] * scale.im}
			}
		}
	default:
		t.emptyApart(to, n, starts[:lanes])
	}
}

func (t planes[F]) emptyApart(to lines[F], n int, starts []int) {
	lanes, x, y := len(starts), to.scale.re, to.scale.im
	fours := inFours(to, lanes)
	for block := 0; block < n; block += together {
		length := min(together, n-block)
		for lane := 0; lane < fours; lane += 4 {
			a, b, c, d := fourLines(to.data[block:], starts[lane:], length)
			re, im := t.re[block*lanes+lane:], t.im[block*lanes+lane:]
			for j := range a {
				r, i := four(re, j*lanes), four(im, j*lanes)
				a[j], b[j] = pair[F]{r[0] * x, i[0] * y}, pair[F]{r[1] * x, i[1] * y}
				c[j], d[j] = pair[F]{r[2] * x, i[2] * y}, pair[F]{r[3] * x, i[3] * y}
			}
		}
		for lane := fours; lane < lanes; lane++ {
			for j := block; j < block+length; j++ {
				to.data[starts[lane]+j*to.step] = pair[F]{t.re[j*lanes+lane] * x, t.im[j*lanes+lane] * y}
			}
		}
	}
}

func (t planes[F]) emptyTurned(to lines[F], n, first int, starts []int, turns func(line int) []pair[F]) {
	lanes := len(starts)
	var ofLane [widestRow / 4][]pair[F]
	for lane := range lanes {
		ofLane[lane] = turns(first + lane)
	}
	for block := 0; block < n; block += together {
		for lane, start := range starts {
			at, target := block*lanes+lane, start+block*to.step
			for _, turn := range ofLane[lane][block:min(block+together, n)] {
				to.data[target] = pair[F]{t.re[at], t.im[at]}.times(turn)
				at, target = at+lanes, target+to.step
			}
		}
	}
}
