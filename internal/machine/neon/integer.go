package neon

import (
	"math/bits"

	"github.com/nabla-go/nabla/internal/machine/isa"
)

// The opcodes of integer instructions, and the bits that vary them.
const (
	add            = 0x8b000000
	subtract       = 0xcb000000
	or             = 0xaa000000
	shiftLeft      = 0x9ac02000
	addNumber      = 0x91000000
	subtractNumber = 0xd1000000
	setNumber      = 0xd2800000
	setSecondHalf  = 0xf2a00000 // bits 16 to 31

	setsFlags = 1 << 29
	times4096 = 1 << 22
)

// withNumber emits an instruction that has an n from 0 to 4,095.
func (a *assembler) withNumber(opcode uint32, dst, x isa.Reg, n int) {
	a.emit(opcode | uint32(n)<<10 | uint32(x)<<5 | uint32(dst))
}

// offsetOf emits dst = x + n, for an n of 32 bits. x is not the temporary register.
func (a *assembler) offsetOf(dst, x isa.Reg, n int) {
	small, large := uint32(addNumber), uint32(add)
	if n < 0 {
		small, large = subtractNumber, subtract
		n = -n
	}
	switch {
	case n < 1<<12:
		a.withNumber(small, dst, x, n)
	case n < 1<<24 && n&0xfff == 0:
		a.withNumber(small|times4096, dst, x, n>>12)
	default:
		a.emit(setNumber | uint32(n&0xffff)<<5 | temporary)
		a.emit(setSecondHalf | uint32(n>>16)<<5 | temporary)
		three(a, large, dst, x, temporary)
	}
}

func (a *assembler) Set(dst isa.Reg, n int) {
	a.forget()
	a.emit(setNumber | uint32(n)<<5 | uint32(dst))
}

func (a *assembler) between(opcode uint32, dst, x, y isa.Reg) {
	a.forget()
	three(a, opcode, dst, x, y)
}

func (a *assembler) Copy(dst, src isa.Reg)     { a.between(or, dst, zero, src) }
func (a *assembler) Add(dst, src isa.Reg)      { a.between(add, dst, dst, src) }
func (a *assembler) Subtract(dst, src isa.Reg) { a.between(subtract, dst, dst, src) }

func (a *assembler) AddNumber(dst isa.Reg, n int) {
	a.forget()
	a.offsetOf(dst, dst, n)
}

func (a *assembler) ShiftRight(dst isa.Reg, bits int) { a.between(0xd340fc00, dst, dst, isa.Reg(bits)) }

func (a *assembler) LoadInteger(dst isa.Reg, from isa.Operand) {
	a.access(0xf9400000, uint8(dst), from, 8)
	a.forget()
}

func (a *assembler) Prefetch(at isa.Operand) { a.access(0xf9800000, 0, at, 8) }

// base returns the register from which an operand's offset counts.
func (a *assembler) base(o isa.Operand) isa.Reg {
	switch {
	case o.Kind == isa.AmongConstants:
		return constants
	case o.Scale == 0:
		return o.Base
	}
	// The copies in an unrolled loop differ only in their offsets.
	if sum := o.Base.At(0).Plus(o.Index, o.Scale); sum != a.sum {
		three(a, add|uint32(bits.TrailingZeros8(o.Scale))<<10, indexed, o.Base, o.Index)
		a.sum = sum
	}
	return indexed
}

// address returns a register that has the whole address of an operand.
func (a *assembler) address(o isa.Operand) isa.Reg {
	if o.Offset == 0 {
		return a.base(o)
	}
	a.offsetOf(temporary, a.base(o), int(o.Offset))
	return temporary
}

// access emits a load or store of some bytes, whose offset counts in that unit.
func (a *assembler) access(opcode uint32, register uint8, o isa.Operand, bytes int) {
	offset := int(o.Offset)
	if offset >= 0 && offset%bytes == 0 && offset/bytes < 1<<12 {
		a.withNumber(opcode, isa.Reg(register), a.base(o), offset/bytes)
	} else {
		a.withNumber(opcode, isa.Reg(register), a.address(o), 0)
	}
}
