package proggen

import (
	"fmt"
	"strings"
)

// observeFrom makes the output depend on the variables from start on, and so uses them.
func (g *generator) observeFrom(start int) string {
	var lines []string
	for _, v := range g.variables[start:] {
		lines = append(lines, g.observe(v.name, v.typ))
	}
	return strings.Join(lines, "\n")
}

func (g *generator) observeExpression() string {
	t := g.someType((*typ).printable)
	if g.smooth {
		t = float64Type
	}
	return g.observe(g.varying(t, reach+1), t)
}

var verbs = []string{"%+v", "%#v", "%T", "%6v", "%-4v", "%d", "%x", "%q", "%s", "%8.3f", "%g"}

// observe prints a number first, by which a line of output leads to its statement.
func (g *generator) observe(value string, t *typ) string {
	parts := g.showable(value, t)
	switch {
	case len(parts) == 0:
		return "_ = " + value
	case g.smooth:
		return "keep(" + strings.Join(parts, " + ") + ")"
	case g.oneIn(4):
		return fmt.Sprintf(`fmt.Printf("%d%s\n", %s)`, g.number(), strings.Repeat(" "+choose(g, verbs...), len(parts)), strings.Join(parts, ", "))
	}
	return fmt.Sprintf("fmt.Println(%d, %s)", g.number(), strings.Join(parts, ", "))
}

// showable returns the parts of a value that can be printed, or if smooth, added up.
func (g *generator) showable(value string, t *typ) (parts []string) {
	switch {
	case g.smooth && t.real():
		return []string{"float64(" + value + ")"}
	case !g.smooth && t.printable():
		return []string{value}
	}
	switch t.kind {
	case arrayKind, sliceKind:
		return g.showable(g.index(value, "0", 0), t.elem)
	case mapKind:
		return g.showable(value+"["+g.key(t.key, 0)+"]", t.elem)
	case pointerKind:
		return g.showable("(*"+value+")", t.elem)
	case structKind:
		for _, f := range t.fields {
			parts = append(parts, g.showable(value+"."+f.name, f.typ)...)
		}
	case funcKind:
		if g.affordsIndirect() {
			return g.showable(value+"("+g.literal(t.key, 0)+")", t.elem)
		}
	case interfaceKind:
		if m := t.methods[0]; g.affordsIndirect() {
			return g.showable(value+"."+m.name+"("+g.literal(m.parameters[0], 0)+")", m.results[0])
		}
	}
	return parts
}
