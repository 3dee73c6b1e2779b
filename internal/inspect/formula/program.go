package formula

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/ir"
)

const (
	maxNodes = 5000
	// An input or constant of at most fewInputs elements is written element by
	// element, and so is what is made of such, up to fewElements.
	fewInputs   = 4
	fewElements = 64
	// A formula longer than longSize gives names to its parts.
	longSize = 90
)

// A value is a node's elements, or if those are not known the tensor as a whole.
type value struct {
	elements []*expr
	whole    *expr
	shape    []int
}

type translator struct {
	*algebra
	*naming.Program
	values     []value
	conditions []*expr
	constants  int
}

// Program returns p's outputs, and the conditions under which they hold.
func Program(p *naming.Program) string {
	p = p.As(p.Inlined())
	if len(p.Nodes) > maxNodes {
		panic(fault.New("LaTeX: the program has %d nodes, and a formula can have %d", len(p.Nodes), maxNodes).Advise("Trace a smaller function."))
	}
	t := &translator{algebra: newAlgebra(), Program: p}
	for r := range ir.Ref(len(p.Nodes)) {
		host.Poll()
		t.values = append(t.values, t.node(r))
	}
	var outputs []*expr
	for _, r := range p.Outputs {
		outputs = append(outputs, t.tidy(t.exactly(t.values[r])))
	}
	for i, c := range t.conditions {
		t.conditions[i] = t.tidy(c)
	}
	return t.layOut(outputs, t.conditions)
}

func (t *translator) node(r ir.Ref) value {
	in, v := t.Instr(r), value{shape: t.Type(r).Shape}
	var x []value
	for _, operand := range t.Reads(r) {
		x = append(x, t.values[operand])
	}
	switch size := in.Type.Size(); {
	case in.Op == ir.OpInput && (size <= fewInputs || t.Leaf(r).Elements != nil):
		for i := range size {
			v.elements = append(v.elements, t.symbol(variable(t.Leaf(r).Element(v.shape, i))))
		}
	case in.Op == ir.OpInput:
		v.whole = t.symbol(variable(t.Leaf(r).Name), v.shape...)
	case in.Op == ir.OpConst && (size <= fewInputs || size <= fewElements && isPattern(t.Const(r))):
		for _, z := range t.Const(r).Array().Complex128s() {
			v.elements = append(v.elements, t.add(t.literal(real(z)), t.mul(t.literal(imag(z)), t.intern(expr{form: form{text: `\mathrm{i}`}}))))
		}
	case in.Op == ir.OpConst:
		t.constants++
		v.whole = t.symbol(fmt.Sprintf(`\mathrm{C}_{%d}`, t.constants), v.shape...)
	case t.HasResults(r): // it is written with each of its results
	case in.Op == ir.OpGuard:
		c := t.exactly(x[0])
		if in.N == 0 {
			c = t.not(c)
		}
		if !slices.Contains(t.conditions, c) {
			t.conditions = append(t.conditions, c)
		}
	default:
		if size <= fewElements && !slices.ContainsFunc(x, func(v value) bool { return v.whole != nil }) {
			v.elements = t.byElements(r, x)
		}
		if len(v.elements) < size {
			v.whole = t.asWhole(r, x)
		}
	}
	if v.whole != nil && len(v.shape) == 0 {
		v.elements, v.whole = []*expr{v.whole}, nil
	}
	return v
}

// isPattern reports whether a constant is made of at most two numbers, as a seed or a mask is.
func isPattern(v ir.Value) bool {
	return !v.IsComplex() && len(slices.Compact(slices.Sorted(slices.Values(v.Array().Float64s())))) <= 2
}

// pointwise returns the expr of an operation that works element by element, or nil for any other.
func (t *translator) pointwise(r ir.Ref) func(x ...*expr) *expr {
	switch in := t.Instr(r); {
	case in.Op == ir.OpConvert:
		return func(x ...*expr) *expr { return t.convert(x[0], t.Type(t.Operands(r)[0]).DType, in.Type.DType) }
	case in.Op == ir.OpBroadcast || in.Op == ir.OpMove:
		return func(x ...*expr) *expr { return x[0] }
	case t.onlyKeepsOutNaN(r):
		return func(...*expr) *expr { return t.literal(1) }
	case in.Op.Entry().Elementwise() || in.Op == ir.OpSumProducts || in.Op == ir.OpStopGrad || in.Op == ir.OpCheckIndex:
		return func(x ...*expr) *expr { return t.elementwise(in.Op, x...) }
	}
	return nil
}

