package vecmath_test

import (
	"flag"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/machine/native"
	"github.com/nabla-go/nabla/internal/machine/native/nativetest"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/irtest"
)

var samples = flag.Int("samples", 3000, "how many arguments each function is tried on, in each width")

var inf = math.Inf(1)

// A function has its true value, for arguments strictly between lo and hi.
type function struct {
	lo, hi float64
	one    func(x exact) exact
	two    func(x, y exact) exact
}

func anywhere(f func(x exact) exact) function { return function{lo: -inf, hi: inf, one: f} }

var functions = map[ir.Op]function{
	ir.OpExp:      anywhere(trueExp),
	ir.OpExp2:     anywhere(func(x exact) exact { return trueExp(mul(x, ln2())) }),
	ir.OpExpm1:    anywhere(trueExpm1),
	ir.OpSinh:     anywhere(trueSinh),
	ir.OpCosh:     anywhere(trueCosh),
	ir.OpTanh:     anywhere(func(x exact) exact { return quo(trueSinh(x), trueCosh(x)) }),
	ir.OpSech2:    anywhere(func(x exact) exact { c := trueCosh(x); return quo(of(1), mul(c, c)) }),
	ir.OpSigmoid:  anywhere(func(x exact) exact { return quo(of(1), add(of(1), trueExp(neg(x)))) }),
	ir.OpSoftplus: anywhere(func(x exact) exact { return add(scaled(add(x, abs(x)), -1), trueLog1p(trueExp(neg(abs(x))))) }),
	ir.OpLog:      {lo: 0, hi: inf, one: trueLog},
	ir.OpLog2:     {lo: 0, hi: inf, one: func(x exact) exact { return quo(trueLog(x), ln2()) }},
	ir.OpLog10:    {lo: 0, hi: inf, one: func(x exact) exact { return quo(trueLog(x), trueLog(of(10))) }},
	ir.OpLog1p:    {lo: -1, hi: inf, one: trueLog1p},
	ir.OpAsinh: anywhere(func(x exact) exact {
		return signed(trueLog1p(add(abs(x), quo(mul(x, x), add(of(1), sqrt(add(of(1), mul(x, x))))))), x)
	}),
	ir.OpAcosh: {lo: 1, hi: inf, one: func(x exact) exact { return trueLog(add(x, sqrt(sub(mul(x, x), of(1))))) }},
	ir.OpAtanh: {lo: -1, hi: 1, one: func(x exact) exact { return scaled(sub(trueLog1p(x), trueLog1p(neg(x))), -1) }},
	ir.OpSin:   anywhere(func(x exact) exact { return trueSin(x, 0) }),
	ir.OpCos:   anywhere(func(x exact) exact { return trueSin(x, 1) }),
	ir.OpTan:   anywhere(func(x exact) exact { return quo(trueSin(x, 0), trueSin(x, 1)) }),
	ir.OpAtan:  anywhere(trueAtan),
	ir.OpAsin:  {lo: -1, hi: 1, one: func(x exact) exact { return trueAtan2(x, otherSide(x)) }},
	ir.OpAcos:  {lo: -1, hi: 1, one: func(x exact) exact { return trueAtan2(otherSide(x), x) }},
	ir.OpAtan2: {lo: -inf, hi: inf, two: trueAtan2},
	ir.OpHypot: {lo: -inf, hi: inf, two: func(x, y exact) exact { return sqrt(add(mul(x, x), mul(y, y))) }},
	ir.OpPow:   {lo: 0, hi: inf, two: func(x, y exact) exact { return trueExp(mul(y, trueLog(x))) }},
}

func narrowed(x float64, d array.DType) float64 {
	if d == array.Float32 {
		return float64(float32(x))
	}
	return x
}

