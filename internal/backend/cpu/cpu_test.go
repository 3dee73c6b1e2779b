package cpu_test

import (
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend/backendtest"
	"github.com/nabla-go/nabla/internal/backend/cpu"
	"github.com/nabla-go/nabla/internal/backend/fuse"
	"github.com/nabla-go/nabla/internal/backend/run"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/machine/native/nativetest"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/irtest"
)

func TestConformance(t *testing.T) {
	nativetest.EachPath(t, func(t *testing.T) { backendtest.Run(t, cpu.Backend) })
}

// identical wants the same bits, but takes every NaN for the same.
func identical(t *testing.T, what string, got, want []ir.Value) {
	t.Helper()
	for k := range want {
		if !got[k].Type().Equal(want[k].Type()) {
			t.Fatalf("%s: output %d is %v, want %v", what, k, got[k].Type(), want[k].Type())
		}
		g, w := got[k].Array().Float64s(), want[k].Array().Float64s()
		for i := range w {
			if math.Float64bits(g[i]) != math.Float64bits(w[i]) && (!math.IsNaN(g[i]) || !math.IsNaN(w[i])) {
				t.Fatalf("%s: element %d of output %d, %v, is %v, want %v", what, i, k, want[k].Type(), g[i], w[i])
			}
		}
	}
}

func uniform(seed int, d array.DType, shape ...int) ir.Value {
	return irtest.Uniform(irtest.Seeded(seed), ir.Type{DType: d, Shape: shape}, -1, 1)
}

// layer has products, passes, and reductions of each kind.
func layer(x []ir.Value) ir.Value {
	y := ir.Apply(ir.OpTanh, x[0].MatMul(x[1]))
	y = ir.Apply(ir.OpExp, y.Sub(y.Along(ir.OpReduceMax, 1).Expand(1, 1)))
	return y.Mul(y.Sum(0)).Div(y.Sum(0, 1)).T().MatMul(x[0])
}

// Each exponential dies in the pass that makes the next, and the last becomes a result.
func TestLargeResultsOverwriteDeadOperands(t *testing.T) {
	chain := func(x []ir.Value) ir.Value {
		y := x[0]
		for range 3 {
			y = ir.Apply(ir.OpExp, y.Mul(y))
			y = y.Div(y.Along(ir.OpReduceMax, 1).Expand(1, 1)).Sub(y.Sum(0).Mul(ir.Lit(1e-4)))
		}
		return y
	}
	// A pass that reads its operand transposed too must not overwrite it.
	folded := func(x []ir.Value) ir.Value { y := chain(x); return y.Add(y.T()) }
	for _, f := range []func([]ir.Value) ir.Value{chain, folded, layer} {
		a, b := uniform(1, array.Float64, 730, 730), uniform(2, array.Float64, 730, 730)
		first, second := []ir.Value{a, b}, []ir.Value{b, a}
		e := cpu.Compile(irtest.Build(f, first...), true)
		if !slices.ContainsFunc(e.Buffers, func(b fuse.Buffer) bool { return b.Inherits != fuse.Cells }) {
			t.Error("no buffer is overwritten")
		}
		got := append(e.Apply(first), e.Apply(second)...)
		identical(t, "two runs", got, []ir.Value{f(first), f(second)})
	}
}

func TestSolvesShareFactorsWithinOneRun(t *testing.T) {
	twice := func(x []ir.Value) ir.Value { return ir.Solve("Solve", x[0], ir.Solve("Solve", x[0], x[1])) }
	for _, d := range []array.DType{array.Float64, array.Float32} {
		b := uniform(1, d, 3, 20, 2)
		e := cpu.Compile(irtest.Build(twice, uniform(2, d, 3, 20, 20), b), true)
		if e.Steps[0].Work.(*fuse.Node).Memo == fuse.Cells {
			t.Error("the solves share nothing")
		}
		for seed := range 3 {
			x := []ir.Value{uniform(seed, d, 3, 20, 20), b}
			x[0].Array().SetBlock(seed, ir.Float(math.NaN()).As(d).Broadcast(20, 20).Array())
			identical(t, fmt.Sprint("run ", seed), e.Apply(x), []ir.Value{twice(x)})
		}
	}
}

func TestResultsDoNotDependOnThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	nativetest.EachPath(t, func(t *testing.T) {
		for _, d := range []array.DType{array.Float64, array.Float32} {
			for _, sides := range [][3]int{{301, 270, 130}, {70, 5, 5000}, {20011, 3, 7}} {
				x := []ir.Value{uniform(1, d, sides[0], sides[1]), uniform(2, d, sides[1], sides[2])}
				var want []ir.Value
				for _, threads := range []int{1, 2, 3, 16} {
					runtime.GOMAXPROCS(threads)
					got := append(run.NewHotPlan(irtest.Build(layer, x...)).Apply(x), layer(x))
					if want == nil {
						want = got
					}
					identical(t, fmt.Sprint(threads, " threads"), got, want)
				}
			}
		}
	})
}

