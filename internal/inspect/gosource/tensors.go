package gosource

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/ir"
)

func (w *writer) refuse(r ir.Ref, d array.DType) {
	name := naming.Function(w.Nodes[r].Op)
	if d == array.Float64 {
		panic(fault.New("Go: the program uses %s, which cannot be written out", name).
			Advise("Call package tensor from your own program, or trace the parts around that operation."))
	}
	panic(fault.New("Go: %s on %s cannot be written", name, d).Advise("Do that step in Float64."))
}

// isIndex reports whether a name is that of a loop variable: i, or i and a number.
func isIndex(name string) bool { return strings.TrimRight(name, "0123456789") == "i" }

// at returns an element of a node. A scalar is its only element.
func (w *writer) at(r ir.Ref, offset string) code {
	if w.Type(r).Rank() == 0 {
		return w.codes[r]
	}
	return operand(w.codes[r].text + "[" + offset + "]")
}

// stridesIn returns the strides of a shape when it is broadcast to a rank.
func stridesIn(shape []int, rank int) []int {
	to := slices.Concat(slices.Repeat([]int{1}, rank-len(shape)), shape)
	return array.Contiguous(shape...).Broadcast(to).Strides
}

// A nest is loops over a shape, with i0 the outermost.
type nest []int

// offset writes start plus each index times its stride.
func (n nest) offset(start int, strides []int) string {
	var terms []string
	for axis, stride := range strides {
		switch {
		case stride == 0 || n[axis] == 1:
		case stride == 1:
			terms = append(terms, fmt.Sprint("i", axis))
		default:
			terms = append(terms, fmt.Sprintf("%d*i%d", stride, axis))
		}
	}
	if start != 0 || len(terms) == 0 {
		terms = append(terms, fmt.Sprint(start))
	}
	return strings.Join(terms, "+")
}

// of is the offset in a shape that broadcasts to n.
func (n nest) of(shape []int) string { return n.offset(0, stridesIn(shape, len(n))) }

func (w *writer) loop(n nest, format string, args ...any) {
	body := fmt.Sprintf(format, args...)
	words := strings.FieldsFunc(body, func(r rune) bool { return strings.ContainsRune("[]()+-*,: \n", r) })
	for axis, length := range slices.Backward(n) {
		switch index := fmt.Sprint("i", axis); {
		case length == 1:
		case slices.Contains(words, index):
			body = fmt.Sprintf("for %s := range %d {\n%s\n}", index, length, body)
		default:
			body = fmt.Sprintf("for range %d {\n%s\n}", length, body)
		}
	}
	w.line("%s", body)
}

// tensor writes a node that makes or reads a slice.
func (w *writer) tensor(r ir.Ref, function string) {
	in, x := w.Instr(r), w.Operands(r)
	if in.Op == ir.OpCheckIndex {
		w.codes[r] = w.codes[x[0]]
		index := w.at(r, nest{in.Type.Size()}.offset(0, []int{1})).text
		w.loop(nest{in.Type.Size()}, "if %s < 0 || %[1]s >= %d {\npanic(%q)\n}", index, in.Params.Start[0], function+": an index is out of range")
		return
	}
	name, shape := w.fresh(w.Variable(r)), in.Type.Shape
	w.codes[r] = operand(name)
	switch {
	case in.Op == ir.OpConst:
		var elements []string
		for i := range in.Type.Size() {
			elements = append(elements, literal(w.Const(r).Block(i, nil)).text)
		}
		w.list(name, in.Type, elements)
		return
	case in.Op == ir.OpAssemble && len(shape) > 0 && w.Type(x[0]).Rank() == 0 && slices.Equal(in.Params.Start, ir.Axes(in.Type.Size())):
		var elements []string
		for _, operand := range x {
			elements = append(elements, w.codes[operand].text)
		}
		w.list(name, in.Type, elements)
		return
	case len(shape) == 0:
		w.line("var %s %s", name, goType(in.Type))
	default:
		w.line("%s := make(%s, %d)", name, goType(in.Type), in.Type.Size())
	}
	if in.Op.Entry().Elementwise() || in.Op == ir.OpConvert || in.Op == ir.OpBroadcast {
		w.elementwise(r)
	} else if !w.move(r) {
		w.reduce(r)
	}
}

