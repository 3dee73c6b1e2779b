// Package calculus is the floor between Go functions and programs. Package tree takes
// values apart, trace follows plain float64s through a call, and transform fits
// the transformations of programs to the user's functions. Package blocklog records
// long loops, regions lists where tracers lie, nested has the operations that hold a
// program, and solver and ode find roots, minima and trajectories. It holds no code itself.
//
// These hold throughout the floor:
//
//   - A number is right, or NaN, or there is an error. A traced value that
//     reaches code which cannot follow it spoils its trace, past any recover.
//   - However a traced call ends, its trace ends, and the tracers that it left
//     in memory become numbers. A stale tracer is an error, never another's number.
//   - The function works on a copy of its argument, so its writes do not reach the caller.
//   - Transformations nest in any order and on any goroutine: an operation goes on
//     the newest tape among its operands, and no state says which is current.
//   - A program stands for a later call only while its guards hold, and what the function read is unchanged.
//   - The rules of single operations are in the op table, and none is written again here.
package calculus