// onlyKeepsOutNaN reports whether a node says that an operand of max or min does not lose. The loser's share is 0
// anyway, so algebra has no use for it. In a reduction it is the share itself.
func (t *translator) onlyKeepsOutNaN(r ir.Ref) bool {
	if t.Nodes[r].Op != ir.OpNot {
		return false
	}
	less := t.Operands(r)[0]
	return t.Nodes[less].Op == ir.OpLess && t.Mark(less).Derived && !t.Has(ir.OpReduceMax) && !t.Has(ir.OpReduceMin)
}

// byElements returns nil for an operation that it cannot take apart.
func (t *translator) byElements(r ir.Ref, x []value) (elements []*expr) {
	in := t.Instr(r)
	if f := t.pointwise(r); f != nil {
		args := make([][]*expr, in.Type.Size())
		for _, v := range x {
			for i, from := range ir.Iota(len(v.elements)).Reshape(v.shape...).Broadcast(in.Type.Shape...).Array().Data.([]int64) {
				args[i] = append(args[i], v.elements[from])
			}
		}
		for _, x := range args {
			elements = append(elements, f(x...))
		}
		return elements
	}
	terms, zeros := make([][]part, in.Type.Size()), make([]ir.Value, len(x))
	for i, v := range x {
		zeros[i] = ir.Zeros(ir.Type{Shape: v.shape})
	}
	// A linear operation shows what it does when it is run on a 1 among zeros.
	unit := func(i, at int) ir.Value { return ir.Assemble(x[i].shape, []int{at}, []ir.Value{ir.Float(1)}) }
	spread := func(e *expr, args ...ir.Value) {
		for k, weight := range in.Apply(args...).Array().Float64s() {
			if weight != 0 {
				terms[k] = append(terms[k], part{e, weight})
			}
		}
	}
	switch indexed := in.Op == ir.OpGather || in.Op == ir.OpScatter; {
	case in.Op == ir.OpMatMul:
		for i, left := range x[0].elements {
			for j, right := range x[1].elements {
				spread(t.mul(left, right), unit(0, i), unit(1, j))
			}
		}
	case indexed && t.Nodes[t.Operands(r)[1]].Op == ir.OpConst:
		for i, e := range x[0].elements {
			spread(e, unit(0, i), t.Const(t.Operands(r)[1]))
		}
	case in.Op.Entry().Moves || in.Op == ir.OpBlock || in.Op == ir.OpCumSum:
		for i, v := range x {
			for at, e := range v.elements {
				spread(e, slices.Replace(slices.Clone(zeros), i, i+1, unit(i, at))...)
			}
		}
	case in.Op == ir.OpNorm && in.Type.Rank() == 0:
		for _, e := range x[0].elements {
			terms[0] = append(terms[0], part{t.power(e, 2), 1})
		}
		return []*expr{t.power(t.sum(terms[0]...), 0.5)}
	default:
		return nil
	}
	for _, of := range terms {
		elements = append(elements, t.sum(of...))
	}
	return elements
}

func joined(numbers []int, separator string) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", separator)
}

// loosely returns v as one expr, whose shape may be any that broadcasts to v's.
func (t *translator) loosely(v value) *expr {
	switch {
	case v.whole != nil:
		return v.whole
	case len(v.elements) == 0:
		return t.symbol(`[\,]`, v.shape...)
	case !slices.ContainsFunc(v.elements, func(e *expr) bool { return e != v.elements[0] }):
		return v.elements[0]
	}
	return t.matrix(v.shape, v.elements)
}

// matrix writes a vector as a column, and a tensor as a column of its slices.
func (t *translator) matrix(shape []int, elements []*expr) *expr {
	row := "%s"
	switch {
	case len(shape) == 2:
		row += strings.Repeat(" & %s", shape[1]-1)
	case len(shape) > 2:
		var inner []*expr
		for slice := range slices.Chunk(elements, len(elements)/shape[0]) {
			inner = append(inner, t.matrix(shape[1:], slice))
		}
		elements = inner
	}
	return t.call(form{text: `\begin{bmatrix} ` + row + strings.Repeat(` \\ `+row, shape[0]-1) + ` \end{bmatrix}`}, shape, elements...)
}

// exactly is loosely with the shape of v.
func (t *translator) exactly(v value) *expr {
	e := t.loosely(v)
	switch {
	case slices.Equal(e.shape, v.shape):
		return e
	case v.whole == nil:
		return t.matrix(v.shape, v.elements)
	}
	return t.mul(e, t.symbol(`\mathbf{1}_{`+joined(v.shape, ` \times `)+"}", v.shape...))
}

