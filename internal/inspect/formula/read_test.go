package formula

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// A reader evaluates a formula as a person would read it.
type reader struct {
	text   string
	values map[string]float64
}

// evaluate returns the value of the last line of a formula.
func evaluate(formula string, x, y float64) (value float64) {
	r := reader{values: map[string]float64{"x": x, "y": y, "e": math.E, `\pi`: math.Pi}}
	formula = strings.NewReplacer(`\begin{aligned}`, "", `\end{aligned}`, "", `\left|`, `\abs(`, `\right|`, ")", `\left`, "", `\right`, "", `\cdot`, "").Replace(formula)
	for line := range strings.SplitSeq(formula, `\\`) {
		name, definition, named := strings.Cut(line, "&=")
		if r.text = definition; !named {
			r.text = name
		}
		if value = r.sum(); strings.TrimSpace(r.text) != "" {
			panic("cannot read " + r.text)
		}
		r.values[strings.TrimSpace(name)] = value
	}
	return value
}

func (r *reader) take(prefix string) (found bool) {
	r.text, found = strings.CutPrefix(strings.TrimLeft(r.text, " "), prefix)
	return found
}

func (r *reader) until(closing string) float64 {
	value := r.sum()
	if !r.take(closing) {
		panic(fmt.Sprintf("no %s before %s", closing, r.text))
	}
	return value
}

func (r *reader) sum() (total float64) {
	for first := true; ; first = false {
		term := 1.0
		if r.take("-") {
			term = -1
		} else if !first && !r.take("+") {
			return total
		}
		for r.take("") && r.text != "" && !strings.ContainsAny(r.text[:1], "+-)},") {
			term *= r.raised(r.atom())
		}
		total += term
	}
}

func (r *reader) raised(base float64) float64 {
	if !r.take("^{") {
		return base
	}
	if found := slashed.FindStringSubmatch(r.text); found != nil {
		r.text = `\frac{` + found[1] + "}{" + found[2] + "}}" + r.text[len(found[0]):]
	}
	return math.Pow(base, r.until("}"))
}

var (
	slashed   = regexp.MustCompile(`^(\d+)/(\d+)}`)
	word      = regexp.MustCompile(`^(\\mathrm\{u\}_\{\d+\}|\\operatorname\{\w+\}|\\log_\{\d+\}|\\[a-z]+|[a-z]|[\d.]+)`)
	functions = map[string]func(float64) float64{
		`\sin`: math.Sin, `\cos`: math.Cos, `\tan`: math.Tan, `\arctan`: math.Atan, `\arcsin`: math.Asin, `\tanh`: math.Tanh, `\ln`: math.Log,
		`\log_{2}`: math.Log2, `\abs`: math.Abs, `\operatorname{erf}`: math.Erf,
		`\sigma`:              func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
		`\operatorname{sech}`: func(x float64) float64 { return 1 / math.Cosh(x) },
		`\operatorname{sgn}`:  func(x float64) float64 { return x / math.Abs(x) },
	}
)

func (r *reader) atom() float64 {
	switch {
	case r.take("("):
		return r.until(")")
	case r.take(`\sqrt{`):
		return math.Sqrt(r.until("}"))
	case r.take(`\frac{`):
		above := r.until("}{")
		return above / r.until("}")
	case r.take(`\max`):
		power := math.Log2(r.raised(2))
		r.take("(")
		return math.Pow(max(r.until(","), r.until(")")), power)
	}
	name := word.FindString(r.text)
	r.text = r.text[len(name):]
	if f := functions[name]; f != nil {
		power := math.Round(math.Log2(r.raised(2)))
		return math.Pow(f(r.atom()), power)
	}
	if value, ok := r.values[name]; ok {
		return value
	}
	value, err := strconv.ParseFloat(name, 64)
	if err != nil {
		panic("cannot read " + name + r.text)
	}
	return value
}
