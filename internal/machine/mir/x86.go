package mir

import (
	"encoding/binary"
	"math"
)

// An x86 encodes for x86-64 with AVX and BMI2.
type x86 struct{ assembly }

// Go keeps the goroutine in r14, the frame pointer in rbp and zero in xmm15.
// rax, rdx, xmm13 and xmm14 hold a value only within one instruction of a Func.
const (
	rax, rcx, rdx, rbx, rsp, rsi, rdi, r14 register = 0, 1, 2, 3, 4, 6, 7, 14
	xmm13, xmm14, xmm15                    register = 13, 14, 15
)

var x86Conventions = conventions{
	ints:         []register{rbx, rcx, rsi, rdi, 8, 9, 10, 11, 12, 13, 15},
	floats:       []register{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12},
	intArguments: []register{rax, rbx, rcx, rdi, rsi, 8, 9, 10},
	closure:      rdx,
	spareInt:     rdx,
	spareFloat:   xmm14,
}

func (e *x86) conventions() *conventions { return &x86Conventions }

// finish counts each distance from the end of its four bytes, which end every instruction that has them.
func (e *x86) finish() ([]byte, error) {
	return e.link(func(_ uint32, distance int) uint32 { return uint32(distance - 4) })
}

// rm returns an operand as a register or memory. A constant goes to the pool.
func (e *x86) rm(x operand) rm {
	switch {
	case x.isRegister():
		return direct(x.register)
	case x.isConstant():
		return relativeTo(e.constant(x.bits))
	}
	return indirect(rsp, x.offset)
}

// read returns the register that x is in, which is scratch if it was in none.
func (e *x86) read(x operand, scratch register) register {
	if x.isRegister() {
		return x.register
	}
	e.move(inRegister(x.kind, scratch), x)
	return scratch
}

// target returns the register in which to compute a result.
func target(to operand, scratch register) register {
	if to.isRegister() {
		return to.register
	}
	return scratch
}

func (e *x86) write(to operand, from register) { e.move(to, inRegister(to.kind, from)) }

// move leaves the flags alone, and uses rax only between two places in memory.
func (e *x86) move(to, from operand) {
	toFloat := to.isRegister() && to.kind.isFloat()
	fromFloat := from.isRegister() && from.kind.isFloat()
	switch {
	case to.sharesPlace(from):
	case toFloat && fromFloat:
		e.vex(packed(0x28), to.register, 0, direct(from.register)) // vmovaps
	case toFloat && from.isRegister():
		e.vex(vexCode{prefix66, table0F, 0x6e, true}, to.register, 0, direct(from.register)) // vmovq
	case toFloat:
		e.vex(scalar(Float, 0x10), to.register, 0, e.rm(from)) // vmovsd
	case fromFloat && to.isRegister():
		e.vex(vexCode{prefix66, table0F, 0x7e, true}, from.register, 0, direct(to.register)) // vmovq
	case fromFloat:
		e.vex(scalar(Float, 0x11), from.register, 0, e.rm(to)) // vmovsd
	case from.isSmallConstant():
		e.wide(0, e.rm(to), 0xc7)
		e.word(uint32(from.bits))
	case to.isRegister() && from.isConstant():
		e.bytes(0x48|byte(to.register>>3), 0xb8|byte(to.register&7))
		e.text = binary.LittleEndian.AppendUint64(e.text, uint64(from.bits))
	case to.isRegister():
		e.wide(to.register, e.rm(from), 0x8b)
	default:
		e.wide(e.read(asInt(from), rax), e.rm(to), 0x89)
	}
}

// asInt is for an operand that is not in a float register.
func asInt(x operand) operand {
	x.kind = Int
	return x
}

func (e *x86) clear(offset, words int) {
	for i := 0; i < words; i += 2 {
		e.vex(packed(0x11), xmm15, 0, indirect(rsp, offset+i*wordBytes)) // vmovups
	}
}

func (e *x86) binary(op Op, to, x, y operand) {
	switch {
	case to.kind.isFloat() && (op == Min || op == Max):
		e.extremum(op, to, x, y)
	case to.kind.isFloat():
		result := target(to, xmm13)
		opcode := [...]byte{Add: 0x58, Sub: 0x5c, Mul: 0x59, Div: 0x5e}[op]
		if x.isConstant() && (op == Add || op == Mul) { // with a NaN on one side only, the order does not show
			x, y = y, x
		}
		e.vex(scalar(to.kind, opcode), result, e.read(x, xmm13), e.rm(y))
		e.write(to, result)
	case op == ShiftLeft || op == ShiftRight || op == ShiftRightSigned:
		e.shift(op, to, x, y)
	case op == Div || op == DivUnsigned || op == MulHigh || op == MulHighUnsigned:
		e.doubleWidth(op, to, x, y)
	default:
		e.integer(op, to, x, y)
	}
}

