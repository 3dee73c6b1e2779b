package blocklog

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// This file says what each sweep does for one block. The rules come from the op table.

// A channel is an array with a number for each slot.
type channel int

const (
	values channel = iota
	tangents
	adjoints
	curvatures // the tangents of the adjoints
	// marks are NaN where a tangent or an adjoint is there at all, and 0 where it is absent.
	marks

	channelCount
)

// A pass is one kind of sweep. Going forward it sets channels at a block's
// outputs, and going backward it adds to them at the block's traced inputs.
type pass struct {
	index    int
	backward bool
	// It reads the values of the inputs, and these channels.
	atInputs, atOutputs []channel
	writes              []channel
	// rule returns what is written, for each channel. An input that is not traced has Absent in all that it is given.
	rule func(block *recipe, x []ir.Value, atInputs, atOutputs [][]ir.Value) [][]ir.Value
}

const passCount = 6

var (
	// valuePass follows the recorded path with other numbers.
	valuePass = &pass{
		index: 0, writes: []channel{values},
		rule: func(block *recipe, x []ir.Value, _, _ [][]ir.Value) [][]ir.Value { return [][]ir.Value{block.apply(x)} },
	}
	tangentPass = &pass{
		index: 1, atInputs: []channel{tangents}, writes: []channel{tangents},
		rule: func(block *recipe, x []ir.Value, in, _ [][]ir.Value) [][]ir.Value {
			_, dy := derive.Push(programOf(x, block.apply), x, in[0])
			return [][]ir.Value{dy}
		},
	}
	adjointPass = &pass{
		index: 2, backward: true, atOutputs: []channel{adjoints}, writes: []channel{adjoints},
		rule: func(block *recipe, x []ir.Value, _, out [][]ir.Value) [][]ir.Value {
			_, dx := derive.Pull(programOf(x, block.apply), x, out[0], block.traced)
			return [][]ir.Value{dx}
		},
	}
	curvaturePass = &pass{
		index: 3, backward: true, atInputs: []channel{tangents}, atOutputs: []channel{adjoints, curvatures},
		writes: []channel{adjoints, curvatures},
		rule: func(block *recipe, x []ir.Value, in, out [][]ir.Value) [][]ir.Value {
			operands := slices.Concat(x, out[0])
			pull := pullProgram(programOf(x, block.apply), block.traced)
			dx, ddx := derive.Push(pull, operands, slices.Concat(in[0], out[1]))
			return [][]ir.Value{dx, ddx}
		},
	}

	// The careful passes tell an absent derivative from one that is 0, so that what does not
	// move, or is not used, adds no NaN. A NaN passes wherever a derivative does.

	carefulTangentPass = &pass{
		index: 4, atInputs: []channel{tangents, marks}, writes: []channel{tangents, marks},
		rule: func(block *recipe, x []ir.Value, in, _ [][]ir.Value) [][]ir.Value {
			operands := slices.Concat(x, x, orZeros(in[1]))
			masked := programOf(operands, func(v []ir.Value) []ir.Value {
				return block.apply(held(v[:len(x)], v[len(x):2*len(x)], v[2*len(x):]))
			})
			_, dy := derive.Push(masked, operands, in[0])
			_, moves := derive.Push(masked, operands, in[1])
			return [][]ir.Value{dy, moves}
		},
	}
	carefulAdjointPass = &pass{
		index: 5, backward: true, atOutputs: []channel{adjoints, marks}, writes: []channel{adjoints, marks},
		rule: func(block *recipe, x []ir.Value, _, out [][]ir.Value) [][]ir.Value {
			operands := slices.Concat(x, out[1])
			masked := programOf(operands, func(v []ir.Value) []ir.Value {
				zeros := make([]ir.Value, len(block.outputs))
				return held(block.apply(v[:len(x)]), zeros, v[len(x):])
			})
			_, dx := derive.Pull(masked, operands, out[0], block.traced)
			_, used := derive.Pull(masked, operands, out[1], block.traced)
			return [][]ir.Value{dx, used}
		},
	}
)

var present = math.NaN()

// held returns some values, with a constant in place of each whose mark is 0.
func held(x, constants, marks []ir.Value) []ir.Value {
	result := make([]ir.Value, len(x))
	for i, v := range x {
		result[i] = ir.Select(marks[i].IsNaN(), v, constants[i])
	}
	return result
}

func orZeros(derivatives []ir.Value) []ir.Value {
	result := slices.Clone(derivatives)
	for i, v := range result {
		if !v.Present() {
			result[i] = ir.Float(0)
		}
	}
	return result
}

func programOf(like []ir.Value, f func([]ir.Value) []ir.Value) *ir.Program {
	return ir.ProgramOf(ir.TypesOf(like), f)
}

// pullProgram returns the program from p's inputs, and then its outputs' cotangents, to those of all its inputs.
func pullProgram(p *ir.Program, wanted []bool) *ir.Program {
	inputs := p.Types(p.Inputs)
	return ir.ProgramOf(slices.Concat(inputs, p.Types(p.Outputs)), func(v []ir.Value) []ir.Value {
		_, dx := derive.Pull(p, v[:len(inputs)], v[len(inputs):], wanted)
		return zerosLike(dx, inputs)
	})
}

// zerosLike returns a derivative for each type, with zeros for those that are absent.
func zerosLike(derivatives []ir.Value, types []ir.Type) []ir.Value {
	result := make([]ir.Value, len(types))
	for i, t := range types {
		if i < len(derivatives) && derivatives[i].Present() {
			result[i] = derivatives[i]
		} else {
			result[i] = ir.Zeros(t)
		}
	}
	return result
}

// A port is where a number of a block's program is read or written.
type port struct {
	channel channel
	output  bool // or else an input
	index   int
}

// program returns what the pass does for a block, with a port for each input and each output.
func (p *pass) program(block *recipe) (program *ir.Program, reads, writes []port) {
	b := ir.NewBuilder()
	group := func(c channel, output bool, count int) []ir.Value {
		list := slices.Repeat([]ir.Value{ir.Absent}, count)
		for i := range list {
			if output || c == values || block.traced[i] {
				list[i] = b.Input(ir.Type{})
				reads = append(reads, port{c, output, i})
			}
		}
		return list
	}
	x := group(values, false, len(block.traced))
	var atInputs, atOutputs [][]ir.Value
	for _, c := range p.atInputs {
		atInputs = append(atInputs, group(c, false, len(block.traced)))
	}
	for _, c := range p.atOutputs {
		atOutputs = append(atOutputs, group(c, true, len(block.outputs)))
	}
	var results []ir.Value
	for k, written := range p.rule(block, x, atInputs, atOutputs) {
		if !p.backward {
			written = orZeros(written)
		}
		for i, v := range written {
			if v.Present() && (!p.backward || i < len(block.traced) && block.traced[i]) {
				results = append(results, v)
				writes = append(writes, port{p.writes[k], !p.backward, i})
			}
		}
	}
	return b.Finish(results).Simplify(), reads, writes
}
