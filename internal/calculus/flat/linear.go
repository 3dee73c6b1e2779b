package flat

import (
	"math"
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
	code  schedule
	edges []edge
	one   cell // holds that number
	// changes has a tangent or a cotangent for each cell of f.
	changes  []float64
	jacobian *jacobian
}

// An edge says that a result changes with an operand at the rate that is in a further cell.
type edge struct{ result, operand, slope cell }

// Linear returns the derivative of f, or nil if f is no list of scalar operations.
func (f *Func) Linear() *Linear {
	if f.plan != nil {
		return nil
	}
	l := &Linear{f: f, edges: make([]edge, 0, 2*len(f.moving))}
	active := make([]bool, len(f.cells))
	for i := range f.movingInputs {
		active[firstInput+i] = true
	}
	w := partialWriter{size: cell(len(f.cells)), code: make([]operation, 0, len(f.moving)/2)}
	for i := range f.moving {
		o := &f.moving[i]
		rules := partialsOf(o.op)
		given := [...]cell{zero, o.a, o.b, o.c, o.to}
		for k := range rules {
			rule := &rules[k]
			if operand := given[rule.operand]; active[operand] {
				active[o.to] = true
				l.edges = append(l.edges, edge{o.to, operand, w.slope(rule, &given)})
			}
		}
	}
	l.one = w.constant(1)
	l.code, l.cells = sorted(w.code, int(w.size)), make([]float64, w.size)
	for _, s := range w.shared {
		l.cells[s.cell] = s.number
	}
	return l
}

// A partial is the code of an operation's derivative in one operand.
type partial struct {
	code
	// operand is its place among the given cells.
	operand int
}

// givenCells are the first of a partial's: 0, three operands and the result.
type givenCells = [5]cell

// A partialWriter adds cells and code for partial derivatives.
type partialWriter struct {
	size   cell
	code   []operation
	shared []constant
	places []cell // of the partial at hand
}

type constant struct {
	number float64
	cell   cell
}

// slope adds the code of a partial derivative, and returns the cell of that.
func (w *partialWriter) slope(p *partial, given *givenCells) cell {
	output := p.outputs[0]
	switch {
	case int(output) < len(given):
		return given[output]
	case len(p.moving) == 0:
		return w.constant(p.cells[output])
	}
	w.places = append(w.places[:0], given[:]...)
	for range p.cells[len(given):] {
		w.places = append(w.places, -1)
	}
	place := func(c cell) cell {
		if w.places[c] < 0 {
			w.places[c] = w.constant(p.cells[c])
		}
		return w.places[c]
	}
	for _, o := range p.moving {
		w.places[o.to] = w.size
		w.size++
		w.code = append(w.code, operation{o.op, w.places[o.to], place(o.a), place(o.b), place(o.c)})
	}
	return place(output)
}

// constant returns the cell of a number. The op table has only a few.
func (w *partialWriter) constant(x float64) cell {
	for _, known := range w.shared {
		if math.Float64bits(known.number) == math.Float64bits(x) {
			return known.cell
		}
	}
	w.shared = append(w.shared, constant{x, w.size})
	w.size++
	return w.size - 1
}

var partials [ir.MaxOps]atomic.Pointer[[]partial]

// partialsOf returns those of an operation that are not absent.
func partialsOf(op ir.Op) []partial {
	if known := partials[op].Load(); known != nil {
		return *known
	}
	return derivePartials(op)
}

func derivePartials(op ir.Op) (all []partial) {
	for operand := range op.Entry().Arity {
		p := ir.ProgramOf(make([]ir.Type, 4), func(x []ir.Value) []ir.Value {
			u := ir.Use{Instr: ir.Instr{Op: op}, X: x[:op.Entry().Arity], Y: x[3]}
			if op == ir.OpSelect {
				u.X[0] = ir.Lit(0).Less(x[0])
			}
			dx := slices.Repeat([]ir.Value{ir.Absent}, len(u.X))
			// A condition has no tangent.
			if u.X[operand].DType().Inexact() {
				dx[operand] = ir.Float(1)
			}
			if slope := u.Tangent(dx); slope.Present() {
				return []ir.Value{slope}
			}
			return nil
		})
		template, ok := write(p, len(p.Inputs), 1<<10)
		if !ok {
			panic("flat: the derivative of " + op.String() + " has no scalar form")
		}
		if len(template.outputs) > 0 {
			execute(template.fixed, template.cells)
			all = append(all, partial{template, firstInput + operand})
		}
	}
	partials[op].Store(&all)
	return all
}

// Update moves the derivative to where f was last run.
func (l *Linear) Update() {
	copy(l.cells, l.f.cells)
	l.code.run(l.cells)
}

// still returns the changes, all 0.
func (l *Linear) still() []float64 {
	if l.changes == nil {
		l.changes = make([]float64, len(l.f.cells))
	}
	clear(l.changes)
	return l.changes
}

// Push writes the change of the outputs for a change of the moving inputs.
func (l *Linear) Push(v, dst []float64) {
	x, d := l.cells, l.still()
	copy(d[firstInput:firstInput+l.f.movingInputs], v)
	for _, e := range l.edges {
		d[e.result] += x[e.slope] * d[e.operand]
	}
	for i := range dst {
		dst[i] = d[l.f.outputs[i]]
	}
}

// Pull is the transpose of Push.
func (l *Linear) Pull(w, dst []float64) {
	d := l.still()
	for i, weight := range w {
		d[l.f.outputs[i]] += weight
	}
	pullAlong(l.edges, l.cells, d)
	copy(dst, d[firstInput:])
}

func pullAlong(edges []edge, x, d []float64) {
	for i := len(edges) - 1; i >= 0; i-- {
		e := &edges[i]
		d[e.operand] += x[e.slope] * d[e.result]
	}
}
