package trace

import "github.com/nabla-go/nabla/internal/program/ir"

// A tie is noticed where a comparison is recorded. A program that stands for many
// calls must look for the ties of the others itself, so it has to know which of
// its comparisons a derivative depends on. This file tells it.

// WatchComparisons prepares the trace that v is on for Comparisons.
func WatchComparisons(v ir.Value) {
	if t := On(v); t != nil {
		t.watchesComparisons.Store(true)
	}
}

// Comparisons returns the nodes of an ended tape that are branches on a value that was being differentiated.
func Comparisons(tape *ir.Tape) []ir.Ref {
	return append(tape.VariedBranches(), tape.Owner.(*Trace).innerComparisons...)
}

// handOnComparisons tells the enclosing traces of t's, once its tape has ended.
func (t *Trace) handOnComparisons() {
	watched := false
	t.eachEnclosing(func(outer *Trace) { watched = watched || outer.watchesComparisons.Load() })
	if !watched {
		return
	}
	for _, r := range t.tape.VariedBranches() {
		v, _ := t.tape.Result(r).Resolve()
		if outer := On(v); outer != nil {
			outer.note(func() { outer.innerComparisons = append(outer.innerComparisons, v.Ref()) })
		}
	}
}
