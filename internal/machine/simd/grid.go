package simd

import (
	"github.com/nabla-go/nabla/internal/machine/isa"
	"github.com/nabla-go/nabla/internal/machine/native"
)

// A Grid is the layout of a loop over rows of one length, whose inputs are read where they lie.
// So a broadcast input is never spread out in memory. The rows of an output follow each other.
type Grid struct {
	Length int
	// Uniform says of each input whether one element stands for a whole row.
	Uniform []bool
	// Apart has, for the first inputs, the elements from one row to the next. Each later input
	// is like an output, or if it is uniform stays in one place.
	Apart []int
}

// MostApart is how many inputs of a grid may have their own distance between rows.
const MostApart = 5

// The registers of a grid's loop, beside those of the first operands. Count has the rows that are left.
const lastRound = isa.R11

// Fits reports whether rows of the grid's length waste little of a path's vectors.
func (g *Grid) Fits(path native.Path, single bool) bool {
	if path == native.Portable || len(g.Apart) > MostApart {
		return false
	}
	const farthest = 1 << 27 // so that a distance in bytes is an immediate
	for _, apart := range g.Apart {
		if max(apart, -apart) > farthest {
			return false
		}
	}
	lanes := path.Format(single).Lanes()
	return g.Length == lanes || 2*g.Length >= 3*lanes
}

// Compile returns the loop of a formula on a grid that fits. Its Run takes a number of rows, which is at least 1.
// It may compute an element twice, so no output may lie in an input.
func (g *Grid) Compile(path native.Path, single bool, formula Formula) (*Loop, error) {
	a := path.Assembler(path.Format(single))
	b, list := loopBody(a, g.Uniform, formula)
	pointers := pointerRegisters[:MostApart]
	copies := min(copiesThatFit(list, b.Registers), g.Length/b.Lanes())
	round := func(copies int) error {
		e := emitter{Assembler: a, end: isa.Vec(b.Registers), list: interleave(list, copies)}
		e.address = func(in *instruction) isa.Operand { return loopAddress(a, pointers, in) }
		err := e.emit()
		a.AddNumber(position, copies*b.Bytes)
		return err
	}
	rounds, rest := g.Length/(copies*b.Lanes()), g.Length%(copies*b.Lanes())

	a.Enter()
	loadArguments(a, pointers[:min(len(pointers), operandsOf(list))]...)
	a.Set(position, 0)
	row := isa.Here(a)
	if rounds > 1 {
		a.Copy(lastRound, position)
		a.AddNumber(lastRound, (rounds-1)*copies*b.Bytes)
	}
	again := isa.Here(a)
	if err := round(copies); err != nil {
		return nil, err
	}
	if rounds > 1 {
		a.JumpIf(position, isa.IsAtMost, lastRound, again)
	}
	if rest > 0 {
		// The last vectors step back to end with the row, which needs no mask.
		vectors := (rest-1)/b.Lanes() + 1
		a.AddNumber(position, rest*b.LaneBytes()-vectors*b.Bytes)
		if err := round(vectors); err != nil {
			return nil, err
		}
	}
	for i, apart := range g.Apart {
		if !g.Uniform[i] {
			apart -= g.Length // by which the position has moved on
		}
		a.AddNumber(pointers[i], apart*b.LaneBytes())
	}
	a.CountDown(isa.Count, 1, row)
	a.Return()

	code, err := native.Assemble(a)
	if err != nil {
		return nil, err
	}
	return &Loop{code, 1}, nil
}
