package ir

import (
	"math"
	"math/cmplx"
	"sync"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/array/special"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/machine/simd"
	"github.com/nabla-go/nabla/internal/machine/vecmath"
)

var (
	OpPow = newOp()
	// OpPowTerm of c, x and y is c·x^y, and 0 where c is 0.
	OpPowTerm = newOp()
	// OpPowLog of x, y and k is x^y·Log(x)^k for a whole k, and 0 where k is negative.
	OpPowLog = newOp()
)

// Pow, and the two operations that its derivatives are made of, are exact at a
// zero or negative base, to every order.
func init() {
	one := Lit(1)
	define(OpPow, Entry{
		Name: "pow", Arity: 2, Series: powSeries, Fails: onIntegers,
		Go: inMath("Pow"), Formula: written(Power, `%s^{%s}`),
		Device: DeviceText{
			Real: "if (b == T(2)) { return a * a; } return pow(a, b);",
			Int: `var y = T_from_u32(1u);
				var square = a;
				for (var n = b; less_T(T(0), n) != 0u; n = halve_T(n)) {
					y = select(y, mul_T(y, square), (low_T(n) & 1u) != 0u);
					square = mul_T(square, square);
				}
				return y;`,
		},
		Kernel: array.Kernel{
			Real:    realPow,
			Complex: func(x, y, _ complex128) complex128 { return special.ComplexPow(x, y) },
			Vector:  vecmath.Pow,
			Fixed: fixedPowers(func(power func(x lanes) lanes) *array.Kernel {
				return &array.Kernel{Real: realPow, Vector: vecmath.Unary(power)}
			}),
			Int: func(x, n, _ int64) int64 {
				if n < 0 {
					panic(fault.New("pow: an integer cannot be raised to the negative power %d", n).
						Advise("Convert the base with As(tensor.Float64)."))
				}
				return special.WholePow(x, n)
			},
		},
		Partials: []Partial{
			func(x []Value, _ Value) Value { return Apply(OpPowTerm, x[1], x[0], x[1].Sub(one)) },
			func(x []Value, _ Value) Value { return Apply(OpPowLog, x[0], x[1], one) },
		},
	})
	define(OpPowTerm, Entry{
		Name: "powterm", Arity: 3, Series: powTermSeries,
		Go: Spelling{Name: "PowTerm", Helper: `func(c, x, y float64) float64 {
			if c == 0 {
				return 0
			}
			return c * math.Pow(x, y)
		}`},
		Formula: rewritten(func(a Algebra, x []Term) Term { return a.Of(OpMul, x[0], a.Of(OpPow, x[1], x[2])) }),
		Device:  onReals("select(a * pow_T(b, c), T(0), equal_T(a, T(0)) != 0u)"),
		Kernel: array.Kernel{
			Real:    powTerm(special.Pow),
			Complex: powTerm(special.ComplexPow),
			Vector:  &simd.Function{Build: termOf(vecmath.PowOf), Heavy: true, DoubleOnly: true},
			Fixed: fixedPowers(func(power func(x lanes) lanes) *array.Kernel {
				term := termOf(func(x, _ lanes) lanes { return power(x) })
				return &array.Kernel{Real: powTerm(special.Pow), Vector: vecmath.Ternary(term)}
			}),
		},
		Partials: []Partial{
			func(x []Value, _ Value) Value { return Apply(OpPow, x[1], x[2]) },
			func(x []Value, _ Value) Value { return Apply(OpPowTerm, x[0].Mul(x[2]), x[1], x[2].Sub(one)) },
			func(x []Value, _ Value) Value { return x[0].Mul(Apply(OpPowLog, x[1], x[2], one)) },
		},
	})
	define(OpPowLog, Entry{
		Name: "powlog", Arity: 3, Series: powLogSeries,
		Whole: 3,
		Go: Spelling{Name: "PowLog", Helper: `func(x, y, k float64) float64 {
			if k < 0 || x == 0 && y > 0 {
				return 0
			}
			return math.Pow(x, y) * math.Pow(math.Log(x), k)
		}`},
		Formula: rewritten(func(a Algebra, x []Term) Term {
			if k, known := a.NumberOf(x[2]); known && k < 0 {
				return a.Number(0)
			}
			return a.Of(OpMul, a.Of(OpPow, x[0], x[1]), a.Of(OpPow, a.Of(OpLog, x[0]), x[2]))
		}),
		Device: onReals(`if (c < T(0) || (equal_T(a, T(0)) & less_T(T(0), b)) != 0u) { return T(0); }
			return pow_T(a, b) * pow_T(log_T(a), c);`),
		Kernel: array.Kernel{Real: special.PowLog, Complex: func(x, y, k complex128) complex128 {
			if real(k) < 0 || (x == 0 && real(y) > 0) {
				return 0
			}
			return special.ComplexPow(x, y) * special.ComplexPow(cmplx.Log(x), k)
		}},
		Partials: []Partial{
			func(x []Value, _ Value) Value {
				base, y, k := x[0], x[1], x[2]
				return y.Mul(Apply(OpPowLog, base, y.Sub(one), k)).Add(k.Mul(Apply(OpPowLog, base, y.Sub(one), k.Sub(one))))
			},
			func(x []Value, _ Value) Value { return Apply(OpPowLog, x[0], x[1], x[2].Add(one)) },
			nil,
		},
	})
}

