package nested

import (
	"fmt"
	"slices"

	"github.com/nabla-go/nabla/internal/backend/run"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A device rolls up elementwise steps that are written out, into a loop within one kernel. So it is given
// many at a time, but not so many that planning takes longer for a longer loop.
const (
	fewestTogether = 8
	longestStep    = 128     // in operations
	longestStretch = 1 << 13 // likewise
)

// Rolls reports whether the loop, on these operands, runs many steps in each kernel of a device.
func (l Loop) Rolls(x []ir.Value) bool {
	if l.Steps < fewestTogether || len(l.Body.Nodes) > longestStep || ir.DeviceOf(x) == nil {
		return false
	}
	changes := derive.All(len(x))
	_, fixed, _ := parts(l, changes)
	clear(fixed)
	for r, varies := range derive.Dependents(l.Body.Program, changes) {
		in := l.Body.Instr(ir.Ref(r))
		e := in.Op.Entry()
		isLocal := e.Elementwise() || e.Pointwise ||
			slices.Contains([]ir.Op{ir.OpInput, ir.OpConvert, ir.OpBroadcast, ir.OpReshape, ir.OpStopGrad}, in.Op)
		if in.MayFail() || e.Several != nil || varies && !isLocal {
			return false
		}
	}
	return true
}

// runRolled is run for a loop that Rolls.
func (l Loop) runRolled(x []ir.Value) []ir.Value {
	var made [][]ir.Value
	for l.Steps > 0 {
		first, rest := l.split(min(l.Steps, longestStretch/len(l.Body.Nodes)))
		operands := first.head(l, x)
		plan := ir.Made(l.Body, product{"written out", fmt.Sprint(first)}, func() *run.Plan {
			return run.NewHotPlan(ir.ProgramOf(ir.TypesOf(operands), func(x []ir.Value) []ir.Value {
				return first.run(x, l.Body.Apply)
			}))
		})
		y := plan.Apply(operands)
		made = append(made, y[l.State:])
		x, l = rest.tail(l, x, y), rest
		host.Poll()
	}
	return slices.Concat(x[:l.State], l.joined(made...))
}
