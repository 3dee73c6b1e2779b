package mir

import "math/bits"

// This file is the formats of x86-64 instructions.

// An rm is the operand that a ModRM byte names: a register, memory, or a label.
type rm struct {
	direct        bool
	base, index   register
	scale, offset int
	relative      bool
	label         label
}

func direct(r register) rm               { return rm{direct: true, base: r, index: noRegister} }
func indirect(r register, offset int) rm { return rm{base: r, index: noRegister, offset: offset} }
func relativeTo(l label) rm              { return rm{relative: true, index: noRegister, label: l} }
func fitsInt32(n int64) bool             { return int64(int32(n)) == n }
func (o operand) isSmallConstant() bool  { return o.isConstant() && fitsInt32(o.bits) }
func (e *x86) bytes(b ...byte)           { e.text = append(e.text, b...) }

// extension returns the bits R, X and B, which lead to the registers from 8 on.
func extension(reg register, m rm) byte {
	return byte(reg>>3<<2 | max(m.index, 0)>>3<<1 | m.base>>3)
}

func (e *x86) modRM(reg register, m rm) {
	field := byte(reg&7) << 3
	switch {
	case m.direct:
		e.bytes(0xc0 | field | byte(m.base&7))
	case m.relative:
		e.bytes(field | 5)
		e.refer(m.label)
		e.word(0)
	default:
		short := int(int8(m.offset)) == m.offset
		mode := byte(0x80)
		if short {
			mode = 0x40
		}
		switch {
		case m.index != noRegister:
			e.bytes(mode|field|4, byte(bits.TrailingZeros(uint(m.scale)))<<6|byte(m.index&7)<<3|byte(m.base&7))
		case m.base&7 == rsp:
			e.bytes(mode|field|4, 0x24)
		default:
			e.bytes(mode | field | byte(m.base&7))
		}
		if short {
			e.bytes(byte(m.offset))
		} else {
			e.word(uint32(m.offset))
		}
	}
}

// wide writes an instruction on 64 bits.
func (e *x86) wide(reg register, m rm, opcode ...byte) { e.withREX(0x48, reg, m, opcode) }

// narrow writes one on 32 bits or fewer.
func (e *x86) narrow(reg register, m rm, opcode ...byte) { e.withREX(0x40, reg, m, opcode) }

func (e *x86) withREX(rex byte, reg register, m rm, opcode []byte) {
	e.bytes(rex | extension(reg, m))
	e.bytes(opcode...)
	e.modRM(reg, m)
}

// wideConstant writes the instruction of group 1 with the given number, such as add or cmp.
func (e *x86) wideConstant(number register, m rm, n int64) {
	if int64(int8(n)) == n {
		e.wide(number, m, 0x83)
		e.bytes(byte(n))
		return
	}
	e.wide(number, m, 0x81)
	e.word(uint32(n))
}

// A vexCode is an opcode with what its VEX prefix must say.
type vexCode struct {
	prefix, table, opcode byte
	wide                  bool
}

// The prefixes and the tables of opcodes.
const (
	noPrefix, prefix66, prefixF3, prefixF2 = 0, 1, 2, 3
	table0F, table0F38, table0F3A          = 1, 2, 3
)

// scalar returns an instruction on one float of the given kind.
func scalar(kind Kind, opcode byte) vexCode {
	if kind == Single {
		return vexCode{prefix: prefixF3, table: table0F, opcode: opcode}
	}
	return vexCode{prefix: prefixF2, table: table0F, opcode: opcode}
}

// packed returns an instruction on all the bits of a register.
func packed(opcode byte) vexCode { return vexCode{prefix: noPrefix, table: table0F, opcode: opcode} }

// vex writes an instruction of three operands. One that has no first source takes 0 for it.
func (e *x86) vex(c vexCode, reg, source register, m rm) {
	last := byte(^source&15)<<3 | c.prefix
	if c.wide {
		last |= 0x80
	}
	inverted := ^extension(reg, m) & 7
	if c.table == table0F && !c.wide && inverted&3 == 3 {
		e.bytes(0xc5, inverted>>2<<7|last)
	} else {
		e.bytes(0xc4, inverted<<5|c.table, last)
	}
	e.bytes(c.opcode)
	e.modRM(reg, m)
}
