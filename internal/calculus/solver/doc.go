// Package solver joins the numerical methods to traced functions, and makes their results differentiable.
//
// A [model] traces the user's function, once for each path through it, and the methods run
// those programs on numbers. The traced values that the function captures are the model's parameters.
//
// A result enters the enclosing trace as one operation, ir.Solved, of the parameters and the
// traced arguments. No iteration is recorded. When a derivative of some order is asked for, the
// solution gives a short program that agrees with it nearby, up to that order, and the rules of
// the op table differentiate that:
//
//   - For a root, a minimum or a fit it is the implicit function theorem: each step of
//     x -= J⁻¹f(x, p), with J held at its value in the solution, makes one more order right.
//   - For an integral or a trajectory it is a chain of smooth stretches. Each is itself an
//     ir.Smooth, which integrates the sensitivity equations with error control of its own.
//     Between them, the place of a switch is the root of its margin's series.
package solver
