// Package derive transforms programs: it linearises, transposes and batches
// them by the rules of the op table.
package derive

import (
	"slices"
	"sync/atomic"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Mode is a direction of differentiation.
type Mode uint8

// The modes.
const (
	Forward Mode = iota
	Reverse
)

// A Linear is the derivative of a program, as a map from seeds to derivatives:
// in Forward mode from the inputs' tangents to the outputs', and in Reverse mode
// from the outputs' cotangents to the inputs'. It holds none of that program's
// numbers, and repeats none of its work.
type Linear struct {
	// Program takes the values of Residuals and then the seeds, and gives the derivatives that are present.
	Program *ir.Program
	// Residuals are the nodes of the original program that the derivative reads.
	Residuals []ir.Ref
	// Seeded says which inputs or outputs have a seed, and Present which outputs or inputs have a derivative.
	Seeded, Present []bool
	// Kept is where a runner keeps what it has made of Program, for as long as the derivative is cached.
	Kept atomic.Value
}

// Of returns the derivative of p between its active inputs and outputs. Each
// list may stop early. What is not real or complex is never active.
func Of(p *ir.Program, mode Mode, inputs, outputs []bool) *Linear {
	r := request{p, mode, activeOf(p, p.Inputs, inputs), activeOf(p, p.Outputs, outputs), constancyOf(p)}
	if p.Particular() {
		return r.build() // a custom rule, for one, is traced for one call, with that call's numbers
	}
	return derivatives.get(r)
}

// All returns a list that makes n inputs or outputs active.
func All(n int) []bool { return slices.Repeat([]bool{true}, n) }

// Given returns a list that makes active what has a seed.
func Given(seeds []ir.Value) []bool {
	given := make([]bool, len(seeds))
	for i, v := range seeds {
		given[i] = v.Present()
	}
	return given
}

func activeOf(p *ir.Program, refs []ir.Ref, asked []bool) []bool {
	active := make([]bool, len(refs))
	for i, is := range asked {
		active[i] = is && p.Type(refs[i]).DType.Inexact()
	}
	return active
}

// Replay returns a derivative, or Absent, for each output or input. It ignores the seeds that are not Seeded.
// It applies one operation at a time, as a rule must. On numbers, run.Linear is the quicker.
func (l *Linear) Replay(residuals, seeds []ir.Value) []ir.Value {
	values := l.Program.Replay(l.Inputs(residuals, seeds))
	return l.Spread(values.At(l.Program.Outputs))
}

// Inputs returns what the program takes.
func (l *Linear) Inputs(residuals, seeds []ir.Value) []ir.Value {
	inputs := append(make([]ir.Value, 0, len(residuals)+len(seeds)), residuals...)
	for i, v := range seeds {
		if l.Seeded[i] {
			inputs = append(inputs, v)
		}
	}
	return inputs
}

// Spread puts Absent between what the program gives.
func (l *Linear) Spread(results []ir.Value) []ir.Value {
	if len(results) == len(l.Present) {
		return results
	}
	all := slices.Repeat([]ir.Value{ir.Absent}, len(l.Present))
	for i, present := range l.Present {
		if present {
			all[i], results = results[0], results[1:]
		}
	}
	return all
}

type request struct {
	program         *ir.Program
	mode            Mode
	inputs, outputs []bool
	constancy       constancy
}

func (r request) build() *Linear {
	p, b := r.program, ir.Extend(r.program)
	seeds, seeded := newSeeds(b, p.Inputs, r.inputs), r.inputs
	results := r.linearise(b, seeds)
	if r.mode == Reverse {
		end, tangents := ir.Ref(len(b.Nodes)), seeds
		seeds, seeded = newSeeds(b, p.Outputs, r.outputs), r.outputs
		results = transpose(b, ir.Ref(len(p.Nodes)), end, tangents, results, seeds)
	}
	var seedRefs []ir.Ref
	for _, v := range present(seeds) {
		seedRefs = append(seedRefs, v.Ref())
	}
	rest, residuals := b.Finish(present(results)).Cut(ir.Ref(len(p.Nodes)), seedRefs)
	return &Linear{Program: rest, Residuals: residuals, Seeded: seeded, Present: Given(results)}
}

func newSeeds(b *ir.Builder, like []ir.Ref, active []bool) []ir.Value {
	seeds := make([]ir.Value, len(like))
	for i, r := range like {
		if seeds[i] = ir.Absent; active[i] {
			seeds[i] = b.Input(b.Type(r))
		}
	}
	return seeds
}

func present(values []ir.Value) []ir.Value {
	return slices.DeleteFunc(slices.Clone(values), func(v ir.Value) bool { return !v.Present() })
}

// none stands for no node.
const none ir.Ref = -1

// linearise adds to b, which extends the program, the tangents of the active outputs.
func (r request) linearise(b *ir.Builder, seeds []ir.Value) []ir.Value {
	p, active, mode := r.program, r.outputs, r.mode
	motion := newMotion(p, r.constancy, r.inputs, b.Value)
	tangents := slices.Repeat([]ir.Ref{none}, len(p.Nodes))
	set := func(r ir.Ref, v ir.Value) {
		if v.Present() {
			tangents[r] = b.Lift(v)
		}
	}
	for i, r := range p.Inputs {
		set(r, seeds[i])
	}
	wanted := *p
	wanted.Outputs = nil
	for i, r := range p.Outputs {
		if active[i] {
			wanted.Outputs = append(wanted.Outputs, r)
		}
	}
	moves := func(x ir.Ref) bool { return tangents[x] != none }
	var u ir.Use
	var dx []ir.Value
	several := map[ir.Ref][]ir.Value{} // the tangents of the results in each tuple
	for i, needed := range wanted.Needed() {
		ir.Pace(i)
		r := ir.Ref(i)
		if p.Nodes[r].Op == ir.OpResult {
			if all := several[p.Operands(r)[0]]; all != nil && p.Type(r).DType.Inexact() {
				set(r, all[p.Instr(r).N])
			}
			continue
		}
		if needed {
			motion.revise(r)
		}
		if !needed || !slices.ContainsFunc(p.Operands(r), moves) {
			continue
		}
		dx = dx[:0]
		for _, x := range p.Operands(r) {
			dx = append(dx, valueOf(b, tangents[x]))
		}
		use(b, r, &u)
		for k, x := range p.Operands(r) {
			u.X[k] = motion.operand(x)
		}
		if p.HasResults(r) {
			several[r] = slices.Clone(pushSeveral(r, &u, dx, mode))
		} else {
			set(r, motion.tangent(&u, dx, mode))
		}
	}
	results := make([]ir.Value, len(p.Outputs))
	for i, r := range p.Outputs {
		if results[i] = ir.Absent; active[i] {
			results[i] = valueOf(b, tangents[r])
		}
	}
	return results
}

func valueOf(b *ir.Builder, r ir.Ref) ir.Value {
	if r == none {
		return ir.Absent
	}
	return b.Value(r)
}

// use makes u the node r, and has what a rule adds for it marked as derived from there.
func use(b *ir.Builder, r ir.Ref, u *ir.Use) {
	u.Instr, u.Y, u.X = b.Instr(r), b.Value(r), u.X[:0]
	for _, x := range b.Operands(r) {
		u.X = append(u.X, b.Value(x))
	}
	if b.HasResults(r) {
		u.Results = nil
		for _, result := range b.Results(r) {
			u.Results = append(u.Results, b.Value(result))
		}
	}
	b.Origin = ir.Mark{Site: u.Site, Derived: true}
}
