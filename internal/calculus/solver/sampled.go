package solver

import (
	"math"
	"sync"

	"github.com/petermattis/goid"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/method/quadrature"
)

// A function that cannot be traced has no program in which to look for switches and pulses.
// It is sampled closely instead, and the user is told.

// However smooth it seems, the range is cut into so many steps or panels. Either leaves gaps of about a thousandth.
const leastSteps, leastPanels = 256, 64

// samplingDepths has, by goroutine, how many sampled integrals are in progress.
var samplingDepths sync.Map

// startSampling returns the least number of panels, and the function that ends the sampling.
// The samples of integrals within each other multiply, so inner ones get fewer.
func startSampling() (panels float64, end func()) {
	id := goid.Get()
	stored, nested := samplingDepths.Load(id)
	depth, _ := stored.(int)
	samplingDepths.Store(id, depth+1)
	return float64(max(leastPanels>>(3*depth), 1)), func() {
		if nested {
			samplingDepths.Store(id, depth)
		} else {
			samplingDepths.Delete(id)
		}
	}
}

// tellOfSampling warns, or refuses a result that nothing speaks for. A compiled program
// is spared that, since it can trace no float64 code at all.
func (s *session) tellOfSampling(allZero bool) {
	switch h := host.Current(); {
	case s.untraceable == nil || s.over || !h.RunsCells():
	case allZero:
		panic(fault.New("%s: f is 0 at every point that was tried, but it cannot be traced, "+
			"so a narrow peak may lie between them", s.op).
			Advise("Choose limits that are close around any peak, or give what f calls a rule with autodiff.Custom."))
	default:
		h.Warn(h.Site(), "f cannot be traced, so it was only sampled, and a pulse that is narrower than "+
			"1/500 of the range may have been missed: give what f calls a rule with autodiff.Custom")
	}
}

// sample integrates over a span.
func (w *walk) sample(s span) quadrature.Sum {
	var end func()
	w.panels, end = startSampling()
	defer end()
	w.finest = 1
	sum := w.integrand(s).Over(s.a, s.b)
	if sum.Size[0] == 0 {
		w.finest = 0x1p-60
		sum = w.integrand(s).Over(s.a, s.b)
	}
	return sum
}

// sampledResolves is an Integrand's Resolves for a span. Panels grow no faster than their distance from 0 or a limit.
func (w *walk) sampledResolves(s span) func(a, b float64) bool {
	nearEnds := func(a, b float64) bool { return b-a <= 4*max(w.finest, min(a-s.a, s.b-b, max(a, -b))) }
	if !math.IsInf(s.b, 1) {
		return func(a, b float64) bool { return nearEnds(a, b) && b-a <= 1.001*(s.b-s.a)/w.panels }
	}
	scale := max(2*math.Abs(s.a), 1)
	reach := w.lastRise(scale)
	return func(a, b float64) bool {
		return a >= reach || ((a > s.a || nearEnds(a, b)) && b-a <= 8.001*max(a, scale)/w.panels)
	}
}

// lastRise returns a place after which the integrand does not come back, as far as samples over 30 octaves tell.
func (w *walk) lastRise(from float64) (reach float64) {
	var x, y [1]float64
	var greatest, before float64
	reach = from
	for octave := from; octave < 0x1p30*from; octave *= 2 {
		size := 0.0
		for k := 0.5; k < w.panels; k++ {
			// A formula may well overflow out here, long after it has faded.
			x[0] = w.direction * octave * (1 + k/w.panels)
			if w.try(x[:], y[:]); math.Abs(y[0]) <= math.MaxFloat64 {
				size = max(size, math.Abs(y[0])*octave)
			}
		}
		if greatest = max(greatest, size); size > 16*before && size > 1e-3*w.tolerance*greatest {
			reach = 4 * octave
		}
		before = size
	}
	return reach
}
