package debugger

import (
	"go/token"
	"slices"

	"github.com/google/go-dap"

	"github.com/nabla-go/nabla/interp/internal/vm"
)

type direction uint8

const (
	into direction = iota
	over
	out
)

// A step is a goroutine's way from one pause to the next. Only that goroutine uses it.
type step struct {
	direction
	thread *vm.Thread
	// from is the call in which it began, and callers are those around that.
	from    *vm.Frame
	callers map[*vm.Frame]bool
	// owner is the function of from, whose loops over functions run as calls of their own.
	owner token.Pos
}

func stepping(way direction) handler {
	return taking(func(d *Debugger, asked dap.NextArguments) (any, error) {
		p, err := d.paused()
		if err != nil {
			return nil, err
		}
		d.resume(newStep(way, p.goroutine(asked.ThreadId)))
		return nothing{}, nil
	})
}

func newStep(way direction, g *goroutine) *step {
	s := &step{direction: way, thread: g.thread, callers: map[*vm.Frame]bool{}}
	if len(g.calls) == 0 || g.calls[0].frame.DebugInfo() == nil {
		s.direction = into // to the first code that has stops
		return s
	}
	s.owner = g.calls[0].frame.DebugInfo().Owner
	// The body of a loop over a function counts as the function around it, and the iterator between as a callee.
	own := 0
	if way != into {
		own = max(0, slices.IndexFunc(g.calls, func(c call) bool {
			info := c.frame.DebugInfo()
			return info != nil && info.Owner == s.owner && !info.IsLoopBody
		}))
	}
	s.from = g.calls[own].frame
	for _, c := range g.calls[own+1:] {
		s.callers[c.frame] = true
	}
	return s
}

func (s *step) endsAt(fr *vm.Frame, kind vm.StopKind) bool {
	switch {
	case kind == vm.AtEntry:
		// Frames are used again, so this is another call than the one that had it.
		delete(s.callers, fr)
		if s.from == fr {
			s.from = nil
		}
		return false
	case s.callers[fr]:
		return true
	case kind == vm.AfterCall || s.direction == out:
		return false
	}
	info := fr.DebugInfo()
	return s.direction == into || fr == s.from || info.IsLoopBody && info.Owner == s.owner
}
