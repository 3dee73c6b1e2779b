package render

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/internal/calculus/transform"
	"github.com/nabla-go/nabla/internal/inspect/explain"
	"github.com/nabla-go/nabla/internal/inspect/formula"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/show/chart"
	"github.com/nabla-go/nabla/tensor"
)

const (
	maxTerms      = 10
	maxComponents = 3
	maxOrders     = 22
	// samplingTime is about how long the function may take to draw.
	samplingTime = time.Second
)

// A component is the series of one number of the result.
type component struct {
	name                      string
	coefficients, derivatives []complex128
}

func complexes(t tensor.Tensor) []complex128 {
	return ir.Handle(t).Value().Peek().Complex128s()
}

func seriesDraft(s autodiff.Series) Draft {
	shape := s.Coeffs.Shape()
	if len(shape) == 0 || s.Coeffs.Size() == 0 {
		return nil
	}
	count := s.Coeffs.Size() / shape[0]
	all := ir.Handle(s.Coeffs).Value().Concrete().Reshape(shape[0], count)
	var components []component
	for i := range min(count, maxComponents) {
		one := autodiff.Series{Coeffs: tensor.Tensor(all.SliceAxis(1, i, 1, 1).Reshape(shape[0]).Handle())}
		components = append(components, component{"f" + naming.Index(shape[1:], i), complexes(one.Coeffs), complexes(one.Derivatives())})
	}
	var plain, latex []string
	for _, c := range components {
		plain = append(plain, c.name+"(x + t v) = "+formula.Plain.Polynomial(c.coefficients, maxTerms))
		latex = append(latex, c.name+`(x + t v) &= `+formula.LaTeX.Polynomial(c.coefficients, maxTerms))
	}
	radius := s.Radius()
	note := radiusNote(radius)
	if count > 1 {
		note = fmt.Sprintf("Coeffs has shape %v, which is %d series. The plot has the first, and the radius is the least of all. %s", shape, count, note)
	}
	table := seriesTable(components)
	columns := explain.Columns(table)
	polynomial := part{data: forms{latexType: `$$\begin{aligned} ` + strings.Join(latex, ` \\ `) + ` \end{aligned}$$`}}
	draft := withText(strings.Join(plain, "\n")+"\n"+note+"\n"+columns,
		polynomial, prose(textTable(table, nil, "")+quiet(note), columns+"\n"+note))
	return append(draft, seriesPlot(components[0], radius, transform.CurveOf(s))...)
}

func radiusNote(radius float64) string {
	switch {
	case math.IsNaN(radius):
		return "These coefficients do not tell the radius of convergence."
	case math.IsInf(radius, 0):
		return "The radius of convergence appears to be infinite."
	}
	return fmt.Sprintf("The radius of convergence is about %.3g.", radius)
}

func seriesTable(components []component) [][]string {
	text := func(z complex128) string {
		if imag(z) != 0 {
			return rounded(z, shownDigits)
		}
		return naming.Number(real(z), 8)
	}
	rows := [][]string{{"k"}}
	for _, c := range components {
		of := strings.TrimSuffix(" of "+c.name, " of f")
		rows[0] = append(rows[0], "coefficient"+of, "derivative"+of)
	}
	for _, k := range shownIndices(len(components[0].coefficients), maxOrders) {
		row := slices.Repeat([]string{"⋮"}, len(rows[0]))
		for i := 0; i < len(components) && k != leftOut; i++ {
			row[0], row[1+2*i], row[2+2*i] = fmt.Sprint(k), text(components[i].coefficients[k]), text(components[i].derivatives[k])
		}
		rows = append(rows, row)
	}
	return rows
}

// seriesPlot draws up to four partial sums, and the function if that is known and quick enough.
func seriesPlot(series component, radius float64, curve transform.Curve) Draft {
	var orders []int
	for k, z := range series.coefficients {
		if math.IsNaN(real(z)) || math.IsInf(real(z), 0) {
			break
		} else if real(z) != 0 && k > 0 {
			orders = append(orders, k)
		}
	}
	if len(orders) == 0 && curve == nil {
		return nil
	}
	reach := 1.5 * radius
	if !(reach > 1e-300 && reach < 1e300) {
		// That is where the last term has overtaken the first.
		if reach = 1; len(orders) > 1 {
			j, k := orders[0], orders[len(orders)-1]
			logRatio := math.Log(math.Abs(real(series.coefficients[j]))) - math.Log(math.Abs(real(series.coefficients[k])))
			reach = 1.25 * math.Exp(min(max(logRatio/float64(k-j), -300), 300))
		}
	}
	partialSum := func(order int) func(float64) float64 {
		return func(t float64) (sum float64) {
			for _, z := range slices.Backward(series.coefficients[:order+1]) {
				sum = sum*t + real(z)
			}
			return sum
		}
	}
	c := chart.New()
	c.X.Label.Text = "t"
	if slices.ContainsFunc(series.coefficients, func(z complex128) bool { return imag(z) != 0 }) {
		c.Y.Label.Text = "real part"
	}
	low, high := math.Inf(1), math.Inf(-1)
	if f, intervals := sampler(curve); intervals >= 20 {
		exact := c.Function(series.name, f, -reach, reach, intervals)
		exact.Color, exact.Width = color.Gray{Y: 0xa8}, 4
		low, high = exact.Heights()
	}
	shown := min(len(orders), 4)
	for i := range shown {
		order := orders[(len(orders)-1)*(i*(i+1))/max(1, (shown-1)*shown)]
		if len(orders) <= 7 {
			order = orders[(len(orders)-1)*i/max(1, shown-1)]
		}
		c.Function(fmt.Sprint("order ", order), partialSum(order), -reach, reach, chart.Intervals)
	}
	if !(low < high) && shown > 0 {
		low, high = chart.New().Function("", partialSum(orders[len(orders)-1]), -reach/2, reach/2, 50).Heights()
	}
	if room := high/2.5 - low/2.5; room > 1e-12*max(-low, high) {
		c.Y.Min, c.Y.Max = low-room, high+room
	}
	if radius > 0 && radius < reach {
		c.Rule(-radius)
		c.Rule(radius)
	}
	return Draft{drawn(c.Picture(), "plot of the partial sums of a series")}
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
