package simd

import (
	"math/bits"
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/native"
	"github.com/nabla-go/nabla/internal/machine/x86"
)

// A Loop is machine code that applies a formula along some slices.
type Loop struct {
	code      *native.Code
	laneBytes int
}

// Run computes n elements. It takes the address of each input and then of each
// output, and reports whether the formula declined any element.
func (l *Loop) Run(operands []unsafe.Pointer, n int) (declined bool) {
	return l.code.Call(unsafe.Pointer(unsafe.SliceData(operands)), n*l.laneBytes) != 0
}

// pointerRegisters hold the addresses of the first operands. The others are read when they are needed.
var pointerRegisters = []x86.Reg{x86.RBX, x86.R8, x86.R11, x86.R12, x86.R13, x86.R15}

// NewLoop compiles a formula. An input that is uniform is one element, which stands for all.
func NewLoop(f x86.Format, uniform []bool, formula func(inputs []Value) (outputs []Value)) (*Loop, error) {
	b, inputs := newBuilder(f), make([]Value, len(uniform))
	for i, is := range uniform {
		in := instruction{op: opLoad, n: int64(i)}
		if is {
			in.op = opUniform
		}
		inputs[i] = b.add(in)
	}
	outputs := formula(inputs)
	list := withStores(b.list, outputs, len(inputs))

	a := &x86.Assembler{Format: f}
	for i, r := range pointerRegisters[:min(len(pointerRegisters), len(inputs)+len(outputs))] {
		a.Integer(x86.MOV, r, native.Arguments.At(8*i))
	}
	body := emitter{Assembler: a, end: x86.TailMask, address: func(in *instruction) x86.Operand { return loopAddress(a, in) }}
	if f.AVX512() {
		body.end = 32
	}
	copies := copiesThatFit(list, int(body.end))
	whole, tail := body, body
	whole.list, tail.list, tail.tail = interleave(list, copies), list, true

	// While a whole round fits, Count holds the last position at which one may start.
	rest, done := a.NewLabel(), a.NewLabel()
	a.Immediate(x86.MOV, position, 0)
	a.Immediate(x86.SUB, native.Count, copies*f.Bytes)
	a.Jump(x86.IfLess, rest)
	round := a.Here()
	if err := whole.emit(); err != nil {
		return nil, err
	}
	a.Immediate(x86.ADD, position, copies*f.Bytes)
	a.Integer(x86.CMP, position, native.Count.Operand())
	a.Jump(x86.IfAtMost, round)

	// From here on it holds the elements that are left.
	a.Mark(rest)
	a.Immediate(x86.ADD, native.Count, copies*f.Bytes)
	a.Integer(x86.SUB, native.Count, position.Operand())
	a.Jump(x86.IfEqual, done)
	a.ShiftRight(native.Count, byte(bits.TrailingZeros(uint(f.LaneBytes()))))
	round = a.Here()
	a.SetTail(liveBits, native.Count)
	if err := tail.emit(); err != nil {
		return nil, err
	}
	a.Immediate(x86.ADD, position, f.Bytes)
	a.Immediate(x86.SUB, native.Count, f.Lanes())
	a.Jump(x86.IfGreater, round)
	a.Mark(done)
	a.Return()
	code, err := native.Load(a.Finish())
	if err != nil {
		return nil, err
	}
	return &Loop{code, f.LaneBytes()}, nil
}

func loopAddress(a *x86.Assembler, in *instruction) x86.Operand {
	base := spare
	if int(in.n) < len(pointerRegisters) {
		base = pointerRegisters[in.n]
	} else {
		a.Integer(x86.MOV, spare, native.Arguments.At(8*int(in.n)))
	}
	if in.op == opUniform {
		return base.At(0)
	}
	return base.At(int(in.variant)*a.Bytes).Plus(position, 1)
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
