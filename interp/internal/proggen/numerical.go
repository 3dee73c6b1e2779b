package proggen

import (
	"fmt"
	"regexp"
	"strings"
)

// This file makes the programs that machine code is most likely to get wrong: loops over numbers of every
// width, with aliasing, overflow, shifts, conversions, division and bounds. Unlike the others they panic.
// So that the order of panics is fixed, what can panic stands alone in its statement, as every call does.

// A numerical writes functions that all have the same variables, whose names say their types.
type numerical struct {
	*generator
	callees []string
	loops   int
	// locals start every function.
	locals string
}

var integerTypes = []string{"int", "int8", "int16", "int32", "int64", "uint", "uint8", "uint16", "uint32", "uint64"}

// Every @ in these is replaced by the seed.
const (
	numericalTypes = `type vec@ [3]float64

type node@ struct {
	small int16
	x     float64
	v     vec@
	bytes [4]uint8
	next  *node@
}

func (n *node@) add(x float64) { n.x = n.x/2 + math.Atan(x); n.small += 9999 }

func (n node@) size() float64 { n.x += 1; return n.x*n.v[1] - float64(n.small%7) }

func (v vec@) size() float64 { return v[0] - v[1]*v[2] }

var table@ [8]float64

func scaled@[T ~[3]float64](v T, k float64) T {
	for i := range v {
		v[i] = v[i]*0.5 + math.Sin(k)
	}
	return v
}`
	numericalParameters = "depth int, xs, ys []float64, p, q *node@, x float64, v vec@"
	numericalLocals     = `y, z, w, n := x*0.75, 0.25, vec@{1, x, -2}, *q
single, c := float32(1.5), complex(0.5, -0.25)
rows := [][]float64{xs, ys, table@[:], p.v[:]}
ints := []int32{3, -1, 1 << 30, 7}
var sized interface{ size() float64 } = w
step := func(t float64) float64 { z = math.Cos(z + t); return z * y }
`
	numericalArguments = `clear(table@[:])
buffer := []float64{%s, 0.5, -1.25, 2, 0, 1e-3, -0.75, 3, 1}
first := &node@{x: buffer[1], v: vec@{0.5, buffer[2], 1.5}}
second := &node@{small: -5, x: 0.75, next: first}
`
)

func (g *numerical) named(text string) string {
	return strings.ReplaceAll(text, "@", fmt.Sprint("_", g.seed))
}

var placeholder = regexp.MustCompile(`\b[ABKT]\b`)

// fill puts some texts in place of the letters that stand alone in a form.
func fill(form string, texts map[string]string) string {
	return placeholder.ReplaceAllStringFunc(form, func(letter string) string { return texts[letter] })
}

// NewNumerical returns a program that prints what some numerical functions compute, and how they panic.
func NewNumerical(seed uint64) Program {
	g := &numerical{generator: newGenerator(seed, false)}
	g.declareFunctions()
	statements := []string{g.named(fmt.Sprintf(numericalArguments, "0.3, -2, 7"))}
	for range 3 {
		statements = append(statements, g.named(fmt.Sprintf(`for turn := range 3 {
			func() {
				defer func() { fmt.Println(recover(), buffer, first.x, first.v, first.bytes, second.small, second.v, table@) }()
				fmt.Println(%s)
			}()
		}`, g.outerCall("float64(turn)-0.5"))))
	}
	return Program{g.declarations, statements}
}

// NewNumericalFunction is NewFunction for such loops. They do not panic.
func NewNumericalFunction(seed uint64) (p Program, name string) { return numericalFunction(seed, "") }

// NewPureFunction is NewNumericalFunction for one that writes to no global, and so can be batched.
func NewPureFunction(seed uint64) (p Program, name string) {
	return numericalFunction(seed, "var table@ [8]float64\n")
}

func numericalFunction(seed uint64, locals string) (p Program, name string) {
	g := &numerical{generator: newGenerator(seed, true), locals: locals}
	g.declareFunctions()
	name = g.global("f")
	g.add("%s", g.named(fmt.Sprintf(`func %s(x []float64) (sum float64) {
		%s
		for turn := range 2 {
			result, _ := %s
			sum += result * float64(turn+1)
		}
		for i, element := range buffer {
			sum += math.Atan(element + table@[i%%8])
		}
		return sum + math.Atan(first.x*second.v[1])
	}`, name, locals+fmt.Sprintf(numericalArguments, "x[0], x[1], x[2]"), g.outerCall("x[turn]"))))
	return Program{Declarations: g.declarations}, name
}

func (g *numerical) outerCall(x string) string {
	return fmt.Sprintf("%s(2, buffer[%d:9], buffer[%d:], %s, second, %s, vec@{buffer[0], 1, 2})",
		g.callees[len(g.callees)-1], g.IntN(3), g.IntN(5), choose(g.generator, "first", "second"), x)
}