func realPow(x, y, _ float64) float64 { return special.Pow(x, y) }

// fixedPowers gives the commonest exponents kernels of their own.
func fixedPowers(kernel func(power func(x lanes) lanes) *array.Kernel) map[float64]*array.Kernel {
	// As in math.Pow, the root of -0 is 0 and that of -Inf is +Inf.
	root := func(x lanes) lanes { return x.Equal(x.Num(math.Inf(-1))).Select(x.Abs(), x.Plus(0)).Sqrt() }
	square := func(x lanes) lanes { return x.Mul(x) }
	return map[float64]*array.Kernel{
		-1:   kernel(func(x lanes) lanes { return x.Num(1).Div(x) }),
		-0.5: kernel(func(x lanes) lanes { return x.Num(1).Div(root(x)) }),
		0:    kernel(func(x lanes) lanes { return x.Num(1) }),
		0.5:  kernel(root),
		1:    kernel(func(x lanes) lanes { return x }),
		2:    kernel(square),
		3:    kernel(func(x lanes) lanes { return square(x).Mul(x) }),
		4:    kernel(func(x lanes) lanes { return square(square(x)) }),
	}
}

func termOf(pow func(x, y lanes) lanes) func(c, x, y lanes) lanes {
	return func(c, x, y lanes) lanes { return c.Mul(pow(x, y)).And(c.NonZero()) }
}

func powTerm[T number](pow func(x, y T) T) func(c, x, y T) T {
	return func(c, x, y T) T {
		if c == 0 {
			return 0
		}
		return c * pow(x, y)
	}
}

// powSeries splits x^y into a fixed power of x, and Exp((y - y(0))·Log(x)).
func powSeries(j *Jet) recurrence {
	base, exponent := j.X[0], j.X[1]
	p := exponent.At(0).StopGrad()
	fixed := j.power(base, p)
	if !exponent.Moves() && AllConcrete([]Value{exponent.At(0)}) {
		return fixed.At
	}
	// The change starts at 0, but carries the derivative in y(0).
	change := j.op(OpSub, exponent, Constant(p))
	whole := j.op(OpMul, fixed, j.op(OpExp, j.op(OpMul, change, j.op(OpLog, base))))
	still, vanishes, mark := Truth(true), vanishing(base, p), change.At(0).Rough(1)
	return func(k int) Value {
		still = still.And(change.number(k).Equal(Lit(0)))
		y := whole.number(k)
		// Where the logarithm is not finite, it may not be needed.
		return Select(y.IsNaN().And(still.Or(vanishes(k))), fixed.number(k).Add(mark), y)
	}
}

// vanishing tells, for k = 1, 2, … in turn, where x starts with so many zeros that x^p is o(t^k).
func vanishing(x *Series, p Value) func(k int) Value {
	p = p.Real()
	zero := x.At(0).Equal(Lit(0))
	least := Select(zero, p, Lit(0)) // the order of x^p, as far as is known
	return func(k int) Value {
		if !x.Moves() {
			return Lit(0).Less(least)
		}
		zero = zero.And(x.number(k).Equal(Lit(0)))
		least = least.Add(Select(zero, p, Lit(0)))
		return Lit(float64(k)).Less(least)
	}
}

// spareOrders is how often a series can be differentiated, and still show a whole power at 0 as flat.
const spareOrders = 32

