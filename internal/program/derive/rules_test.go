package derive_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/irtest"
)

// eachSample runs a test on the samples of some dtypes, for a few seeds.
func eachSample(t *testing.T, dtypes []array.DType, test func(*testing.T, *rand.Rand, irtest.Sample)) {
	for seed := range 3 {
		r := irtest.Seeded(seed)
		for _, dtype := range dtypes {
			for _, s := range irtest.Samples(r, dtype) {
				t.Run(fmt.Sprint(s.Name, "/", seed), func(t *testing.T) { test(t, r, s) })
			}
		}
	}
}

var wide = []array.DType{array.Float64, array.Complex128}

func verified(t *testing.T, p *ir.Program) *ir.Program {
	t.Helper()
	if err := p.Verify(); err != nil {
		t.Fatalf("%v in\n%s", err, p)
	}
	return p
}

func sweep(t *testing.T, p *ir.Program, mode derive.Mode, x, seeds []ir.Value) []ir.Value {
	inputs, outputs := derive.Given(seeds), derive.All(len(p.Outputs))
	if mode == derive.Reverse {
		inputs, outputs = derive.All(len(p.Inputs)), inputs
	}
	l := derive.Of(p, mode, inputs, outputs)
	verified(t, l.Program)
	return l.Replay(p.Replay(x).At(l.Residuals), seeds)
}

// derivativeOf returns the sample whose program is a sweep of s along fixed random seeds, which are inputs too.
func derivativeOf(t *testing.T, r *rand.Rand, s irtest.Sample, mode derive.Mode) irtest.Sample {
	like := s.X
	if mode == derive.Reverse {
		like = irtest.Eval(s.Program, s.X)
	}
	b, x := ir.NewBuilder(), slices.Clone(s.X)
	var inputs []ir.Value
	for _, v := range x {
		inputs = append(inputs, b.Input(v.Type()))
	}
	seeds := irtest.Tangents(r, like)
	for i, v := range seeds {
		if v.Present() {
			x, seeds[i] = append(x, v), b.Input(v.Type())
		}
	}
	results := slices.DeleteFunc(sweep(t, s.Program, mode, inputs, seeds), func(v ir.Value) bool { return !v.Present() })
	return irtest.Sample{Name: s.Name, Program: verified(t, b.Finish(results).Simplify()), X: x}
}

// checkDerivatives compares the JVP with finite differences, and the VJP with the JVP.
func checkDerivatives(t *testing.T, r *rand.Rand, s irtest.Sample) {
	const h = 1e-6
	dx := irtest.Tangents(r, s.X)
	if idle := r.IntN(2 * len(dx)); len(dx) > 1 && idle < len(dx) {
		dx[idle] = ir.Absent
	}
	at := func(step float64) []ir.Value {
		x := slices.Clone(s.X)
		for i, v := range dx {
			if v.Present() {
				x[i] = x[i].Add(v.Mul(ir.Lit(step)))
			}
		}
		return irtest.Eval(s.Program, x)
	}
	y, ahead, behind, dy := at(0), at(h), at(-h), sweep(t, s.Program, derive.Forward, s.X, dx)
	for i, got := range dy {
		if !y[i].DType().Inexact() {
			if got.Present() {
				t.Fatalf("output %d is %v, but has a tangent", i, y[i].Type())
			}
			continue
		}
		if !got.Present() {
			got = y[i].ZerosLike()
		}
		irtest.Close(t, "the JVP", got, ahead[i].Sub(behind[i]).Div(ir.Lit(2*h)), 1e-6)
	}
	ct := irtest.Tangents(r, y)
	back := sweep(t, s.Program, derive.Reverse, s.X, ct)
	for i, v := range back {
		if v.Present() && !v.Type().Equal(s.X[i].Type()) {
			t.Fatalf("cotangent %d is %v, want %v", i, v.Type(), s.X[i].Type())
		}
	}
	if a, b := irtest.Dot(ct, dy), irtest.Dot(back, dx); math.IsNaN(a-b) || math.Abs(a-b) > 1e-11*max(1, math.Abs(a)) {
		t.Fatalf("<ct, J v> = %v, but <Jᵀ ct, v> = %v", a, b)
	}
}

func TestDerivativesToThirdOrder(t *testing.T) {
	eachSample(t, wide, func(t *testing.T, r *rand.Rand, s irtest.Sample) {
		checkDerivatives(t, r, s)
		for _, mode := range []derive.Mode{derive.Forward, derive.Reverse} {
			first := derivativeOf(t, r, s, mode)
			checkDerivatives(t, r, first)
			checkDerivatives(t, r, derivativeOf(t, r, first, derive.Mode(r.IntN(2))))
		}
	})
}

func TestNarrowDerivativesKeepTheirDType(t *testing.T) {
	eachSample(t, []array.DType{array.Float32, array.Complex64}, func(t *testing.T, r *rand.Rand, s irtest.Sample) {
		y, dx := irtest.Eval(s.Program, s.X), irtest.Tangents(r, s.X)
		ct := irtest.Tangents(r, y)
		dy, back := sweep(t, s.Program, derive.Forward, s.X, dx), sweep(t, s.Program, derive.Reverse, s.X, ct)
		like := slices.Concat(y, s.X)
		for i, v := range slices.Concat(dy, back) {
			if v.Present() && !v.Type().Equal(like[i].Type()) {
				t.Fatalf("derivative %d is %v, want %v", i, v.Type(), like[i].Type())
			}
		}
		if a, b := irtest.Dot(ct, dy), irtest.Dot(back, dx); math.IsNaN(a-b) || math.Abs(a-b) > 1e-4*max(1, math.Abs(a)) {
			t.Fatalf("<ct, J v> = %v, but <Jᵀ ct, v> = %v", a, b)
		}
	})
}

// checkBatch batches each set of inputs in turn, and compares with a loop.
func checkBatch(t *testing.T, r *rand.Rand, s irtest.Sample) {
	const rows = 3
	for set := range 1 << len(s.X) {
		batched, x, each := make([]bool, len(s.X)), slices.Clone(s.X), make([][]ir.Value, rows)
		for k := range each {
			each[k] = slices.Clone(s.X)
		}
		for i, v := range s.X {
			if batched[i] = set>>i&1 != 0; !batched[i] {
				continue
			}
			var column []ir.Value
			for k := range each {
				if v.DType().Inexact() {
					each[k][i] = v.Add(irtest.Uniform(r, v.Type(), -0.1, 0.1))
				} else if v.Rank() > 0 && k == 1 {
					each[k][i] = v.Reverse(0)
				}
				column = append(column, each[k][i])
			}
			x[i] = ir.Stack(column)
		}
		got := irtest.Eval(verified(t, derive.Batch(s.Program, batched, rows)), x)
		for k := range each {
			for i, want := range irtest.Eval(s.Program, each[k]) {
				irtest.Close(t, fmt.Sprint("row ", k, " of ", batched), got[i].Row(k), want, 1e-11)
			}
		}
	}
}

func TestBatchAgreesWithALoop(t *testing.T) {
	eachSample(t, append(wide, array.Int32, array.Bool), func(t *testing.T, r *rand.Rand, s irtest.Sample) {
		checkBatch(t, r, s)
		checkBatch(t, r, derivativeOf(t, r, s, derive.Reverse))
	})
}
