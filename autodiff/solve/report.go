package solve

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/calculus/transform"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/tensor"
)

// A Report says how well the data fix the parameters of a [Fit]. It shows as a table, with the fields' names.
type Report struct {
	// StdErr and Covariance are in the order of autodiff.Flatten. They are scaled by the variance
	// of the residuals unless the errors are known, and are NaN if no freedom is left to estimate that.
	// They are also NaN at a minimum that only the curvature of the residuals fixes.
	StdErr, Covariance tensor.Tensor
	// ChiSquare is the sum of the squares of the residuals. It is NaN within a trace in a compiled program.
	ChiSquare float64
	// DegreesOfFreedom is the number of residuals, less that of the parameters that are not fixed.
	DegreesOfFreedom int

	names           []string
	values, bounded tensor.Tensor
	known           bool
}

func tensorOf(v ir.Value) tensor.Tensor { return tensor.Tensor(v.Handle()) }

func reportOf(fit transform.Fit, known bool) Report {
	covariance := fit.Inverse
	switch {
	case known:
	case fit.DegreesOfFreedom == 0:
		covariance = covariance.Mul(ir.Lit(math.NaN()))
	default:
		covariance = covariance.Mul(fit.Squares.Div(ir.Lit(float64(fit.DegreesOfFreedom))))
	}
	r := Report{
		StdErr: tensorOf(ir.Apply(ir.OpSqrt, covariance.Diagonal())), Covariance: tensorOf(covariance),
		ChiSquare: math.NaN(), DegreesOfFreedom: fit.DegreesOfFreedom,
		names: fit.Names, values: tensorOf(fit.X), bounded: tensorOf(fit.Bounded), known: known,
	}
	if host.Current().RunsCells() || !fit.Squares.Traced() {
		r.ChiSquare = trace.Float(fit.Squares)
	}
	return r
}

// rows returns the table, with its heading first.
func (r Report) rows() [][]string {
	const most = 200
	numbers := func(t tensor.Tensor) []float64 { return ir.Handle(t).Value().Peek().Float64s() }
	values, errors, bounded := numbers(r.values), numbers(r.StdErr), numbers(r.bounded)
	rows := [][]string{{"parameter", "value", "std. error", ""}}
	for i, name := range r.names[:min(len(r.names), most, len(errors))] {
		row := []string{name, fmt.Sprintf("%.6g", values[i]), fmt.Sprintf("%.3g", errors[i]), ""}
		if bounded[i] != 0 {
			row[3] = "at a bound"
		}
		rows = append(rows, row)
	}
	if len(r.names) > most {
		rows = append(rows, []string{fmt.Sprintf("and %d more", len(r.names)-most), "", "", ""})
	}
	return rows
}

func (r Report) notes() []string {
	scaling := "The errors are scaled by the scatter of the residuals."
	if r.known {
		scaling = "The errors are not scaled, since those of the data are known."
	}
	if slices.ContainsFunc(ir.Handle(r.StdErr).Value().Peek().Float64s(), math.IsNaN) {
		scaling = "The errors cannot be estimated: no degree of freedom is left, or the Jacobian is singular."
	}
	chiSquare := fmt.Sprintf("Chi-square is %.6g, with %d degrees of freedom.",
		trace.Number(r.ChiSquare), r.DegreesOfFreedom)
	return []string{chiSquare, scaling}
}

// String returns the table as text.
func (r Report) String() string {
	var table strings.Builder
	w := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for _, row := range r.rows() {
		fmt.Fprintln(w, strings.TrimRight(strings.Join(row, "\t"), "\t"))
	}
	_ = w.Flush() // a Builder never fails
	return table.String() + strings.Join(r.notes(), "\n")
}

// HTML returns the table as a notebook shows it.
func (r Report) HTML() string {
	var table strings.Builder
	cell := "<td><b>%s</b></td>" // nbconvert's cleaner would print a th as text
	for _, row := range r.rows() {
		table.WriteString("<tr>")
		for _, text := range row {
			fmt.Fprintf(&table, cell, html.EscapeString(text))
		}
		table.WriteString("</tr>\n")
		cell = "<td>%s</td>"
	}
	// The class hides the tbody that the cleaner adds and then prints, as in nabla's other tables.
	const opening = `<div class="jp-ToolbarButton" style="color:inherit"><table>` + "\n"
	return opening + table.String() + "</table></div>\n<div>" + strings.Join(r.notes(), " ") + "</div>"
}
