package shader

import (
	"embed"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// The library has a function name_type for each elementwise operation, made
// from the text in its entry of the op table, and the helpers in these files.
// A definition with T in its name serves every type of its file's kind. One for
// a single type wins over that, and one for the dialect wins over all.
//
//go:embed library
var files embed.FS

type function struct {
	text  string
	calls []string
}

var (
	definition  = regexp.MustCompile(`(?ms)^fn (\w+)\([^\n]*(?:\}\n|\{\n.*?^\}\n)`)
	call        = regexp.MustCompile(`\b([a-z]\w*)\(`)
	placeholder = regexp.MustCompile(`\bT\b|_T\b|\bT_|\bU\b`)
)

// instantiate puts a type in place of T, and its unsigned twin in place of U.
func instantiate(text, typ string) string {
	return placeholder.ReplaceAllStringFunc(text, strings.NewReplacer("T", typ, "U", "u"+typ[1:]).Replace)
}

func callsIn(text string) (names []string) {
	for _, m := range call.FindAllStringSubmatch(text, -1) {
		names = append(names, m[1])
	}
	return names
}

type library map[string]*function

var libraries = [...]func() library{
	CUDA: sync.OnceValue(func() library { return load("cuda.txt") }),
	WGSL: sync.OnceValue(func() library { return load("basics.wgsl", "elementary.wgsl", "special.wgsl", "int64.wgsl") }),
}

var reals, integers = []string{"f32", "f64"}, []string{"i32", "u32", "i64"}

func load(own ...string) library {
	l := library{}
	for op := range ir.NumOps {
		e := op.Entry()
		l.add(fromTable(op, e.Device.Real), reals)
		l.add(fromTable(op, e.Device.Int), integers)
	}
	l.add(read("real.txt"), reals)
	l.add(read("integer.txt"), integers)
	for _, name := range own {
		l.add(read(name), reals)
	}
	return l
}

func read(name string) string {
	text, err := files.ReadFile("library/" + name)
	if err != nil {
		panic(err)
	}
	// A checkout on Windows may have changed the ends of lines.
	return strings.ReplaceAll(string(text), "\r", "")
}

func fromTable(op ir.Op, body string) string {
	if body == "" {
		return ""
	}
	e, result := op.Entry(), "T"
	parameters := []string{"a: T", "b: T", "c: T"}[:e.Arity]
	if op == ir.OpSelect {
		parameters[0] = "a: u32"
	}
	if e.Tests() {
		result = "u32"
	}
	if !strings.Contains(body, "return") {
		body = "return " + body + ";"
	}
	return fmt.Sprintf("fn %s_T(%s) -> %s {\n\t%s\n}\n", e.Name, strings.Join(parameters, ", "), result, body)
}

func (l library) add(source string, types []string) {
	for _, m := range definition.FindAllStringSubmatch(source, -1) {
		for _, typ := range types {
			text := instantiate(m[0], typ)
			l[instantiate(m[1], typ)] = &function{text, callsIn(text)[1:]}
		}
	}
}

// needed returns the functions that some text calls, each after those that it calls itself.
func (d Dialect) needed(text string) (order []*function) {
	l, seen := libraries[d](), map[string]bool{}
	var visit func(names []string)
	visit = func(names []string) {
		for _, name := range names {
			if f := l[name]; f != nil && !seen[name] {
				seen[name] = true
				visit(f.calls)
				order = append(order, f)
			}
		}
	}
	visit(callsIn(text))
	return order
}

// Function returns the name of an elementwise operation on operands of a dtype.
func Function(op ir.Op, d array.DType) string { return op.String() + "_" + TypeName(d) }

// Conversion returns the name of the function that casts as array.Convert does.
func Conversion(from, to array.DType) string {
	if to == array.Bool {
		return "nonzero_" + TypeName(from)
	}
	return TypeName(to) + "_from_" + TypeName(from)
}

var costs, turns sync.Map

// Cost estimates the work of running a function, and of compiling it, in units
// of one addition. No loop in the library turns more than five times its cost.
func Cost(name string) int {
	cost, known := costs.Load(name)
	if !known {
		// WGSL's library spells out what CUDA has built in.
		cost = max(libraries[WGSL]().statements(strings.ReplaceAll(name, "f64", "f32"))/2, 1)
		costs.Store(name, cost)
	}
	return cost.(int)
}

// Turns bounds how often the loops in a function of WGSL's library turn in one call.
func Turns(name string) int {
	count, known := turns.Load(name)
	if !known {
		const longestLoop = 64
		count = longestLoop * libraries[WGSL]().loops(name)
		turns.Store(name, count)
	}
	return count.(int)
}

// loops takes every call in a function that has a loop to be within that loop, as the calls in zeta are.
func (l library) loops(name string) (count int) {
	f := l[name]
	if f == nil {
		return 0
	}
	for _, callee := range f.calls {
		count += l.loops(callee)
	}
	if own := strings.Count(f.text, "for ("); own > 0 {
		const mostAroundALoop = 13
		return own + mostAroundALoop*count
	}
	return count
}

func (l library) statements(name string) (count int) {
	if f := l[name]; f != nil {
		count = strings.Count(f.text, ";")
		for _, callee := range f.calls {
			count += l.statements(callee)
		}
	}
	return count
}
