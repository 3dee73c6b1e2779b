// Package fork runs a traced call down both ways of its comparisons, so that one program
// stands for rows that take different branches, or different numbers of turns.
//
// At a comparison of traced values the present way becomes two, each with its own variables
// and its own view of the heap. The way that is earliest in the function runs next, so ways
// wait for each other where they meet. Two that differ only in float64s and tensors are merged
// there by selects. Ways that differ in an int or a pointer go on apart, until that is dead.
// A loop to a tolerance thus becomes a loop of a fixed length, in which each row keeps the
// numbers of the turn that ended it, and every transformation applies to that as it stands.
//
// The traced numbers take one way, and the others are hypothetical. Such a way is dropped if it
// panics, is about to have an effect, or loops for too long. A guard then says that no row takes it.
// Dropping is always safe, so no result depends on the limits in this package.
package fork

import (
	"errors"
	"slices"

	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

const (
	// mostWays bounds those that are apart at one time, and mostInLoop those that start a turn.
	mostWays   = 1 << 14
	mostInLoop = 16
	// The hypothetical ways may take so many steps, and so many more for each step of the traced numbers.
	spareSteps, stepsPerTaken = 1 << 20, 8
)

var errGivenUp = errors.New("this way through the function cannot be followed")

// A driver is the vm.Driver of one forked trace.
type driver struct {
	*trace.Forking
	heap
	plans map[*vm.Body]*plan
	// calls are in progress, the outermost first.
	calls []*call
	// startsDirectly says that the next call is that of Forking.Function.
	startsDirectly bool

	// Code on the way out may swallow a panic, so these outlast it.
	givenUp, abandoned bool
}

// New returns the driver of one trace. If that is direct, its first call is of f.Function.
func New(f *trace.Forking, direct bool) vm.Driver {
	return &driver{Forking: f, plans: map[*vm.Body]*plan{}, startsDirectly: direct}
}

// Execute implements vm.Driver.
func (d *driver) Execute(fr *vm.Frame) bool {
	d.check()
	direct := d.startsDirectly
	d.startsDirectly = false
	p := d.planOf(fr.Body())
	if p == nil || !fr.Thread().Driven() {
		if d.Hypothetical() {
			d.GiveUp() // nothing would bound its loops
		}
		return false
	}
	c := newCall(d, p, fr, direct)
	if !d.mayTurn(p.Body, c.depth, c.present.taken) || !d.follow(c) {
		d.GiveUp()
	}
	return true
}

// follow runs a call, and reports whether any of its ways has returned.
func (d *driver) follow(c *call) (returned bool) {
	d.calls = append(d.calls, c)
	finished := false
	defer func() {
		d.calls = d.calls[:len(d.calls)-1]
		d.abandoned = d.abandoned || !finished // its other ways are lost, with no guards
	}()
	returned = c.run()
	finished = true
	return returned
}

func (d *driver) planOf(body *vm.Body) *plan {
	p, known := d.plans[body]
	if !known {
		p = newPlan(body)
		d.plans[body] = p
	}
	return p
}

// depthOf counts the calls of a function that are in progress.
func (d *driver) depthOf(p *plan) int {
	for _, c := range slices.Backward(d.calls) {
		if c.plan == p {
			return c.depth + 1
		}
	}
	return 0
}

// mayTurn reports whether a loop or a recursion is to go on after some turns.
func (d *driver) mayTurn(key any, turns int, taken bool) bool {
	if taken {
		d.Turns[key] = max(d.Turns[key], turns)
		return true
	}
	may := turns < max(allowance(d.Turns[key]), d.LeastTurns)
	d.CutShort = d.CutShort || !may
	return may
}

// allowance returns the first of 8, 12, 16, 24, 32 and so on that leaves some room above the turns that one
// row has needed. Few sizes mean few tries to find one that is enough, and programs that are met again.
func allowance(needed int) int {
	for size := 8; ; size *= 2 {
		for _, turns := range []int{size, size + size/2} {
			if turns > needed+needed/8+1 {
				return turns
			}
		}
	}
}

// Hypothetical implements vm.Driver.
func (d *driver) Hypothetical() bool {
	return len(d.calls) > 0 && !d.calls[len(d.calls)-1].present.taken
}

// Abandoned implements vm.Driver.
func (d *driver) Abandoned() bool { return d.abandoned }

// GiveUp implements vm.Driver.
func (d *driver) GiveUp() {
	if d.Hypothetical() {
		d.givenUp = true
	} else {
		d.abandoned = true
	}
	panic(errGivenUp)
}

func (d *driver) check() {
	if d.givenUp || d.abandoned {
		panic(errGivenUp)
	}
}

// spend counts work that the plain trace would not have done.
func (d *driver) spend(steps int) {
	if d.Spent += steps; d.Spent > spareSteps {
		d.abandoned = true
		panic(errGivenUp)
	}
}

// exclude records that no row takes a way of the innermost call.
func (d *driver) exclude(w *way) {
	taken := w.when.truth()
	for _, outer := range d.calls[:len(d.calls)-1] {
		taken = outer.present.when.and(taken)
	}
	taken.Require(false, ir.Mark{})
}
