package transform

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend/run"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/nested"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// maxDevicePaths bounds the passes over the rows. A loop to a tolerance takes one for each number of turns.
const maxDevicePaths = 512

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
	result, left, random := ir.Absent, ir.Truth(true), rand.New(rand.NewPCG(1, 1))
	at, strays := 0, 0
	for paths := 0; paths < maxDevicePaths && strays < maxPaths; paths++ {
		row := rowAt(concrete(d.leaves), at)
		p, captured := d.path(row)
		condition := derive.Condition(p)
		if condition == nil && !result.Present() {
			return d.apply(p, d.leaves, captured, d.stacked)
		}
		taken, from := left.Broadcast(d.count()).To(d.device), 0
		if condition != nil {
			// A row that is off the path may have an index out of range, which a device survives.
			condition = derive.Without(condition, ir.OpCheckIndex)
			taken = taken.And(d.apply(condition, concrete(d.leaves), concrete(captured), false))
		}
		if taken.Row(at).Number() == 0 {
			// Rounding has put the traced row off its own path, and perhaps its neighbours too.
			taken, from = taken.Or(left.And(d.copiesOf(row))), random.IntN(d.count())
			strays++
		}
		y := d.apply(derive.Without(p, ir.OpGuard), d.only(taken, row), captured, d.stacked)
		if result.Present() {
			d.requireShape(at, d.rowShape(y), 0, d.rowShape(result))
			both := tree.Promoted([]ir.Value{y, result})
			y = ir.Select(taken.Expand(1, y.Rank()-d.rowAxis()-1), both[0], both[1])
		}
		result, left = y, left.And(taken.Not())
		if at = firstTrue(left, from); at < 0 {
			return result
		}
	}
	limit, advice := maxDevicePaths, "Give its loops a fixed length, and its branches no effect but on float64s"
	if strays == maxPaths {
		limit = maxPaths
		advice = "Its branches go another way in the rounding of the device, as when a tolerance is finer than float32. Loosen that"
	}
	panic(fault.New("%s: the rows take more than %d paths through the function, which is too many for %s", d.op, limit, d.device.Name()).
		Advise("%s, or move the rows to the CPU with To(tensor.Device{}).", advice))
}

func (d *deviceBatch) rowShape(y ir.Value) []int { return y.Shape()[d.rowAxis()+1:] }

// none learns the type of the result from a row of numbers that few functions object to.
func (d *deviceBatch) none() ir.Value {
	row := make([]ir.Value, len(d.leaves))
	for i, v := range d.leaves {
		row[i] = filled(v.Type().WithShape(v.Shape()[1:]...), 0.75).To(d.device)
	}
	p, _ := d.path(row)
	t := p.Type(p.Outputs[0])
	return ir.Zeros(t.WithShape(slices.Concat([]int{len(p.Outputs)}[:d.rowAxis()], []int{0}, t.Shape)...)).To(d.device)
}

// path traces the function at a row, and returns its program for the device.
func (d *deviceBatch) path(row []ir.Value) (p *ir.Program, captured []ir.Value) {
	given := slices.Clone(row)
	for i, v := range row {
		if d.plain[i] {
			given[i] = v.To(nil).As(array.Float64)
		}
	}
	tape := d.trace(d.group, given, 0)
	p, captured = tape.Recorded().Simplify(), tape.Sources()[len(row):]
	if p.Has(ir.OpCall) || tape.Lapses() != 0 {
		what := "calls a Custom function"
		if !p.Has(ir.OpCall) {
			what = "prints its numbers or goes on after a failure"
		}
		panic(fault.New("%s: the function %s, so it cannot run on %s", d.op, what, d.device.Name()).
			Advise("Move the rows to the CPU with To(tensor.Device{})."))
	}
	p = derive.Gathered(withoutLoops(p), tape.Sources(), slices.Concat(typesOf(row), typesOf(captured)), d.narrow)
	if d.narrow && slices.Contains(d.plain, true) {
		d.host.Warn(d.host.Site(), fmt.Sprintf("%s: on %s the function's float64s are computed in float32, as its rows are, "+
			"with about 7 digits. For 16, give it Float64 rows on CUDA, or leave the rows on the CPU.", d.op, d.device.Name()))
	}
	return p, captured
}

// withoutLoops writes out the loops of Iterate and Scan, unless they are very long or their paths are
// not known. A device rolls them up again within one kernel, where the host would launch each step.
func withoutLoops(p *ir.Program) *ir.Program {
	const mostOperations = 1 << 18
	if nested.Length(p) <= mostOperations {
		_ = fault.Catch(func() { p = p.Inlined() })
	}
	return p
}

// copiesOf returns which rows have the numbers of one.
func (d *deviceBatch) copiesOf(row []ir.Value) ir.Value {
	all := ir.Truth(true)
	for i, v := range concrete(d.leaves) {
		same := v.Equal(row[i]).Or(v.IsNaN().And(row[i].IsNaN()))
		all = all.And(same.Not().Sum(ir.Axes(v.Rank())[1:]...).Not())
	}
	return all
}

// only returns the leaves with the traced row in place of each that is not
// taken, so that no row meets an error, or a NaN, on a path that is not its own.
func (d *deviceBatch) only(taken ir.Value, row []ir.Value) []ir.Value {
	leaves := make([]ir.Value, len(d.leaves))
	for i, v := range d.leaves {
		leaves[i] = ir.Select(taken.Expand(1, v.Rank()-1), v, row[i])
	}
	return leaves
}

// firstTrue returns where a mask is first true from some place on, or else before it, or -1.
func firstTrue(mask ir.Value, from int) int {
	rest := mask.SliceAxis(0, from, mask.Size()-from, 1)
	switch at := int(rest.Along(ir.OpArgMax, 0).To(nil).As(array.Float64).Number()); {
	case rest.Row(at).Number() != 0:
		return from + at
	case from > 0:
		return firstTrue(mask, 0)
	}
	return -1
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