// power returns the series of x^p for a fixed p. Small whole powers are
// products, since the recurrence for the others divides by x(0), and would lose
// all its digits where the true coefficients do not grow as that shrinks.
func (j *Jet) power(x *Series, p Value) *Series {
	first := Apply(OpPow, x.At(0), p)
	if !x.Moves() {
		return Constant(first)
	}
	n, limit := p.Real(), j.Order+spareOrders
	small := p.Equal(Apply(OpClamp, Apply(OpTrunc, n), Lit(0), Lit(float64(limit))).As(p.DType()))
	var byProducts, byRecurrence recurrence
	if !Uniform(small, false) {
		byProducts = j.wholePower(x, Select(small, n, Lit(0)), limit).At
	}
	if !Uniform(small, true) {
		byRecurrence = j.generalPower(x, p, first, small.Not())
	}
	return NewSeries(first, either(small, byProducts, byRecurrence))
}

// wholePower squares and multiplies, by the bits of each element of n.
func (j *Jet) wholePower(x *Series, n Value, limit int) *Series {
	result := Constant(x.scalar(1))
	for bit := 1.0; bit <= float64(limit) && !Uniform(n.Less(Lit(bit)), true); bit *= 2 {
		if bit > 1 {
			x = j.op(OpMul, x, x)
		}
		switch set := Apply(OpMod, n, Lit(2*bit)).Less(Lit(bit)).Not(); {
		case Uniform(set, true):
			result = j.op(OpMul, result, x)
		case !Uniform(set, false):
			result = j.op(OpSelect, Constant(set), j.op(OpMul, result, x), result)
		}
	}
	return result
}

// generalPower gives the coefficients of x^p after the first, in the elements that are wanted.
func (j *Jet) generalPower(x *Series, p, first, wanted Value) recurrence {
	x0, dx := x.At(0), x.derivative()
	zero, size := x0.Equal(Lit(0)), Apply(OpAbs, first)
	tiny := 0x1p-1022
	if size.DType() == array.Float32 {
		tiny = 0x1p-126
	}
	outOfRange := size.Less(Lit(tiny)).Or(Apply(OpIsInf, size)).And(Lit(0).Less(p.Real()))
	if Somewhere(outOfRange.And(wanted).And(zero.Or(Apply(OpIsInf, x0)).Not())) {
		// The coefficients may be in range though x^p is not, so start from a lower power.
		slope := sync.OnceValue(func() *Series { return j.op(OpMul, j.power(x, p.Sub(Lit(1))), dx) })
		return func(k int) Value { return Over(scaled(slope().At(k-1), p), k) }
	}
	// With w = x/x(0), this is w·y' = p·w'·y.
	w := j.op(OpDiv, x, Constant(x0))
	y := NewSeries(first, nil)
	dw, dy := w.derivative(), y.derivative()
	y.next = func(k int) Value {
		return Over(minus(scaled(j.convolve(k-1, 0, k-1, dw, y), p), j.convolve(k-1, 1, k-1, w, dy)), k)
	}
	if Uniform(zero, false) {
		return y.At
	}
	return either(zero, powerAtZero(x, p), y.At)
}

// powerAtZero has the term of the binomial series that decides whether a coefficient is 0 or infinite.
func powerAtZero(x *Series, p Value) recurrence {
	binomial, vanishes, nothing := x.scalar(1), vanishing(x, p), x.At(0).Rough(1)
	return func(k int) Value {
		binomial = Over(binomial.Mul(p.Sub(Lit(float64(k-1)))), k).Mul(x.number(1))
		term := binomial.Mul(Apply(OpPow, x.At(0), p.Sub(Lit(float64(k)))))
		return Select(vanishes(k).And(term.IsNaN()), nothing, term)
	}
}

func powTermSeries(j *Jet) recurrence {
	y := j.op(OpMul, j.X[0], j.op(OpPow, j.X[1], j.X[2]))
	zero := j.X[0].At(0).Equal(Lit(0))
	if Uniform(zero, false) {
		return y.At
	}
	return func(k int) Value {
		zero = zero.And(j.X[0].number(k).Equal(Lit(0)))
		return Select(zero.And(y.number(k).IsNaN()), Lit(0), y.number(k))
	}
}

func powLogSeries(j *Jet) recurrence {
	base, exponent, count := j.X[0], j.X[1], j.X[2].At(0).StopGrad()
	y := j.op(OpMul, j.op(OpPow, base, exponent), j.power(j.op(OpLog, base), count))
	vanishes := vanishing(base, exponent.At(0))
	return either(count.Real().Less(Lit(0)), nothingMore, func(k int) Value {
		return Select(vanishes(k), base.At(0).Rough(1), y.number(k))
	})
}