func (e *x86) integer(op Op, to, x, y operand) {
	if op != Sub && to.sharesPlace(y) {
		x, y = y, x
	}
	result := target(to, rax)
	if to.sharesPlace(y) {
		result = rax
	}
	number := [...]register{Add: 0, Or: 1, And: 4, Sub: 5, Xor: 6}[op]
	switch {
	case op == Add && x.isRegister() && y.isSmallConstant():
		e.wide(result, indirect(x.register, int(y.bits)), 0x8d) // lea
	case op == Add && x.isRegister() && y.isRegister():
		e.wide(result, rm{base: x.register, index: y.register, scale: 1}, 0x8d)
	case op == Mul:
		e.move(inRegister(Int, result), x)
		e.wide(result, e.rm(y), 0x0f, 0xaf)
	case y.isSmallConstant():
		e.move(inRegister(Int, result), x)
		e.wideConstant(number, direct(result), y.bits)
	default:
		e.move(inRegister(Int, result), x)
		e.wide(result, e.rm(y), byte(number)<<3|3)
	}
	e.write(to, result)
}

func (e *x86) shift(op Op, to, x, count operand) {
	result := target(to, rax)
	if count.isConstant() {
		e.move(inRegister(Int, result), x)
		e.wide([...]register{ShiftLeft: 4, ShiftRight: 5, ShiftRightSigned: 7}[op], direct(result), 0xc1)
		e.bytes(byte(count.bits & 63))
	} else {
		prefix := [...]byte{ShiftLeft: prefix66, ShiftRight: prefixF2, ShiftRightSigned: prefixF3}[op]
		e.vex(vexCode{prefix, table0F38, 0xf7, true}, result, e.read(count, rdx), e.rm(x)) // shlx, shrx, sarx
	}
	e.write(to, result)
}

// doubleWidth writes a division or a multiplication, which works on rdx and rax together.
func (e *x86) doubleWidth(op Op, to, x, y operand) {
	e.move(inRegister(Int, rax), x)
	result := rax
	switch op {
	case Div:
		e.bytes(0x48, 0x99) // cqo
	case DivUnsigned:
		e.narrow(rdx, direct(rdx), 0x33) // xor
	default:
		result = rdx
	}
	e.wide([...]register{MulHighUnsigned: 4, MulHigh: 5, DivUnsigned: 6, Div: 7}[op], e.rm(y), 0xf7)
	e.write(to, result)
}

// extremum does as Go's compiler does. minsd gives its second operand for a NaN or a tie,
// so both orders are taken and their bits joined. The greater is the lesser of the negatives, negated.
func (e *x86) extremum(op Op, to, x, y operand) {
	first := inRegister(to.kind, xmm13)
	second := inRegister(to.kind, xmm14)
	if op == Max {
		e.unary(Neg, second, y)
		e.unary(Neg, first, x)
		x, y = first, second
	}
	lesser := scalar(to.kind, 0x5d)
	left := e.read(x, xmm13)
	e.vex(lesser, xmm14, left, e.rm(y))
	e.vex(lesser, xmm13, xmm14, direct(left))
	result := target(to, xmm13)
	e.vex(packed(0x56), result, xmm13, direct(xmm14)) // vorps
	if op == Max {
		e.unary(Neg, to, inRegister(to.kind, result))
	} else {
		e.write(to, result)
	}
}

func (e *x86) unary(op Op, to, x operand) {
	result := target(to, xmm13)
	source := e.read(x, result)
	sign := int64(math.MinInt64)
	round := vexCode{prefix: prefix66, table: table0F3A, opcode: 0x0b}
	if to.kind == Single {
		sign = 1 << 31
		round.opcode = 0x0a
	}
	switch op {
	case Neg:
		e.vex(packed(0x57), result, source, relativeTo(e.constant(sign))) // vxorps
	case Abs:
		e.vex(packed(0x54), result, source, relativeTo(e.constant(^sign))) // vandps
	case Sqrt:
		e.vex(scalar(to.kind, 0x51), result, source, direct(source))
	default:
		e.vex(round, result, source, direct(source))
		e.bytes([...]byte{RoundToEven: 0, Floor: 1, Ceil: 2, Trunc: 3}[op])
	}
	e.write(to, result)
}

func (e *x86) extend(cell Cell, to, x operand) { e.loadInt(cell, to, e.rm(x)) }

func (e *x86) loadInt(cell Cell, to operand, from rm) {
	result := target(to, rax)
	switch cell {
	case Int8, Uint8, Int16, Uint16:
		e.wide(result, from, 0x0f, [...]byte{Int8: 0xbe, Uint8: 0xb6, Int16: 0xbf, Uint16: 0xb7}[cell])
	case Int32:
		e.wide(result, from, 0x63)
	case Uint32:
		e.narrow(result, from, 0x8b)
	default:
		e.wide(result, from, 0x8b)
	}
	e.write(to, result)
}

