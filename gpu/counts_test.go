package gpu

import (
	"testing"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/gpu/internal/cuda"
	"github.com/nabla-go/nabla/gpu/internal/engine"
	"github.com/nabla-go/nabla/gpu/internal/nvrtc"
	"github.com/nabla-go/nabla/gpu/internal/plan"
	"github.com/nabla-go/nabla/internal/backend"
	"github.com/nabla-go/nabla/tensor"
)

// A tally is a driver that computes nothing, so that jobs can be counted at their full size.
type tally struct {
	compiler *nvrtc.Compiler
	buffers  engine.Memory
	usages   map[string]nvrtc.Usage
	// worst is the most of each thing that a kernel has needed.
	worst nvrtc.Usage
}

func (*tally) Enter(f func()) error { f(); return nil }

func (d *tally) Allocate(int) (engine.Memory, error) { d.buffers++; return d.buffers, nil }

func (*tally) Free(engine.Memory)                                    {}
func (*tally) Write(engine.Memory, []byte) error                     { return nil }
func (*tally) Read(_ engine.Memory, data []byte) error               { clear(data); return nil }
func (*tally) Compile(text string, _ []bool) (engine.Kernel, error)  { return text, nil }
func (*tally) Release(engine.Kernel)                                 {}
func (*tally) Multiply(_ *plan.Product, _, _, _ engine.Memory) error { return nil }
func (*tally) Factorise(*plan.Routine, engine.Memory) error          { return nil }
func (*tally) Wait() error                                           { return nil }

func (d *tally) Run(launches []engine.Launch) (int, error) {
	for _, l := range launches {
		if d.usages == nil {
			break
		}
		text := l.Kernel.(string)
		u, known := d.usages[text]
		if !known {
			var err error
			if u, err = d.compiler.Usage(text); err != nil {
				return 0, err
			}
			d.usages[text] = u
		}
		d.worst.Registers = max(d.worst.Registers, u.Registers)
		d.worst.SpilledBytes = max(d.worst.SpilledBytes, u.SpilledBytes)
	}
	return len(launches), nil
}

// A job is one of docs/performance.md. Its least is that of a program which has a library's matrix
// product and fuses all else: it reads each input once, writes each result once, and between two products
// passes over the data once. A loop's gradient writes and reads one number for each step.
type job struct {
	name string
	// leastFloats is in elements of four bytes.
	leastLaunches, leastFloats int
	mostLaunches               int
	prepare                    func(on func(shape ...int) T) (call func())
}

func compiled[X, Y any](f func(X) Y, x X) func() {
	g := autodiff.Compile(f)
	return func() { g(x) }
}

func network(weights []T, x T) T {
	for _, w := range weights[:len(weights)-1] {
		x = tensor.Tanh(x.MatMul(w))
	}
	return x.MatMul(weights[len(weights)-1])
}

// trainingFloats is the least for the gradient of the mean square of a network with two hidden layers.
func trainingFloats(rows, in, hidden, out int) int {
	x, h, y := rows*in, rows*hidden, rows*out
	weights := in*hidden + hidden*hidden + hidden*out
	products := (x + 4*h + y) + (3*h + y) + (x + 4*h + y) + 3*weights - in*hidden
	passes := 2*2*h + 2*y + 2*3*h
	return products + passes
}

func training(rows, in, hidden, out int) func(on func(...int) T) func() {
	return func(on func(...int) T) func() {
		x := on(rows, in)
		loss := func(weights []T) T { y := network(weights, x); return tensor.Mul(y, y).Mean() }
		return compiled(autodiff.Grad(loss), []T{on(in, hidden), on(hidden, hidden), on(hidden, out)})
	}
}

