package isa

// A Reg is an integer register. A routine may change any of them.
type Reg uint8

// The first four are how a routine meets its caller.
const (
	Arguments Reg = iota
	Count
	Scratch // the address of its scratch memory, which is aligned to 64
	Result  // starts at 0
	Spare
	R5
	R6
	R7
	R8
	R9
	R10
	R11
	NumRegs
)

// A Vec is a vector register.
type Vec uint8

// A Label is a place in the code. The zero Label is none.
type Label int32

// An Operand is a vector register or a place in memory.
type Operand struct {
	Kind        Kind
	Vec         Vec
	Base, Index Reg
	Scale       uint8 // of Index, or 0 for none
	EveryLane   bool  // one element is read, and used in every lane
	Offset      int32 // from Base, or whatever names a constant to its encoder
}

// A Kind says where an operand is.
type Kind uint8

// The kinds.
const (
	InRegister Kind = iota
	InMemory
	AmongConstants
)

// Operand returns the register as an operand.
func (v Vec) Operand() Operand { return Operand{Vec: v} }

// At returns the memory at r + offset.
func (r Reg) At(offset int) Operand { return Operand{Kind: InMemory, Base: r, Offset: int32(offset)} }

// Plus adds index·scale to an address. The scale is 1, 2, 4 or 8.
func (o Operand) Plus(index Reg, scale uint8) Operand {
	o.Index = index
	o.Scale = scale
	return o
}

// A Condition compares two integers.
type Condition uint8

// The conditions.
const (
	Is Condition = iota
	IsBelow
	IsAtMost
	IsAbove
)

// An Op is a vector operation of two operands.
type Op uint8

// The operations. Min and Max give the second operand unless the first wins.
const (
	Add Op = iota
	Sub
	Mul
	Div
	Min
	Max
	And
	AndNot // ^x & y
	Or
	Xor
	AddInt
	Scale // x·2^y

	// These move lanes within each 16 bytes.
	ZipLower // the lower halves of x and y, a lane of each in turn
	ZipUpper
	Evens // the even lanes of x, and then those of y
	Odds
)

// Bitwise reports whether op may read a whole register's bytes even in a Scalar format.
func (op Op) Bitwise() bool {
	return op == And || op == AndNot || op == Or || op == Xor || op == AddInt
}

// Commutes reports whether the operands may change places.
func (op Op) Commutes() bool { return op == Add || op == Mul || (op.Bitwise() && op != AndNot) }

// An FMA says which operands of MulAdd are multiplied.
type FMA uint8

// The forms.
const (
	XTimesYPlusDst FMA = iota
	DstTimesYPlusX
	DstTimesXPlusY
)

// Signs says which term of an FMA is negated.
type Signs uint8

// The signs.
const (
	BothAdded Signs = iota
	MinusAddend
	MinusProduct
)

// A Predicate compares two lanes.
type Predicate uint8

// The predicates. Those named for what they are not hold for NaN.
const (
	Equal Predicate = iota
	Unordered
	NotEqual
	Less
	AtMost
	NotLess
)

// A Rounding is a direction to a whole number.
type Rounding uint8

// The roundings.
const (
	ToEven Rounding = iota
	Down
	Up
	ToZero
)
