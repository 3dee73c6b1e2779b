package blocklog

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// An evaluation is the sweeps for one operation.
type evaluation struct {
	*segment
	channels [channelCount][]float64
	borrowed [][]float64
}

// maxExpandedForNaN bounds the work of going over a segment again by single operations.
const maxExpandedForNaN = 1 << 17

// evaluate computes the results. A sweep takes an absent derivative for 0, and 0 times
// an infinite slope is NaN. So where there is a NaN, it looks again more carefully.
func (o *operation) evaluate(v operands) []ir.Value {
	o.log.requireKept()
	e := &evaluation{segment: o.segment}
	defer func() { spareNumbers.give(e.borrowed...) }()
	e.findValues(v.x)
	var results []ir.Value
	switch o.form {
	case primal:
		return gatherAll(e.channels[values], o.results, true)
	case tangent:
		results = e.forward(tangentPass, v.dx)
	case adjoint:
		results = e.backward(adjointPass, adjoints, v.ct)
	default:
		e.forward(tangentPass, v.dx)
		e.seedResults(curvatures, v.dct)
		results = e.backward(curvaturePass, curvatures, v.ct)
	}
	switch {
	case !slices.ContainsFunc(results, hasNaN):
	case o.size(maxExpandedForNaN) <= maxExpandedForNaN:
		return o.lower(v)
	case o.form == tangent:
		e.seedOperands(marks, marksOf(v.dx))
		return e.forward(carefulTangentPass, v.dx)
	case o.form == adjoint:
		e.seedResults(marks, marksOf(v.ct))
		return e.backward(carefulAdjointPass, adjoints, v.ct)
	}
	return results
}

func hasNaN(v ir.Value) bool { return slices.ContainsFunc(v.Array().Float64s(), math.IsNaN) }

func marksOf(derivatives []ir.Value) []ir.Value {
	result := slices.Clone(derivatives)
	for i, v := range result {
		if v.Present() {
			result[i] = ir.Float(present).Broadcast(v.Shape()...)
		}
	}
	return result
}

// channel returns a channel, with any contents if it is new.
func (e *evaluation) channel(c channel) []float64 {
	if e.channels[c] == nil {
		// All segments of a log ask for the same size, and so can share.
		size := e.log.used
		e.log.checkRoom(size, 0, spareNumbers.has(size))
		e.channels[c] = spareNumbers.take(size, MaxSlots)
		e.borrowed = append(e.borrowed, e.channels[c])
	}
	return e.channels[c]
}

// findValues uses the recorded numbers, unless x is not what they came from.
func (e *evaluation) findValues(x []ir.Value) {
	recorded := e.log.values
	same := true
	for k := range e.operands {
		e.operands[k].each(x[k], func(slot int, x float64) { same = same && math.Float64bits(x) == math.Float64bits(recorded[slot]) })
	}
	if same {
		e.channels[values] = recorded
		return
	}
	e.seedOperands(values, x)
	sweep(valuePass, e.runs, &e.channels)
}

func at(values []ir.Value, k int) ir.Value {
	if k < len(values) {
		return values[k]
	}
	return ir.Absent
}

func (e *evaluation) seedOperands(c channel, seeds []ir.Value) {
	numbers := e.channel(c)
	for k := range e.operands {
		e.operands[k].each(at(seeds, k), func(slot int, x float64) { numbers[slot] = x })
	}
}

func (e *evaluation) seedResults(c channel, seeds []ir.Value) {
	numbers := e.channel(c)
	clear(numbers[e.first:e.end])
	for _, earlier := range e.operands[len(e.operands)-len(e.suppliers):] {
		for _, slot := range earlier.slots {
			numbers[slot] = 0
		}
	}
	for k := range e.results {
		if seed := at(seeds, k); seed.Present() {
			e.results[k].each(seed, func(slot int, x float64) { numbers[slot] += x })
		}
	}
}

func (e *evaluation) forward(p *pass, dx []ir.Value) []ir.Value {
	e.seedOperands(tangents, dx)
	sweep(p, e.runs, &e.channels)
	return gatherAll(e.channels[tangents], e.results, false)
}

func (e *evaluation) backward(p *pass, wanted channel, ct []ir.Value) []ir.Value {
	e.seedResults(adjoints, ct)
	sweep(p, e.runs, &e.channels)
	return gatherAll(e.channels[wanted], e.operands, false)
}
