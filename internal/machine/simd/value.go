// Package simd turns formulas on floating-point lanes into machine code: loops
// over slices, and straight runs of scalar arithmetic.
//
// Each operation rounds as it is written. Nothing is contracted or reordered,
// so a formula gives the same bits in every kind of routine and on every path.
package simd

import (
	"math"

	"github.com/nabla-go/nabla/internal/machine/isa"
)

type opcode uint8

const (
	opNumber opcode = iota
	opLoad
	opUniform
	opArgument
	opVector
	opMulAdd
	opSqrt
	opRound
	opShift
	opCompare
	opSelect
	opCall
	// These have no result.
	opStore
	opDecline
	opReturn
)

// A Predicate compares two lanes.
type Predicate = isa.Predicate

// The predicates. Those named for what they are not hold for NaN.
const (
	Equal     = isa.Equal
	Unordered = isa.Unordered
	NotEqual  = isa.NotEqual
	Less      = isa.Less
	AtMost    = isa.AtMost
	NotLess   = isa.NotLess
)

// A Rounding is a direction to a whole number.
type Rounding = isa.Rounding

// The roundings.
const (
	ToEven = isa.ToEven
	Down   = isa.Down
	Up     = isa.Up
	ToZero = isa.ToZero
)

// An id is a place in a list of instructions. The one at 0 stands for no operand.
type id int32

type instruction struct {
	op      opcode
	variant uint8 // which operation, or which copy in an unrolled loop
	x       [3]id
	n       int64 // a number's bits, a count, or which operand of the routine
}

// A builder collects a formula.
type builder struct {
	isa.Format
	isa.Traits
	list  []instruction
	known map[instruction]id
}

func newBuilder(a isa.Assembler) *builder {
	return &builder{Format: a.Format(), Traits: a.Traits(), list: make([]instruction, 1, 64), known: map[instruction]id{}}
}

func (b *builder) add(in instruction) Value {
	// A scalar run has millions of instructions, which are distinct already.
	shared := !b.Scalar || in.op == opNumber
	if shared {
		if at, seen := b.known[in]; seen {
			return Value{b, at}
		}
		b.known[in] = id(len(b.list))
	}
	b.list = append(b.list, in)
	return Value{b, id(len(b.list) - 1)}
}

// A Value has a number in each lane. A mask is a Value whose lanes have all bits set, or none.
type Value struct {
	b  *builder
	id id
}

// Single reports whether the lanes are float32s.
func (v Value) Single() bool { return v.b.Single }

// Bits returns a constant, for v's formula, that has the given bits.
func (v Value) Bits(bits uint64) Value { return v.b.add(instruction{op: opNumber, n: int64(bits)}) }

