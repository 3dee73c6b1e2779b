// Package debugger answers Jupyter's debug requests, which are the Debug Adapter Protocol's with a few more.
//
// While it is attached, functions are compiled anew with a stop before each line, and
// none becomes machine code. When one goroutine pauses, all others are held at their
// next stop. Whatever reads the cells' values does so aside, in a run with a time limit.
package debugger

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/types"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/google/go-dap"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/interp/internal/source"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// A Session is the notebook, as its debugger needs it.
type Session interface {
	Locate(host.Site) (source.Position, bool)
	// Relink has every function compiled again before its next call, with stops or without.
	Relink(withStops bool)
	// Globals returns the cells' variables, in order of name.
	Globals() []Binding
	// Files returns the paths of the source files that cells have imported, each under a short name.
	Files() map[string]string
	// StopLines returns the lines of a cell or a file at which its code can stop, in order, unless it does not parse.
	StopLines(text string) (lines []int, parses bool)
	// Compile makes a function of statements that see some more variables. It passes their last value to show.
	Compile(text string, locals []Binding, show func(...any)) (*vm.Function, error)
}

// A Binding is a variable. A global needs no Type.
type Binding struct {
	Name   string
	Type   types.Type
	Memory reflect.Value
}

// A Debugger serves one session.
type Debugger struct {
	session Session
	machine *vm.Machine
	sources sources

	// Running code reads these at each stop.
	pause       atomic.Pointer[pause]
	step        atomic.Pointer[step]
	breakpoints atomic.Pointer[map[location]*breakpoint]
	filters     atomic.Pointer[filters]
	// sawNaN is set once the cell has made one.
	sawNaN atomic.Bool
	// failing is the goroutine that has paused for a panic, until it runs more of a cell's code.
	failing atomic.Pointer[vm.Thread]

	// mu guards the rest, and is held for the whole of a request.
	mu       sync.Mutex
	attached bool
	// hidesValues is set for JupyterLab, whose tree shows a variable's type in place of its value.
	hidesValues bool
	emit        func(event any)
	sequence    int
	cellRuns    bool
	// globals is the last list that was given, which stands while a cell runs.
	globals []dap.Variable
	// parts holds what each variablesReference opens to, until code runs again.
	parts    map[int]func() []variable
	lastPart int
}

// New returns a debugger that costs nothing until a client attaches it.
func New(session Session, machine *vm.Machine) *Debugger {
	d := &Debugger{session: session, machine: machine, parts: map[int]func() []variable{}}
	d.breakpoints.Store(&map[location]*breakpoint{})
	d.filters.Store(&filters{})
	return d
}

type handler func(d *Debugger, arguments json.RawMessage) (body any, err error)

func taking[A any](answer func(*Debugger, A) (any, error)) handler {
	return func(d *Debugger, text json.RawMessage) (any, error) {
		var arguments A
		if len(text) > 0 {
			if err := json.Unmarshal(text, &arguments); err != nil {
				return nil, fmt.Errorf("malformed arguments: %w", err)
			}
		}
		return answer(d, arguments)
	}
}

type nothing = struct{}

var handlers = map[string]handler{
	"initialize":              taking((*Debugger).initialize),
	"attach":                  taking((*Debugger).attach),
	"configurationDone":       taking(func(*Debugger, nothing) (any, error) { return nothing{}, nil }),
	"disconnect":              taking((*Debugger).disconnect),
	"setBreakpoints":          taking((*Debugger).setBreakpoints),
	"setExceptionBreakpoints": taking((*Debugger).setFilters),
	"source":                  taking((*Debugger).source),
	"modules":                 taking((*Debugger).modules),
	"pause":                   taking((*Debugger).pauseNow),
	"continue":                taking((*Debugger).goOn),
	"next":                    stepping(over),
	"stepIn":                  stepping(into),
	"stepOut":                 stepping(out),
	"threads":                 taking((*Debugger).threads),
	"stackTrace":              taking((*Debugger).stackTrace),
	"scopes":                  taking((*Debugger).scopes),
	"variables":               taking((*Debugger).variables),
	"evaluate":                taking((*Debugger).evaluate),
	// These are Jupyter's own.
	"debugInfo":            taking((*Debugger).debugInfo),
	"dumpCell":             taking((*Debugger).dumpCell),
	"inspectVariables":     taking((*Debugger).inspectVariables),
	"richInspectVariables": taking((*Debugger).richView),
}

