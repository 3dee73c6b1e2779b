package explain

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/ir"
)

const digits = 6

func number(z complex128) string {
	if imag(z) != 0 {
		return fmt.Sprintf("%.*g", digits, z)
	}
	return naming.Number(real(z), digits)
}

func list(x []complex128) string {
	var texts []string
	for _, z := range x {
		texts = append(texts, number(z))
	}
	return strings.Join(texts, ", ")
}

func word(z complex128) string {
	if isNaN(z) {
		return "NaN"
	}
	return "infinite"
}

// brief writes a value in full if it has at most so many elements, and else as its shape and range.
func brief(v ir.Value, room int) string {
	switch {
	case !v.Present():
		return "0"
	case v.Size() <= room && !v.DType().Inexact():
		return v.Array().Text("%v")
	case v.Rank() == 0:
		return number(numbers(v)[0])
	case v.Size() <= room:
		return v.Add(ir.Lit(0)).Array().Text("%.4g") // adding 0 takes the sign off a zero
	case v.DType().Kind() != array.Real:
		return v.Type().String()
	}
	low, high, nans := math.Inf(1), math.Inf(-1), 0
	for _, x := range v.Array().Float64s() {
		if math.IsNaN(x) {
			nans++
		} else {
			low, high = min(low, x), max(high, x)
		}
	}
	text := fmt.Sprintf("%v: %s … %s", v.Shape(), naming.Number(low, 3), naming.Number(high, 3))
	switch {
	case nans == v.Size():
		return fmt.Sprintf("%v: all NaN", v.Shape())
	case nans > 0:
		return fmt.Sprintf("%s, %d NaN", text, nans)
	case low == high:
		return fmt.Sprintf("%v: all %s", v.Shape(), naming.Number(low, 3))
	}
	return text
}

// Columns aligns rows of cells as plain text.
func Columns(rows [][]string) string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var lines []string
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			line += fmt.Sprintf("  %-*s", widths[i], cell)
		}
		lines = append(lines, strings.TrimRight(line, " "))
	}
	return strings.Join(lines, "\n")
}

// String gives the result, the findings and both sweeps.
func (e Explanation) String() string {
	if len(e.Steps()) == 0 {
		return "(an empty explanation)"
	}
	parts := []string{strings.Join(e.Summary(), "\n")}
	for _, f := range e.Findings() {
		parts = append(parts, f.String())
	}
	forward, _ := e.Forward()
	reverse, _ := e.Reverse()
	return strings.Join(append(parts, "Forward sweep\n"+Columns(forward), "Reverse sweep\n"+Columns(reverse)), "\n\n")
}

// Forward returns the table of the forward sweep, and under its header whether each row is in a finding.
func (e Explanation) Forward() (rows [][]string, flagged []bool) {
	rows = [][]string{{"where", "operation", "value", "local derivative"}}
	for _, s := range e.Steps() {
		if s.Skipped > 0 {
			rows, flagged = append(rows, []string{"", fmt.Sprintf("… %d more steps …", s.Skipped), "", ""}), append(flagged, false)
		}
		var locals []string
		for _, link := range s.Operands {
			if link.Local != "" {
				locals = append(locals, fmt.Sprintf("∂/∂%s = %s", link.Name, link.Local))
			}
		}
		rows, flagged = append(rows, []string{s.Position, s.Title(), s.Value, strings.Join(locals, ", ")}), append(flagged, s.Flagged)
	}
	return rows, flagged
}

// Reverse is Forward for the reverse sweep.
func (e Explanation) Reverse() (rows [][]string, flagged []bool) {
	rows = [][]string{{"where", "node", "value", "adjoint", "= adjoint × local derivative of each use"}}
	for i := len(e.Steps()) - 1; i >= 0; i-- {
		s := e.Steps()[i]
		if s.Adjoint != "" {
			rows, flagged = append(rows, []string{s.Position, s.Name, s.Value, s.Adjoint, s.Terms}), append(flagged, s.Flagged)
		}
		if s.Skipped > 0 {
			rows, flagged = append(rows, []string{"", "…", "", "", ""}), append(flagged, false)
		}
	}
	return rows, flagged
}
