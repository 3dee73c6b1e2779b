// Package gemm multiplies real matrices, and solves with triangular ones: blocked for the caches, and on all cores.
//
// An element of the result is summed in one order, whatever the number of threads.
package gemm

import (
	"sync"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/parallel"
	"github.com/nabla-go/nabla/internal/machine/native"
	"github.com/nabla-go/nabla/internal/machine/simd"
)

// Float is the type of an element.
type Float interface{ float64 | float32 }

// A Stack is some matrices. Element (i, j) of the s-th is Data[s·Next + i·Row + j·Col]. No step is negative.
type Stack[T Float] struct {
	Data           []T
	Next, Row, Col int
}

// Transposed returns the stack of the transposes.
func (s Stack[T]) Transposed() Stack[T] { return Stack[T]{s.Data, s.Next, s.Col, s.Row} }

// From returns the block of each matrix that starts at element (i, j).
func (s Stack[T]) From(i, j int) Stack[T] { return s.from(0, i, j) }

func (s Stack[T]) from(matrix, i, j int) Stack[T] {
	s.Data = s.Data[matrix*s.Next+i*s.Row+j*s.Col:]
	return s
}

// Sizes describes Count products of an M×K and a K×N matrix. None is zero.
type Sizes struct{ Count, M, K, N int }

const (
	// Depth is how many terms are summed in registers at a time.
	Depth = 256
	// A block of B this many bytes wide stays in the second-level cache.
	blockBytes = 2048
	blockRows  = 504
	// flopsPerNanosecond is about what one core does with vectors.
	flopsPerNanosecond = 64
)

// A Mode says what becomes of the elements that C had.
type Mode int

// The modes.
const (
	Set      Mode = iota // C = A·B
	Add                  // C += A·B
	Subtract             // C -= A·B
)

// later returns the mode for the terms after the first.
func (m Mode) later() Mode { return max(m, Add) }

type product[T Float] struct {
	Sizes
	c, a, b Stack[T]
	mode    Mode
	kernels[T]
	// A task is a block of rows and columns, in each of some matrices.
	taskRows, taskCols, taskMatrices int
}

// Multiply sets the row-major matrices in c to the products of those of a and b.
func Multiply[T Float](c []T, a, b Stack[T], s Sizes) {
	Update(Stack[T]{c, s.M * s.N, s.N, 1}, Set, a, b, s)
}

// MultiplyNear sets c to one product, on one core, for a b that is in the cache and whose rows lie on different
// lines of it. So b is not packed: a panel of it stays in the first level, while all of a goes by.
func MultiplyNear[T Float](c, a, b Stack[T], s Sizes) {
	p := newProduct(c, Set, a, b, s)
	if min(s.M, s.N) == 1 || s.M*s.K*sizeOf[T]() > 1<<20 {
		Update(c, Set, a, b, s)
		return
	}
	for l, mode := 0, Set; l < s.K; l, mode = l+Depth, Add {
		for col := 0; col < s.N; col += p.cols {
			panel := Sizes{1, s.M, min(Depth, s.K-l), min(p.cols, s.N-col)}
			p.tiles(c.From(0, col), a.From(0, l), b.From(l, col), panel, mode, spans{})
		}
	}
}

// Update is Multiply in any mode, for a c whose rows may be apart. The elements in a row follow each other.
func Update[T Float](c Stack[T], mode Mode, a, b Stack[T], s Sizes) {
	if s.Count == 1 && s.K >= 4*shortestSlice && s.M*s.N <= smallResult {
		updateInSlices(c, mode, a, b, s)
		return
	}
	p := newProduct(c, mode, a, b, s)
	each := p.nanoseconds()
	workers := parallel.Workers(p.Count * each)
	p.divide(workers, each)
	down, across := ceil(p.M, p.taskRows), ceil(p.N, p.taskCols)
	parallel.Do(ceil(p.Count, p.taskMatrices)*down*across, workers, func(tasks *parallel.Tasks) {
		var w workspace[T]
		defer w.release()
		for tasks.Next() {
			first := tasks.Index / across / down * p.taskMatrices
			i := tasks.Index / across % down * p.taskRows
			j := tasks.Index % across * p.taskCols
			for matrix := first; matrix < min(first+p.taskMatrices, p.Count); matrix++ {
				p.block(tasks, &w, matrix, i, j)
			}
		}
	})
}

