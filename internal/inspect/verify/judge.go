package verify

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nabla-go/nabla/internal/base/host"
)

// A verdict is on one derivative. The later ones are graver.
type verdict int

const (
	right verdict = iota
	unclear
	kinked
	wrong
	notFinite
)

const (
	// tolerance is the relative error that never counts.
	tolerance = 1e-8
	// resolution is the relative error that differences must be able to see, if they are the only witness.
	resolution = 5e-5
)

// An entry is the derivative of one result along one axis.
type entry struct {
	input  axis
	result int
	// claims are the given derivative, and those of forward and reverse mode, as far as there are such.
	claims []float64
	// atOdds means that the claims differ among themselves by more than rounding.
	atOdds bool
	// slack is the rounding in the given derivative, once that has been needed.
	slack *float64

	reading
	ladder  ladder
	noise   float64
	verdict verdict
	// blunt means that the differences are too coarse to confirm much.
	blunt bool
	// branch is a special case that hides the derivative.
	branch *host.Site
}

// gap is how far the claims are from the differences, or from each other.
func (e *entry) gap() float64 {
	gap := slices.Max(e.claims) - slices.Min(e.claims)
	for _, claim := range e.claims {
		if finite(e.value) {
			gap = max(gap, math.Abs(claim-e.value))
		}
	}
	return gap
}

func (e *entry) size() float64 { return max(slices.Max(e.claims), -slices.Min(e.claims)) }

// relativeGap orders entries. It does not count rounding around a derivative of 0.
func (e *entry) relativeGap() float64 {
	if e.gap() == 0 {
		return 0
	}
	if size := e.size(); !e.atOdds && finite(e.value) {
		return e.gap() / max(size, math.Abs(e.value), e.err/resolution)
	}
	return e.gap() / e.size()
}

func (l *line) judge(e *entry) {
	const quietRungs = 6
	e.ladder = l.ladders[e.result]
	e.ladder.rungs = slices.Clone(e.ladder.rungs)
	noise := 0.0
	if rungs := e.ladder.rungs; len(rungs) > 0 {
		// A Float32's steps span too few scales to give many to the noise.
		noise = e.ladder.noise(min(rungs[min(quietRungs, len(rungs)-1)].step, max(1e-9*l.origin, 60*rungs[0].step)))
	}
	l.judgeWith(e, noise)
	if e.verdict != right && !l.trusted {
		// Code that cannot be seen into may round coarsely, and so be a staircase at the smallest steps.
		coarse := *e
		if l.judgeWith(&coarse, max(noise, e.ladder.noise(2e-5*max(l.origin, 1)))); coarse.verdict <= unclear && coarse.verdict < e.verdict && !e.jump && !e.kink {
			*e = coarse
		}
	}
}

func (l *line) judgeWith(e *entry, noise float64) {
	e.noise, e.reading = noise, e.ladder.read(noise)
	room := safety * e.err
	e.blunt = room > resolution*e.size() && !e.atLimit(l.epsilon)
	switch {
	case !finite(e.ladder.centre) || slices.ContainsFunc(e.claims, func(x float64) bool { return !finite(x) }):
		e.verdict, e.blunt = notFinite, false
	case e.kink || e.jump:
		e.verdict, e.blunt = kinked, false
	case e.atOdds || l.contradicts(e, room):
		e.verdict = wrong
	case !finite(e.value) || e.blunt && !l.trusted:
		e.verdict = unclear
	default:
		e.verdict = right
	}
}

// contradicts reports whether a claim is farther from the differences than they can be off.
func (l *line) contradicts(e *entry, room float64) bool {
	for i, claim := range e.claims {
		allowed := room + l.tolerance(e)*math.Abs(claim)
		if math.Abs(claim-e.value) > allowed && (i > 0 || !l.excuses(e, e.value, allowed)) {
			return true
		}
	}
	return false
}

// atLimit reports whether the differences are as sharp as they can be asked to be,
// though they may have few digits: near a stationary point the last places of x
// leave no more, and a derivative of 0 has no digits to confirm.
func (e *entry) atLimit(epsilon float64) bool {
	blur := e.ladder.blur
	if e.size() == 0 {
		if e.err*e.step <= 100*max(e.ladder.epsilon*math.Abs(e.ladder.centre), 1e-300) {
			return true
		}
		blur = max(blur, epsilon)
	}
	return e.err <= 100*blur*e.ladder.curvature()
}

func (c *checker) tolerance(e *entry) float64 {
	return max(tolerance, 100*c.in.epsilon(e.input), 100*c.out.epsilon(c.results[e.result].axis))
}

// atOdds compares the claims with each other. That is sharper than any
// difference, above all where f is large beside its changes.
func (c *checker) atOdds(e *entry) bool {
	claims, room := e.claims, c.tolerance(e)*e.size()
	if reverse := claims[len(claims)-1]; math.Abs(claims[0]-reverse) > room && c.excuses(e, reverse, room) {
		claims = claims[1:]
	}
	gap := slices.Max(claims) - slices.Min(claims) - room
	if !(gap > 0) {
		return false
	}
	r := c.results[e.result]
	if adjoints := c.adjoints(r.axis); adjoints != nil {
		gap -= 4 * safety * c.call.SlopeRounding(adjoints, c.in.along(e.input))
	}
	for i := 0; i < 3 && gap > 0; i++ {
		// A derivative is no better than it stays when x moves in its last places.
		moved := c.nudged(i, e.result)
		spread := math.Abs(e.input.of(moved.reverse) - e.input.of(r.gradient))
		if c.given != nil && c.givenCall() == nil {
			spread += math.Abs(e.input.of(moved.given) - e.input.of(r.given))
		}
		if moved.samePath && gap <= safety*spread {
			return false
		}
	}
	return gap > 0
}

// A nudge is the gradients at a point that differs from x in its last places.
type nudge struct {
	given, reverse []float64
	samePath       bool
}

func (c *checker) nudged(seed, result int) nudge {
	key := [2]int{seed, result}
	if n, ok := c.nudges[key]; ok {
		return n
	}
	random, x := rand.New(rand.NewPCG(uint64(seed), 3)), slices.Clone(c.x)
	for i := range x {
		x[i] *= 1 + c.in.epsilon(axis{index: i})*float64(random.IntN(9)-4)
	}
	n := nudge{given: c.results[result].given, reverse: c.results[result].gradient}
	if tape := c.Trace(c.in.values(x)); tape != nil && len(tape.Outputs) == len(c.Y) {
		n.reverse, n.samePath = c.gradient(tape, c.results[result].axis), len(tape.Nodes) == len(c.Tape.Nodes)
		if c.given != nil {
			n.given = c.results[result].ofRows(c.givenAt(c.in.values(x)))
		}
	}
	c.nudges[key] = n
	return n
}
