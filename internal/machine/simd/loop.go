package simd

import (
	"math/bits"
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/isa"
	"github.com/nabla-go/nabla/internal/machine/native"
)

// A Loop is machine code that applies a formula along some slices.
type Loop struct {
	code *native.Code
	unit int // what the code counts for each element, or for each row of a grid
}

// Run computes n elements. It takes the address of each input and then of each
// output, and reports whether the formula declined any element.
func (l *Loop) Run(operands []unsafe.Pointer, n int) (declined bool) {
	return l.code.Call(unsafe.Pointer(unsafe.SliceData(operands)), n*l.unit) != 0
}

// pointerRegisters hold the addresses of the first operands. The others are read when they are needed.
var pointerRegisters = []isa.Reg{isa.R6, isa.R7, isa.R8, isa.R9, isa.R10, isa.R11}

// A Formula computes some values from others, lane by lane.
type Formula func(inputs []Value) (outputs []Value)

// NewLoop compiles a formula for a path that is not portable. An input that is uniform is one element, which stands for all.
func NewLoop(path native.Path, single bool, uniform []bool, formula Formula) (*Loop, error) {
	a := path.Assembler(path.Format(single))
	if _, err := writeLoop(a, uniform, formula); err != nil {
		return nil, err
	}
	code, err := native.Assemble(a)
	if err != nil {
		return nil, err
	}
	return &Loop{code, a.Format().LaneBytes()}, nil
}

// A round describes one turn of a loop over whole vectors.
type round struct{ codeBytes, elements int }

// loopBody returns the instructions for one register of elements.
func loopBody(a isa.Assembler, uniform []bool, formula Formula) (*builder, []instruction) {
	b := newBuilder(a)
	inputs := make([]Value, len(uniform))
	for i, is := range uniform {
		in := instruction{op: opLoad, n: int64(i)}
		if is {
			in.op = opUniform
		}
		inputs[i] = b.add(in)
	}
	outputs := formula(inputs)
	return b, withStores(b.list, outputs, len(inputs))
}

// operandsOf returns how many inputs and outputs a loop's body has.
func operandsOf(list []instruction) (count int) {
	for _, in := range list {
		if in.op == opLoad || in.op == opUniform || in.op == opStore {
			count++
		}
	}
	return count
}

func writeLoop(a isa.Assembler, uniform []bool, formula Formula) (round, error) {
	b, list := loopBody(a, uniform, formula)
	copies := copiesThatFit(list, b.Registers)
	body := emitter{Assembler: a, end: isa.Vec(b.Registers)}
	body.address = func(in *instruction) isa.Operand { return loopAddress(a, pointerRegisters, in) }

	a.Enter()
	loadArguments(a, pointerRegisters[:min(len(pointerRegisters), operandsOf(list))]...)
	// While a whole round fits, Count holds the last position at which one may start.
	rest := a.NewLabel()
	a.Set(position, 0)
	a.AddNumber(isa.Count, -copies*b.Bytes)
	a.JumpIf(position, isa.IsAbove, isa.Count, rest)
	again := isa.Here(a)
	start := a.Len()
	whole := body
	whole.list = interleave(list, copies)
	if err := whole.emit(); err != nil {
		return round{}, err
	}
	a.AddNumber(position, copies*b.Bytes)
	a.JumpIf(position, isa.IsAtMost, isa.Count, again)
	turn := round{a.Len() - start, copies * b.Lanes()}

	// From here on it holds the elements that are left.
	a.Mark(rest)
	done := a.NewLabel()
	a.AddNumber(isa.Count, copies*b.Bytes)
	a.Subtract(isa.Count, position)
	a.JumpIfNumber(isa.Count, isa.Is, 0, done)
	a.ShiftRight(isa.Count, bits.TrailingZeros(uint(b.LaneBytes())))
	again = isa.Here(a)
	a.SetTail(isa.Count)
	tail := body
	tail.list = list
	tail.tail = true
	if err := tail.emit(); err != nil {
		return round{}, err
	}
	a.AddNumber(position, b.Bytes)
	a.CountDown(isa.Count, b.Lanes(), again)
	a.Mark(done)
	a.Return()
	return turn, nil
}

func loopAddress(a isa.Assembler, pointers []isa.Reg, in *instruction) isa.Operand {
	base := isa.Spare
	if int(in.n) < len(pointers) {
		base = pointers[in.n]
	} else {
		a.LoadInteger(isa.Spare, isa.Arguments.At(8*int(in.n)))
	}
	if in.op == opUniform {
		return base.At(0)
	}
	return base.At(int(in.variant)*a.Format().Bytes).Plus(position, 1)
}

// withStores stores each output as soon as it is computed, which frees its register.
func withStores(list []instruction, outputs []Value, firstOperand int) []instruction {
	stores := map[id][]int{}
	for i, v := range outputs {
		stores[v.id] = append(stores[v.id], firstOperand+i)
	}
	out, moved := make([]instruction, 0, len(list)+len(outputs)), make([]id, len(list))
	for i, in := range list {
		for k, x := range in.x {
			in.x[k] = moved[x]
		}
		moved[i], out = id(len(out)), append(out, in)
		for _, operand := range stores[id(i)] {
			out = append(out, instruction{op: opStore, x: [3]id{moved[i]}, n: int64(operand)})
		}
	}
	return out
}

// copiesThatFit says how many registers of elements a round should work on, so that one hides another's latency.
func copiesThatFit(list []instruction, registers int) int {
	const most, longestRound = 4, 4096
	live, peak := 0, 1
	for i, use := range usages(list) {
		if use.result == never {
			continue
		}
		x := list[i].x
		for k := range x {
			repeated := (k > 0 && x[k] == x[0]) || (k > 1 && x[k] == x[1])
			if list[x[k]].op > opUniform && use.operands[k] == never && !repeated {
				live--
			}
		}
		if op := list[i].op; op > opUniform && op < opStore {
			live++
		}
		peak = max(peak, live)
	}
	copies := most
	for copies > 1 && (copies*peak > registers+registers/4 || copies*len(list) > longestRound) {
		copies /= 2
	}
	return copies
}

// interleave repeats each instruction for some registers of elements.
func interleave(list []instruction, copies int) []instruction {
	out, moved := make([]instruction, 0, copies*len(list)), make([]id, len(list))
	shared := func(x id) bool { return list[x].op == opNumber || list[x].op == opUniform }
	for i, original := range list {
		moved[i] = id(len(out))
		for c := 0; c < copies && (c == 0 || !shared(id(i))); c++ {
			in := original
			for k, x := range original.x {
				if in.x[k] = moved[x]; !shared(x) {
					in.x[k] += id(c)
				}
			}
			if in.op == opLoad || in.op == opStore {
				in.variant = uint8(c)
			}
			out = append(out, in)
		}
	}
	return out
}
