package debugger

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/google/go-dap"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

const (
	// settleTime is how long a pause waits for goroutines that are in compiled code.
	settleTime = 300 * time.Millisecond
	// maxCalls bounds the stack that is sent to a client that asks for all of it.
	maxCalls = 1000
)

// A goroutine is a thread as a pause found it.
type goroutine struct {
	id     int
	thread *vm.Thread
	state  string
	// calls is empty while it runs.
	calls []call
}

type call struct {
	frame    *vm.Frame
	function string
	at       host.Site
}

// settle returns the goroutines, the focus first, once each is held or blocked or has had its time.
func (d *Debugger) settle(p *pause) (goroutines []*goroutine) {
	deadline := time.Now().Add(settleTime)
	for wait := time.Millisecond; ; wait *= 2 {
		goroutines = d.survey(p)
		isRunning := func(g *goroutine) bool { return g.state == "running" }
		if !slices.ContainsFunc(goroutines, isRunning) || time.Now().After(deadline) {
			break
		}
		time.Sleep(wait)
	}
	if i := slices.IndexFunc(goroutines, func(g *goroutine) bool { return g.thread == p.focus }); i > 0 {
		goroutines = slices.Concat(goroutines[i:i+1], goroutines[:i], goroutines[i+1:])
	}
	return goroutines
}

func (d *Debugger) survey(p *pause) (goroutines []*goroutine) {
	threads := d.machine.Threads()
	var waits map[int64]string
	for _, id := range slices.Sorted(maps.Keys(threads)) {
		g := &goroutine{id: int(id), thread: threads[id], state: "running"}
		goroutines = append(goroutines, g)
		if _, isHeld := p.held.Load(g.thread); !isHeld && waits == nil {
			waits = blockedGoroutines()
		}
		if top, isHeld := p.held.Load(g.thread); isHeld {
			g.state = "paused"
			g.calls = callsFrom(top.(*vm.Frame))
		} else if waits[id] != "" {
			g.state = waits[id]
			g.calls = callsFrom(g.thread.Top())
		}
	}
	return goroutines
}

func callsFrom(top *vm.Frame) (calls []call) {
	for _, fr := range top.Written() {
		function, at := fr.Where()
		calls = append(calls, call{fr, cmp.Or(function, "the cell"), at})
	}
	return calls
}

var blockedHeader = regexp.MustCompile(
	`(?m)^goroutine (\d+) \[((?:chan |select|sleep|sync\.|IO wait|coroutine)[^,\]]*?)(?: labels:|[,\]])`)

// blockedGoroutines returns what each waits for. Asking the runtime leaves cells nothing to keep track of.
func blockedGoroutines() map[int64]string {
	const maxDump = 64 << 20
	var dump []byte
	for size := 1 << 20; size <= maxDump; size *= 8 {
		dump = make([]byte, size)
		dump = dump[:runtime.Stack(dump, true)]
		if len(dump) < size {
			break
		}
	}
	waits := map[int64]string{}
	for _, header := range blockedHeader.FindAllSubmatch(dump, -1) {
		id, _ := strconv.ParseInt(string(header[1]), 10, 64)
		waits[id] = string(header[2])
	}
	return waits
}

// isQuiet reports whether no goroutine can write anything before the pause ends.
func (p *pause) isQuiet() bool {
	return !slices.ContainsFunc(p.goroutines, func(g *goroutine) bool {
		_, isHeld := p.held.Load(g.thread)
		wakesAtStop := len(g.calls) > 0 && g.calls[0].frame.DebugInfo() != nil
		return !isHeld && !wakesAtStop
	})
}

// goroutine returns the one with an id, or else the focus.
func (p *pause) goroutine(id int) *goroutine {
	return p.goroutines[max(0, slices.IndexFunc(p.goroutines, func(g *goroutine) bool { return g.id == id }))]
}

func (d *Debugger) threads(nothing) (any, error) {
	list := []dap.Thread{}
	if p, err := d.paused(); err == nil {
		for _, g := range p.goroutines {
			list = append(list, dap.Thread{Id: g.id, Name: fmt.Sprintf("goroutine %d: %s", g.id, d.describe(g))})
		}
		return dap.ThreadsResponseBody{Threads: list}, nil
	}
	for _, id := range slices.Sorted(maps.Keys(d.machine.Threads())) {
		list = append(list, dap.Thread{Id: int(id), Name: fmt.Sprint("goroutine ", id)})
	}
	return dap.ThreadsResponseBody{Threads: list}, nil
}

func (d *Debugger) describe(g *goroutine) string {
	if len(g.calls) == 0 {
		return g.state
	}
	return g.state + " in " + d.describeCall(g.calls[0])
}

func (d *Debugger) describeCall(c call) string {
	at := d.placeOf(c.at)
	return fmt.Sprintf("%s at %s:%d", c.function, at.name, at.line)
}

func (d *Debugger) stackTrace(asked dap.StackTraceArguments) (any, error) {
	p, err := d.paused()
	if err != nil {
		return nil, err
	}
	all := p.goroutine(asked.ThreadId).calls
	calls := all[min(max(asked.StartFrame, 0), len(all)):]
	calls = calls[:min(len(calls), cmp.Or(max(asked.Levels, 0), maxCalls))]
	frames := []dap.StackFrame{}
	for _, c := range calls {
		at := d.placeOf(c.at)
		frames = append(frames, dap.StackFrame{
			Id:     p.idOf(c.frame),
			Name:   c.function,
			Source: &dap.Source{Name: at.name, Path: at.path},
			Line:   at.line,
			Column: at.column,
		})
	}
	return dap.StackTraceResponseBody{StackFrames: frames, TotalFrames: len(all)}, nil
}

func (p *pause) idOf(fr *vm.Frame) int {
	if i := slices.Index(p.frames, fr); i >= 0 {
		return i + 1
	}
	p.frames = append(p.frames, fr)
	return len(p.frames)
}

// frame returns the frame with an id. With none it is the innermost one, or nil if no code is paused or running.
func (d *Debugger) frame(id int) (*vm.Frame, error) {
	p, err := d.paused()
	switch {
	case err != nil && d.cellRuns:
		return nil, err
	case err != nil || id == 0 && len(p.goroutines[0].calls) == 0:
		return nil, nil
	case id == 0:
		return p.goroutines[0].calls[0].frame, nil
	case id < 0 || id > len(p.frames):
		return nil, errors.New("there is no such frame")
	}
	return p.frames[id-1], nil
}
