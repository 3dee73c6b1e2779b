package simd

import (
	"sync"
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/native"
	"github.com/nabla-go/nabla/internal/machine/x86"
)

// A Reduction is what a Fold does with a row.
type Reduction uint8

// The reductions.
const (
	Sum Reduction = iota
	Greatest
	Least
	Dot
	numReductions
)

var foldOps = [...]x86.VectorOp{Sum: x86.Add, Greatest: x86.Max, Least: x86.Min, Dot: x86.Mul}

// A Fold is machine code that reduces each of some rows to one number.
type Fold struct {
	code      *native.Code
	laneBytes int
	// Shortest is the fewest elements that a row may have.
	Shortest int
}

type foldArguments struct {
	dst, src       unsafe.Pointer
	rows, rowBytes int
	weights        unsafe.Pointer
}

// Run folds one or more rows that follow each other. A least or greatest declines if it meets NaN.
func (f *Fold) Run(dst, src unsafe.Pointer, rows, length int) (declined bool) {
	return f.Dots(dst, src, nil, rows, length)
}

// Dots is Run for the fold of Dot, which sums the products of a row of any length with some weights.
func (f *Fold) Dots(dst, src, weights unsafe.Pointer, rows, length int) (declined bool) {
	arguments := foldArguments{dst, src, rows, length * f.laneBytes, weights}
	return f.code.Call(unsafe.Pointer(&arguments), length&(f.Shortest-1)) != 0
}

var folds [native.NumPaths][2][numReductions]struct {
	once sync.Once
	fold *Fold
}

// FoldOf returns the fold of a reduction, or nil if there is none to be had.
func FoldOf(path native.Path, single bool, by Reduction) *Fold {
	if path == native.Portable {
		return nil
	}
	kept := &folds[path][width(single)][by]
	kept.once.Do(func() { kept.fold = newFold(path.Format(single), foldOps[by]) })
	return kept.fold
}

func newFold(f x86.Format, by x86.VectorOp) *Fold {
	const (
		dst, src, rows, rowBytes, weights, last = x86.RBX, x86.R8, x86.R11, x86.R12, x86.R13, x86.R15
		totals, element, weight, nans           = 4, x86.Vec(4), x86.Vec(5), x86.Vec(6)
	)
	a, op := &x86.Assembler{Format: f}, by
	if by == x86.Mul {
		op = x86.Add
	}
	for i, r := range []x86.Reg{dst, src, rows, rowBytes, weights} {
		a.Integer(x86.MOV, r, native.Arguments.At(8*i))
	}
	a.SetTail(liveBits, native.Count)
	a.Vector(x86.Xor, nans, nans, nans.Operand())
	take := func(total x86.Vec, from x86.Operand) {
		switch by {
		case x86.Add:
			a.Vector(op, total, total, from)
			return
		case x86.Mul:
			a.MulAdd(x86.XTimesYPlusDst, total, weight, from)
			return
		}
		a.Load(element, from)
		a.Vector(op, total, total, element.Operand())
		a.Compare(x86.Unordered, element, element, element.Operand())
		a.Vector(x86.Or, nans, nans, element.Operand())
	}
	rounds := func(width x86.Vec) {
		done := a.NewLabel()
		a.Integer(x86.LEA, last, rowBytes.At(-int(width)*f.Bytes))
		a.Integer(x86.CMP, position, last.Operand())
		a.Jump(x86.IfGreater, done)
		round := a.Here()
		for total := range width {
			if by == x86.Mul {
				a.Load(weight, weights.At(int(total)*f.Bytes).Plus(position, 1))
			}
			take(total, src.At(int(total)*f.Bytes).Plus(position, 1))
		}
		a.Immediate(x86.ADD, position, int(width)*f.Bytes)
		a.Integer(x86.CMP, position, last.Operand())
		a.Jump(x86.IfAtMost, round)
		a.Mark(done)
	}

	row := a.Here()
	for total := range x86.Vec(totals) {
		if op == x86.Add {
			a.Vector(x86.Xor, total, total, total.Operand())
		} else {
			a.Load(total, src.At(0))
		}
	}
	a.Immediate(x86.MOV, position, 0)
	rounds(totals)
	rounds(1)
	if by == x86.Mul {
		a.LoadTail(weight, weights.At(0).Plus(position, 1))
	}
	if op == x86.Add {
		a.LoadTail(element, src.At(0).Plus(position, 1))
		take(1, element.Operand())
	} else {
		take(1, src.At(-f.Bytes).Plus(rowBytes, 1)) // an element may count twice
	}
	a.Vector(op, 0, 0, x86.Vec(1).Operand())
	a.Vector(op, 2, 2, x86.Vec(3).Operand())
	a.Vector(op, 0, 0, x86.Vec(2).Operand())
	for bytes := f.Bytes; bytes > f.LaneBytes(); bytes /= 2 {
		a.UpperHalf(1, 0, bytes)
		a.Vector(op, 0, 0, x86.Vec(1).Operand())
	}
	a.Format = x86.Format{Bytes: 16, Single: f.Single, Scalar: true}
	a.Store(dst.At(0), 0)
	a.Format = f
	a.Immediate(x86.ADD, dst, f.LaneBytes())
	a.Integer(x86.ADD, src, rowBytes.Operand())
	a.Immediate(x86.SUB, rows, 1)
	a.Jump(x86.IfGreater, row)
	a.SignBits(native.Result, nans)
	a.Return()
	code, err := native.Load(a.Finish())
	if err != nil {
		return nil
	}
	return &Fold{code, f.LaneBytes(), f.Lanes()}
}
