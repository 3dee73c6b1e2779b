package transform

import (
	"fmt"
	"sync/atomic"
)

// retracing notices a compiled function that gains nothing, since most of its calls are traced.
type retracing struct {
	hits, misses atomic.Int64
	warned       atomic.Bool
}

// patience is how many calls may be traced before it is said. It is enough to fill the cache several times.
const patience = 4 * maxVersions

// missed counts a call that was traced, and warns once if those have become the rule.
func (r *retracing) missed(f Func, why func() string) {
	misses, hits := r.misses.Add(1), r.hits.Load()
	if misses < patience || misses <= hits || r.warned.Swap(true) {
		return
	}
	f.host.Warn(f.host.Site(), fmt.Sprintf("%s has traced this function anew in %d of %d calls, which is slower "+
		"than calling it, because %s", f.op, misses, misses+hits, why()))
}

// whyNotKept tells what keeps a traced call from standing for later ones, or is "".
func (call *tracedCall) whyNotKept() string {
	f := call.function
	switch {
	case call.seen.Effect() != "":
		return "it " + call.seen.Effect()
	case call.seen.Opaque() != "":
		return "it calls " + call.seen.Opaque() + ", which may read what nabla cannot watch"
	case call.tape == nil:
		return "it gives its numbers to code that has no rule"
	case f.in.Opaque:
		return "two calls cannot be compared by " + f.in.OpaquePart("x")
	case f.out.Opaque:
		return "a program cannot make " + f.out.OpaquePart("f(x)")
	case f.out.KeptApart(f.in, "f(x)") != "":
		return "a program cannot make the pointer " + f.out.KeptApart(f.in, "f(x)")
	case call.tape.Lapses() != 0:
		return "it prints its numbers, or takes steps that they decide"
	case len(call.tape.Sources()) != len(f.in.Leaves):
		return "it uses a value that another goroutine is tracing"
	case !call.tape.Recorded().Repeatable():
		return "it calls a Custom function that has effects, or whose rule cannot be traced"
	}
	return ""
}

// whyNotFound tells why the latest program did not serve a call.
func whyNotFound(f *function, latest *version, failure error) string {
	switch {
	case failure != nil:
		return "its branches keep changing: " + failure.Error()
	case latest != nil && !latest.in.Equal(f.in):
		return f.in.Difference(latest.in, "x") + " keeps changing, and a program holds all but float64s and tensors " +
			"as constants. Make it one of those"
	}
	return "something that it reads outside its argument keeps changing. Make that a part of x"
}
