// Package host is how the libraries reach the interpreter that runs cells.
// A compiled program has the host None.
package host

import (
	"reflect"
	"unsafe"
)

// A Site is a place in a cell. The zero Site is unknown.
type Site int32

// A Host runs cells. Its methods concern the calling goroutine.
type Host interface {
	// RunsCells reports whether plain float64 code is interpreted, and so can be traced.
	RunsCells() bool
	// Call calls a function that the user supplied, with arguments that may
	// hold traced float64s. A variadic function takes its slice whole. If f is
	// compiled code with no rule and a traced value would reach it, Call
	// spoils that trace and panics.
	Call(f reflect.Value, args []reflect.Value) []reflect.Value
	// Poll panics if the cell was interrupted. Libraries let that panic pass.
	Poll()
	// Site returns the place of the innermost call in a cell.
	Site() Site
	// Describe gives a site as "In[3]:2:7".
	Describe(Site) string
	// Source returns what the user wrote at a site.
	Source(Site) Source
	// Parameters calls run, and returns the names of the parameters of the first
	// function of a cell that it reached through Call.
	Parameters(run func()) []string
	// Warn shows a warning with its source line, once for each kind and site in a cell's run.
	Warn(site Site, message string)
	// Worked keeps the working behind what a library is about to return. It is shown if that call ends the cell.
	Worked(working any)
	// LeftInMap has the traced values that lie in table[key] itself turned back into numbers when their traces end.
	LeftInMap(table, key reflect.Value)
	// Copied tells of the memory that a function is given in place of its caller's,
	// until done is called. Meanwhile it is an error to compare pointers to the two.
	Copied(blocks []Copy) (done func())
	// Rehearse calls run, but ends it just before cell code has any effect, or if it
	// panics or takes long. It reports whether run was completed. Its warnings are not shown.
	Rehearse(run func()) (completed bool)
	// ReadsStale rehearses run, which is given the copies. It returns the address of an
	// original that is read after its copy was written to, or nil. That is not known of a call that is long or has effects.
	ReadsStale(copies []Copy, quickly bool, run func()) (original unsafe.Pointer, known bool)
	// Reaches returns the address of an original that some values or their code can lead to, or nil.
	// If it is to be quick, it may take one to be reached. There must be at least one.
	Reaches(from []reflect.Value, copies []Copy, quickly bool) (original unsafe.Pointer)
	// Observe calls run and reports what cell code did meanwhile. With
	// selects, a branch on traced values whose arms are pure is recorded as a
	// select, with no guard.
	Observe(selects bool, run func()) Observation
	// EffectOf is a quicker Observe(false, run).Effect().
	EffectOf(run func()) string
	// StopObserving ends the innermost watch early, and makes its Observation and those around it
	// opaque. They watch again once it returns. It reports false if there is none.
	StopObserving() bool
}

// A Copy is some bytes that stand for others.
type Copy struct {
	Start, Original unsafe.Pointer
	Size            uintptr
}

// A Source is the operation or call at a Site. Its fields are "" if unknown.
type Source struct {
	Text     string // the expression, on one line
	Variable string // what the expression is assigned to
	// Arguments are those of a call.
	Arguments []string
	// Operands are those of an operator, or the arguments of a call.
	Operands []string
}

// An Observation tells whether a traced call can stand for later ones.
type Observation interface {
	// Effect describes the first thing that the call did beyond computing its
	// result, such as "writes to total at In[2]:3:2", or is "" if it did none.
	Effect() string
	// Opaque names compiled code that the call ran which has no known effect
	// but may read what nabla cannot watch, such as (*mat.Dense).At, or is "".
	Opaque() string
	// Unchanged reports whether all that the call read from outside itself,
	// and every function that it ran, is still the same.
	Unchanged() bool
}

var current Host = None{}

// Current returns the process's host. It is for the public functions, which
// have no parameter for one. They hand it on to what they call.
func Current() Host { return current }

// Use makes h the process's host, before any cell runs. It returns what undoes that.
func Use(h Host) (undo func()) {
	before := current
	current = h
	return func() { current = before }
}

// Poll lets an interrupt end long work. Call it every few milliseconds.
func Poll() { current.Poll() }

// A Mistake is a panic value that reports misuse of a library. A cell shows it
// as a plain message at the user's line, and then its advice, if any.
type Mistake interface {
	error
	Advice() string
}
