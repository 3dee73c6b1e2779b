package backend

import (
	"errors"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// An Accelerator is a back end other than the CPU, as the ir.Device that values are on.
type Accelerator struct{ Backend }

// A Handle is the underlying type of tensor.Device. The zero Handle is the CPU.
type Handle struct{ device ir.Device }

// HandleOf wraps a device.
func HandleOf(d ir.Device) Handle { return Handle{d} }

// Device unwraps h.
func (h Handle) Device() ir.Device { return h.device }

// must panics with the error as the libraries do.
func must[T any](v T, err error) T {
	if known, is := errors.AsType[*fault.Error](err); is {
		panic(known)
	}
	if err != nil {
		panic(fault.New("%v", err))
	}
	return v
}

// Put implements ir.Device.
func (a *Accelerator) Put(host *array.Array) *ir.Remote {
	return ir.NewRemote(a, must(a.Upload(host)))
}

// Fetch implements ir.Device.
func (a *Accelerator) Fetch(r *ir.Remote) *array.Array { return must(a.Download(r.Buffer().(Buffer))) }

// Evaluate implements ir.Device.
func (a *Accelerator) Evaluate(in *ir.Instr, x []ir.Value) ir.Value {
	s, operands := a.NewStretch(), make([]ir.Value, len(x))
	for i, v := range x {
		operands[i] = s.Take(v.Concrete())
	}
	// Without its mark, the program is the same from whichever line it comes.
	bare := *in
	if in.Op != ir.OpGuard {
		bare.Mark = ir.Mark{}
	}
	if in.Op.Entry().Several != nil {
		return ir.Tuple(s.Compile(bare.ApplyAll(operands...)).Run())
	}
	return s.Compile([]ir.Value{bare.Apply(operands...)}).Run()[0]
}

// A Stretch collects operations that run on one device as one program.
type Stretch struct {
	Device  *Accelerator
	builder *ir.Builder
	inputs  []Buffer
	taken   map[ir.Value]ir.Value
}

// NewStretch starts one that has no operations.
func (a *Accelerator) NewStretch() *Stretch {
	return &Stretch{Device: a, builder: ir.NewBuilder(), taken: map[ir.Value]ir.Value{}}
}

// Take makes a concrete value an input, or a constant if it is a scalar on the host.
func (s *Stretch) Take(v ir.Value) ir.Value {
	if v.Rank() == 0 && v.Device() == nil {
		return s.builder.Value(s.builder.Lift(v))
	}
	if _, seen := s.taken[v]; !seen {
		ir.Meet("an operation", s.Device, v.Device())
		s.inputs = append(s.inputs, v.To(s.Device).Remote().Buffer().(Buffer))
		s.taken[v] = s.builder.Input(v.Type())
	}
	return s.taken[v]
}

// A Compiled is a stretch that is ready to run, with the buffers that it took.
type Compiled struct {
	Device *Accelerator
	Inputs []Buffer

	executable Executable
}

// Compile returns the stretch that gives some of its values.
func (s *Stretch) Compile(outputs []ir.Value) Compiled {
	return Compiled{s.Device, s.inputs, must(s.Device.Compile(s.builder.Finish(outputs)))}
}

// Run returns the numbers of the outputs.
func (c Compiled) Run() []ir.Value {
	buffers := must(c.executable.Run(c.Inputs))
	outputs := make([]ir.Value, len(buffers))
	for i, b := range buffers {
		outputs[i] = ir.FromRemote(b.Type(), ir.NewRemote(c.Device, b))
	}
	return outputs
}