// Answer returns the response to a request. Events go to emit, from now until the next request.
func (d *Debugger) Answer(text json.RawMessage, emit func(event any)) any {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.emit = emit
	var request struct {
		dap.Request
		Arguments json.RawMessage
	}
	var body any
	err := json.Unmarshal(text, &request)
	if answer := handlers[request.Command]; answer == nil {
		err = fmt.Errorf("the debugger has no command %q", request.Command)
	} else if err == nil {
		body, err = answer(d, request.Arguments)
	}
	response := dap.Response{ProtocolMessage: d.message("response"), RequestSeq: request.Seq, Command: request.Command}
	response.Success = err == nil
	if err != nil {
		response.Message = err.Error()
		body = nothing{}
	}
	return struct {
		dap.Response
		Body any `json:"body"`
	}{response, body}
}

func (d *Debugger) message(kind string) dap.ProtocolMessage {
	d.sequence++
	return dap.ProtocolMessage{Seq: d.sequence, Type: kind}
}

func (d *Debugger) event(name string) dap.Event {
	return dap.Event{ProtocolMessage: d.message("event"), Event: name}
}

func (d *Debugger) initialize(client dap.InitializeRequestArguments) (any, error) {
	d.hidesValues = client.ClientID == "jupyterlab"
	return dap.Capabilities{
		SupportsConfigurationDoneRequest: true,
		SupportsConditionalBreakpoints:   true,
		SupportsEvaluateForHovers:        true,
		SupportsModulesRequest:           true,
		ExceptionBreakpointFilters:       offeredFilters,
	}, nil
}

func (d *Debugger) attach(nothing) (any, error) {
	d.attached = true
	d.machine.SetDebugger(hooks{d})
	d.session.Relink(true)
	d.emit(dap.InitializedEvent{Event: d.event("initialized")})
	return nothing{}, nil
}

func (d *Debugger) disconnect(nothing) (any, error) {
	if d.attached {
		d.session.Relink(false)
	}
	d.attached = false
	d.machine.SetDebugger(nil)
	d.breakpoints.Store(&map[location]*breakpoint{})
	d.filters.Store(&filters{})
	d.sources.forget()
	d.globals = nil
	d.resume(nil)
	return nothing{}, nil
}

var errDetached = errors.New("the debugger is not attached")

func (d *Debugger) debugInfo(nothing) (any, error) {
	stopped := []int{}
	if p, err := d.paused(); err == nil {
		stopped = append(stopped, p.goroutines[0].id)
	}
	return map[string]any{
		"isStarted":      d.attached,
		"hashMethod":     "Murmur2",
		"hashSeed":       hashSeed,
		"tmpFilePrefix":  cellPrefix,
		"tmpFileSuffix":  cellSuffix,
		"breakpoints":    d.listBreakpoints(),
		"stoppedThreads": stopped,
		"richRendering":  true,
		"exceptionPaths": []string{},
	}, nil
}

// CellStarts must be called before a cell runs.
func (d *Debugger) CellStarts() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.cellRuns = true
	d.sawNaN.Store(false)
	if d.pause.Load() == nil {
		clear(d.parts)
	}
}

// CellEnds must be called after it.
func (d *Debugger) CellEnds() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.cellRuns = false
	d.failing.Store(nil)
	if s := d.step.Load(); s != nil && !d.isAlive(s.thread) {
		d.step.Store(nil)
	}
	// An interrupt or a reset ends a goroutine where it was paused.
	if p := d.pause.Load(); p != nil && !d.isAlive(p.focus) {
		d.resume(nil)
	}
}

func (d *Debugger) isAlive(thread *vm.Thread) bool {
	for _, t := range d.machine.Threads() {
		if t == thread {
			return true
		}
	}
	return false
}
