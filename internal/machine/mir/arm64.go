package mir

import "math/bits"

// An arm64 encodes for the base instruction set of that architecture.
type arm64 struct{ assembly }

// Go keeps the goroutine in x28, and x18, x29 and x30 are not ours either.
// x16, x17, x26, x27, d30 and d31 hold a value only within one instruction of a Func.
const (
	x16, x26, x27, x28 register = 16, 26, 27, 28
	// Register 31 is the stack pointer as the base of an address, and otherwise zero.
	armSP, armZero register = 31, 31
	d30, d31       register = 30, 31
)

var arm64Conventions = conventions{
	ints: []register{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 19, 20, 21, 22, 23, 24, 25},
	floats: []register{
		0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14,
		15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29,
	},
	intArguments: []register{0, 1, 2, 3, 4, 5, 6, 7},
	closure:      x26,
	spareInt:     x26,
	spareFloat:   d31,
}

func (e *arm64) conventions() *conventions { return &arm64Conventions }

const armBranch = 0x14000000

// finish fills in a count of instructions: 26 bits of it in a plain branch, and 19 in all else.
func (e *arm64) finish() ([]byte, error) {
	return e.link(func(word uint32, distance int) uint32 {
		if word == armBranch {
			return word | uint32(distance/4)&(1<<26-1)
		}
		return word | uint32(distance/4)&(1<<19-1)<<5
	})
}

// emit writes an instruction with its result and its two sources in their usual fields.
func (e *arm64) emit(opcode uint32, d, n, m register) {
	e.word(opcode | uint32(m)<<16 | uint32(n)<<5 | uint32(d))
}

// precision returns the bit that makes a float instruction one on doubles.
func precision(kind Kind) uint32 {
	if kind == Single {
		return 0
	}
	return 1 << 22
}

// scratchFor returns the first or the second scratch register of an operand's set.
func scratchFor(x operand, which register) register {
	if x.kind.isFloat() {
		return d30 + which
	}
	return x16 + which
}

func (e *arm64) read(x operand, which register) register {
	if x.isRegister() {
		return x.register
	}
	scratch := scratchFor(x, which)
	e.move(inRegister(x.kind, scratch), x)
	return scratch
}

// compute writes an instruction whose result goes to any operand.
func (e *arm64) compute(opcode uint32, to operand, n, m register) {
	result := target(to, scratchFor(to, 0))
	e.emit(opcode, result, n, m)
	e.move(to, inRegister(to.kind, result))
}

// move leaves the flags alone, and uses x16 only between two places in memory.
func (e *arm64) move(to, from operand) {
	switch {
	case to.sharesPlace(from):
	case !to.isRegister() && from.isRegister():
		e.access(storeCode(wordOf(from)), from.register, armSP, to.offset)
	case !to.isRegister():
		e.move(to, inRegister(Int, e.read(asInt(from), 0)))
	case from.isRegister():
		e.moveRegister(to, from)
	case !from.isConstant():
		e.access(loadCodes[wordOf(to)], to.register, armSP, from.offset)
	case to.kind.isFloat():
		e.refer(e.constant(from.bits))
		e.emit(0x5c000000, to.register, 0, 0) // ldr, of a literal
	default:
		e.setRegister(to.register, from.bits)
	}
}

func wordOf(x operand) Cell {
	if x.kind.isFloat() {
		return Float64
	}
	return Int64
}

func (e *arm64) moveRegister(to, from operand) {
	switch {
	case to.kind.isFloat() && from.kind.isFloat():
		e.emit(0x1e604000, to.register, from.register, 0) // fmov
	case to.kind.isFloat():
		e.emit(0x9e670000, to.register, from.register, 0)
	case from.kind.isFloat():
		e.emit(0x9e660000, to.register, from.register, 0)
	default:
		e.emit(0xaa000000, to.register, armZero, from.register) // orr
	}
}

