package testing

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/nabla-go/nabla/internal/base/host"
)

// A Test is a test function with its name.
type Test struct {
	Name string
	Run  func(*T)
}

// RunAll runs tests in order, prints their reports, and returns the names of those that failed.
func RunAll(ctx context.Context, tests []Test) (failed []string) {
	for _, test := range tests {
		t := &T{&state{name: test.Name}}
		if !t.run(ctx, test.Run, os.Stdout) {
			failed = append(failed, test.Name)
		}
	}
	return failed
}

// Run runs f as a subtest, and reports whether it passed.
func (t *T) Run(name string, f func(t *T)) bool {
	sub := &T{&state{name: t.Name() + "/" + strings.ReplaceAll(name, " ", "_"), parent: t.state}}
	return sub.run(t.Context(), f, t.Output())
}

func (t *T) run(ctx context.Context, f func(*T), report io.Writer) (passed bool) {
	ctx, cancel := context.WithCancel(ctx)
	t.state.ctx = ctx
	t.apart(func() { f(t) })
	cancel()
	for cleanup := t.nextCleanup(); cleanup != nil; cleanup = t.nextCleanup() {
		t.apart(cleanup)
	}
	host.Poll() // a panic or an interrupt has ended the cell

	verdict := "PASS"
	if t.Failed() {
		verdict = "FAIL"
	} else if t.Skipped() {
		verdict = "SKIP"
	}
	text := fmt.Sprintf("--- %s: %s\n", verdict, t.Name())
	t.state.change(func() {
		for line := range strings.Lines(t.state.log.String()) {
			text += "    " + strings.TrimSuffix(line, "\n") + "\n"
		}
	})
	fmt.Fprint(report, text)
	return !t.Failed()
}

// apart runs f in a goroutine of its own, which FailNow and SkipNow may end. Any other early end is a failure.
func (t *T) apart(f func()) {
	returned := false
	var running sync.WaitGroup
	running.Go(func() {
		f()
		returned = true
	})
	running.Wait()
	if !returned && !t.Skipped() {
		t.Fail()
	}
}

func (t *T) nextCleanup() (cleanup func()) {
	s := t.state
	s.change(func() {
		if last := len(s.cleanups) - 1; last >= 0 {
			cleanup = s.cleanups[last]
			s.cleanups = s.cleanups[:last]
		}
	})
	return cleanup
}
