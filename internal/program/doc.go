// Package program is the floor that knows programs, and nothing of Go values,
// cells or the machines that run them. Package ir is the form and the table of
// operations, derive transforms one program into another, and polynomial works
// on the coefficients of a finished series.
//
// These hold throughout, and the floors above rely on them:
//
//   - A program never changes once it is finished. A pass makes a new one.
//   - A node comes after its operands, and has the type that its shape rule gives.
//   - A program is a pure function of its inputs, on the inputs for which its guards hold.
//     Only an operation whose entry says so can fail.
//   - All that is true of an operation is in its entry, and each rule is written once, there.
//     No pass reads meaning into the number of an operation.
//   - A rule computes with [ir.Value], so the same text evaluates, records or builds.
//     That is why transformations nest in any order.
//   - A derivative that is known to be zero is Absent, and is never computed. A zero that
//     was computed is a number like any other, and so 0·Inf is NaN.
//   - Simplifying changes no result by as much as a rounding.
package program
