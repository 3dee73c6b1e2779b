package explain

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Finding is something that the reader should know of.
type Finding struct {
	Title string
	// Lines each name a place and what happens there.
	Lines  []string
	Advice string
	// Grave means that a result is NaN or infinite.
	Grave bool
	nodes []ir.Ref
}

func (f Finding) String() string {
	return strings.TrimSpace(f.Title + "\n  " + strings.Join(append(slices.Clip(f.Lines), f.Advice), "\n  "))
}

func isNaN(z complex128) bool     { return math.IsNaN(real(z)) || math.IsNaN(imag(z)) }
func notFinite(z complex128) bool { return isNaN(z) || cmplx.IsInf(z) }

// first returns the first element of v that is bad, or -1.
func first(v ir.Value, bad func(complex128) bool) int {
	if !v.Present() || !v.DType().Inexact() {
		return -1
	}
	return slices.IndexFunc(numbers(v), bad)
}

// A spot is one element of a node.
type spot struct {
	node ir.Ref
	at   int
}

// Blame says which operation made a result, or else its gradient, NaN or infinite.
func (c *Call) Blame(adjoints ir.Values) []Finding {
	for _, bad := range []func(complex128) bool{isNaN, notFinite} {
		for _, r := range c.Outputs {
			if at := first(c.Value(r), bad); at >= 0 {
				f := Finding{Title: "The value is " + word(numbers(c.Value(r))[at]) + ".", Grave: true}
				c.blameValue(&f, spot{r, at})
				return []Finding{f}
			}
		}
	}
	for _, bad := range []func(complex128) bool{isNaN, notFinite} {
		for _, r := range c.Inputs[:c.arguments] {
			if at := first(adjoints[r], bad); at >= 0 {
				name := c.Leaf(r).Element(c.Type(r).Shape, at)
				f := Finding{Title: fmt.Sprintf("The derivative by %s is %s.", name, word(numbers(adjoints[r])[at])), Grave: true}
				c.blameAdjoint(&f, adjoints, spot{r, at})
				return []Finding{f}
			}
		}
	}
	return nil
}

// harmless tells of the first NaN or infinity that an operation made, when none reaches a result.
func (c *Call) harmless() []Finding {
	for r := range ir.Ref(len(c.Nodes)) {
		if ir.Pace(r); !c.needed[r] || !c.varied[r] || c.Nodes[r].Op == ir.OpInput {
			continue
		}
		if at := first(c.Value(r), notFinite); at >= 0 {
			f := Finding{Title: "A value on the way is " + word(numbers(c.Value(r))[at]) + ", but the result and the gradient are finite."}
			c.blameValue(&f, spot{r, at})
			return []Finding{f}
		}
	}
	return nil
}

// say adds a line about a node.
func (c *Call) say(f *Finding, s spot, text string) {
	site := c.Mark(s.node).Site
	place := cmp.Or(naming.Clip(naming.Source(site).Text, 60), naming.Function(c.Operation(s.node)))
	if position := naming.Position(site); position != "" {
		place = position + ": " + place
	}
	if index := naming.Index(c.Type(s.node).Shape, s.at); index != "" {
		place += ", at element " + index
	}
	f.Lines, f.nodes = append(f.Lines, place+": "+text), append(f.nodes, s.node)
}

// operandsAt returns what an elementwise node read for one of its elements.
func (c *Call) operandsAt(s spot) (x []complex128) {
	for _, operand := range c.values(c.Operands(s.node)) {
		x = append(x, numbers(operand.Broadcast(c.Type(s.node).Shape...))[s.at])
	}
	return x
}

// badOperand returns the earliest of the elements that s was computed from that is bad.
func (c *Call) badOperand(s spot, bad func(complex128) bool) (found spot, ok bool) {
	operands, in := c.Reads(s.node), c.Instr(s.node)
	if in.Op == ir.OpSelect {
		operands = operands[2-int(real(c.operandsAt(s)[0])):][:1]
	}
	for _, x := range slices.Sorted(slices.Values(operands)) {
		var at int
		switch v := c.Value(x); {
		case c.elementwise(s.node):
			at = array.Unbroadcast(s.at, in.Type.Shape, v.Shape())
		case in.Op == ir.OpBlock:
			at = in.N*in.Type.Size() + s.at
		default:
			at = first(v, bad)
		}
		if at >= 0 && bad(numbers(c.Value(x).Block(at, nil))[0]) {
			return spot{x, at}, true
		}
	}
	return spot{}, false
}

