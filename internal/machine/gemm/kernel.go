package gemm

import (
	"sync"
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/native"
	"github.com/nabla-go/nabla/internal/machine/simd"
	"github.com/nabla-go/nabla/internal/machine/x86"
)

// A tile of C is as large as the registers hold.
const (
	tileRows     = 6
	mostVectors  = 4
	portableSide = 4
)

// kernels compute tiles of up to rows×cols.
type kernels[T Float] struct {
	rows, cols, lanes int
	// routines is nil on the portable path.
	routines *routines
	dot      *simd.Fold
}

// routines has the code for each count of rows and of vectors, whole or with a last one that is not.
type routines [tileRows][mostVectors][2]func() *native.Code

var routinesOf = func() (all [native.NumPaths][2]routines) {
	for path := native.AVX2; path < native.NumPaths; path++ {
		for i := range 2 * tileRows * mostVectors * 2 {
			single, rows, vectors, partial := i%2, i/2%tileRows, i/2/tileRows%mostVectors, i/2/tileRows/mostVectors
			all[path][single][rows][vectors][partial] = sync.OnceValue(func() *native.Code {
				code, _ := native.Load(assemble(path.Format(single == 1), rows+1, vectors+1, partial == 1))
				return code
			})
		}
	}
	return all
}()

func kernelsFor[T Float](path native.Path) kernels[T] {
	if path == native.Portable {
		return kernels[T]{rows: portableSide, cols: portableSide, lanes: portableSide}
	}
	single := sizeOf[T]() == 4
	f := path.Format(single)
	return kernels[T]{tileRows, f.Bytes / 16 * f.Lanes(), f.Lanes(), &routinesOf[path][8/sizeOf[T]()-1], simd.FoldOf(path, single, simd.Dot)}
}

// arguments has steps in bytes.
type arguments struct {
	a, b, c                        unsafe.Pointer
	aRow, aCol, bRow, cRow, k, add int
}

// tiles sets or adds to a block of C, whose rows are a step apart. B is in panels, in which the elements of a row follow each other.
func (ks *kernels[T]) tiles(c []T, step int, a, b Stack[T], s Sizes, add bool) {
	size := sizeOf[T]()
	// The arguments are changed in place, since a copy would wait for the last tile's stores.
	args := arguments{aRow: a.Row * size, aCol: a.Col * size, bRow: b.Row * size, cRow: step * size, k: s.K}
	if add {
		args.add = 1
	}
	for row := 0; row < s.M; row += ks.rows {
		rows := min(ks.rows, s.M-row)
		whole := ks.routine(rows, min(ks.cols, s.N))
		for col, panel := 0, 0; col < s.N; col, panel = col+ks.cols, panel+1 {
			code, cols := whole, min(ks.cols, s.N-col)
			if cols < ks.cols && col > 0 {
				code = ks.routine(rows, cols)
			}
			if code == nil {
				tileInGo(c[row*step+col:], step, a.from(0, row, 0), b.from(panel, 0, 0), Sizes{1, rows, s.K, cols}, add)
				continue
			}
			args.a, args.b, args.c = unsafe.Pointer(&a.Data[row*a.Row]), unsafe.Pointer(&b.Data[panel*b.Next]), unsafe.Pointer(&c[row*step+col])
			code.Call(unsafe.Pointer(&args), cols&(ks.lanes-1))
		}
	}
}

// routine returns the code for a tile, or nil.
func (ks *kernels[T]) routine(rows, cols int) *native.Code {
	if ks.routines == nil {
		return nil
	}
	return ks.routines[rows-1][(cols-1)/ks.lanes][min(cols&(ks.lanes-1), 1)]()
}