// argument is drawn from the whole range, or from where formulas change or cancel.
func argument(r *rand.Rand, d array.DType) float64 {
	exponents, overflow := 1074, 745.0
	if d == array.Float32 {
		exponents, overflow = 149, 104
	}
	sized := func(lo, hi int) float64 { return math.Ldexp(1+r.Float64(), lo+r.IntN(hi-lo)) }
	sign := func() float64 { return float64(1 - 2*r.IntN(2)) }
	return narrowed(sign()*[]float64{
		sized(-exponents, exponents), sized(-60, 60), sized(-3, 6), 2 * r.Float64(), r.Float64(),
		1 + sign()*sized(-53, 0), 1.5 * overflow * r.Float64(), overflow * (1 - r.Float64()/5),
		math.Round(sized(0, 50)) * math.Pi / 4,
	}[r.IntN(9)], d)
}

// ulps returns the error of got in units of the last place of want, as a dtype holds it.
func ulps(got float64, want exact, d array.DType) float64 {
	bits, smallest := 53, -1074
	if d == array.Float32 {
		bits, smallest = 24, -149
	}
	if nearest, _ := want.Float64(); got == narrowed(nearest, d) && math.IsInf(got, 0) {
		return 0
	}
	if math.IsNaN(got) || math.IsInf(got, 0) {
		return inf
	}
	unit := smallest
	if want.Sign() != 0 {
		unit = max(want.MantExp(nil)-bits, smallest)
	}
	err, _ := new(big.Float).SetMantExp(abs(sub(of(got), want)), -unit).Float64()
	return err
}

func apply(op ir.Op, d array.DType, columns ...[]float64) []float64 {
	var x []ir.Value
	for _, column := range columns[:op.Entry().Arity] {
		x = append(x, irtest.Vector(column...).As(d))
	}
	return ir.Apply(op, x...).Array().Float64s()
}

func (f function) sample(op ir.Op, d array.DType) (xs, ys []float64, want []exact) {
	// No float64 is nearer to a multiple of π/2.
	next := math.Ldexp(6381956970095103, 797)
	for r := irtest.Seeded(int(op)); len(xs) < *samples; next = argument(r, d) {
		x, y := narrowed(next, d), argument(r, d)
		if op == ir.OpPow && r.IntN(2) == 0 {
			y = narrowed(y/math.Abs(math.Log(x)), d)
		}
		if !(x > f.lo && x < f.hi) || x == 0 || y == 0 || math.IsInf(y, 0) || math.IsNaN(y) {
			continue
		}
		if xs, ys = append(xs, x), append(ys, y); f.one != nil {
			want = append(want, f.one(of(x)))
		} else {
			want = append(want, f.two(of(x), of(y)))
		}
	}
	return xs, ys, want
}

func TestWithinTwoUlp(t *testing.T) {
	for op := range ir.NumOps {
		f, known := functions[op]
		if v := op.Entry().Vector; known != (v != nil && v.Heavy) && op != ir.OpPowTerm {
			t.Errorf("%s must have both an approximation and a true value, or neither", op)
		}
		for _, d := range []array.DType{array.Float64, array.Float32} {
			if !known {
				break
			}
			xs, ys, want := f.sample(op, d)
			for _, path := range native.Supported()[1:] {
				var got []float64
				nativetest.On(path, func() { got = apply(op, d, xs, ys) })
				worst, at := 0.0, 0
				for i := range got {
					if err := ulps(got[i], want[i], d); err > worst {
						worst, at = err, i
					}
				}
				report := t.Logf
				if worst > 2 {
					report = t.Errorf
				}
				report("%s, %s, %s: %.2f ulp, where (%v, %v) gives %v", op, d, path, worst, xs[at], ys[at], got[at])
			}
		}
	}
}

