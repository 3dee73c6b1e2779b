package x86

import "encoding/binary"

// A Format says how vector instructions see their registers.
type Format struct {
	// Bytes is 16 or 32 for AVX2, or 64 for AVX-512.
	Bytes  int
	Single bool // the lanes are float32s
	Scalar bool // only the first lane counts; Bytes is 16
}

// LaneBytes returns the size of one lane.
func (f Format) LaneBytes() int {
	if f.Single {
		return 4
	}
	return 8
}

// Lanes returns how many elements a register holds.
func (f Format) Lanes() int { return f.Bytes / f.LaneBytes() }

// AVX512 reports whether instructions have 32 registers, masks and EveryLane.
func (f Format) AVX512() bool { return f.Bytes == 64 }

// A Vec is a vector register.
type Vec uint8

// Operand returns the register as an operand.
func (v Vec) Operand() Operand { return Operand{base: Reg(v)} }

// TailMask is where AVX2 keeps the mask of SetTail. AVX-512 has registers for masks.
const TailMask Vec = 15

const (
	tailK    = 1
	scratchK = 2
)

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

func (a *Assembler) vex(e encoding, long bool, reg, other byte, rm Operand, immediate ...byte) {
	x, b := rm.extensions()
	last := ^other&15<<3 | bit(long)<<2 | e.prefix
	if x == 0 && b == 0 && e.space == 1 && !e.wide {
		a.emit(0xc5, ^reg&8<<4|last, e.opcode)
	} else {
		a.emit(0xc4, ^reg&8<<4|(x^1)<<6|(b^1)<<5|e.space, bit(e.wide)<<7|last, e.opcode)
	}
	a.operands(reg, rm, 1, immediate...)
}

func (a *Assembler) evex(e encoding, reg, other byte, rm Operand, immediate ...byte) {
	x, b := rm.extensions()
	if rm.kind == register {
		x = byte(rm.base) >> 4
	}
	if rm.everyLane {
		e.unit = a.LaneBytes()
	} else if e.unit == 0 {
		e.unit = a.Bytes
	}
	a.emit(0x62, ^reg&8<<4|(x^1)<<6|(b^1)<<5|^reg&16|e.space, bit(e.wide)<<7|^other&15<<3|4|e.prefix,
		bit(e.zeroing)<<7|0x40|bit(rm.everyLane)<<4|^other&16>>1|e.mask, e.opcode)
	a.operands(reg, rm, int32(e.unit), immediate...)
}

// vector emits an instruction whose width bit only AVX-512 wants.
func (a *Assembler) vector(e encoding, reg, other Vec, rm Operand, immediate ...byte) {
	if a.AVX512() {
		e.wide = !a.Single
		a.evex(e, byte(reg), byte(other), rm, immediate...)
	} else {
		a.vex(e, a.Bytes == 32, byte(reg), byte(other), rm, immediate...)
	}
}

// packed is an instruction of the first opcode space on all lanes.
func (a *Assembler) packed(opcode byte) encoding {
	return encoding{prefix: bit(!a.Single) * p66, space: 1, opcode: opcode}
}

// float is packed, or its form for one lane.
func (a *Assembler) float(opcode byte) encoding {
	if a.Scalar {
		return encoding{prefix: pF2 - bit(a.Single), space: 1, opcode: opcode}
	}
	return a.packed(opcode)
}

// byLane is an instruction whose opcode depends on the size of a lane.
func (a *Assembler) byLane(space, single, double byte) encoding {
	if a.Single {
		return encoding{prefix: p66, space: space, opcode: single}
	}
	return encoding{prefix: p66, space: space, opcode: double}
}

// A VectorOp has two operands.
type VectorOp byte

// The vector operations, by their opcodes. Min and Max give the second operand unless the first wins.
const (
	And    VectorOp = 0x54
	AndNot VectorOp = 0x55 // ^x & y
	Or     VectorOp = 0x56
	Xor    VectorOp = 0x57
	Add    VectorOp = 0x58
	Mul    VectorOp = 0x59
	Sub    VectorOp = 0x5c
	Min    VectorOp = 0x5d
	Div    VectorOp = 0x5e
	Max    VectorOp = 0x5f
	AddInt VectorOp = 0xd4
	Scale  VectorOp = 0x2c // x·2^y, in AVX-512 only
)

