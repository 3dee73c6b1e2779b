package formula

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A writer writes exprs, and some of them by a name.
type writer struct {
	*algebra
	names map[*expr]string
}

func sign(negative, first bool) string {
	switch {
	case negative && first:
		return "-"
	case negative:
		return " - "
	case first:
		return ""
	}
	return " + "
}

func bracket(text string) string {
	if strings.Contains(text, `\frac`) || strings.Contains(text, `\left`) || strings.Contains(text, `\begin`) || strings.Contains(text, "^") {
		return `\left(` + text + `\right)`
	}
	return "(" + text + ")"
}

// quotient joins factors, of which some may be "".
func quotient(above, below []string) string {
	join := func(factors []string) (text string) {
		for _, f := range factors {
			switch {
			case f == "":
			case text == "":
				text = f
			case unicode.IsDigit(rune(f[0])):
				text += ` \cdot ` + f
			default:
				text += " " + f
			}
		}
		return text
	}
	if denominator := join(below); denominator != "" {
		return `\frac{` + cmp.Or(join(above), "1") + "}{" + denominator + "}"
	}
	return cmp.Or(join(above), "1")
}

func (w writer) write(e *expr) string {
	if name, ok := w.names[e]; ok {
		return name
	}
	return w.define(e)
}

// define writes e out, even if it has a name.
func (w writer) define(e *expr) string {
	switch e.kind {
	case constant, symbol:
		return e.form.text
	case call:
		return w.writeCall(e, "")
	case product:
		return w.writeTerm(1, e.parts)
	}
	terms := slices.Clone(e.parts)
	slices.SortStableFunc(terms, func(s, t part) int { return cmp.Compare(w.degree(t.expr), w.degree(s.expr)) })
	if i := slices.IndexFunc(terms, func(t part) bool { return t.weight > 0 }); i > 0 && len(terms) == 2 {
		slices.Reverse(terms)
	}
	var b strings.Builder
	for i, t := range terms {
		of := factors(t.expr)
		if w.names[t.expr] != "" {
			of = []part{{t.expr, 1}}
		}
		b.WriteString(sign(t.weight < 0, i == 0) + w.writeTerm(math.Abs(t.weight), of))
	}
	return cmp.Or(b.String(), "0")
}

// degree puts high powers first, and a number last.
func (w writer) degree(e *expr) (degree float64) {
	if e == w.one {
		return math.Inf(-1)
	}
	for _, f := range factors(e) {
		if f.kind == symbol {
			degree += f.weight
		}
	}
	return degree
}

func (w writer) writeTerm(coefficient float64, of []part) string {
	p, q := ratio(coefficient)
	var sides [2][]part
	for _, f := range of {
		if f.weight > 0 {
			sides[0] = append(sides[0], f)
		} else {
			sides[1] = append(sides[1], part{f.expr, -f.weight})
		}
	}
	texts := [2][]string{{p}, {q}}
	for i, side := range sides {
		alone, tensors := len(side) == 1 && texts[i][0] == "" && (q != "" || len(sides[1]) > 0), 0
		// Side by side, two tensors would read as a product of matrices.
		slices.SortStableFunc(side, func(f, g part) int { return min(len(f.shape), 1) - min(len(g.shape), 1) })
		for _, f := range side {
			if tensors += min(len(f.shape), 1); tensors > 1 {
				texts[i] = append(texts[i], `\odot`)
			}
			texts[i] = append(texts[i], w.writePower(f, alone))
		}
	}
	return quotient(texts[0], texts[1])
}

// writePower writes a factor with a positive exponent. One that is alone above or below a line needs no brackets.
func (w writer) writePower(f part, alone bool) string {
	p, q := ratio(f.weight)
	exponent := cmp.Or(p, "1")
	if q != "" {
		exponent += "/" + q
	}
	switch plainCall := f.kind == call && w.names[f.expr] == ""; {
	case exponent == "1" && alone:
		return w.write(f.expr)
	case exponent == "1" && plainCall && f.form.style < infix:
		return w.write(f.expr)
	case exponent == "1":
		return w.simple(f.expr)
	case exponent == "1/2":
		return `\sqrt{` + w.write(f.expr) + "}"
	case len(f.shape) == 2:
		exponent = `\odot ` + exponent
	case plainCall && f.form.style == function && whole(f.weight):
		return w.writeCall(f.expr, "^{"+exponent+"}")
	}
	return w.simple(f.expr) + "^{" + exponent + "}"
}

// simple writes e so that a superscript can follow.
func (w writer) simple(e *expr) string {
	text := w.write(e)
	x, isNumber := w.asNumber(e)
	closed := e.kind == call && (e.form.style == function || e.form.style == template && !strings.Contains(e.form.text, "^"))
	if w.names[e] != "" || e.kind <= symbol || closed || isNumber && x >= 0 && !strings.ContainsAny(text, `\^`) {
		return text
	}
	return bracket(text)
}

func (w writer) writeCall(e *expr, exponent string) string {
	var texts []string
	var args []any
	for i, arg := range e.parts {
		var text string
		if s := e.form.style; s == power && i == 0 || s == postfix || s == infix && arg.form.style != postfix {
			text = w.simple(arg.expr)
		} else {
			text = w.write(arg.expr)
		}
		texts, args = append(texts, text), append(args, text)
	}
	if e.form.style == function {
		return e.form.text + exponent + bracket(strings.Join(texts, ", "))
	}
	return fmt.Sprintf(e.form.text, args...)
}

const greek = " alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi rho sigma tau phi chi psi omega "

var subscripted = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.*?\D)(\d*)(?:\[([\d, ]+)\])?$`) })

// variable writes a Go expression such as "theta", "x2" or "p.W[0, 1]".
func variable(name string) string {
	found := subscripted().FindStringSubmatch(name)
	if found == nil {
		return Text(name)
	}
	base, below := found[1], strings.Trim(found[2]+","+strings.ReplaceAll(found[3], " ", ""), ",")
	switch r, size := utf8.DecodeRuneInString(base); {
	case size == len(base) && unicode.IsLetter(r):
	case !strings.Contains(base, " ") && strings.Contains(greek, " "+base+" "):
		base = `\` + base
	default:
		base = Text(base)
	}
	if below == "" {
		return base
	}
	return base + "_{" + below + "}"
}

// Text writes a user's text upright, with nothing in it taken for markup.
func Text(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(".,:;()[]+-=/", r):
			b.WriteRune(r)
		case strings.ContainsRune("_{}#%& ", r):
			b.WriteString(`\` + string(r))
		default:
			b.WriteByte('?')
		}
	}
	return `\mathrm{` + b.String() + "}"
}
