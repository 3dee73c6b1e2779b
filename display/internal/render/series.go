package render

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/internal/calculus/transform"
	"github.com/nabla-go/nabla/internal/inspect/explain"
	"github.com/nabla-go/nabla/internal/inspect/formula"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/tensor"
)

const (
	maxTerms      = 10
	maxComponents = 3
	maxOrders     = 22
)

// A component is the series of one number of the result.
type component struct {
	name   string
	lowest int
	// derivatives is nil for a Laurent series.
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
	origin := transform.OriginOf(s)
	function, argument, variable := lettersOf(origin)
	var components []component
	for i := range min(count, maxComponents) {
		one := autodiff.Series{Coeffs: tensor.Tensor(all.SliceAxis(1, i, 1, 1).Reshape(shape[0]).Handle())}
		c := component{name: function + naming.Index(shape[1:], i), lowest: s.Lowest, coefficients: complexes(one.Coeffs)}
		if origin.Kind != transform.OfLaurent && s.Lowest == 0 {
			c.derivatives = complexes(one.Derivatives())
		}
		components = append(components, c)
	}
	var plain, latex []string
	for _, c := range components {
		plain = append(plain, c.name+argument+" = "+formula.Plain.In(variable).Laurent(c.coefficients, c.lowest, maxTerms))
		latex = append(latex, c.name+argument+" &= "+formula.LaTeX.In(variable).Laurent(c.coefficients, c.lowest, maxTerms))
	}
	radius := s.Radius()
	note := radiusNote(radius)
	if count > 1 {
		note = fmt.Sprintf("Coeffs has shape %v, which is %d series. The plot has the first, and the radius is the least of all. %s", shape, count, note)
	}
	table := seriesTable(components)
	columns := explain.Columns(table)
	// The table comes last, so that its growth under a slider for the order does not move the plot.
	draft := withText(strings.Join(plain, "\n")+"\n"+note+"\n"+columns, aligned(latex))
	draft = append(draft, seriesPlot(components[0], radius, origin)...)
	return append(draft, prose(quiet(note)+textTable(table, nil, ""), note+"\n"+columns))
}

// lettersOf returns how to write the function of a series, its argument and its variable.
func lettersOf(origin transform.Origin) (function, argument, variable string) {
	switch {
	case origin.Kind == transform.OfInverse:
		return "t", "(s)", "s"
	case origin.Kind == transform.OfTaylor:
		return "f", "(x + t v)", "t"
	case math.IsInf(origin.Point, 0):
		return "f", "(1/t)", "t"
	case origin.Point == 0:
		return "f", "(t)", "t"
	}
	return "f", "(" + naming.Number(origin.Point, 6) + " + t)", "t"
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
		of := ""
		if strings.Contains(c.name, "[") {
			of = " of " + c.name
		}
		if rows[0] = append(rows[0], "coefficient"+of); c.derivatives != nil {
			rows[0] = append(rows[0], "derivative"+of)
		}
	}
	for _, k := range shownIndices(len(components[0].coefficients), maxOrders) {
		if k == leftOut {
			rows = append(rows, slices.Repeat([]string{"⋮"}, len(rows[0])))
			continue
		}
		row := []string{fmt.Sprint(components[0].lowest + k)}
		for _, c := range components {
			if row = append(row, text(c.coefficients[k])); c.derivatives != nil {
				row = append(row, text(c.derivatives[k]))
			}
		}
		rows = append(rows, row)
	}
	return rows
}
