package proggen

import "fmt"

// operation writes an operator, a conversion or a built-in call that gives a t, or "".
func (g *generator) operation(t *typ, depth int) string {
	if t.base != nil && g.oneIn(3) {
		return t.name + "(" + g.varying(t.base, depth) + ")"
	}
	switch t.kind {
	case integerKind:
		return g.integerOperation(t, depth)
	case floatKind:
		return g.floatOperation(t, depth)
	case complexKind:
		if g.oneIn(3) {
			return fmt.Sprintf("%s(complex(%s, %s))", t, g.varying(float64Type, depth), g.varying(float64Type, depth))
		}
		return fmt.Sprintf("(%s %s %s)", g.expression(t, depth), choose(g, "+", "-", "*", "/"), g.varying(t, depth))
	case boolKind:
		if t.base == nil {
			return g.condition(depth)
		}
	case stringKind:
		return g.stringOperation(t, depth)
	case sliceKind:
		return g.sliceOperation(t, depth)
	case mapKind:
		return "maps.Clone(" + g.varying(t, depth) + ")"
	case pointerKind:
		if p, ok := g.find(depth, func(p place) bool { return p.addressable && p.typ.is(t.elem) }); ok {
			return "(&" + p.write() + ")"
		}
	case funcKind:
		return g.functionValue(t, depth)
	}
	return ""
}

// binary makes at most one operand a constant, and that one often untyped.
func (g *generator) binary(t *typ, depth int, operators ...string) string {
	a, b := g.varying(t, depth), g.expression(t, depth)
	if t.scalar() && g.oneIn(4) {
		b = g.constant(t)
	}
	if g.oneIn(2) {
		a, b = b, a
	}
	return fmt.Sprintf("(%s %s %s)", a, choose(g, operators...), b)
}

func (g *generator) extreme(t *typ, depth int) string {
	return fmt.Sprintf("%s(%s, %s)", choose(g, "min", "max"), g.varying(t, depth), g.expression(t, depth))
}

func (g *generator) integerOperation(t *typ, depth int) string {
	of := func(t *typ) string { return g.varying(t, depth) }
	return g.try(
		rule{6, func() string { return g.binary(t, depth, "+", "+", "-", "*", "&", "|", "^", "&^") }},
		rule{2, func() string { return fmt.Sprintf("(%s %s (%s | 1))", of(t), choose(g, "/", "%"), of(t)) }},
		rule{2, func() string {
			return fmt.Sprintf("(%s %s (%s & %d))", of(t), choose(g, "<<", ">>"), of(g.someType((*typ).integer)), choose(g, 3, 7, 127))
		}},
		rule{1, func() string { return "(" + choose(g, "-", "^", "+") + of(t) + ")" }},
		rule{1, func() string { return g.extreme(t, depth) }},
		rule{2, func() string { return t.name + "(" + of(g.someType((*typ).integer)) + ")" }},
		rule{1, func() string { return t.name + "(whole(" + of(float64Type) + "))" }},
		rule{1, func() string {
			sized := g.someType(func(t *typ) bool { return t.kind == sliceKind || t.kind == mapKind })
			if sized == intType {
				sized = stringType
			}
			return t.name + "(len(" + of(sized) + "))"
		}},
	)
}

// smoothForms stay inside their functions' domains. Each %s is a float64.
var smoothForms = []string{
	"math.Sin(%s)", "math.Cos(%s)", "math.Tanh(%s)", "math.Atan(%s)", "math.Erf(%s)", "math.Erfc(%s)", "math.Asinh(%s)", "math.Abs(%s)",
	"math.Exp(math.Sin(%s))", "math.Exp2(math.Cos(%s))", "math.Expm1(math.Sin(%s))", "math.Sinh(math.Cos(%s))", "math.Cosh(math.Sin(%s))",
	"math.Tan(math.Sin(%s))", "math.Asin(math.Sin(%s) / 2)", "math.Acos(math.Cos(%s) / 2)", "math.Atanh(math.Sin(%s) / 2)",
	"math.Log(2 + math.Sin(%s))", "math.Log2(2 + math.Cos(%s))", "math.Log10(2 + math.Sin(%s))", "math.Log1p(math.Sin(%s) / 2)",
	"math.Sqrt(2 + math.Sin(%s))", "math.Cbrt(math.Sin(%s) - 2)", "math.Acosh(3 + math.Sin(%s))", "math.Gamma(2 + math.Sin(%s))",
	"math.Floor(%s)", "math.Round(%s)", "math.Mod(%s, 0.7071)", "math.Pow(%s, 2)", "math.Hypot(%s, 1)",
	"math.Pow(2+math.Sin(%s), math.Atan(%s))", "math.Atan2(%s, 2+math.Cos(%s))", "math.Max(%s, %s)", "math.Min(%s, %s)",
	"math.Copysign(%s, %s)", "math.FMA(math.Atan(%s), %s, %s)", "(%s / (2 + math.Sin(%s)))", "(%s * math.Atan(%s))",
}

