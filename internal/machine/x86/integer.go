package x86

import "github.com/nabla-go/nabla/internal/machine/isa"

// The opcodes of dst = dst op src.
const (
	add      = 0x03
	or       = 0x0b
	and      = 0x23
	subtract = 0x2b
	compare  = 0x3b
	move     = 0x8b
)

func (a *assembler) integer(opcode, reg byte, rm isa.Operand) {
	x, b := extensions(rm)
	a.emit(0x48|reg>>3<<2|x<<1|b, opcode)
	a.operands(reg, rm, 1)
}

// immediate emits dst = dst op n.
func (a *assembler) immediate(opcode, dst byte, n int) {
	switch {
	case opcode == move:
		a.integer(0xc7, 0, numbered(dst))
		a.emit32(int32(n))
	case n == int(int8(n)):
		a.integer(0x83, opcode>>3, numbered(dst))
		a.emit(byte(n))
	default:
		a.integer(0x81, opcode>>3, numbered(dst))
		a.emit32(int32(n))
	}
}

func (a *assembler) between(opcode byte, dst, src isa.Reg) {
	a.integer(opcode, registers[dst], numbered(registers[src]))
}

func (a *assembler) Set(dst isa.Reg, n int)       { a.immediate(move, registers[dst], n) }
func (a *assembler) AddNumber(dst isa.Reg, n int) { a.immediate(add, registers[dst], n) }
func (a *assembler) Copy(dst, src isa.Reg)        { a.between(move, dst, src) }
func (a *assembler) Add(dst, src isa.Reg)         { a.between(add, dst, src) }
func (a *assembler) Subtract(dst, src isa.Reg)    { a.between(subtract, dst, src) }

func (a *assembler) LoadInteger(dst isa.Reg, from isa.Operand) { a.integer(move, registers[dst], from) }

func (a *assembler) ShiftRight(dst isa.Reg, bits int) {
	a.integer(0xc1, 5, numbered(registers[dst]))
	a.emit(byte(bits))
}

func (a *assembler) Prefetch(at isa.Operand) {
	x, b := extensions(at)
	a.emit(0x40|x<<1|b, 0x0f, 0x18)
	a.operands(1, at, 1)
}

var conditions = [...]byte{isa.Is: 0x84, isa.IsBelow: 0x8c, isa.IsAtMost: 0x8e, isa.IsAbove: 0x8f}

func (a *assembler) jump(c isa.Condition, to isa.Label) {
	a.emit(0x0f, conditions[c])
	a.refer(reference{label: to}, 0)
}

func (a *assembler) JumpIf(x isa.Reg, c isa.Condition, y isa.Reg, to isa.Label) {
	a.between(compare, x, y)
	a.jump(c, to)
}

func (a *assembler) JumpIfNumber(x isa.Reg, c isa.Condition, y int, to isa.Label) {
	a.immediate(compare, registers[x], y)
	a.jump(c, to)
}

func (a *assembler) CountDown(x isa.Reg, n int, to isa.Label) {
	a.immediate(subtract, registers[x], n)
	a.jump(isa.IsAbove, to)
}

func (a *assembler) Enter() {
	if a.format.Scalar {
		a.immediate(move, tailBits, 1)
	}
}

func (a *assembler) Call(to isa.Label) {
	a.emit(0xe8)
	a.refer(reference{label: to}, 0)
}

func (a *assembler) Return() { a.emit(0xc3) }