// nanoseconds estimates the time of one matrix. Thin products wait for memory, not for arithmetic.
func (p *product[T]) nanoseconds() int {
	return 2*p.M*p.K*roundUp(p.N, p.lanes)/flopsPerNanosecond + (p.M*p.K+p.K*p.N+p.M*p.N)/8 + 20
}

func newProduct[T Float](c Stack[T], mode Mode, a, b Stack[T], s Sizes) product[T] {
	// Machine code checks no bounds.
	_ = c.from(s.Count-1, s.M-1, s.N-1).Data[0]
	_ = a.from(s.Count-1, s.M-1, s.K-1).Data[0]
	_ = b.from(s.Count-1, s.K-1, s.N-1).Data[0]
	// A vector is its own transpose, so it may be on the side where the matrix is read along its rows.
	if (s.N == 1 && a.Col != 1 && c.Row == 1) || (s.M == 1 && s.N > 1 && b.Col != 1) {
		a, b = b.Transposed(), a.Transposed()
		s.M, s.N = s.N, s.M
		c.Row = s.N
	}
	ks := kernelsFor[T](native.Current())
	if s.M == 1 {
		ks.widen()
	}
	return product[T]{Sizes: s, c: c, a: a, b: b, mode: mode, kernels: ks}
}

func ceil(n, d int) int    { return (n + d - 1) / d }
func roundUp(n, d int) int { return ceil(n, d) * d }

func sizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

func isSingle[T Float]() bool { return sizeOf[T]() == 4 }

// divide makes enough tasks to keep the workers even. Each task packs its own
// part of B, so it is cheaper to divide the columns than the rows.
func (p *product[T]) divide(workers, nanosecondsEach int) {
	const tasksEach, fewestRows = 4, 48
	wanted := 1
	if workers > 1 {
		wanted = ceil(workers*tasksEach, p.Count)
	}
	down := ceil(p.M, blockRows)
	across := max(ceil(p.N*sizeOf[T](), blockBytes), min(ceil(wanted, down), ceil(p.N, 2*p.cols)))
	down = max(down, min(ceil(wanted, across), max(p.M/fewestRows, min(workers, p.M/p.rows))))
	p.taskRows, p.taskCols = roundUp(ceil(p.M, down), p.rows), roundUp(ceil(p.N, across), p.cols)
	p.taskMatrices = max(parallel.WorthWaking/nanosecondsEach, 1)
}

// block computes the part of one matrix of C that starts at (i, j).
func (p *product[T]) block(tasks *parallel.Tasks, w *workspace[T], matrix, i, j int) {
	rows, cols := min(p.taskRows, p.M-i), min(p.taskCols, p.N-j)
	c := p.c.from(matrix, i, j)
	byVector := p.N == 1 && p.a.Col == 1 && p.b.Row == 1 && c.Row == 1
	if byVector && p.dots(tasks, c.Data[:rows], p.a.from(matrix, i, 0), p.b.from(matrix, 0, 0).Data) {
		return
	}
	mode := p.mode
	for l := 0; l < p.K && (l == 0 || !tasks.Stopped()); l += Depth {
		k, a, b := min(Depth, p.K-l), p.a.from(matrix, i, l), p.b.from(matrix, l, j)
		needed := p.termsThatCount(w, a, b, Sizes{1, rows, k, cols})
		if mode != Set && needed.none() {
			continue
		}
		// Next becomes the step from one panel of columns to the next.
		b.Next = p.cols
		if cols > 1 && (b.Col != 1 || p.repaysPacking(rows, k*b.Row)) {
			b = pack(w.take(&w.b), b, k, cols, p.cols)
		}
		if a.Row == 1 && a.Col*sizeOf[T]()%crowdedStep == 0 && rows > 1 && cols > p.cols {
			a = spread(w.take(&w.a), a, rows, k)
		}
		p.tiles(c, a, b, Sizes{1, rows, k, cols}, mode, needed)
		mode = mode.later()
	}
}

