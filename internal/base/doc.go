// Package base is the lowest floor: errors, memory, threads and files, with nothing of
// numbers or notebooks. It holds no code itself.
//
// The floors above keep to what it sets out:
//
//   - Misuse is a panic with a *fault.Error, which says what happened and what to do.
//     Every other panic is an interrupt or a bug, and is never swallowed.
//   - The libraries reach the interpreter only through package host. In a compiled
//     program that is a host which does nothing, so they work the same without cells.
//   - Long work calls host.Poll, which may not return. So it holds its locks and loans in defers.
//   - Go cannot recover from running out of memory, so a large allocation asks package memory first.
//   - No worker of package parallel outlives the call that started it.
//   - A user's file is replaced whole or not at all.
package base
