package solver

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/method/ivp"
	"github.com/nabla-go/nabla/internal/calculus/method/linear"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// An Event changes the state as When falls through 0. Both take the time and then the state. Then may be nil.
type Event struct{ When, Then Function }

// The arguments of ODE are argStart and this.
const argTimes = 1

// ODE returns the solution of y' = f(t, y) at each time, one state after another. f takes the time and then the state.
func ODE(f Function, start, times ir.Value, events []Event, settings Settings) ir.Value {
	s := &session{op: "ODE"}
	// Whether each When is negative is one more result of f. An event is then a switch like any other.
	m := &model{session: s, remembers: true, f: func(u ir.Value) ir.Value {
		results := []ir.Value{f(u)}
		for _, e := range events {
			results = append(results, e.When(u).Less(ir.Lit(0)).As(array.Float64))
		}
		return ir.Concat(0, results...)
	}}
	thens := make([]*model, len(events))
	for i, e := range events {
		if e.Then != nil {
			thens[i] = &model{session: s, remembers: true, f: e.Then}
		}
	}
	traced := start.Traced() || times.Traced()
	return s.answer([]ir.Value{start, times}, func(args [][]float64) []answer {
		e := equations{model: m, thens: thens, initial: args[argStart], times: args[argTimes]}
		e.n, e.asked, e.traced = len(e.initial), settings.Tolerance, traced
		requireTimes(e.times)
		if !linear.Finite(e.initial) {
			panic(fault.New("ODE: the start, %s, is not finite", linear.Text(e.initial)))
		}
		// The errors of the steps add up.
		t := &trajectory{equations: e, tolerance: max(settings.Tolerance/20, leastTolerance)}
		solved := t.solve()
		s.tellOfSampling(false)
		return []answer{solved}
	})[0]
}

func requireTimes(times []float64) {
	fault.Unless(len(times) > 0, "ODE: there are no times; the first is that of the start")
	span := times[len(times)-1] - times[0]
	for i, t := range times {
		fault.Unless(math.Abs(t) <= math.MaxFloat64, "ODE: times[%d] is %v", i, t)
	}
	for i, t := range times[1:] {
		if t != times[i] && (t < times[i]) != (span < 0) {
			panic(fault.New("ODE: the times must ascend or descend, but times[%d] = %v follows %v", i+1, t, times[i]))
		}
	}
}

// A clock measures the way from the first time by s, which rises.
type clock struct{ origin, direction float64 }

func (c clock) time(s float64) float64 { return c.origin + c.direction*s }

func (c clock) elapsed(t float64) float64 { return c.direction * (t - c.origin) }

// equations are what ODE is asked to solve.
type equations struct {
	*model
	thens          []*model
	n              int
	initial, times []float64
	asked          float64 // the user's tolerance
	traced         bool    // the start or the times are
}

// A trajectory is the solve of a differential equation, as a chain of legs.
type trajectory struct {
	equations
	clock
	tolerance float64 // of a step
	pace      pace
	blurs     bool    // the last bits of its states, for a derivative
	surge     float64 // of the pace, at the end

	rows    []float64
	legs    []*leg
	tooLong bool // for all legs to be kept
	room    int  // how many bytes of steps the legs may yet keep

	stepper *ivp.Stepper
	now     *leg
	u, y    []float64 // the argument and the results of f
	peak    []float64 // of each element of the state
	fired   []float64 // when each event last came
	jumped  bool      // at the last crossing
	crowded int       // how many crossings in a row have come next to no time apart
	deaf    bool      // the last step has ignored a margin
}

// A leg is the part of a trajectory that lies in one stretch.
type leg struct {
	stretch
	from, to    float64 // in s
	start, end  []float64
	first, last int       // its rows
	signs       []float64 // whether each When is negative
	track       *track    // if a derivative may be asked for
	// mesh has the ends of the steps, where more than their own error may have bounded them.
	mesh     []float64
	crossing *crossing
	// fired has the paths of the events at its end, with nil for one that holds the state.
	fired []*path
}

func (t *trajectory) done() int { return len(t.rows) / t.n }

func (t *trajectory) span() float64 { return t.elapsed(t.times[len(t.times)-1]) }

func (t *trajectory) argument(s float64, y []float64) []float64 {
	t.u[0] = t.time(s)
	copy(t.u[1:], y)
	return t.u
}

// Slope is ivp.System's.
func (t *trajectory) Slope(s ivp.Instant, y, dst []float64) { t.slope(s.Rounded, y, dst) }

