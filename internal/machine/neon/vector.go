package neon

import "github.com/nabla-go/nabla/internal/machine/isa"

// The opcodes of instructions on float32 lanes. With doubles added they are on float64 lanes.
const (
	doubles = 1 << 22

	equal         = 0x4e20e400
	atLeast       = 0x6e20e400
	greater       = 0x6ea0e400
	plusProduct   = 0x4e20cc00
	minusProduct  = 0x4ea0cc00
	negate        = 0x6ea0f800
	squareRoot    = 0x6ea1f800
	addIntegers   = 0x4ea08400
	sharesAnyBits = 0x4ea08c00
)

// The opcodes of instructions on all bits.
const (
	andBits      = 0x4e201c00
	andNotBits   = 0x4e601c00 // x &^ y
	orBits       = 0x4ea01c00
	xorBits      = 0x6e201c00
	notBits      = 0x6e205800
	selectByDst  = 0x6e601c00 // dst ? x : y
	insertWhere  = 0x6ea01c00 // y ? x : dst
	insertUnless = 0x6ee01c00 // y ? dst : x
)

var (
	onLanes = [...]uint32{
		isa.Add: 0x4e20d400, isa.Sub: 0x4ea0d400, isa.Mul: 0x6e20dc00, isa.Div: 0x6e20fc00,
		isa.ZipLower: 0x4e803800, isa.ZipUpper: 0x4e807800, isa.Evens: 0x4e801800, isa.Odds: 0x4e805800,
	}
	roundings = [...]uint32{isa.ToEven: 0x4e218800, isa.Down: 0x4e219800, isa.Up: 0x4ea18800, isa.ToZero: 0x4ea19800}
)

// lanes emits an instruction on the format's lanes. A Scalar format computes all of them too, and ignores the rest.
func (a *assembler) lanes(opcode uint32, dst, x, y isa.Vec) {
	if !a.format.Single {
		opcode |= doubles
	}
	three(a, opcode, dst, x, y)
}

// register returns the one that has an operand, which it loads if it must.
func (a *assembler) register(o isa.Operand) isa.Vec {
	if o.Kind == isa.InRegister {
		return o.Vec
	}
	a.Load(fetched, o)
	return fetched
}

func (a *assembler) Vector(op isa.Op, dst, x isa.Vec, operand isa.Operand) {
	switch y := a.register(operand); op {
	case isa.Min:
		a.lanes(greater, compared, y, x)
		a.Select(dst, compared, x, y)
	case isa.Max:
		a.lanes(greater, compared, x, y)
		a.Select(dst, compared, x, y)
	case isa.And:
		three(a, andBits, dst, x, y)
	case isa.AndNot:
		three(a, andNotBits, dst, y, x)
	case isa.Or:
		three(a, orBits, dst, x, y)
	case isa.Xor:
		three(a, xorBits, dst, x, y)
	case isa.AddInt:
		a.lanes(addIntegers, dst, x, y)
	default:
		a.lanes(onLanes[op], dst, x, y)
	}
}

// MulAdd has only the form XTimesYPlusDst.
func (a *assembler) MulAdd(_ isa.FMA, signs isa.Signs, dst, x isa.Vec, operand isa.Operand) {
	switch y := a.register(operand); signs {
	case isa.MinusAddend:
		// dst may be a factor too.
		a.lanes(negate, compared, dst, 0)
		a.lanes(plusProduct, compared, x, y)
		a.Move(dst, compared)
	case isa.MinusProduct:
		a.lanes(minusProduct, dst, x, y)
	default:
		a.lanes(plusProduct, dst, x, y)
	}
}

func (a *assembler) Sqrt(dst, x isa.Vec) { a.lanes(squareRoot, dst, x, 0) }

func (a *assembler) Round(r isa.Rounding, dst, x isa.Vec) { a.lanes(roundings[r], dst, x, 0) }

func (a *assembler) Shift(dst, x isa.Vec, n int) {
	const left, right = 0x4f005400, 0x6f000400
	// One field has both the width of a lane and the count.
	width := 8 * a.format.LaneBytes()
	if n < 0 {
		three(a, right, dst, x, isa.Vec(2*width+n))
	} else {
		three(a, left, dst, x, isa.Vec(width+n))
	}
}

func (a *assembler) Compare(p isa.Predicate, dst, x isa.Vec, operand isa.Operand) {
	switch y := a.register(operand); p {
	case isa.Equal, isa.NotEqual:
		a.lanes(equal, dst, x, y)
	case isa.Less, isa.NotLess:
		a.lanes(greater, dst, y, x)
	case isa.AtMost:
		a.lanes(atLeast, dst, y, x)
	case isa.Unordered:
		a.ordered(dst, x, y)
	}
	if p == isa.NotEqual || p == isa.NotLess || p == isa.Unordered {
		three(a, notBits, dst, dst, 0)
	}
}

