package proggen

import (
	"fmt"
	"slices"
	"strings"
)

// A routine is a function or a method.
type routine struct {
	name       string
	parameters []*typ
	results    []*typ
	variadic   bool // the last parameter is a slice
	onPointer  bool // it is a method with a pointer receiver
	pure, leaf bool
	cost       int
}

// indirectCost stands for the cost of a function that is not known.
const indirectCost = 10

func (g *generator) declareAll() {
	g.types = []*typ{intType, intType, float64Type, float64Type, boolType, stringType, anyType}
	if g.smooth {
		g.types = append(g.types[1:], float64Type, float64Type, float64Type, float64Type)
	} else {
		g.types = append(g.types, choose(g, rareTypes...), choose(g, rareTypes...), choose(g, rareTypes...))
	}
	shared := &routine{name: choose(g, "Get", "get"), parameters: []*typ{g.someType((*typ).scalar)}, results: []*typ{g.someType((*typ).scalar)}, pure: true}
	face := &typ{name: g.global("I"), kind: interfaceKind, methods: []*routine{shared}}
	g.add("type %s interface{ %s(%s) %s }", face, shared.name, shared.parameters[0], shared.results[0])
	for range 2 + g.IntN(2) {
		g.types = append(g.types, g.compositeType())
		g.declareType(face)
	}
	if len(face.concrete) > 0 {
		g.types = append(g.types, face, face)
	}
	g.types = append(g.types, g.compositeType(), g.compositeType())
	for i := g.IntN(3); i > 0 && !g.smooth; i-- {
		t := g.someType((*typ).printable)
		v := &variable{name: g.global("g"), typ: t}
		g.add("var %s %s = %s", v.name, t, g.literal(t, 0))
		g.variables = append(g.variables, v)
	}
	g.blockStart = len(g.variables)
	for range 1 + g.IntN(3) {
		g.declareFunction()
	}
}

func (g *generator) declareType(face *typ) {
	var t *typ
	if g.oneIn(3) {
		t = g.declareDefined()
	} else {
		t = g.declareStruct()
	}
	g.types = append(g.types, t)
	if t.boxable() && !g.oneIn(4) {
		m := *face.methods[0]
		m.onPointer = g.oneIn(3)
		g.declareMethod(t, &m)
	}
	if at := slices.IndexFunc(t.methods, func(m *routine) bool { return m.name == face.methods[0].name }); at >= 0 && t.boxable() {
		if face.concrete = append(face.concrete, pointerTo(t)); !t.methods[at].onPointer {
			face.concrete = append(face.concrete, t)
		}
	}
	if g.oneIn(2) {
		g.declareMethod(t, &routine{name: g.local("Set"), parameters: []*typ{g.smallType()}, onPointer: !g.oneIn(4)})
	}
	if t.scalar() && !g.smooth && g.oneIn(2) {
		g.add("func (r %s) %s() string { return fmt.Sprint(\"(\", %s(r), \")\") }", t, choose(g, "String", "String", "Error"), t.base)
	}
}

func (g *generator) declareDefined() *typ {
	base := g.someType(func(t *typ) bool { return t.scalar() && t.base == nil })
	if g.oneIn(3) {
		base = choose(g, sliceOf(base), arrayOf(2, base), mapOf(stringType, base))
	}
	t := *base
	t.name, t.base = g.global("D"), base
	g.add("type %s %s", &t, base)
	return &t
}

func (g *generator) declareStruct() *typ {
	t := &typ{name: g.global("S"), kind: structKind}
	var body strings.Builder
	if inner := g.someType(func(t *typ) bool { return t.kind == structKind || t.base != nil }); inner != intType && g.oneIn(2) {
		t.fields, t.methods = []field{{inner.name, inner, true}}, slices.Clone(inner.methods)
		body.WriteString(inner.name + "\n")
	}
	for range 1 + g.IntN(3) {
		f := field{name: g.local(choose(g, "F", "f")), typ: g.smallType()}
		t.fields = append(t.fields, f)
		fmt.Fprintln(&body, f.name, f.typ)
	}
	g.add("type %s struct {\n%s}", t, &body)
	return t
}

func (g *generator) declareMethod(t *typ, m *routine) {
	receiver := t
	if m.onPointer {
		receiver = pointerTo(t)
	}
	m.leaf = true
	t.methods = slices.DeleteFunc(t.methods, func(promoted *routine) bool { return promoted.name == m.name })
	start := len(g.variables)
	name := g.bind("r", receiver).name
	g.add("func (%s %s) %s%s", name, receiver, m.name, g.signatureAndBody(m, start, 1))
	t.methods = append(t.methods, m)
}

func (g *generator) declareFunction() {
	r := &routine{name: g.global("fn"), pure: g.oneIn(2), leaf: g.oneIn(3)}
	for range 1 + g.IntN(3) {
		r.parameters = append(r.parameters, g.someType((*typ).whatever))
	}
	if r.variadic = g.oneIn(5); r.variadic {
		r.parameters = append(r.parameters, sliceOf(g.smallType()))
	}
	for count := choose(g, 0, 1, 2, 2); len(r.results) < count || r.pure && len(r.results) == 0; {
		r.results = append(r.results, g.smallType())
	}
	g.add("func %s%s", r.name, g.signatureAndBody(r, len(g.variables), 2))
	g.routines = append(g.routines, r)
}

// signatureAndBody writes all of a function that follows its name, and sets its
// cost. The variables from start on are its own, and leave scope.
func (g *generator) signatureAndBody(r *routine, start, depth int) string {
	outer, outerBlock := g.function, g.blockStart
	g.function = frame{pure: r.pure, own: start, leaf: r.leaf, returns: true, repeat: 1}
	if r.leaf {
		g.function.repeat = 4 // keeps it within indirectCost
	}
	g.blockStart = start
	var parameters, results []string
	for _, t := range r.parameters {
		parameters = append(parameters, g.bind("p", t).name+" "+t.name)
	}
	if last := len(parameters) - 1; r.variadic {
		parameters[last] = strings.Replace(parameters[last], "[]", "...", 1)
	}
	named := g.oneIn(2) && !slices.ContainsFunc(r.results, func(t *typ) bool { return !t.plain() })
	for _, t := range r.results {
		result := &variable{typ: t}
		if named {
			result = g.bind("out", t)
		}
		g.function.results, results = append(g.function.results, result), append(results, result.name+" "+t.name)
	}
	body := ""
	if depth > 0 {
		first := len(g.variables)
		body = g.statements(depth) + g.observeFrom(first) + "\n"
	}
	body += g.returnStatement()
	r.cost = 1 + g.function.cost/g.function.repeat
	g.function, g.blockStart, g.variables = outer, outerBlock, g.variables[:start]
	return fmt.Sprintf("(%s) (%s) {\n%s\n}", strings.Join(parameters, ", "), strings.Join(results, ", "), body)
}
