// Package ir is the program form and its table of operations.
//
// A [Program] is a typed, immutable, straight-line list of nodes. All that
// concerns one operation is in its [Entry]. Rules and libraries alike compute
// with [Value], whose operations are evaluated at once, recorded on a [Tape]
// as well, or only added to a [Builder], according to their operands.
//
// The files go by job:
//
//   - The form: program, builder, and structure for hashing and comparing.
//   - Nesting: several for operations with several results, and body for the programs that they hold.
//   - Values: value, apply, device, and series for values that move along a curve.
//   - Recording: tape, scalars, frame, recipe.
//   - Passes over a program: simplify, lower, unpack, verify, print.
//   - The table: table, kernel and spelling say what an entry holds, and the
//     rules files have what many entries share.
//   - The operations: the ops files, each with one family.
//
// They are one package because they form a cycle: a rule applies operations to
// values, and applying one reads the table. docs/operations.md says how to add one.
package ir
