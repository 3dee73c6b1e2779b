package gpu

import (
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/gpu/internal/engine"
	"github.com/nabla-go/nabla/gpu/internal/plan"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/irtest"
	"github.com/nabla-go/nabla/tensor"
)

// during returns what the engine does while f runs.
func (b bench) during(f func()) engine.Stats {
	before := b.Stats()
	f()
	after := b.Stats()
	return engine.Stats{
		Compiled: after.Compiled - before.Compiled, Launched: after.Launched - before.Launched, Products: after.Products - before.Products,
		Allocated: after.Allocated - before.Allocated, Moved: after.Moved - before.Moved,
	}
}

func (b bench) fusion(t *testing.T) {
	// The first has new kernels, and the second only another size and constant.
	for i, rows := range []int{300, 1000} {
		f := func(x T) T {
			return tensor.Add(tensor.Mul(tensor.Sin(x.Index(0)), tensor.Cos(x.Index(1))), tensor.Exp(tensor.Div(x.Index(0), 2.5+float64(i))))
		}
		point := b.normal(1, 2)
		jet := autodiff.Trace(func(x [2]T) T { return autodiff.Taylor(f, x[0], x[1], 8).Coeffs }, [2]T{point, point})
		p := derive.Batch(programOf(jet), derive.All(2), rows)
		x := []ir.Value{valueOf(b.normal(2, rows, 2)), valueOf(b.normal(3, rows, 2))}
		if did := b.during(func() { b.agreesOn(t, "jets", p, x, b) }); did.Launched != 1 || did.Compiled != 1-i {
			t.Errorf("%d jets: %+v, want one launch and %d compiled", rows, did, 1-i)
		}
	}
}

// longPrograms checks that the kernels of a program do not grow in number or length with it.
func (b bench) longPrograms(t *testing.T) {
	for _, steps := range []int{1000, 3000} {
		f := func(x T) T {
			y := x
			for i := range steps {
				y = tensor.Add(y, tensor.Mul(tensor.Sin(tensor.Add(y, x)), 1/float64(steps+i)))
			}
			return y
		}
		x := b.normal(1, 300)
		p := derive.Batch(programOf(autodiff.Trace(autodiff.Grad(f), x.Index(0))), derive.All(1), 300)
		if did := b.during(func() { b.agreesOn(t, "a long gradient", p, []ir.Value{valueOf(x)}, b) }); did.Compiled > 4 {
			t.Errorf("%d steps: %+v, want at most 4 kernels", steps, did)
		}
	}
}

func (b bench) memory(t *testing.T) {
	const limit = 4 << 20
	b = newBench(t, b.kind, func(_ *plan.Target, bytes *int) { *bytes = limit })
	host := b.normal(1, 1<<15)
	x := host.To(b.device)

	// Forty times the device's memory becomes garbage.
	y := x
	if did := b.during(func() {
		for range 40 * limit / 4 / x.Size() {
			y = tensor.Neg(y)
		}
	}); did.Allocated > 32 {
		t.Errorf("a loop allocated %d buffers", did.Allocated)
	}
	b.agree(t, "the end of the loop", y, host)

	var held []T
	irtest.Refused(t, func() {
		for range 1000 {
			held = append(held, tensor.Neg(x))
		}
	}, b.Name(), "out of memory", "NABLA_GPU_MEMORY_LIMIT")
	b.agree(t, "a tensor that was held", held[len(held)-1], tensor.Neg(host))
	clear(held)
	irtest.Refused(t, func() { tensor.Mul(x, x.Reshape(-1, 1)) }, "out of memory")

	// A first compiled call would take ten times the device's memory, if it kept what is dead.
	b.both(t, "a first compiled call", func(x ...T) T {
		return autodiff.Compile(func(x T) T {
			for range 300 {
				x = tensor.Neg(x)
			}
			return autodiff.Batch(autodiff.Grad(swing(40)))(x)
		})(x[0])
	}, host)

	// The rows need twice the device's memory on the way.
	weights := b.normal(2, 64)
	b.both(t, "a batch in chunks", func(x ...T) T {
		return autodiff.TaylorBatch(func(row T) T { return tensor.Sin(tensor.Mul(row, x[1])).Mean() }, x[0], b.of(1), 1).Coeffs
	}, host, weights)

	for deadline := time.Now().Add(time.Minute); b.Stats().Bytes > 0; time.Sleep(100 * time.Millisecond) {
		if runtime.GC(); time.Now().After(deadline) {
			t.Fatalf("%d bytes are held with no tensor left", b.Stats().Bytes)
		}
	}
}

// An interrupter ends work at some poll.
type interrupter struct {
	host.None
	stops func() bool
}

var errInterrupted = errors.New("interrupted")

func (i interrupter) Poll() {
	if i.stops() {
		panic(errInterrupted)
	}
}

func (b bench) interrupt(t *testing.T) {
	b = newBench(t, b.kind, func(target *plan.Target, _ *int) { target.Groups = 1 })
	numbers, polls := b.normal(1, 100*256), 0
	x := numbers.To(b.device)
	b.agree(t, "a launch in chunks", tensor.Neg(x), tensor.Neg(numbers))
	did := b.during(func() {
		defer func() {
			if host.Use(host.None{}); recover() != errInterrupted {
				t.Error("the interrupt did not pass")
			}
		}()
		host.Use(interrupter{stops: func() bool { polls++; return polls == 10 }})
		tensor.Neg(x)
	})
	if did.Launched == 0 || did.Launched > 10 {
		t.Errorf("%d of 100 chunks were launched", did.Launched)
	}
	b.agree(t, "the same after an interrupt", tensor.Neg(x), tensor.Neg(numbers))
}
