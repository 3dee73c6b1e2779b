// Package gemm multiplies real matrices: blocked for the caches, packed, and on all cores.
//
// An element of the result is summed in one order, whatever the number of threads.
package gemm

import (
	"sync"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/parallel"
	"github.com/nabla-go/nabla/internal/machine/native"
)

// Float is the type of an element.
type Float interface{ float64 | float32 }

// A Stack is some matrices. Element (i, j) of the s-th is Data[s·Next + i·Row + j·Col]. No step is negative.
type Stack[T Float] struct {
	Data           []T
	Next, Row, Col int
}

func (s Stack[T]) transposed() Stack[T] { return Stack[T]{s.Data, s.Next, s.Col, s.Row} }

func (s Stack[T]) from(matrix, i, j int) Stack[T] {
	s.Data = s.Data[matrix*s.Next+i*s.Row+j*s.Col:]
	return s
}

// Sizes describes Count products of an M×K and a K×N matrix. None is zero.
type Sizes struct{ Count, M, K, N int }

const (
	// depth is how many terms are summed in registers at a time.
	depth = 256
	// A block of B this many bytes wide stays in the second-level cache.
	blockBytes = 2048
	blockRows  = 504
	// flopsPerNanosecond is about what one core does with vectors.
	flopsPerNanosecond = 64
)

type product[T Float] struct {
	Sizes
	c    []T
	a, b Stack[T]
	kernels[T]
	// A task is a block of rows and columns, in each of some matrices.
	taskRows, taskCols, taskMatrices int
}

// Multiply sets the row-major matrices in c to the products of those of a and b.
func Multiply[T Float](c []T, a, b Stack[T], s Sizes) {
	// Machine code checks no bounds.
	_, _, _ = c[s.Count*s.M*s.N-1], a.from(s.Count-1, s.M-1, s.K-1).Data[0], b.from(s.Count-1, s.K-1, s.N-1).Data[0]
	// A vector is its own transpose, so it may be on the side where the matrix is read along its rows.
	if (s.N == 1 && a.Col != 1) || (s.M == 1 && s.N > 1 && b.Col != 1) {
		a, b, s.M, s.N = b.transposed(), a.transposed(), s.N, s.M
	}
	p := &product[T]{Sizes: s, c: c, a: a, b: b, kernels: kernelsFor[T](native.Current())}
	// Thin products wait for memory, not for arithmetic.
	each := 2*s.M*s.K*roundUp(s.N, p.lanes)/flopsPerNanosecond + (s.M*s.K+s.K*s.N+s.M*s.N)/8 + 20
	workers := parallel.Workers(s.Count * each)
	p.divide(workers, each)
	down, across := ceil(s.M, p.taskRows), ceil(s.N, p.taskCols)
	parallel.Do(ceil(s.Count, p.taskMatrices)*down*across, workers, func(tasks *parallel.Tasks) {
		var w workspace[T]
		defer w.release()
		for tasks.Next() {
			i, j, first := tasks.Index/across%down*p.taskRows, tasks.Index%across*p.taskCols, tasks.Index/across/down*p.taskMatrices
			for matrix := first; matrix < min(first+p.taskMatrices, s.Count); matrix++ {
				p.block(tasks, &w, matrix, i, j)
			}
		}
	})
}

func ceil(n, d int) int    { return (n + d - 1) / d }
func roundUp(n, d int) int { return ceil(n, d) * d }

func sizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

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
	rows, cols, c := min(p.taskRows, p.M-i), min(p.taskCols, p.N-j), p.c[(matrix*p.M+i)*p.N+j:]
	if p.N == 1 && p.a.Col == 1 && p.b.Row == 1 && p.dot != nil {
		p.dots(tasks, c[:rows], p.a.from(matrix, i, 0), p.b.from(matrix, 0, 0).Data)
		return
	}
	for l := 0; l < p.K && (l == 0 || !tasks.Stopped()); l += depth {
		k, a, b := min(depth, p.K-l), p.a.from(matrix, i, l), p.b.from(matrix, l, j)
		// Next becomes the step from one panel of columns to the next.
		if b.Next = p.cols; cols > 1 && (b.Col != 1 || (rows > 2*p.rows && p.N > p.cols)) {
			b = pack(w.take(&w.b), b, k, cols, p.cols)
		}
		if a.Row == 1 && a.Col*sizeOf[T]()%crowdedStep == 0 && rows > 1 && cols > p.cols {
			a = spread(w.take(&w.a), a, rows, k)
		}
		p.tiles(c, p.N, a, b, Sizes{1, rows, k, cols}, l > 0)
	}
}

// dots multiplies rows by a vector.
func (p *product[T]) dots(tasks *parallel.Tasks, c []T, a Stack[T], vector []T) {
	const run = 1 << 12
	if p.K <= run && a.Row == p.K {
		p.dot.Dots(unsafe.Pointer(&c[0]), unsafe.Pointer(&a.Data[0]), unsafe.Pointer(&vector[0]), len(c), p.K)
		return
	}
	for i := range c {
		total, part := 0.0, T(0)
		for l := 0; l < p.K && (l%(run*depth) != run || !tasks.Stopped()); l += run {
			p.dot.Dots(unsafe.Pointer(&part), unsafe.Pointer(&a.Data[i*a.Row+l]), unsafe.Pointer(&vector[l]), 1, min(run, p.K-l))
			total += float64(part)
		}
		c[i] = T(total)
	}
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
	for col := 0; col < cols; {
		panel, from := to[col/width*width*k+col%width:], b.Data[col*b.Col:]
		if b.Row != 1 || col+4 > cols {
			for l := range k {
				panel[l*width] = from[l*b.Row]
			}
			col++
			continue
		}
		second, third, fourth := from[b.Col:][:k], from[2*b.Col:][:k], from[3*b.Col:][:k]
		for l, first := range from[:k] {
			four := (*[4]T)(panel[l*width:])
			four[0], four[1], four[2], four[3] = first, second[l], third[l], fourth[l]
		}
		col += 4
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
type buffer [depth * (blockRows + 2*lineBytes/8)]float64

var buffers = sync.Pool{New: func() any { return new(buffer) }}

type workspace[T Float] struct{ a, b *buffer }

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
