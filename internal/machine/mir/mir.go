// Package mir compiles scalar code to x86-64 and arm64.
//
// A [Func] is built block by block, in SSA form with block parameters. The
// builder folds constants and reuses what a dominating block has computed.
// [Func.Compile] then drops what is unused, gives each value a register or a
// slot, and encodes the rest.
//
// The code runs on the goroutine's own stack, in a frame that the Go runtime
// knows (see frame.go). So it may call any Go function, which may allocate,
// block, panic or move the stack. The collector sees each value of kind Pointer
// that is live across a call, and no other. Go cannot stop the code anywhere
// else, so every loop must test [Func.Preempted], and then make a call.
package mir

import "unsafe"

// A Kind is the type of a value.
type Kind uint8

// Integers of every width are held in 64 bits, and a bool is 0 or 1.
const (
	Void Kind = iota
	Int
	Pointer
	Float
	Single
)

func (k Kind) isFloat() bool { return k >= Float }

// An Op is what a value is computed by.
type Op uint8

// The operations on two values of one kind. A shift takes its count modulo 64,
// and a Pointer may be the first operand of Add. Min and Max are Go's builtins.
const (
	Add Op = iota
	Sub
	Mul
	Div
	Min
	Max
	And
	Or
	Xor
	ShiftLeft
	ShiftRight
	ShiftRightSigned
	DivUnsigned
	MulHigh
	MulHighUnsigned

	// The operations on one float.
	Neg
	Abs
	Sqrt
	Floor
	Ceil
	Trunc
	RoundToEven

	opConstant
	opParameter
	opContext
	opExtend
	opConvert
	opReinterpret
	opSelect // the operands of its test, and then the two choices
	opLoad   // base, index
	opStore  // base, index, value
	opCall   // function, arguments
	opCallRoutine
	opKeep
	opExit
	opExitIfTagged
	opJump // the arguments of its target
	opBranch
	opReturn
	opContinue
)

// A Value is an instruction, and its result if it has one.
type Value struct {
	op   Op
	kind Kind
	args []*Value
	// number is the bits of a constant, the offset of an address, or a tag.
	number int64
	scale  int // of an address's index, or the shift of a tag
	cell   Cell
	test   test
	// effect keeps an instruction whose result is not used.
	effect bool
	// targets are the blocks that a jump, a branch or an exit leads to.
	targets []*Block
	block   *Block

	id   int // among the values that are used, from 1
	home *home
}

// Kind returns the type of v.
func (v *Value) Kind() Kind { return v.kind }

// Constant returns the bits of v, if they are known.
func (v *Value) Constant() (bits int64, ok bool) { return v.number, v.op == opConstant }

func (v *Value) is(n int64) bool { return v.op == opConstant && v.number == n }

// A Block is a run of instructions that is entered only at its start.
type Block struct {
	parameters []*Value
	values     []*Value
	jumps      []*Value // to it
	cold       bool
	aside      bool
	loopDepth  int

	entered   bool
	started   bool
	dominator *Block
	depth     int      // in the tree of dominators
	memory    versions // the version of memory at its start, or where it was suspended

	start, end int // positions, which count two to an instruction
	liveIn     bitset
	label      label
}

// Parameter adds a value that each Jump to the block supplies.
func (b *Block) Parameter(kind Kind) *Value {
	v := &Value{op: opParameter, kind: kind, block: b}
	b.parameters = append(b.parameters, v)
	return v
}

// A Cell is the type of a place in memory.
type Cell uint8

// The cells.
const (
	Int8 Cell = iota
	Uint8
	Int16
	Uint16
	Int32
	Uint32
	Int64
	Address
	Float64
	Float32
)

// Size is the number of bytes in the cell.
func (c Cell) Size() int { return [...]int{1, 1, 2, 2, 4, 4, 8, 8, 8, 4}[c] }

// Kind returns the kind of value that the cell holds.
func (c Cell) Kind() Kind {
	switch c {
	case Address:
		return Pointer
	case Float64:
		return Float
	case Float32:
		return Single
	}
	return Int
}

// A Place is the address Base + Index·Scale + Offset. With no Base it lies
// in the memory that Func.Local gave out. Index may be nil.
type Place struct {
	Base, Index   *Value
	Scale, Offset int
	// Apart marks memory that no place without this mark overlaps.
	Apart bool
}

// versions change with each store and call, so that a load is reused only while it would give the same.
type versions struct{ ordinary, apart int }

// Plus returns the place that lies some bytes further on.
func (p Place) Plus(bytes int) Place {
	p.Offset += bytes
	return p
}

// A Func is a routine that is being built.
type Func struct {
	// LoopDepth is how many loops lie around the blocks that are started next.
	LoopDepth int
	// Shared makes the routine one of those that can Continue in each other.
	// They have no Pointer values.
	Shared bool

	blocks         []*Block
	current        *Block
	context        *Value
	known          map[identity]*Value
	constants      map[constantKey]*Value
	memory         versions
	lastVersion    int
	localBytes     int
	size, hotCalls int
	referenced     []unsafe.Pointer
}

// NewFunc returns a routine whose first block has been started.
func NewFunc() *Func {
	f := &Func{known: map[identity]*Value{}, constants: map[constantKey]*Value{}}
	f.Start(f.Block())
	f.context = f.append(&Value{op: opContext, kind: Pointer})
	return f
}

// Context returns the pointer that the routine is run with.
func (f *Func) Context() *Value { return f.context }

// Size is the number of instructions so far.
func (f *Func) Size() int { return f.size }

// HotCalls is the number of calls so far, outside cold blocks.
func (f *Func) HotCalls() int { return f.hotCalls }

// Local sets aside memory in the frame. It is not cleared, and must hold no pointer.
func (f *Func) Local(bytes int) Place {
	place := Place{Offset: f.localBytes}
	f.localBytes += (bytes + wordBytes - 1) &^ (wordBytes - 1)
	return place
}
