package proggen

import (
	"fmt"
	"strconv"
	"strings"
)

// literal writes a value of exactly the type t. At depth 0 a printable one is all constants.
func (g *generator) literal(t *typ, depth int) string {
	part := func(t *typ) string {
		if depth == 0 {
			return g.literal(t, 0)
		}
		return g.expression(t, depth-1)
	}
	var parts []string
	switch t.kind {
	case anyKind:
		return "any(" + part(g.someType((*typ).boxable)) + ")"
	case interfaceKind:
		return t.name + "(" + part(choose(g, t.concrete...)) + ")"
	case pointerKind:
		if t.elem.kind == structKind && g.oneIn(2) {
			return "(&" + g.literal(t.elem, depth) + ")"
		}
		return "new(" + part(t.elem) + ")"
	case funcKind:
		r := &routine{parameters: []*typ{t.key}, results: []*typ{t.elem}, pure: true, leaf: true}
		return "func" + g.signatureAndBody(r, len(g.variables), min(depth, g.IntN(4)/3))
	case mapKind:
		if !g.oneIn(4) { // with two equal keys, either could win
			parts = []string{choose(g, g.key(t.key, 0), part(t.key)) + ": " + part(t.elem)}
		}
	case arrayKind, sliceKind:
		for count := 1 + g.IntN(3); len(parts) < t.length || t.kind == sliceKind && len(parts) < count; {
			parts = append(parts, part(t.elem))
		}
	case structKind:
		keyed := g.oneIn(2)
		for _, f := range t.fields {
			if !keyed {
				parts = append(parts, part(f.typ))
			} else if !f.typ.plain() || !g.oneIn(4) {
				parts = append(parts, f.name+": "+part(f.typ))
			}
		}
	default:
		if t == intType || t == stringType || t == boolType {
			return g.constant(t)
		}
		return t.name + "(" + g.constant(t) + ")"
	}
	return t.name + "{" + strings.Join(parts, ", ") + "}"
}

// constant writes an untyped constant that fits the scalar type t.
func (g *generator) constant(t *typ) string {
	switch t.kind {
	case integerKind:
		return g.integerConstant(t)
	case floatKind:
		if !g.smooth && g.oneIn(3) {
			return choose(g, "0", "1", "(1 / 2)", "(7 / 2 * 1.0)", "(1 / 3.0)", "(0.1 + 0.2)", "1e30", "1e-30", "math.Pi", "(1 << 62)", "'a'", "0x1p-2")
		}
		return fmt.Sprintf("(%.2f)", 4*g.Float64()-2)
	case complexKind:
		return fmt.Sprintf("(%d + %.1fi)", g.IntN(5)-2, 3*g.Float64())
	case boolKind:
		return choose(g, "true", "false")
	}
	return strconv.Quote(choose(g, "", "a", "b", "go", "nabla", "héllo", "∇f", "a b\n", "\xff", "%d"))
}

func (g *generator) integerConstant(t *typ) string {
	switch edge := g.oneIn(6) && !g.smooth; {
	case edge && t.signed:
		return fmt.Sprintf(choose(g, "(1<<%d - 1)", "(-1 << %d)"), t.bits-1)
	case edge:
		return fmt.Sprintf("(1<<%d - 1)", t.bits)
	case t.signed && g.oneIn(4):
		return fmt.Sprintf("(-%d)", g.IntN(20))
	}
	return strconv.Itoa(g.IntN(choose(g, 4, 10, 100)))
}