func (e *x86) convert(to, x operand) {
	result := target(to, xmm13)
	switch {
	case to.kind == Int:
		result = target(to, rax)
		truncate := scalar(x.kind, 0x2c)
		truncate.wide = true
		e.vex(truncate, result, 0, e.rm(x))
	case x.kind == Int:
		fromInt := scalar(to.kind, 0x2a)
		fromInt.wide = true
		e.vex(fromInt, result, xmm15, e.rm(x))
	default:
		e.vex(scalar(x.kind, 0x5a), result, xmm15, e.rm(x))
	}
	e.write(to, result)
}

// memory may use rax, and leaves rdx free.
func (e *x86) memory(a address) rm {
	m := indirect(rsp, a.offset)
	if a.base != nil {
		m.base = e.read(*a.base, rax)
	}
	if a.index == nil {
		return m
	}
	m.scale = a.scale
	if m.index = e.read(*a.index, rdx); m.index == rdx {
		e.wide(rax, m, 0x8d) // lea
		return indirect(rax, 0)
	}
	return m
}

func (e *x86) load(cell Cell, to operand, from address) {
	if !to.kind.isFloat() {
		e.loadInt(cell, to, e.memory(from))
		return
	}
	result := target(to, xmm13)
	e.vex(scalar(to.kind, 0x10), result, 0, e.memory(from))
	e.write(to, result)
}

func (e *x86) store(cell Cell, to address, x operand) {
	m := e.memory(to)
	if x.kind.isFloat() {
		e.vex(scalar(x.kind, 0x11), e.read(x, xmm13), 0, m)
		return
	}
	if x.isSmallConstant() && cell.Size() == 4 {
		e.narrow(0, m, 0xc7)
		e.word(uint32(x.bits))
		return
	}
	source := e.read(x, rdx)
	switch cell.Size() {
	case 1:
		e.narrow(source, m, 0x88)
	case 2:
		e.bytes(0x66)
		e.narrow(source, m, 0x89)
	case 4:
		e.narrow(source, m, 0x89)
	default:
		e.wide(source, m, 0x89)
	}
}

// The codes of conditions.
const (
	x86Below, x86AboveOrEqual, x86Equal, x86NotEqual, x86BelowOrEqual, x86Above = 2, 3, 4, 5, 6, 7
	x86Parity, x86Less, x86AtMost                                               = 10, 12, 14
)

func (e *x86) compare(r Relation, x, y operand) byte {
	switch {
	case r == preempted:
		e.wide(rsp, indirect(r14, stackGuardOffset), 0x3b)
		return x86BelowOrEqual
	case x.kind.isFloat():
		return e.compareFloats(r, x, y)
	case y.isSmallConstant() && !x.isConstant():
		e.wideConstant(7, e.rm(x), y.bits)
	default:
		e.wide(e.read(x, rax), e.rm(y), 0x3b)
	}
	return [...]byte{Equal: x86Equal, Less: x86Less, AtMost: x86AtMost, Below: x86Below, BelowOrEqual: x86BelowOrEqual}[r]
}

func (e *x86) compareFloats(r Relation, x, y operand) byte {
	if r == Equal { // ucomisd would need two flags
		e.vex(scalar(x.kind, 0xc2), xmm13, e.read(x, xmm13), direct(e.read(y, xmm14))) // vcmpeqsd
		e.bytes(0)
		e.move(inRegister(Int, rax), inRegister(Float, xmm13))
		e.bytes(0xa8, 1) // test al, 1
		return x86NotEqual
	}
	unorderedCompare := vexCode{prefix: prefix66, table: table0F, opcode: 0x2e}
	if x.kind == Single {
		unorderedCompare.prefix = noPrefix
	}
	// A NaN sets the flags as "below" does, so the operands are swapped.
	e.vex(unorderedCompare, e.read(y, xmm13), 0, e.rm(x))
	return [...]byte{Less: x86Above, AtMost: x86AboveOrEqual, Unordered: x86Parity}[r]
}

func (e *x86) choose(code byte, to, x, y operand) {
	if to.sharesPlace(x) {
		x, y = y, x
		code ^= 1
	}
	result := target(to, rax)
	e.move(inRegister(Int, result), y)
	e.wide(result, e.rm(x), 0x0f, 0x40|code) // cmov
	e.write(to, result)
}

func (e *x86) jumpIf(code byte, to label) {
	e.bytes(0x0f, 0x80|code)
	e.refer(to)
	e.word(0)
}

func (e *x86) jump(to label) {
	e.bytes(0xe9)
	e.refer(to)
	e.word(0)
}

func (e *x86) jumpTo(entry operand) { e.narrow(4, e.rm(entry), 0xff) }

func (e *x86) yield(resume bool) {
	const free = 12 // all values are saved by now, and it passes no argument
	onward := e.newLabel()
	if resume {
		e.wide(free, relativeTo(onward), 0x8d)
		e.move(inFrame(Int, resumeOffset), inRegister(Int, free))
	}
	e.bytes(0xc3)
	e.bind(onward)
}
