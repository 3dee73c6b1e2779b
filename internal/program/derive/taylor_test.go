package derive_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend/run"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/irtest"
)

var origin = []ir.Value{ir.Float(0)}

// alongACurve returns the program of t that runs s on a random cubic through its point. Some inputs may stay put.
func alongACurve(r *rand.Rand, s irtest.Sample) *ir.Program {
	idle := r.IntN(2 * len(s.X))
	return irtest.Build(func(t []ir.Value) ir.Value {
		x := slices.Clone(s.X)
		for i, v := range x {
			if !v.DType().Inexact() || (i == idle && len(x) > 1) {
				continue
			}
			move := ir.Lit(0)
			for range 3 {
				move = move.Add(irtest.Uniform(r, v.Type(), -0.5, 0.5)).Mul(t[0].As(v.DType()))
			}
			x[i] = v.Add(move)
		}
		return irtest.Eval(s.Program, x)[0]
	}, origin...).Simplify()
}

func expand(p *ir.Program, x []ir.Value, order int, twoSided bool) *ir.Series {
	values := p.Replay(x)
	value := func(r ir.Ref) ir.Value { return values[r] }
	return derive.Taylor{Program: p, Value: value, Order: order, TwoSided: twoSided}.Along([]ir.Value{ir.Float(1)})[0]
}

func checkSeries(t *testing.T, r *rand.Rand, s irtest.Sample, tolerance float64) {
	const order = 4
	p := alongACurve(r, s)
	oneSided, twoSided, factorial := expand(p, origin, order, false), expand(p, origin, order, true), 1.0
	zero := oneSided.At(0).ZerosLike()
	for k := 1; k <= order; k++ {
		inner := p
		p = irtest.Build(func(x []ir.Value) ir.Value {
			return ir.Plus(sweep(t, inner, derive.Forward, x, []ir.Value{ir.Float(1)})[0], zero)
		}, origin...).Simplify()
		factorial *= float64(k)
		want := irtest.Eval(p, origin)[0].Div(ir.Lit(factorial))
		irtest.Close(t, fmt.Sprint("coefficient ", k), ir.Plus(oneSided.At(k), zero), want, tolerance)
		irtest.Close(t, fmt.Sprint("two-sided coefficient ", k), ir.Plus(twoSided.At(k), zero), want, tolerance)
	}
}

func hasFloatOutput(s irtest.Sample) bool {
	return len(s.Program.Outputs) > 0 && s.Program.Type(s.Program.Outputs[0]).DType.Inexact()
}

// Another test makes sure that the samples have every operation of the table.
func TestSeriesAgreeWithNestedJVPs(t *testing.T) {
	eachSample(t, wide, func(t *testing.T, r *rand.Rand, s irtest.Sample) {
		for _, s := range []irtest.Sample{s, derivativeOf(t, r, s, derive.Reverse)} {
			if hasFloatOutput(s) {
				checkSeries(t, r, s, 1e-10)
			}
		}
	})
}

func TestNarrowSeriesAgreeWithNestedJVPs(t *testing.T) {
	eachSample(t, []array.DType{array.Float32, array.Complex64}, func(t *testing.T, r *rand.Rand, s irtest.Sample) {
		if hasFloatOutput(s) {
			checkSeries(t, r, s, 1e-3)
		}
	})
}

func TestChunksOfAnySizeAgree(t *testing.T) {
	defer func(bytes int) { run.ChunkBytes = bytes }(run.ChunkBytes)
	rows := irtest.Uniform(irtest.Seeded(1), ir.Type{Shape: []int{37, 3}}, -1, 1)
	p := irtest.Build(func(x []ir.Value) ir.Value { return ir.Apply(ir.OpSin, x[0]).Sum(0) }, rows.Row(0))
	for bytes, want := range map[int]int{1: 37, 300: 8, 1 << 20: 1} {
		run.ChunkBytes = bytes
		chunks := 0
		got := run.Rows(p, derive.All(1), 37, true, func(start, count int) []ir.Value {
			chunks++
			return []ir.Value{rows.SliceAxis(0, start, count, 1)}
		})
		if irtest.Close(t, "the rows", got[0], ir.Apply(ir.OpSin, rows).Sum(1), 0); chunks != want {
			t.Errorf("%d bytes make %d chunks, want %d", bytes, chunks, want)
		}
	}
}
