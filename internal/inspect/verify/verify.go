// Package verify compares a function's derivatives from forward mode, reverse
// mode, a gradient or Jacobian that the user gives, and extrapolated finite differences.
package verify

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/nabla-go/nabla/internal/backend/run"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/inspect/explain"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Problem is a function at a point.
type Problem struct {
	X, Y           []ir.Value
	XNames, YNames []naming.Leaf
	// F calls the function on numbers. It returns nil where it fails.
	F func(x []ir.Value) []ir.Value
	// Trace records the call at a point, or returns nil. Untraced says why there is no Tape.
	Trace    func(x []ir.Value) *ir.Tape
	Tape     *ir.Tape // at X
	Untraced string
	// Length counts the call's operations. Past Longest, its tapes hold loops whole.
	Length float64
	// Given, if set, is the user's derivative, as leaves like X for each real number of Y. GivenName says what it is.
	Given     func(x []ir.Value) [][]ir.Value
	GivenName string
	// TraceGiven records Given at X, with its rows one after another, or returns nil.
	TraceGiven func() *ir.Tape
}

// Longest is the most operations whose rounding is followed one by one.
const Longest = explain.MaxNodes / 4

// Limits on how much is differenced. The budget counts scalar operations.
const (
	maxResults     = 32
	minCoordinates = 12
	maxCoordinates = 1000
	budget         = 300_000
)

// A checker works on one problem.
type checker struct {
	Problem
	in, out space
	x, y    []float64
	given   [][]float64 // a row for each of y
	results []result
	nudges  map[[2]int]nudge

	call      *explain.Call
	givenCall func() *explain.Call
	// trusted means that the tape stands for every call, and all its derivatives come from nabla's own rules.
	trusted bool
	// unsteady means that two calls at x gave different results.
	unsteady bool
	branches bool
}

// A result is a number that the function gives.
type result struct {
	axis
	gradient []float64 // by reverse mode
	given    []float64
	rounding float64
}

// Run checks a problem.
func Run(p Problem) Report {
	c := &checker{Problem: p, in: newSpace(p.X, p.XNames), out: newSpace(p.Y, p.YNames), nudges: map[[2]int]nudge{}}
	c.x, c.y = c.in.vector(p.X), c.out.vector(p.Y)
	if p.Given != nil {
		c.given, c.givenCall = c.givenAt(p.X), sync.OnceValue(c.traceGiven)
	}
	if again := p.F(p.X); again != nil {
		c.unsteady = slices.Compare(c.out.vector(again), c.y) != 0
	}
	if p.Tape != nil {
		isCall := func(op ir.Op) bool { return op == ir.OpCall }
		c.call = explain.NewCall(p.Tape, p.XNames)
		c.trusted = !p.Tape.Has(ir.OpCall) && !p.Tape.BodiesHave(isCall) && !c.unsteady
		c.branches = p.Tape.Has(ir.OpGuard)
	}
	for _, a := range c.out.axes(maxResults, c.suspectResults(), func(int) float64 { return 1 }) {
		r := result{axis: a, given: a.ofRows(c.given)}
		if c.call != nil {
			r.gradient = c.gradient(p.Tape, a)
		}
		if adjoints := c.adjoints(a); adjoints != nil {
			r.rounding = c.call.Rounding(adjoints)
		} else if c.call != nil {
			r.rounding = c.roundingOfLongCall(r)
		}
		c.results = append(c.results, r)
	}
	var entries []entry
	for _, a := range c.in.axes(c.affordable(), c.suspects(), func(i int) float64 { return cmp.Or(math.Abs(c.x[i]), 1) }) {
		entries = append(entries, c.check(a)...)
	}
	return c.report(entries)
}

// roundingOfLongCall guesses what cannot be followed. A long sum may round the same way at every term.
func (c *checker) roundingOfLongCall(r result) float64 {
	size := math.Abs(r.of(c.y))
	for i, slope := range r.gradient {
		if change := math.Abs(slope * c.x[i]); finite(change) {
			size = max(size, change)
		}
	}
	const operationsOfTerm = 8
	return c.Length / operationsOfTerm * c.out.epsilon(r.axis) * size
}

func (c *checker) givenAt(x []ir.Value) (rows [][]float64) {
	for _, row := range c.Given(x) {
		rows = append(rows, c.in.vector(row))
	}
	return rows
}

