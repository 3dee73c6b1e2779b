package ir

import (
	"go/token"
	"math"
	"math/cmplx"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/machine/vecmath"
)

var (
	OpLess      = newOp()
	OpLessEqual = newOp()
	OpEqual     = newOp()
	OpNotEqual  = newOp()
	OpAnd       = newOp()
	OpOr        = newOp()
	OpNot       = newOp()
	OpIsNaN     = newOp()
	OpIsInf     = newOp()
	OpSignbit   = newOp()
	// OpSelect of c, a and b is a where c, and b elsewhere.
	OpSelect = newOp()
)

func init() {
	define(OpLess, Entry{
		Name: "less", Arity: 2, Result: boolean, Booleans: true, Flat: true, Compares: true,
		Go: Spelling{Operator: token.LSS}, Formula: written(Relation, `%s < %s`),
		Kernel: array.Kernel{
			Real: less[float64], Int: less[int64],
			Vector: vecmath.Less,
		},
		Device: onBoth("u32(a < b)"),
	})
	define(OpLessEqual, Entry{
		Name: "lessequal", Arity: 2, Result: boolean, Booleans: true, Flat: true, Compares: true,
		Go: Spelling{Operator: token.LEQ}, Formula: written(Relation, `%s \le %s`),
		Kernel: array.Kernel{
			Real: lessEqual[float64], Int: lessEqual[int64],
			Vector: vecmath.LessEqual,
		},
		Device: DeviceText{Real: "u32(a <= b)", Int: "1u - less_T(b, a)"},
	})
	define(OpEqual, Entry{
		Name: "equal", Arity: 2, Result: boolean, Booleans: true, Flat: true, Compares: true,
		Go: Spelling{Operator: token.EQL}, Formula: written(Relation, `%s = %s`),
		Kernel: array.Kernel{
			Real: equal[float64], Int: equal[int64], Complex: equal[complex128],
			Vector: vecmath.Equal,
		},
		Device: onBoth("u32(a == b)"),
	})
	define(OpNotEqual, Entry{
		Name: "notequal", Arity: 2, Result: boolean, Booleans: true, Flat: true, Compares: true,
		Go: Spelling{Operator: token.NEQ}, Formula: written(Relation, `%s \ne %s`),
		Kernel: array.Kernel{
			Real: notEqual[float64], Int: notEqual[int64], Complex: notEqual[complex128],
			Vector: vecmath.NotEqual,
		},
		Device: onBoth("1u - equal_T(a, b)"),
	})
	define(OpAnd, Entry{
		Name: "and", Arity: 2, Result: boolean, Booleans: true, Flat: true,
		Go: Spelling{Operator: token.LAND}, Formula: written(Infix, `%s \land %s`),
		Kernel: array.Kernel{
			Real: and[float64], Int: and[int64],
			Vector: vecmath.Binary(func(x, y lanes) lanes { return x.NonZero().And(y.NonZero()).Truth() }),
		},
		Device: onBoth("nonzero_T(a) & nonzero_T(b)"),
	})
	define(OpOr, Entry{
		Name: "or", Arity: 2, Result: boolean, Booleans: true, Flat: true,
		Go: Spelling{Operator: token.LOR}, Formula: written(Infix, `%s \lor %s`),
		Kernel: array.Kernel{
			Real: or[float64], Int: or[int64],
			Vector: vecmath.Binary(func(x, y lanes) lanes { return x.NonZero().Or(y.NonZero()).Truth() }),
		},
		Device: onBoth("nonzero_T(a) | nonzero_T(b)"),
	})
	define(OpNot, Entry{
		Name: "not", Arity: 1, Result: boolean, Booleans: true, Flat: true,
		Formula: written(Infix, `\lnot %s`),
		Kernel: array.Kernel{
			Real: not[float64], Int: not[int64],
			Vector: vecmath.Unary(func(x lanes) lanes { return x.Equal(x.Num(0)).Truth() }),
		},
		Device: onBoth("equal_T(a, T(0))"),
	})
	define(OpIsNaN, Entry{
		Name: "isnan", Arity: 1, Result: boolean, Booleans: true, Flat: true, Go: inMath("IsNaN"),
		Kernel: array.Kernel{
			Real: func(x, _, _ float64) float64 { return truth[float64](math.IsNaN(x)) },
			Int:  never[int64],
			Complex: func(z, _, _ complex128) complex128 {
				return truth[complex128](math.IsNaN(real(z)) || math.IsNaN(imag(z)))
			},
			Vector: vecmath.Unary(func(x lanes) lanes { return x.IsNaN().Truth() }),
		},
		Device: DeviceText{Real: "u32(a != a)", Int: "0u"},
	})
	define(OpIsInf, Entry{
		Name: "isinf", Arity: 1, Result: boolean, Booleans: true, Flat: true,
		Go: Spelling{Name: "IsInf", Call: "math.IsInf(%s, 0)"},
		Kernel: array.Kernel{
			Real:    func(x, _, _ float64) float64 { return truth[float64](math.IsInf(x, 0)) },
			Int:     never[int64],
			Complex: func(z, _, _ complex128) complex128 { return truth[complex128](cmplx.IsInf(z)) },
			Vector:  vecmath.Unary(func(x lanes) lanes { return vecmath.IsInf(x).Truth() }),
		},
		Device: DeviceText{Real: "u32(fabs(a) == infinity_T())", Int: "0u"},
	})
	define(OpSignbit, Entry{
		Name: "signbit", Arity: 1, Result: boolean, Flat: true, Go: inMath("Signbit"),
		Kernel: array.Kernel{
			Real:   func(x, _, _ float64) float64 { return truth[float64](math.Signbit(x)) },
			Vector: vecmath.Unary(func(x lanes) lanes { return vecmath.Signbit(x).Truth() }),
		},
		Device: onReals("u32(copysign(T(1), a) < T(0))"),
	})
	define(OpSelect, Entry{
		Name: "select", Arity: 3, Booleans: true, Chooses: true, Go: Spelling{Name: "Where"},
		Formula: Formula{
			Notation{`\begin{cases} %[2]s & %[1]s \\ %[3]s & \text{otherwise} \end{cases}`, Relation},
			func(a Algebra, x []Term) Term {
				if c, known := a.NumberOf(x[0]); known {
					return x[2-int(c)]
				}
				if x[1] == x[2] {
					return x[1]
				}
				return nil
			},
		},
		Kernel: array.Kernel{
			Real: choose[float64], Int: choose[int64], Complex: choose[complex128],
			Vector: vecmath.Ternary(func(c, x, y lanes) lanes { return c.NonZero().Select(x, y) }),
			Loop: func(out, c, a, b []float64) {
				for i := range out {
					out[i] = choose(c[i], a[i], b[i])
				}
			},
		},
		Device: onBoth("select(c, b, a != 0u)"),
		JVP:    func(u *Use, dx []Value) Value { return Select(u.X[0], orZero(dx[1]), orZero(dx[2])) },
		Linear: InAll,
		Counts: func(x []Value, i int) Value {
			if i == 2 {
				return x[0].Not()
			}
			return x[0]
		},
		// The choice is left to the caller, which carries c along as a mask.
		Transpose: func(_ *Use, _ int, ct Value) Value { return ct },
	})
}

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
