// Package machine is the floor that writes and runs machine code. It has no code of its own.
//
// No other floor names an instruction set. Those above describe work as a formula
// on lanes (simd, vecmath) or as a matrix product (gemm), and get the same service
// on every processor. Each routine is written once, against the assembler of
// package isa, which x86 and neon implement. Package native chooses between them.
//
// These hold for every routine:
//
//   - It checks no bounds and allocates nothing. Its Go caller has checked the
//     slices, and keeps them alive.
//   - It returns within about a millisecond, since neither the collector nor an
//     interrupt can stop it.
//   - It may be missing, on the portable path or where the system refuses executable
//     memory. Every caller has Go code for that case.
//   - It rounds each operation as written, in an order that does not depend on
//     the number of threads.
//   - Its memory is never writable and executable at once.
package machine