func (w *writer) list(name string, t ir.Type, elements []string) {
	const lineLength = 90
	text, since := "", 0
	var lines []string
	for _, e := range elements {
		if since += len(e) + 2; since > lineLength && text != "" {
			lines, text, since = append(lines, text), "", len(e)
		}
		text += e + ", "
	}
	if lines != nil {
		text = "\n" + strings.Join(append(lines, text), "\n") + "\n"
	}
	w.line("%s := %s{%s}", name, goType(t), text)
}

// flat reports whether a node makes a slice element by element, from scalars and slices as long.
func (w *writer) flat(r ir.Ref) bool {
	t := w.Type(r)
	return t.Rank() > 0 && w.Nodes[r].Op.Entry().Elementwise() &&
		!slices.ContainsFunc(w.Operands(r), func(x ir.Ref) bool { return w.Type(x).Size() != 1 && w.Type(x).Size() != t.Size() })
}

// fuse lets a few flat nodes that have no name share one loop.
func (w *writer) fuse() {
	const maxFused = 4
	w.fused = make([]bool, len(w.Nodes))
	inside := make([]int, len(w.Nodes))
	for r := range ir.Ref(len(w.Nodes)) {
		for _, x := range w.Operands(r) {
			// A loop counts as two uses.
			if w.uses[x] == 2 && w.flat(r) && w.flat(x) && w.Type(x).Size() == w.Type(r).Size() && w.Variable(x) == "" && inside[r]+inside[x] < maxFused {
				w.fused[x], inside[r] = true, inside[r]+inside[x]+1
			}
		}
	}
}

func (w *writer) elementwise(r ir.Ref) {
	shapeOf := func(x ir.Ref) []int { return w.Type(x).Shape }
	if w.flat(r) {
		shapeOf = func(x ir.Ref) []int { return []int{w.Type(x).Size()} }
	}
	n := nest(shapeOf(r))
	var element func(r ir.Ref) code
	element = func(r ir.Ref) code {
		var args []code
		for _, x := range w.Operands(r) {
			if w.fused[x] {
				args = append(args, element(x))
			} else {
				args = append(args, w.at(x, n.of(shapeOf(x))))
			}
		}
		if w.Nodes[r].Op == ir.OpBroadcast {
			return args[0]
		}
		return w.pointwise(r, args)
	}
	w.loop(n, "%s = %s", w.at(r, n.of(n)).text, element(r).text)
}

// move writes a node that only copies elements, and reports whether r is one.
func (w *writer) move(r ir.Ref) bool {
	in, x := w.Instr(r), w.Operands(r)
	shape, from := in.Type.Shape, w.Type(x[0]).Shape
	assign := func(n nest, to string, source ir.Ref, at string) {
		w.loop(n, "%s = %s", w.at(r, to).text, w.at(source, at).text)
	}
	window := func(n nest, whole, start, step []int) string {
		first, strides := 0, stridesIn(whole, len(whole))
		for axis := range strides {
			first, strides[axis] = first+start[axis]*strides[axis], strides[axis]*step[axis]
		}
		return n.offset(first, strides)
	}
	switch n := nest(shape); in.Op {
	case ir.OpReshape, ir.OpBlock:
		n = nest{in.Type.Size()}
		assign(n, n.of(n), x[0], n.offset(in.N*n[0], []int{1}))
	case ir.OpTranspose:
		assign(n, n.of(n), x[0], n.offset(0, array.Permute(stridesIn(from, len(from)), in.Params.Axes)))
	case ir.OpSlice:
		assign(n, n.of(n), x[0], window(n, from, in.Params.Start, in.Params.Step))
	case ir.OpPad:
		n = from
		assign(n, window(n, shape, in.Params.Start, in.Params.Step), x[0], n.of(n))
	case ir.OpConcat:
		strides := stridesIn(shape, len(shape))
		for i, source := range x {
			n = w.Type(source).Shape
			assign(n, n.offset(in.Params.Start[i]*strides[in.Params.Axes[0]], strides), source, n.of(n))
		}
	case ir.OpAssemble:
		n = nest{array.Count(from)}
		for i, source := range x {
			assign(n, n.offset(in.Params.Start[i]*n[0], []int{1}), source, n.of(n))
		}
	case ir.OpGather:
		n = nest{w.Type(x[1]).Size(), array.Count(from[1:])}
		assign(n, n.of(n), x[0], w.indexed(n, x[1]))
	default:
		return false
	}
	return true
}

