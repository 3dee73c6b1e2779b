package ir

import (
	"math"
	"sync/atomic"

	"github.com/nabla-go/nabla/internal/array"
)

// A Value is an operand or result. It is one of:
//
//   - concrete: only numbers. The zero Value is the float64 0.
//   - traced: numbers, and a node of a Tape. When the tape ends, the value
//     stands for the same numbers on the enclosing tape, or is concrete.
//   - symbolic: a node of a Builder, with no numbers.
//   - Absent: a derivative that is known to be zero, and is never computed.
type Value struct {
	on    *scope
	boxed *array.Array
	num   float64     // if not boxed
	ref   Ref         // if on a scope
	dtype array.DType // if not boxed
	state state
}

type state uint8

const (
	literal state = 1 + iota
	absent
)

// A scope is what a Value knows of its builder or tape. A tape that has ended
// leaves little here, so a value that outlives it does not keep it in memory.
type scope struct {
	builder *Builder
	tape    atomic.Pointer[Tape]
	outer   []Value // once the tape has ended, if any node depends on another tape
	// escaped takes the place of outer for a tape that was detached.
	escaped func(Ref) Value
}

// Absent is the derivative that is not there.
var Absent = Value{state: absent}

// Present reports whether v is not Absent.
func (v Value) Present() bool { return v.state != absent }

// Float returns a float64 scalar.
func Float(x float64) Value { return Value{num: x} }

// Lit returns a scalar that takes the dtype of the other operands of an elementwise operation.
func Lit(x float64) Value { return Value{num: x, state: literal} }

// Truth returns a Bool scalar.
func Truth(b bool) Value { return Value{num: truth[float64](b), dtype: array.Bool} }

// Int returns an Int64 scalar.
func Int(n int) Value {
	return FromArray(&array.Array{Type: Type{DType: array.Int64}, Data: []int64{int64(n)}})
}

// Iota returns the Int64 vector 0, 1, …, n-1.
func Iota(n int) Value { return FromArray(array.Iota(n)) }

// Zeros returns a concrete value of zeros.
func Zeros(t Type) Value { return FromArray(array.New(t)) }

// FromArray returns a concrete value that keeps a.
func FromArray(a *array.Array) Value {
	switch _, remote := a.Data.(*Remote); {
	case a.Rank() > 0 || remote:
	case a.DType == array.Float64:
		return Float(a.Data.([]float64)[0])
	case a.DType == array.Bool:
		return Truth(a.Data.([]uint8)[0] != 0)
	}
	return Value{boxed: a}
}

// Array returns the numbers of v, fetched if they are on a device, and records
// nothing. The caller must not change them.
func (v Value) Array() *array.Array {
	switch r := v.Remote(); {
	case r != nil:
		return r.Device.Fetch(r)
	case v.boxed != nil:
		return v.withNumbers().boxed
	case v.dtype == array.Bool:
		return &array.Array{Type: Type{DType: array.Bool}, Data: []uint8{uint8(v.num)}}
	}
	return &array.Array{Data: []float64{v.num}}
}

// Number returns the number of a Float64 or Bool scalar, and records nothing.
func (v Value) Number() float64 {
	if v.boxed != nil {
		return v.fetchNumber()
	}
	return v.num
}

func (v Value) fetchNumber() float64 { return FromArray(v.Array()).num }

// Concrete returns the numbers of v, cut off from any tape.
func (v Value) Concrete() Value { return Value{boxed: v.boxed, num: v.num, dtype: v.dtype} }

// An Identity is the same for values that are the same node, the same array, or the same number to the bit.
type Identity struct {
	value Value
	bits  uint64
}

// Identity returns that of v. Unlike a Value, it equals itself even if it is NaN.
func (v Value) Identity() Identity {
	bits := math.Float64bits(v.num)
	v.num = 0
	return Identity{v, bits}
}

// Identical reports whether two values have one Identity.
func (v Value) Identical(w Value) bool { return v.Identity() == w.Identity() }

// Ref returns the node of a traced or symbolic value.
func (v Value) Ref() Ref { return v.ref }

// Type returns the dtype and shape of v.
func (v Value) Type() Type {
	switch {
	case v.boxed != nil:
		return v.boxed.Type
	case v.symbolic():
		return v.on.builder.Type(v.ref)
	}
	return Type{DType: v.dtype}
}

// DType returns the dtype of v.
func (v Value) DType() array.DType { return v.Type().DType }

// Shape returns the shape of v. The caller must not change it.
func (v Value) Shape() []int { return v.Type().Shape }

// Rank returns the number of axes of v.
func (v Value) Rank() int { return v.Type().Rank() }

// Size returns the number of elements of v.
func (v Value) Size() int { return v.Type().Size() }

// IsComplex reports whether v has a complex dtype.
func (v Value) IsComplex() bool { return v.DType().Kind() == array.Complex }

func (v Value) symbolic() bool { return v.on != nil && v.on.builder != nil }

func (v *Value) unboxed() bool {
	if v.symbolic() {
		return v.on.builder.Nodes[v.ref].Unboxed()
	}
	return v.boxed == nil
}

// Resolve returns what v stands for now, and the tape that it is on, if any.
func (v Value) Resolve() (Value, *Tape) {
	for v.on != nil && v.on.builder == nil {
		if t := v.on.tape.Load(); t != nil {
			return v, t
		}
		switch {
		case v.on.escaped != nil:
			v = v.on.escaped(v.ref)
		case v.on.outer == nil:
			return v.Concrete(), nil
		default:
			v = v.on.outer[v.ref]
		}
	}
	return v, nil
}

// Traced reports whether v is on a tape that is still recording.
func (v Value) Traced() bool {
	_, t := v.Resolve()
	return t != nil
}

// AllConcrete reports whether none of the values is traced or symbolic.
func AllConcrete(values []Value) bool {
	for i := range values {
		if v := &values[i]; v.on != nil && (v.symbolic() || v.Traced()) {
			return false
		}
	}
	return true
}

// A Handle is the underlying type of tensor.Tensor. Converting between the two
// takes internal packages to a tensor's Value with no public method for it.
type Handle struct {
	_     [0]func() // not comparable
	value Value
}

// Handle wraps v.
func (v Value) Handle() Handle { return Handle{value: v} }

// Value unwraps h.
func (h Handle) Value() Value { return h.value }
