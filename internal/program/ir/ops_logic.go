package ir

import (
	"math"
	"math/cmplx"

	"github.com/nabla-go/nabla/internal/array"
)

func less[T float64 | int64](a, b, _ T) T      { return truth[T](a < b) }
func lessEqual[T float64 | int64](a, b, _ T) T { return truth[T](a <= b) }
func equal[T number](a, b, _ T) T              { return truth[T](a == b) }
func notEqual[T number](a, b, _ T) T           { return truth[T](a != b) }
func and[T number](a, b, _ T) T                { return truth[T](a != 0 && b != 0) }
func or[T number](a, b, _ T) T                 { return truth[T](a != 0 || b != 0) }
func not[T number](a, _, _ T) T                { return truth[T](a == 0) }
func never[T number](_, _, _ T) T              { return 0 }

func choose[T number](c, a, b T) T {
	if c != 0 {
		return a
	}
	return b
}

func init() {
	test := func(op Op, name string, arity int, k array.Kernel) {
		table[op] = Entry{Name: name, Arity: arity, Kernel: k, Result: boolean, Booleans: k.Int != nil, Flat: true}
	}
	predicate := func(onReal func(float64) bool, onComplex func(complex128) bool) array.Kernel {
		return kernelOf(func(x, _, _ float64) float64 { return truth[float64](onReal(x)) }, never,
			func(z, _, _ complex128) complex128 { return truth[complex128](onComplex(z)) }, nil)
	}
	test(OpLess, "less", 2, kernelOf(less, less, nil, nil))
	test(OpLessEqual, "lessequal", 2, kernelOf(lessEqual, lessEqual, nil, nil))
	test(OpEqual, "equal", 2, kernelOf(equal, equal, equal, nil))
	test(OpNotEqual, "notequal", 2, kernelOf(notEqual, notEqual, notEqual, nil))
	test(OpAnd, "and", 2, kernelOf(and, and, nil, nil))
	test(OpOr, "or", 2, kernelOf(or, or, nil, nil))
	test(OpNot, "not", 1, kernelOf(not, not, nil, nil))
	test(OpIsNaN, "isnan", 1, predicate(math.IsNaN, func(z complex128) bool { return math.IsNaN(real(z)) || math.IsNaN(imag(z)) }))
	test(OpIsInf, "isinf", 1, predicate(func(x float64) bool { return math.IsInf(x, 0) }, cmplx.IsInf))
	test(OpSignbit, "signbit", 1, unary(func(x float64) float64 { return truth[float64](math.Signbit(x)) }, nil))

	// Select(c, a, b) is a where c, and b elsewhere. Its Transpose leaves the
	// choice to its caller, which carries c along as a mask.
	table[OpSelect] = Entry{
		Name: "select", Arity: 3, Linear: InAll, Booleans: true,
		Kernel: kernelOf(choose, choose, choose, func(out, c, a, b []float64) {
			for i := range out {
				out[i] = choose(c[i], a[i], b[i])
			}
		}),
		JVP:       func(u *Use, dx []Value) Value { return Select(u.X[0], orZero(dx[1]), orZero(dx[2])) },
		Transpose: func(_ *Use, _ int, ct Value) Value { return ct },
	}
}

func orZero(v Value) Value {
	if v.Present() {
		return v
	}
	return Lit(0)
}

// Select returns a where c is true, and b elsewhere.
func Select(c, a, b Value) Value { return Apply(OpSelect, c, a, b) }

// Less returns v < w.
func (v Value) Less(w Value) Value { return Apply(OpLess, v, w) }

// Equal returns v == w.
func (v Value) Equal(w Value) Value { return Apply(OpEqual, v, w) }

// And returns v && w.
func (v Value) And(w Value) Value { return Apply(OpAnd, v, w) }

// Or returns v || w.
func (v Value) Or(w Value) Value { return Apply(OpOr, v, w) }

// Not returns !v.
func (v Value) Not() Value { return Apply(OpNot, v) }

// IsNaN returns where v is NaN.
func (v Value) IsNaN() Value { return Apply(OpIsNaN, v) }
