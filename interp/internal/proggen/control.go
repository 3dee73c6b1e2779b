package proggen

import (
	"fmt"
	"strings"
)

type loop struct {
	label string
	named bool // a statement uses the label
}

func (g *generator) compoundRules(depth int) []rule {
	at := func(write func(depth int) string) func() string { return func() string { return write(depth) } }
	return []rule{
		{5, at(g.ifStatement)}, {10, at(g.forStatement)}, {3, at(g.switchStatement)}, {3, at(g.typeSwitch)},
		{4, at(g.closure)}, {3, at(g.guardedPanic)}, {10, at(g.idiom)},
	}
}

// scoped writes code whose variables end with it.
func (g *generator) scoped(write func() string) string {
	start, outer := len(g.variables), g.blockStart
	g.blockStart = start
	code := write()
	g.variables, g.blockStart = g.variables[:start], outer
	return code
}

// block writes statements, after declaring the given variables, and then observes all its own.
func (g *generator) block(depth int, given ...*variable) string {
	return g.scoped(func() string {
		g.variables = append(g.variables, given...)
		return g.statements(depth) + g.observeFrom(g.blockStart) + "\n"
	})
}

func (g *generator) ifStatement(depth int) string {
	return g.scoped(func() string {
		start, use := "", ""
		if g.oneIn(3) {
			t := g.someType((*typ).whatever)
			value := g.expression(t, reach)
			name := g.bind("v", t).name
			start, use = name+" := ("+value+"); ", "_ = "+name+"\n"
		}
		code := fmt.Sprintf("if %s(%s) {\n%s%s}", start, g.varying(boolType, reach), use, g.block(depth))
		if g.oneIn(2) {
			code += " else {\n" + g.block(depth) + "}"
		}
		return code
	})
}

func (g *generator) forStatement(depth int) string {
	const rounds, maxRepeat = 3, 12
	f := &g.function
	if f.repeat*rounds > maxRepeat {
		return ""
	}
	header, variables := g.loopHeader()
	l := &loop{label: g.local("loop")}
	f.loops, f.repeat = append(f.loops, l), f.repeat*rounds
	code := "for " + header + " {\n" + g.block(depth, variables...) + "}"
	f.loops, f.repeat = f.loops[:len(f.loops)-1], f.repeat/rounds
	if l.named {
		return l.label + ":\n" + code
	}
	return code
}

func (g *generator) loopHeader() (header string, variables []*variable) {
	i, v := &variable{name: g.local("i"), typ: intType}, &variable{name: g.local("e")}
	over := func(form string, t, elem *typ) (string, []*variable) {
		v.typ = elem
		return fmt.Sprintf("%s, %s := range "+form, i.name, v.name, g.varying(t, 1)), []*variable{i, v}
	}
	list := g.someType(func(t *typ) bool { return t.kind == sliceKind || t.kind == arrayKind })
	switch form := g.IntN(8); {
	case form < 2 && list != intType:
		return over("(%s)", list, list.elem)
	case form < 4 && list.kind == sliceKind:
		return over(choose(g, "slices.All(%s)", "slices.Backward(%s)"), list, list.elem)
	case form == 4:
		return over(`(%s + "é!?")[:4]`, stringType, runeType)
	case form == 5:
		i.typ = g.someType((*typ).integer)
		return fmt.Sprintf("%s := range (%s & 3)", i.name, g.varying(i.typ, 1)), []*variable{i}
	}
	i.fixed = true
	return fmt.Sprintf(choose(g, "%s := 0; %[1]s < 3; %[1]s++", "%s := 5; %[1]s > 0; %[1]s -= 2"), i.name), []*variable{i}
}

func (g *generator) jump() string {
	var jump string
	switch loops := g.function.loops; {
	case len(loops) > 0 && !g.oneIn(4):
		if jump = choose(g, "break", "continue"); g.oneIn(2) {
			l := choose(g, loops...)
			jump, l.named = jump+" "+l.label, true
		}
	case g.function.returns && g.oneIn(2):
		jump = g.returnStatement()
	default:
		return ""
	}
	return fmt.Sprintf("if (%s) {\n%s\n}", g.varying(boolType, reach), jump)
}

