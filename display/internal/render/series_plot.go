package render

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"time"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/internal/calculus/transform"
	"github.com/nabla-go/nabla/internal/inspect/formula"
	"github.com/nabla-go/nabla/internal/show/chart"
)

// samplingTime is about how long the function may take to draw.
const samplingTime = time.Second

// A comparison is a plot of approximations against their function, for t within some reach of 0.
type comparison struct {
	*chart.Chart
	reach float64
	// low and high are the heights that matter.
	low, high float64
}

// newComparison draws the function, if that is known and quick enough.
func newComparison(series component, reach float64, origin transform.Origin) *comparison {
	c := &comparison{chart.New(), reach, math.Inf(1), math.Inf(-1)}
	_, _, c.X.Label.Text = lettersOf(origin)
	if slices.ContainsFunc(series.coefficients, func(z complex128) bool { return imag(z) != 0 }) {
		c.Y.Label.Text = "real part"
	}
	if f, intervals := sampler(origin.Subject.Curve()); intervals >= 20 {
		exact := c.Function(series.name, f, -reach, reach, intervals)
		exact.Color, exact.Width = color.Gray{Y: 0xa8}, 4
		c.low, c.high = exact.Heights()
	}
	return c
}

func (c *comparison) add(name string, f func(float64) float64) {
	c.Function(name, f, -c.reach, c.reach, chart.Intervals)
}

// drawn marks the radius of convergence. Without the function, best sets the heights, unless it is nil.
func (c *comparison) drawn(best func(float64) float64, radius float64, description string) part {
	if !(c.low < c.high) && best != nil {
		c.low, c.high = chart.New().Function("", best, -c.reach/2, c.reach/2, 50).Heights()
	}
	if room := c.high/2.5 - c.low/2.5; room > 1e-12*max(-c.low, c.high) {
		c.Y.Min, c.Y.Max = c.low-room, c.high+room
	}
	if radius > 0 && radius < c.reach {
		c.Rule(-radius)
		c.Rule(radius)
	}
	return drawn(c.Picture(), description)
}

// places returns where the coefficients are that change a partial sum, up to the first that is not finite.
func (c component) places() (places []int) {
	for k, z := range c.coefficients {
		if math.IsNaN(real(z)) || math.IsInf(real(z), 0) {
			break
		}
		if real(z) != 0 && (k > 0 || c.lowest < 0) {
			places = append(places, k)
		}
	}
	return places
}

// reach returns how far from 0 the series is worth drawing.
func (c component) reach(radius float64) float64 {
	places := c.places()
	switch reach := 1.5 * radius; {
	case reach > 1e-300 && reach < 1e300:
		return reach
	case len(places) < 2:
		return 1
	}
	// That is where the last term has overtaken the first.
	j, k := places[0], places[len(places)-1]
	logRatio := math.Log(math.Abs(real(c.coefficients[j]))) - math.Log(math.Abs(real(c.coefficients[k])))
	return 1.25 * math.Exp(min(max(logRatio/float64(k-j), -300), 300))
}

func horner(coefficients []complex128, t float64) (sum complex128) {
	for _, z := range slices.Backward(coefficients) {
		sum = sum*complex(t, 0) + z
	}
	return sum
}

// partialSum returns the real part of the terms up to a place.
func (c component) partialSum(place int) func(float64) float64 {
	return func(t float64) float64 {
		return real(horner(c.coefficients[:place+1], t)) * math.Pow(t, float64(c.lowest))
	}
}

// seriesPlot draws up to four partial sums against the function.
func seriesPlot(series component, radius float64, origin transform.Origin) Draft {
	places := series.places()
	if len(places) == 0 && origin.Subject.Curve() == nil {
		return nil
	}
	c := newComparison(series, series.reach(radius), origin)
	var best func(float64) float64
	shown := min(len(places), 4)
	for i := range shown {
		place := places[(len(places)-1)*(i*(i+1))/max(1, (shown-1)*shown)]
		if len(places) <= 7 {
			place = places[(len(places)-1)*i/max(1, shown-1)]
		}
		best = series.partialSum(place)
		c.add(fmt.Sprint("order ", series.lowest+place), best)
	}
	return Draft{c.drawn(best, radius, "plot of the partial sums of a series")}
}

// padeDraft writes a Padé approximant, and draws it against the function and the polynomial of the same coefficients.
func padeDraft(a transform.Approximant) Draft {
	s := a.Of.(autodiff.Series)
	p, q := a.Numerator.Peek().Complex128s(), a.Denominator.Peek().Complex128s()
	origin, order := transform.OriginOf(s), len(p)+len(q)-2
	function, argument, variable := lettersOf(origin)
	all, count := complexes(s.Coeffs), s.Coeffs.Size()/s.Coeffs.Shape()[0]
	series := component{name: function}
	for k := range order + 1 {
		series.coefficients = append(series.coefficients, all[k*count])
	}
	if count > 1 {
		series.name = "the first element"
	}
	radius := s.Radius()
	// An approximant is worth having beyond the reach of its series.
	c := newComparison(series, 2*series.reach(radius), origin)
	quotient := func(t float64) float64 { return real(horner(p, t) / horner(q, t)) }
	c.add(fmt.Sprint("order ", order), series.partialSum(order))
	c.add(fmt.Sprintf("Padé [%d/%d]", len(p)-1, len(q)-1), quotient)

	plain, latex := formula.Plain.In(variable), formula.LaTeX.In(variable)
	text := fmt.Sprintf("%s%s is about (%s) / (%s)", function, argument,
		plain.Whole(p, maxTerms), plain.Whole(q, maxTerms))
	fraction := fmt.Sprintf(`%s%s &\approx \frac{%s}{%s}`, function, argument,
		latex.Whole(p, maxTerms), latex.Whole(q, maxTerms))
	return withText(text, aligned([]string{fraction}), c.drawn(quotient, radius, "plot of a Padé approximant"))
}

// sampler returns the first number of a curve, which is NaN where the function
// panics, and how many intervals there is time for.
func sampler(curve transform.Curve) (f func(float64) float64, intervals int) {
	if curve == nil {
		return nil, 0
	}
	f = func(t float64) float64 {
		y := math.NaN()
		transform.Attempt(func() { y = curve(t).Real().Peek().Float64s()[0] })
		return y
	}
	start := time.Now()
	f(0)
	return f, int(min(samplingTime/(time.Since(start)+1), chart.Intervals))
}
