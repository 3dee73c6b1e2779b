package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Of more than maxSteps steps, both ends are kept, and those around a finding.
const (
	maxSteps = 60
	endSteps = 15
	// maxLinks is how many operands of a step, or leaves of x or y, are written out.
	maxLinks = 8
	// maxTerms is how many terms of an adjoint are written out. No call that is drawn has more.
	maxTerms = 40
)

// An Explanation is the underlying type of autodiff.Explanation. It holds only text.
type Explanation struct {
	summary  []string
	findings []Finding
	steps    []Step
}

// Summary has a line for the value, and one for the gradient.
func (e Explanation) Summary() []string { return e.summary }

// Findings are the NaNs, infinities and kinks.
func (e Explanation) Findings() []Finding { return e.findings }

// Steps are in the order of the forward sweep.
func (e Explanation) Steps() []Step { return e.steps }

// A Step is a node of the call.
type Step struct {
	Name, Operation, Position string
	// Adjoint is "" where no derivative passes. Terms is the sum that gives it.
	Value, Adjoint, Terms string
	Operands              []Link
	// Flagged steps are named by a finding.
	Input, Output, Branch, Derived, Flagged bool
	// Skipped is how many steps are left out before this one.
	Skipped int
}

// Title gives the step as an assignment.
func (s Step) Title() string {
	if s.Operation == "" {
		return s.Name
	}
	return s.Name + " = " + s.Operation
}

// A Link leads to an operand.
type Link struct {
	Step        int // -1 if it is left out
	Name, Local string
}

// Explain goes through both sweeps. The reverse sweep starts from 1 for every number of the result.
func (c *Call) Explain(results []naming.Leaf) Explanation {
	seeds, count := make([]ir.Value, len(c.Outputs)), 0
	for i, r := range c.Outputs {
		seeds[i] = ir.Float(1).As(c.Type(r).DType).Broadcast(c.Type(r).Shape...)
		count += c.Type(r).Size()
	}
	w := walk{Call: c, adjoints: c.Adjoints(seeds), users: c.usersOf()}
	e := Explanation{findings: c.Blame(w.adjoints)}
	if e.findings == nil {
		e.findings = c.harmless()
	}
	e.findings = append(e.findings, c.Kinks(w.adjoints)...)

	var values, slopes []string
	for i, r := range c.Outputs[:min(len(c.Outputs), maxLinks)] {
		values = append(values, results[i].Name+" = "+brief(c.Value(r), 12))
	}
	for _, r := range c.Inputs[:min(c.arguments, maxLinks)] {
		if c.varied[r] {
			gradient := ir.Plus(w.adjoints[r], c.Value(r).ZerosLike())
			name := c.Variable(r)
			if elements := c.Leaf(r).Elements; elements != nil {
				name = "(" + strings.Join(elements, ", ") + ")"
			}
			slopes = append(slopes, "∂f/∂"+name+" = "+brief(gradient, 12))
		}
	}
	e.summary = []string{someOf(values, len(c.Outputs)), someOf(slopes, c.arguments)}
	if count > 1 {
		e.summary = append(e.summary, fmt.Sprintf("The result has %d numbers. The reverse sweep differentiates their sum.", count))
	}
	for _, f := range e.findings {
		w.flagged = append(w.flagged, f.nodes...)
	}
	e.steps = w.steps()
	return e
}

func someOf(items []string, all int) string {
	if all > maxLinks {
		items = append(items, "…")
	}
	return strings.Join(items, ", ")
}

// A walk makes the steps of a call.
type walk struct {
	*Call
	adjoints       ir.Values
	users          [][]ir.Ref
	flagged, shown []ir.Ref
	names          *naming.Namer
}

// isStep leaves out scalar constants, which are written where they are used,
// and an input that is only taken apart, which is shown as its elements.
func (w walk) isStep(r ir.Ref) bool {
	switch op := w.Nodes[r].Op; {
	case slices.Contains(w.Outputs[:min(len(w.Outputs), maxSteps)], r):
		return true
	case op == ir.OpInput:
		return len(w.users[r]) == 0 || slices.ContainsFunc(w.users[r], func(user ir.Ref) bool { return !w.IsElement(user) })
	case op == ir.OpConst:
		return w.needed[r] && w.Type(r).Rank() > 0
	default:
		return w.needed[r] && op != ir.OpGuard && !w.HasResults(r)
	}
}

