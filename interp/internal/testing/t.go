// Package testing is the T that %test hands to a test. The standard one ends
// the process when a test panics or is interrupted, and cannot tell a cell's lines.
package testing

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/nabla-go/nabla/internal/base/host"
)

// TB is what T and B have in common.
type TB interface {
	Attr(key, value string)
	Chdir(dir string)
	Cleanup(func())
	Context() context.Context
	Error(args ...any)
	Errorf(format string, args ...any)
	Fail()
	FailNow()
	Failed() bool
	Fatal(args ...any)
	Fatalf(format string, args ...any)
	Helper()
	Log(args ...any)
	Logf(format string, args ...any)
	Name() string
	Output() io.Writer
	Setenv(key, value string)
	Skip(args ...any)
	SkipNow()
	Skipf(format string, args ...any)
	Skipped() bool
	TempDir() string
}

// A T is the state of one test that %test runs.
type T struct{ state *state }

type state struct {
	name   string
	parent *state
	ctx    context.Context

	mu              sync.Mutex
	failed, skipped bool
	cleanups        []func()
	log             strings.Builder
}

func (s *state) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// Name returns the name of the test, after those of the tests around it.
func (t *T) Name() string { return t.state.name }

// Context returns a context that ends just before the cleanups run.
func (t *T) Context() context.Context { return t.state.ctx }

// Deadline reports that there is none.
func (t *T) Deadline() (deadline time.Time, ok bool) { return time.Time{}, false }

// Helper does nothing: a message has the line that logged it.
func (t *T) Helper() {}

// Parallel does nothing: tests run one after another.
func (t *T) Parallel() {}

// Fail marks the test as failed, and lets it go on.
func (t *T) Fail() {
	for s := t.state; s != nil; s = s.parent {
		s.change(func() { s.failed = true })
	}
}

// FailNow marks the test as failed, and ends it.
func (t *T) FailNow() {
	t.Fail()
	runtime.Goexit()
}

// Failed reports whether the test has failed.
func (t *T) Failed() (failed bool) {
	t.state.change(func() { failed = t.state.failed })
	return failed
}

// SkipNow marks the test as skipped, and ends it.
func (t *T) SkipNow() {
	t.state.change(func() { t.state.skipped = true })
	runtime.Goexit()
}

// Skipped reports whether the test was skipped.
func (t *T) Skipped() (skipped bool) {
	t.state.change(func() { skipped = t.state.skipped })
	return skipped
}

// Log adds a line to the test's report, as fmt.Println would print it.
func (t *T) Log(args ...any) {
	place := host.Current().Describe(host.Current().Site())
	fmt.Fprint(t.Output(), place, ": ", fmt.Sprintln(args...))
}

// Logf is Log with a format.
func (t *T) Logf(format string, args ...any) {
	t.Log(strings.TrimSuffix(fmt.Sprintf(format, args...), "\n"))
}

// Attr logs a key and its value.
func (t *T) Attr(key, value string) { t.Log(key, value) }

// Error is Log and then Fail.
func (t *T) Error(args ...any) {
	t.Log(args...)
	t.Fail()
}

// Errorf is Logf and then Fail.
func (t *T) Errorf(format string, args ...any) {
	t.Logf(format, args...)
	t.Fail()
}

// Fatal is Log and then FailNow.
func (t *T) Fatal(args ...any) {
	t.Log(args...)
	t.FailNow()
}

// Fatalf is Logf and then FailNow.
func (t *T) Fatalf(format string, args ...any) {
	t.Logf(format, args...)
	t.FailNow()
}

// Skip is Log and then SkipNow.
func (t *T) Skip(args ...any) {
	t.Log(args...)
	t.SkipNow()
}

// Skipf is Logf and then SkipNow.
func (t *T) Skipf(format string, args ...any) {
	t.Logf(format, args...)
	t.SkipNow()
}

// Output returns a writer to the test's report.
func (t *T) Output() io.Writer { return t.state }

func (s *state) Write(text []byte) (int, error) {
	s.change(func() { s.log.Write(text) })
	return len(text), nil
}

// Cleanup has f run when the test and its subtests have ended. The last one added runs first.
func (t *T) Cleanup(f func()) {
	t.state.change(func() { t.state.cleanups = append(t.state.cleanups, f) })
}

func (t *T) must(err error) {
	if err != nil {
		t.Fatal(err)
	}
}

// TempDir returns a new folder, which is removed when the test ends.
func (t *T) TempDir() string {
	dir, err := os.MkdirTemp("", "nabla-test-")
	t.must(err)
	t.Cleanup(func() { t.must(os.RemoveAll(dir)) })
	return dir
}

// Chdir changes the working folder until the test ends.
func (t *T) Chdir(dir string) {
	before, err := os.Getwd()
	t.must(err)
	t.must(os.Chdir(dir))
	t.Cleanup(func() { t.must(os.Chdir(before)) })
}

// Setenv sets a variable of the environment until the test ends.
func (t *T) Setenv(key, value string) {
	before, wasSet := os.LookupEnv(key)
	t.must(os.Setenv(key, value))
	t.Cleanup(func() {
		if wasSet {
			t.must(os.Setenv(key, before))
		} else {
			t.must(os.Unsetenv(key))
		}
	})
}
