package flat

import (
	"slices"
	"sync/atomic"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Linear is the derivative of a Func in its moving inputs, made far sooner than a derived program.
// It takes each operation's partial derivatives from the op table, but knows no convention
// by which a zero absorbs a NaN. So where a product is not finite, ask the derived program.
type Linear struct {
	f *Func
	// cells has those of f, and then those of the partial derivatives, which code computes.
	cells []float64
	code  []operation
	terms []term
	// changes has a tangent or a cotangent for each cell of f.
	changes []float64
	pulled  bool
}

// A term says that the change of a cell is the sum of those of two others, each times the number in a further cell.
type term struct{ to, a, b, slopeA, slopeB cell }

// Linear returns the derivative of f, or nil if f is no list of scalar operations.
func (f *Func) Linear() *Linear {
	if f.plan != nil {
		return nil
	}
	l := &Linear{f: f, changes: make([]float64, len(f.cells))}
	l.cells = append(make([]float64, len(f.cells), len(f.cells)+len(f.moving)+1), 1)
	l.terms = make([]term, 0, len(f.moving))
	one, active := cell(len(f.cells)), make([]bool, len(f.cells))
	for i := range f.movingInputs {
		active[firstInput+i] = true
	}
	for _, o := range f.moving {
		t, count := term{to: o.to}, 0
		for i, operand := range []cell{o.a, o.b, o.c}[:o.op.Entry().Arity] {
			if !active[operand] {
				continue
			}
			slope, has := l.partial(o, i)
			if !has {
				continue
			}
			if count++; count == 3 {
				l.terms = append(l.terms, t)
				t = term{to: o.to, a: o.to, slopeA: one}
			}
			if count == 1 {
				t.a, t.slopeA = operand, slope
			} else {
				t.b, t.slopeB = operand, slope
			}
		}
		if count > 0 {
			active[o.to] = true
			l.terms = append(l.terms, t)
		}
	}
	return l
}

// partial adds the code for an operation's derivative in an operand, and returns the cell of that.
func (l *Linear) partial(o operation, operand int) (slope cell, has bool) {
	template := partialOf(o.op, operand)
	if len(template.outputs) == 0 {
		return 0, false
	}
	given := [...]cell{zero, o.a, o.b, o.c, o.to}
	if output := template.outputs[0]; int(output) < len(given) {
		return given[output], true
	}
	offset := cell(len(l.cells) - len(given))
	place := func(c cell) cell {
		if int(c) < len(given) {
			return given[c]
		}
		return c + offset
	}
	l.cells = append(l.cells, template.cells[len(given):]...)
	for _, t := range template.moving {
		l.code = append(l.code, operation{t.op, place(t.to), place(t.a), place(t.b), place(t.c)})
	}
	return place(template.outputs[0]), true
}

var partials [ir.MaxOps][3]atomic.Pointer[code]

// partialOf returns the code that gives an operation's derivative in an operand, from three operands and the result.
func partialOf(op ir.Op, operand int) *code {
	if known := partials[op][operand].Load(); known != nil {
		return known
	}
	p := ir.ProgramOf(make([]ir.Type, 4), func(x []ir.Value) []ir.Value {
		u := ir.Use{Instr: ir.Instr{Op: op}, X: x[:op.Entry().Arity], Y: x[3]}
		if op == ir.OpSelect {
			u.X[0] = ir.Lit(0).Less(x[0])
		}
		dx := slices.Repeat([]ir.Value{ir.Absent}, len(u.X))
		dx[operand] = ir.Float(1)
		if slope := u.Tangent(dx); slope.Present() {
			return []ir.Value{slope}
		}
		return nil
	})
	template, ok := write(p, len(p.Inputs), 1<<10)
	if !ok {
		panic("flat: the derivative of " + op.String() + " has no scalar form")
	}
	execute(template.fixed, template.cells)
	partials[op][operand].Store(&template)
	return &template
}

// Update moves the derivative to where f was last run.
func (l *Linear) Update() {
	copy(l.cells, l.f.cells)
	execute(l.code, l.cells)
}

// Push writes the change of the outputs for a change of the moving inputs.
func (l *Linear) Push(v, dst []float64) {
	x, d := l.cells, l.changes
	if l.pulled {
		clear(d) // what is not active must not change
		l.pulled = false
	}
	copy(d[firstInput:firstInput+l.f.movingInputs], v)
	for i := range l.terms {
		t := &l.terms[i]
		d[t.to] = x[t.slopeA]*d[t.a] + x[t.slopeB]*d[t.b]
	}
	for i := range dst {
		dst[i] = d[l.f.outputs[i]]
	}
}

// Pull is the transpose of Push.
func (l *Linear) Pull(w, dst []float64) {
	x, d := l.cells, l.changes
	clear(d)
	l.pulled = true
	for i, weight := range w {
		d[l.f.outputs[i]] += weight
	}
	for _, t := range slices.Backward(l.terms) {
		weight := d[t.to]
		d[t.to] = 0
		d[t.a] += x[t.slopeA] * weight
		d[t.b] += x[t.slopeB] * weight
	}
	copy(dst, d[firstInput:])
}
