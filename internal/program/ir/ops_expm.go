package ir

import (
	"math"

	"github.com/nabla-go/nabla/internal/array"
)

var (
	// OpExpm gives the exponential of each matrix of a stack.
	OpExpm = newOp()
	// OpExpmSlope of a and e is the derivative of Expm at a along e.
	OpExpmSlope = newOp()
)

// Both rest on Expm of [a e; 0 a] being [Expm(a) slope; 0 Expm(a)]. So every derivative is an
// exponential itself, and none is that of an approximation.
func init() {
	define(OpExpm, Entry{
		Name: "expm", Arity: 1, Shape: likeLast, Batch: batchLeading,
		Device: hostOnly, Factorises: true,
		Eval:   func(u *Use) *array.Array { return exponential(u.X[0].Concrete()).Array() },
		JVP:    func(u *Use, dx []Value) Value { return Apply(OpExpmSlope, u.X[0], dx[0]) },
		Series: expmSeries,
	})
	define(OpExpmSlope, Entry{
		Name: "expmslope", Go: Spelling{Name: "Expm"}, Arity: 2, Linear: InRest, Shape: likeLast, Batch: batchLeading,
		Device: hostOnly, Factorises: true,
		Eval: func(u *Use) *array.Array {
			return slopeBy(exponential, u.X[0].Concrete(), u.X[1].Concrete()).Array()
		},
		JVP: func(u *Use, dx []Value) Value {
			dy := u.replacing(1, dx[1])
			if dx[0].Present() {
				moved := upperBlocks(dx[0], dx[0].ZerosLike())
				dy = Plus(dy, slopeBy(func(both Value) Value { return u.With(both, moved) }, u.X[0], u.X[1]))
			}
			return dy
		},
		Transpose: func(u *Use, _ int, ct Value) Value { return u.With(u.X[0].H(), ct) },
		Series: composed(func(_ *Jet, x []Value) Value {
			return slopeBy(func(both Value) Value { return Apply(OpExpm, both) }, x[0], x[1])
		}),
	})
}

// upperBlocks returns [a e; 0 a].
func upperBlocks(a, e Value) Value {
	rows, cols := a.Rank()-2, a.Rank()-1
	return Concat(rows, Concat(cols, a, e), Concat(cols, a.ZerosLike(), a))
}

// slopeBy returns the upper right block of f([a e; 0 a]). That is linear in e, which it first brings to about 1.
func slopeBy(f func(Value) Value, a, e Value) Value {
	n, rows, cols := columns(a), a.Rank()-2, a.Rank()-1
	if a.Size() == 0 {
		return e
	}
	size := Apply(OpAbs, e).Along(OpReduceMax, rows, cols).Expand(rows, 2)
	usable := Lit(0).Less(size).And(Apply(OpIsInf, size).Not())
	exponent := Apply(OpClamp, Apply(OpLogb, Select(usable, size, Lit(1))), Lit(-100), Lit(100))
	scale := Apply(OpExp2, exponent).As(e.DType())
	return f(upperBlocks(a, e.Div(scale))).SliceAxis(rows, 0, n, 1).SliceAxis(cols, n, n, 1).Mul(scale)
}

// expmDegree is that of the polynomial for a matrix of size 1. It leaves an error of 1e-24, which is room for derivatives.
const expmDegree = 24

// exponential is Expm of concrete matrices, by scaling and squaring in 64 bits.
func exponential(given Value) Value {
	if given.Size() == 0 {
		return given
	}
	a := given.As(array.Promote(given.DType(), array.Float64))
	size := matrixNorm(a)
	spoiled := size.IsNaN().Or(Apply(OpIsInf, size))
	a, size = Select(spoiled, Lit(0), a), Select(spoiled, Lit(0), size)

	// The norms of powers may show a matrix to be far smaller than its own norm does, and needless squarings lose digits.
	second := a.MatMul(a)
	third, fourth := matrixNorm(second.MatMul(a)), matrixNorm(second.MatMul(second))
	byPowers := Apply(OpMathMax, Apply(OpCbrt, third), Apply(OpSqrt, Apply(OpSqrt, fourth)))
	halvings := halvingsFor(Select(byPowers.Less(size), byPowers, size))

	y := scaleAndSquare(a, halvings, int(largest(halvings).Number()), expmDegree)
	return Select(spoiled, Lit(math.NaN()), y).As(given.DType())
}

// matrixNorm returns the largest sum of the sizes in a column, with two axes of length 1.
func matrixNorm(a Value) Value {
	rows := a.Rank() - 2
	return Apply(OpAbs, a).Sum(rows).Along(OpReduceMax, rows).Expand(rows, 2)
}

// halvingsFor returns how often a size has to be halved to be at most 1.
func halvingsFor(size Value) Value {
	return Select(Lit(1).Less(size).And(Apply(OpIsInf, size).Not()), Apply(OpLogb, size).Add(Lit(1)), Lit(0))
}

func largest(v Value) Value { return v.Along(OpReduceMax, Axes(v.Rank())...).As(array.Float64) }

// scaleAndSquare halves each matrix some times, of which most is the largest, takes the
// exponential's polynomial of a degree, and squares the result as often.
func scaleAndSquare(a, halvings Value, most, degree int) Value {
	const group = 4 // Horner's scheme takes this many terms for each product
	powers := []Value{on(columns(a)).As(a.DType()), a.Mul(Apply(OpExp2, halvings.Neg()).As(a.DType()))}
	for k := 2; k <= group; k++ {
		powers = append(powers, powers[k-1].MatMul(powers[1]))
	}
	y := Absent
	for first := (degree - 1) / group * group; first >= 0; first -= group {
		rest := powers[group]
		if y.Present() {
			rest = rest.MatMul(y)
		}
		for k := group; k > 0; k-- {
			rest = powers[k-1].Add(rest.Div(Lit(float64(first + k))))
		}
		y = rest
	}
	for k := range most {
		y = Select(Lit(float64(k)).Less(halvings), y.MatMul(y), y)
	}
	return y
}

// expmSeries takes a polynomial whose degree is beyond the order, so that the last coefficient is as right as the first.
func expmSeries(j *Jet) recurrence {
	halvings := halvingsFor(matrixNorm(j.X[0].At(0)))
	most := largest(halvings)
	count := most.Concrete().Number()
	most.Equal(Float(count)).Require(true, Mark{})
	polynomial := programOf(func(x []Value) Value {
		return scaleAndSquare(x[0], x[1], int(count), expmDegree+j.Order)
	}, j.X[0], Constant(halvings))
	return j.run(polynomial, j.X[0], Constant(halvings)).At
}
