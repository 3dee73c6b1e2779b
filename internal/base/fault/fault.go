// Package fault is the error with which the numerical packages report misuse.
package fault

import "fmt"

// An Error says what went wrong and, if it can, what to do. It is a host.Mistake.
type Error struct {
	message, advice string
	shortage        bool
}

// New returns an Error with a formatted message.
func New(format string, args ...any) *Error {
	return &Error{message: fmt.Sprintf(format, args...)}
}

// Shortage is New for work that is too large for a device, and may fit in smaller pieces.
func Shortage(format string, args ...any) *Error {
	e := New(format, args...)
	e.shortage = true
	return e
}

// IsShortage reports whether e comes from Shortage.
func IsShortage(e *Error) bool { return e != nil && e.shortage }

// Advise adds what to do about the error, as whole sentences.
func (e *Error) Advise(format string, args ...any) *Error {
	e.advice = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string { return e.message }

// Advice returns what to do about the error, or "".
func (e *Error) Advice() string { return e.advice }

// Unless panics with a formatted message unless ok.
func Unless(ok bool, format string, args ...any) {
	if !ok {
		panic(New(format, args...))
	}
}

// Catch runs f and returns the Error that it panics with, if any. Every other
// panic, such as an interrupt, passes.
func Catch(f func()) (caught *Error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Error:
			caught = r
		default:
			panic(r)
		}
	}()
	f()
	return nil
}
