package engine

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/nabla-go/nabla/gpu/internal/plan"
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/program/ir"
)

type executable struct {
	engine    *Engine
	plan      *plan.Plan
	inputs    []ir.Type
	constants []argument
}

// An argument of a plan is in device memory, or else is the bits of a scalar.
type argument struct {
	block *block
	bits  uint64
}

// Compile implements backend.Backend. Kernels are compiled when they are first run.
func (e *Engine) Compile(p *ir.Program) (backend.Executable, error) {
	x := &executable{engine: e}
	failure := fault.Catch(func() {
		p = p.Inlined()
		x.plan = e.plans.get(p, &e.target)
	})
	if failure != nil {
		return nil, failure
	}
	for _, r := range p.Inputs {
		x.inputs = append(x.inputs, p.Type(r))
	}
	for i := range p.Nodes {
		switch r := ir.Ref(i); {
		case p.Nodes[i].Op != ir.OpConst:
		case p.Type(r).Rank() == 0:
			x.constants = append(x.constants, argument{bits: plan.Bits(p.Const(r))})
		default:
			b, err := e.Upload(p.Const(r).Array())
			if err != nil {
				return nil, err
			}
			x.constants = append(x.constants, argument{block: b.(*buffer).block})
		}
	}
	return x, nil
}

// Run implements backend.Executable. Unless an operation can fail, it does not wait for the device.
func (x *executable) Run(inputs []backend.Buffer) (outputs []backend.Buffer, err error) {
	if len(inputs) != len(x.inputs) {
		return nil, fmt.Errorf("the program takes %d inputs, not %d", len(x.inputs), len(inputs))
	}
	r := run{Engine: x.engine, pages: map[*plan.Slot][]page{}, blocks: map[*plan.Slot]*block{}}
	for i, b := range inputs {
		if !b.Type().Equal(x.inputs[i]) {
			return nil, fmt.Errorf("input %d is %v, not %v", i, b.Type(), x.inputs[i])
		}
		r.arguments = append(r.arguments, argument{block: b.(*buffer).block})
	}
	r.arguments = append(r.arguments, x.constants...)
	if err := x.engine.exclusively(func() { outputs = r.all(x.plan) }); err != nil {
		return nil, err
	}
	return x.verified(outputs)
}

// verified takes the witnesses off the outputs, and returns the first failure that they show.
func (x *executable) verified(outputs []backend.Buffer) ([]backend.Buffer, error) {
	own := len(outputs)
	for _, check := range x.plan.Checks {
		own -= check.Witnesses
	}
	witnesses := outputs[own:]
	for _, check := range x.plan.Checks {
		values := make([]ir.Value, check.Witnesses)
		for i := range values {
			a, err := x.engine.witness(witnesses[i].(*buffer))
			if err != nil {
				return nil, err
			}
			values[i] = ir.FromArray(a)
		}
		if failure := fault.Catch(func() { check.Verify(values) }); failure != nil {
			return nil, failure
		}
		witnesses = witnesses[check.Witnesses:]
	}
	return outputs[:own], nil
}

// witness downloads a buffer only once, since one that is settled comes back in run after run.
func (e *Engine) witness(b *buffer) (*array.Array, error) {
	if b.block == nil {
		return e.Download(b)
	}
	if a := b.block.witnessed.Load(); a != nil {
		return a.Reshape(b.typ.Shape...), nil
	}
	a, err := e.Download(b)
	if err == nil {
		b.block.witnessed.Store(a)
	}
	return a, err
}

type run struct {
	*Engine
	arguments []argument
	// pages has the slots that the run has allocated, and must give back however it ends.
	pages map[*plan.Slot][]page
	// blocks has the slots that outlive it.
	blocks map[*plan.Slot]*block
}

