package ir

import "slices"

// expandSeveral returns the series of a tuple, which only holds those of its results.
func (e *Expansion) expandSeveral(in Instr, x []*Series, y Value, family *[]*Jet) *Series {
	s, rules := Constant(y), table[in.Op].Several
	if table[in.Op].Flat || !slices.ContainsFunc(x, (*Series).Moves) {
		return s
	}
	in.Mark, s.last = Mark{}, 1
	for _, v := range in.unpack(y) {
		s.results = append(s.results, Constant(v))
	}
	var inlined *inlinedSeries
	for i, result := range s.results {
		if !result.like.DType.Inexact() || result.like.Size() == 0 {
			continue
		}
		j := &Jet{Expansion: e, Instr: in, X: x, Y: result, Results: s.results, result: i, family: family}
		result.next = func(k int) Value {
			var rule recurrence
			if rules.Series != nil && (!table[in.Op].Kink || !e.TwoSided) {
				rule = rules.Series(j, i)
			}
			switch {
			case rule != nil:
			case rules.Lower == nil:
				rule = byFormula(j)
			default:
				if inlined == nil {
					inlined = j.inline()
				}
				rule = func(k int) Value { return inlined.at(i, k) }
			}
			result.next = rule
			return rule(k)
		}
	}
	e.did(e.Order)
	return s
}

// An inlinedSeries is the series of every node of an operation's lowered form.
type inlinedSeries struct {
	nodes   []*Series
	outputs []Ref
	order   int // up to which all are worked out
}

func (j *Jet) inline() *inlinedSeries {
	u := j.use()
	types := TypesOf(u.X)
	p := ProgramOf(types, func(x []Value) []Value {
		lowered := &Use{Instr: j.Instr, X: x}
		for i, v := range u.X {
			if steers(v) && AllConcrete(u.X[i:i+1]) {
				x[i] = v
			}
		}
		return table[j.Op].Several.Lower(lowered)
	}).Inlined()
	return &inlinedSeries{nodes: j.runAll(p, j.X...), outputs: p.Outputs}
}

// at returns a coefficient of an output. Asking in the order of the program keeps the recursion shallow.
func (s *inlinedSeries) at(output, k int) Value {
	for ; s.order < k; s.order++ {
		for _, node := range s.nodes {
			node.At(s.order + 1)
		}
	}
	return s.nodes[s.outputs[output]].At(k)
}

// resultFormula is formula for one result of several. The program takes the operands, the results, and the slopes.
func (j *Jet) resultFormula(inputs []*Series) *Program {
	return programOf(func(v []Value) Value {
		n, m := len(j.X), len(j.Results)
		u := &Use{Instr: j.Instr, X: v[:n:n], Results: v[n : n+m : n+m]}
		return table[j.Op].Several.JVP(u, j.slopes(v[n+m:]))[j.result]
	}, inputs...)
}
