package simd

import (
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/isa"
	"github.com/nabla-go/nabla/internal/machine/native"
)

// Float is the type of a lane.
type Float interface{ float64 | float32 }

func isSingle[T Float]() bool { return unsafe.Sizeof(T(0)) == 4 }

var columnSums native.Routine

// AddRows adds one or more rows as long as dst to it, one after another. It reports false if there is no code for that.
func AddRows[T Float](path native.Path, dst, rows []T) (done bool) {
	code := columnSums.For(path, isSingle[T](), writeColumnSums)
	if code == nil {
		return false
	}
	size := int(unsafe.Sizeof(T(0)))
	arguments := struct {
		dst, src        *T
		rowBytes, bytes int
	}{&dst[0], &rows[0], len(dst) * size, len(rows) * size}
	code.Call(unsafe.Pointer(&arguments), len(dst))
	return true
}

// writeColumnSums keeps the totals of some columns in registers while it goes down the rows. Count is the columns that are left.
func writeColumnSums(a isa.Assembler) {
	const dst, src, rowBytes, bytes = isa.R6, isa.R7, isa.R8, isa.R9
	const widest = 8
	f := a.Format()
	loadArguments(a, dst, src, rowBytes, bytes)
	down := func(addRow func()) {
		a.Set(position, 0)
		again := isa.Here(a)
		addRow()
		a.Add(position, rowBytes)
		a.JumpIf(position, isa.IsBelow, bytes, again)
	}
	for totals := isa.Vec(widest); totals > 0; totals /= 2 {
		columns := int(totals) * f.Lanes()
		narrower := a.NewLabel()
		a.JumpIfNumber(isa.Count, isa.IsBelow, columns, narrower)
		again := isa.Here(a)
		for total := range totals {
			a.Load(total, dst.At(int(total)*f.Bytes))
		}
		down(func() {
			for total := range totals {
				a.Vector(isa.Add, total, total, src.At(int(total)*f.Bytes).Plus(position, 1))
			}
		})
		for total := range totals {
			a.Store(dst.At(int(total)*f.Bytes), total)
		}
		a.AddNumber(dst, int(totals)*f.Bytes)
		a.AddNumber(src, int(totals)*f.Bytes)
		a.AddNumber(isa.Count, -columns)
		a.JumpIfNumber(isa.Count, isa.IsAbove, columns-1, again)
		a.Mark(narrower)
	}
	const total, term isa.Vec = 0, 1
	done := a.NewLabel()
	a.JumpIfNumber(isa.Count, isa.Is, 0, done)
	a.SetTail(isa.Count)
	a.LoadTail(total, dst.At(0))
	down(func() {
		a.LoadTail(term, src.At(0).Plus(position, 1))
		a.Vector(isa.Add, total, total, term.Operand())
	})
	a.StoreTail(dst.At(0), total)
	a.Mark(done)
}
