package gemm

import (
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/isa"
	"github.com/nabla-go/nabla/internal/machine/native"
)

// A tile of C is as large as the registers hold.
const (
	tileRows     = 6
	mostVectors  = 4
	widestRow    = 13 // the vectors in a tile of one row
	portableSide = 4
)

// kernels compute tiles of up to rows×cols.
type kernels[T Float] struct {
	path              native.Path
	rows, cols, lanes int
}

// routines has the code for each count of rows and of vectors, whole or with a last one that is not.
var routines [tileRows][widestRow][2]native.Routine

func kernelsFor[T Float](path native.Path) kernels[T] {
	if path == native.Portable {
		return kernels[T]{path, portableSide, portableSide, portableSide}
	}
	lanes := path.Format(isSingle[T]()).Lanes()
	return kernels[T]{path, tileRows, vectorsThatFit(path.Registers()) * lanes, lanes}
}

// widen makes the tiles one long row, whose many totals hide each other's latency.
func (ks *kernels[T]) widen() {
	if ks.path != native.Portable {
		ks.rows, ks.cols = 1, widestRow*ks.lanes
	}
}

// routine returns the code for a tile, or nil.
func (ks *kernels[T]) routine(rows, cols int) *native.Code {
	vectors := ceil(cols, ks.lanes)
	partial := min(cols&(ks.lanes-1), 1)
	return routines[rows-1][vectors-1][partial].For(ks.path, isSingle[T](), func(a isa.Assembler) {
		tileWriter{a, rows, vectors, partial == 1}.write()
	})
}

// tiles computes a block of C. B is in panels, in which the elements of a row follow each other.
func (ks *kernels[T]) tiles(c, a, b Stack[T], s Sizes, mode Mode, needed spans) {
	size := sizeOf[T]()
	// The arguments are changed in place, since a copy would wait for the last tile's stores.
	args := arguments{aRow: a.Row * size, aCol: a.Col * size, bRow: b.Row * size, cRow: c.Row * size, k: s.K, mode: mode}
	var whole *native.Code
	for row := 0; row < s.M; row += ks.rows {
		rows := min(ks.rows, s.M-row)
		if row == 0 || rows < ks.rows {
			whole = ks.routine(rows, min(ks.cols, s.N))
		}
		args.a = unsafe.Pointer(&a.Data[row*a.Row])
		for col, panel := 0, 0; col < s.N; col, panel = col+ks.cols, panel+1 {
			code := whole
			cols := min(ks.cols, s.N-col)
			if cols < ks.cols && col > 0 {
				code = ks.routine(rows, cols)
			}
			if code == nil {
				tileInGo(c.from(0, row, col), a.from(0, row, 0), b.from(panel, 0, 0), Sizes{1, rows, s.K, cols}, mode)
				continue
			}
			first := 0
			if needed.rows != nil {
				first, args.k = needed.of(row/ks.rows, panel)
				args.a = unsafe.Pointer(&a.Data[row*a.Row+first*a.Col])
			}
			args.b = unsafe.Pointer(&b.Data[panel*b.Next+first*b.Row])
			args.c = unsafe.Pointer(&c.Data[row*c.Row+col])
			code.Call(unsafe.Pointer(&args), cols&(ks.lanes-1))
		}
	}
}

func tileInGo[T Float](c, a, b Stack[T], s Sizes, mode Mode) {
	sign := T(1)
	if mode == Subtract {
		sign = -1
	}
	for i := 0; i < s.M && mode == Set; i++ {
		clear(c.Data[i*c.Row:][:s.N])
	}
	i := 0
	for ; i+2 <= s.M && s.N == portableSide; i += 2 {
		first, second := twoRows(a.from(0, i, 0), b, s.K)
		for j := range portableSide {
			c.Data[i*c.Row+j] += sign * first[j]
			c.Data[(i+1)*c.Row+j] += sign * second[j]
		}
	}
	for ; i < s.M; i++ {
		left := a.Data[i*a.Row:]
		for j := range s.N {
			var sum T
			for l := range s.K {
				sum += left[l*a.Col] * b.Data[l*b.Row+j]
			}
			c.Data[i*c.Row+j] += sign * sum
		}
	}
}

// twoRows computes a tile that fits the registers of any processor.
func twoRows[T Float](a, b Stack[T], k int) (first, second [portableSide]T) {
	var p0, p1, p2, p3, q0, q1, q2, q3 T
	for l := range k {
		x, y := a.Data[l*a.Col], a.Data[l*a.Col+a.Row]
		row := (*[portableSide]T)(b.Data[l*b.Row:])
		p0, p1, p2, p3 = p0+x*row[0], p1+x*row[1], p2+x*row[2], p3+x*row[3]
		q0, q1, q2, q3 = q0+y*row[0], q1+y*row[1], q2+y*row[2], q3+y*row[3]
	}
	return [...]T{p0, p1, p2, p3}, [...]T{q0, q1, q2, q3}
}