func (w walk) steps() (steps []Step) {
	var all []ir.Ref
	for r := range ir.Ref(len(w.Nodes)) {
		if ir.Pace(r); w.isStep(r) {
			all = append(all, r)
		}
	}
	if len(all) > maxSteps {
		const elements = 4
		all = slices.Concat(all[:elements], slices.DeleteFunc(all[elements:], w.IsElement))
	}
	skipped := map[ir.Ref]int{}
	for i, last := 0, -1; i < len(all); i++ {
		nearFinding := slices.ContainsFunc(all[max(i-1, 0):min(i+3, len(all))], func(r ir.Ref) bool { return slices.Contains(w.flagged, r) })
		if len(all) <= maxSteps || i < endSteps || i >= len(all)-endSteps || nearFinding {
			w.shown, skipped[all[i]], last = append(w.shown, all[i]), i-last-1, i
		}
	}
	w.names = w.Distinct(all)
	for _, r := range w.shown {
		s := w.step(r)
		s.Skipped = skipped[r]
		steps = append(steps, s)
	}
	return steps
}

func (w walk) step(r ir.Ref) Step {
	op := w.Nodes[r].Op
	s := Step{
		Name: w.names.Name(r), Value: brief(w.Value(r), 4), Input: op == ir.OpInput || w.IsElement(r), Derived: w.Mark(r).Derived,
		Output: slices.Contains(w.Outputs, r), Flagged: slices.Contains(w.flagged, r),
		Branch: slices.ContainsFunc(w.users[r], func(user ir.Ref) bool { return w.Nodes[user].Op == ir.OpGuard }),
	}
	switch {
	case op == ir.OpConst:
		s.Operation = "constant"
	case !s.Input:
		s.Operation, s.Position = w.Expression(r, w.names.Name), naming.Position(w.Mark(r).Site)
	}
	operands := w.Reads(r)
	for i, x := range operands[:min(len(operands), maxLinks)] {
		if link := (Link{Step: slices.Index(w.shown, x), Name: w.names.Name(x)}); !slices.Contains(operands[:i], x) && (link.Step >= 0 || !s.Input) {
			link.Local = w.localText(r, x)
			s.Operands = append(s.Operands, link)
		}
	}
	if w.adjoints[r].Present() || s.Input && w.varied[r] {
		s.Adjoint, s.Terms = brief(w.adjoints[r], 4), w.terms(r, s.Output)
	}
	return s
}

// localText is "" where no derivative passes from x to r.
func (w walk) localText(r, x ir.Ref) string {
	if !w.varied[r] || !w.varied[x] {
		return ""
	}
	in, operands := w.Instr(r), w.Operands(r)
	switch local, known := w.local(r, x); {
	case known:
		return brief(local, 4)
	case in.Op.Entry().Moves || in.Op == ir.OpBlock || in.Op == ir.OpGather || in.Op == ir.OpScatter:
		return "1"
	case in.Op == ir.OpMatMul && operands[0] != operands[1]:
		return w.names.Name(operands[0] + operands[1] - x)
	}
	return "Jacobian"
}

func (w walk) terms(x ir.Ref, isOutput bool) string {
	var terms []string
	if isOutput {
		terms = append(terms, "1, the seed")
	}
	for _, r := range slices.Backward(w.users[x]) {
		switch {
		case !w.adjoints[r].Present():
		case len(terms) == maxTerms:
			return strings.Join(terms, " + ") + " + …"
		case w.Type(r).Rank() > 0 || w.Type(x).Rank() > 0:
			terms = append(terms, "from "+w.names.Name(r))
		default:
			terms = append(terms, fmt.Sprintf("%s × %s (%s)", brief(w.adjoints[r], 1), w.localText(r, x), w.names.Name(r)))
		}
	}
	return strings.Join(terms, " + ")
}
