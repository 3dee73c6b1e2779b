package render

import (
	"slices"

	"github.com/nabla-go/nabla/internal/inspect/verify"
	"github.com/nabla-go/nabla/internal/show/chart"
)

func reportForms(r verify.Report) map[string]any {
	d := r.Details()
	if d == nil {
		return map[string]any{}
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
	return map[string]any{htmlType: callout(colour, verdict) + findingsHTML(d.Findings) + textTable(d.Table, d.Failed, colour) + errorPlot(d.Curve)}
}

func errorPlot(curve verify.Curve) string {
	drawable := func(gaps []float64) bool {
		return slices.ContainsFunc(gaps, func(gap float64) bool { return gap > 0 && gap < 1e300 })
	}
	if !drawable(curve.Central) {
		return ""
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
	return plotImage(c.Plot, "plot of error against step size") +
		quiet("A right derivative gives a V, with rounding on the left and truncation on the right. A wrong one gives a flat floor.")
}