var jobs = []job{
	{"jets", 1, 1e7 * (2 + 2 + 9), 1, func(on func(...int) T) func() {
		f := func(x T) T {
			a, b := x.Index(0), x.Index(1)
			return tensor.Add(tensor.Mul(tensor.Sin(a), tensor.Cos(b)), tensor.Exp(tensor.Div(tensor.Mul(a, b), 2)))
		}
		directions := on(1e7, 2)
		return compiled(func(xs T) T { return autodiff.TaylorBatch(f, xs, directions, 8).Coeffs }, on(1e7, 2))
	}},
	{"MLP", 13, trainingFloats(8192, 1024, 1024, 10), 15, training(8192, 1024, 1024, 10)},
	// A layer takes a value, 8 slopes and one sum of curvatures: 10 rows for each point.
	{"Laplacian", 7, 65536 * 256 * (1 + (1 + 10) + 2*(20+20) - 9 + 1), 17, func(on func(...int) T) func() {
		weights := []T{on(8, 256), on(256, 256), on(256, 256), on(256, 1)}
		f := func(x T) T { return network(weights, x).Sum() }
		return compiled(func(xs T) T { return autodiff.Batch(autodiff.Laplacian(f))(xs) }, on(65536, 8))
	}},
	{"LogSumExp", 1, 2 * 8192 * 4096, 1, func(on func(...int) T) func() {
		return compiled(autodiff.Grad(func(x T) T { return tensor.LogSumExp(x, 1).Sum() }), on(8192, 4096))
	}},
	{"small step", 13, trainingFloats(256, 32, 32, 1), 17, training(256, 32, 32, 1)},
	{"attention", 9, 32*1024*1024*(6+2+3) + 32*1024*64*(12+2), 10, func(on func(...int) T) func() {
		f := func(x []T) T {
			scores := tensor.Div(x[0].MatMul(x[1].Transpose(0, 2, 1)), 8)
			return tensor.Softmax(scores, 2).MatMul(x[2]).SumSquares()
		}
		return compiled(autodiff.Grad(f), []T{on(32, 1024, 64), on(32, 1024, 64), on(32, 1024, 64)})
	}},
	{"loop", 1, 1e6 * (2 + 2*500), 2, func(on func(...int) T) func() {
		return compiled(func(xs T) T { return autodiff.Batch(autodiff.Grad(swing(500)))(xs) }, on(1e6))
	}},
	{"Take", 1, 2*50_000*32 + 2*1e6, 3, func(on func(...int) T) func() {
		indices := on(1e6).As(tensor.Int64)
		return compiled(autodiff.Grad(func(x T) T { return tensor.Take(x, indices, 0).SumSquares() }), on(50_000, 32))
	}},
}

// swing returns the energy of a pendulum after some steps from an angle.
func swing(steps int) func(T) T {
	return func(angle T) T {
		speed := tensor.Mul(angle, 0.5)
		for range steps {
			speed = tensor.Sub(speed, tensor.Mul(tensor.Sin(angle), 0.01))
			angle = tensor.Add(angle, tensor.Mul(speed, 0.01))
		}
		return tensor.Add(tensor.Mul(angle, angle), tensor.Mul(speed, speed))
	}
}

// TestCounts plans each job for an H100, and compiles its kernels. With -v it prints the table of the docs.
func TestCounts(t *testing.T) {
	compiler, err := nvrtc.Find(nil, 13, 90)
	if err != nil {
		t.Fatal(err)
	}
	t.Log("| job | launches | least | MB moved | least | ratio | registers | bytes spilled |")
	for _, j := range jobs {
		driver := &tally{compiler: compiler}
		e, err := engine.New(driver, cuda.Target("cuda", func() bool { return true }), 80<<30)
		if err != nil {
			t.Fatal(err)
		}
		b := bench{Engine: e, device: tensor.Device(backend.HandleOf(&backend.Accelerator{Backend: e}))}
		call := j.prepare(func(shape ...int) T { return tensor.Of(float32(0)).To(b.device).Broadcast(shape...) })
		call()
		call()
		driver.usages = map[string]nvrtc.Usage{}
		did := b.during(call)
		launches, moved, least := did.Launched+did.Products, float64(did.Moved), 4*float64(j.leastFloats)
		t.Logf("| %s | %d | %d | %.1f | %.1f | %.2f | %d | %d |",
			j.name, launches, j.leastLaunches, moved/1e6, least/1e6, moved/least, driver.worst.Registers, driver.worst.SpilledBytes)
		// The assembler may spill a word or two so that more threads fit.
		if launches > j.mostLaunches || moved > 1.5*least || driver.worst.SpilledBytes > 16 {
			t.Errorf("%s costs too much", j.name)
		}
	}
}