func (t *translator) asWhole(r ir.Ref, values []value) *expr {
	in, x := t.Instr(r), make([]*expr, len(values))
	f := t.pointwise(r)
	for i, v := range values {
		if x[i] = t.loosely(v); f == nil {
			x[i] = t.exactly(v)
		}
	}
	shape, from := in.Type.Shape, values[0].shape
	transposed := func(e *expr) *expr {
		shape := slices.Clone(e.shape)
		slices.Reverse(shape[len(shape)-2:])
		return t.call(form{`%s^{\top}`, postfix}, shape, e)
	}
	below, how := "", formOf(in.Op)
	switch in.Op {
	case ir.OpResult:
		how, below = formOf(t.Operation(r)), fmt.Sprint(in.N)
	case ir.OpBlock:
		index := strings.Trim(naming.Index(from, in.N), "[]")
		if len(shape) > 0 {
			index = fmt.Sprint(in.N)
		}
		if x[0].kind == symbol && !strings.Contains(x[0].form.text, "_") {
			return t.symbol(x[0].form.text+"_{"+index+"}", shape...)
		}
		return t.call(form{"{%s}_{" + index + "}", postfix}, shape, x...)
	case ir.OpAssemble:
		if values[0].whole == nil && len(from) == 0 && in.Type.Size() <= maxNodes {
			elements := slices.Repeat([]*expr{t.zero}, in.Type.Size())
			for i, at := range in.Params.Start {
				elements[at] = x[i]
			}
			return t.matrix(shape, elements)
		}
		below = joined(in.Params.Start, ",")
	case ir.OpMatMul:
		for i := range x {
			if in.N>>i&1 != 0 {
				x[i] = transposed(x[i])
			}
		}
		how = form{`%s %s`, infix}
	case ir.OpTranspose:
		if len(shape) == 2 {
			return transposed(x[0])
		}
		below = joined(in.Params.Axes, ",")
	case ir.OpSolve, ir.OpSolveTriangular:
		if in.Transposes() {
			x[0] = transposed(x[0])
		}
		how = named("solve")
	case ir.OpReshape:
		// A vector is a column.
		if len(from)+len(shape) == 3 && from[0] == shape[0] && len(from)*len(shape) == 2 {
			return t.call(form{"{%s}", postfix}, shape, x...)
		}
		below = joined(shape, ` \times `)
	case ir.OpSlice, ir.OpPad:
		below = fmt.Sprintf(`%s \text{ from } %s \text{ by } %s`, joined(shape, ` \times `), joined(in.Params.Start, ","), joined(in.Params.Step, ","))
	default:
		if f != nil {
			return f(x...)
		}
		if in.Params != nil && in.Params.Axes != nil && len(shape) > 0 {
			below = `\text{axis } ` + joined(in.Params.Axes, ",")
		}
	}
	if below != "" {
		how.text += "_{" + below + "}"
	}
	return t.call(how, shape, x...)
}

// layOut writes the outputs, then their conditions, then the parts that have names.
func (a *algebra) layOut(outputs, conditions []*expr) string {
	w := writer{a, map[*expr]string{}}
	parts := w.nameParts(slices.Concat(outputs, conditions))
	var lines, holds []string
	for _, c := range conditions {
		holds = append(holds, w.write(c))
	}
	condition := ""
	if len(holds) > 0 {
		condition = `\quad \text{if } ` + strings.Join(holds, `,\; `)
	}
	if len(outputs) == 1 && len(parts) == 0 {
		return strings.TrimSpace(w.write(outputs[0]) + " " + condition)
	}
	for _, e := range parts {
		lines = append(lines, w.names[e]+" &= "+w.define(e))
	}
	for i, e := range outputs {
		name := `\mathrm{result}`
		if len(outputs) > 1 {
			name += fmt.Sprintf("_{%d}", i)
		}
		lines = append(lines, name+" &= "+w.write(e))
	}
	if condition != "" {
		lines = append(lines, "&"+condition)
	}
	return `\begin{aligned} ` + strings.Join(lines, ` \\ `) + ` \end{aligned}`
}

// nameParts names, in a long formula, what is used more than once and what is long itself.
func (w writer) nameParts(roots []*expr) (named []*expr) {
	uses := map[*expr]int{}
	var order []*expr
	var visit func(e *expr)
	visit = func(e *expr) {
		if uses[e]++; uses[e] == 1 {
			for _, p := range e.parts {
				visit(p.expr)
			}
			order = append(order, e)
		}
	}
	long := false
	for _, e := range roots {
		visit(e)
		long = long || e.size > longSize*max(1, min(array.Count(e.shape), len(e.parts)))
	}
	sizes := map[*expr]int{}
	for _, e := range order {
		for _, p := range e.parts {
			sizes[e] += 1 + sizes[p.expr]
		}
		if long && !slices.Contains(roots, e) && (uses[e] > 1 && sizes[e] > 2 || sizes[e] > longSize/3) {
			named, sizes[e] = append(named, e), 0
			w.names[e] = fmt.Sprintf(`\mathrm{u}_{%d}`, len(named))
		}
	}
	return named
}
