// Package gosource writes a program as a Go function that needs only package math.
package gosource

import (
	"fmt"
	"go/format"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/ir"
)

const (
	// maxSize bounds the nodes and the elements of constants, together.
	maxSize = 200_000
	// maxInline is the length of the longest expression that is written where it is used.
	maxInline = 48
)

// A code is a Go expression.
type code struct {
	text       string
	precedence int
	// number is the value of a constant, which Go would compute with exactly.
	number *ir.Value
}

func operand(text string) code { return code{text: text, precedence: token.HighestPrec} }

type writer struct {
	*naming.Program
	body     strings.Builder
	codes    []code
	uses     []int
	fused    []bool // computed in the loop of its one user
	taken    map[string]int
	helpers  map[string]bool
	counter  int
	branches bool
}

// Function returns the declaration of a function that computes p.
func Function(name string, named *naming.Program) string {
	p := named.Program
	fault.Unless(token.IsIdentifier(name) && name != "math" && types.Universe.Lookup(name) == nil, "Go: %q cannot be the name of a function", name)
	if size := len(p.Nodes) + p.ConstantBytes()/8; size > maxSize {
		panic(fault.New("Go: the program has %d operations and constants, and the limit is %d", size, maxSize).
			Advise("Pass data as part of x, and use tensor operations in place of loops, which are unrolled."))
	}
	p = p.Inlined().Lowered()
	w := &writer{Program: named.As(p), codes: make([]code, len(p.Nodes)), uses: make([]int, len(p.Nodes)), taken: map[string]int{}, helpers: map[string]bool{}}
	for r := range ir.Ref(len(p.Nodes)) {
		w.admit(r)
		for _, x := range p.Operands(r) {
			w.uses[x]++
			if !w.inlines(r) {
				w.uses[x]++
			}
		}
	}
	for _, r := range p.Outputs {
		w.uses[r]++
	}
	w.fuse()
	parameters, notes := w.parameters(name)
	for r := range ir.Ref(len(p.Nodes)) {
		ir.Pace(r)
		w.node(r, name)
	}
	var results, kinds []string
	for i, r := range p.Outputs {
		text, result := w.codes[r].text, "The result"
		if len(p.Outputs) > 1 {
			result = fmt.Sprint("Result ", i)
		}
		if t := p.Type(r); t.Rank() > 0 && w.shared(i) {
			text = fmt.Sprintf("append(%s(nil), %s...)", goType(t), text)
		}
		results, kinds = append(results, text), append(kinds, goType(p.Type(r)))
		notes = append(notes, shapeNote(result, p.Type(r))...)
	}
	source := fmt.Sprintf("%s\nfunc %s(%s) (%s) {\n%s%sreturn %s\n}\n", w.comment(name, notes), name, strings.Join(parameters, ", "),
		strings.Join(kinds, ", "), w.declareHelpers(), &w.body, strings.Join(results, ", "))
	formatted, err := format.Source([]byte(source))
	if err != nil {
		panic(fmt.Sprintf("gosource: %v in\n%s", err, source))
	}
	return string(formatted)
}

// shared reports whether an output's memory may also be an argument's or another output's.
func (w *writer) shared(output int) bool {
	same := func(r ir.Ref) bool { return w.codes[r].text == w.codes[w.Outputs[output]].text }
	return slices.ContainsFunc(w.Inputs, same) || slices.ContainsFunc(w.Outputs[:output], same)
}

func (w *writer) admit(r ir.Ref) {
	switch in := w.Instr(r); {
	case in.Op == ir.OpCall:
		panic(fault.New("Go: the program calls a Custom function, whose source is not known").Advise("Trace the function without Custom."))
	case in.Op.Entry().Factorises:
		panic(fault.New("Go: the program uses %s, which needs a library of linear algebra", naming.Function(in.Op)).
			Advise("Call package tensor from your own program, or trace the parts around that operation."))
	case w.HasResults(r):
		panic(fault.New("Go: the program uses %s, which cannot be written out", naming.Function(in.Op)).
			Advise("Trace the parts around that operation."))
	case in.Type.DType.Kind() == array.Complex || in.Type.DType == array.Float32:
		panic(fault.New("Go: the program computes in %s, and only float64, integers and bool can be written", in.Type.DType).
			Advise("Trace it with Float64 tensors."))
	}
}

func goType(t ir.Type) string {
	if t.Rank() > 0 {
		return "[]" + t.DType.String()
	}
	return t.DType.String()
}

func shapeNote(name string, t ir.Type) []string {
	switch t.Rank() {
	case 0:
		return nil
	case 1:
		return []string{fmt.Sprintf("%s has length %d.", name, t.Size())}
	}
	return []string{fmt.Sprintf("%s has shape %v, in row-major order.", name, t.Shape)}
}