func (g *generator) floatOperation(t *typ, depth int) string {
	of := func(t *typ) string { return g.varying(t, depth) }
	wild := 2
	if g.smooth {
		wild = 0
	}
	return g.try(
		rule{5, func() string { return g.binary(t, depth, "+", "-", "*") }},
		rule{wild, func() string { return "(" + g.expression(t, depth) + " / " + of(t) + ")" }},
		rule{1, func() string { return "(-" + of(t) + ")" }},
		rule{1, func() string { return g.extreme(t, depth) }},
		rule{1, func() string { return t.name + "(" + of(g.someType((*typ).real)) + ")" }},
		rule{wild, func() string {
			if c := g.someType(func(t *typ) bool { return t.kind == complexKind }); c != intType {
				return fmt.Sprintf("%s(%s(%s))", t, choose(g, "real", "imag"), of(c))
			}
			return ""
		}},
		rule{6 - 2*wild, func() string {
			return t.name + "(" + fillEach(choose(g, smoothForms...), func() string { return of(float64Type) }) + ")"
		}},
	)
}

func (g *generator) condition(depth int) string {
	return g.try(
		rule{4, func() string { return g.binary(g.someType((*typ).ordered), depth, "<", "<=", ">", ">=") }},
		rule{3, func() string { return g.binary(g.someType((*typ).comparable), depth, "==", "!=") }},
		rule{3, func() string { return g.binary(boolType, depth, "&&", "||") }},
		rule{1, func() string { return "(!" + g.varying(boolType, depth) + ")" }},
		rule{1, func() string {
			return fmt.Sprintf("(%s == %s)", g.varying(anyType, depth), g.expression(g.someType((*typ).boxable), depth))
		}},
	)
}

func (g *generator) stringOperation(t *typ, depth int) string {
	converted := func(form string, from *typ) string {
		return t.name + "(short(" + fmt.Sprintf(form, g.varying(from, depth)) + "))"
	}
	return g.try(
		rule{3, func() string { return "short" + g.binary(t, depth, "+") }},
		rule{1, func() string { return g.extreme(t, depth) }},
		rule{2, func() string {
			return converted(choose(g, "string([]rune(%s))", "string([]byte(%s))", "strings.ToUpper(%s)", `(%s + "xy")[1:]`), stringType)
		}},
		rule{1, func() string { return converted(choose(g, "string(rune(%s))", "strconv.Itoa(%s)"), intType) }},
		rule{2, func() string {
			if g.smooth {
				return ""
			}
			return converted("fmt.Sprint(%s)", g.someType((*typ).printable))
		}},
	)
}

func (g *generator) sliceOperation(t *typ, depth int) string {
	if g.oneIn(3) {
		return fmt.Sprintf("append(%s[:1:1], %s)", g.varying(t, depth), g.expression(t.elem, depth))
	}
	p, ok := g.find(0, func(p place) bool {
		return p.typ.is(t) || p.addressable && p.typ.kind == arrayKind && p.typ.elem.is(t.elem)
	})
	if !ok {
		return ""
	}
	form := choose(g, "%[1]s(%[2]s[pick(%[3]s, len(%[2]s)):])", "%[1]s(%[2]s[:1+pick(%[3]s, len(%[2]s))])")
	return fmt.Sprintf(form, t, p.write(), g.expression(intType, depth))
}
