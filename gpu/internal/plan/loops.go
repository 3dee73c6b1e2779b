package plan

import (
	"slices"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// A trace has a loop written out, turn by turn, and so has its derivative. This file finds the loops again.

const (
	longestTurn  = 512
	shortestLoop = 128 // in tasks
	fewestTurns  = 4
	// longestLag is how many turns back a value may come from.
	longestLag = 4
)

// A loop is tasks that repeat: from start on, some turns of a period each. The tasks at one place in each turn are a column.
type loop struct {
	start, period, turns int
}

func (l loop) end() int { return l.start + l.period*l.turns }

// A listing is the tasks of a kernel, with the loops among them.
type listing struct {
	tasks  []*task
	places map[*task]int
	loops  []loop
}

func findLoops(tasks []*task) *listing {
	l := &listing{tasks: sunk(tasks), places: map[*task]int{}}
	for i, t := range l.tasks {
		l.places[t] = i
	}
	for start := 0; start < len(tasks); {
		ir.Pace(start << 6)
		best := loop{start, 1, 0}
		for period := 1; period <= min(longestTurn, (len(tasks)-start)/fewestTurns); period++ {
			// Several turns of a loop that is known are no better than one.
			if period%best.period == 0 && best.end() >= start+fewestTurns*period {
				continue
			}
			if next := l.longest(start, period); next.turns >= fewestTurns && next.end() > best.end() {
				best = next
			}
		}
		if best.end()-start < shortestLoop {
			start++
			continue
		}
		l.loops, start = append(l.loops, best), best.end()
	}
	return l
}

// sunk moves each task that has one reader, and one operand that is no scalar, to just before that reader.
// So a derivative's factors are computed in its backward loop, and only the forward loop's state is kept.
func sunk(tasks []*task) (order []*task) {
	readers := map[*task]int{}
	for _, t := range tasks {
		for _, o := range t.operands {
			if t.inRegister(o) {
				readers[o.from]++
			}
		}
	}
	sinks := func(t *task) bool {
		arrays := 0
		for _, o := range t.operands {
			if o.slot.source != scalar {
				arrays++
			}
		}
		return readers[t] == 1 && arrays <= 1 && !t.stored
	}
	var place func(t *task)
	place = func(t *task) {
		for _, o := range t.operands {
			if t.inRegister(o) && sinks(o.from) {
				place(o.from)
			}
		}
		order = append(order, t)
	}
	for _, t := range tasks {
		if !sinks(t) {
			place(t)
		}
	}
	return order
}

// longest returns the loop of a period that has the most turns.
func (l *listing) longest(start, period int) loop {
	found := loop{start, period, 1}
	for ; found.end()+period <= len(l.tasks); found.turns++ {
		for at := start; at < start+period; at++ {
			if !l.repeats(found, at) {
				return found
			}
		}
	}
	return found
}

// repeats reports whether the column of a task of the first turn goes on for one more turn than the loop has.
func (l *listing) repeats(in loop, at int) bool {
	first, second, next := l.tasks[at], l.tasks[at+in.period], l.tasks[at+in.turns*in.period]
	if next.function != first.function || next.out.dtype() != first.out.dtype() || next.stored != first.stored {
		return false
	}
	if first.stored && !advances(first.out, second.out, next.out, in.turns) {
		return false
	}
	for i, o := range first.operands {
		later := next.operands[i]
		var ok bool
		switch {
		case first.inRegister(o) != next.inRegister(later):
		case first.inRegister(o):
			from := l.places[o.from]
			step := l.places[second.operands[i].from] - from
			ok = l.places[later.from] == from+in.turns*step && l.reaches(in, from, step)
		case o.slot.source == scalar:
			ok = later.slot.source == scalar
		default:
			ok = advances(o.view, second.operands[i].view, later.view, in.turns)
		}
		if !ok {
			return false
		}
	}
	return true
}

// advances reports whether a view of some later turn has moved on by the same step at each.
func advances(first, second, later view, turns int) bool {
	first.Offset += turns * (second.Offset - first.Offset)
	return first.slot == later.slot && first.Equal(later.Layout)
}

// reaches reports whether a loop, up to its next turn, can read the results at from, from + step, and so on.
func (l *listing) reaches(in loop, from, step int) bool {
	switch {
	case step == 0:
		return from < in.start
	case step == in.period && from >= in.start-longestLag*in.period:
		return true
	}
	source, found := l.loopAt(from)
	last := from + in.turns*step
	return found && step%source.period == 0 && source.start <= last && last < source.end()
}

// loopAt returns the loop that has the task at a place, if one that is known does.
func (l *listing) loopAt(at int) (loop, bool) {
	i, _ := slices.BinarySearchFunc(l.loops, at+1, func(in loop, end int) int { return in.end() - end })
	if i < len(l.loops) && l.loops[i].start <= at {
		return l.loops[i], true
	}
	return loop{}, false
}