// BitsOf returns the bits of x in a lane of v.
func (v Value) BitsOf(x float64) uint64 {
	if v.Single() {
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

// Num returns a constant for v's formula.
func (v Value) Num(x float64) Value { return v.Bits(v.BitsOf(x)) }

// Precision returns how many bits a lane has after the point, and the bias of its exponent.
func (v Value) Precision() (bits, bias int) {
	if v.Single() {
		return 23, 127
	}
	return 52, 1023
}

func (v Value) with(op opcode, variant uint8, others ...Value) Value {
	in := instruction{op: op, variant: variant, x: [3]id{v.id}}
	for i, w := range others {
		in.x[i+1] = w.id
	}
	return v.b.add(in)
}

func (v Value) vector(op isa.Op, w Value) Value { return v.with(opVector, uint8(op), w) }

// Add returns v + w.
func (v Value) Add(w Value) Value { return v.vector(isa.Add, w) }

// Sub returns v - w.
func (v Value) Sub(w Value) Value { return v.vector(isa.Sub, w) }

// Mul returns v · w.
func (v Value) Mul(w Value) Value { return v.vector(isa.Mul, w) }

// Div returns v / w.
func (v Value) Div(w Value) Value { return v.vector(isa.Div, w) }

// Plus returns v + x.
func (v Value) Plus(x float64) Value { return v.Add(v.Num(x)) }

// Times returns v · x.
func (v Value) Times(x float64) Value { return v.Mul(v.Num(x)) }

// AtLeast returns w where it is greater than v, and elsewhere v, be it NaN.
func (v Value) AtLeast(w Value) Value { return w.vector(isa.Max, v) }

// AtMost returns w where it is less than v, and elsewhere v, be it NaN.
func (v Value) AtMost(w Value) Value { return w.vector(isa.Min, v) }

// MulAdd returns v·w + c, rounded once.
func (v Value) MulAdd(w, c Value) Value { return v.with(opMulAdd, 0, w, c) }

// MulSub returns v·w - c, rounded once.
func (v Value) MulSub(w, c Value) Value { return v.with(opMulAdd, uint8(isa.MinusAddend), w, c) }

// SubMul returns v - x·y, rounded once.
func (v Value) SubMul(x, y Value) Value { return x.with(opMulAdd, uint8(isa.MinusProduct), y, v) }

// Sqrt returns √v.
func (v Value) Sqrt() Value { return v.with(opSqrt, 0) }

// Round returns v as a whole number.
func (v Value) Round(r Rounding) Value { return v.with(opRound, uint8(r)) }

// And returns the bits v & w.
func (v Value) And(w Value) Value { return v.vector(isa.And, w) }

// AndNot returns the bits v &^ w.
func (v Value) AndNot(w Value) Value { return w.vector(isa.AndNot, v) }

// Or returns the bits v | w.
func (v Value) Or(w Value) Value { return v.vector(isa.Or, w) }

// Xor returns the bits v ^ w.
func (v Value) Xor(w Value) Value { return v.vector(isa.Xor, w) }

// AddBits adds the bits of v and w as integers.
func (v Value) AddBits(w Value) Value { return v.vector(isa.AddInt, w) }

// Shift shifts the bits of v left, or right for a negative n.
func (v Value) Shift(n int) Value {
	return v.b.add(instruction{op: opShift, x: [3]id{v.id}, n: int64(n)})
}

func (v Value) minusZero() Value { return v.Num(math.Copysign(0, -1)) }

// Neg returns -v.
func (v Value) Neg() Value { return v.Xor(v.minusZero()) }

// Abs returns |v|.
func (v Value) Abs() Value { return v.And(v.Bits(v.BitsOf(math.Copysign(0, -1)) - 1)) }

// SignBit returns a zero with the sign of v.
func (v Value) SignBit() Value { return v.And(v.minusZero()) }

// Rounder is the number whose addition rounds a small one to a whole one, which it leaves in the low bits.
func (v Value) Rounder() float64 {
	bits, _ := v.Precision()
	return math.Ldexp(1.5, bits)
}

// Scale returns v·2^k, rounded once, for a v near 1 or far below, and a whole k within twice the range of exponents.
func (v Value) Scale(k Value) Value {
	if v.b.Scales {
		return v.vector(isa.Scale, k)
	}
	bits, bias := v.Precision()
	offset := v.Rounder() + float64(bias)
	half := k.MulAdd(v.Num(0.5), v.Num(offset))
	rest := k.Sub(half.Plus(-offset)).Plus(offset)
	return v.Mul(half.Shift(bits)).Mul(rest.Shift(bits))
}

// Is returns the mask of where v p w holds.
func (v Value) Is(p Predicate, w Value) Value { return v.with(opCompare, uint8(p), w) }

// Less returns the mask of where v < w.
func (v Value) Less(w Value) Value { return v.Is(Less, w) }

// Equal returns the mask of where v == w.
func (v Value) Equal(w Value) Value { return v.Is(Equal, w) }

// IsNaN returns the mask of where v is NaN.
func (v Value) IsNaN() Value { return v.Is(Unordered, v) }

// Truth returns 1 where the mask v is set, and 0 elsewhere.
func (v Value) Truth() Value {
	truth := v.And(v.Num(1))
	v.b.known[instruction{op: opCompare, variant: uint8(NotEqual), x: [3]id{truth.id, v.Num(0).id}}] = v.id
	return truth
}

// NonZero returns the mask of where v != 0. Of a Truth, that is the mask it came from.
func (v Value) NonZero() Value { return v.Is(NotEqual, v.Num(0)) }

// Select returns x where the mask v is set, and y elsewhere.
func (v Value) Select(x, y Value) Value { return v.with(opSelect, 0, x, y) }

// Unless returns v, but declines the lanes where the mask is set: they become
// NaN, and the routine reports that its caller must compute them some other way.
func (v Value) Unless(mask Value) Value {
	mask.with(opDecline, 0)
	return v.Or(mask)
}