// suspectResults returns the results that must be among those compared: where the given
// derivative along a mix of all coordinates is farthest from that of forward mode.
func (c *checker) suspectResults() []int {
	if c.given == nil || c.call == nil || len(c.y) <= maxResults {
		return nil
	}
	axes := c.in.axes(0, nil, func(i int) float64 { return cmp.Or(math.Abs(c.x[i]), 1) })
	mix := axes[len(axes)-1]
	doubts := c.out.vector(c.derivative(c.Tape, derive.Forward, c.in.along(mix)))
	for i, forward := range doubts {
		given := mix.of(c.given[i])
		doubts[i] = math.Abs(forward-given) / max(math.Abs(forward), math.Abs(given), math.SmallestNonzeroFloat64)
		if math.IsNaN(doubts[i]) {
			doubts[i] = math.Inf(1)
		}
	}
	order := ir.Axes(len(doubts))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(doubts[j], doubts[i]) })
	return order[:maxResults/2]
}

func (c *checker) derivative(tape *ir.Tape, mode derive.Mode, seeds []ir.Value) []ir.Value {
	l := derive.Of(tape.Recorded(), mode, derive.All(len(c.X)), derive.All(len(c.Y)))
	residuals := tape.Results(l.Residuals)
	for i, v := range residuals {
		residuals[i] = v.Concrete()
	}
	return run.Linear(l, residuals, seeds)
}

func (c *checker) gradient(tape *ir.Tape, of axis) []float64 {
	return c.in.vector(c.derivative(tape, derive.Reverse, c.out.along(of))[:len(c.X)])
}

// adjoints returns nil if there is no tape, or it is too long.
func (c *checker) adjoints(of axis) ir.Values {
	if c.call == nil || c.Length > Longest {
		return nil
	}
	return c.call.Adjoints(c.out.along(of))
}

// affordable is how many coordinates are differenced.
func (c *checker) affordable() int {
	if c.Length > Longest {
		return minCoordinates
	}
	const elementsPerOperation = 5
	work := 1 + len(c.x)/elementsPerOperation
	if c.call == nil {
		work += len(c.x)
	} else {
		for r := range ir.Ref(len(c.call.Nodes)) {
			work += 1 + c.call.Type(r).Size()/elementsPerOperation
		}
	}
	return min(max(budget/work, minCoordinates), maxCoordinates)
}

// suspects returns the coordinates that must be among those differenced: where a
// gradient is not finite, and where the given one is farthest from reverse mode's.
func (c *checker) suspects() []int {
	const count = minCoordinates / 2
	doubts, sizes := make([]float64, len(c.x)), make([]float64, len(c.x))
	for _, r := range c.results {
		for i := range doubts {
			if r.gradient != nil && !finite(r.gradient[i]) || r.given != nil && !finite(r.given[i]) {
				doubts[i], sizes[i] = math.Inf(1), 1
			} else if r.gradient != nil && r.given != nil && r.gradient[i] != r.given[i] {
				size := max(math.Abs(r.gradient[i]), math.Abs(r.given[i]))
				doubts[i] = max(doubts[i], math.Abs(r.gradient[i]-r.given[i])/size)
				sizes[i] = max(sizes[i], size)
			}
		}
	}
	// Where both are mere rounding they differ most, and must not crowd the others out.
	worst := func(weight func(i int) float64) []int {
		order := slices.DeleteFunc(ir.Axes(len(doubts)), func(i int) bool { return doubts[i] <= tolerance })
		slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(doubts[j]*weight(j), doubts[i]*weight(i)) })
		return order[:min(len(order), count)]
	}
	if c.given == nil || c.call == nil {
		return worst(func(int) float64 { return 1 })
	}
	return slices.Concat(worst(func(int) float64 { return 1 }), worst(func(i int) float64 { return sizes[i] }))
}

// A line is the function along an axis, with a ladder for each result.
type line struct {
	*checker
	axis
	// origin is where the point is on the line, and epsilon the last place of 1 there.
	origin, epsilon float64
	ladders         []ladder
}

// ratio is that between steps. A periodic function would hide from a whole one.
const ratio = math.E

