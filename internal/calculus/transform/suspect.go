package transform

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend/run"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/blocklog"
	"github.com/nabla-go/nabla/internal/calculus/nested"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A bisection finds its answer by comparing, so its operations do not have the
// answer's derivative. Nor do those of a solver that starts at its answer. This
// file warns of such code, in three steps of which each is rarer than the last:
//
//  1. The numbers on the tape show the lines whose comparisons close in on something.
//  2. The tape is run again at a nudged point, to see if one of those would turn.
//  3. The function itself is called at nudged points, to see if the tape's slope is its own.

const (
	// turningNudge is the relative change of x within which a comparison must turn.
	turningNudge = 1e-6
	// slopeNudge is the relative step of differences. It stands clear of a solver's own tolerance.
	slopeNudge = 1e-4
	// tolerance is the size, relative to a large x, up to which
	// the operands of a comparison look like a test of convergence.
	tolerance = 1e-5
	// closingIn is how far below a line's widest margin its narrow ones lie.
	closingIn = 1e-4
)

const searchWarning = "the result is found by comparing, as in a bisection or a loop that stops at once, so the " +
	"derivative is that of the steps taken, and not that of the answer. Use solve.Root or solve.Minimize, " +
	"or end with one step of Newton's method"

// traceAt is traceAt for a mapping that gives the numbers of f. It warns if f finds them by comparing.
func (f *function) traceAt(m mapping, x []ir.Value) point { return f.suspected(traceAt(m, x)) }

func (f *function) suspected(p point) point {
	seen := f.openedUp(p)
	if lines := closeLines(seen); len(lines) > 0 && f.host.RunsCells() {
		_ = fault.Catch(func() { f.suspect(seen, lines) }) // a nudged point may be out of some range
	}
	return p
}

// isOrdering reports whether an operation asks which of two numbers is the smaller, as a search does.
func isOrdering(op ir.Op) bool { return op == ir.OpLess || op == ir.OpLessEqual || op == ir.OpSignbit }

// longestOpened bounds the operations that are written out to look for a search. A bisection has a few hundred.
const longestOpened = 20000

// openedUp returns the point with its steps and checkpoints written out, if they compare and leave no derivative.
func (f *function) openedUp(p point) point {
	if !p.program.BodiesHave(isOrdering) || !f.host.RunsCells() || p.program.Particular() {
		return p
	}
	if nested.Length(p.program) > longestOpened || !ir.AllConcrete(p.tape.Sources()) {
		return p
	}
	forward := derive.Of(p.program, derive.Forward, derive.All(len(p.x)), derive.All(len(p.y)))
	if slices.Contains(forward.Present, true) {
		return p
	}
	return pointOf(inlined(p.tape), p.x)
}

// A closeLine is a comparison in the source, with its margins each time it ran.
type closeLine struct {
	site          host.Site
	widest        float64
	count, narrow int
	// converged means that it once compared two numbers that were both tiny.
	converged bool
}

// shrinks reports whether a fair share of the margins is narrow, as when they fall geometrically. In a sort few are.
func (l *closeLine) shrinks() bool { return l.narrow >= 3 && 10*l.narrow >= l.count }

// eachChoice visits the comparisons of real numbers that a guard or a select of the user's depends on.
func eachChoice(p *ir.Program, visit func(comparison ir.Ref, isGuard bool)) {
	last := ir.Ref(-1) // several selects may share a comparison
	for i := range p.Nodes {
		op := p.Nodes[i].Op
		if op != ir.OpGuard && op != ir.OpSelect {
			continue
		}
		comparison := p.Operands(ir.Ref(i))[0]
		if !isOrdering(p.Nodes[comparison].Op) {
			continue
		}
		t := p.Type(p.Operands(comparison)[0])
		if comparison != last && t.DType == array.Float64 && t.Size() > 0 && !p.Mark(comparison).Derived {
			last = comparison
			visit(comparison, op == ir.OpGuard)
		}
	}
}

// sample returns the first number of a float64 value. One is enough to see a search, and costs nothing.
func sample(v ir.Value) float64 {
	switch {
	case v.Device() != nil || v.Size() == 0:
		return math.NaN()
	case v.Rank() == 0:
		return v.Number()
	}
	return v.Array().Data.([]float64)[0]
}

// largest returns the size of the largest of some numbers from the start of each input, or 1 if that is more.
func largest(x []ir.Value) float64 {
	const few = 64
	size := 1.0
	for _, v := range x[:min(len(x), few)] {
		if v.Device() == nil && v.DType() == array.Float64 {
			for _, number := range v.Array().Data.([]float64)[:min(v.Size(), few)] {
				size = max(size, math.Abs(number))
			}
		}
	}
	return size
}

func closeLines(p point) map[host.Site]*closeLine {
	var lines map[host.Site]*closeLine
	var last *closeLine
	var tiny float64
	eachChoice(p.program, func(comparison ir.Ref, isGuard bool) {
		if lines == nil {
			lines, tiny = map[host.Site]*closeLine{}, tolerance*largest(p.x)
		}
		if site := p.program.Mark(comparison).Site; last == nil || last.site != site {
			if lines[site] == nil {
				lines[site] = &closeLine{site: site}
			}
			last = lines[site]
		}
		var sides [2]float64 // Signbit compares with 0
		for i, operand := range p.program.Operands(comparison) {
			sides[i] = sample(p.tape.Result(operand))
		}
		last.add(sides[0], sides[1])
		isTiny := max(math.Abs(sides[0]), math.Abs(sides[1])) <= tiny
		last.converged = last.converged || isGuard && isTiny && sides[0] != sides[1]
	})
	for site, line := range lines {
		if !line.shrinks() && !line.converged {
			delete(lines, site)
		}
	}
	return lines
}