// setRegister writes 16 bits at a time, starting from all zeros or all ones.
func (e *arm64) setRegister(r register, n int64) {
	const movn, movz, movk = 0x92800000, 0xd2800000, 0xf2800000
	background := uint16(n >> 63)
	if n < 0 {
		e.word(movn | uint32(^uint16(n))<<5 | uint32(r))
	} else {
		e.word(movz | uint32(uint16(n))<<5 | uint32(r))
	}
	for i := uint32(1); i < 4; i++ {
		if part := uint16(n >> (16 * i)); part != background {
			e.word(movk | i<<21 | uint32(part)<<5 | uint32(r))
		}
	}
}

// loadCodes have the size in their top two bits, and no way of addressing yet.
var loadCodes = [...]uint32{
	Int8: 0x38800000, Uint8: 0x38400000, Int16: 0x78800000, Uint16: 0x78400000, Int32: 0xb8800000, Uint32: 0xb8400000,
	Int64: 0xf8400000, Address: 0xf8400000, Float64: 0xfc400000, Float32: 0xbc400000,
}

func storeCode(cell Cell) uint32 { return loadCodes[cell] &^ (3 << 22) }

// The ways of addressing, other than by a signed offset of 9 bits.
const (
	byScaledOffset = 1 << 24
	byRegister     = 0x00206800
	scaledRegister = 1 << 12
)

// access writes a load or a store at base + offset. It may use x27.
func (e *arm64) access(opcode uint32, r, base register, offset int) {
	size := 1 << (opcode >> 30)
	switch {
	case offset >= 0 && offset%size == 0 && offset/size < 1<<12:
		e.emit(opcode|byScaledOffset|uint32(offset/size)<<10, r, base, 0)
	case -256 <= offset && offset < 256:
		e.emit(opcode|uint32(offset)&0x1ff<<12, r, base, 0)
	default:
		e.setRegister(x27, int64(offset))
		e.emit(opcode|byRegister, r, base, x27)
	}
}

// accessAt is access at any address. It uses x16 and x17.
func (e *arm64) accessAt(opcode uint32, r register, a address) {
	base := armSP
	if a.base != nil {
		base = e.read(*a.base, 0)
	}
	if a.index != nil {
		index := e.read(*a.index, 1)
		if a.offset == 0 && a.scale == 1<<(opcode>>30) {
			e.emit(opcode|byRegister|scaledRegister, r, base, index)
			return
		}
		// This form of add takes the stack pointer too.
		e.emit(0x8b206000|uint32(bits.TrailingZeros(uint(a.scale)))<<10, x16, base, index)
		base = x16
	}
	e.access(opcode, r, base, a.offset)
}

func (e *arm64) load(cell Cell, to operand, from address) {
	result := target(to, scratchFor(to, 0))
	e.accessAt(loadCodes[cell], result, from)
	e.move(to, inRegister(to.kind, result))
}

func (e *arm64) store(cell Cell, to address, x operand) {
	source := target(x, x26)
	if x.kind.isFloat() {
		source = target(x, d30)
	}
	e.move(inRegister(x.kind, source), x)
	e.accessAt(storeCode(cell), source, to)
}

func (e *arm64) clear(offset, words int) {
	for i := range words {
		e.access(storeCode(Int64), armZero, armSP, offset+i*wordBytes)
	}
}

var armIntCodes = [...]uint32{
	Add: 0x8b000000, Sub: 0xcb000000, Mul: 0x9b007c00, Div: 0x9ac00c00, DivUnsigned: 0x9ac00800,
	And: 0x8a000000, Or: 0xaa000000, Xor: 0xca000000,
	ShiftLeft: 0x9ac02000, ShiftRight: 0x9ac02400, ShiftRightSigned: 0x9ac02800,
	MulHigh: 0x9b407c00, MulHighUnsigned: 0x9bc07c00,
}

var armFloatCodes = [...]uint32{
	Add: 0x1e202800, Sub: 0x1e203800, Mul: 0x1e200800, Div: 0x1e201800, Max: 0x1e204800, Min: 0x1e205800,
	Neg: 0x1e214000, Abs: 0x1e20c000, Sqrt: 0x1e21c000,
	RoundToEven: 0x1e244000, Ceil: 0x1e24c000, Floor: 0x1e254000, Trunc: 0x1e25c000,
}

