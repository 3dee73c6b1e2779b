package vm

// These are the panics of an iterator that breaks the rules of range, in the
// runtime's words. SSA has words of its own, and panics with a string.

// The values of the variable in which SSA keeps a loop's state. One above 0 is a way out of the body.
const (
	loopInBody = -1
	loopEnded  = -2
)

// YieldedTooLate panics for a call of a loop's body in the given state.
func YieldedTooLate(state Var) Op {
	return func(fr *Frame) {
		after := "function for loop body returned false"
		switch *ref[int](fr, state) {
		case loopInBody:
			after = "loop body panic"
		case loopEnded:
			after = "whole loop exit"
		}
		panic(runtimeError("runtime error: range function continued iteration after " + after))
	}
}

// SwallowedPanic panics for an iterator that recovered from a panic in the loop's body.
func SwallowedPanic(*Frame) {
	panic(runtimeError("runtime error: range function recovered a loop body panic and did not resume panicking"))
}
