package trace

import (
	"reflect"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Forker is a host whose code can go both ways at a comparison of traced values. Where the ways
// meet again their numbers are merged by selects, so one trace stands for many paths. A way that
// cannot be followed or merged becomes a guard.
type Forker interface {
	// Fork calls run in that manner. If it reports false, run was ended before it had any
	// effect, and what it recorded is of no use.
	Fork(f *Forking, run func()) (completed bool)
	// GiveUpWay panics within Fork, to end the way that is being followed. Elsewhere it does nothing.
	GiveUpWay()
}

// A Forking is what the forked traces of one function are told, and what they learn.
type Forking struct {
	// Turns has the most turns that the traced numbers themselves have needed, for each loop
	// or recursion. A way that they do not take goes on for somewhat more, or for LeastTurns.
	Turns      map[any]int
	LeastTurns int
	// Spent is the work so far on such ways, beyond their share. It bounds all the traces together.
	Spent int
	// A loop that stops at once may give the derivative of its first guess, of which only a plain trace warns.
	// So that way is dropped until the traced numbers take it. StoppedAtOnce has the loops where they have.
	StoppedAtOnce map[any]bool
	// CutShort is set when a way is dropped for its number of turns.
	CutShort bool

	// If Function is a cell's, run must call it first of all, and its ways need not be merged when they return.
	// One gives its result as usual. Each other is passed to Returned, with the condition on which it is taken.
	Function reflect.Value
	Returned func(result reflect.Value, when ir.Value)
}

// Truth returns the condition as a Bool scalar.
func (c Condition) Truth() ir.Value { return c.truth }

// TestInfinite is math.IsInf with no guard.
func TestInfinite(at Site, x float64, sign int) Condition {
	is := on(at, ir.OpIsInf, Value(x))
	if sign != 0 {
		is = is.And(on(at, ir.OpSignbit, Value(x)).Equal(ir.Truth(sign < 0)))
	}
	return Condition{is}
}

// TestNaN is math.IsNaN with no guard.
func TestNaN(at Site, x float64) Condition { return Condition{on(at, ir.OpIsNaN, Value(x))} }