func (g *numerical) declareFunctions() {
	g.add("%s", g.named(numericalTypes))
	for range 1 + g.IntN(3) {
		name := g.global("f")
		g.callees = append(g.callees, name)
		var body, hash strings.Builder
		for _, t := range integerTypes {
			fmt.Fprintf(&body, "a%s := %s(depth*%d + len(xs))\n", t, t, g.IntN(1<<40)-1<<39)
			fmt.Fprintf(&hash, "^uint64(a%s)*%d", t, 2*g.IntN(100)+1)
		}
		body.WriteString(g.locals + numericalLocals + g.statements(2+g.IntN(4), 3))
		g.add("%s", g.named(fmt.Sprintf(`func %s(%s) (float64, uint64) {
			%s
			last := step(w[2])
			return math.Atan(x+y+n.x+v[0]+last) + float64(single) + real(c) + math.Atan(sized.size()), uint64(len(rows)+int(ints[1]))%s
		}`, name, numericalParameters, &body, &hash)))
	}
}

func (g *numerical) statements(count, depth int) string {
	var text strings.Builder
	for range count {
		text.WriteString(g.statement(depth) + "\n")
	}
	return text.String()
}

func (g *numerical) statement(depth int) string {
	only := func(allowed bool, write func() string) func() string {
		return func() string {
			if allowed {
				return write()
			}
			return ""
		}
	}
	return g.try(
		rule{8, func() string { return g.floatPlace() + " = " + g.bounded(g.float(3)) }},
		rule{5, g.integerAssignment},
		rule{5, g.movement},
		rule{2, only(g.loops < 2, g.call)},
		rule{2, only(!g.smooth, g.risk)},
		rule{8, only(depth > 0 && g.loops < 3, func() string { return g.loop(depth) })},
		rule{4, only(depth > 0, func() string {
			return fmt.Sprintf("if %s {\n%s} else {\n%s}", g.condition(), g.statements(1+g.IntN(2), depth-1), g.statements(g.IntN(2), depth-1))
		})},
		rule{1, only(g.loops > 0, func() string {
			return fmt.Sprintf("if %s { %s }", g.condition(), choose(g.generator, "break", "continue", "return y, 1"))
		})},
	)
}

// bounded keeps a smooth function's numbers from growing, which would leave differences nothing to confirm.
func (g *numerical) bounded(x string) string {
	if g.smooth {
		return choose(g.generator, "math.Sin(", "math.Atan(", "math.Tanh(") + x + ")"
	}
	return x
}

func (g *numerical) loop(depth int) string {
	header := choose(g.generator,
		"for i := range 3 { aint += i", "for i := 0; i < len(xs)/2; i++ { auint8 += uint8(i)",
		"for i, element := range v { y += element / 8; aint ^= i", "for i := range w { w[i] = w[i]/2 + v[i]/4",
		"for _, element := range ys[:min(len(ys), 3)] { x = x/2 + element/4", "for i := uint8(254); i != 2; i++ { aint16 -= int16(i)",
		"for i := 0; i < 5 && math.Abs(y) > 0.1; i++ { y /= 2", "for i, done := 0, false; !done; i++ { z /= 2; done = i > 3 || z*z < x*x/64",
		"for a, b := 0, 1; a < 3; a, b = b, a+b { x, y = y, x")
	g.loops++
	defer func() { g.loops-- }()
	return header + "\n" + g.statements(1+g.IntN(4), depth-1) + "}"
}

func (g *numerical) index(of string) string {
	return fmt.Sprintf("%s[uint(%s)%%uint(len(%s))]", of, g.integer("int", 1), of)
}

func (g *numerical) floatPlace() string {
	if g.oneIn(2) {
		return g.index(choose(g.generator, "xs", "ys", "v", "w", "p.v", "n.v", "table@", "rows[auint8%4]"))
	}
	return choose(g.generator, "x", "y", "z", "p.x", "q.x", "n.x", "v[1]", "w[0]", "xs[0]", "table@[2]")
}

func (g *numerical) float(depth int) string {
	if depth == 0 {
		return g.floatPlace()
	}
	a, b := g.float(g.IntN(depth)), g.float(g.IntN(depth))
	forms := []string{
		"(A + B)", "(A - B)", "(A * B)", "(A * B)", "(A * 0.75)", "(A / 4)", "(-A)", "(A / (2 + B*B))", "min(A, B)", "max(A, 0.1)",
		"math.Abs(A)", "math.Sqrt(1 + A*A)", "math.Exp(-A*A)", "math.Hypot(A, B)", "math.Pow(1+A*A, 0.3)", "math.Cos(A)",
		"(A + float64(" + g.integer("int8", 1) + ")/64)", "(math.Floor(A*2) + B)", "(imag(c*complex(A, B)))",
		"cmplx.Abs(c + complex(A, B))", "real(cmplx.Exp(cmplx.Conj(complex(0.25, A))) * c)",
	}
	if !g.smooth {
		forms = append(forms, "(A / B)", "math.Sqrt(A)", "math.Trunc(A)", "math.Log(A)", "float64(float32(A)*single)",
			"float64("+g.integer(choose(g.generator, integerTypes...), 2)+")",
			"float64(float32("+g.integer(choose(g.generator, integerTypes...), 1)+"))", "real(c/complex(A, B))")
	}
	return fill(choose(g.generator, forms...), map[string]string{"A": a, "B": b})
}

