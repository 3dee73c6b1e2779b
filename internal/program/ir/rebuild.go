package ir

import "github.com/nabla-go/nabla/internal/array"

// This file lets operations be recorded elsewhere than on a tape, and be put in their places when it ends.

// AllowLoops says that the tape needs neither the single operations of a loop, nor its guards.
// That holds only while it draws on no tape that does.
func (t *Tape) AllowLoops() { t.stepwise.Store(false) }

// NeverRerun says that the tape's program will not be run on other numbers after all. It allows loops.
func (t *Tape) NeverRerun() {
	t.rerun.Store(false)
	t.AllowLoops()
}

// AllowsLoops reports whether that still holds.
func (t *Tape) AllowsLoops() bool { return !t.stepwise.Load() }

// Await adds an input with the numbers of v, through which a derivative is being taken.
// Rebuild says what it stands for. It fails if the tape has ended.
func (t *Tape) Await(v Value) (r Ref, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended {
		return 0, false
	}
	t.makeRoom(1)
	return t.watch(v, true), true
}

// Lift returns the node of a value of this tape or an older one. It fails for any other, or if the tape has ended.
func (t *Tape) Lift(v Value) (r Ref, ok bool) {
	v, on := v.Resolve()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended || on == nil || on.age > t.age {
		return 0, false
	}
	t.makeRoom(1)
	return t.lift(v), true
}

// Rebuild ends t, and returns a tape with the same program that has yet to end. In place of each
// awaited input it has what supply gives, which may use the values of the nodes before that input.
func (t *Tape) Rebuild(awaited func(Ref) bool, supply func(r Ref, earlier Values) Value) *Tape {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.scope.tape.Store(nil)
	t.ended = true
	array.Reserve(len(t.Nodes), valueBytes)
	next := NewTape(t.Owner, t.rerun.Load())
	defer func() {
		if t.scope.outer == nil { // cut short
			next.Detach(next.Result)
			next.End()
		}
	}()
	next.Note(t.Lapses())
	values := make(Values, len(t.Nodes))
	for i, r := range t.Inputs {
		if !awaited(r) {
			values[r] = next.Watch(t.sources[i], t.Nodes[r].flags&flagVaried != 0)
		}
	}
	t.handOn(values, func(input Ref) {
		if awaited(input) {
			values[input] = supply(input, values)
		}
	})
	next.SetOutputs(values.At(t.Outputs))
	t.scope.outer = values
	return next
}
