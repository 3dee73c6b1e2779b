package verify

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/inspect/explain"
	"github.com/nabla-go/nabla/internal/inspect/naming"
)

// maxRows is how many derivatives a report lists.
const maxRows = 8

// A Report is the underlying type of autodiff.Report.
type Report struct {
	// OK means that the function is differentiable at the point, and that all methods agree there.
	OK      bool
	details *Details
}

// Details returns what is shown of r. It is nil for the zero Report.
func (r Report) Details() *Details { return r.details }

// Details are a report's text and plot.
type Details struct {
	Verdict string
	// Grave means that a derivative is wrong or not finite.
	Grave    bool
	Notes    []string
	Findings []explain.Finding
	// Table has a header, then the worst derivatives. Failed has an element for each of those.
	Table  [][]string
	Failed []bool
	Curve  Curve
}

// A Curve has, for the worst derivative, how far differences are from the claim at each step.
type Curve struct {
	Derivative, Claim            string
	Steps, Central, Extrapolated []float64
}

func (r Report) String() string {
	d := r.details
	if d == nil {
		return fmt.Sprint("OK: ", r.OK)
	}
	parts := []string{strings.Join(append([]string{d.Verdict}, d.Notes...), "\n")}
	for _, f := range d.Findings {
		parts = append(parts, f.String())
	}
	return strings.Join(append(parts, explain.Columns(d.Table)), "\n\n")
}

func (c *checker) report(entries []entry) Report {
	slices.SortStableFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(b.verdict, a.verdict), cmp.Compare(b.relativeGap(), a.relativeGap()))
	})
	worst := &entries[0]
	d := &Details{Verdict: c.verdict(entries), Grave: worst.verdict >= wrong, Curve: c.curve(worst)}
	if c.call != nil {
		adjoints := c.adjoints(c.results[worst.result].axis)
		if adjoints != nil && worst.verdict == notFinite {
			d.Findings = c.call.Blame(adjoints)
		}
		if d.Findings = append(d.Findings, c.call.Kinks(adjoints)...); worst.branch != nil {
			d.Findings = append(d.Findings, branchFinding(*worst.branch))
		}
	}
	d.Notes = c.notes(entries, len(d.Findings) > 0)
	d.Table = [][]string{slices.Concat([]string{"derivative"}, c.claimNames(), []string{"differences", "± error", "verdict"})}
	for _, e := range entries[:min(len(entries), maxRows)] {
		row := []string{c.name(&e)}
		for _, claim := range e.claims {
			row = append(row, naming.Number(claim, 12))
		}
		d.Table, d.Failed = append(d.Table, append(row, c.outcome(&e)...)), append(d.Failed, e.verdict != right)
	}
	return Report{worst.verdict == right, d}
}

func (c *checker) claimNames() (names []string) {
	if c.given != nil {
		names = append(names, "given")
	}
	if c.call != nil {
		names = append(names, "forward mode", "reverse mode")
	}
	return names
}

func (c *checker) name(e *entry) string {
	return "∂" + c.out.name(c.results[e.result].axis) + "/∂" + c.in.name(e.input)
}

// outcome gives the last three cells of a row.
func (c *checker) outcome(e *entry) []string {
	cells := []string{naming.Number(e.value, 12), fmt.Sprintf("%.1e", safety*e.err), "agree"}
	switch {
	case e.verdict == notFinite:
		cells[2] = "not finite"
	case e.jump:
		return []string{"none", "", "jump"}
	case e.kink:
		return []string{fmt.Sprintf("%s left, %s right", e.left.rounded(), e.right.rounded()), "", "kink"}
	case e.verdict == wrong:
		culprit, truth, _ := e.culprit()
		cells[2] = fmt.Sprintf("off by %.1e", math.Abs(e.claims[culprit]-truth))
	case e.verdict == unclear:
		cells[2] = "unclear"
	}
	if digits, hasLost := c.goodDigits(e); hasLost {
		cells[2] = "agree to rounding, with " + digitsText(digits)
	}
	if !finite(e.value) {
		cells[0], cells[1] = "none", ""
	}
	return cells
}

func (e estimate) rounded() string {
	if math.Abs(e.value) <= safety*e.err {
		return "0"
	}
	return naming.Number(e.value, 6)
}

