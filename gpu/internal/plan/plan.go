// Package plan turns a program into launches of kernels, for any GPU.
//
// It writes the program in simpler operations, makes reshapes, slices and the
// like into strided views that cost nothing, fuses elementwise work into as few
// kernels as it can, and orders those so that little memory is live at once.
// No kernel uses atomics, and the order of each sum depends on sizes alone, so
// results are the same from run to run.
package plan

import (
	"math"

	"github.com/nabla-go/nabla/gpu/internal/shader"
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Target is what a plan must know of its device.
type Target struct {
	Name    string
	Dialect shader.Dialect
	// PageBytes is the size of the largest buffer that a kernel can be given. A larger array lies in several.
	PageBytes int
	// Buffers is how many of them a kernel can be given.
	Buffers int
	// Groups is how many workgroups one launch may have.
	Groups int
	// Work is about how many operations the device does in a tenth of a second. No launch has many more.
	Work int
	// Unrolled is the cost of the longest elementwise kernel that is compiled. A longer one is interpreted.
	Unrolled int
	// ScratchBytes bounds the registers of an interpreted kernel.
	ScratchBytes int
	// WideFrom is the size from which indices need 64 bits.
	WideFrom int
	// BLAS, if set, reports whether a library does matrix products.
	BLAS func() bool
	// Solver, if set, reports whether a library factorises. It gets the matrices of more than OwnColumns, by default 256.
	Solver     func() bool
	OwnColumns int
}

// Supports reports whether the device has a dtype.
func (t *Target) Supports(d array.DType) bool {
	return d.Kind() != array.Complex && (d != array.Float64 || t.Dialect == shader.CUDA)
}

// Require panics unless the device can hold an array of a type.
func (t *Target) Require(typ ir.Type) {
	switch d := typ.DType; {
	case d.Kind() == array.Complex:
		panic(fault.New("%s has no %s", t.Name, d).Advise("Keep complex tensors on the CPU, or move their Real and Imag."))
	case !t.Supports(d):
		panic(fault.New("%s has no float64: it computes in float32", t.Name).
			Advise("Cast with As(tensor.Float32) before To, and before an integer or Bool tensor meets a float."))
	case t.Dialect == shader.WGSL && typ.Size() > math.MaxInt32, typ.Size() > math.MaxInt64/16:
		panic(fault.Shortage("%s is out of memory for a tensor of shape %v, which has more elements than it can index", t.Name, typ.Shape).
			Advise("Work on less at a time."))
	}
}

// Pages returns how many buffers hold some bytes.
func (t *Target) Pages(bytes int) int { return (bytes-1)/t.PageBytes + 1 }

// A Plan runs every program of one structure. Its arguments are the program's
// inputs and then its constants, of which the scalars are not in device memory.
type Plan struct {
	Steps []*Step
	// Outputs are the program's and then the witnesses of Checks.
	Outputs []Output
	Checks  []Check
	// PeakBytes is the most memory that is live at once, beside the arguments.
	PeakBytes int
	// Kept are the slots that the Settled steps leave for the others. They stay the same while the arguments SettledBy do.
	Kept      []*Slot
	SettledBy []int
}

// An Output is the whole of a slot.
type Output struct {
	Slot *Slot
	Type ir.Type
}

// A Check stands for an operation that can fail. Verify panics if the values of some outputs show that it did.
type Check struct {
	Witnesses int
	Verify    func(witnesses []ir.Value)
}

// A Slot is an array in device memory.
type Slot struct {
	DType array.DType
	Size  int
	// Argument is which of them it is, or -1.
	Argument int
	// Lasting means that it outlives the run.
	Lasting bool
	// Data, if set, is what it starts with, once each of Patches is written over two of its elements.
	Data    *array.Array
	Patches []Patch

	*planning
}

// Bytes returns the size of the slot.
func (s *Slot) Bytes() int { return s.Size * shader.Bytes(s.DType) }

// A Patch puts the bits of a scalar argument at some place.
type Patch struct{ At, Argument int }

// A Step is a Product or a Routine, or else does its launches in turn for each Chunk of its workgroups.
type Step struct {
	Product       *Product
	Routine       *Routine
	Launches      []*Launch
	Groups, Chunk int
	backend.Lifetime[*Slot]
	// Settled means that it need not be done if the plan's Kept slots are at hand.
	Settled bool
	// Moved is the bytes of the arrays that it reads or writes.
	Moved int
}

// A Launch is a kernel with its operands.
type Launch struct {
	Source  string
	Slots   []*Slot
	Written []bool
	Words   []uint64
	Patches []Patch
	// Work is about how many operations one workgroup does.
	Work int
}

// New plans p. It panics with a fault if the device cannot run it.
func New(p *ir.Program, t *Target) *Plan {
	simple, scalars, checks := prepare(p, t)
	l := &lowering{Target: t, sources: map[string]string{}}
	plan := &Plan{Checks: checks, Outputs: l.lower(simple, scalars)}
	plan.Steps = l.schedule(plan.Outputs)
	if l.sorts {
		plan.markSettled(l.slots[:len(simple.Inputs)])
	}
	plan.assignLifetimes()
	for _, s := range l.slots {
		s.planning = nil
	}
	return plan
}

func (s *Step) slots() (slots []*Slot) {
	if s.Routine != nil {
		return []*Slot{s.Routine.Records}
	}
	if s.Product != nil {
		return []*Slot{s.Product.A.Slot, s.Product.B.Slot, s.Product.Out}
	}
	for _, launch := range s.Launches {
		slots = append(slots, launch.Slots...)
	}
	return slots
}

func (p *Plan) assignLifetimes() {
	for _, out := range p.Outputs {
		out.Slot.Lasting = true
	}
	uses := func(step int, visit func(*Slot)) {
		for _, s := range p.Steps[step].slots() {
			visit(s)
		}
	}
	given := func(s *Slot) bool { return s.Argument >= 0 }
	lasts := func(s *Slot) bool { return given(s) || s.Lasting }
	live := 0
	for i, lifetime := range backend.Lifetimes(len(p.Steps), uses, given, lasts) {
		p.Steps[i].Lifetime = lifetime
		for _, s := range lifetime.Make {
			live += s.Bytes()
		}
		p.PeakBytes = max(p.PeakBytes, live)
		for _, s := range lifetime.Free {
			live -= s.Bytes()
		}
	}
}

// Bits returns a scalar on the host as a word.
func Bits(v ir.Value) uint64 {
	switch data := v.Array().Data.(type) {
	case []float64:
		return math.Float64bits(data[0])
	case []float32:
		return uint64(math.Float32bits(data[0]))
	}
	return uint64(array.Convert(v.Array(), array.Int64).Data.([]int64)[0])
}
