// Package proggen makes random Go programs, to compare nabla with the Go compiler.
//
// A program is well typed, ends soon, and has one right output. To keep clear
// of what the language leaves open, the generator holds to these rules:
//
//   - An expression never panics and never writes to a variable from outside
//     itself. It may print, since the order of calls is fixed.
//   - A slice is never empty, and no pointer, map, function or interface with
//     methods is nil. Idioms and guarded statements cover those cases.
//   - No address, capacity after growth, or order of a map is ever observed.
//   - A function that can become a value calls no function value, so nothing recurs.
package proggen

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Prelude declares what every program may use.
const Prelude = `func id[T any](x T) T { return x }

func note[T any](mark int, x T) T { fmt.Print("<", mark, ">"); return x }

func either[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func pick(i, n int) int { return int(uint(i) % uint(n)) }

func short[S ~string](s S) S { return s[:min(len(s), 12)] }

func whole(x float64) int {
	if math.Abs(x) < 1e9 {
		return int(x)
	}
	return -1
}

var kept float64

func keep(x float64) { kept = 0.95*kept + math.Atan(x) }
`

// A Program has no imports. Its top-level names hold its seed, so that many fit in one package.
type Program struct {
	Declarations []string
	Statements   []string
}

// topDepth is how deeply statements nest in those of a cell.
const topDepth = 3

// New returns a program that prints what it computes.
func New(seed uint64) Program {
	g := newGenerator(seed, false)
	g.declareAll()
	g.function = frame{top: true, repeat: 1}
	var statements []string
	for range 2 + g.IntN(3) {
		statements = append(statements, g.declare())
	}
	for range 5 + g.IntN(6) {
		statements = append(statements, g.statement(topDepth))
	}
	statements = append(statements, g.observeFrom(0))
	return Program{g.declarations, statements}
}

// Arity is the length of the argument of a generated float function.
const Arity = 3

// NewFunction returns a program with no statements, and the name of its
// func([]float64) float64. That function is smooth between its branches, gives
// the same result on every call, and passes its floats through all kinds of types.
func NewFunction(seed uint64) (p Program, name string) {
	g := newGenerator(seed, true)
	g.declareAll()
	g.function = frame{repeat: 1}
	name = g.global("f")
	var body strings.Builder
	for i := range Arity {
		fmt.Fprintf(&body, "%s := x[%d]\n", g.bind("x", float64Type).name, i)
	}
	for range 3 {
		body.WriteString(g.declare() + "\n")
	}
	for range 4 + g.IntN(4) {
		body.WriteString(g.statement(2) + "\n")
	}
	body.WriteString(g.observeFrom(0))
	g.add("func %s(x []float64) float64 {\nkept = 0\n%s\nreturn kept\n}", name, &body)
	return Program{Declarations: g.declarations}, name
}

type generator struct {
	*rand.Rand
	seed   uint64
	smooth bool // floats must stay differentiable, and nothing is printed
	names  int

	declarations []string
	types        []*typ
	routines     []*routine

	variables  []*variable // those in scope, innermost last
	blockStart int         // where the current block's variables start
	function   frame
	bareIdiom  bool // an idiom's variables already stand at the top level
}

// A frame is what the generator knows of the function that it is writing.
type frame struct {
	top     bool // these are a cell's own statements, in no function
	pure    bool // it may write only to the variables from own on
	own     int
	leaf    bool // it may call no function value or interface method
	results []*variable
	returns bool // a return statement is allowed
	loops   []*loop
	repeat  int // about how often the current statement runs in one call
	cost    int // about how many statements one call runs
}

func newGenerator(seed uint64, smooth bool) *generator {
	return &generator{Rand: rand.New(rand.NewPCG(seed, 0)), seed: seed, smooth: smooth}
}

func (g *generator) add(format string, args ...any) {
	g.declarations = append(g.declarations, fmt.Sprintf(format, args...))
}

func (g *generator) number() int {
	g.names++
	return g.names
}

func (g *generator) local(prefix string) string { return fmt.Sprint(prefix, g.number()) }

func (g *generator) global(prefix string) string { return fmt.Sprint(g.local(prefix), "_", g.seed) }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func choose[T any](g *generator, options ...T) T { return options[g.IntN(len(options))] }

// A rule writes a piece of code, or "" if it does not apply.
type rule struct {
	weight int
	write  func() string
}

// try draws rules by weight until one applies. One of them must.
func (g *generator) try(rules ...rule) string {
	total := 0
	for _, r := range rules {
		total += r.weight
	}
	for {
		draw := g.IntN(total)
		for _, r := range rules {
			if draw -= r.weight; draw < 0 {
				if code := r.write(); code != "" {
					return code
				}
				break
			}
		}
	}
}