func (r *run) all(p *plan.Plan) (outputs []backend.Buffer) {
	defer runtime.KeepAlive(r)
	defer func() {
		for _, pages := range r.pages {
			r.pool.give(pages)
		}
	}()
	if p.PeakBytes > r.pool.limit {
		panic(r.pool.shortage(needs(p.PeakBytes)))
	}
	settled := r.recall(p)
	for _, step := range p.Steps {
		if settled && step.Settled {
			continue
		}
		for _, s := range step.Make {
			if r.blocks[s] == nil {
				r.allocate(s)
			}
		}
		r.step(step)
		r.stats.Moved += step.Moved
		for _, s := range step.Free {
			r.pool.give(r.pages[s])
			delete(r.pages, s)
		}
	}
	r.submit()
	for s, pages := range r.pages {
		r.blocks[s] = r.pool.keep(pages)
	}
	clear(r.pages)
	r.remember(p)
	for _, out := range p.Outputs {
		outputs = append(outputs, &buffer{out.Type, r.blockOf(out.Slot)})
	}
	return outputs
}

// blockOf returns that of an argument or of a slot that outlives the run, and otherwise nil.
func (r *run) blockOf(s *plan.Slot) *block {
	if s.Argument >= 0 {
		return r.arguments[s.Argument].block
	}
	return r.blocks[s]
}

func (r *run) allocate(s *plan.Slot) {
	r.pages[s] = r.pool.take(s.Bytes(), s.Lasting)
	if s.Data == nil {
		return
	}
	data := array.Convert(s.Data, stored(s.DType))
	if len(s.Patches) > 0 {
		code := slices.Clone(data.Data.([]uint32))
		for _, p := range s.Patches {
			bits := r.arguments[p.Argument].bits
			code[p.At], code[p.At+1] = uint32(bits), uint32(bits>>32)
		}
		data = &array.Array{Type: data.Type, Data: code}
	}
	r.eachPage(r.pages[s], BytesOf(data), r.driver.Write)
}

func (r *run) buffers(slots ...*plan.Slot) (buffers []Memory) {
	for _, s := range slots {
		pages := r.pages[s]
		if b := r.blockOf(s); b != nil {
			pages = b.pages
		}
		for _, p := range pages {
			buffers = append(buffers, p.memory)
		}
	}
	return buffers
}

func (r *run) step(step *plan.Step) {
	if routine := step.Routine; routine != nil {
		r.submit()
		r.insist(func() error { return r.driver.Factorise(routine, r.buffers(routine.Records)[0]) })
		r.pace(r.target.Work)
		return
	}
	if p := step.Product; p != nil {
		m := r.buffers(p.A.Slot, p.B.Slot, p.Out)
		r.submit()
		r.insist(func() error { return r.driver.Multiply(p, m[0], m[1], m[2]) })
		r.stats.Products++
		r.pace(min(array.Count([]int{p.Out.Size, p.K}), r.target.Work))
		return
	}
	for first := 0; first < step.Groups; first += step.Chunk {
		groups := min(step.Chunk, step.Groups-first)
		for _, launch := range step.Launches {
			words := slices.Clone(launch.Words)
			words[0] = uint64(first)
			for _, p := range launch.Patches {
				words[p.At] = r.arguments[p.Argument].bits
			}
			kernel := r.kernel(launch)
			r.pending = append(r.pending, Launch{kernel, r.buffers(launch.Slots...), words, groups})
			r.stats.Launched++
			r.pace(groups * launch.Work)
		}
	}
}

// maxQueued is how many launches may be waiting, however small.
const maxQueued = 256

// pace waits for the device now and then, so that an interrupt leaves little work behind.
func (e *Engine) pace(work int) {
	if e.queued += work + e.target.Work/maxQueued; e.queued >= e.target.Work {
		e.wait()
	}
	host.Poll()
}

// submit hands the pending launches to the driver.
func (e *Engine) submit() {
	if len(e.pending) == 0 {
		return
	}
	launches := e.pending
	e.pending = nil
	e.stats.Submitted++
	done, err := e.driver.Run(launches)
	if errors.Is(err, ErrFull) {
		e.pool.spare(launches[done:])
		_, err = e.driver.Run(launches[done:])
	}
	e.must(err)
}

func (e *Engine) wait() {
	e.submit()
	e.queued = 0
	e.must(e.driver.Wait())
}