func (w *writer) parameters(function string) (parameters, notes []string) {
	for _, r := range w.Inputs {
		t, leaf := w.Type(r), w.Leaf(r)
		name := w.fresh(leaf.Name)
		w.codes[r], parameters, notes = operand(name), append(parameters, name+" "+goType(t)), append(notes, shapeNote(name, t)...)
		if t.Rank() > 0 {
			w.line("if len(%s) != %d {\npanic(%q)\n}", name, t.Size(), fmt.Sprintf("%s: %s must have length %d", function, name, t.Size()))
		}
	}
	return parameters, notes
}

func (w *writer) comment(name string, notes []string) string {
	lines := append([]string{name + " was written by nabla from a traced call."}, notes...)
	if w.branches {
		lines = append(lines, "", "It holds only for the branch that the traced call took, and panics on any other.")
	}
	return "// " + strings.Join(lines, "\n// ")
}

func (w *writer) declareHelpers() (text string) {
	for _, name := range slices.Sorted(maps.Keys(w.helpers)) {
		text += name + " := " + helpers[name] + "\n"
	}
	return text
}

func (w *writer) line(format string, args ...any) { fmt.Fprintf(&w.body, format+"\n", args...) }

// fresh returns an unused identifier that is like a Go expression, such as pW for p.W.
func (w *writer) fresh(like string) string {
	words := strings.FieldsFunc(like, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
	for i := 1; i < len(words); i++ {
		first := []rune(words[i])
		words[i] = string(unicode.ToUpper(first[0])) + string(first[1:])
	}
	base := strings.Join(words, "")
	for name := base; ; {
		reserved := !token.IsIdentifier(name) || name == "_" || name == "math" || types.Universe.Lookup(name) != nil || helpers[name] != "" || isIndex(name)
		if w.taken[name] == 0 && !reserved {
			w.taken[name] = 1
			return name
		}
		if !token.IsIdentifier(base + "2") {
			w.counter++
			name = fmt.Sprint("v", w.counter)
		} else {
			w.taken[base] = max(w.taken[base], 1) + 1
			name = fmt.Sprint(base, "_", w.taken[base])
		}
	}
}

// inlines reports whether a node reads each operand in one place, outside any loop.
func (w *writer) inlines(r ir.Ref) bool {
	op := w.Nodes[r].Op
	return op == ir.OpGuard || op == ir.OpAssemble && w.Type(w.Operands(r)[0]).Rank() == 0 ||
		w.Type(r).Rank() == 0 && op.Entry().Elementwise() && op != ir.OpOneMinusSquare
}

func (w *writer) node(r ir.Ref, function string) {
	in, x := w.Instr(r), w.Operands(r)
	switch {
	case in.Op == ir.OpInput || w.fused[r]:
	case in.Op == ir.OpConst && in.Type.Rank() == 0:
		w.codes[r] = literal(w.Const(r))
	case in.Op == ir.OpGuard:
		w.branches = true
		failed := w.codes[x[0]]
		if in.N != 0 {
			failed = unary("!", failed)
		}
		w.line("if %s {\npanic(%q)\n}", failed.text, function+": these arguments take another branch than the traced one")
	case in.Type.Rank() == 0 && (in.Op.Entry().Elementwise() || in.Op == ir.OpConvert):
		var args []code
		for _, operand := range x {
			args = append(args, w.codes[operand])
		}
		w.bind(r, w.pointwise(r, args))
	case in.Op == ir.OpBlock && in.Type.Rank() == 0:
		element := w.at(x[0], fmt.Sprint(in.N))
		if w.IsElement(r) && w.Leaf(x[0]).Elements != nil {
			w.bind(r, element)
		} else {
			w.codes[r] = element
		}
	case in.Op == ir.OpStopGrad || in.Op == ir.OpMove || in.Op == ir.OpReshape && in.Type.Rank() > 0 && w.Type(x[0]).Rank() > 0:
		w.codes[r] = w.codes[x[0]]
	default:
		w.tensor(r, function)
	}
	if w.uses[r] == 0 && in.Op != ir.OpInput && in.Op != ir.OpGuard {
		w.line("_ = %s", w.codes[r].text)
	}
}

// bind gives a scalar a variable, unless it is short, has no name and is used once.
func (w *writer) bind(r ir.Ref, c code) {
	name := w.Variable(r)
	if w.codes[r] = c; c.number == nil && (name != "" || w.uses[r] > 1 || len(c.text) > maxInline) {
		w.codes[r] = operand(w.fresh(name))
		w.line("%s := %s", w.codes[r].text, c.text)
	}
}
