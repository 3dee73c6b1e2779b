package trace

import (
	"math"
	"slices"
	"testing"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// inCell is as much of a host as tracers need.
type inCell struct{ host.None }

func (inCell) RunsCells() bool { return true }

// during calls body on a tracer of x.
func during(t *testing.T, x float64, body func(x float64)) {
	t.Helper()
	defer host.Use(inCell{})()
	Record(ToDifferentiate, []ir.Value{ir.Float(x)}, func(inputs []ir.Value) []ir.Value {
		body(Float(inputs[0]))
		return nil
	})
}

func TestNoIndexIsGivenOutTwice(t *testing.T) {
	seen := map[uint64]bool{}
	for length := range 300 {
		during(t, 0, func(x float64) {
			for i := range length {
				x = Add(0, x, 1)
				if seen[math.Float64bits(x)] || Number(x) != float64(i+1) {
					t.Fatalf("value %d of trace %d is %#x, which stands for %v", i, length, math.Float64bits(x), Number(x))
				}
				seen[math.Float64bits(x)] = true
			}
		})
	}
}

func TestAStaleTracerIsAnError(t *testing.T) {
	var stale float64
	during(t, 3, func(x float64) { stale = x })
	during(t, 100, func(float64) {
		if fault.Catch(func() { Settle(stale) }) == nil {
			t.Error("it stands for", Number(stale))
		}
	})
}

func TestAPlaceIsListedOnce(t *testing.T) {
	xs, expected := make([]float64, 1000), make([]float64, 1000)
	during(t, 3, func(x float64) {
		for range 100 {
			Of(x).Expect(expected)
			for i := range xs {
				xs[i] = x
				Left(&xs[i])
				expected[i] = x
			}
		}
		left := Of(x).leavings
		if lists := slices.Collect(left.lists.All()); len(left.places) > len(xs)+few || len(lists) > 1 {
			t.Errorf("%d places and %d slices are listed", len(left.places), len(lists))
		}
	})
	for i := range xs {
		if xs[i] != 3 || expected[i] != 3 {
			t.Fatalf("elements %d are %v and %v", i, xs[i], expected[i])
		}
	}
}

func TestNothingWaitsOnceItIsReceived(t *testing.T) {
	var sent float64
	during(t, 3, func(a float64) {
		during(t, 5, func(b float64) {
			sent = Mul(0, a, b)
			Send(sent)
			Send(sent)
		})
	})
	if first, second := Received(sent), Received(sent); first != 15 || second != 15 || len(waiting.waiters) != 0 {
		t.Errorf("received %v and %v, and %d still wait", first, second, len(waiting.waiters))
	}
}
