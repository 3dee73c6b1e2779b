package proggen

import (
	"fmt"
	"slices"
	"strings"
)

// expression writes a value of exactly the type t, which may be a constant.
func (g *generator) expression(t *typ, depth int) string {
	if t.scalar() && g.oneIn(7) {
		return g.literal(t, 0)
	}
	return g.varying(t, depth)
}

// varying writes an expression that is no constant, so that the compiler finds
// no overflow, division by zero or repeated case in what is made of it.
func (g *generator) varying(t *typ, depth int) string {
	read := rule{8, func() string {
		if p, ok := g.find(depth, func(p place) bool { return p.typ.is(t) }); ok {
			return p.write()
		}
		return ""
	}}
	build := rule{1, func() string {
		if t.scalar() {
			return "id(" + g.literal(t, 0) + ")"
		}
		return g.literal(t, depth)
	}}
	if depth <= 0 {
		return g.try(read, build)
	}
	if !t.scalar() {
		build.weight = 8
	}
	return g.try(read, build,
		rule{12, func() string { return g.operation(t, depth-1) }},
		rule{4, func() string { return g.functionCall(t, depth-1) }},
		rule{4, func() string { return g.methodCall(t, depth-1) }},
		rule{4, func() string { return g.valueCall(t, depth-1) }},
		rule{1, func() string {
			return fmt.Sprintf("either(%s, %s, %s)", g.varying(boolType, depth-1), g.expression(t, depth-1), g.expression(t, depth-1))
		}},
		rule{2, func() string {
			if g.smooth {
				return ""
			}
			return fmt.Sprintf("note(%d, %s)", g.number(), g.expression(t, depth-1))
		}},
	)
}

// affords charges a call to the current function, unless that would make it slow.
func (g *generator) affords(r *routine) bool {
	const budget = 150
	cost := g.function.repeat * r.cost
	if cost > budget || g.function.leaf && !r.leaf || g.function.pure && !r.pure {
		return false
	}
	g.function.cost += cost
	return true
}

func (g *generator) affordsIndirect() bool {
	return g.affords(&routine{pure: true, cost: indirectCost})
}

func (r *routine) gives(t *typ) bool { return r.pure && len(r.results) == 1 && r.results[0].is(t) }

func (r *routine) fits(t *typ) bool {
	return r.leaf && r.gives(t.elem) && len(r.parameters) == 1 && r.parameters[0].is(t.key)
}

func (g *generator) arguments(r *routine, depth int) string {
	var arguments []string
	for i, t := range r.parameters {
		switch {
		case !r.variadic || i < len(r.parameters)-1:
			arguments = append(arguments, g.expression(t, depth))
		case g.oneIn(2):
			arguments = append(arguments, g.expression(t, depth)+"...")
		default:
			arguments = append(arguments, g.expression(t.elem, depth), g.expression(t.elem, depth))
		}
	}
	return "(" + strings.Join(arguments, ", ") + ")"
}

func (g *generator) functionCall(t *typ, depth int) string {
	for _, r := range g.routines {
		if r.gives(t) && g.affords(r) {
			return r.name + g.arguments(r, depth)
		}
	}
	return ""
}

// method finds a receiver that has a method of the wanted sort.
func (g *generator) method(depth int, wanted func(*routine) bool) (receiver place, m *routine) {
	methodOf := func(p place) *routine {
		methods, pointed := p.typ.methods, p.addressable
		if p.typ.kind == pointerKind && p.typ.elem.kind != interfaceKind {
			methods, pointed = p.typ.elem.methods, true
		}
		if at := slices.IndexFunc(methods, func(m *routine) bool { return wanted(m) && (pointed || !m.onPointer) }); at >= 0 {
			return methods[at]
		}
		return nil
	}
	if receiver, ok := g.find(depth, func(p place) bool { return methodOf(p) != nil }); ok {
		return receiver, methodOf(receiver)
	}
	return place{}, nil
}

func (g *generator) methodCall(t *typ, depth int) string {
	receiver, m := g.method(depth, func(m *routine) bool { return m.gives(t) })
	switch {
	case m == nil || !g.affords(m):
		return ""
	case !m.onPointer && g.oneIn(4):
		return fmt.Sprintf("(%s).%s(%s, %s)", receiver.typ, m.name, receiver.write(), g.expression(m.parameters[0], depth))
	}
	return receiver.write() + "." + m.name + g.arguments(m, depth)
}

func (g *generator) valueCall(t *typ, depth int) string {
	f, ok := g.find(depth, func(p place) bool { return p.typ.kind == funcKind && p.typ.elem.is(t) })
	if !ok || !g.affordsIndirect() {
		return ""
	}
	return f.write() + "(" + g.expression(f.typ.key, depth) + ")"
}

// functionValue names a function or binds a method.
func (g *generator) functionValue(t *typ, depth int) string {
	if receiver, m := g.method(depth, func(m *routine) bool { return m.fits(t) }); m != nil {
		return receiver.write() + "." + m.name
	}
	if at := slices.IndexFunc(g.routines, func(r *routine) bool { return r.fits(t) }); at >= 0 {
		return g.routines[at].name
	}
	if t.key.is(t.elem) {
		return "id[" + t.key.name + "]"
	}
	return ""
}