// indexed is the offset of element i1 of the row that the i0-th index names.
func (w *writer) indexed(n nest, indices ir.Ref) string {
	row := "int(" + w.at(indices, n.offset(0, []int{1, 0})).text + ")"
	if n[1] == 1 {
		return row
	}
	return fmt.Sprintf("%d*%s+i1", n[1], row)
}

// reduce writes a node that combines elements.
func (w *writer) reduce(r ir.Ref) {
	in, x := w.Instr(r), w.Operands(r)
	from, dtype := w.Type(x[0]).Shape, w.Type(x[0]).DType
	n := nest(from)
	source := w.at(x[0], n.of(n))
	switch in.Op {
	case ir.OpScatter:
		n = nest{w.Type(x[1]).Size(), array.Count(in.Type.Shape[1:])}
		w.loop(n, "%s += %s", w.at(r, w.indexed(n, x[1])).text, w.at(x[0], n.of(n)).text)
		return
	case ir.OpMatMul:
		w.multiply(r)
		return
	case ir.OpCumSum:
		axis, here := in.Params.Axes[0], w.at(r, n.of(n)).text
		if from[axis] == 1 {
			w.loop(n, "%s = %s", here, source.text)
			return
		}
		before := w.at(r, n.offset(-array.Count(from[axis+1:]), stridesIn(from, len(from)))).text
		w.loop(n, "%s = %s\nif i%d > 0 {\n%[1]s += %[4]s\n}", here, source.text, axis, before)
		return
	}
	if in.Params == nil { // it has no axes to reduce
		w.refuse(r, dtype)
	}
	kept, firsts := slices.Clone(from), []string{}
	for _, axis := range in.Params.Axes {
		if kept[axis] = 1; from[axis] != 1 {
			firsts = append(firsts, fmt.Sprintf("i%d == 0", axis))
		}
	}
	target, first := w.at(r, n.of(kept)), cmp.Or(strings.Join(firsts, " && "), "true")
	switch greatest := in.Op == ir.OpReduceMax || in.Op == ir.OpArgMax; {
	case in.Op == ir.OpSum:
		w.loop(n, "%s += %s", target.text, source.text)
	case in.Op == ir.OpReduceMax || in.Op == ir.OpReduceMin:
		both := w.call(map[bool]string{true: "max", false: "min"}[greatest], target, source)
		if dtype == array.Bool {
			both = binary(target, map[bool]token.Token{true: token.LOR, false: token.LAND}[greatest], source)
		}
		w.loop(n, "if %s {\n%s = %s\n} else {\n%[2]s = %[4]s\n}", first, target.text, source.text, both.text)
	case (in.Op == ir.OpArgMax || in.Op == ir.OpArgMin) && dtype == array.Float64:
		axis, strides := in.Params.Axes[0], stridesIn(from, len(from))
		stride := strides[axis]
		strides[axis] = 0
		best := w.at(x[0], fmt.Sprintf("%s+%d*int(%s)", n.offset(0, strides), stride, target.text)).text
		better := map[bool]string{true: ">", false: "<"}[greatest]
		w.loop(n, "if %s %s %s || math.IsNaN(%[1]s) && !math.IsNaN(%[3]s) {\n%s = int64(%s)\n}",
			source.text, better, best, target.text, n.offset(0, slices.Insert(make([]int, axis), axis, 1)))
	default:
		w.refuse(r, dtype)
	}
}

func (w *writer) multiply(r ir.Ref) {
	in, x := w.Instr(r), w.Operands(r)
	rank := in.Type.Rank()
	rows, columns, inner := in.Type.Shape[rank-2], in.Type.Shape[rank-1], w.Type(x[0]).Shape[rank-1-in.N&1]
	n := nest{array.Count(in.Type.Shape[:rank-2]), rows, inner, columns}
	left, right := []int{rows * inner, inner, 1, 0}, []int{inner * columns, 0, columns, 1}
	if in.N&1 != 0 {
		left[1], left[2] = 1, rows
	}
	if in.N&2 != 0 {
		right[2], right[3] = 1, inner
	}
	w.loop(n, "%s += %s * %s", w.at(r, n.offset(0, []int{rows * columns, columns, 0, 1})).text,
		w.at(x[0], n.offset(0, left)).text, w.at(x[1], n.offset(0, right)).text)
}