func (g *numerical) integer(t string, depth int) string {
	if depth == 0 {
		if g.oneIn(2) {
			return "a" + t
		}
		return fmt.Sprintf("%s(a%s)", t, choose(g.generator, integerTypes...))
	}
	a, b := g.integer(t, g.IntN(depth)), g.integer(t, g.IntN(depth))
	constant := fmt.Sprint(choose(g.generator, 1, 2, 3, 7, 8, 10, 64, 97, 127))
	forms := []string{
		"(A + B)", "(A - B)", "(A * B)", "(A & B)", "(A | B)", "(A ^ B)", "(A &^ B)", "(-A)", "(^A)", "min(A, B)", "max(A, B)",
		"(A / (B | 1))", "(A % (B | 1))", "(A / K)", "(A % K)", "(A * K)", "(A + K)", "(A << (auint8 % 70))", "(A >> (auint16 % 70))",
		"(A << 3)", "(A >> 5)", "(A >> auint)", "T(ints[auint8%4])", "T(p.bytes[auint32%4])", "T(q.small)", "T(bits.OnesCount64(uint64(A)))",
	}
	if !g.smooth && depth > 2 {
		forms = append(forms, "T(whole("+g.float(1)+"))")
	}
	return fill(choose(g.generator, forms...), map[string]string{"A": a, "B": b, "K": constant, "T": t})
}

func (g *numerical) integerAssignment() string {
	switch g.IntN(6) {
	case 0:
		return g.index("ints") + " += " + g.integer("int32", 2)
	case 1:
		return g.index(choose(g.generator, "q.bytes", "n.bytes")) + " ^= " + g.integer("uint8", 2)
	}
	t := choose(g.generator, integerTypes...)
	return fmt.Sprintf("a%s %s= %s", t, choose(g.generator, "", "+", "^"), g.integer(t, 3))
}

func (g *numerical) condition() string {
	t := choose(g.generator, integerTypes...)
	operator := choose(g.generator, " < ", " <= ", " > ", " >= ", " == ", " != ")
	ofIntegers := g.integer(t, 1) + operator + g.integer(t, 1)
	ofFloats := g.float(1) + operator + g.float(1)
	return choose(g.generator, ofIntegers, ofFloats, ofFloats+" && "+ofIntegers, "!("+ofIntegers+") || p == q")
}

// movement returns a statement that changes what is an alias of what, or copies a value whole.
func (g *numerical) movement() string {
	return choose(g.generator,
		"xs, ys = ys, xs", "p, q = q, p", "v, w = w, v", "n = *p", "*q = n", "p.v = w", "v = q.v", "p.next = q", "ys = p.v[:]",
		"copy(xs, ys)", "copy(xs[1:], xs)", "xs[0], ys[0] = ys[0], xs[0]", "rows[auint8%4] = ys", "xs = rows[auint16%4]",
		"ys = append(ys[:1:1], x, y)", "xs = append(xs[:1], y)", "ys = append(make([]float64, 1, 20), xs...)[:len(xs)+1:len(xs)+1][:min(len(xs), 5)]",
		"p = &node@{x: y, v: v, next: p}", "if p.next != nil { p = p.next }", "sized = n", "sized = v", "sized = p",
		"c = c*complex(0.5, math.Sin(y)) + 0.25", "single = single/2 + 1", "y = map[int8]float64{1: x, 2: y}[aint8%3]",
		"if k := uint(aint) % 4; int(k) < len(ys) { ys = ys[k:] }", "v = vec@{}")
}

func (g *numerical) call() string {
	if g.oneIn(3) {
		return fmt.Sprintf("if depth > 0 { y, auint64 = %s(depth-1-int(auint8%%2), ys, xs, q, p, y, w); depth-- }", choose(g.generator, g.callees...))
	}
	return choose(g.generator, "x = step(0.5)", "p.add(y)", "y = n.size(); y = math.Atan(y)", "x = sized.size(); x = math.Atan(x)",
		"w = scaled@(v, x)", "v = scaled@(w, y)", "x, y = math.Sincos(y)")
}

// risk returns a statement that sometimes panics.
func (g *numerical) risk() string {
	t := choose(g.generator, integerTypes...)
	index := fmt.Sprintf("k := %s %% 9; ", g.integer(t, 1))
	return "{ " + index + choose(g.generator,
		"y = xs[k]", "ys[k] = x", "x = v[k/2]", "w[k/2] = y", "table@[k] = z", "y = rows[k/2][k/3]",
		"aint += len(xs[k:])", "aint += cap(ys[1:k])", "aint += len(table@[:k:7])", "aint += len(make([]int8, k, len(ints)+3))",
		"a"+t+" /= k", "a"+t+" %= k", "aint32 <<= k", "_ = k; x = p.next.x") + " }"
}
