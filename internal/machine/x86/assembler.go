// Package x86 encodes the few amd64 instructions that numerical loops need.
package x86

import "encoding/binary"

// A Reg is a general-purpose register.
type Reg uint8

// The general-purpose registers.
const (
	RAX Reg = iota
	RCX
	RDX
	RBX
	RSP
	RBP
	RSI
	RDI
	R8
	R9
	R10
	R11
	R12
	R13
	R14
	R15
)

// A Label is a place in the code or among its constants. The zero Label is none.
type Label int32

// An Operand is a register or a place in memory.
type Operand struct {
	kind        kind
	base, index Reg // base is also the number of a register of any kind
	scale       uint8
	everyLane   bool
	disp        int32 // or a Label
}

type kind uint8

const (
	register kind = iota
	memory
	labelled
)

// Operand returns the register as an operand.
func (r Reg) Operand() Operand { return Operand{base: r} }

// At returns the memory at r + disp.
func (r Reg) At(disp int) Operand { return Operand{kind: memory, base: r, disp: int32(disp)} }

// Plus adds index·scale to an address. The scale is 1, 2, 4 or 8.
func (o Operand) Plus(index Reg, scale uint8) Operand {
	o.index, o.scale = index, scale
	return o
}

// EveryLane has a 64-byte instruction read one element, and use it in every lane.
func (o Operand) EveryLane() Operand {
	o.everyLane = true
	return o
}

// Operand returns the memory at the label.
func (l Label) Operand() Operand { return Operand{kind: labelled, disp: int32(l)} }

// An Assembler collects instructions. Vector ones are encoded for its Format.
type Assembler struct {
	Format
	code       []byte
	places     []int32 // of each label
	references []reference
	constants  []constant
	pooled     map[string]Label
}

// A reference is a distance to a label, which lies at some place and counts from the end of its instruction.
type reference struct {
	to      Label
	at, end int32
}

type constant struct {
	label Label
	bytes string
}

// Len returns the bytes of code so far.
func (a *Assembler) Len() int { return len(a.code) }

// NewLabel returns a label that Mark has yet to place.
func (a *Assembler) NewLabel() Label {
	a.places = append(a.places, -1)
	return Label(len(a.places))
}

// Mark places a label at the next instruction.
func (a *Assembler) Mark(l Label) { a.places[l-1] = int32(len(a.code)) }

// Here returns a new label for the next instruction.
func (a *Assembler) Here() Label {
	l := a.NewLabel()
	a.Mark(l)
	return l
}

// Constant returns memory that holds the bytes, whose count is a power of two.
func (a *Assembler) Constant(bytes []byte) Operand {
	l, seen := a.pooled[string(bytes)]
	if !seen {
		if a.pooled == nil {
			a.pooled = map[string]Label{}
		}
		l = a.NewLabel()
		a.pooled[string(bytes)], a.constants = l, append(a.constants, constant{l, string(bytes)})
	}
	return l.Operand()
}

// Finish returns the code, with its constants after it.
func (a *Assembler) Finish() []byte {
	const trap = 0xcc
	for _, c := range a.constants {
		for len(a.code)%len(c.bytes) != 0 {
			a.emit(trap)
		}
		a.Mark(c.label)
		a.code = append(a.code, c.bytes...)
	}
	for _, r := range a.references {
		if a.places[r.to-1] < 0 {
			panic("x86: a label was never placed")
		}
		binary.LittleEndian.PutUint32(a.code[r.at:], uint32(a.places[r.to-1]-r.end))
	}
	return a.code
}

func (a *Assembler) emit(bytes ...byte) { a.code = append(a.code, bytes...) }

func (a *Assembler) emit32(x int32) { a.code = binary.LittleEndian.AppendUint32(a.code, uint32(x)) }

func (a *Assembler) refer(l Label, bytesAfter int) {
	at := int32(len(a.code))
	a.references = append(a.references, reference{l, at, at + 4 + int32(bytesAfter)})
	a.emit32(0)
}

// extensions returns the fourth bits of an operand's index and base.
func (o Operand) extensions() (x, b byte) { return byte(o.index) >> 3, byte(o.base) >> 3 & 1 }

// operands ends an instruction. A short displacement counts in units of some bytes.
func (a *Assembler) operands(reg byte, rm Operand, unit int32, immediate ...byte) {
	const viaIndex, noBase = 4, 5
	reg, base := reg&7<<3, byte(rm.base)&7
	switch rm.kind {
	case register:
		a.emit(0xc0 | reg | base)
	case labelled:
		a.emit(reg | noBase)
		a.refer(Label(rm.disp), len(immediate))
	default:
		mode, short := byte(0x80), rm.disp/unit
		if rm.disp == 0 && base != noBase {
			mode = 0
		} else if rm.disp%unit == 0 && short == int32(int8(short)) {
			mode = 0x40
		}
		switch {
		case rm.scale != 0:
			a.emit(mode|reg|viaIndex, [...]byte{2: 0x40, 4: 0x80, 8: 0xc0}[rm.scale]|byte(rm.index)&7<<3|base)
		case base == viaIndex:
			a.emit(mode|reg|viaIndex, viaIndex<<3|base)
		default:
			a.emit(mode | reg | base)
		}
		switch mode {
		case 0x40:
			a.emit(byte(short))
		case 0x80:
			a.emit32(rm.disp)
		}
	}
	a.emit(immediate...)
}
