package gemm

import (
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/isa"
)

// arguments is what the routine of a tile is called with. Its steps are in bytes.
type arguments struct {
	a, b, c                   unsafe.Pointer
	aRow, aCol, bRow, cRow, k int
	mode                      Mode
}

// The integer registers of that routine. Count first has the lanes in the last vector of a row.
const (
	upperRows = isa.Spare // of A: the first three
	lowerRows = isa.R5
	rowOfB    = isa.R6
	rowOfC    = isa.R7
	aRowStep  = isa.R8
	aColStep  = isa.R9
	bRowStep  = isa.R10
	termsLeft = isa.R11
	cRowStep  = isa.Count
)

// A tileWriter writes the routine that keeps a tile of C in registers while it runs through k terms.
type tileWriter struct {
	isa.Assembler
	rows, vectors int
	partial       bool // the last vector of a row is not whole
}

// vectorsThatFit returns the width of a tile that leaves registers for a row of B and an element of A.
func vectorsThatFit(registers int) int { return (registers - 1) / (tileRows + 1) }

func (w tileWriter) total(i, j int) isa.Vec { return isa.Vec(i*w.vectors + j) }
func (w tileWriter) ofA() isa.Vec           { return w.total(w.rows, 0) }
func (w tileWriter) ofB(j int) isa.Vec      { return w.ofA() + 1 + isa.Vec(j) }

func (w tileWriter) argument(dst isa.Reg, offset uintptr) {
	w.LoadInteger(dst, isa.Arguments.At(int(offset)))
}

// sumTerms leaves the products in the totals. There may be no terms.
func (w tileWriter) sumTerms() {
	var args arguments
	if w.partial {
		w.SetTail(isa.Count)
	}
	w.argument(upperRows, unsafe.Offsetof(args.a))
	w.argument(rowOfB, unsafe.Offsetof(args.b))
	w.argument(aRowStep, unsafe.Offsetof(args.aRow))
	w.argument(aColStep, unsafe.Offsetof(args.aCol))
	w.argument(bRowStep, unsafe.Offsetof(args.bRow))
	w.argument(cRowStep, unsafe.Offsetof(args.cRow))
	w.argument(termsLeft, unsafe.Offsetof(args.k))
	w.Copy(lowerRows, upperRows)
	for range 3 {
		w.Add(lowerRows, aRowStep)
	}
	w.eachOfC(func(total isa.Vec, j int) {
		w.Vector(isa.Xor, total, total, total.Operand())
		w.Prefetch(rowOfC.At(j * w.Format().Bytes))
	})

	done := w.NewLabel()
	w.JumpIfNumber(termsLeft, isa.Is, 0, done)
	again := isa.Here(w)
	w.term()
	w.CountDown(termsLeft, 1, again)
	w.Mark(done)
}

// writeSubstitution writes the routine that takes the products from a tile, and
// then solves with the lower triangle that follows the terms in A.
func (w tileWriter) writeSubstitution() {
	w.sumTerms()
	w.combine(isa.Sub)
	for solved := range w.rows {
		w.Broadcast(w.ofA(), w.elementOfA(solved))
		for j := range w.vectors {
			w.Vector(isa.Div, w.total(solved, j), w.total(solved, j), w.ofA().Operand())
		}
		for i := solved + 1; i < w.rows; i++ {
			w.Broadcast(w.ofA(), w.elementOfA(i))
			for j := range w.vectors {
				w.MulAdd(isa.XTimesYPlusDst, isa.MinusProduct, w.total(i, j), w.ofA(), w.total(solved, j).Operand())
			}
		}
		w.Add(upperRows, aColStep)
		w.Add(lowerRows, aColStep)
	}
	w.eachOfC(w.store)
}

func (w tileWriter) write() {
	w.sumTerms()
	const mode = termsLeft
	subtract, store := w.NewLabel(), w.NewLabel()
	w.argument(mode, unsafe.Offsetof(arguments{}.mode))
	w.JumpIfNumber(mode, isa.Is, int(Set), store)
	w.JumpIfNumber(mode, isa.Is, int(Subtract), subtract)
	w.combine(isa.Add)
	w.JumpIfNumber(mode, isa.Is, int(Add), store)
	w.Mark(subtract)
	w.combine(isa.Sub)
	w.Mark(store)
	w.eachOfC(w.store)
}

// term adds the product of a column of A and a row of B.
func (w tileWriter) term() {
	for j := 0; j < w.vectors && w.rows > 1; j++ {
		w.load(w.ofB(j), rowOfB, j)
	}
	for i := range w.rows {
		w.Broadcast(w.ofA(), w.elementOfA(i))
		for j := range w.vectors {
			factor := w.ofB(j)
			if w.rows == 1 { // each vector of B is used once, so one register serves all
				factor = w.ofB(0)
				w.load(factor, rowOfB, j)
			}
			w.MulAdd(isa.XTimesYPlusDst, isa.BothAdded, w.total(i, j), w.ofA(), factor.Operand())
		}
	}
	w.Add(upperRows, aColStep)
	w.Add(lowerRows, aColStep)
	w.Add(rowOfB, bRowStep)
}

// elementOfA returns that of a row in the present column.
func (w tileWriter) elementOfA(row int) isa.Operand {
	element := []isa.Reg{upperRows, lowerRows}[row/3].At(0)
	if row%3 > 0 {
		return element.Plus(aRowStep, uint8(row%3))
	}
	return element
}

// combine makes each total C op total.
func (w tileWriter) combine(op isa.Op) {
	w.eachOfC(func(total isa.Vec, j int) {
		w.load(w.ofA(), rowOfC, j)
		w.Vector(op, total, w.ofA(), total.Operand())
	})
}

// eachOfC visits the totals, with rowOfC at the row of each.
func (w tileWriter) eachOfC(visit func(total isa.Vec, j int)) {
	w.argument(rowOfC, unsafe.Offsetof(arguments{}.c))
	for i := range w.rows {
		for j := range w.vectors {
			visit(w.total(i, j), j)
		}
		w.Add(rowOfC, cRowStep)
	}
}

func (w tileWriter) isTail(j int) bool { return w.partial && j == w.vectors-1 }

func (w tileWriter) load(dst isa.Vec, row isa.Reg, j int) {
	if w.isTail(j) {
		w.LoadTail(dst, row.At(j*w.Format().Bytes))
	} else {
		w.Load(dst, row.At(j*w.Format().Bytes))
	}
}

func (w tileWriter) store(total isa.Vec, j int) {
	if w.isTail(j) {
		w.StoreTail(rowOfC.At(j*w.Format().Bytes), total)
	} else {
		w.Store(rowOfC.At(j*w.Format().Bytes), total)
	}
}