func (l *closeLine) add(a, b float64) {
	margin := math.Abs(a - b)
	if margin == 0 || !(margin < math.MaxFloat64) { // a tie has a warning of its own
		return
	}
	l.count++
	l.widest = max(l.widest, margin)
	if margin < closingIn*l.widest {
		l.narrow++
	}
}

// A takenPath is what a traced call computed, for other inputs that need not pass its guards.
type takenPath struct {
	// program gives the call's outputs, and then the truth of some of its comparisons.
	program *ir.Program
	sources []ir.Value
	inputs  int
	// sites and truths are those of the comparisons, at the point itself.
	sites  []host.Site
	truths []ir.Value
}

func pathAlong(p point, lines map[host.Site]*closeLine) takenPath {
	b := ir.Extend(p.program)
	var outputs []ir.Value
	for _, r := range p.program.Outputs {
		outputs = append(outputs, b.Value(r))
	}
	along := takenPath{sources: concrete(p.tape.Sources()), inputs: len(p.x)}
	eachChoice(p.program, func(comparison ir.Ref, _ bool) {
		if site := p.program.Mark(comparison).Site; lines[site] != nil {
			outputs = append(outputs, b.Value(comparison))
			along.sites = append(along.sites, site)
			along.truths = append(along.truths, p.tape.Result(comparison).Concrete())
		}
	})
	along.program = b.Finish(outputs).Unchecked()
	return along
}

// nudged returns the inputs, each number changed by about a share of itself, always in the same pattern.
func (p takenPath) nudged(share float64) []ir.Value {
	random := rand.New(rand.NewPCG(1, 4))
	x := slices.Clone(p.sources)
	for i, v := range x[:p.inputs] {
		if !inexact(v.Type()) {
			continue
		}
		pattern := array.New(ir.Type{Shape: v.Shape()})
		for k := range pattern.Size() {
			pattern.Data.([]float64)[k] = share * math.Copysign(1+random.Float64()/2, random.Float64()-0.5)
		}
		scale := ir.Select(v.Equal(ir.Lit(0)), ir.Lit(1), v)
		x[i] = v.Add(scale.Mul(ir.FromArray(pattern).As(v.DType()).To(v.Device())))
	}
	return x
}

// at returns the numbers of the outputs at a nudged point, and the comparisons that turn there.
func (p takenPath) at(share float64) (y []float64, turned []host.Site) {
	outputs := p.program.Apply(p.nudged(share))
	first := len(outputs) - len(p.sites)
	for i, site := range p.sites {
		if outputs[first+i].Equal(p.truths[i]).All().Number() == 0 {
			turned = append(turned, site)
		}
	}
	return realNumbers(outputs[:first]), turned
}

func realNumbers(values []ir.Value) (numbers []float64) {
	for _, v := range values {
		numbers = append(numbers, v.Concrete().Real().Array().Float64s()...)
	}
	return numbers
}

func (f *function) suspect(p point, lines map[host.Site]*closeLine) {
	if p.program.Has(ir.OpCall) || p.program.ParticularBut(blocklog.IsLoop) { // running it again would run the user's code
		return
	}
	along := pathAlong(p, lines)
	_, turnedBelow := along.at(-turningNudge)
	_, turnedAbove := along.at(turningNudge)
	turned := append(turnedAbove, turnedBelow...)
	if len(turned) == 0 {
		return
	}
	line := lines[turned[0]]
	claimed := along.claimedChange(p)
	isAbsent := !slices.ContainsFunc(claimed, func(change float64) bool { return change != 0 })
	if isAbsent && line.shrinks() {
		f.host.Warn(line.site, searchWarning)
		return
	}
	contradicts, known := f.contradicts(along, realNumbers(p.y), claimed)
	if contradicts || !known && isAbsent {
		f.host.Warn(line.site, searchWarning)
	}
}

// claimedChange returns what the derivative makes of the step between the two points at slopeNudge.
func (p takenPath) claimedChange(at point) []float64 {
	below, step := p.nudged(-slopeNudge), p.nudged(slopeNudge)[:p.inputs]
	for i, v := range step {
		step[i] = ir.Absent
		if inexact(v.Type()) {
			step[i] = v.Sub(below[i])
		}
	}
	l := derive.Of(at.program, derive.Forward, derive.Given(step), derive.All(len(at.y)))
	return realNumbers(withZeros(run.Linear(l, concrete(at.tape.Results(l.Residuals)), step), typesOf(at.y)))
}

// contradicts reports whether the function itself is smooth through y, with another slope than is claimed.
// That is not known of a function with effects.
func (f *function) contradicts(along takenPath, y, claimed []float64) (contradicts, known bool) {
	if len(along.sources) > along.inputs { // calls would be recorded on an enclosing trace
		return false, false
	}
	var below, above []float64
	plain := *f
	known = f.host.Rehearse(func() {
		below = realNumbers(plain.apply(along.nudged(-slopeNudge)))
		above = realNumbers(plain.apply(along.nudged(slopeNudge)))
	})
	if !known || len(below) != len(y) || len(above) != len(y) {
		return false, false
	}
	for i := range y {
		rise := above[i] - below[i]
		unevenness := math.Abs((above[i] - y[i]) - (y[i] - below[i]))
		doubt := 10*unevenness + 1e-2*max(math.Abs(rise), math.Abs(claimed[i])) + 1e-10*math.Abs(y[i])
		if math.Abs(rise-claimed[i]) > doubt {
			return true, true
		}
	}
	return false, true
}