// valueOrigin follows bad numbers back to where they start. It stops short of a constant, which has no place.
func (c *Call) valueOrigin(s spot, bad func(complex128) bool) (origin spot, fromConstant bool) {
	for {
		ir.Pace(s.node)
		x, ok := c.badOperand(s, bad)
		if !ok || c.Nodes[x.node].Op == ir.OpConst {
			return s, ok
		}
		s = x
	}
}

func (c *Call) blameValue(f *Finding, s spot) {
	bad := notFinite
	if isNaN(numbers(c.Value(s.node))[s.at]) {
		bad = isNaN
	}
	s, fromConstant := c.valueOrigin(s, bad)
	y := numbers(c.Value(s.node))[s.at]
	switch op := c.Operation(s.node); {
	case op == ir.OpInput:
		f.Lines = append(f.Lines, c.Leaf(s.node).Element(c.Type(s.node).Shape, s.at)+" is "+word(y)+" to begin with.")
		f.Advice, f.nodes = "Look at the code that made the argument.", append(f.nodes, s.node)
	case op == ir.OpConst:
		f.Lines = append(f.Lines, "The function returns a constant that is "+word(y)+", and does not depend on the argument.")
	case fromConstant:
		c.say(f, s, "an operand that does not depend on the argument is already NaN or infinite.")
		f.Advice = "Look at the data and the variables that the function reads."
	default:
		if x, ok := c.badOperand(s, notFinite); ok && c.Nodes[x.node].Op != ir.OpConst {
			c.blameValue(f, x)
		}
		why, advice := fmt.Sprintf("%s gives %s.", naming.Function(op), word(y)), wholeAdvice(op)
		if c.elementwise(s.node) {
			why, advice = valueReason(op, c.operandsAt(s), y)
		}
		c.say(f, s, why)
		f.Advice = cmp.Or(f.Advice, advice)
	}
}

// A term is what one use of a node adds to its adjoint.
type term struct {
	spot           // of the user
	adjoint, local complex128
	known          bool // the numbers are, as they are for an elementwise use
}

// A backtrack follows a bad adjoint to where it starts.
type backtrack struct {
	*Call
	adjoints ir.Values
	users    [][]ir.Ref
}

func (c *Call) usersOf() [][]ir.Ref {
	users := make([][]ir.Ref, len(c.Nodes))
	for r := range ir.Ref(len(c.Nodes)) {
		ir.Pace(r)
		for _, x := range c.Reads(r) {
			if n := len(users[x]); c.needed[r] && (n == 0 || users[x][n-1] != r) {
				users[x] = append(users[x], r)
			}
		}
	}
	return users
}

// badTerm returns the first term, in the order of the reverse sweep, that makes the adjoint of x bad.
func (b backtrack) badTerm(x ir.Ref, bad func(complex128) bool) (suspect term, ok bool) {
	sums := numbers(b.adjoints[x])
	for _, r := range slices.Backward(b.users[x]) {
		if !b.adjoints[r].Present() {
			continue
		}
		adjoints := numbers(b.adjoints[r])
		switch local, known := b.local(r, x); {
		case local.Present():
			for at, z := range numbers(local) {
				if bad(times(adjoints[at], z)) && bad(sums[array.Unbroadcast(at, local.Shape(), b.Type(x).Shape)]) {
					return term{spot{r, at}, adjoints[at], z, true}, true
				}
			}
		case known:
		case slices.ContainsFunc(adjoints, bad):
			at := slices.IndexFunc(adjoints, bad)
			return term{spot: spot{r, at}, adjoint: adjoints[at]}, true
		case !ok && !b.Nodes[r].Op.Entry().Moves && b.Nodes[r].Op != ir.OpBlock && len(adjoints) > 0:
			at := max(0, slices.IndexFunc(adjoints, notFinite))
			suspect, ok = term{spot: spot{r, at}, adjoint: adjoints[at]}, true
		}
	}
	return suspect, ok
}