func (c *checker) verdict(entries []entry) string {
	e := &entries[0]
	switch name := c.name(e); {
	case !finite(e.ladder.centre):
		return fmt.Sprintf("Not OK: the value of %s is %v.", c.out.name(c.results[e.result].axis), e.ladder.centre)
	case e.verdict == notFinite:
		at := slices.IndexFunc(e.claims, func(x float64) bool { return !finite(x) })
		return fmt.Sprintf("Not OK: %s is %v (%s).", name, e.claims[at], c.claimNames()[at])
	case e.jump:
		return fmt.Sprintf("Not OK: %s does not exist, since the function jumps here, which is worse than a kink.", name)
	case e.kink:
		return fmt.Sprintf("Not OK: there is a kink here. %s is %s from the left and %s from the right.", name, e.left.rounded(), e.right.rounded())
	case e.verdict == wrong:
		return c.accusation(entries)
	case e.verdict == unclear:
		return fmt.Sprintf("Not OK: finite differences cannot settle %s, since the function is noisy or undefined nearby, or far larger than its changes.", name)
	}
	return fmt.Sprintf("OK: %s and finite differences agree.", strings.Replace(strings.Join(c.claimNames(), ", "), "given", "the given "+c.GivenName, 1))
}

// culprit returns the claim that is farthest from the best witness.
func (e *entry) culprit() (culprit int, truth float64, witness string) {
	truth, witness = e.value, "finite differences give"
	if reverse := e.claims[len(e.claims)-1]; e.atOdds && !(math.Abs(reverse-e.value) > safety*e.err) {
		truth, witness = reverse, "reverse mode gives"
	}
	for i, claim := range e.claims {
		if math.Abs(claim-truth) > 2*math.Abs(e.claims[culprit]-truth) {
			culprit = i
		}
	}
	return culprit, truth, witness
}

// accusation names that claim.
func (c *checker) accusation(entries []entry) string {
	e := &entries[0]
	culprit, truth, witness := e.culprit()
	who := c.claimNames()[culprit]
	if who == "given" {
		who = "the given " + c.GivenName
	} else if !e.atOdds {
		who = "automatic differentiation"
	}
	claim, other := distinct(e.claims[culprit], truth)
	text := fmt.Sprintf("Not OK: for %s, %s has %s, but %s %s.", c.name(e), who, claim, witness, other)
	if others := count(entries[1:], func(e entry) bool { return e.verdict == wrong }); others > 0 {
		text += fmt.Sprintf(" %d more of the %d compared are wrong too.", others, len(entries))
	}
	return text
}

func count(entries []entry, is func(entry) bool) (n int) {
	for _, e := range entries {
		if is(e) {
			n++
		}
	}
	return n
}

func (c *checker) notes(entries []entry, hasFindings bool) (notes []string) {
	worst := entries[0]
	if c.call == nil {
		notes = append(notes, "Forward and reverse mode are left out: "+c.Untraced+".")
	}
	if worst.verdict != right && c.unsteady {
		notes = append(notes, "Two calls at this point gave different values. Draw random numbers outside the function, or from a fixed seed.")
	} else if worst.verdict == wrong && !worst.atOdds && c.call != nil && !hasFindings {
		notes = append(notes, "Look for a Custom rule that is wrong, a StopGrad, or a function that keeps state between calls.")
	}
	if note := c.lostDigitsNote(entries); note != "" {
		notes = append(notes, note)
	}
	if blunt := count(entries, func(e entry) bool { return e.blunt }); blunt > 0 && worst.verdict == right {
		notes = append(notes, fmt.Sprintf("For %d of %d derivatives the differences have under 4 good digits, "+
			"since the function is noisy or far larger than its changes. There the verdict rests on the other methods.", blunt, len(entries)))
	}
	if count(entries, func(e entry) bool { return e.oneSided && finite(e.value) }) > 0 {
		notes = append(notes, "The point is on the edge of the domain, so some differences are one-sided.")
	}
	if all := len(c.x) * len(c.y); count(entries, func(e entry) bool { return e.input.weights != nil || c.results[e.result].weights != nil }) > 0 {
		note := fmt.Sprintf("Of %d derivatives, a sample of %d was differenced, with a random mix of all.", all, len(entries))
		if len(c.given) == 1 && c.call != nil {
			note += " All were compared with reverse mode."
		}
		notes = append(notes, note)
	}
	if len(entries) > maxRows {
		notes = append(notes, fmt.Sprintf("The table has the worst %d of %d.", maxRows, len(entries)))
	}
	return notes
}

func (c *checker) curve(e *entry) Curve {
	curve := Curve{Derivative: c.name(e), Claim: "reverse mode"}
	claim := e.claims[len(e.claims)-1]
	if c.given != nil {
		curve.Claim, claim = "the given "+c.GivenName, e.claims[0]
	}
	for k, best := range e.ladder.estimates(e.noise, 2, rung.central) {
		r := e.ladder.rungs[k]
		curve.Steps = append(curve.Steps, r.step)
		curve.Central = append(curve.Central, math.Abs(r.central()-claim))
		curve.Extrapolated = append(curve.Extrapolated, math.Abs(best.value-claim))
	}
	return curve
}
