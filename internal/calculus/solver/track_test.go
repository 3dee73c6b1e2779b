package solver

import (
	"math"
	"testing"

	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

func TestAReverseSweepMakesAgainWhatItCouldNotKeep(t *testing.T) {
	defer func(bytes int) { trackBytes = bytes }(trackBytes)
	const end, rate = 300, 1.5
	for _, trackBytes = range []int{trackBytes, 20000, 0} {
		// y = (sin, cos) of rate·t.
		tape := trace.Record(trace.ToDifferentiate, []ir.Value{ir.Float(rate)}, func(x []ir.Value) []ir.Value {
			f := func(u ir.Value) ir.Value { return ir.Stack([]ir.Value{u.Row(2), u.Row(1).Neg()}).Mul(x[0]) }
			rows := ODE(f, vector([]float64{0, 1}), vector([]float64{0, end}), nil, Settings{Tolerance: 1e-9})
			return []ir.Value{rows.Row(2)}
		})
		_, gradient := derive.Pull(tape.Recorded(), []ir.Value{ir.Float(rate)}, []ir.Value{ir.Float(1)}, derive.All(1))
		if got, want := gradient[0].Number(), end*math.Cos(rate*end); !(math.Abs(got/want-1) < 1e-7) {
			t.Errorf("with room for %d bytes: got %v, want %v", trackBytes, got, want)
		}
	}
}
