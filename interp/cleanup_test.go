package interp_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

// An interrupter is a frontend that interrupts the cell for each line "stop" that it prints.
type interrupter struct {
	*output
	interrupt func()
}

func (i interrupter) Stream(name, text string) {
	i.output.Stream(name, text)
	for range strings.Count(text, "stop\n") {
		i.interrupt()
	}
}

// runInterrupted returns what a cell printed, and its error.
func (n *notebook) runInterrupted(source string) (stdout, report string) {
	n.t.Helper()
	ctx, interrupt := frontend.WithInterrupts(context.Background())
	n.count++
	out := interrupter{&output{notebook: n}, interrupt}
	_, err := n.Execute(ctx, frontend.Cell{Source: source, Count: n.count}, out)
	failure, ok := errors.AsType[*frontend.Error](err)
	if !ok || failure.Name != "interrupt" {
		n.t.Fatalf("%s\nended with %v", source, err)
	}
	out.mu.Lock()
	defer out.mu.Unlock()
	return out.stdout.String(), strings.Join(failure.Lines, "\n")
}

func TestAnInterruptRunsDeferredCalls(t *testing.T) {
	n := open(t)
	_, report := n.runInterrupted(`
var log []string
var text, other strings.Builder
func work(ready chan int) {
	w := bufio.NewWriter(&other)
	defer w.Flush()
	w.WriteString("worker")
	close(ready)
	select {}
}
func inner() {
	defer func() { log = append(log, fmt.Sprint("recovered ", recover())) }()
	defer panic("no reason to leave out the rest")
	defer func() { time.Sleep(time.Millisecond); log = append(log, "slept") }()
	fmt.Println("stop")
	for {}
}
func outer() {
	w := bufio.NewWriter(&text)
	defer w.Flush()
	w.WriteString("whole")
	inner()
	log = append(log, "went on")
}
ready := make(chan int)
go work(ready)
<-ready
outer()`)
	got := n.run(`fmt.Print(log, text.String(), other.String())`).stdout.String()
	if want := "[slept recovered <nil>]wholeworker"; got != want || strings.Contains(report, "cut short") {
		t.Errorf("got %s, want %s, after:\n%s", got, want, report)
	}
}

func TestASecondInterruptCutsDeferredCallsShort(t *testing.T) {
	n := open(t)
	stdout, report := n.runInterrupted(`
var mu sync.Mutex
func f() {
	mu.Lock()
	defer mu.Unlock()
	defer fmt.Println("too late")
	defer func() { fmt.Println("stop"); for {} }()
	fmt.Println("stop")
	for {}
}
f()`)
	if stdout != "stop\nstop\n" || !strings.Contains(report, "cut short") {
		t.Errorf("printed %q, with the error:\n%s", stdout, report)
	}
	if n.run("mu.TryLock()").result != "true" {
		t.Error("the lock was not given back")
	}
}

func TestResetStopsGoroutinesAfterACollection(t *testing.T) {
	n := open(t)
	n.run(`ready := make(chan int)
go func() { defer fmt.Println("cleaned up"); close(ready); select {} }()
<-ready`)
	runtime.GC()
	if got := n.run("%reset").stdout.String(); got != "cleaned up\n" {
		t.Errorf("printed %q", got)
	}
}