func isArmImmediate(n int64) bool { return 0 <= n && n < 1<<12 }

func (e *arm64) binary(op Op, to, x, y operand) {
	first := e.read(x, 0)
	switch {
	case to.kind.isFloat():
		e.compute(armFloatCodes[op]|precision(to.kind), to, first, e.read(y, 1))
	case op == Add && y.isConstant() && isArmImmediate(y.bits):
		e.compute(0x91000000|uint32(y.bits)<<10, to, first, 0)
	case op == Add && y.isConstant() && isArmImmediate(-y.bits):
		e.compute(0xd1000000|uint32(-y.bits)<<10, to, first, 0)
	default:
		e.compute(armIntCodes[op], to, first, e.read(y, 1))
	}
}

func (e *arm64) unary(op Op, to, x operand) {
	e.compute(armFloatCodes[op]|precision(to.kind), to, e.read(x, 0), 0)
}

func (e *arm64) extend(cell Cell, to, x operand) {
	field := uint32(0xd3400000) // ubfm
	if cell == Int8 || cell == Int16 || cell == Int32 {
		field = 0x93400000 // sbfm
	}
	e.compute(field|uint32(8*cell.Size()-1)<<10, to, e.read(x, 0), 0)
}

func (e *arm64) convert(to, x operand) {
	var opcode uint32
	switch {
	case to.kind == Int:
		opcode = 0x9e380000 | precision(x.kind) // fcvtzs
	case x.kind == Int:
		opcode = 0x9e220000 | precision(to.kind) // scvtf
	case to.kind == Float:
		opcode = 0x1e22c000 // fcvt
	default:
		opcode = 0x1e624000
	}
	e.compute(opcode, to, e.read(x, 0), 0)
}

// The codes of conditions.
const (
	armEqual, armLower, armMinus, armOverflow, armLowerOrSame, armLess, armAtMost = 0, 3, 4, 6, 9, 11, 13
)

func (e *arm64) compare(r Relation, x, y operand) byte {
	switch {
	case r == preempted:
		e.access(loadCodes[Int64], x16, x28, stackGuardOffset)
		e.emit(0xeb206000, armZero, armSP, x16) // cmp sp, x16
		return armLowerOrSame
	case x.kind.isFloat():
		e.emit(0x1e202000|precision(x.kind), 0, e.read(x, 0), e.read(y, 1)) // fcmp
		return [...]byte{Equal: armEqual, Less: armMinus, AtMost: armLowerOrSame, Unordered: armOverflow}[r]
	case y.isConstant() && isArmImmediate(y.bits):
		e.emit(0xf1000000|uint32(y.bits)<<10, armZero, e.read(x, 0), 0)
	default:
		e.emit(0xeb000000, armZero, e.read(x, 0), e.read(y, 1))
	}
	return [...]byte{Equal: armEqual, Less: armLess, AtMost: armAtMost, Below: armLower, BelowOrEqual: armLowerOrSame}[r]
}

func (e *arm64) choose(code byte, to, x, y operand) {
	e.compute(0x9a800000|uint32(code)<<12, to, e.read(x, 0), e.read(y, 1)) // csel
}

func (e *arm64) jumpIf(code byte, to label) {
	e.refer(to)
	e.word(0x54000000 | uint32(code))
}

func (e *arm64) jump(to label) {
	e.refer(to)
	e.word(armBranch)
}

func (e *arm64) jumpTo(entry operand) { e.emit(0xd61f0000, 0, e.read(entry, 0), 0) }

func (e *arm64) yield(resume bool) {
	onward := e.newLabel()
	if resume {
		e.refer(onward)
		e.emit(0x10000000, x16, 0, 0) // adr
		e.move(inFrame(Int, resumeOffset), inRegister(Int, x16))
	}
	e.word(0xd65f03c0) // ret
	e.bind(onward)
}
