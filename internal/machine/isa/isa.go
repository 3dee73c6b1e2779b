// Package isa is what numerical routines need of an instruction set: a dozen
// integer registers for addresses and counts, and vector arithmetic on floats.
//
// An encoder may spend several instructions on one of these, with registers
// that it keeps to itself. Every encoder gives the same bits, but for a NaN's.
package isa

// An Assembler collects the instructions of some routines, for one Format.
type Assembler interface {
	Format() Format
	Traits() Traits
	Control
	Integers
	Vectors
	// Len returns the bytes of code so far.
	Len() int
	// Finish returns the code and its constants, to be loaded at the start of a page.
	Finish() ([]byte, error)
}

// Control is the instructions that say what runs next.
type Control interface {
	// Enter begins a routine that Go calls.
	Enter()
	// NewLabel returns a label that Mark has yet to place.
	NewLabel() Label
	// Mark places a label at the next instruction.
	Mark(Label)
	// JumpIf goes to a label if a signed comparison of x with y holds.
	JumpIf(x Reg, c Condition, y Reg, to Label)
	// JumpIfNumber is JumpIf for a y from 0 to 4,095.
	JumpIfNumber(x Reg, c Condition, y int, to Label)
	// CountDown takes from x an n of at most 4,095, and goes to a label if x is still above zero.
	CountDown(x Reg, n int, to Label)
	// Call calls a routine, which makes no call of its own.
	Call(Label)
	Return()
}

// Integers is the instructions on 64-bit integers.
type Integers interface {
	// Set emits dst = n, for an n from 0 to 4,095.
	Set(dst Reg, n int)
	Copy(dst, src Reg)
	// LoadInteger reads eight bytes.
	LoadInteger(dst Reg, from Operand)
	Add(dst, src Reg)
	Subtract(dst, src Reg)
	AddNumber(dst Reg, n int)
	ShiftRight(dst Reg, bits int)
}

// Vectors is the instructions on lanes. Where one takes an Operand, that may be in memory.
type Vectors interface {
	// Vector emits dst = x op y.
	Vector(op Op, dst, x Vec, y Operand)
	// MulAdd multiplies and adds with one rounding.
	MulAdd(form FMA, signs Signs, dst, x Vec, y Operand)
	Sqrt(dst, x Vec)
	Round(r Rounding, dst, x Vec)
	// Shift shifts the bits of each lane: left for a positive n, and otherwise right, bringing in zeros.
	Shift(dst, x Vec, n int)
	// Compare sets all bits of each lane of dst where x p y holds, and none elsewhere.
	Compare(p Predicate, dst, x Vec, y Operand)
	// Select emits dst = x where the mask is set, and y elsewhere. Unless it is the mask, dst is neither x nor y.
	Select(dst, mask, x, y Vec)
	// Report makes Result other than zero if the mask is set in a lane that counts. It may change Spare.
	Report(mask Vec, tail bool)
	// UpperHalf moves the upper half of the first bytes of x to the start of dst. Both are below 16.
	UpperHalf(dst, x Vec, bytes int)

	Move(dst, x Vec)
	Load(dst Vec, from Operand)
	Store(to Operand, x Vec)
	// LoadBytes and StoreBytes move the start of a register below 16: a power of two of bytes, from 4 on.
	LoadBytes(dst Vec, from Operand, bytes int)
	StoreBytes(to Operand, x Vec, bytes int)
	// LoadParts fills each 16 bytes of a register of at most 32 from a place of its own.
	LoadParts(dst Vec, from ...Operand)
	// Broadcast reads one element into every lane.
	Broadcast(dst Vec, from Operand)
	// Number returns memory that has the given bits in every lane. With Traits.EveryLane, only Broadcast loads it.
	Number(bits uint64) Operand
	// Prefetch starts to bring memory into the cache.
	Prefetch(Operand)

	// SetTail has only the first n lanes count in a tail. n is below 64, and may be more than there are lanes.
	SetTail(n Reg)
	// LoadTail is Load that leaves zeros past the tail, and reads nothing there.
	LoadTail(dst Vec, from Operand)
	// StoreTail is Store of the lanes in the tail.
	StoreTail(to Operand, x Vec)
}

// Here returns a new label for the next instruction.
func Here(a Control) Label {
	l := a.NewLabel()
	a.Mark(l)
	return l
}

// A Format says how vector instructions see their registers.
type Format struct {
	Bytes  int  // of a register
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

// Traits are what a routine may use beyond the least.
type Traits struct {
	// Registers is how many vector registers there are, from 0 on.
	Registers int
	// EveryLane allows operands that are marked so.
	EveryLane bool
	// Scales allows the Op Scale.
	Scales bool
	// AnyFMA allows the forms of FMA that overwrite a factor.
	AnyFMA bool
}
