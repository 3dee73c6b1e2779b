package explain

import (
	"fmt"
	"math"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// maxKinks is how many places are named.
const maxKinks = 6

// Kinks names the operations that are at a kink, a jump or a tie. With no adjoints, it names some that do not matter.
func (c *Call) Kinks(adjoints ir.Values) []Finding {
	type place struct {
		site host.Site
		op   ir.Op
	}
	f := Finding{
		Title:  "The point is on a kink, a jump or a tie.",
		Advice: "The derivative shown follows that rule, and may not be the slope of the function that you mean. Try a point nearby.",
	}
	seen := map[place]bool{}
	for r := range ir.Ref(len(c.Nodes)) {
		ir.Pace(r)
		in := c.Instr(r)
		flat := in.Op.Entry().Flat || in.Op == ir.OpSign
		if !c.needed[r] || in.Derived && flat || !c.readsVaried(r) || seen[place{in.Site, in.Op}] || !flat && adjoints != nil && !adjoints[r].Present() {
			continue
		}
		if at, what := c.kink(r); at >= 0 {
			if seen[place{in.Site, in.Op}] = true; len(seen) > maxKinks {
				f.Lines = append(f.Lines, "There are more.")
				break
			}
			c.say(&f, spot{r, at}, what)
		}
	}
	if len(seen) == 0 {
		return nil
	}
	return []Finding{f}
}

// kink returns the first element of a node that is on a kink, or -1, and what happens there.
func (c *Call) kink(r ir.Ref) (at int, what string) {
	in, operands := c.Instr(r), c.Operands(r)
	if len(operands) == 2 && operands[0] == operands[1] && in.Op != ir.OpHypot {
		return -1, ""
	}
	x, zero, name := c.values(operands), ir.Lit(0), naming.Function(in.Op)
	whole := func(v ir.Value) ir.Value { return ir.Apply(ir.OpFloor, v).Equal(v) }
	const jumps = "%s jumps here. Its derivative is taken as that on either side."
	var on ir.Value
	switch in.Op {
	case ir.OpAbs, ir.OpCopysign:
		on, what = x[0].Equal(zero), "%s has a kink at 0, where its derivative is taken as 0."
	case ir.OpHypot, ir.OpNorm:
		on, what = c.Value(r).Equal(zero), "%s has a kink at the origin, where its gradient is taken as 0."
	case ir.OpMax, ir.OpMin, ir.OpMathMax, ir.OpMathMin:
		on, what = x[0].Equal(x[1]), "%s has a kink where its operands tie. Each gets half of the derivative."
	case ir.OpReduceMax, ir.OpReduceMin, ir.OpArgMax, ir.OpArgMin:
		extreme := ir.OpReduceMax
		if in.Op == ir.OpReduceMin || in.Op == ir.OpArgMin {
			extreme = ir.OpReduceMin
		}
		axes := in.Params.Axes
		ties := x[0].Equal(x[0].Along(extreme, axes...).Unreduce(axes)).As(x[0].DType()).Sum(axes...)
		if on, what = ir.Lit(1).Less(ties), "%s has a kink where elements tie. They share the derivative evenly."; extreme != in.Op {
			what = "%s has a tie, and takes the first."
		}
	case ir.OpClamp:
		on, what = x[0].Equal(x[1]).Or(x[0].Equal(x[2])), "%s has a kink on a bound, where its derivative is taken as 0."
	case ir.OpSign, ir.OpSignbit:
		on, what = x[0].Equal(zero), jumps
	case ir.OpFloor, ir.OpCeil:
		on, what = whole(x[0]), jumps
	case ir.OpTrunc:
		on, what = whole(x[0]).And(x[0].Equal(zero).Not()), jumps
	case ir.OpRound, ir.OpRoundToEven:
		on, what = whole(x[0].Add(x[0])).And(whole(x[0]).Not()), jumps
	case ir.OpMod:
		on, what = c.Value(r).Equal(zero).And(x[0].Equal(zero).Not()), jumps
	case ir.OpAtan2:
		on, what = ir.Apply(ir.OpAbs, c.Value(r)).Equal(ir.Lit(math.Pi)).And(x[0].Equal(zero)), jumps
	case ir.OpLess, ir.OpLessEqual, ir.OpEqual, ir.OpNotEqual:
		name = "this comparison"
		on, what = x[0].Equal(x[1]), "%s is an exact tie, so the function may have a kink here. The derivative is that of the branch taken."
	default:
		return -1, ""
	}
	for at, truth := range on.Broadcast(in.Type.Shape...).Array().Data.([]uint8) {
		if truth != 0 {
			return at, fmt.Sprintf(what, name)
		}
	}
	return -1, ""
}