func TestExactWhereItCanBe(t *testing.T) {
	nativetest.EachPath(t, func(t *testing.T) {
		exactly := func(op ir.Op, x, y, want float64) {
			t.Helper()
			for _, d := range []array.DType{array.Float64, array.Float32} {
				if narrowed(x, d) != x || narrowed(want, d) != want {
					continue
				}
				if got := apply(op, d, []float64{x, x}, []float64{y, y})[0]; got != want {
					t.Errorf("%s(%v, %v) = %v in %s, want %v", op, x, y, got, d, want)
				}
			}
		}
		for k := -1074; k < 1024; k++ {
			exactly(ir.OpExp2, float64(k), 0, math.Ldexp(1, k))
			exactly(ir.OpLog2, math.Ldexp(1, k), 0, float64(k))
			exactly(ir.OpPow, 2, float64(k), math.Ldexp(1, k))
		}
		for k := 0; k <= 22 && native.Current() != native.Portable; k++ {
			exactly(ir.OpLog10, math.Pow10(k), 0, float64(k))
		}
		for base := 2.0; base < 300; base++ {
			for k, power := 1.0, -base; math.Abs(power) < 1<<53; k, power = k+1, -base*power {
				exactly(ir.OpPow, -base, k, power)
			}
			exactly(ir.OpPow, base*base, 0.5, base)
			exactly(ir.OpHypot, 3*base, 4*base, 5*base)
		}
	})
}

// edges returns every triple of the numbers at which functions have special cases.
func edges(d array.DType, arity int) [][]float64 {
	numbers := []float64{math.NaN()}
	for _, x := range []float64{
		0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 7, 0.49999997, 0.49999999999999994, 8388609, 1<<52 + 1, 88.5, 709.5, 1e4, inf,
		5e-324, 1e-310, 1e-45, 1e-30, math.MaxFloat32, math.MaxFloat64,
	} {
		numbers = append(numbers, narrowed(x, d), narrowed(-x, d))
	}
	columns := make([][]float64, 3)
	for i := range int(math.Pow(float64(len(numbers)), float64(arity))) {
		for k := range columns {
			columns[k], i = append(columns[k], numbers[i%len(numbers)]), i/len(numbers)
		}
	}
	return columns
}

// agrees wants the same bits, or from an approximation nearly the same ordinary number.
func agrees(got, want float64, heavy bool, d array.DType) bool {
	tolerance, smallest := 1e-12, 1e-320
	if d == array.Float32 {
		tolerance, smallest = 1e-6, 1e-44
	}
	if math.IsNaN(got) || math.IsNaN(want) {
		return math.IsNaN(got) && math.IsNaN(want)
	}
	return math.Signbit(got) == math.Signbit(want) &&
		(got == want || (heavy && !math.IsInf(want, 0) && math.Abs(got-want) <= tolerance*math.Abs(want)+smallest))
}

func TestEdgesFollowTheScalarFunctions(t *testing.T) {
	nativetest.EachPath(t, func(t *testing.T) {
		for op := range ir.NumOps {
			e := op.Entry()
			kernels := map[float64]*array.Kernel{math.NaN(): &e.Kernel}
			for last, k := range e.Fixed {
				kernels[last] = k
			}
			for last, k := range kernels {
				for _, d := range []array.DType{array.Float64, array.Float32} {
					if k.Vector != nil {
						checkEdges(t, op, k, last, d)
					}
				}
			}
		}
	})
}

// checkEdges has the last operand be one number, unless that is NaN.
func checkEdges(t *testing.T, op ir.Op, k *array.Kernel, last float64, d array.DType) {
	arity := op.Entry().Arity
	x := edges(d, arity)
	var operands []*array.Array
	for i, column := range x[:arity] {
		for at := range column {
			if i == arity-1 && !math.IsNaN(last) {
				column[at] = last
			}
		}
		operands = append(operands, irtest.Vector(column...).As(d).Array())
	}
	for i, got := range array.Map(k, array.Real, operands[0].Type, operands...).Float64s() {
		want := narrowed(k.Real(x[0][i], x[1][i], x[2][i]), d)
		if op == ir.OpPowTerm && k != &op.Entry().Kernel && native.Current() != native.Portable {
			want = narrowed(k.Real(x[0][i], narrowed(k.Real(1, x[1][i], last), d), 1), d)
		}
		// In float32 these round once more, or once less, than by way of float64.
		rounds := !math.IsNaN(last) || op == ir.OpRsqrt || op == ir.OpOneMinusSquare || op == ir.OpFMA
		if !agrees(got, want, k.Vector.Heavy || (rounds && d == array.Float32), d) {
			t.Errorf("%s(%v, %v, %v) = %v in %s, want %v", op, x[0][i], x[1][i], x[2][i], got, d, want)
			return
		}
	}
}
