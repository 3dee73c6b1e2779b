package x86

// An IntegerOp works on a whole general-purpose register.
type IntegerOp byte

// The integer operations, by their opcodes.
const (
	ADD IntegerOp = 0x03
	OR  IntegerOp = 0x0b
	AND IntegerOp = 0x23
	SUB IntegerOp = 0x2b
	XOR IntegerOp = 0x33
	CMP IntegerOp = 0x3b
	MOV IntegerOp = 0x8b
	LEA IntegerOp = 0x8d
)

func (a *Assembler) integer(opcode, reg byte, rm Operand) {
	x, b := rm.extensions()
	a.emit(0x48|reg>>3<<2|x<<1|b, opcode)
	a.operands(reg, rm, 1)
}

// Integer emits dst = dst op src.
func (a *Assembler) Integer(op IntegerOp, dst Reg, src Operand) { a.integer(byte(op), byte(dst), src) }

// Immediate emits dst = dst op n, for any op but LEA.
func (a *Assembler) Immediate(op IntegerOp, dst Reg, n int) {
	if op == MOV {
		a.integer(0xc7, 0, dst.Operand())
	} else {
		a.integer(0x81, byte(op)>>3, dst.Operand())
	}
	a.emit32(int32(n))
}

// ShiftRight emits dst >>= n.
func (a *Assembler) ShiftRight(dst Reg, n byte) {
	a.integer(0xc1, 5, dst.Operand())
	a.emit(n)
}

// LowBits sets dst to a number whose n lowest bits are ones, for n below 256.
func (a *Assembler) LowBits(dst, n Reg) {
	a.Immediate(MOV, dst, -1)
	a.vex(encoding{space: 2, opcode: 0xf5, wide: true}, false, byte(dst), byte(n), dst.Operand())
}

// Prefetch starts to bring memory into the cache.
func (a *Assembler) Prefetch(at Operand) {
	x, b := at.extensions()
	a.emit(0x40|x<<1|b, 0x0f, 0x18)
	a.operands(1, at, 1)
}

// A Condition is what a jump asks of the last signed comparison or result.
type Condition byte

// The conditions.
const (
	IfEqual    Condition = 0x84
	IfNotEqual Condition = 0x85
	IfLess     Condition = 0x8c
	IfNotLess  Condition = 0x8d
	IfAtMost   Condition = 0x8e
	IfGreater  Condition = 0x8f
)

// Jump goes to a label if a condition holds.
func (a *Assembler) Jump(c Condition, to Label) {
	a.emit(0x0f, byte(c))
	a.refer(to, 0)
}

// Call calls the routine at a label.
func (a *Assembler) Call(to Label) {
	a.emit(0xe8)
	a.refer(to, 0)
}

// Return ends a routine.
func (a *Assembler) Return() { a.emit(0xc3) }