// ordered sets the lanes in which neither x nor y is NaN.
func (a *assembler) ordered(dst, x, y isa.Vec) {
	if x == y {
		a.lanes(equal, dst, x, x)
		return
	}
	a.lanes(equal, compared, x, x)
	a.lanes(equal, dst, y, y)
	three(a, andBits, dst, dst, compared)
}

// Select also takes a dst that is x or y.
func (a *assembler) Select(dst, mask, x, y isa.Vec) {
	switch dst {
	case x:
		three(a, insertUnless, dst, y, mask)
	case y:
		three(a, insertWhere, dst, x, mask)
	default:
		a.Move(dst, mask)
		three(a, selectByDst, dst, x, y)
	}
}

func (a *assembler) Report(mask isa.Vec, tail bool) {
	const greaterOfPairs, lowHalfToInteger = 0x6ea0a400, 0x9e660000
	if tail {
		three(a, andBits, compared, mask, tailMask)
		mask = compared
	}
	if !a.format.Scalar {
		three(a, greaterOfPairs, compared, mask, mask)
		mask = compared
	}
	three(a, lowHalfToInteger, temporary, mask, 0)
	three(a, or, isa.Result, isa.Result, temporary)
}

func (a *assembler) UpperHalf(dst, x isa.Vec, bytes int) {
	const rotateBytes = 0x6e000000
	three(a, rotateBytes|uint32(bytes/2)<<11, dst, x, x)
}

func (a *assembler) Move(dst, x isa.Vec) {
	if dst != x {
		three(a, orBits, dst, x, x)
	}
}

// loads is the bit that makes a store a load.
const loads = 1 << 22

var stores = map[int]uint32{4: 0xbd000000, 8: 0xfd000000, 16: 0x3d800000}

// width returns the bytes of a register that count.
func (a *assembler) width() int {
	if a.format.Scalar {
		return a.format.LaneBytes()
	}
	return a.format.Bytes
}

func (a *assembler) Load(dst isa.Vec, from isa.Operand) { a.LoadBytes(dst, from, a.width()) }

func (a *assembler) Store(to isa.Operand, x isa.Vec) { a.StoreBytes(to, x, a.width()) }

func (a *assembler) LoadBytes(dst isa.Vec, from isa.Operand, bytes int) {
	a.access(stores[bytes]|loads, uint8(dst), from, bytes)
}

func (a *assembler) StoreBytes(to isa.Operand, x isa.Vec, bytes int) {
	a.access(stores[bytes], uint8(x), to, bytes)
}

func (a *assembler) LoadParts(dst isa.Vec, from ...isa.Operand) { a.Load(dst, from[0]) }

// eightByteLanes is the bit for them in the instructions that load or store single lanes.
const eightByteLanes = 1 << 10

func (a *assembler) Broadcast(dst isa.Vec, from isa.Operand) {
	opcode := uint32(0x4d40c800)
	if !a.format.Single {
		opcode |= eightByteLanes
	}
	three(a, opcode, dst, isa.Vec(a.address(from)), 0)
}

func (a *assembler) Number(bits uint64) isa.Operand { return a.Repeated(a.format, bits, a.width()) }

func (a *assembler) SetTail(n isa.Reg) {
	const spreadSingles, spreadDoubles = 0x4e040c00, 0x4e080c00
	a.Set(tailBits, 1)
	three(a, shiftLeft, tailBits, tailBits, n)
	a.AddNumber(tailBits, -1)

	var ownBit [16]byte // of each lane
	for lane := range a.format.Lanes() {
		ownBit[lane*a.format.LaneBytes()] = 1 << lane
	}
	if a.format.Single {
		three(a, spreadSingles, tailMask, tailBits, 0)
	} else {
		three(a, spreadDoubles, tailMask, tailBits, 0)
	}
	a.lanes(sharesAnyBits, tailMask, tailMask, a.register(a.Constant(ownBit[:])))
}

func (a *assembler) LoadTail(dst isa.Vec, from isa.Operand) {
	three(a, xorBits, dst, dst, dst)
	a.eachInTail(loads, dst, from)
}

func (a *assembler) StoreTail(to isa.Operand, x isa.Vec) { a.eachInTail(0, x, to) }

// eachInTail stores or loads one lane after another, and leaves at the first that is past the tail.
func (a *assembler) eachInTail(direction uint32, v isa.Vec, at isa.Operand) {
	const storeLaneAndAdvance, branchIfBitClear = 0x0d9f8000, 0x36000000
	a.offsetOf(temporary, a.base(at), int(at.Offset))
	done := a.NewLabel()
	for lane := range uint32(a.format.Lanes()) {
		which := lane>>1<<30 | lane&1<<12
		if !a.format.Single {
			which = lane<<30 | eightByteLanes
		}
		a.branch(branchIfBitClear|lane<<19|tailBits, done, 5, 14)
		three(a, storeLaneAndAdvance|direction|which, v, temporary, 0)
	}
	a.Mark(done)
}