func (c *checker) newLine(a axis) *line {
	l := &line{checker: c, axis: a, origin: 1, epsilon: c.in.epsilon(a)}
	if a.weights == nil {
		l.origin = math.Abs(c.x[a.index])
	}
	for _, r := range c.results {
		l.ladders = append(l.ladders, ladder{centre: r.of(c.y), rounding: r.rounding, epsilon: c.out.epsilon(r.axis), blur: l.epsilon * l.origin})
	}
	// These steps keep the sign of x, since beyond that a function may never return.
	scale := l.scale()
	for step := scale / 10; l.exact(step) > 0 && (step > 3*l.epsilon*scale || l.origin == 0 && step > 1e-30 && l.unsettled()); step /= ratio {
		l.measure(step, false)
	}
	return l
}

// unsettled reports whether the two smallest steps still give different slopes.
func (l *line) unsettled() bool {
	return slices.ContainsFunc(l.ladders, func(d ladder) bool {
		r := d.rungs
		return len(r) < 5 || math.Abs(r[0].central()-r[4].central()) > 1e-3*math.Abs(r[0].central())
	})
}

// exact returns a step near the given one that adds to the origin without rounding.
func (l *line) exact(step float64) float64 {
	if l.epsilon > 1e-10 {
		return float64(float32(l.origin+step)) - l.origin
	}
	return l.origin + step - l.origin
}

// measure adds a rung to each ladder, at the top or the bottom. It reports whether any is finite.
func (l *line) measure(step float64, top bool) (anyFinite bool) {
	step = l.exact(step)
	below, above := l.at(-step), l.at(step)
	for i, r := range l.results {
		d, at := &l.ladders[i], 0
		if top {
			at = len(d.rungs)
		}
		d.rungs = slices.Insert(d.rungs, at, rung{step, r.of(below), r.of(above)})
		anyFinite = anyFinite || finite(d.rungs[at].central())
	}
	return anyFinite
}

// scale is the size of x, or for 0 a guess.
func (l *line) scale() float64 { return cmp.Or(l.origin, 0.1) }

func (l *line) moved(step float64) []ir.Value {
	x := slices.Clone(l.x)
	if l.weights == nil {
		x[l.index] += step
	}
	for i, w := range l.weights {
		x[i] += step * w
	}
	return l.in.values(x)
}

func (l *line) at(step float64) []float64 {
	host.Poll()
	y := l.F(l.moved(step))
	if y == nil {
		return slices.Repeat([]float64{math.NaN()}, len(l.y))
	}
	return l.out.vector(y)
}

// extend adds larger steps, up to a limit or the edge of the domain.
func (l *line) extend(limit float64) {
	step := l.scale() / 10 * ratio
	if rungs := l.ladders[0].rungs; len(rungs) > 0 {
		step = rungs[len(rungs)-1].step * ratio
	}
	// Far below the limit, the steps in between would say nothing.
	for step = max(step, 1e-24*limit); step <= limit && l.measure(step, true); step *= ratio {
	}
}

// check returns an entry for each result, along one axis.
func (c *checker) check(a axis) []entry {
	l := c.newLine(a)
	var forward []float64
	if c.call != nil {
		forward = c.out.vector(c.derivative(c.Tape, derive.Forward, c.in.along(a)))
	}
	entries := make([]entry, len(c.results))
	for i, r := range c.results {
		e := &entries[i]
		e.input, e.result = a, i
		if c.given != nil {
			e.claims = append(e.claims, a.of(r.given))
		}
		if c.call != nil {
			e.claims = append(e.claims, r.of(forward), a.of(r.gradient))
		}
		e.atOdds = c.atOdds(e)
		l.judge(e)
	}
	// Steps in proportion to a small x can be too small to move f.
	limits := []float64{max(l.origin, 1) / 3}
	if !c.trusted {
		limits = append(limits, 1e9*max(l.origin, 1))
	}
	for _, limit := range limits {
		if a.weights != nil || !slices.ContainsFunc(entries, func(e entry) bool { return e.blunt || !c.trusted && e.verdict == wrong }) {
			break
		}
		l.extend(limit)
		for i, e := range entries {
			// Long steps may pass over all that f does, and then find a slope that is far off.
			if l.judge(&e); e.verdict == right || !c.trusted && e.verdict == wrong && e.gap() < e.size()/2 {
				entries[i] = e
			}
		}
	}
	for i := range entries {
		l.doubtBranch(&entries[i])
	}
	return entries
}