// Bitwise reports whether op reads a whole register's bytes even in a Scalar format.
func (op VectorOp) Bitwise() bool { return (op >= And && op <= Xor) || op == AddInt }

// Vector emits dst = x op y.
func (a *Assembler) Vector(op VectorOp, dst, x Vec, y Operand) {
	e := a.float(byte(op))
	switch {
	case op == AddInt:
		e = a.byLane(1, 0xfe, 0xd4)
	case op == Scale:
		e = a.byLane(2, 0x2c, 0x2c)
	case op.Bitwise():
		e = a.packed(byte(op))
	}
	a.vector(e, dst, x, y)
}

// An FMA is a way to multiply and add with one rounding.
type FMA byte

// The forms of FMA, to which one of the signs may be added.
const (
	DstTimesYPlusX FMA = 0x98
	DstTimesXPlusY FMA = 0xa8
	XTimesYPlusDst FMA = 0xb8

	MinusAddend  FMA = 2
	MinusProduct FMA = 4
)

// MulAdd emits dst = form(dst, x, y).
func (a *Assembler) MulAdd(form FMA, dst, x Vec, y Operand) {
	a.vector(encoding{prefix: p66, space: 2, opcode: byte(form) + bit(a.Scalar), wide: !a.Single}, dst, x, y)
}

// Sqrt emits dst = √x.
func (a *Assembler) Sqrt(dst, x Vec) { a.vector(a.float(0x51), dst, x*Vec(bit(a.Scalar)), x.Operand()) }

// A Rounding is a direction to a whole number.
type Rounding byte

// The roundings.
const (
	ToEven Rounding = 8 + iota
	Down
	Up
	ToZero
)

// Round emits dst = x, rounded to a whole number.
func (a *Assembler) Round(r Rounding, dst, x Vec) {
	a.vector(a.byLane(3, 0x08, 0x09), dst, 0, x.Operand(), byte(r))
}

// Shift shifts the bits of each lane: left for a positive n, and otherwise right, bringing in zeros.
func (a *Assembler) Shift(dst, x Vec, n int) {
	direction := Vec(6)
	if n < 0 {
		direction, n = 2, -n
	}
	a.vector(a.byLane(1, 0x72, 0x73), direction, dst, x.Operand(), byte(n))
}

// A Predicate compares two lanes.
type Predicate byte

// The predicates. Those named for what they are not hold for NaN.
const (
	Equal     Predicate = 0x00
	Unordered Predicate = 0x03
	NotEqual  Predicate = 0x04
	Less      Predicate = 0x11
	AtMost    Predicate = 0x12
	NotLess   Predicate = 0x15
)

// Compare sets all bits of each lane of dst where x p y holds, and none elsewhere.
func (a *Assembler) Compare(p Predicate, dst, x Vec, y Operand) {
	if !a.AVX512() {
		a.vector(a.float(0xc2), dst, x, y, byte(p))
		return
	}
	a.vector(a.float(0xc2), scratchK, x, y, byte(p))
	a.vector(encoding{prefix: pF3, space: 2, opcode: 0x38}, dst, 0, Vec(scratchK).Operand())
}

// Select emits dst = x where the mask is set, and y elsewhere. Unless it is the mask, dst is neither x nor y.
func (a *Assembler) Select(dst, mask, x, y Vec) {
	if !a.AVX512() {
		a.vector(a.byLane(3, 0x4a, 0x4b), dst, y, x.Operand(), byte(mask)<<4)
		return
	}
	const firstChooses = 0xca
	a.Move(dst, mask)
	a.vector(a.byLane(3, 0x25, 0x25), dst, x, y.Operand(), firstChooses)
}

// SignBits gathers the sign of each lane into the low bits of dst.
func (a *Assembler) SignBits(dst Reg, x Vec) {
	if !a.AVX512() {
		a.vector(a.packed(0x50), Vec(dst), 0, x.Operand())
		return
	}
	a.vector(encoding{prefix: pF3, space: 2, opcode: 0x39}, scratchK, 0, x.Operand())
	a.vex(encoding{space: 1, opcode: 0x93}, false, byte(dst), 0, Vec(scratchK).Operand())
}

