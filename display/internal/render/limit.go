package render

import (
	"cmp"
	"fmt"
	"html"
	"math"
	"strings"

	"github.com/nabla-go/nabla/internal/inspect/formula"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/limit"
)

// A series of a limit is written with survivors terms after those that cancel, and mostWritten in all.
const (
	survivors   = 3
	mostWritten = 8
)

// An equation names a series. Its terms that outgrow cancelledAbove, if that is set, are marked.
type equation struct {
	name           string
	series         limit.Series
	cancelledAbove *limit.Scale
}

// limitDraft shows each step whose result its operands' limits do not tell, and then the series of the function.
func limitDraft(w limit.Working) Draft {
	var parts []part
	var text []string
	add := func(heading string, equations ...equation) {
		var plain, latex []string
		for _, e := range equations {
			plain = append(plain, "  "+e.name+" = "+e.write(formula.Plain))
			latex = append(latex, `\text{`+e.name+`} &= `+e.write(formula.LaTeX))
		}
		text = append(append(text, heading), plain...)
		parts = append(parts, prose("<div>"+html.EscapeString(heading)+"</div>", heading), aligned(latex))
	}
	opening := "Let " + substitution(w.Approach) + ", as t falls to 0. "
	for _, step := range w.Steps {
		heading, equations := stepOf(step)
		add(opening+heading, equations...)
		opening = ""
	}
	add(opening+conclusion(w), equation{name: "f(x)", series: w.Series})
	return withText(strings.Join(text, "\n"), parts...)
}

func aligned(lines []string) part {
	latex := `$$\begin{aligned} ` + strings.Join(lines, ` \\ `) + ` \end{aligned}$$`
	return part{data: forms{latexType: latex, plainType: ""}}
}

func substitution(from limit.Approach) string {
	switch {
	case math.IsInf(from.Point, 1):
		return "x = 1/t"
	case math.IsInf(from.Point, -1):
		return "x = -1/t"
	case from.Point == 0 && from.FromBelow:
		return "x = -t"
	case from.Point == 0:
		return "x = t"
	case from.FromBelow:
		return "x = " + naming.Number(from.Point, 6) + " - t"
	}
	return "x = " + naming.Number(from.Point, 6) + " + t"
}

func conclusion(w limit.Working) string {
	text := "So the limit is " + naming.Number(w.Limit().Value, 10)
	switch {
	case math.IsInf(w.Point, 0):
		return text + "."
	case w.IsOneSided:
		return text + ". The function has no value on the other side."
	}
	return text + ", and the other side gives the same."
}

// tendency is what a series tends to, in the words of an indeterminate form.
func tendency(s limit.Series) string {
	switch s = s.Significant(); {
	case len(s.Terms) == 0 || s.Terms[0].Growth() < 0:
		return "0"
	case s.Terms[0].Growth() > 0:
		return "Inf"
	}
	return naming.Number(math.Abs(s.Terms[0].Value), 6)
}

func stepOf(step limit.Step) (heading string, equations []equation) {
	place := cmp.Or(naming.Clip(naming.Source(step.Site).Text, 60), naming.Function(step.Op))
	left, right, result := tendency(step.Left), tendency(step.Right), step.Result.Significant()
	names := [3]string{"left", "right", "product"}
	switch step.Op {
	case ir.OpDiv:
		names = [3]string{"numerator", "denominator", "quotient"}
		common := step.Right.Significant().Terms[0].Scale
		if top := step.Left.Significant().Terms; len(top) > 0 && top[0].Compare(common)*common.Growth() < 0 {
			common = top[0].Scale
		}
		factor := scaleText(formula.Plain, common)
		heading = fmt.Sprintf("%s is %s/%s, and a factor of %s cancels.", place, left, right, factor)
	case ir.OpMul:
		heading = fmt.Sprintf("%s is %s times %s.", place, left, right)
	case ir.OpPow:
		names = [3]string{"base", "exponent", "power"}
		heading = fmt.Sprintf("%s is %s to the power %s.", place, left, right)
	default:
		names[2] = map[ir.Op]string{ir.OpAdd: "sum", ir.OpSub: "difference"}[step.Op]
		heading = fmt.Sprintf("In %s, the terms in brackets cancel.", place)
	}
	equations = []equation{
		{name: names[0], series: step.Left},
		{name: names[1], series: step.Right},
		{name: names[2], series: result},
	}
	if step.Op == ir.OpAdd || step.Op == ir.OpSub {
		survivor := &limit.Scale{Powers: [3]float64{math.Inf(-1)}}
		if len(result.Terms) > 0 {
			survivor = &result.Terms[0].Scale
		}
		equations[0].cancelledAbove, equations[1].cancelledAbove = survivor, survivor
	}
	return heading, equations
}

func (e equation) write(n formula.Notation) string {
	s := e.series.Significant()
	var summands []formula.Summand
	rest, cancelled := s.Rest, 0
	for i, term := range s.Terms {
		if i >= min(cancelled+survivors, mostWritten) {
			rest = &term.Scale
			break
		}
		if e.cancelledAbove != nil && term.Compare(*e.cancelledAbove) > 0 {
			cancelled++
		}
		summands = append(summands, summandOf(n, term))
	}
	if rest == nil {
		return n.Sum(summands, cancelled, "")
	}
	return n.Sum(summands, cancelled, cmp.Or(scaleText(n, *rest), "1"))
}

func summandOf(n formula.Notation, term limit.Term) formula.Summand {
	return formula.Summand{Coefficient: complex(term.Value, 0), Factor: scaleText(n, term.Scale)}
}

// scaleText is "" for a constant.
func scaleText(n formula.Notation, s limit.Scale) string {
	factors := []string{n.Power(-s.Powers[0]), n.Logarithm(1, s.Powers[1]), n.Logarithm(2, s.Powers[2])}
	if len(s.Exponent) > 0 {
		var summands []formula.Summand
		for _, term := range s.Exponent {
			summands = append(summands, summandOf(n, term))
		}
		factors = append(factors, n.Exponential(n.Sum(summands, 0, "")))
	}
	return n.Product(factors...)
}