// assemble writes the routine that keeps a tile of C in registers while it runs through k terms.
func assemble(f x86.Format, rows, vectors int, partial bool) []byte {
	const upper, lower, b, c, aRow, aCol, bRow, k = x86.RAX, x86.RBX, x86.RCX, x86.R8, x86.R11, x86.R12, x86.R13, x86.R15
	var args arguments
	argument := func(offset uintptr) x86.Operand { return native.Arguments.At(int(offset)) }
	total := func(i, j int) x86.Vec { return x86.Vec(i*vectors + j) }
	ofB, ofA := func(j int) x86.Vec { return total(rows, j) }, total(rows+1, 0)

	a := &x86.Assembler{Format: f}
	isTail := func(j int) bool { return partial && j == vectors-1 }
	load := func(dst x86.Vec, row x86.Reg, j int) {
		if isTail(j) {
			a.LoadTail(dst, row.At(j*f.Bytes))
		} else {
			a.Load(dst, row.At(j*f.Bytes))
		}
	}
	eachOfC := func(visit func(sum x86.Vec, j int)) {
		a.Integer(x86.MOV, c, argument(unsafe.Offsetof(args.c)))
		for i := range rows {
			for j := range vectors {
				visit(total(i, j), j)
			}
			a.Integer(x86.ADD, c, argument(unsafe.Offsetof(args.cRow)))
		}
	}

	a.SetTail(k, native.Count)
	a.Integer(x86.MOV, upper, argument(unsafe.Offsetof(args.a)))
	a.Integer(x86.MOV, b, argument(unsafe.Offsetof(args.b)))
	a.Integer(x86.MOV, aRow, argument(unsafe.Offsetof(args.aRow)))
	a.Integer(x86.MOV, aCol, argument(unsafe.Offsetof(args.aCol)))
	a.Integer(x86.MOV, bRow, argument(unsafe.Offsetof(args.bRow)))
	a.Integer(x86.MOV, k, argument(unsafe.Offsetof(args.k)))
	a.Integer(x86.LEA, lower, upper.At(0).Plus(aRow, 2))
	a.Integer(x86.ADD, lower, aRow.Operand())
	eachOfC(func(sum x86.Vec, j int) {
		a.Vector(x86.Xor, sum, sum, sum.Operand())
		a.Prefetch(c.At(j * f.Bytes))
	})

	term := a.Here()
	for j := range vectors {
		load(ofB(j), b, j)
	}
	for i := range rows {
		element := []x86.Reg{upper, lower}[i/3].At(0)
		if i%3 > 0 {
			element = element.Plus(aRow, uint8(i%3))
		}
		a.Broadcast(ofA, element)
		for j := range vectors {
			a.MulAdd(x86.XTimesYPlusDst, total(i, j), ofA, ofB(j).Operand())
		}
	}
	a.Integer(x86.ADD, upper, aCol.Operand())
	a.Integer(x86.ADD, lower, aCol.Operand())
	a.Integer(x86.ADD, b, bRow.Operand())
	a.Immediate(x86.SUB, k, 1)
	a.Jump(x86.IfGreater, term)

	store := a.NewLabel()
	a.Integer(x86.CMP, k, argument(unsafe.Offsetof(args.add)))
	a.Jump(x86.IfEqual, store)
	eachOfC(func(sum x86.Vec, j int) {
		load(ofA, c, j)
		a.Vector(x86.Add, sum, sum, ofA.Operand())
	})
	a.Mark(store)
	eachOfC(func(sum x86.Vec, j int) {
		if isTail(j) {
			a.StoreTail(c.At(j*f.Bytes), sum)
		} else {
			a.Store(c.At(j*f.Bytes), sum)
		}
	})
	a.Return()
	return a.Finish()
}

func tileInGo[T Float](c []T, step int, a, b Stack[T], s Sizes, add bool) {
	for i := range s.M {
		row, left := c[i*step:][:s.N], a.Data[i*a.Row:]
		if !add {
			clear(row)
		}
		if s.N == portableSide && i%2 == 1 {
			twoRows((*[4]T)(c[(i-1)*step:]), (*[4]T)(row), a.from(0, i-1, 0), b, s.K)
		}
		for j := 0; j < s.N && (s.N != portableSide || i == s.M&^1); j++ {
			var sum T
			for l := range s.K {
				sum += left[l*a.Col] * b.Data[l*b.Row+j]
			}
			row[j] += sum
		}
	}
}

// twoRows adds to a tile that fits the registers of any processor.
func twoRows[T Float](first, second *[4]T, a, b Stack[T], k int) {
	var p0, p1, p2, p3, q0, q1, q2, q3 T
	for l := range k {
		x, y, row := a.Data[l*a.Col], a.Data[l*a.Col+a.Row], (*[4]T)(b.Data[l*b.Row:])
		p0, p1, p2, p3 = p0+x*row[0], p1+x*row[1], p2+x*row[2], p3+x*row[3]
		q0, q1, q2, q3 = q0+y*row[0], q1+y*row[1], q2+y*row[2], q3+y*row[3]
	}
	*first = [4]T{first[0] + p0, first[1] + p1, first[2] + p2, first[3] + p3}
	*second = [4]T{second[0] + q0, second[1] + q1, second[2] + q2, second[3] + q3}
}