func (g *generator) switchStatement(depth int) string {
	t, tag := boolType, ""
	if g.oneIn(2) {
		t = g.someType((*typ).comparable)
		tag = "(" + g.varying(t, 1) + ")"
	}
	value := func() string {
		if t.kind == arrayKind || t.kind == structKind {
			// Go 1.26 fails to compile a case that converts a constant literal.
			return fmt.Sprintf("id[%s](%s)", t, g.varying(t, 1))
		}
		return g.varying(t, 1)
	}
	var b strings.Builder
	count := 2 + g.IntN(2)
	fallback := g.IntN(count + 1)
	for i := range count {
		switch {
		case i == fallback:
			b.WriteString("default:\n")
		case g.oneIn(3):
			fmt.Fprintf(&b, "case %s, %s:\n", value(), value())
		default:
			fmt.Fprintf(&b, "case %s:\n", value())
		}
		if b.WriteString(g.block(depth - 1)); i < count-1 && g.oneIn(4) {
			b.WriteString("fallthrough\n")
		}
	}
	return "switch " + tag + " {\n" + b.String() + "}"
}

func (g *generator) typeSwitch(depth int) string {
	subject := g.someType(func(t *typ) bool { return t.kind == anyKind || t.kind == interfaceKind })
	if subject == intType {
		return ""
	}
	name, seen := g.local("t"), map[string]bool{}
	code := fmt.Sprintf("switch %s := (%s).(type) {\n", name, g.varying(subject, 1))
	for range 3 {
		t := g.someType(func(t *typ) bool { return t.boxable() || t.kind == interfaceKind })
		if subject.kind == interfaceKind {
			t = choose(g, subject.concrete...)
		}
		if !seen[t.name] {
			seen[t.name] = true
			code += "case " + t.name + ":\n" + g.block(depth-1, &variable{name: name, typ: t})
		}
	}
	return code + "default:\n" + g.block(depth-1, &variable{name: name, typ: subject}) + "}"
}

// inner writes the body of a function literal that runs before its own function returns.
func (g *generator) inner(write func() string) string {
	outer := g.function
	g.function.top, g.function.returns, g.function.results, g.function.loops = false, true, nil, nil
	code := write()
	outer.cost = g.function.cost
	g.function = outer
	return code
}

func (g *generator) closure(depth int) string {
	forms := []string{
		"func() {\n%s}()",
		"{\nvar group sync.WaitGroup\ngroup.Go(func() {\n%s})\ngroup.Wait()\n}",
		"{\ndone := make(chan bool)\ngo func() {\ndefer close(done)\n%s}()\n<-done\n}",
	}
	if !g.function.top {
		forms = append(forms, "defer func() {\n%s}()", "defer func() {\n%s}()")
	}
	return fmt.Sprintf(choose(g, forms...), g.inner(func() string { return g.block(depth) }))
}

// risks may panic. Each %s is an int, which is computed first.
var risks = []string{
	"a, b := %s, %s\n_ = a / (b & 1)",
	"i := %s %% 5\n_ = []int{1, 2}[i]",
	"i := %s %% 5\n_ = \"abc\"[i]",
	"i, a := %s%%5, [2]int{}\na[i]++",
	"i, j, a := %s%%5, %s%%5, [3]int{}\n_ = a[i:j]",
	"i, j, a := %s%%5, %s%%5, make([]int, 1, 3)\n_ = a[:i:j]",
	"i := %s %% 5\n_ = \"abc\"[i:]",
	"n := %s %% 3\n_ = make([]int, n)",
	"n := %s %% 3\n_ = 1 << n",
	"n := %s & 3\n_ = [2]int(make([]int, n))",
	"var m map[int]int\nm[0] = 1",
	"var p *struct{ a, b int }\np.b = 1",
	"var f func()\nf()",
	"var e error\n_ = e.Error()",
	"_ = any(%s).(string)",
	"_ = any(%s).(fmt.Stringer)",
	"_ = any([]int{}) == any([]int{})",
	"_ = map[any]int{0: 1}[func() {}]",
	"c := make(chan int)\nclose(c)\nc <- 1",
	"panic(%s)",
	"panic(fmt.Errorf(\"bad %%d\", %s))",
}

func (g *generator) guardedPanic(depth int) string {
	report := fmt.Sprintf("fmt.Println(%d, recover())", g.number())
	if g.smooth {
		report = "_ = recover()"
	}
	return g.inner(func() string {
		before := g.block(depth - 1)
		risk := fillEach(choose(g, risks...), func() string { return g.varying(intType, 1) })
		return fmt.Sprintf("func() {\ndefer func() { %s }()\n{\n%s}\n{\n%s\n}\n%s}()", report, before, risk, g.block(0))
	})
}

// fillEach formats with as many arguments as the form has %s.
func fillEach(form string, argument func() string) string {
	var arguments []any
	for range strings.Count(form, "%s") {
		arguments = append(arguments, argument())
	}
	return fmt.Sprintf(form, arguments...)
}