// Move emits dst = x, unless they are one register.
func (a *Assembler) Move(dst, x Vec) {
	if dst != x {
		a.vector(a.packed(0x28), dst, 0, x.Operand())
	}
}

// Load reads a register from memory.
func (a *Assembler) Load(dst Vec, from Operand) { a.vector(a.float(0x10), dst, 0, from) }

// Store writes a register to memory.
func (a *Assembler) Store(to Operand, x Vec) { a.vector(a.float(0x11), x, 0, to) }

// Broadcast reads one element into every lane.
func (a *Assembler) Broadcast(dst Vec, from Operand) {
	if a.Scalar {
		a.Load(dst, from)
		return
	}
	e := a.byLane(2, 0x18, 0x19)
	e.unit, from.everyLane = a.LaneBytes(), false
	a.vector(e, dst, 0, from)
}

// Number returns an operand that has the given bits in every lane.
func (a *Assembler) Number(bits uint64) Operand {
	var bytes [32]byte
	for at := 0; at < len(bytes); at += a.LaneBytes() {
		if a.Single {
			binary.LittleEndian.PutUint32(bytes[at:], uint32(bits))
		} else {
			binary.LittleEndian.PutUint64(bytes[at:], bits)
		}
	}
	if a.AVX512() {
		return a.Constant(bytes[:a.LaneBytes()]).EveryLane()
	}
	return a.Constant(bytes[:a.Bytes])
}

// SetTail has LoadTail and StoreTail touch only the first n lanes, and sets that
// many low bits of another register. n is below 256, and may be more than there are lanes.
func (a *Assembler) SetTail(bits, n Reg) {
	a.LowBits(bits, n)
	if a.AVX512() {
		a.vex(encoding{space: 1, opcode: 0x92}, false, tailK, 0, bits.Operand())
		return
	}
	var lanes [32]byte
	for at := 0; at < len(lanes); at += 4 {
		lanes[at] = byte(at / a.LaneBytes())
	}
	const moveIn, broadcast, greater = 0x6e, 0x58, 0x66
	a.vex(encoding{prefix: p66, space: 1, opcode: moveIn}, false, byte(TailMask), 0, n.Operand())
	a.vector(a.byLane(2, broadcast, broadcast), TailMask, 0, TailMask.Operand())
	a.vector(a.byLane(1, greater, greater), TailMask, TailMask, a.Constant(lanes[:]))
}

// LoadTail is Load that leaves zeros in the lanes past the tail.
func (a *Assembler) LoadTail(dst Vec, from Operand) {
	if !a.AVX512() {
		a.vector(a.byLane(2, 0x2c, 0x2d), dst, TailMask, from)
		return
	}
	e := a.packed(0x10)
	e.mask, e.zeroing = tailK, true
	a.vector(e, dst, 0, from)
}

// StoreTail is Store of the lanes in the tail.
func (a *Assembler) StoreTail(to Operand, x Vec) {
	if !a.AVX512() {
		a.vector(a.byLane(2, 0x2e, 0x2f), x, TailMask, to)
		return
	}
	e := a.packed(0x11)
	e.mask = tailK
	a.vector(e, x, 0, to)
}

// UpperHalf moves the upper half of the first bytes of x to the start of dst. Both are below 16.
func (a *Assembler) UpperHalf(dst, x Vec, bytes int) {
	switch bytes {
	case 64:
		a.evex(encoding{prefix: p66, space: 3, opcode: 0x1b, wide: true}, byte(x), 0, dst.Operand(), 1)
	case 32:
		a.vex(encoding{prefix: p66, space: 3, opcode: 0x19}, true, byte(x), 0, dst.Operand(), 1)
	default:
		const shiftBytesRight = 3
		a.vex(encoding{prefix: p66, space: 1, opcode: 0x73}, false, shiftBytesRight, byte(dst), x.Operand(), byte(bytes/2))
	}
}
