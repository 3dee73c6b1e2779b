package ir

import (
	"math"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/machine/vecmath"
)

var (
	// OpAbsorbs of c and y says that a product y is constant, because its constant factor c is 0, and y with it.
	// A later derivative that varies c takes it to be false.
	OpAbsorbs = newOp()
	// OpRough of x and n is 0, as are its derivatives in x below the order n. The others are NaN.
	OpRough = newOp()
)

func init() {
	define(OpAbsorbs, Entry{
		Name: "absorbs", Arity: 2, Result: boolean, Flat: true,
		Go:      Spelling{Helper: "func(factor, product float64) bool { return factor == 0 && product == 0 }"},
		Formula: rewritten(func(a Algebra, _ []Term) Term { return a.Number(0) }),
		Kernel: array.Kernel{
			Real: bothZero[float64], Complex: bothZero[complex128],
			Vector: vecmath.Binary(func(c, y lanes) lanes { return c.Equal(c.Num(0)).And(y.Equal(y.Num(0))).Truth() }),
		},
		Device: onReals("equal_T(a, T(0)) & equal_T(b, T(0))"),
	})
	define(OpRough, Entry{
		Name: "rough", Arity: 2, Whole: 2,
		Go: Spelling{Helper: `func(_, n float64) float64 { // 0, with no derivative of order n
			if n > 0 {
				return 0
			}
			return math.NaN()
		}`},
		Kernel: array.Kernel{
			Real:    func(_, n, _ float64) float64 { return roughness(n) },
			Complex: func(_, n, _ complex128) complex128 { return complex(roughness(real(n)), 0) },
		},
		Device:   onReals("select(invalid_T(), T(0), less_T(T(0), b) != 0u)"),
		Partials: []Partial{func(x []Value, _ Value) Value { return Apply(OpRough, x[0], x[1].Sub(Lit(1))) }, nil},
		Series: func(j *Jet) recurrence {
			x, n := j.X[0].At(0), j.X[1].At(0)
			return func(k int) Value { return Apply(OpRough, x, n.Sub(Lit(float64(k)))) }
		},
	})
}

func bothZero[T number](a, b, _ T) T { return truth[T](a == 0 && b == 0) }

func roughness(n float64) float64 {
	if n > 0 {
		return 0
	}
	return math.NaN()
}

// Rough returns zeros whose derivatives in v are NaN from some order on.
// It goes with a value that was picked for one point, and is not right around it.
func (v Value) Rough(order int) Value { return Apply(OpRough, v, Lit(float64(order))) }
