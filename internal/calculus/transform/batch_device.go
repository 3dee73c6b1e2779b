package transform

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend/run"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A deviceBatch is a group of rows that stay on their device. It keeps masks
// there in place of lists of rows, and runs each path on every row.
type deviceBatch struct {
	*batcher
	group
	device ir.Device
	// plain marks the leaves that the function takes as float64s.
	plain []bool
	// narrow has plain Go compute in float32.
	narrow bool
	// stacked joins the results along a new axis before that of the rows, in the kernel that computes them.
	stacked bool

	// forking is set while paths may be merged, and suspectsMerging where a failure may come of that.
	forking         *trace.Forking
	suspectsMerging bool
	// stretches counts the stretchedTurns that have been tried.
	stretches int
}

func (b *batcher) on(device ir.Device, g group) *deviceBatch {
	d := &deviceBatch{batcher: b, group: g, device: device}
	has := func(dtype array.DType) bool {
		return slices.ContainsFunc(g.leaves, func(v ir.Value) bool { return v.Device() != nil && v.DType() == dtype })
	}
	d.leaves, d.narrow = slices.Clone(g.leaves), has(array.Float32) && !has(array.Float64)
	tensors := g.in.Tensors()
	for i, v := range g.leaves {
		// TaylorBatch has the leaves of a direction after those of a point.
		if d.plain = append(d.plain, !tensors[i%len(tensors)]); d.plain[i] {
			v = narrowed(v, d.narrow)
		} else if v.Rank() > 1 && v.Device() != device {
			ir.RequireOneDevice(b.op, g.leaves...)
		}
		d.leaves[i] = v.To(device)
	}
	return d
}

// runOn is run for rows on a device, and a function of one result.
func (b *batcher) runOn(device ir.Device, groups []group) ir.Value {
	if len(groups) == 1 {
		return b.on(device, groups[0]).run()
	}
	for _, g := range groups {
		b.add([]ir.Value{b.on(device, g).run()}, g.places)
	}
	return ir.Concat(0, tree.Promoted(b.parts[0])...).Gather(indices(ir.Inverse(b.places)))
}

// stack is run, with the results joined along a new first axis.
func (b *batcher) stack(g group) ir.Value {
	device := ir.DeviceOf(g.leaves)
	if device == nil {
		return ir.Stack(b.run([]group{g}))
	}
	d := b.on(device, g)
	d.stacked = true
	return d.run()
}

func (d *deviceBatch) count() int { return d.leaves[0].Shape()[0] }

func (d *deviceBatch) rowAxis() int {
	if d.stacked {
		return 1
	}
	return 0
}

func (d *deviceBatch) run() ir.Value {
	if d.count() == 0 {
		return d.none()
	}
	d.forking = &trace.Forking{Turns: map[any]int{}, StoppedAtOnce: map[any]bool{}}
	var y ir.Value
	failure := fault.Catch(func() { y = d.cover() })
	switch {
	case failure == nil:
		return y
	case !d.suspectsMerging:
		panic(failure)
	}
	// A merged path also does what its rows would not, such as an operation that the device lacks.
	d.forking = nil
	return d.cover()
}

func (d *deviceBatch) rowShape(y ir.Value) []int { return y.Shape()[d.rowAxis()+1:] }

// none learns the type of the result from a row of numbers that few functions object to.
func (d *deviceBatch) none() ir.Value {
	row := make([]ir.Value, len(d.leaves))
	for i, v := range d.leaves {
		row[i] = filled(v.Type().WithShape(v.Shape()[1:]...), 0.75).To(d.device)
	}
	p := d.path(row, true).program
	t := p.Type(p.Outputs[0])
	return ir.Zeros(t.WithShape(slices.Concat([]int{len(p.Outputs)}[:d.rowAxis()], []int{0}, t.Shape)...)).To(d.device)
}

// apply runs p on all rows at once, or else on as many at a time as the device has room for.
func (d *deviceBatch) apply(p *ir.Program, leaves, captured []ir.Value, stacked bool) ir.Value {
	n, axis, inputs := d.count(), 0, slices.Concat(leaves, captured)
	if stacked {
		axis = 1
	}
	batched, isConcrete := append(derive.All(len(leaves)), make([]bool, len(captured))...), ir.AllConcrete(inputs)
	var parts []ir.Value
	for done, count := 0, n; done < n; host.Poll() {
		count = min(count, n-done)
		failure := fault.Catch(func() {
			for i, v := range leaves {
				inputs[i] = v.SliceAxis(0, done, count, 1)
			}
			parts = append(parts, run.NewPlan(d.joined(derive.Batch(p, batched, count), stacked)).Apply(inputs)[0])
		})
		switch {
		case failure == nil:
			done += count
		case fault.IsShortage(failure) && isConcrete && count > 1:
			count = (count + 1) / 2
		default:
			panic(failure)
		}
	}
	return ir.Concat(axis, parts...)
}

// joined gives p one output, which is on the device even if it depends on no row.
func (d *deviceBatch) joined(p *ir.Program, stacked bool) *ir.Program {
	b := ir.Extend(p)
	outputs := make([]ir.Value, len(p.Outputs))
	for i, r := range p.Outputs {
		outputs[i] = b.Value(r).To(d.device)
	}
	if stacked {
		outputs = []ir.Value{ir.Stack(tree.Promoted(outputs))}
	}
	return b.Finish(outputs)
}
