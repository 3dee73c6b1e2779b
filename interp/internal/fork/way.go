package fork

import (
	"unsafe"

	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/interp/internal/code"
)

// A way is one course through a call, or several that have been merged.
type way struct {
	// Its next step is in a block. Past the last, a branch has been decided but not yet taken.
	block *code.Block
	step  int
	when  *condition
	// taken says that the traced numbers go this way.
	taken bool

	// While it waits it has its own variables and view, and the count of the call's turns when it began to.
	variables unsafe.Pointer
	view      *view
	turn      int
}

// A condition says which of the rows that make a call take one of its ways. That is all if it is nil.
type condition struct {
	holds ir.Value
	// An arm of a fork has the condition before it, and its own side of the test.
	isArm  bool
	before *condition
	test   ir.Value
	side   bool
}

func (c *condition) truth() ir.Value {
	if c == nil {
		return ir.Truth(true)
	}
	return c.holds
}

func (c *condition) and(v ir.Value) ir.Value {
	if c == nil {
		return v
	}
	return c.holds.And(v)
}

// arm returns the condition of the rows for which a test comes out on one side.
func (c *condition) arm(test ir.Value, side bool) *condition {
	own := test
	if !side {
		own = test.Not()
	}
	return &condition{holds: c.and(own), isArm: true, before: c, test: test, side: side}
}

// union returns the condition of two ways together, and what chooses between their values.
func union(a, b *condition) (both *condition, choose func(ofA, ofB ir.Value) ir.Value) {
	if !a.isArm || !b.isArm || a.before != b.before || !a.test.Identical(b.test) || a.side == b.side {
		return &condition{holds: a.holds.Or(b.holds)}, func(ofA, ofB ir.Value) ir.Value { return ir.Select(b.holds, ofB, ofA) }
	}
	// The two arms of one fork need only its test.
	return a.before, func(ofA, ofB ir.Value) ir.Value {
		if b.side {
			ofA, ofB = ofB, ofA
		}
		return ir.Select(a.test, ofA, ofB)
	}
}
