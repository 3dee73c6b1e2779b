package debugger

import (
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// hooks is the debugger as running code calls it, on that code's own goroutines.
type hooks struct{ *Debugger }

// Reach implements vm.Debugger.
func (d hooks) Reach(fr *vm.Frame, kind vm.StopKind, at host.Site) {
	d.waitOutPauses(fr)
	if d.failing.Load() == fr.Thread() {
		d.failing.Store(nil)
	}
	if kind == vm.Asked {
		d.pauseAt(fr, "breakpoint", "")
		return
	}
	s := d.step.Load()
	endsStep := s != nil && s.thread == fr.Thread() && s.endsAt(fr, kind)
	if all := *d.breakpoints.Load(); kind == vm.AtStatement && len(all) > 0 {
		if b := all[d.placeOf(at).location]; b != nil {
			holds, err := b.holds(d.Debugger, fr, at)
			if err != nil {
				d.pauseAt(fr, "breakpoint", fmt.Sprintf("the condition %s failed: %v", b.condition, err))
				return
			}
			if holds {
				d.pauseAt(fr, "breakpoint", "")
				return
			}
		}
	}
	if endsStep {
		d.pauseAt(fr, "step", "")
	}
}

// Computed implements vm.Debugger.
func (d hooks) Computed(fr *vm.Frame, w *vm.Watch) {
	if !d.filters.Load().firstNaN || d.sawNaN.Load() {
		return
	}
	if !slices.ContainsFunc(w.Results, func(v vm.TypedVar) bool { return hasNaN(v.In(fr), 0) }) || d.sawNaN.Swap(true) {
		return
	}
	operands := make([]string, len(w.Operands))
	described := d.machine.Aside(patience, func() {
		for i, v := range w.Operands {
			operands[i], _ = viewer{}.summary(v.In(fr), briefly)
		}
	}) == nil
	what := "this call"
	switch {
	case !described || w.Operation == "":
	case !token.IsIdentifier(w.Operation[:1]):
		what = strings.Join(operands, " "+w.Operation+" ")
	default:
		what = w.Operation + "(" + strings.Join(operands, ", ") + ")"
	}
	d.pauseAt(fr, "exception", what+" gave NaN")
}

// Panicking implements vm.Debugger. Where it can, it pauses at the start of a
// panic, when no deferred call has run and no derivative has been given up.
func (d hooks) Panicking(top *vm.Frame, message func() string, fatal bool) {
	wanted := d.filters.Load()
	fatal = fatal || !top.MayRecover()
	pauses := wanted.allPanics || wanted.fatalPanics && fatal
	if !pauses || d.failing.Load() == top.Thread() {
		return
	}
	d.pauseAt(top, "exception", "panic: "+message())
	d.failing.Store(top.Thread())
}
