package vm

import (
	"errors"
	"fmt"
	"strings"

	"github.com/nabla-go/nabla/internal/base/host"
)

// The kinds of Failure.
const (
	Panicked    = "panic"
	Mistaken    = "error"
	Interrupted = "interrupt"
	Exited      = "exit"
	Overflow    = "stack overflow"
	OutOfMemory = "out of memory"
)

// A Failure is what ended a cell early.
type Failure struct {
	Kind, Message, Advice string
	Stack                 []StackEntry // innermost first
}

func (f *Failure) Error() string { return f.Message }

// Interruption returns the failure of a cell that the user stopped.
func Interruption() *Failure { return &Failure{Kind: Interrupted, Message: "interrupted"} }

// A StackEntry is a call in a cell's code. Count calls in a row were at that
// site. An entry with no Site stands for Count calls that are left out.
type StackEntry struct {
	Function string
	Site     host.Site
	Count    int
}

// shownCalls is how many entries a traceback keeps at each end.
const shownCalls = 8

func (fr *Frame) traceback() []StackEntry {
	stack := []StackEntry{}
	hidden := 0
	for ; fr != nil; fr = fr.caller {
		at := fr.ownSite()
		if at == 0 || fr.variant != nil && fr.variant.body.Wrapper {
			continue
		}
		if n := len(stack); n > 0 && stack[n-1].Site == at {
			stack[n-1].Count++
			continue
		}
		if len(stack) == 2*shownCalls {
			hidden += stack[shownCalls].Count
			stack = append(stack[:shownCalls], stack[shownCalls+1:]...)
		}
		if fr.delayed == nil {
			stack = append(stack, StackEntry{fr.variant.body.Name, at, 1})
		} else if fr.caller == nil || len(stack) == 0 {
			stack = append(stack, StackEntry{fr.delayed.Function, at, 1})
		}
	}
	if hidden > 0 {
		stack = append(stack[:shownCalls:shownCalls], append([]StackEntry{{Count: hidden}}, stack[shownCalls:]...)...)
	}
	return stack
}

// failure describes a panic that nothing recovered.
func (t *Thread) failure(p *Panic) *Failure {
	f := &Failure{Kind: Panicked, Stack: p.top.traceback()}
	// Formatting may run a cell's Error method; fmt catches its panics.
	f.Message = Sprint(p.value)
	if misuse, ok := p.value.(host.Mistake); ok {
		f.Kind, f.Advice = Mistaken, misuse.Advice()
	}
	if located, ok := p.value.(*escape); ok && len(f.Stack) > 0 && f.Stack[0].Site != located.site {
		// The trace failed earlier, and f recovered.
		f.Stack = append([]StackEntry{{Site: located.site, Count: 1}}, f.Stack...)
	}
	for earlier := p.replaced; earlier != nil && f.Kind == Panicked; earlier = earlier.replaced {
		f.Advice = strings.TrimSpace(f.Advice + "\nIt came while this was unwinding: panic: " + Sprint(earlier.value))
	}
	return f
}

// A mistake is a panic value that a cell shows as a plain message.
type mistake struct{ message, advice string }

func (m *mistake) Error() string  { return m.message }
func (m *mistake) Advice() string { return m.advice }

// NewMistake returns an error that a cell shows as a plain message, with advice.
func NewMistake(message, advice string) error { return &mistake{message, advice} }

// A runtimeError is a panic in the runtime's words that only the runtime could make itself.
type runtimeError string

func (e runtimeError) Error() string { return string(e) }
func (e runtimeError) RuntimeError() {}

// AdviceOf returns what to do about err, or "".
func AdviceOf(err error) string {
	if misuse, ok := errors.AsType[host.Mistake](err); ok {
		return misuse.Advice()
	}
	return ""
}

// Catch turns a panic while compiling into an error. It must be deferred.
func Catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case host.Mistake:
		*err = r
	default:
		*err = &mistake{fmt.Sprint("nabla cannot run this code: ", r), "This is a fault in nabla."}
	}
}
