package interp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-dap"
)

type object = map[string]any

// A debugging is a notebook with a client of its debugger.
type debugging struct {
	*notebook
	events chan dap.StoppedEvent
	// thread is where the latest pause is.
	thread    int
	interrupt context.CancelFunc
	ended     chan *output
}

func attach(n *notebook) *debugging {
	d := &debugging{notebook: n, events: make(chan dap.StoppedEvent, 100)}
	d.ask("attach", nil, nil)
	return d
}

func (d *debugging) convert(from, to any) {
	text, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(text, to)
	}
	if err != nil {
		d.t.Error(err)
	}
}

// try returns the message of a request that fails.
func (d *debugging) try(command string, arguments object, body any) (failure string) {
	var request json.RawMessage
	d.convert(object{"type": "request", "command": command, "arguments": arguments}, &request)
	response := struct {
		Message string
		Body    any
	}{Body: body}
	d.convert(d.Debug(request, func(event any) {
		if stopped, ok := event.(dap.StoppedEvent); ok {
			d.events <- stopped
		}
	}), &response)
	return response.Message
}

func (d *debugging) ask(command string, arguments object, body any) {
	d.t.Helper()
	if failure := d.try(command, arguments, body); failure != "" {
		d.t.Fatalf("%s %v: %s", command, arguments, failure)
	}
}

// breakAt sets a breakpoint on each line of a cell that ends in "// stop", or in "// stop if CONDITION".
func (d *debugging) breakAt(code string) string {
	var dumped struct{ SourcePath string }
	d.ask("dumpCell", object{"code": code}, &dumped)
	d.breakIn(dumped.SourcePath, code)
	return code
}

func (d *debugging) breakIn(path, code string) {
	var breakpoints []object
	for i, line := range strings.Split(code, "\n") {
		if _, rest, found := strings.Cut(line, "// stop"); found {
			breakpoints = append(breakpoints, object{"line": i + 1, "condition": strings.TrimPrefix(rest, " if ")})
		}
	}
	d.ask("setBreakpoints", object{"source": object{"path": path}, "breakpoints": breakpoints}, nil)
}

func (d *debugging) start(code string) {
	var ctx context.Context
	ctx, d.interrupt = context.WithCancel(d.t.Context())
	ended := make(chan *output, 1)
	d.ended = ended
	go func() { ended <- d.runUntil(ctx, code) }()
}

const debugPatience = time.Minute

// wantPause waits for a pause, whose stack must be such as "f:2 the cell:5".
func (d *debugging) wantPause(stack string) dap.StoppedEventBody {
	d.t.Helper()
	select {
	case stopped := <-d.events:
		d.thread = stopped.Body.ThreadId
		var got []string
		for _, frame := range d.frames(d.thread) {
			got = append(got, fmt.Sprint(frame.Name, ":", frame.Line))
		}
		if strings.Join(got, " ") != stack {
			d.t.Fatalf("paused at %s, want %s", got, stack)
		}
		return stopped.Body
	case out := <-d.ended:
		d.t.Fatalf("the cell ended with %q, %v; want a pause at %s", out.result, out.err, stack)
	case <-time.After(debugPatience):
		d.t.Fatal("no pause at ", stack)
	}
	return dap.StoppedEventBody{}
}

// move sends a command such as next, and waits for the pause that follows.
func (d *debugging) move(command, stack string) {
	d.t.Helper()
	d.ask(command, object{"threadId": d.thread}, nil)
	d.wantPause(stack)
}

// wantEnd waits for the cell to end with a value, or with an error that holds the text.
func (d *debugging) wantEnd(want string) {
	d.t.Helper()
	select {
	case stopped := <-d.events:
		d.t.Fatalf("paused at %+v", d.frames(stopped.Body.ThreadId))
	case out := <-d.ended:
		asWanted := out.result == want
		if out.err != nil {
			asWanted = want != "" && strings.Contains(out.err.Error(), want)
		}
		if !asWanted {
			d.t.Fatalf("the cell ended with %q, %v; want %s", out.result, out.err, want)
		}
	case <-time.After(debugPatience):
		d.t.Fatal("the cell does not end")
	}
}

func (d *debugging) finish(want string) {
	d.t.Helper()
	d.ask("continue", nil, nil)
	d.wantEnd(want)
}

func (d *debugging) frames(thread int) []dap.StackFrame {
	var trace dap.StackTraceResponseBody
	d.ask("stackTrace", object{"threadId": thread}, &trace)
	return trace.StackFrames
}

// open returns what a path of names leads to in the frame at a depth, as "name = value; …".
func (d *debugging) open(depth int, scope string, path ...string) string {
	d.t.Helper()
	var scopes dap.ScopesResponseBody
	d.ask("scopes", object{"frameId": d.frames(d.thread)[depth].Id}, &scopes)
	var list dap.VariablesResponseBody
	for _, s := range scopes.Scopes {
		list.Variables = append(list.Variables, dap.Variable{Name: s.Name, VariablesReference: s.VariablesReference})
	}
	for _, name := range append([]string{scope}, path...) {
		reference := 0
		for _, v := range list.Variables {
			if v.Name == name {
				reference = v.VariablesReference
			}
		}
		list.Variables = nil
		d.ask("variables", object{"variablesReference": reference}, &list)
	}
	var rows []string
	for _, v := range list.Variables {
		rows = append(rows, v.Name+" = "+v.Value)
	}
	return strings.Join(rows, "; ")
}

func (d *debugging) want(got, want string) {
	d.t.Helper()
	if got != want {
		d.t.Errorf("got  %s\nwant %s", got, want)
	}
}

func (d *debugging) wantLocals(want string) {
	d.t.Helper()
	d.want(d.open(0, "Locals"), want)
}

// evaluate returns the result, or the failure after "error: ".
func (d *debugging) evaluate(depth int, code string) string {
	var body dap.EvaluateResponseBody
	arguments := object{"expression": code, "frameId": d.frames(d.thread)[depth].Id}
	if failure := d.try("evaluate", arguments, &body); failure != "" {
		return "error: " + failure
	}
	return body.Result
}

// Stops change how every function is built, and must change nothing that it does.
func TestTranscriptsUnderTheDebugger(t *testing.T) {
	for _, name := range []string{"go", "corners", "programs-traced", "compiled", "modules"} {
		for _, c := range readCases(t, "testdata/"+name+".txt") {
			t.Run(name+"/"+c.name, func(t *testing.T) { c.runIn(t, func(n *notebook) { attach(n) }) })
		}
	}
}
