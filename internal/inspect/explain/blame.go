package explain

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Finding is something that the reader should know of.
type Finding struct {
	Title string
	// Lines each name a place and what happens there. The cause comes first.
	Lines  []string
	Advice string
	// Grave means that a result is NaN or infinite.
	Grave bool
	nodes []ir.Ref
}

func (f Finding) String() string {
	return strings.TrimSpace(f.Title + "\n  " + strings.Join(append(slices.Clip(f.Lines), f.Advice), "\n  "))
}

// advise keeps the advice that was given first, which is that on the cause.
func (f *Finding) advise(advice string) { f.Advice = cmp.Or(f.Advice, advice) }

// Blame says which operation made a result, or else its gradient, NaN or infinite.
func (c *Call) Blame(adjoints ir.Values) []Finding {
	for _, bad := range []func(complex128) bool{isNaN, notFinite} {
		for _, r := range c.Outputs {
			if at := first(c.Value(r), bad); at >= 0 {
				f := Finding{Title: "The value is " + word(c.number(spot{r, at})) + ".", Grave: true}
				c.blameValue(&f, spot{r, at})
				return []Finding{f}
			}
		}
	}
	for _, bad := range []func(complex128) bool{isNaN, notFinite} {
		for _, r := range c.Inputs[:c.arguments] {
			if at := first(adjoints[r], bad); at >= 0 {
				name := c.Leaf(r).Element(c.Type(r).Shape, at)
				what := word(element(adjoints[r], at))
				f := Finding{Title: fmt.Sprintf("The derivative by %s is %s.", name, what), Grave: true}
				c.newBacktrack(adjoints).blame(&f, spot{r, at})
				return []Finding{f}
			}
		}
	}
	return nil
}

