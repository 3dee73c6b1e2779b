// Package jupyter is the floor that knows cells, outputs and notebooks as Jupyter
// has them, and nothing of Go, of numbers or of the wire. It holds no code itself.
//
// These hold throughout the floor:
//
//   - The evaluator, the display library and a client meet only in the types of package
//     frontend. So a cell runs the same in the kernel, in "nabla run" and in a test.
//   - However a cell fails, package outcome makes one report of it, and the process goes on.
//   - The output of a cell is bounded, by package flood.
package jupyter
