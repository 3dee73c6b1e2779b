// Package tensor is an array library whose operations have derivatives of every order.
//
// A [Tensor] is an immutable value: row-major, of any rank, with one of eight
// dtypes. It shares no memory with the slices that it is made from or gives.
//
// Elementwise operations broadcast as NumPy's do. An operand of type any may be
// a Tensor or whatever [Of] takes. Tensors of two dtypes combine in one that
// holds both. A Go number does not widen a tensor of its kind, but a float
// beside integers gives Float64. In a nabla cell, the operators of Go call
// [Add], [Less] and the like.
//
// Negative axes count from the end, and no axes means all. Indices start at 0
// and are never negative.
//
// Misuse panics with an [*Error] that names the operation and the values.
package tensor
