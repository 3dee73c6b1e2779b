package gemm

import (
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/parallel"
	"github.com/nabla-go/nabla/internal/machine/isa"
	"github.com/nabla-go/nabla/internal/machine/native"
)

// A Triangle is one half of an N×N matrix, with its diagonal. The other half is never read.
type Triangle[T Float] struct {
	Stack[T]
	N     int
	Lower bool
	Unit  bool // the diagonal is taken to be ones, and is not read
}

// Transposed returns the triangle's transpose.
func (t Triangle[T]) Transposed() Triangle[T] {
	return Triangle[T]{t.Stack.Transposed(), t.N, !t.Lower, t.Unit}
}

func (t Triangle[T]) part(start, n int) Triangle[T] {
	return Triangle[T]{t.From(start, start), n, t.Lower, t.Unit}
}

// place returns which row is the i-th to be solved for.
func (t Triangle[T]) place(i int) int {
	if t.Lower {
		return i
	}
	return t.N - 1 - i
}

// leafSide is the size of the largest triangle that is not divided.
const leafSide = 16 * tileRows

// Solve replaces x, which has t.N rows of some columns that follow each other, by t⁻¹·x.
// It substitutes, and divides by the diagonal: no inverse is formed.
func Solve[T Float](t Triangle[T], x Stack[T], cols int) {
	if t.N <= leafSide {
		solveLeaf(t, x, cols)
		return
	}
	upper := roundUp(t.N/2, 4*tileRows)
	lower := t.N - upper
	if t.Lower {
		Solve(t.part(0, upper), x, cols)
		Update(x.From(upper, 0), Subtract, t.From(upper, 0), x, Sizes{1, lower, upper, cols})
		Solve(t.part(upper, lower), x.From(upper, 0), cols)
	} else {
		Solve(t.part(upper, lower), x.From(upper, 0), cols)
		Update(x, Subtract, t.From(0, upper), x.From(upper, 0), Sizes{1, upper, lower, cols})
		Solve(t.part(0, upper), x, cols)
	}
}

// substitutions has the code for each count of rows and of vectors, whole or with a last one that is not.
var substitutions [tileRows][mostVectors][2]native.Routine

func (ks *kernels[T]) substitution(rows, cols int) *native.Code {
	vectors := ceil(cols, ks.lanes)
	partial := min(cols&(ks.lanes-1), 1)
	return substitutions[rows-1][vectors-1][partial].For(ks.path, isSingle[T](), func(a isa.Assembler) {
		tileWriter{a, rows, vectors, partial == 1}.writeSubstitution()
	})
}

func solveLeaf[T Float](t Triangle[T], x Stack[T], cols int) {
	const fewestColumns = 4
	ks := kernelsFor[T](native.Current())
	if ks.path == native.Portable || cols < fewestColumns {
		substituteInGo(t, x, cols)
		return
	}
	var shared workspace[T]
	defer shared.release()
	packed := packTriangle(shared.take(&shared.a), t)
	const panelsInTask = 4
	width := panelsInTask * ks.cols
	workers := parallel.Workers(2 * t.N * (t.N + 64) * cols / flopsPerNanosecond)
	parallel.Do(ceil(cols, width), workers, func(tasks *parallel.Tasks) {
		for tasks.Next() {
			for col := tasks.Index * width; col < min((tasks.Index+1)*width, cols); col += ks.cols {
				ks.substitute(t, packed, x.From(0, col), min(ks.cols, cols-col))
			}
		}
	})
}

// packTriangle copies t as a lower triangle, with its rows and columns in the order in which they are solved for.
func packTriangle[T Float](to []T, t Triangle[T]) []T {
	step := t.Col
	if !t.Lower {
		step = -step
	}
	for i := range t.N {
		row := to[i*t.N:][:i+1]
		at := t.place(i)*t.Row + t.place(0)*t.Col
		for j := range row {
			row[j] = t.Data[at+j*step]
		}
		if t.Unit {
			row[i] = 1
		}
	}
	return to
}

// substitute solves for one panel of columns, a tile at a time. Each tile's terms are the rows solved before it.
func (ks *kernels[T]) substitute(t Triangle[T], packed []T, x Stack[T], cols int) {
	_ = x.From(t.N-1, cols-1).Data[0] // machine code checks no bounds
	whole, last := ks.substitution(tileRows, cols), ks.substitution((t.N-1)%tileRows+1, cols)
	if whole == nil || last == nil {
		substituteInGo(t, x, cols)
		return
	}
	size := sizeOf[T]()
	step := x.Row * size
	if !t.Lower {
		step = -step
	}
	args := arguments{b: unsafe.Pointer(&x.Data[t.place(0)*x.Row]), aRow: t.N * size, aCol: size, bRow: step, cRow: step}
	for row := 0; row < t.N; row += tileRows {
		code := whole
		if row+tileRows >= t.N {
			code = last
		}
		args.a = unsafe.Pointer(&packed[row*t.N])
		args.c = unsafe.Pointer(&x.Data[t.place(row)*x.Row])
		args.k = row
		code.Call(unsafe.Pointer(&args), cols&(ks.lanes-1))
	}
}

func substituteInGo[T Float](t Triangle[T], x Stack[T], cols int) {
	for col := range cols {
		for n := range t.N {
			i := t.place(n)
			from, to := 0, i
			if !t.Lower {
				from, to = i+1, t.N
			}
			rest := x.Data[i*x.Row+col]
			for j := from; j < to; j++ {
				rest -= t.Data[i*t.Row+j*t.Col] * x.Data[j*x.Row+col]
			}
			if !t.Unit {
				rest /= t.Data[i*t.Row+i*t.Col]
			}
			x.Data[i*x.Row+col] = rest
		}
	}
}