func (t *trajectory) slope(s float64, y, dst []float64) {
	t.along(t.now.stretch, t.argument(s, y), t.y)
	for i := range dst {
		dst[i] = t.direction * t.y[i]
	}
}

// Jacobian is ivp.System's.
func (t *trajectory) Jacobian(s float64, y []float64) linear.Operator {
	typical, largest := make([]float64, t.n), linear.Largest(y)
	for i := range typical {
		typical[i] = max(1e-3*t.peak[i], 1e-6*largest)
	}
	rough := differences(func(y, dst []float64) { t.slope(s, y, dst) }, y, typical, firstStep)
	if t.now.smoothPiece == nil {
		return rough
	}
	sweep := &sweep{field: t.now.flowField(t.n), clock: t.clock, parameters: t.parameters, choices: t.now.choices}
	return orElse(sweep.Jacobian(s, y), rough)
}

func (t *trajectory) solve() answer {
	start := t.initial
	t.clock = clock{t.times[0], math.Copysign(1, t.times[len(t.times)-1]-t.times[0])}
	array.Reserve(array.Count([]int{len(t.times), t.n}), 8)
	t.rows, t.room = make([]float64, 0, len(t.times)*t.n), trackBytes
	t.u, t.y, t.peak = make([]float64, 1+t.n), make([]float64, t.n+len(t.thens)), make([]float64, t.n)
	t.pace = pace{path: make([]float64, t.n), dash: make([]float64, t.n)}
	t.fired = slices.Repeat([]float64{math.Inf(-1)}, len(t.thens))
	t.stepper = ivp.New(t, t.n, t.tolerance)
	t.stepper.Origin = math.Abs(t.origin)
	for i, y := range start {
		t.peak[i] = math.Abs(y)
	}
	t.begin(0, start)
	t.output(0, func(_ float64, dst []float64) { copy(dst, start) })
	for limit := t.span(); t.now != nil && t.done() < len(t.times); {
		limit = t.step(limit)
	}
	if t.now != nil {
		t.finish(t.stepper.S, t.stepper.Y)
	}
	t.surge = t.pace.surge(t.peak)
	return answer{numbers: t.rows, near: t.near, doubt: t.doubt}
}

// forget lets go of the paths that only a derivative would need again.
func (t *trajectory) forget() {
	t.former = nil
	for _, then := range t.thens {
		if then != nil {
			then.former = nil
		}
	}
}

// begin starts a leg.
func (t *trajectory) begin(s float64, y []float64) {
	t.now = &leg{from: s, start: slices.Clone(y), first: t.done()}
	t.now.stretch = t.enter(t.argument(s, y))
	if t.now.smoothPiece != nil && t.now.watch != nil {
		t.now.watch.PassesZeros = true
	}
	t.now.signs = t.signsAt(s, y)
	if t.traced || len(t.parameters) > 0 {
		t.now.track = &track{room: &t.room}
	} else {
		t.forget()
	}
	t.stepper.Start(s, y)
}

func (t *trajectory) finish(s float64, y []float64) {
	t.now.to, t.now.end, t.now.last = s, slices.Clone(y), t.done()
	// Even with nothing traced so far, a later branch may bring something in.
	if t.tooLong = t.tooLong || len(t.legs) >= mostSwitches || len(t.legs)*t.n > trackBytes; !t.tooLong {
		t.legs = append(t.legs, t.now)
	}
}

// signsAt returns for each event whether its When is negative.
func (t *trajectory) signsAt(s float64, y []float64) []float64 {
	if len(t.thens) == 0 {
		return nil
	}
	t.at(t.argument(s, y), t.y)
	return slices.Clone(t.y[t.n:])
}

// output adds the rows up to a time.
func (t *trajectory) output(upTo float64, at func(s float64, dst []float64)) {
	for k := t.done(); k < len(t.times) && t.elapsed(t.times[k]) <= upTo; k++ {
		t.rows = t.rows[:(k+1)*t.n]
		at(t.elapsed(t.times[k]), t.rows[k*t.n:])
	}
}

