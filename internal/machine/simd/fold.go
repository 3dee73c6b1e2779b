package simd

import (
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/isa"
	"github.com/nabla-go/nabla/internal/machine/native"
)

// A Reduction is what a Fold does with a row.
type Reduction uint8

// The reductions.
const (
	Sum Reduction = iota
	Greatest
	Least
	Dot // sums the products with some weights
	numReductions
)

// A Fold is machine code that reduces each of some rows of one length to a number.
type Fold struct {
	code           *native.Code
	rowBytes, tail int
}

type foldArguments struct {
	dst, src, weights     unsafe.Pointer
	rows, rowBytes, apart int
}

// mostTotals is how many running totals a long row has, so that one hides another's latency.
const mostTotals = 4

var folds [numReductions][mostTotals + 1]native.Routine

// FoldOf returns the fold of rows of a length, if there is one to be had.
func FoldOf(path native.Path, single bool, by Reduction, length int) (f Fold, ok bool) {
	format := path.Format(single)
	if path == native.Portable || (length < format.Lanes() && (by == Greatest || by == Least)) {
		return Fold{}, false
	}
	totals := mostTotals
	if length < 2*mostTotals*format.Lanes() {
		totals = 1
	}
	code := folds[by][totals].For(path, single, func(a isa.Assembler) { foldWriter{a, by}.write(isa.Vec(totals)) })
	return Fold{code, length * format.LaneBytes(), length & (format.Lanes() - 1)}, code != nil
}

// Run folds one or more rows that follow each other. A least or greatest declines if it meets NaN.
func (f Fold) Run(dst, src unsafe.Pointer, rows int) (declined bool) {
	return f.Dots(dst, src, nil, rows, f.rowBytes)
}

// Dots is Run for the fold of Dot, whose rows are some bytes apart.
func (f Fold) Dots(dst, src, weights unsafe.Pointer, rows, apart int) (declined bool) {
	arguments := foldArguments{dst, src, weights, rows, f.rowBytes, apart}
	return f.code.Call(unsafe.Pointer(&arguments), f.tail) != 0
}

// The registers of a fold. Its totals are the first vectors.
const (
	foldDst, foldSrc, foldWeights     = isa.R6, isa.R7, isa.R8
	foldRows, foldRowBytes, foldApart = isa.R9, isa.R10, isa.R11
	foldLast                          = isa.Spare

	element, weight, nans isa.Vec = mostTotals, mostTotals + 1, mostTotals + 2
)

// loadArguments reads the first fields of a routine's arguments, which have eight bytes each.
func loadArguments(a isa.Assembler, registers ...isa.Reg) {
	for i, r := range registers {
		a.LoadInteger(r, isa.Arguments.At(8*i))
	}
}

type foldWriter struct {
	isa.Assembler
	by Reduction
}

func (w foldWriter) op() isa.Op {
	return [...]isa.Op{Sum: isa.Add, Greatest: isa.Max, Least: isa.Min, Dot: isa.Add}[w.by]
}

func (w foldWriter) write(totals isa.Vec) {
	f := w.Format()
	loadArguments(w, foldDst, foldSrc, foldWeights, foldRows, foldRowBytes, foldApart)
	w.SetTail(isa.Count)
	w.Vector(isa.Xor, nans, nans, nans.Operand())

	row := isa.Here(w)
	for total := range totals {
		if w.op() == isa.Add {
			w.Vector(isa.Xor, total, total, total.Operand())
		} else {
			w.Load(total, foldSrc.At(0))
		}
	}
	w.Set(position, 0)
	if totals > 1 {
		w.rounds(totals)
	}
	w.rounds(1)
	w.tail(totals - 1)
	for half := totals / 2; half > 0; half /= 2 {
		for total := range half {
			w.Vector(w.op(), total, total, (total + half).Operand())
		}
	}
	for bytes := f.Bytes; bytes > f.LaneBytes(); bytes /= 2 {
		w.UpperHalf(1, 0, bytes)
		w.Vector(w.op(), 0, 0, isa.Vec(1).Operand())
	}
	w.StoreBytes(foldDst.At(0), 0, f.LaneBytes())
	w.AddNumber(foldDst, f.LaneBytes())
	w.Add(foldSrc, foldApart)
	w.CountDown(foldRows, 1, row)
	w.Report(nans, false)
}

// rounds takes in a vector for each of some totals, for as long as the row has them.
func (w foldWriter) rounds(totals isa.Vec) {
	bytes := w.Format().Bytes
	done := w.NewLabel()
	w.Copy(foldLast, foldRowBytes)
	w.AddNumber(foldLast, -int(totals)*bytes)
	w.JumpIf(position, isa.IsAbove, foldLast, done)
	again := isa.Here(w)
	for total := range totals {
		if w.by == Dot {
			w.Load(weight, foldWeights.At(int(total)*bytes).Plus(position, 1))
		}
		w.take(total, foldSrc.At(int(total)*bytes).Plus(position, 1))
	}
	w.AddNumber(position, int(totals)*bytes)
	w.JumpIf(position, isa.IsAtMost, foldLast, again)
	w.Mark(done)
}

// tail takes in the end of the row, which is shorter than a vector.
func (w foldWriter) tail(total isa.Vec) {
	done := w.NewLabel()
	w.JumpIfNumber(isa.Count, isa.Is, 0, done)
	if w.by == Dot {
		w.LoadTail(weight, foldWeights.At(0).Plus(position, 1))
	}
	if w.op() == isa.Add {
		w.LoadTail(element, foldSrc.At(0).Plus(position, 1))
		w.take(total, element.Operand())
	} else {
		// An element may count twice.
		w.take(total, foldSrc.At(-w.Format().Bytes).Plus(foldRowBytes, 1))
	}
	w.Mark(done)
}

func (w foldWriter) take(total isa.Vec, from isa.Operand) {
	switch w.by {
	case Sum:
		w.Vector(isa.Add, total, total, from)
	case Dot:
		w.MulAdd(isa.XTimesYPlusDst, isa.BothAdded, total, weight, from)
	default:
		w.Load(element, from)
		w.Vector(w.op(), total, total, element.Operand())
		w.Compare(Unordered, element, element, element.Operand())
		w.Vector(isa.Or, nans, nans, element.Operand())
	}
}
