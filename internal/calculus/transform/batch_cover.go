package transform

import (
	"math/rand/v2"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// This file finds paths until every row on a device has one. Within a compiled function
// the masks that say which has which are recorded too, under a guard that they leave no row out.

// maxDevicePaths bounds the passes over the rows.
const maxDevicePaths = 512

// stretchedTurns are what loops are given, one after another, when those of the CPU do not end them on the device.
var stretchedTurns = []int{128, 1024}

// A coverage is the paths so far.
type coverage struct {
	*deviceBatch
	// result has those of the rows that are no longer open.
	result, open ir.Value
	// latest has yet to be run, since the next may hold for all its rows too, as one with more turns does.
	latest *devicePath
}

func (d *deviceBatch) cover() ir.Value {
	c := coverage{deviceBatch: d, result: ir.Absent, open: ir.Truth(true)}
	random, at, strays := rand.New(rand.NewPCG(1, 1)), 0, 0
	for paths := 0; paths < maxDevicePaths && strays < maxPaths; paths++ {
		if paths == maxPaths {
			d.forking = nil // it costs more than it gains
		}
		p := d.pathAt(at, paths > 0)
		c.add(p)
		if !p.holds.Present() {
			return c.finish()
		}
		if p.isStray {
			strays++
		}
		// The neighbours of a row are like it. One from anywhere may need many more turns, or round as the CPU does.
		if at = firstTrue(c.open.Concrete().And(p.taken.Not()), random.IntN(d.count())); at < 0 {
			return c.finish()
		}
	}
	limit, advice := maxDevicePaths, "Have its branches and loops decide nothing but float64s"
	if strays == maxPaths {
		limit = maxPaths
		advice = "Its branches go another way in the rounding of the device, as when a tolerance is finer than float32. Loosen that"
	}
	panic(fault.New("%s: the rows take more than %d paths through the function, which is too many for %s", d.op, limit, d.device.Name()).
		Advise("%s, or move the rows to the CPU with To(tensor.Device{}).", advice))
}

// pathAt returns a path that holds for a row.
func (d *deviceBatch) pathAt(at int, mayMerge bool) (p *devicePath) {
	row := rowAt(concrete(d.leaves), at)
	if mayMerge {
		if p = d.mergedPathAt(row, at); p != nil {
			return p
		}
	}
	if p = d.path(row, false); d.holdsAt(p, at) {
		return p
	}
	if slices.ContainsFunc(p.captured, ir.Value.MayChange) {
		d.path(row, true) // no guard on the device says that the path is the row's
	}
	p.holds, p.isStray = p.holds.Or(copiesOf(row, concrete(d.leaves))), true
	return p
}

// mergedPathAt returns nil unless it finds one that holds for the row.
func (d *deviceBatch) mergedPathAt(row []ir.Value, at int) *devicePath {
	p := d.mergedPath(row)
	if p == nil || d.holdsAt(p, at) {
		return p
	}
	// In float32 a loop may need more turns than the CPU took, or run on to its limit.
	forking, least := d.forking, d.forking.LeastTurns
	for p != nil && forking.CutShort && d.stretches < len(stretchedTurns) {
		forking.LeastTurns = stretchedTurns[d.stretches]
		d.stretches++
		if p = d.mergedPath(row); p != nil && d.holdsAt(p, at) {
			return p
		}
	}
	d.forking, forking.LeastTurns = forking, least
	return nil
}

// holdsAt finds the rows that a path holds for, and reports whether one is among them.
func (d *deviceBatch) holdsAt(p *devicePath, at int) bool {
	p.at, p.holds = at, d.whereHolds(p, concrete)
	return !p.holds.Present() || p.holds.Row(at).Number() != 0
}

// whereHolds returns which rows a path is right for, or Absent if it has no guard. It takes the rows and
// what the function captured as a view gives them.
func (d *deviceBatch) whereHolds(p *devicePath, view func([]ir.Value) []ir.Value) ir.Value {
	condition := derive.Condition(p.program)
	if condition == nil {
		return ir.Absent
	}
	// A row that is off the path may have an index out of range, which a device survives.
	holds := d.apply(derive.Without(condition, ir.OpCheckIndex), view(d.leaves), view(p.captured), false)
	if p.isStray {
		return holds.Or(copiesOf(p.row, view(d.leaves)))
	}
	return holds
}

func undifferentiated(values []ir.Value) []ir.Value { return mapped(values, ir.Value.StopGrad) }

// copiesOf returns which rows have the numbers of one.
func copiesOf(row, leaves []ir.Value) ir.Value {
	all := ir.Truth(true)
	for i, v := range leaves {
		same := v.Equal(row[i]).Or(v.IsNaN().And(row[i].IsNaN()))
		all = all.And(same.Not().Sum(ir.Axes(v.Rank())[1:]...).Not())
	}
	return all
}

func (c *coverage) add(p *devicePath) {
	if !p.holds.Present() {
		c.result, c.latest = ir.Absent, p
		return
	}
	if c.latest != nil && (!p.merged || firstTrue(c.latest.taken.And(p.holds.Not()), 0) >= 0) {
		c.runLatest()
	}
	p.taken, c.latest = c.open.Concrete().And(p.holds), p
}

// mayChange reports whether the path is being recorded in a program that may be run on other numbers.
func (c *coverage) mayChange(p *devicePath) bool {
	return slices.ContainsFunc(slices.Concat(c.leaves, p.captured, []ir.Value{c.open}), ir.Value.MayChange)
}

func (c *coverage) runLatest() {
	p := c.latest
	taken := p.taken
	if c.mayChange(p) {
		taken = c.open.And(c.whereHolds(p, undifferentiated))
	}
	y := c.apply(derive.Without(p.program, ir.OpGuard), c.only(taken, p.row), p.captured, c.stacked)
	if c.result.Present() {
		c.requireShape(p.at, c.rowShape(y), 0, c.rowShape(c.result))
		both := tree.Promoted([]ir.Value{y, c.result})
		y = ir.Select(taken.Expand(1, y.Rank()-c.rowAxis()-1), both[0], both[1])
	}
	c.result, c.open = y, c.open.And(taken.Not())
}

// finish returns the results, once the latest path takes all rows that are open.
func (c *coverage) finish() ir.Value {
	p := c.latest
	switch {
	case c.result.Present() || p.isStray:
	case !p.holds.Present() || c.mayChange(p): // it has no guard, or must keep it
		return c.apply(p.program, c.leaves, p.captured, c.stacked)
	default:
		return c.apply(derive.Without(p.program, ir.OpGuard), c.leaves, p.captured, c.stacked)
	}
	c.runLatest()
	if c.open.MayChange() {
		c.open.Not().All().Require(true, ir.Mark{Site: c.host.Site()})
	}
	return c.result
}

// only returns the leaves with the traced row in place of each that is not
// taken, so that no row meets an error, or a NaN, on a path that is not its own.
func (d *deviceBatch) only(taken ir.Value, row []ir.Value) []ir.Value {
	leaves := slices.Clone(d.leaves)
	for i, v := range leaves {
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
