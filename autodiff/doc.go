// Package autodiff differentiates functions, to any order and in either mode.
//
// An argument X and a result Y are a float64 or a complex128, a [tensor.Tensor],
// a mat.Dense or mat.VecDense, or slices, arrays, maps (in key order), structs, pointers and
// interfaces of these. Ints, bools, strings and funcs pass through as constants.
// Any other leaf that holds floats, such as a float32, is
// refused by name. The caller's argument is never written to.
//
// In a nabla cell, f is ordinary Go. In a compiled program it must be made of
// tensor operations, from tensors to tensors.
//
// A derivative is that of the operations that f performed, on the path that it
// took. Every call traces f afresh, except under [Compile]. Transformations nest
// freely, and are safe from many goroutines. Misuse panics with a [*tensor.Error].
package autodiff
