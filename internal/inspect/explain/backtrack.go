package explain

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A term is what one use of an element adds to its adjoint.
type term struct {
	spot           // of the user
	adjoint, local complex128
	known          bool // local is, as it is for an elementwise use
}

// value stands for what the term adds.
func (t term) value() complex128 {
	switch {
	case !t.known && notFinite(t.adjoint):
		return t.adjoint
	case !t.known:
		return cmplx.NaN()
	case imag(t.adjoint) == 0 && imag(t.local) == 0: // their imaginary zeros must not meet an infinity
		return complex(real(t.adjoint)*real(t.local), 0)
	}
	return t.adjoint * t.local
}

// A backtrack follows a bad adjoint to where it starts.
type backtrack struct {
	*Call
	adjoints ir.Values
	// reached is NaN in the elements that the result uses.
	reached ir.Values
	users   [][]ir.Ref
}

func (c *Call) newBacktrack(adjoints ir.Values) backtrack {
	seeds := make([]ir.Value, len(c.Outputs))
	for i, t := range c.Types(c.Outputs) {
		if seeds[i] = ir.Absent; t.DType.Inexact() {
			seeds[i] = ir.Float(math.NaN()).As(t.DType).Broadcast(t.Shape...)
		}
	}
	return backtrack{c, adjoints, c.Adjoints(seeds), c.usersOf()}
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

// badTerm returns a term of an element's adjoint that is not finite: the first NaN of the reverse sweep, or else the
// first infinity, or else the use by an operation that cannot be seen into.
func (b backtrack) badTerm(x spot) (worst term, ok bool) {
	rank := 0
	for _, r := range slices.Backward(b.users[x.node]) {
		ir.Pace(r)
		if !b.adjoints[r].Present() {
			continue
		}
		for _, t := range b.badTermsOf(r, x) {
			own := 2
			switch {
			case !t.known && !notFinite(t.adjoint):
				own = 1
			case isNaN(t.value()):
				return t, true
			}
			if own > rank {
				worst, rank = t, own
			}
		}
	}
	return worst, rank > 0
}

// badTermsOf returns some of the terms that are not finite among those which the node r gives to x.
func (b backtrack) badTermsOf(r ir.Ref, x spot) (terms []term) {
	in := b.Instr(r)
	if in.Op == ir.OpBlock {
		at := x.at - in.N*in.Type.Size()
		if at >= 0 && at < in.Type.Size() && notFinite(element(b.adjoints[r], at)) {
			terms = append(terms, term{spot: spot{r, at}, adjoint: element(b.adjoints[r], at)})
		}
		return terms
	}
	local, isElementwise := b.local(r, x.node)
	if !isElementwise {
		return b.badTermsOfWhole(r, x)
	}
	if !local.Present() {
		return nil
	}
	adjoints, reached := numbers(b.adjoints[r]), numbers(b.reached[r])
	for at, slope := range numbers(local) {
		t := term{spot{r, at}, adjoints[at], slope, true}
		isOfX := array.Unbroadcast(at, in.Type.Shape, b.Type(x.node).Shape) == x.at
		if isOfX && isNaN(reached[at]) && notFinite(t.value()) && b.passes(t.spot, x.node) {
			terms = append(terms, t)
		}
	}
	return terms
}

// passes reports whether an elementwise node gives a derivative to its operand x:
// it is no loser, nor times a constant 0.
func (b backtrack) passes(s spot, x ir.Ref) bool {
	operands, op := b.Operands(s.node), b.Nodes[s.node].Op
	i := slices.Index(operands, x)
	if (op == ir.OpMul || (op == ir.OpDiv && i == 1)) && b.Nodes[operands[1-i]].Op == ir.OpConst {
		return b.number(s) != 0 || b.operandsAt(s)[1-i] != 0
	}
	return b.counts(s, i) || slices.Contains(operands[i+1:], x)
}

// badTermsOfWhole is badTermsOf for an operation that is not elementwise.
func (b backtrack) badTermsOfWhole(r ir.Ref, x spot) []term {
	adjoints, reached := numbers(b.adjoints[r]), numbers(b.reached[r])
	kinds := []func(at int) bool{
		func(at int) bool { return isNaN(adjoints[at]) },
		func(at int) bool { return notFinite(adjoints[at]) },
	}
	if e := b.Nodes[r].Op.Entry(); !e.Moves && (e.Uses == nil || e.Linear == ir.InEach) {
		kinds = append(kinds, func(at int) bool { return isNaN(reached[at]) })
	}
	readsX := func(some []int) bool {
		for i, operand := range b.Reads(r) {
			if operand == x.node && b.reads(r, i, some)[x.at] != 0 {
				return true
			}
		}
		return false
	}
	for _, isOfKind := range kinds {
		some := slices.DeleteFunc(ir.Axes(len(adjoints)), func(at int) bool { return !isOfKind(at) })
		if len(some) == 0 || !readsX(some) {
			continue
		}
		for len(some) > 1 {
			if half := len(some) / 2; readsX(some[:half]) {
				some = some[:half]
			} else {
				some = some[half:]
			}
		}
		return []term{{spot: spot{r, some[0]}, adjoint: adjoints[some[0]]}}
	}
	return nil
}

// blame tells where the bad adjoint of an element starts, and how an infinite one became NaN on its way.
func (b backtrack) blame(f *Finding, x spot) {
	becomesNaN := func(string) {}
	for {
		t, ok := b.badTerm(x)
		sum, name := element(b.adjoints[x.node], x.at), cmp.Or(b.Variable(x.node), "a later value")
		switch {
		case !ok:
			f.Lines = append(f.Lines, fmt.Sprintf("The adjoint of %s overflows as its terms are added.", name))
			f.nodes = append(f.nodes, x.node)
			f.advise(rescale)
			becomesNaN("")
			return
		case !isNaN(sum) || isNaN(t.adjoint):
		case t.known && isNaN(t.value()) && cmplx.IsInf(t.adjoint):
			becomesNaN = func(cause string) {
				const text = "the adjoint %s meets a local derivative of %s, and 0·Inf%s is NaN."
				b.say(f, t.spot, fmt.Sprintf(text, number(t.adjoint), number(t.local), cause))
			}
		case !t.known && cmplx.IsInf(t.adjoint) && !b.Nodes[t.node].Op.Entry().Moves && b.Nodes[t.node].Op != ir.OpBlock:
			becomesNaN = func(cause string) {
				const text = "the adjoint %s%s meets a zero or an opposite infinity here, and gives NaN."
				b.say(f, t.spot, fmt.Sprintf(text, number(t.adjoint), cause))
			}
		case !isNaN(t.value()):
			becomesNaN = func(cause string) {
				const text = "The adjoint of %s adds infinities of both signs, and Inf − Inf%s is NaN."
				f.Lines = append(f.Lines, fmt.Sprintf(text, name, cause))
			}
		}
		if !notFinite(t.adjoint) {
			cause := b.blameTerm(f, t)
			if t.adjoint == 0 && cmplx.IsInf(t.local) {
				f.Lines = append(f.Lines, fmt.Sprintf("Its adjoint is 0, and 0·Inf%s is NaN.", cause))
			}
			becomesNaN(cause)
			return
		}
		x = t.spot
	}
}

// blameTerm tells why a finite adjoint gives a term that is not, and returns that in brief.
func (b backtrack) blameTerm(f *Finding, t term) (cause string) {
	op := b.Operation(t.node)
	name := naming.Function(op)
	// The cause of a bad value, or of a zero that was lost, comes first.
	switch x, _, hasBadOperand := b.source(t.spot, notFinite); {
	case hasBadOperand && b.Nodes[x.node].Op == ir.OpConst, !hasBadOperand && notFinite(b.number(t.spot)):
		b.blameValue(f, t.spot)
	case hasBadOperand:
		b.blameValue(f, x)
	case t.known && notFinite(t.local):
		if x := b.operandSpot(t.spot, 0); b.number(x) == 0 && b.isLost(b.zeroOrigin(x)) {
			b.blameValue(f, x)
		}
	}
	switch {
	case !t.known && op == ir.OpMatMul:
		b.say(f, t.spot, "the adjoint times the other factor is not finite.")
		f.advise(rescale)
		return " from " + name
	case !t.known:
		b.say(f, t.spot, name+" has no finite derivative at these operands.")
		f.advise(wholeAdvice(op))
		return " from " + name
	case !notFinite(t.local):
		const text = "the adjoint %s times the local derivative %s overflows."
		b.say(f, t.spot, fmt.Sprintf(text, number(t.adjoint), number(t.local)))
		f.advise(rescale)
		return ""
	}
	x := b.operandsAt(t.spot)
	at := number(x[0])
	if len(x) > 1 {
		at = "(" + list(x) + ")"
	}
	b.say(f, t.spot, fmt.Sprintf("the derivative of %s at %s is %s.", name, at, number(t.local)))
	f.advise(b.slopeAdvice(t.spot))
	return fmt.Sprintf(" from %s at %s", name, at)
}
