// Package interp runs notebook cells of Go, in which plain float64 code can be
// differentiated. It is the evaluator behind the nabla command.
package interp

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/internal/jupyter/page"
	"github.com/nabla-go/nabla/interp/internal/assist"
	"github.com/nabla-go/nabla/interp/internal/bundle"
	"github.com/nabla-go/nabla/interp/internal/check"
	"github.com/nabla-go/nabla/interp/internal/debugger"
	"github.com/nabla-go/nabla/interp/internal/link"
	"github.com/nabla-go/nabla/interp/internal/rtype"
	"github.com/nabla-go/nabla/interp/internal/source"
	"github.com/nabla-go/nabla/interp/internal/stdio"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// A Session is the state of one notebook.
type Session struct {
	// mu guards the namespace, the linker and the bundle. It is not held while cell code runs.
	mu       sync.Mutex
	sources  *source.Set
	names    *check.Namespace
	linker   *link.Linker
	machine  *vm.Machine
	streams  *stdio.Streams
	debugger *debugger.Debugger
	args     []string
	closed   chan struct{}
	// unfit tells why no cell can run in this build.
	unfit error
}

// New returns an empty session. It takes over os.Args, os.Stdout, os.Stderr and the
// standard logger until it is closed, so a process has one at a time.
func New() *Session {
	s := &Session{sources: &source.Set{Files: bundle.Files}, streams: stdio.Capture(), closed: make(chan struct{})}
	s.unfit = rtype.Probe()
	s.names = check.NewNamespace(s.sources)
	s.machine = vm.NewMachine(environment{s})
	s.linker = link.New(&s.mu, s.names, s.machine)
	s.debugger = debugger.New(debuggee{s}, s.machine)
	host.Use(s.machine)
	s.args, os.Args = os.Args, os.Args[:1:1] // the kernel's arguments are not the cells'
	go s.machine.WatchMemory(s.closed)
	return s
}

// Close stops the cells' goroutines, and gives the process its streams back.
func (s *Session) Close() {
	close(s.closed)
	s.machine.StopAll()
	s.streams.Close()
	os.Args = s.args
	s.mu.Lock()
	defer s.mu.Unlock()
	s.linker.Close()
}

// Execute runs a cell, and returns its last value if it has one. Ending ctx
// interrupts it. All that the cell wrote has reached out when Execute returns.
func (s *Session) Execute(ctx context.Context, cell frontend.Cell, out frontend.Frontend) (*frontend.Bundle, error) {
	if s.unfit != nil {
		return nil, s.report(vm.NewMistake(s.unfit.Error(), "Build it again with GOTOOLCHAIN=go1.27.0, and with no GOEXPERIMENT."))
	}
	if len(cell.Source) > source.MaxCell {
		return nil, s.report(vm.NewMistake(fmt.Sprintf("the cell has more than %d MB, which is the limit", source.MaxCell>>20), "Read large data from a file."))
	}
	s.debugger.CellStarts()
	defer s.debugger.CellEnds()
	// Input ends only once the run is stopped, or the cell would go on without it.
	inputs, endInput := context.WithCancel(context.WithoutCancel(ctx))
	defer endInput()
	sheet := page.Open(cell.Source, out, s.streams.Flush)
	out, err := s.streams.Attach(inputs, sheet)
	if err != nil {
		return nil, s.report(err)
	}
	frontend.SetCurrent(out)
	defer sheet.End(ctx)

	e := &execution{Session: s, ctx: ctx, out: out, endInput: endInput, wasReset: cell.Reset}
	if cell.Call != nil {
		err = e.run(callback(cell.Call))
	} else {
		err = e.cell(fmt.Sprintf("In[%d]", cell.Count), strings.TrimPrefix(cell.Source, "\ufeff"))
	}
	if err != nil {
		return nil, s.report(err)
	}
	return e.result, nil
}

// Complete returns the ways to finish the name that ends at a byte offset.
func (s *Session) Complete(src string, offset int) frontend.Completion {
	s.mu.Lock()
	defer s.mu.Unlock()
	return assist.Complete(s.names, src, offset, magicNames())
}

// Inspect describes the name at a byte offset, or the function whose call that is in.
func (s *Session) Inspect(src string, offset int) (string, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return assist.Inspect(s.names, src, offset)
}

// IsComplete tells a console whether to run src, or else how to indent its next line.
func (s *Session) IsComplete(src string) (_ frontend.Completeness, indent string) {
	return assist.IsComplete(s.sources, src)
}

// An environment is a session as its machine sees it.
type environment struct{ *Session }

func (e environment) Describe(at host.Site) string {
	if p, ok := e.locate(at); ok {
		return p.String()
	}
	return "an unknown place"
}

func (e environment) Warn(at host.Site, message string) {
	text := strings.Join(e.excerpt(at, "warning: "+message), "\n")
	frontend.Current().Display(frontend.Warning(text), "")
}

func (e environment) Report(f *vm.Failure) {
	e.tell(append([]string{"A goroutine failed after its cell had ended:"}, e.report(f).Lines...))
}

func (e environment) Flush() { e.streams.Flush() }

func (e environment) Stdin() io.Reader { return e.streams }