// harmless tells of the first NaN or infinity that an operation made, when none reaches a result.
func (c *Call) harmless() []Finding {
	for r := range ir.Ref(len(c.Nodes)) {
		if ir.Pace(r); !c.needed[r] || !c.varied[r] || c.Nodes[r].Op == ir.OpInput || c.HasResults(r) {
			continue
		}
		if at := first(c.Value(r), notFinite); at >= 0 {
			what := word(c.number(spot{r, at}))
			f := Finding{Title: "A value on the way is " + what + ", but the result and the gradient are finite."}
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
	f.Lines, f.nodes = append(f.Lines, place+": "+text+c.turn(s.node)), append(f.nodes, s.node)
}

// turn says which of the times that a piece of code ran made a node, or is "" if it ran once.
func (c *Call) turn(r ir.Ref) string {
	before, all := 0, 0
	for other := range ir.Ref(len(c.Nodes)) {
		if c.Mark(other) == c.Mark(r) && c.Nodes[other].Op == c.Nodes[r].Op {
			if all++; other < r {
				before++
			}
		}
	}
	if all == 1 || c.Mark(r).Site == 0 || c.Mark(r).Derived || c.written(r).operands == nil {
		return ""
	}
	return fmt.Sprintf(" This is its turn %d of %d (index %d).", before+1, all, before)
}

// blameValue tells how an element came to be NaN or infinite.
func (c *Call) blameValue(f *Finding, s spot) {
	// Causes can alternate without end, as overflow and underflow do in a loop. Only the first few are told.
	const told = 4
	var chain []spot
	for more := true; more; {
		s = c.origin(s)
		chain = append(chain, s)
		s, more = c.cause(s)
	}
	slices.Reverse(chain)
	for _, s := range chain[:min(len(chain), told)] {
		c.tell(f, s)
	}
}

// origin follows a NaN, an infinity or a zero back to the operation that made it.
// It stops short of a constant, which has no place.
func (c *Call) origin(s spot) spot {
	like := cmplx.IsInf
	switch y := c.number(s); {
	case isNaN(y):
		like = isNaN
	case y == 0:
		return c.zeroOrigin(s)
	}
	for {
		ir.Pace(s.node)
		x, _, ok := c.source(s, like)
		if !ok || c.Nodes[x.node].Op == ir.OpConst {
			return s
		}
		s = x
	}
}

// zeroOrigin is origin for a zero. Of the terms of a sum, it follows the first.
func (c *Call) zeroOrigin(s spot) spot {
	for {
		ir.Pace(s.node)
		x, _, ok := c.source(s, isZero)
		if !ok || c.Nodes[x.node].Op == ir.OpConst {
			if x, ok = c.laterZero(s); !ok {
				return s
			}
		}
		s = x
	}
}

// laterZero returns a zero operand that is no constant, such as the term that is added to a sum which starts at 0.
func (c *Call) laterZero(s spot) (spot, bool) {
	if c.Nodes[s.node].Op == ir.OpAdd {
		for i, x := range c.Operands(s.node) {
			if c.Nodes[x].Op != ir.OpConst && c.number(c.operandSpot(s, i)) == 0 {
				return c.operandSpot(s, i), true
			}
		}
	}
	return s, false
}

// cause returns the operand that is to blame for what an operation made: an infinity, or a zero that was lost.
func (c *Call) cause(s spot) (spot, bool) {
	if x, _, ok := c.source(s, notFinite); ok {
		return x, c.Nodes[x.node].Op != ir.OpConst
	}
	if !c.elementwise(s.node) || c.number(s) == 0 {
		return s, false
	}
	// The divisor comes first.
	for i := range slices.Backward(c.Operands(s.node)) {
		if x := c.operandSpot(s, i); c.number(x) == 0 && c.isLost(c.zeroOrigin(x)) {
			return x, true
		}
	}
	return s, false
}

// isLost reports whether an operation made a zero that is not the true value.
func (c *Call) isLost(s spot) bool {
	if op := c.Nodes[s.node].Op; op == ir.OpInput || op == ir.OpConst || !c.elementwise(s.node) {
		return false
	}
	_, _, isOfInfinity := c.source(s, cmplx.IsInf)
	return isOfInfinity || c.underflows(s) || c.saturated(s) != nil
}

func (c *Call) underflows(s spot) bool {
	neverZero := []ir.Op{
		ir.OpMul, ir.OpDiv, ir.OpPow, ir.OpExp, ir.OpExp2, ir.OpSigmoid, ir.OpSoftplus, ir.OpErfc, ir.OpConvert,
	}
	return slices.Contains(neverZero, c.Nodes[s.node].Op) && !slices.Contains(c.operandsAt(s), 0)
}

// saturated returns the operand of a sum or difference that is ±1 only by rounding, or nil.
func (c *Call) saturated(s spot) *spot {
	if op := c.Nodes[s.node].Op; op != ir.OpAdd && op != ir.OpSub {
		return nil
	}
	for i := range c.Operands(s.node) {
		x := c.operandSpot(s, i)
		for c.Nodes[x.node].Op == ir.OpMul && cmplx.Abs(c.number(x)) == 1 && c.Operands(x.node)[0] == c.Operands(x.node)[1] {
			x = c.operandSpot(x, 0)
		}
		if cmplx.Abs(c.number(x)) == 1 && c.roundsToOne(x) {
			return &x
		}
	}
	return nil
}

// roundsToOne knows the functions that only tend to 1, and the quotient a/(a + b) that they are written as.
func (c *Call) roundsToOne(s spot) bool {
	switch c.Nodes[s.node].Op {
	case ir.OpSigmoid, ir.OpTanh, ir.OpErf:
		return true
	case ir.OpDiv:
		sum := c.operandSpot(s, 1)
		return c.Nodes[sum.node].Op == ir.OpAdd && !slices.Contains(c.operandsAt(sum), 0) &&
			slices.Contains(c.operandsAt(sum), c.number(sum))
	}
	return false
}

// tell adds the line for the operation that made a NaN, an infinity or a lost zero.
func (c *Call) tell(f *Finding, s spot) {
	y, op := c.number(s), c.Operation(s.node)
	x, operand, hasBadOperand := c.source(s, notFinite)
	if nan, i, ok := c.source(s, isNaN); ok {
		x, operand = nan, i
	}
	switch {
	case op == ir.OpInput:
		f.Lines = append(f.Lines, c.Leaf(s.node).Element(c.Type(s.node).Shape, s.at)+" is "+word(y)+" to begin with.")
		f.nodes = append(f.nodes, s.node)
		f.advise("Look at the code that made the argument.")
	case op == ir.OpConst:
		f.Lines = append(f.Lines,
			"The function returns a constant that is "+word(y)+", and does not depend on the argument.")
	case hasBadOperand && c.Nodes[x.node].Op == ir.OpConst:
		c.tellOfData(f, s, operand, x)
	case y == 0 && c.saturated(s) != nil:
		one := *c.saturated(s)
		c.say(f, one, fmt.Sprintf("%s rounds to %s.", c.called(one), number(c.number(one))))
		c.say(f, s, c.called(s)+" is 0, though the true value is not.")
		f.advise(saturationAdvice)
	case c.elementwise(s.node):
		why, advice := c.valueReason(s)
		c.say(f, s, why)
		f.advise(advice)
	default:
		why, advice := wholeReason(op, y, hasBadOperand)
		c.say(f, s, why)
		f.advise(advice)
	}
}

// tellOfData is tell for an operation with an operand that is already bad, and does not depend on the argument.
func (c *Call) tellOfData(f *Finding, s spot, operand int, data spot) {
	name, bad := c.written(s.node).operand(operand), c.number(data)
	subject := fmt.Sprintf("operand %d", operand+1)
	if name != "" {
		subject = "the operand " + name
	}
	where := ""
	if index := naming.Index(c.Type(data.node).Shape, data.at); index != "" {
		where = " at " + index
	}
	c.say(f, s, fmt.Sprintf("%s is already %s%s, and does not depend on the argument.", subject, number(bad), where))
	test, name := "IsNaN(%s)", cmp.Or(name, "data")
	switch isScalar := c.isPlain(s.node); {
	case math.IsInf(real(bad), 0) && isScalar:
		test = "IsInf(%s, 0)"
	case math.IsInf(real(bad), 0):
		test = "IsInf(%s)"
	}
	test = fmt.Sprintf(test, name)
	if c.isPlain(s.node) {
		f.advise("Mend the data, or leave that term out, as with if math." + test + " { continue }.")
	} else {
		f.advise("Mend the data, or leave those terms out before they are added, " +
			"as with tensor.Where(tensor." + test + ", 0, terms).")
	}
}
