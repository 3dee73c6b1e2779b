package x86

import "github.com/nabla-go/nabla/internal/machine/isa"

// tailMask is where AVX2 keeps the mask of SetTail. AVX-512 has registers for masks.
const tailMask isa.Vec = 15

const (
	tailK    = 1
	scratchK = 2
)

var (
	opcodes = [...]byte{
		isa.And: 0x54, isa.AndNot: 0x55, isa.Or: 0x56, isa.Xor: 0x57,
		isa.Add: 0x58, isa.Mul: 0x59, isa.Sub: 0x5c, isa.Min: 0x5d, isa.Div: 0x5e, isa.Max: 0x5f,
		isa.ZipLower: 0x14, isa.ZipUpper: 0x15, isa.Evens: 0x14, isa.Odds: 0x15,
	}
	predicates = [...]byte{
		isa.Equal: 0x00, isa.Unordered: 0x03, isa.NotEqual: 0x04, isa.Less: 0x11, isa.AtMost: 0x12, isa.NotLess: 0x15,
	}
	roundings = [...]byte{isa.ToEven: 8, isa.Down: 9, isa.Up: 10, isa.ToZero: 11}
	fmaForms  = [...]byte{isa.DstTimesYPlusX: 0x98, isa.DstTimesXPlusY: 0xa8, isa.XTimesYPlusDst: 0xb8}
	fmaSigns  = [...]byte{isa.MinusAddend: 2, isa.MinusProduct: 4}
)

func (a *assembler) Vector(op isa.Op, dst, x isa.Vec, y isa.Operand) {
	var e encoding
	switch {
	case op == isa.AddInt:
		e = a.byLane(1, 0xfe, 0xd4)
	case op == isa.Scale:
		e = a.byLane(2, 0x2c, 0x2c)
	case (op == isa.Evens || op == isa.Odds) && a.format.Single:
		const pickLanes, evens, odds = 0xc6, 0b10_00_10_00, 0b11_01_11_01
		a.vector(a.packed(pickLanes), dst, x, y, [...]byte{isa.Evens: evens, isa.Odds: odds}[op])
		return
	case op.Bitwise():
		e = a.packed(opcodes[op])
	default:
		e = a.float(opcodes[op])
	}
	a.vector(e, dst, x, y)
}

func (a *assembler) MulAdd(form isa.FMA, signs isa.Signs, dst, x isa.Vec, y isa.Operand) {
	opcode := fmaForms[form] + fmaSigns[signs] + bit(a.format.Scalar)
	a.vector(encoding{prefix: p66, space: 2, opcode: opcode, wide: !a.format.Single}, dst, x, y)
}

func (a *assembler) Sqrt(dst, x isa.Vec) {
	var upperLanes isa.Vec // which only the scalar form has
	if a.format.Scalar {
		upperLanes = x
	}
	a.vector(a.float(0x51), dst, upperLanes, x.Operand())
}

func (a *assembler) Round(r isa.Rounding, dst, x isa.Vec) {
	a.vector(a.byLane(3, 0x08, 0x09), dst, 0, x.Operand(), roundings[r])
}

func (a *assembler) Shift(dst, x isa.Vec, n int) {
	const left, right = 6, 2
	if n < 0 {
		a.vector(a.byLane(1, 0x72, 0x73), right, dst, x.Operand(), byte(-n))
	} else {
		a.vector(a.byLane(1, 0x72, 0x73), left, dst, x.Operand(), byte(n))
	}
}

func (a *assembler) Compare(p isa.Predicate, dst, x isa.Vec, y isa.Operand) {
	if !a.avx512() {
		a.vector(a.float(0xc2), dst, x, y, predicates[p])
		return
	}
	a.vector(a.float(0xc2), scratchK, x, y, predicates[p])
	a.vector(encoding{prefix: pF3, space: 2, opcode: 0x38}, dst, 0, numbered(scratchK))
}

func (a *assembler) Select(dst, mask, x, y isa.Vec) {
	if !a.avx512() {
		a.vector(a.byLane(3, 0x4a, 0x4b), dst, y, x.Operand(), byte(mask)<<4)
		return
	}
	const firstChooses = 0xca
	a.Move(dst, mask)
	a.vector(a.byLane(3, 0x25, 0x25), dst, x, y.Operand(), firstChooses)
}

