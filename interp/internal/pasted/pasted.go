// Package pasted keeps the data of large literals away from the compiler's steps,
// which spend kilobytes on each element.
//
// Strip takes the elements that are plain data out of a literal, and encodes them.
// What is left is checked and run as usual, and Fill then puts them back in its value.
// An element that is wrong is not plain, so it stays, and gets Go's own error.
//
// The encoding follows the literal's type:
//
//	integer, bool   a varint
//	float           its 8 bytes as a float64; a complex number is two
//	string          its length, and its bytes
//	slice, map      its length plus 1, or 0 for nil, and its elements or entries
//	array           how many elements are given, and those
//	struct          how many fields are given, and the index and value of each
//	pointer         0 for nil, or 1 and what it points at
//
// What Strip gives for a map is its entries. For a slice or an array it is a patch: for each
// element that was touched, a mark, the step from the last such index, and a value or another patch.
package pasted

import "go/ast"

// The marks of a patch.
const (
	end = iota
	whole
	partly
)

// leastNodes is the size of syntax from which stripping a literal pays for the check that finds its type.
const leastNodes = 500

// isLarge reports whether a literal is worth stripping.
func isLarge(literal *ast.CompositeLit) bool {
	count := 0
	for range ast.Preorder(literal) {
		count++
		if count == leastNodes {
			return true
		}
	}
	return false
}