// times keeps the imaginary zeros of real numbers from meeting an infinity.
func times(a, b complex128) complex128 {
	if imag(a) == 0 && imag(b) == 0 {
		return complex(real(a)*real(b), 0)
	}
	return a * b
}

// origin returns the term in which the badness of x's adjoint starts, and the node that it goes to.
// If there is no such term, it starts in adding up that node's terms.
func (b backtrack) origin(x ir.Ref, bad func(complex128) bool) (_ term, to ir.Ref, ok bool) {
	for {
		ir.Pace(x)
		t, ok := b.badTerm(x, bad)
		if !ok || !bad(t.adjoint) {
			return t, x, ok
		}
		x = t.node
	}
}

func (c *Call) blameAdjoint(f *Finding, adjoints ir.Values, s spot) {
	b, input := backtrack{c, adjoints, c.usersOf()}, s.node
	// Of a slice that was taken apart, follow the element that the title names.
	for _, r := range b.users[s.node] {
		if c.IsElement(r) && c.Instr(r).N == s.at && first(adjoints[r], notFinite) == 0 && isNaN(numbers(adjoints[r])[0]) == isNaN(numbers(adjoints[s.node])[s.at]) {
			input = r
		}
	}
	if first(adjoints[input], isNaN) < 0 {
		b.blameInfinity(f, input)
		return
	}
	t, to, ok := b.origin(input, isNaN)
	switch {
	case !ok:
		cause := b.blameInfinity(f, to)
		f.Lines = append(f.Lines, fmt.Sprintf("The adjoint of %s adds infinities of both signs, and Inf − Inf%s is NaN.", cmp.Or(c.Variable(to), "a later value"), cause))
	case cmplx.IsInf(t.adjoint):
		cause := b.blameInfinity(f, t.node)
		c.say(f, t.spot, fmt.Sprintf("the adjoint %s meets a local derivative of 0, and 0·Inf%s is NaN.", number(t.adjoint), cause))
	default:
		if cause := b.blameTerm(f, t); t.adjoint == 0 && cmplx.IsInf(t.local) {
			f.Lines = append(f.Lines, fmt.Sprintf("Its adjoint is 0, and 0·Inf%s is NaN.", cause))
		}
	}
}

// blameInfinity tells where the infinity in x's adjoint starts, and returns that in brief.
func (b backtrack) blameInfinity(f *Finding, x ir.Ref) (cause string) {
	t, _, ok := b.origin(x, cmplx.IsInf)
	if !ok {
		f.Lines, f.Advice = append(f.Lines, "An adjoint overflows as its terms are added."), rescale
		return ""
	}
	return b.blameTerm(f, t)
}

// blameTerm tells why a finite adjoint gives a term that is not, and returns that in brief.
func (b backtrack) blameTerm(f *Finding, t term) (cause string) {
	op := b.Operation(t.node)
	if x, ok := b.badOperand(t.spot, notFinite); ok && b.Nodes[x.node].Op != ir.OpConst {
		b.blameValue(f, x)
	} else if notFinite(numbers(b.Value(t.node))[t.at]) {
		b.blameValue(f, t.spot)
	}
	switch {
	case !t.known:
		b.say(f, t.spot, naming.Function(op)+" has no finite derivative at these operands.")
		f.Advice = cmp.Or(f.Advice, wholeAdvice(op))
		return " from " + naming.Function(op)
	case !notFinite(t.local):
		b.say(f, t.spot, fmt.Sprintf("the adjoint %s times the local derivative %s overflows.", number(t.adjoint), number(t.local)))
		f.Advice = cmp.Or(f.Advice, rescale)
		return ""
	}
	x := b.operandsAt(t.spot)
	at := number(x[0])
	if len(x) > 1 {
		at = "(" + list(x) + ")"
	}
	b.say(f, t.spot, fmt.Sprintf("the derivative of %s at %s is %s.", naming.Function(op), at, number(t.local)))
	f.Advice = cmp.Or(f.Advice, slopeAdvice(op))
	return fmt.Sprintf(" from %s at %s", naming.Function(op), at)
}
