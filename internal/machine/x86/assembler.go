// Package x86 encodes the instructions of package isa for amd64, with AVX2 or AVX-512.
package x86

import (
	"encoding/binary"

	"github.com/nabla-go/nabla/internal/machine/isa"
)

// The numbers of the general-purpose registers that are used.
const (
	rax, rcx, rdx, rbx, rsi, rdi    = 0, 1, 2, 3, 6, 7
	r8, r9, r10, r11, r12, r13, r15 = 8, 9, 10, 11, 12, 13, 15
)

// registers leaves out RSP, RBP and R14, which are Go's, and tailBits.
var registers = [isa.NumRegs]byte{
	isa.Arguments: rdi, isa.Count: rdx, isa.Scratch: rsi, isa.Result: r10, isa.Spare: rax,
	rcx, rbx, r8, r11, r12, r13, r15,
}

// tailBits has a one for each lane in the tail.
const tailBits = r9

type assembler struct {
	isa.Text
	format     isa.Format
	references []reference
}

// New returns an assembler. A format of 64 bytes is AVX-512's, and a smaller one AVX2's.
func New(f isa.Format) isa.Assembler { return &assembler{format: f} }

func (a *assembler) Format() isa.Format { return a.format }

func (a *assembler) avx512() bool { return a.format.Bytes == 64 }

func (a *assembler) Traits() isa.Traits {
	switch {
	case a.avx512():
		return isa.Traits{Registers: 32, EveryLane: true, Scales: true, AnyFMA: true}
	case a.format.Scalar:
		return isa.Traits{Registers: 16, AnyFMA: true}
	}
	return isa.Traits{Registers: int(tailMask), AnyFMA: true}
}

// A reference is the distance to a label, or else to a constant. It lies at some
// place in the code, and counts from the end of its instruction.
type reference struct {
	label    isa.Label
	constant int32
	at, end  int32
}

func (a *assembler) Finish() ([]byte, error) {
	constants := a.Join()
	for _, r := range a.references {
		goal := constants + r.constant
		if r.label != 0 {
			var err error
			if goal, err = a.Place(r.label); err != nil {
				return nil, err
			}
		}
		binary.LittleEndian.PutUint32(a.Code[r.at:], uint32(goal-r.end))
	}
	return a.Code, nil
}

func (a *assembler) emit(bytes ...byte) { a.Code = append(a.Code, bytes...) }

func (a *assembler) emit32(x int32) { a.Code = binary.LittleEndian.AppendUint32(a.Code, uint32(x)) }

func (a *assembler) refer(r reference, bytesAfter int) {
	r.at = int32(len(a.Code))
	r.end = r.at + 4 + int32(bytesAfter)
	a.references = append(a.references, r)
	a.emit32(0)
}

// numbered returns the operand that is the register of a number, of whichever kind the instruction takes.
func numbered(number byte) isa.Operand { return isa.Vec(number).Operand() }

// numbers returns those of an operand's index and base. A register counts as a base.
func numbers(o isa.Operand) (index, base byte) {
	switch {
	case o.Kind == isa.InRegister:
		return 0, byte(o.Vec)
	case o.Kind == isa.AmongConstants:
		return 0, 0
	case o.Scale == 0:
		return 0, registers[o.Base]
	}
	return registers[o.Index], registers[o.Base]
}

// extensions returns the fourth bits of an operand's index and base.
func extensions(o isa.Operand) (x, b byte) {
	index, base := numbers(o)
	return index >> 3, base >> 3 & 1
}

// operands ends an instruction. A short displacement counts in units of some bytes.
func (a *assembler) operands(reg byte, rm isa.Operand, unit int32, immediate ...byte) {
	const direct, relative = 0xc0, 5
	reg = reg & 7 << 3
	switch rm.Kind {
	case isa.InRegister:
		a.emit(direct | reg | byte(rm.Vec)&7)
	case isa.AmongConstants:
		a.emit(reg | relative)
		a.refer(reference{constant: rm.Offset}, len(immediate))
	default:
		a.address(reg, rm, unit)
	}
	a.emit(immediate...)
}

func (a *assembler) address(reg byte, rm isa.Operand, unit int32) {
	const (
		viaIndex, needsOffset             = 4, 5 // what these low bits of a base mean
		noOffset, shortOffset, longOffset = 0x00, 0x40, 0x80
	)
	index, base := numbers(rm)
	base &= 7
	short := rm.Offset / unit
	mode := byte(longOffset)
	if rm.Offset == 0 && base != needsOffset {
		mode = noOffset
	} else if rm.Offset%unit == 0 && short == int32(int8(short)) {
		mode = shortOffset
	}
	switch {
	case rm.Scale != 0:
		scale := [...]byte{2: 0x40, 4: 0x80, 8: 0xc0}[rm.Scale]
		a.emit(mode|reg|viaIndex, scale|index&7<<3|base)
	case base == viaIndex:
		a.emit(mode|reg|viaIndex, viaIndex<<3|base)
	default:
		a.emit(mode | reg | base)
	}
	switch mode {
	case shortOffset:
		a.emit(byte(short))
	case longOffset:
		a.emit32(rm.Offset)
	}
}
