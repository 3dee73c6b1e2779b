package solver

import (
	"slices"
	"sync"

	"github.com/nabla-go/nabla/internal/backend/run"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/method/linear"
	"github.com/nabla-go/nabla/internal/calculus/piece"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// An answer is one result of a solve.
type answer struct {
	numbers []float64
	// near computes the result from the arguments and parameters, rightly up to an order around the present ones.
	near func(n *nearby) ir.Value
	// doubt may be nil, and so may its result. It is told which arguments are traced.
	doubt func(order int, traced []bool) *doubt
}

// A nearby is what an answer's program is being made of.
type nearby struct {
	// args are symbolic where they were traced.
	args       []ir.Value
	parameters ir.Value
	order      int
	// ties are pairs of values whose derivatives must be equal, or else the result has none.
	ties []tie
}

type tie struct {
	a, b ir.Value
	err  *fault.Error
}

// A problem is a call of a solver, as a function of its traced arguments and its parameters, in one vector.
type problem struct {
	*session
	solve func(args [][]float64) []answer
	// args has the numbers of the first call, and traced says which of them may change.
	args   [][]float64
	traced []bool

	mu sync.Mutex
	// The first solution is kept, since one that is repeated may fail for want of a path.
	first, last *solution
}

type solution struct {
	x        []float64
	answers  []answer
	programs map[programKey]*run.Plan
	// finer is the same solution with shorter steps, if a doubt has asked for it.
	finer  *solution
	finest bool
}

type programKey struct {
	result *result
	pull   bool
}

// answer solves, and returns the results as vectors that depend on all that is traced.
func (s *session) answer(args []ir.Value, solve func(args [][]float64) []answer) []ir.Value {
	p := &problem{session: s, solve: solve}
	var inputs []ir.Value
	for _, v := range args {
		p.args = append(p.args, v.Array().Float64s())
		if p.traced = append(p.traced, v.Traced()); v.Traced() {
			inputs = append(inputs, v)
		}
	}
	answers := p.solveNow(p.args)
	s.over = true
	inputs = append(inputs, s.captured...)
	s.captured, s.places = nil, nil

	results := make([]ir.Value, len(answers))
	if len(inputs) == 0 {
		for i, a := range answers {
			results[i] = vector(a.numbers)
		}
		return results
	}
	x := piece.Vector(inputs)
	p.first = &solution{x: x.Array().Float64s(), answers: answers}
	for i, a := range answers {
		results[i] = ir.Solved(&result{problem: p, index: i, size: len(a.numbers)}, x)
	}
	return results
}

func (p *problem) solveNow(args [][]float64) []answer {
	defer p.start(p.op)()
	return p.solve(args)
}

// at returns the solution for some numbers, and makes them the session's.
func (p *problem) at(x []float64) *solution {
	args, rest := slices.Clone(p.args), x
	for i, traced := range p.traced {
		if traced {
			args[i], rest = rest[:len(args[i])], rest[len(args[i]):]
		}
	}
	if !slices.Equal(rest, p.parameters) {
		p.parameters = slices.Clone(rest)
		p.version++
	}
	for _, known := range []*solution{p.first, p.last} {
		if known != nil && slices.Equal(known.x, x) {
			return known
		}
	}
	p.last = &solution{x: slices.Clone(x), answers: p.solveNow(args)}
	return p.last
}

// A result is an ir.Smooth: one answer of a problem, or the jet of a result.
type result struct {
	*problem
	index, size int
	// of is the result whose jet of an order this is, or nil.
	of    *result
	order int
	jets  map[int]*result
}

// Results is ir.Smooth's.
func (r *result) Results() int { return r.size }

// Jet is ir.Smooth's.
func (r *result) Jet(order int) ir.Smooth {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.jets[order] == nil {
		if r.jets == nil {
			r.jets = map[int]*result{}
		}
		r.jets[order] = &result{problem: r.problem, index: r.index, size: (order + 1) * r.size, of: r, order: order}
	}
	return r.jets[order]
}

// Eval is ir.Smooth's.
func (r *result) Eval(x []float64) []float64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.at(x[:len(r.first.x)])
	if r.of == nil {
		return s.answers[r.index].numbers
	}
	return r.run(s, x, nil)
}

// Pull is ir.Smooth's.
func (r *result) Pull(x, w []float64) []float64 {
	if linear.Largest(w) == 0 {
		return make([]float64, len(x))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.run(r.at(x[:len(r.first.x)]), x, w)
}

// run returns the jet at x, or if w is not nil the gradient of its product with w.
func (r *result) run(s *solution, x, w []float64) []float64 {
	defer r.start("the derivative of " + r.op)()
	order := slices.Max(r.orders())
	if w != nil {
		order++
	}
	return r.confirmed(s, order, x, w)
}

// derivative is run for one solution.
func (r *result) derivative(s *solution, x, w []float64) []float64 {
	pull, inputs := w != nil, []ir.Value{vector(x)}
	if pull {
		inputs = []ir.Value{vector(w), inputs[0]}
	}
	key := programKey{r, pull}
	if s.programs[key] == nil {
		if s.programs == nil {
			s.programs = map[programKey]*run.Plan{}
		}
		var p *ir.Program
		if pull {
			p = productOf(r.program(s, 1), derive.Reverse, 1).Unchecked()
		} else {
			p = r.program(s, 0)
		}
		s.programs[key] = run.NewPlan(p)
	}
	return s.programs[key].Apply(inputs)[0].Array().Float64s()
}

// program returns one that agrees with the result near a solution, up to an order.
func (r *result) program(s *solution, order int) *ir.Program {
	if r.of != nil {
		return derive.Jet(r.of.program(s, order+r.order), []bool{true}, r.order)
	}
	if r.untraceable != nil {
		panic(r.untraceable)
	}
	n := &nearby{order: order}
	p := programOf([]int{len(s.x)}, func(in []ir.Value) []ir.Value {
		at := 0
		for i, numbers := range r.args {
			if !r.traced[i] {
				n.args = append(n.args, vector(numbers))
				continue
			}
			n.args = append(n.args, part(in[0], at, len(numbers)))
			at += len(numbers)
		}
		n.parameters = part(in[0], at, len(s.x)-at)
		outputs := []ir.Value{s.answers[r.index].near(n)}
		for _, t := range n.ties {
			outputs = append(outputs, piece.Vector([]ir.Value{t.a, t.b}))
		}
		return outputs
	}).Unchecked()
	if len(n.ties) == 0 {
		return p
	}
	checkTies(p, n.ties, s.x)
	p.Outputs = p.Outputs[:1]
	return p.Unchecked()
}

// checkTies compares derivatives along one irregular direction. The outputs of p after the first are the ties.
func checkTies(p *ir.Program, ties []tie, x []float64) {
	pairs := *p
	pairs.Outputs = p.Outputs[1:]
	tangent := derive.Jet(pairs.Unchecked(), []bool{true}, 1)
	for i, v := range replay(tangent, vector(slices.Concat(x, linear.Irregular(len(x))))) {
		changes := v.Array().Float64s()[2:]
		if linear.Largest([]float64{changes[0] - changes[1]}) > 1e-6*linear.Largest(changes) {
			panic(ties[i].err)
		}
	}
}
