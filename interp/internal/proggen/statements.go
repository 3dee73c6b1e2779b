package proggen

import (
	"fmt"
	"slices"
	"strings"
)

// reach is the depth of the expressions in a statement.
const reach = 2

func (g *generator) statements(depth int) string {
	var b strings.Builder
	for range 1 + g.IntN(3) {
		b.WriteString(g.statement(depth-1) + "\n")
	}
	return b.String()
}

// statement writes one, with others nested up to depth inside it.
func (g *generator) statement(depth int) string {
	g.function.cost += g.function.repeat
	rules := []rule{
		{5, g.declare}, {6, g.assign}, {4, g.update}, {4, g.assignPair}, {3, g.editCollection}, {2, g.commaOK},
		{5, g.callStatement}, {3, g.observeExpression}, {4, g.jump}, {1, g.deferCall},
	}
	if depth > 0 {
		rules = append(rules, g.compoundRules(depth)...)
	}
	return g.try(rules...)
}

func (g *generator) declare() string {
	t := g.someType((*typ).whatever)
	value := g.expression(t, reach)
	outer := slices.DeleteFunc(slices.Clone(g.variables[:g.blockStart]), func(v *variable) bool {
		return v.name[0] != 'v' || slices.ContainsFunc(g.variables[g.blockStart:], func(w *variable) bool { return w.name == v.name })
	})
	v := g.bind("v", t)
	if len(outer) > 0 && g.oneIn(4) {
		v.name = choose(g, outer...).name
	}
	switch form := g.IntN(8); {
	case form == 0 && t.plain():
		return fmt.Sprintf("var %s %s", v.name, t)
	case form == 1 && t.scalar():
		return fmt.Sprintf("var %s %s = %s", v.name, t, g.constant(t))
	case form == 2:
		return fmt.Sprintf("var %s = %s", v.name, value)
	}
	return v.name + " := " + value
}

// assignable writes a value that may need an implicit conversion to become a t.
func (g *generator) assignable(t *typ) string {
	switch {
	case t.kind == anyKind && g.oneIn(2):
		t = g.someType((*typ).boxable)
	case t.kind == interfaceKind && g.oneIn(2):
		t = choose(g, t.concrete...)
	}
	return g.expression(t, reach)
}

func (g *generator) assign() string {
	p, ok := g.target((*typ).whatever)
	if !ok {
		return ""
	}
	return p.write() + " = " + g.assignable(p.typ)
}

func (g *generator) update() string {
	p, ok := g.target((*typ).numeric)
	switch {
	case !ok:
		return ""
	case g.oneIn(4):
		return p.write() + choose(g, "++", "--")
	case p.typ.integer() && g.oneIn(2):
		return fmt.Sprintf("%s %s= (%s&7 | 1)", p.write(), choose(g, "/", "%", "<<", ">>", "^", "|", "&^"), g.varying(p.typ, 1))
	}
	return fmt.Sprintf("%s %s= %s", p.write(), choose(g, "+", "-", "*"), g.expression(p.typ, reach))
}

func (g *generator) assignPair() string {
	p, ok := g.target((*typ).whatever)
	if !ok {
		return ""
	}
	if g.oneIn(2) {
		q, _ := g.target(p.typ.is)
		return fmt.Sprintf(choose(g, "%s, %s = %[2]s, %[1]s", "%s, %s = id(%[2]s), id(%[1]s)"), p.write(), q.write())
	}
	q, _ := g.target((*typ).whatever)
	return fmt.Sprintf("%s, %s = %s, %s", p.write(), q.write(), g.assignable(p.typ), g.assignable(q.typ))
}

func (g *generator) editCollection() string {
	p, ok := g.target(func(t *typ) bool { return t.kind == sliceKind || t.kind == mapKind })
	if !ok || g.function.pure {
		return ""
	}
	switch t, name := p.typ, p.write(); {
	case t.elem.plain() && g.oneIn(6):
		return "clear(" + name + ")"
	case t.kind == mapKind:
		return fmt.Sprintf("delete(%s, %s)", name, g.key(t.key, 1))
	case g.oneIn(2):
		return fmt.Sprintf("copy(%s, %s)", name, g.expression(t, reach))
	case g.oneIn(3):
		return "slices.Reverse(" + name + ")"
	default:
		return fmt.Sprintf("if len(%s) < 5 {\n%[1]s = append(slices.Clip(%[1]s), %s)\n}", name, g.expression(t.elem, reach))
	}
}

func (g *generator) commaOK() string {
	t := g.someType((*typ).boxable)
	source := fmt.Sprintf("%s.(%s)", g.varying(anyType, 1), t)
	if m, ok := g.placeOfKind(mapKind); ok && g.oneIn(2) {
		t, source = m.typ.elem, fmt.Sprintf("%s[%s]", m.write(), g.key(m.typ.key, 1))
	}
	return g.receive([]*typ{t, boolType}, source)
}

// receive gives the results of source to variables, old or new.
func (g *generator) receive(results []*typ, source string) string {
	var names []string
	for _, t := range results {
		for i, v := range slices.Backward(g.variables) {
			visible := !slices.ContainsFunc(g.variables[i+1:], func(w *variable) bool { return w.name == v.name })
			if v.typ.is(t) && visible && !v.fixed && i >= g.function.own {
				names = append(names, v.name)
				break
			}
		}
	}
	if len(names) == len(results) && g.oneIn(2) {
		return strings.Join(names, ", ") + " = " + source
	}
	names = nil
	for _, t := range results {
		names = append(names, g.bind("v", t).name)
	}
	return strings.Join(names, ", ") + " := " + source
}

// anyCall writes a call that may have effects, or "".
func (g *generator) anyCall() (call string, results []*typ) {
	if receiver, m := g.method(1, func(m *routine) bool { return !m.pure }); m != nil && g.oneIn(2) && g.affords(m) {
		return receiver.write() + "." + m.name + g.arguments(m, 1), nil
	}
	if len(g.routines) > 0 {
		if r := choose(g, g.routines...); g.affords(r) {
			return r.name + g.arguments(r, 1), r.results
		}
	}
	return "", nil
}

func (g *generator) callStatement() string {
	call, results := g.anyCall()
	if len(results) == 0 {
		return call
	}
	return g.receive(results, call)
}

func (g *generator) deferCall() string {
	if g.function.top {
		return ""
	}
	if call, _ := g.anyCall(); call != "" && g.oneIn(2) {
		return "defer " + call
	}
	if g.smooth {
		return "defer keep(" + g.expression(float64Type, reach) + ")"
	}
	return fmt.Sprintf("defer fmt.Println(%d, %s)", g.number(), g.expression(g.someType((*typ).printable), reach))
}

func (g *generator) returnStatement() string {
	var values []string
	if results := g.function.results; len(results) > 0 && (results[0].name == "" || g.oneIn(2)) {
		for _, result := range results {
			values = append(values, g.expression(result.typ, 1))
		}
	}
	return "return " + strings.Join(values, ", ")
}
