// Package array holds dense row-major arrays in memory, and the loops over them. With
// the packages under it, it is the floor that computes on numbers and knows no program.
//
// These hold throughout the floor:
//
//   - Callers check shapes, dtypes and indices first. What reads a user's file checks it itself.
//   - An array is never written to once it has been handed on, so results may share memory with operands.
//   - A [Layout], with its [View], is the one way to say where elements lie, for copies, passes, products and devices alike.
//   - A result has the same bits on any number of threads, and whether or not its loop
//     has been compiled: where a sum is divided depends on its sizes alone.
//   - NaN spreads as IEEE 754 says. No loop skips a zero factor, so 0·Inf is NaN in a product too.
//   - A large allocation asks package memory first, and a long loop polls for an interrupt.
package array
