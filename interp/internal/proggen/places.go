package proggen

import (
	"fmt"
	"slices"
)

type variable struct {
	name  string
	typ   *typ
	fixed bool // it counts a loop, so it is never written to or pointed at
}

func (g *generator) bind(prefix string, t *typ) *variable {
	v := &variable{name: g.local(prefix), typ: t}
	g.variables = append(g.variables, v)
	return v
}

// A place is a variable, or a part of one.
type place struct {
	typ         *typ
	write       func() string
	addressable bool
	assignable  bool
	foreign     bool // a pure function must leave it as it is
}

// places lists all that can be reached from the variables in scope.
func (g *generator) places(depth int) []place {
	var all []place
	hidden := map[string]bool{}
	for i, v := range slices.Backward(g.variables) {
		if !hidden[v.name] {
			hidden[v.name] = true
			all = g.appendParts(all, place{v.typ, func() string { return v.name }, !v.fixed, !v.fixed, i < g.function.own}, depth)
		}
	}
	return all
}

func (g *generator) appendParts(all []place, p place, depth int) []place {
	all = append(all, p)
	t := p.typ
	part := func(write func() string, addressable, assignable, foreign bool) {
		all = g.appendParts(all, place{t.elem, write, addressable, assignable, foreign}, depth)
	}
	switch t.kind {
	case arrayKind:
		part(func() string { return g.index(p.write(), fmt.Sprint(g.IntN(t.length)), depth) }, p.addressable, p.addressable, p.foreign)
	case sliceKind:
		part(func() string { return g.index(p.write(), "0", depth) }, true, true, true)
	case mapKind:
		part(func() string { return fmt.Sprintf("%s[%s]", p.write(), g.key(t.key, depth)) }, false, true, true)
	case pointerKind:
		part(func() string { return "(*" + p.write() + ")" }, true, true, true)
		all = g.appendFields(all, t.elem, place{write: p.write, addressable: true, foreign: true}, depth)
	case structKind:
		all = g.appendFields(all, t, p, depth)
	}
	return all
}

func (g *generator) appendFields(all []place, t *typ, owner place, depth int) []place {
	for _, f := range t.fields {
		all = g.appendParts(all, place{f.typ, func() string { return owner.write() + "." + f.name }, owner.addressable, owner.addressable, owner.foreign}, depth)
		if f.embedded {
			all = g.appendFields(all, f.typ, owner, depth)
		}
	}
	return all
}

func (g *generator) index(list, constant string, depth int) string {
	switch {
	case depth > 0 && g.oneIn(2):
		return fmt.Sprintf("%s[pick(%s, len(%[1]s))]", list, g.expression(intType, depth-1))
	case g.oneIn(3):
		return fmt.Sprintf("%s[len(%[1]s)-1]", list)
	}
	return list + "[" + constant + "]"
}

// key mostly draws from a few values, so that lookups often hit.
func (g *generator) key(t *typ, depth int) string {
	if depth > 0 && g.oneIn(3) {
		return g.expression(t, depth-1)
	}
	return "*new(" + t.name + ")"
}

func (g *generator) find(depth int, fits func(place) bool) (place, bool) {
	found := slices.DeleteFunc(g.places(depth), func(p place) bool { return !fits(p) })
	if len(found) == 0 {
		return place{}, false
	}
	return choose(g, found...), true
}

func (g *generator) mayAssign(p place) bool { return p.assignable && (!g.function.pure || !p.foreign) }

// target finds a place that the current function may assign to.
func (g *generator) target(fits func(*typ) bool) (place, bool) {
	return g.find(1, func(p place) bool { return g.mayAssign(p) && fits(p.typ) })
}

func (g *generator) placeOfKind(k kind) (place, bool) {
	return g.find(1, func(p place) bool { return p.typ.kind == k })
}
