package simd

import (
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/isa"
	"github.com/nabla-go/nabla/internal/machine/native"
)

// Split returns the real and the imaginary parts of the complex numbers in two vectors, in an order that Join undoes.
func Split(first, second Value) (re, im Value) {
	return first.vector(isa.Evens, second), first.vector(isa.Odds, second)
}

// Join undoes Split.
func Join(re, im Value) (first, second Value) {
	return re.vector(isa.ZipLower, im), re.vector(isa.ZipUpper, im)
}

// A PairLoop is machine code that applies a formula along rows, to two vectors of each operand at a time.
type PairLoop struct{ code *native.Code }

// MostPairs is how many inputs and outputs a PairLoop may have together.
const MostPairs = 128

// PairRows is what a PairLoop runs on. Its distances are in bytes.
type PairRows struct {
	// Bytes is the length of a row, which has whole pairs of vectors. The rows of an input follow each other.
	Count, Bytes, OutputsApart int
	// Factors has some numbers for each row in turn, and Scales some for all.
	Factors, Scales unsafe.Pointer
	// Operands has where the inputs start, and then the outputs, which lie apart from those.
	Operands [MostPairs]unsafe.Pointer
}

// NewPairLoop compiles a formula for a path that is not portable. The formula takes both vectors of each of some
// inputs, then the factors and then the scales. It gives both vectors of each output.
func NewPairLoop(path native.Path, single bool, inputs, factors, scales int, formula Formula) (*PairLoop, error) {
	const read, written, rowEnd, rowBytes, skip, factorsAt, scalesAt = isa.R5, isa.R6, isa.R7, isa.R8, isa.R9, isa.R10, isa.R11
	var rows PairRows
	a := path.Assembler(path.Format(single))
	vectors, numbers := 2*inputs, factors+scales
	uniform := make([]bool, vectors+numbers)
	for i := range numbers {
		uniform[vectors+i] = true
	}
	b, list := loopBody(a, uniform, formula)
	inSpare := -1
	operand := func(vector int, position isa.Reg) isa.Operand {
		if vector/2 != inSpare {
			inSpare = vector / 2
			a.LoadInteger(isa.Spare, isa.Arguments.At(int(unsafe.Offsetof(rows.Operands))+8*inSpare))
		}
		return isa.Spare.At(vector%2*b.Bytes).Plus(position, 1)
	}
	body := emitter{Assembler: a, end: isa.Vec(b.Registers), list: list}
	body.address = func(in *instruction) isa.Operand {
		switch n := int(in.n); {
		case n < vectors:
			return operand(n, read)
		case n < vectors+factors:
			return factorsAt.At((n - vectors) * b.LaneBytes())
		case n < vectors+numbers:
			return scalesAt.At((n - vectors - factors) * b.LaneBytes())
		default:
			return operand(n-numbers, written)
		}
	}

	a.Enter()
	loadArguments(a, isa.Count, rowBytes, skip, factorsAt, scalesAt)
	a.Subtract(skip, rowBytes)
	a.Set(read, 0)
	a.Set(written, 0)
	a.Set(rowEnd, 0)
	row := isa.Here(a)
	a.Add(rowEnd, rowBytes)
	again := isa.Here(a)
	if err := body.emit(); err != nil {
		return nil, err
	}
	a.AddNumber(read, 2*b.Bytes)
	a.AddNumber(written, 2*b.Bytes)
	a.JumpIf(read, isa.IsBelow, rowEnd, again)
	a.Add(written, skip)
	a.AddNumber(factorsAt, factors*b.LaneBytes())
	a.CountDown(isa.Count, 1, row)
	a.Return()

	code, err := native.Assemble(a)
	if err != nil {
		return nil, err
	}
	return &PairLoop{code}, nil
}

// Run does at least one row.
func (l *PairLoop) Run(rows *PairRows) { l.code.Call(unsafe.Pointer(rows), 0) }
