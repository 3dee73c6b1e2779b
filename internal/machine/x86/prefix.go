package x86

import "github.com/nabla-go/nabla/internal/machine/isa"

// An encoding is what tells one vector instruction from the others.
type encoding struct {
	prefix, space, opcode byte
	wide                  bool
	mask                  byte // a mask register, for AVX-512
	zeroing               bool
	unit                  int // the bytes that it reads, if not a register's
}

// The prefixes.
const (
	p66 = 1 + iota
	pF3
	pF2
)

func bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}

// vex emits an instruction of AVX2, on 32 bytes if it is long and otherwise on 16.
func (a *assembler) vex(e encoding, long bool, reg, other byte, rm isa.Operand, immediate ...byte) {
	x, b := extensions(rm)
	last := ^other&15<<3 | bit(long)<<2 | e.prefix
	if x == 0 && b == 0 && e.space == 1 && !e.wide {
		a.emit(0xc5, ^reg&8<<4|last, e.opcode)
	} else {
		a.emit(0xc4, ^reg&8<<4|(x^1)<<6|(b^1)<<5|e.space, bit(e.wide)<<7|last, e.opcode)
	}
	a.operands(reg, rm, 1, immediate...)
}

// evex emits an instruction of AVX-512, on 64 bytes.
func (a *assembler) evex(e encoding, reg, other byte, rm isa.Operand, immediate ...byte) {
	x, b := extensions(rm)
	if rm.Kind == isa.InRegister {
		x = byte(rm.Vec) >> 4
	}
	if rm.EveryLane {
		e.unit = a.format.LaneBytes()
	} else if e.unit == 0 {
		e.unit = a.format.Bytes
	}
	first := ^reg&8<<4 | (x^1)<<6 | (b^1)<<5 | ^reg&16 | e.space
	second := bit(e.wide)<<7 | ^other&15<<3 | 4 | e.prefix
	third := bit(e.zeroing)<<7 | 0x40 | bit(rm.EveryLane)<<4 | ^other&16>>1 | e.mask
	a.emit(0x62, first, second, third, e.opcode)
	a.operands(reg, rm, int32(e.unit), immediate...)
}

// vector emits an instruction whose width bit only AVX-512 wants.
func (a *assembler) vector(e encoding, reg, other isa.Vec, rm isa.Operand, immediate ...byte) {
	if a.avx512() {
		e.wide = !a.format.Single
		a.evex(e, byte(reg), byte(other), rm, immediate...)
	} else {
		a.vex(e, a.format.Bytes == 32, byte(reg), byte(other), rm, immediate...)
	}
}

// packed is an instruction of the first opcode space on all lanes.
func (a *assembler) packed(opcode byte) encoding {
	return encoding{prefix: bit(!a.format.Single) * p66, space: 1, opcode: opcode}
}

// float is packed, or its form for one lane.
func (a *assembler) float(opcode byte) encoding {
	if a.format.Scalar {
		return encoding{prefix: pF2 - bit(a.format.Single), space: 1, opcode: opcode}
	}
	return a.packed(opcode)
}

// byLane is an instruction whose opcode depends on the size of a lane.
func (a *assembler) byLane(space, single, double byte) encoding {
	if a.format.Single {
		return encoding{prefix: p66, space: space, opcode: single}
	}
	return encoding{prefix: p66, space: space, opcode: double}
}
