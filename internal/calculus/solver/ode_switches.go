package solver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/method/linear"
	"github.com/nabla-go/nabla/internal/calculus/piece"
)

func (t *trajectory) firstSwitch(from, to float64) (edge piece.Switch, found bool) {
	switch {
	case t.now.smoothPiece == nil:
		return t.firstChangeOfSign(from, to)
	case t.now.Margins == 0:
		return edge, false
	}
	edge, found = t.now.watch.FirstSwitch(t, from, to)
	// Crossings that pile up, with no jump in f, are rounding. The margin is passed over for a step.
	for found && t.crowded >= 8 && !t.jumped && t.instant(from, edge.After) {
		t.now.watch.Ignore(t, edge.After)
		t.deaf = true
		edge, found = t.now.watch.FirstSwitch(t, from, to)
	}
	return edge, found
}

// firstChangeOfSign finds events by sampling, for want of margins.
func (t *trajectory) firstChangeOfSign(from, to float64) (edge piece.Switch, found bool) {
	const samples = 8
	y := make([]float64, t.n)
	changed := func(s float64) bool {
		t.stepper.Dense().At(s, y)
		return !slices.Equal(t.signsAt(s, y), t.now.signs)
	}
	edge.After = from
	for k := 1.0; k <= samples && !found && len(t.thens) > 0; k++ {
		edge = piece.Switch{Before: edge.After, After: min(from+(to-from)*k/samples, to)}
		found = changed(edge.After)
	}
	for range 200 {
		middle := edge.Before + (edge.After-edge.Before)/2
		if !found || middle == edge.Before || middle == edge.After {
			break
		}
		if changed(middle) {
			edge.After = middle
		} else {
			edge.Before = middle
		}
	}
	return edge, found
}

// cross ends a leg at a switch, lets events act, and starts the next.
func (t *trajectory) cross(edge piece.Switch) {
	old, dense := t.now, t.stepper.Dense()
	before, after := make([]float64, t.n), make([]float64, t.n)
	dense.At(edge.Before, before)
	dense.At(edge.After, after)
	slope, usual := make([]float64, t.n), make([]float64, t.n)
	t.slope(edge.Before, before, slope)
	dense.At(dense.From, usual)
	t.slope(dense.From, usual, usual)

	c := &crossing{u: slices.Clone(t.argument(edge.After, after)), atStart: edge.After <= 1e-13*t.span()}
	c.doubts = floats.ScaleTo(make([]float64, 1+t.n), t.tolerance, append([]float64{0}, t.peak...))
	old.crossing, t.deaf = c, false
	t.finish(edge.After, after)

	s, y := edge.After, after
	var fired []int
	for i, negative := range t.signsAt(s, y) {
		if negative > old.signs[i] {
			fired = append(fired, i)
		}
	}
	if len(fired) > 0 {
		c.jumps = true
		if s, y = t.fire(fired, edge.Before, before, dense.Length); t.now == nil {
			return
		}
	}
	t.begin(s, y)
	t.slope(s, y, before)
	for i := range slope {
		size := math.Abs(usual[i]) + t.peak[i]/t.span()
		c.jumps = c.jumps || !(math.Abs(before[i]-slope[i]) <= 1e-7*size+1e-30*linear.Largest(usual))
	}
	t.output(s, t.stateAt)
	t.countCrowding(old, len(fired) > 0)
}

// fire applies some events to the state just before them, and returns where to go on.
// The step's length gives a scale of time.
func (t *trajectory) fire(events []int, s float64, y []float64, step float64) (float64, []float64) {
	for _, i := range events {
		// Any closer, and rounding would let the solution slip through.
		if s-t.fired[i] <= 1e-12*max(s, 1e-3*math.Abs(t.origin), 1e-9*t.span()) {
			panic(t.endless(s, y))
		}
		t.fired[i] = s
		if t.thens[i] == nil {
			t.now.fired = append(t.now.fired, nil)
			t.output(math.Inf(1), func(_ float64, dst []float64) { copy(dst, y) })
			t.now = nil
			return s, y
		}
		u := slices.Clone(t.argument(s, y))
		y = make([]float64, t.n)
		t.now.fired = append(t.now.fired, t.thens[i].at(u, y))
		if !linear.Finite(y) {
			panic(fault.New("ODE: the event at time %.9g gives the state %s", t.time(s), linear.Text(y)))
		}
	}
	// When is not negative yet. If it is still falling, the solution must be moved past
	// 0, or the event would come again.
	t.at(t.argument(s, y), t.y)
	slope := floats.ScaleTo(make([]float64, t.n), t.direction, t.y[:t.n])
	moved := make([]float64, t.n)
	passed := func(time float64) (count int) {
		signs := t.signsAt(s+time, floats.AddScaledTo(moved, y, time, slope))
		for _, i := range events {
			count += int(signs[i])
		}
		return count
	}
	time := max(0x1p-52*(math.Abs(t.origin)+s), 0x1p-60*step)
	falling := passed(max(1e-8*step, 8*time))
	if falling == 0 {
		return s, y
	}
	for passed(time) < falling && time < step {
		time *= 2
	}
	return s + time, moved
}

func (t *trajectory) endless(s float64, y []float64) *fault.Error {
	return fault.New("ODE: events come without end at time %.9g, where the state is %s", t.time(s), linear.Text(y)).
		Advise("Have the event bring the state to rest once the motion is small, and have f keep it there.")
}

// instant reports whether next to no time passes between two.
func (t *trajectory) instant(from, to float64) bool { return to-from <= 1e-11*max(to, 1e-6*t.span()) }

// countCrowding ends a solve whose crossings pile up.
func (t *trajectory) countCrowding(old *leg, event bool) {
	if t.crowded++; !t.instant(old.from, old.to) {
		t.crowded = 0
	}
	t.jumped = old.crossing.jumps
	switch time := t.time(old.to); {
	case t.crowded < 40+2*t.n:
	case event:
		panic(t.endless(old.to, old.end))
	default:
		panic(fault.New("ODE: f keeps switching between its branches at time %.9g, where the state is %s",
			time, linear.Text(old.end)).
			Advise("Each branch drives the solution into the other. " +
				"Make the switch smooth, as with Tanh, or keep its side in the state and change that by events."))
	}
}
