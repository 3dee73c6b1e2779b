package ir

import (
	"fmt"
	"math"

	"github.com/nabla-go/nabla/internal/array/special"
)

var (
	OpErf     = newOp()
	OpErfc    = newOp()
	OpErfinv  = newOp()
	OpErfcinv = newOp()
	OpGamma   = newOp()
	OpLgamma  = newOp()
	// OpGammaSign is the second result of math.Lgamma.
	OpGammaSign = newOp()
	// OpPolygamma of x and n is the derivative of order n+1 of Lgamma, over n!.
	OpPolygamma = newOp()
)

func init() {
	defineErrorFunctions()
	defineGammaFunctions()
}

func defineErrorFunctions() {
	bell := func(c float64) []Partial {
		return slope(func(x, _ Value) Value { return Lit(c).Mul(Apply(OpExp, x.Mul(x).Neg())) })
	}
	overBell := func(c float64) []Partial {
		return slope(func(_, y Value) Value { return Lit(c).Mul(Apply(OpExp, y.Mul(y))) })
	}
	define(OpErf, Entry{
		Name: "erf", Arity: 1, Entire: true, Go: inMath("Erf"),
		Kernel:   unary(math.Erf, nil, nil),
		Device:   onReals("erf(a)"),
		Partials: bell(2 / math.SqrtPi),
	})
	define(OpErfc, Entry{
		Name: "erfc", Arity: 1, Entire: true, Go: inMath("Erfc"),
		Kernel:   unary(math.Erfc, nil, nil),
		Device:   onReals("erfc(a)"),
		Partials: bell(-2 / math.SqrtPi),
	})
	define(OpErfinv, Entry{
		Name: "erfinv", Arity: 1, Go: inMath("Erfinv"),
		Kernel:   unary(math.Erfinv, nil, nil),
		Device:   onReals("erfinv(a)"),
		Partials: overBell(math.SqrtPi / 2),
	})
	define(OpErfcinv, Entry{
		Name: "erfcinv", Arity: 1, Go: inMath("Erfcinv"),
		Kernel:   unary(special.Erfcinv, nil, nil),
		Device:   onReals("erfcinv(a)"),
		Partials: overBell(-math.SqrtPi / 2),
	})
}

func defineGammaFunctions() {
	define(OpGamma, Entry{
		Name: "gamma", Arity: 1, Go: inMath("Gamma"), Formula: written(Function, `\Gamma`),
		Kernel:   unary(math.Gamma, nil, nil),
		Device:   onReals("tgamma(a)"),
		Partials: slope(func(x, y Value) Value { return y.Mul(Apply(OpPolygamma, x, Lit(0))) }),
	})
	define(OpLgamma, Entry{
		Name: "lgamma", Arity: 1,
		Go: Spelling{Helper: `func(x float64) float64 {
			y, _ := math.Lgamma(x)
			return y
		}`},
		Formula:  rewritten(func(a Algebra, x []Term) Term { return a.Of(OpLog, a.Of(OpAbs, a.Of(OpGamma, x[0]))) }),
		Kernel:   unary(lgamma, nil, nil),
		Device:   onReals("select(lgamma(a), a, infinite_T(a))"),
		Partials: slope(func(x, _ Value) Value { return Apply(OpPolygamma, x, Lit(0)) }),
	})
	define(OpGammaSign, Entry{
		Name: "gammasign", Arity: 1, Flat: true,
		Go: Spelling{Helper: `func(x float64) float64 {
			_, s := math.Lgamma(x)
			return float64(s)
		}`},
		Kernel: unary(gammaSign, nil, nil),
		Device: onReals("select(T(1), T(-1), less_T(a, T(0)) != 0u && floor_T(a) != a && odd_T(floor_T(a)))"),
	})
	define(OpPolygamma, Entry{
		Name: "polygamma", Arity: 2, Whole: 2,
		Go: Spelling{Helper: `func(x, n float64) (y float64) { // derivative n+1 of Lgamma, over n!
			if x < -1e7 || x <= 0 && x == math.Floor(x) {
				return math.NaN()
			}
			for ; x < 30+2*n; x++ {
				y += math.Pow(x, -n-1)
			}
			if n == 0 {
				y -= math.Log(x)
			} else {
				y += math.Pow(x, -n) / n
			}
			term := math.Pow(x, -n-1)
			y += term / 2
			term *= (n + 1) / x
			for k, c := range []float64{1.0 / 12, -1.0 / 720, 1.0 / 30240, -1.0 / 1209600, 1.0 / 47900160} {
				y += c * term
				term *= (n + float64(2*k+2)) * (n + float64(2*k+3)) / (x * x)
			}
			return math.Pow(-1, n+1) * y
		}`},
		Formula: rewritten(func(a Algebra, x []Term) Term {
			n, known := a.NumberOf(x[1])
			switch {
			case !known:
				return nil
			case n == 0:
				return a.Write(Notation{`\psi`, Function}, x[0])
			}
			psi := a.Write(Notation{fmt.Sprintf(`\psi_{%.0f}`, n), Function}, x[0])
			return a.Of(OpMul, a.Number(1/math.Gamma(n+1)), psi)
		}),
		Kernel: binary(special.Polygamma, nil),
		Device: onReals(`if (nan_T(a) || (a <= T(0) && floor_T(a) == a)) { return invalid_T(); }
			if (b == T(0)) { return digamma_T(a); }
			let s = b + T(1);
			let flip = select(T(1), T(-1), odd_T(s));
			let near = zeta_T(s, select(a, T(1) - a, a < T(0)));
			if (a > T(0)) { return flip * near; }
			return flip * zeta_T(s, a - floor_T(a)) + zeta_T(s, ceil_T(a) - a) - near;`),
		Partials: []Partial{func(x []Value, _ Value) Value {
			n := x[1].Add(Lit(1))
			return n.Mul(Apply(OpPolygamma, x[0], n))
		}, nil},
		Series: polygammaSeries,
	})
}

func lgamma(x float64) float64 {
	y, _ := math.Lgamma(x)
	return y
}

func gammaSign(x float64) float64 {
	_, sign := math.Lgamma(x)
	return float64(sign)
}

// polygammaSeries puts the series of x into that of Polygamma itself, since no
// differential equation gives a recurrence. Unless x is a line, that costs K³.
func polygammaSeries(j *Jet) recurrence {
	n, binomial, step := j.X[1].At(0).StopGrad(), j.Y.scalar(1), j.X[0].shifted()
	var own []Value
	var powers []*Series // of (x - x(0))/t
	return func(k int) Value {
		order, power := n.Add(Lit(float64(k))), step
		if k > 1 {
			power = j.op(OpMul, powers[k-2], step)
		}
		binomial = Over(binomial.Mul(order), k)
		own, powers = append(own, binomial.Mul(Apply(OpPolygamma, j.X[0].At(0), order))), append(powers, power)
		var terms []Value
		for i, power := range powers {
			if v := power.At(k - 1 - i); v.Present() {
				terms = append(terms, own[i], v)
			}
		}
		return SumProducts(terms)
	}
}
