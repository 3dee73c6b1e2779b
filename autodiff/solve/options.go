package solve

import (
	"slices"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/calculus/transform"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// An Option changes how a solver works. One that the solver has no use for is an error.
type Option struct {
	kind     kind
	lo, hi   any
	relative float64
	event    transform.Event
}

// A kind is the name of the function that made an option.
type kind string

const (
	bounds      kind = "Bounds"
	tolerance   kind = "Tolerance"
	knownErrors kind = "KnownErrors"
	event       kind = "Event"
)

// Bounds keeps the unknowns from lo to hi. Each is an X, one Go number for all of it, or nil
// for no bound. An unknown whose bounds are equal is fixed. A start outside them is moved in.
func Bounds(lo, hi any) Option { return Option{kind: bounds, lo: lo, hi: hi} }

// Tolerance sets the relative error to aim for, which is 1e-9 by default. For
// [Integral] it is relative to the integral of |f|, and for [ODE] to each element of the state.
func Tolerance(relative float64) Option { return Option{kind: tolerance, relative: relative} }

// KnownErrors tells [Fit] that the residuals are already divided by their true errors.
// The standard errors are then not scaled by the scatter of the residuals.
func KnownErrors() Option { return Option{kind: knownErrors} }

// Event has [ODE] replace the state by then(t, y) each time that when(t, y) falls
// through 0. If then is nil, the state is held from there on.
//
//	solve.Event(func(t float64, y Ball) float64 { return y.Height },
//		func(t float64, y Ball) Ball { return Ball{0, -0.8 * y.Speed} })
func Event[X any](when func(t float64, y X) float64, then func(t float64, y X) X) Option {
	o := Option{kind: event, event: transform.Event{When: new(transform.FuncOf("Event", when))}}
	if then != nil {
		o.event.Then = new(transform.FuncOf("Event", then))
	}
	return o
}

type settings struct {
	transform.SolverOptions
	known bool
}

// The default tolerance, and the least that rounding leaves room for.
const usualTolerance, leastTolerance = 1e-9, 1e-14

func settingsOf(solver string, options []Option, takes ...kind) settings {
	s := settings{SolverOptions: transform.SolverOptions{Tolerance: usualTolerance}}
	for i, o := range options {
		fault.Unless(o.kind != "", "%s: an option is the zero Option", solver)
		if !slices.Contains(takes, o.kind) {
			panic(fault.New("%s has no use for the option %s", solver, o.kind).Advise("It takes only %v.", takes))
		}
		repeated := slices.ContainsFunc(options[:i], func(earlier Option) bool { return earlier.kind == o.kind })
		if repeated && o.kind != event {
			panic(fault.New("%s: the option %s is given twice", solver, o.kind))
		}
		switch o.kind {
		case bounds:
			s.Lo, s.Hi = o.lo, o.hi
		case tolerance:
			s.Tolerance = trace.Value(o.relative).Pin(ir.Mark{}).Number()
		case knownErrors:
			s.known = true
		case event:
			s.Events = append(s.Events, o.event)
		}
	}
	if !(s.Tolerance >= leastTolerance && s.Tolerance < 1) {
		panic(fault.New("%s: the tolerance must be at least %v and below 1, not %v",
			solver, leastTolerance, s.Tolerance))
	}
	return s
}