func TestWarmCallAllocatesOnlyItsResult(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	nativetest.EachPath(t, func(t *testing.T) {
		x := []ir.Value{uniform(1, array.Float64, 2000, 40), uniform(2, array.Float64, 40, 100)}
		plan := run.NewHotPlan(irtest.Build(layer, x...))
		result := 8 * plan.Apply(x)[0].Size()
		// Under the race detector a pool drops things at random.
		least := math.MaxInt
		for range 50 {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			plan.Apply(x)
			runtime.ReadMemStats(&after)
			least = min(least, int(after.TotalAlloc-before.TotalAlloc))
		}
		if least > result+4096 {
			t.Errorf("a call allocates %d bytes, for a result of %d", least, result)
		}
	})
}

// An interrupter counts polls, and panics at one of them.
type interrupter struct {
	host.None
	left atomic.Int64
}

func (h *interrupter) Poll() {
	if h.left.Add(-1) == 0 {
		panic(h)
	}
}

func (*interrupter) Site() host.Site { return 0 }

func TestLongWorkCanBeInterrupted(t *testing.T) {
	// With one thread, no helper can finish the work while the caller waits for a core.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	chain := func(n int) func([]ir.Value) ir.Value {
		return func(x []ir.Value) ir.Value {
			y := x[0]
			for range n {
				y = ir.Apply(ir.OpSin, y)
			}
			return y
		}
	}
	nativetest.EachPath(t, func(t *testing.T) {
		for name, c := range map[string]struct {
			f func([]ir.Value) ir.Value
			x ir.Value
		}{
			"a pass":    {chain(3), uniform(1, array.Float64, 1<<18)},
			"scalars":   {chain(200_000), ir.Float(1)},
			"a product": {func(x []ir.Value) ir.Value { return x[0].MatMul(x[0].T()) }, uniform(1, array.Float32, 30, 20_000)},
		} {
			x := []ir.Value{c.x}
			plan := run.NewHotPlan(irtest.Build(c.f, x...))
			want := plan.Apply(x)
			func() {
				h := &interrupter{}
				h.left.Store(3)
				host.Use(h)
				defer func() {
					if host.Use(host.None{}); recover() != h {
						t.Errorf("%s ran to its end", name)
					}
				}()
				plan.Apply(x)
			}()
			identical(t, name+", after an interrupt", plan.Apply(x), want)
		}
	})
}

func TestRunsBesideTheCollector(t *testing.T) {
	x := []ir.Value{uniform(1, array.Float64, 300, 200), uniform(2, array.Float64, 200, 100)}
	want := []ir.Value{layer(x)}
	var collections atomic.Int32
	go func() {
		for ; collections.Load() < 20; collections.Add(1) {
			runtime.GC()
		}
	}()
	for collections.Load() < 20 {
		identical(t, "the result", run.NewHotPlan(irtest.Build(layer, x...)).Apply(x), want)
	}
}

// A branch must go the way that it does in the function itself, whose numbers are package math's.
func TestScalarsThatDecideAreExact(t *testing.T) {
	nativetest.EachPath(t, func(t *testing.T) {
		digits := func(x []ir.Value) ir.Value {
			sum := x[0]
			for k := range 20 {
				y := ir.Apply(ir.OpLog10, x[0].Mul(ir.Lit(math.Pow10(k))))
				sum = sum.Add(ir.Apply(ir.OpFloor, y)).Add(ir.Apply(ir.OpSin, y).Less(ir.Lit(math.Sin(float64(k)))).As(array.Float64))
			}
			return sum
		}
		x := []ir.Value{ir.Float(1)}
		identical(t, "the sum", run.NewHotPlan(irtest.Build(digits, x...)).Apply(x), []ir.Value{digits(x)})
	})
}

func TestGuardFailsInMachineCode(t *testing.T) {
	nativetest.EachPath(t, func(t *testing.T) {
		plan := run.NewHotPlan(irtest.Build(func(x []ir.Value) ir.Value {
			y := x[0]
			for range 10 {
				y = y.Add(x[0])
				y.Less(ir.Lit(100)).Require(true, ir.Mark{})
				y.Less(ir.Lit(0)).Require(false, ir.Mark{})
			}
			return y
		}, ir.Float(1)))
		for _, x := range []float64{10, -1, math.NaN()} {
			irtest.Refused(t, func() { plan.Apply([]ir.Value{ir.Float(x)}) }, "guard")
			identical(t, "the sum", plan.Apply([]ir.Value{ir.Float(2)}), []ir.Value{ir.Float(22)})
		}
	})
}

func TestResultsOutliveLaterRuns(t *testing.T) {
	f := func(x []ir.Value) ir.Value { return x[0].Add(x[0]).T().MatMul(x[0]).Row(1) }
	x := []ir.Value{uniform(1, array.Float64, 50, 2)}
	plan := run.NewHotPlan(irtest.Build(f, x...))
	first := plan.Apply(x)[0].Array().Float64s()
	kept := slices.Clone(first)
	plan.Apply([]ir.Value{uniform(2, array.Float64, 50, 2)})
	if !slices.Equal(first, kept) {
		t.Errorf("the result went from %v to %v", kept, first)
	}
}
