package array

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/base/memory"
)

// A Type is a dtype and a shape. The zero Type is a float64 scalar.
type Type struct {
	DType DType
	Shape []int
}

// Rank returns the number of axes.
func (t Type) Rank() int { return len(t.Shape) }

// Size returns the number of elements.
func (t Type) Size() int { return Count(t.Shape) }

// Equal reports whether t and u have the same dtype and shape.
func (t Type) Equal(u Type) bool { return t.DType == u.DType && slices.Equal(t.Shape, u.Shape) }

// WithShape returns the type with t's dtype and the given shape.
func (t Type) WithShape(shape ...int) Type { return Type{t.DType, shape} }

func (t Type) String() string {
	if t.Rank() == 0 {
		return t.DType.String()
	}
	return t.DType.String() + fmt.Sprint(t.Shape)
}

// Count returns the number of elements in a shape, or math.MaxInt if that overflows.
func Count(shape []int) int {
	n := 1
	for _, d := range shape {
		if d != 0 && n > math.MaxInt/d {
			n = math.MaxInt
		} else {
			n *= d
		}
	}
	return n
}

// BroadcastShape returns the shape that a and b stretch to by NumPy's rule.
func BroadcastShape(a, b []int) (shape []int, ok bool) {
	if len(a) < len(b) {
		a, b = b, a
	}
	shape = a
	for i, d := range b {
		switch at := len(a) - len(b) + i; {
		case d == a[at] || d == 1:
		case a[at] == 1:
			shape = slices.Clone(shape)
			shape[at] = d
		default:
			return nil, false
		}
	}
	return shape, true
}

// An Array is a type and its elements.
type Array struct {
	Type
	// Data is a []float64, []float32, []complex128, []complex64, []int64,
	// []int32, []uint32 or, for Bool, []uint8.
	Data any
}

// New returns an array of zeros. It panics if the array would not fit in memory.
func New(t Type) *Array {
	reserveFor(t)
	return &Array{t, dtypes[t.DType].storage.allocate(t.Size())}
}

func reserveFor(t Type) {
	if t.Size() == math.MaxInt {
		panic(fault.New("a tensor of shape %v has more elements than any memory holds", t.Shape))
	}
	Reserve(t.Size(), t.DType.Bytes())
	collectBefore(t.Size() * t.DType.Bytes())
}

// Reserve panics if count items of a size would not fit in memory.
func Reserve(count, size int) {
	if shortage, short := errors.AsType[host.Mistake](memory.Reserve(count, size)); short {
		panic(fault.New("%s", shortage).Advise("%s", shortage.Advice()))
	}
}

// Reshape returns a's elements under another shape of the same size.
func (a *Array) Reshape(shape ...int) *Array { return &Array{a.WithShape(shape...), a.Data} }

// Block returns the i-th run of elements that is as long as the shape.
func (a *Array) Block(i int, shape []int) *Array {
	n := Count(shape)
	return &Array{a.WithShape(shape...), a.storage().cut(a.Data, i*n, (i+1)*n)}
}

// Float64s returns the elements as float64s, which the caller must not change.
// It gives the real part of a complex element.
func (a *Array) Float64s() []float64 { return Convert(a, Float64).Data.([]float64) }

// Complex128s is Float64s for complex numbers.
func (a *Array) Complex128s() []complex128 { return Convert(a, Complex128).Data.([]complex128) }

// Iota returns the Int64 vector 0, 1, …, n-1.
func Iota(n int) *Array {
	a := New(Type{Int64, []int{n}})
	data := a.Data.([]int64)
	for i := range data {
		data[i] = int64(i)
	}
	return a
}

type element interface {
	ordered | complex64 | complex128
}

type ordered interface {
	float64 | float32 | int64 | int32 | uint32 | uint8
}

// storage has the loops that are the same for every dtype.
type storage interface {
	allocate(n int) any
	allocateBlank(n int) any
	clear(data any, n int)
	cut(data any, from, to int) any
	copyRun(dst any, to run, src any, from run, n int)
	gather(dst, src any, indices []int64, width int)
	scatter(dst, src any, indices []int64, width int)
	sum(dst, src any, l Lanes)
	cumSum(dst, src any, l Lanes)
	multiply(dst, a, b any, p product)
}

type slicesOf[T element] struct{}

func (a *Array) storage() storage { return dtypes[a.DType].storage }

func (slicesOf[T]) allocate(n int) any { return make([]T, n) }

func (slicesOf[T]) cut(data any, from, to int) any { return data.([]T)[from:to:to] }
