package render

import (
	"slices"

	"github.com/nabla-go/nabla/internal/inspect/verify"
	"github.com/nabla-go/nabla/internal/show/chart"
)

func reportDraft(r verify.Report) Draft {
	d := r.Details()
	if d == nil {
		return nil
	}
	colour := caution
	if r.OK {
		colour = good
	} else if d.Grave {
		colour = bad
	}
	verdict := "<b>" + escape(d.Verdict) + "</b>"
	for _, note := range d.Notes {
		verdict += `<div style="margin-top:3px">` + escape(note) + "</div>"
	}
	markup := callout(colour, verdict) + findingsHTML(d.Findings) + textTable(d.Table, d.Failed, colour)
	return append(Draft{prose(markup, r.String())}, errorPlot(d.Curve)...)
}

func errorPlot(curve verify.Curve) Draft {
	drawable := func(gaps []float64) bool {
		return slices.ContainsFunc(gaps, func(gap float64) bool { return gap > 0 && gap < 1e300 })
	}
	if !drawable(curve.Central) {
		return nil
	}
	c := chart.New()
	c.Title.Text = curve.Derivative + ": differences against " + curve.Claim
	c.X.Label.Text, c.Y.Label.Text = "step size", "error"
	c.Log(&c.X)
	c.Log(&c.Y)
	c.Data("central", curve.Steps, curve.Central, true, true)
	if drawable(curve.Extrapolated) {
		c.Data("extrapolated", curve.Steps, curve.Extrapolated, true, true)
	}
	const note = "A right derivative gives a V, with rounding on the left and truncation on the right. " +
		"A wrong one gives a flat floor."
	return Draft{drawn(c.Picture(), "plot of error against step size"), prose(quiet(note), note)}
}
