package simd

import "github.com/nabla-go/nabla/internal/machine/native"

// Round returns the bytes of code in one turn of a formula's loop, and how many elements that does.
func Round(path native.Path, single bool, inputs int, formula Formula) (codeBytes, elements int, err error) {
	turn, err := writeLoop(path.Assembler(path.Format(single)), make([]bool, inputs), formula)
	return turn.codeBytes, turn.elements, err
}