func (a *assembler) Report(mask isa.Vec, tail bool) {
	signs := registers[isa.Spare]
	if a.avx512() {
		a.vector(encoding{prefix: pF3, space: 2, opcode: 0x39}, scratchK, 0, mask.Operand())
		a.vex(encoding{space: 1, opcode: 0x93}, false, signs, 0, numbered(scratchK))
	} else {
		a.vector(a.packed(0x50), isa.Vec(signs), 0, mask.Operand())
	}
	if tail || a.format.Scalar {
		a.integer(and, signs, numbered(tailBits))
	}
	a.between(or, isa.Result, isa.Spare)
}

func (a *assembler) UpperHalf(dst, x isa.Vec, bytes int) {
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

func (a *assembler) Move(dst, x isa.Vec) {
	if dst != x {
		a.vector(a.packed(0x28), dst, 0, x.Operand())
	}
}

const load, store = 0x10, 0x11

func (a *assembler) Load(dst isa.Vec, from isa.Operand) { a.vector(a.float(load), dst, 0, from) }

func (a *assembler) Store(to isa.Operand, x isa.Vec) { a.vector(a.float(store), x, 0, to) }

func (a *assembler) LoadBytes(dst isa.Vec, from isa.Operand, bytes int) {
	a.part(load, dst, from, bytes)
}

func (a *assembler) StoreBytes(to isa.Operand, x isa.Vec, bytes int) { a.part(store, x, to, bytes) }

func (a *assembler) LoadParts(dst isa.Vec, from ...isa.Operand) {
	const insertHalf, upper = 0x18, 1
	a.LoadBytes(dst, from[0], 16)
	a.vex(encoding{prefix: p66, space: 3, opcode: insertHalf}, true, byte(dst), byte(dst), from[1], upper)
}

// part loads or stores the first bytes of a register.
func (a *assembler) part(opcode byte, v isa.Vec, at isa.Operand, bytes int) {
	e := encoding{space: 1, opcode: opcode}
	switch bytes {
	case 64:
		a.vector(a.packed(opcode), v, 0, at)
		return
	case 8:
		e.prefix = pF2
	case 4:
		e.prefix = pF3
	}
	a.vex(e, bytes == 32, byte(v), 0, at)
}

func (a *assembler) Broadcast(dst isa.Vec, from isa.Operand) {
	if a.format.Scalar {
		a.Load(dst, from)
		return
	}
	e := a.byLane(2, 0x18, 0x19)
	e.unit = a.format.LaneBytes()
	from.EveryLane = false
	a.vector(e, dst, 0, from)
}

func (a *assembler) Number(bits uint64) isa.Operand {
	if !a.avx512() {
		return a.Repeated(a.format, bits, a.format.Bytes)
	}
	one := a.Repeated(a.format, bits, a.format.LaneBytes())
	one.EveryLane = true
	return one
}

func (a *assembler) SetTail(n isa.Reg) {
	const clearFrom, toMask = 0xf5, 0x92
	a.immediate(move, tailBits, -1)
	a.vex(encoding{space: 2, opcode: clearFrom, wide: true}, false, tailBits, registers[n], numbered(tailBits))
	if a.avx512() {
		a.vex(encoding{space: 1, opcode: toMask}, false, tailK, 0, numbered(tailBits))
		return
	}
	var lanes [32]byte
	for at := 0; at < len(lanes); at += 4 {
		lanes[at] = byte(at / a.format.LaneBytes())
	}
	const moveIn, broadcast, greater = 0x6e, 0x58, 0x66
	a.vex(encoding{prefix: p66, space: 1, opcode: moveIn}, false, byte(tailMask), 0, numbered(registers[n]))
	a.vector(a.byLane(2, broadcast, broadcast), tailMask, 0, tailMask.Operand())
	a.vector(a.byLane(1, greater, greater), tailMask, tailMask, a.Constant(lanes[:]))
}

func (a *assembler) LoadTail(dst isa.Vec, from isa.Operand) {
	if !a.avx512() {
		a.vector(a.byLane(2, 0x2c, 0x2d), dst, tailMask, from)
		return
	}
	e := a.packed(load)
	e.mask = tailK
	e.zeroing = true
	a.vector(e, dst, 0, from)
}

func (a *assembler) StoreTail(to isa.Operand, x isa.Vec) {
	if !a.avx512() {
		a.vector(a.byLane(2, 0x2e, 0x2f), x, tailMask, to)
		return
	}
	e := a.packed(store)
	e.mask = tailK
	a.vector(e, x, 0, to)
}