// repaysPacking reports whether a block of B that spans some elements is better packed, for some rows of A.
func (p *product[T]) repaysPacking(rows, span int) bool {
	const nearBytes = 32 << 10 // what is never far from the first-level cache
	if span*sizeOf[T]() <= nearBytes {
		return p.N > p.cols && rows > 16*p.rows
	}
	return p.N > p.cols && rows > 2*p.rows
}

// dots multiplies at most blockRows rows by a vector. It reports false if there is no code for that.
func (p *product[T]) dots(tasks *parallel.Tasks, c []T, a Stack[T], vector []T) (done bool) {
	const run, rowsAtATime = 1 << 12, 64
	whole, wholeOK := simd.FoldOf(p.path, isSingle[T](), simd.Dot, min(run, p.K))
	last, lastOK := simd.FoldOf(p.path, isSingle[T](), simd.Dot, (p.K-1)%run+1)
	if !wholeOK || !lastOK {
		return false
	}
	apart := a.Row * sizeOf[T]()
	if p.K <= run && p.mode == Set {
		whole.Dots(unsafe.Pointer(&c[0]), unsafe.Pointer(&a.Data[0]), unsafe.Pointer(&vector[0]), len(c), apart)
		return true
	}
	for i := 0; i < len(c); i += rowsAtATime {
		rows := min(rowsAtATime, len(c)-i)
		var parts [rowsAtATime]T
		var totals [rowsAtATime]float64
		for l := 0; l < p.K && (l == 0 || !tasks.Stopped()); l += run {
			fold := whole
			if l+run >= p.K {
				fold = last
			}
			fold.Dots(unsafe.Pointer(&parts), unsafe.Pointer(&a.Data[i*a.Row+l]), unsafe.Pointer(&vector[l]), rows, apart)
			for row, part := range parts[:rows] {
				totals[row] += float64(part)
			}
		}
		for row, total := range totals[:rows] {
			apply(p.mode, &c[i+row], T(total))
		}
	}
	return true
}

// pack copies a block of B into panels of some columns, each of which is then read straight through.
func pack[T Float](to []T, b Stack[T], k, cols, width int) Stack[T] {
	if b.Col == 1 {
		for l := range k {
			for col, row := 0, b.Data[l*b.Row:][:cols]; col < cols; col += width {
				if part := to[col*k+l*width:][:width]; width*sizeOf[T]() == lineBytes && col+width <= cols {
					// A call of copy for each line would leave few of them on their way from memory at once.
					line := *(*[lineBytes]byte)(unsafe.Pointer(&row[col]))
					*(*[lineBytes]byte)(unsafe.Pointer(&part[0])) = line
				} else {
					copy(part, row[col:])
				}
			}
		}
		return Stack[T]{to, k * width, width, 1}
	}
	for col := 0; col < cols; col += width {
		panel, from, own := to[col*k:], b.Data[col*b.Col:], min(width, cols-col)
		if b.Row == 1 {
			simd.Transpose(panel, width, from, b.Col, own, k)
			continue
		}
		for j := range own {
			for l := range k {
				panel[l*width+j] = from[l*b.Row+j*b.Col]
			}
		}
	}
	return Stack[T]{to, k * width, width, 1}
}

// Elements a multiple of crowdedStep bytes apart compete for a few lines of the first-level cache.
const crowdedStep, lineBytes = 512, 64

// spread copies a block of a transposed A so that its columns are an odd number of lines apart.
func spread[T Float](to []T, a Stack[T], rows, k int) Stack[T] {
	line := lineBytes / sizeOf[T]()
	step := (ceil(rows, line) | 1) * line
	for l := range k {
		copy(to[l*step:][:rows], a.Data[l*a.Col:])
	}
	return Stack[T]{to, 0, 1, step}
}

// A buffer holds a block of either operand.
type buffer [Depth * (blockRows + 2*lineBytes/8)]float64

var buffers = sync.Pool{New: func() any { return new(buffer) }}

type workspace[T Float] struct {
	a, b  *buffer
	spans []span
}

func (*workspace[T]) take(b **buffer) []T {
	if *b == nil {
		*b = buffers.Get().(*buffer)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(*b)), len(*b)*8/sizeOf[T]())
}

func (w *workspace[T]) release() {
	for _, b := range []*buffer{w.a, w.b} {
		if b != nil {
			buffers.Put(b)
		}
	}
}
