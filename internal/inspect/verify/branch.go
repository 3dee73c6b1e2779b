package verify

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/inspect/explain"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// sliver is the width, relative to x, under which a branch is taken for a special case.
const sliver = 1e-5

// doubtBranch catches a special case, or a loop with nothing to do, that hides the
// derivative. Within such a branch the differences agree with the tape. Beyond it,
// they show one smooth curve through the point, with another slope.
func (l *line) doubtBranch(e *entry) {
	if e.verdict == notFinite || e.atOdds || l.call == nil || !l.branches {
		return
	}
	wide := e.ladder
	wide.rungs = slices.DeleteFunc(slices.Clone(wide.rungs), func(r rung) bool { return r.step < sliver*l.scale() })
	r := wide.read(e.noise)
	gap := math.Abs(r.value - e.claims[len(e.claims)-1])
	unevenness := math.Abs(r.left.value-r.right.value) + r.left.err + r.right.err + r.err
	if !(gap > 100*unevenness && gap > l.tolerance(e)*e.size()) {
		return
	}
	if below, above := l.parting(-wide.rungs[0].step), l.parting(wide.rungs[0].step); below != nil && above != nil {
		e.reading, e.verdict, e.blunt, e.branch = r, wrong, false, above
	}
}

func guardsOf(p *ir.Program) (guards []ir.Instr) {
	for r := range ir.Ref(len(p.Nodes)) {
		if ir.Pace(r); p.Nodes[r].Op == ir.OpGuard {
			guards = append(guards, p.Instr(r))
		}
	}
	return guards
}

// parting returns the first branch that goes another way a step from the point, or nil.
func (l *line) parting(step float64) *host.Site {
	tape := l.Trace(l.moved(step))
	if tape == nil {
		return nil
	}
	there := guardsOf(tape.Recorded())
	for i, here := range guardsOf(l.Tape.Recorded()) {
		if i == len(there) || here.N != there[i].N || here.Site != there[i].Site {
			return &here.Site
		}
	}
	return nil
}

func branchFinding(at host.Site) explain.Finding {
	line := "a branch goes another way on both sides of the point."
	if position := naming.Position(at); position != "" {
		line = position + ": " + naming.Clip(naming.Source(at).Text, 60) + ": this branch goes another way on both sides of the point."
	}
	return explain.Finding{
		Title: "The path taken holds only very near the point, and has a slope of its own.", Lines: []string{line},
		Advice: "In a special case, return the first terms of the series, not a constant. Give a loop that stops at a tolerance one more step, or a rule with Custom.",
	}
}
