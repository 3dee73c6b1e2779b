package solver

import (
	"slices"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// near returns the rows as the start, the times and the parameters move.
//
// A leg is integrated between fixed times, on and past its switches. Its series then carries
// the state to where a switch, or the time of a row, has moved.
func (t *trajectory) near(n *nearby) ir.Value {
	fault.Unless(!t.tooLong, "ODE: a derivative cannot be taken across more than %d switches", len(t.legs))
	moves := n.args[argTimes].Sub(vector(t.times))
	delay, y := moves.Block(0, nil), n.args[argStart]
	var rows []ir.Value
	for _, l := range t.legs {
		y = part(l.shifted(withTime(ir.Float(t.time(l.from)).Add(delay), y), delay.Neg(), n), 1, t.n)
		flow := &flow{trajectory: t, leg: l, field: l.flowField(t.n), layout: layout{1}}
		states := ir.Solved(flow, ir.Concat(0, y, part(n.parameters, 0, inputLengths(l.Smooth)[1])))
		states = t.blurred(states)
		count := l.last - l.first
		rows = append(rows, t.movedRows(l, part(states, 0, count*t.n), moves, n))
		u := withTime(ir.Float(t.time(l.to)), part(states, count*t.n, t.n))
		if delay = ir.Float(0); t.shifts(l, n.order) {
			delay = t.delay(l.stretch, *l.crossing, u, n)
		}
		u = l.shifted(u, delay, n)
		y = part(u, 1, t.n)
		for _, then := range l.fired {
			if then == nil {
				rows = append(rows, slices.Repeat([]ir.Value{y}, len(t.times)-l.last)...)
				break
			}
			y = replay(then.program.Unchecked(), withTime(u.Block(0, nil), y), n.parameters)[0]
		}
	}
	return ir.Concat(0, rows...)
}

// shifts reports whether a derivative feels a leg's end move. Where f does not jump, the first feels only
// that the time of the switch is rounded, and that only in a sudden turn.
func (t *trajectory) shifts(l *leg, order int) bool {
	return l.crossing != nil && (l.crossing.jumps || order > 1 || t.surge > gentle)
}

func withTime(time, y ir.Value) ir.Value { return ir.Concat(0, time.Reshape(1), y) }

// movedRows carries the rows of a leg to where their times have moved.
func (t *trajectory) movedRows(l *leg, states, moves ir.Value, n *nearby) ir.Value {
	count := l.last - l.first
	if count == 0 || ir.AllConcrete([]ir.Value{moves}) {
		return states
	}
	one := programOf([]int{1, t.n, 1, n.parameters.Size()}, func(in []ir.Value) []ir.Value {
		u := l.shifted(ir.Concat(0, in[0], in[1]), in[2].Reshape(), &nearby{parameters: in[3], order: n.order})
		return []ir.Value{part(u, 1, t.n)}
	}).Unchecked()
	all := derive.Batch(one, []bool{true, true, true, false}, count)
	times := vector(t.times[l.first:l.last]).Reshape(count, 1)
	moves = part(moves, l.first, count).Reshape(count, 1)
	return replay(all, times, states.Reshape(count, t.n), moves, n.parameters)[0].Reshape(count * t.n)
}