// step takes one, up to a limit, and returns the limit for the next.
func (t *trajectory) step(limit float64) float64 {
	stepper, from := t.stepper, t.stepper.S
	t.report(func() string { return fmt.Sprintf("t = %.6g, %.0f%% of the way", t.time(from), 100*from/t.span()) })
	if t.now.smoothPiece == nil {
		limit = min(limit, from+t.span()/leastSteps)
	}
	if err := stepper.Step(limit); err != nil {
		panic(stepFailure("ODE", err, t.time(stepper.S), stepper.Y))
	}
	to := stepper.S
	edge, found := t.firstSwitch(from, to)
	if found {
		to = edge.After
	}
	if sooner := t.sooner(from, min(to, t.elapsed(t.times[t.done()]))); sooner < stepper.S {
		stepper.Back()
		return sooner
	}
	if resolved := t.resolved(from, to); resolved < to {
		stepper.Back()
		return resolved
	}
	reached := stepper.Y
	if found {
		reached = make([]float64, t.n)
		stepper.Dense().At(to, reached)
	}
	for i, y := range reached {
		if size := math.Abs(y); size > t.peak[i] {
			t.peak[i] = size
		}
	}
	if stepper.Runaway() && t.elapsed(t.times[t.done()]) <= to {
		panic(stepFailure("ODE", ivp.ErrBlowUp, t.time(to), stepper.Y))
	}
	t.pace.note(stepper, to, reached)
	if t.now.track != nil {
		t.now.track.add(stepper.Dense())
	}
	switch {
	case found:
		t.output(edge.Before, stepper.Dense().At)
		t.cross(edge)
	case t.deaf:
		t.output(to, t.stateAt)
		t.deaf = false
		t.finish(to, stepper.Y)
		t.begin(to, stepper.Y)
	default:
		t.output(to, t.stateAt)
	}
	return t.span()
}

// stateAt gives the state during the last step.
func (t *trajectory) stateAt(s float64, dst []float64) {
	if s == t.stepper.S {
		copy(dst, t.stepper.Y)
	} else {
		t.stepper.Dense().At(s, dst)
	}
}

func stepFailure(subject string, err error, time float64, y []float64) *fault.Error {
	failure := fault.New("%s: %v at time %.9g, where the state is %s", subject, err, time, linear.Text(y))
	switch {
	case errors.Is(err, ivp.ErrBlowUp):
		return failure.Advise("Check the signs in f, or stop before that time, as with a solve.Event.")
	case errors.Is(err, ivp.ErrNotFinite):
		return failure.Advise("The solution leaves the domain of f there. " +
			"Stop it with a solve.Event, or keep a root's argument from going below 0 with max.")
	}
	return failure.Advise("The solution blows up there, or f is singular or noisy. " +
		"Stop before that time, or ask for fewer digits with solve.Tolerance.")
}

// At is piece.Curve's, for the last step.
func (t *trajectory) At(s float64, dst []float64) {
	dst[0] = t.time(s)
	t.stepper.Dense().At(s, dst[1:])
}

// Between is piece.Curve's.
func (t *trajectory) Between(a, b float64, lo, hi []float64) {
	lo[0], hi[0] = min(t.time(a), t.time(b)), max(t.time(a), t.time(b))
	t.stepper.Dense().Between(a, b, lo[1:], hi[1:])
}

// sooner returns where the last step should have ended, given the first time in it whose state is needed.
// Its error is relative to where it ends, which for a solution like a polynomial may be vastly larger.
func (t *trajectory) sooner(from, needed float64) float64 {
	end := t.stepper.S
	if needed-from > (end-from)/16 || t.instant(from, needed) {
		return end
	}
	y := make([]float64, t.n)
	t.stepper.Dense().At(needed, y)
	for i, last := range t.stepper.Y {
		if math.Abs(last) > 100*max(math.Abs(y[i]), t.peak[i]) {
			end = from + 2*(needed-from)
			t.stopAt(end)
			break
		}
	}
	return end
}

// resolved returns how far the last step may go without passing over a narrow pulse.
func (t *trajectory) resolved(from, to float64) float64 {
	if t.now.smoothPiece == nil || t.now.watch == nil || !t.now.watch.Steep() {
		return to
	}
	end := to
	for !t.now.watch.Resolves(t, from, end) && end-from > 1e-13*(math.Abs(t.origin)+end) && end-from > 1e-30*t.span() {
		end = from + (end-from)/2
	}
	if end == to {
		t.stopAt(to)
	}
	return end
}

// stopAt has the steps of any derivative end at a time.
func (t *trajectory) stopAt(s float64) {
	if t.now.track != nil {
		at, _ := slices.BinarySearch(t.now.mesh, s)
		t.now.mesh = slices.Insert(t.now.mesh, at, s)
	}
}
