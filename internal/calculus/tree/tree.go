// Package tree takes Go values apart into their leaves, and puts them together again.
//
// A leaf is a float64, a complex128, a slice or array of either, a gonum matrix or a tensor.
// So is a long slice of records of float64s. All else is structure: the containers,
// and constants such as ints and strings.
//
// A value that is put together again is a copy, with two exceptions that keep it
// as like the original as can be. A pointer that leads to no leaf stays the same
// pointer, and one to a part of the value points to that part of the copy.
//
// No walk here is recursive, since a linked list may be longer than the stack.
package tree

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Tree is a value without its leaves.
type Tree struct {
	// nodes are in the order of a walk: each comes before its parts.
	nodes []node
	// Leaves has the type of each leaf.
	Leaves []ir.Type
	// Opaque means that the value holds something, such as a func, that two trees cannot be compared by.
	Opaque bool
	// blocks are the memory that the value refers to, in the order of their nodes.
	blocks []block
}

type node struct {
	typ   reflect.Type
	class class
	isNil bool
	// hasLeaves tells whether there is a leaf among the node and all its parts.
	hasLeaves bool
	// The node is part number index of its parent, which is -1 for the root.
	parent, index int
	parts         int
	// same is, for a pointer or map that was met before, the node of that meeting. For an
	// inward pointer it is the node of the block that it points into, at offset. Otherwise it is -1.
	same   int
	offset uintptr
	// fixed is a constant, or the keys of a map as a slice.
	fixed reflect.Value
	table unsafe.Pointer // of an interface
	// kept is the pointer, slice or map itself, if copies are to hold that.
	kept reflect.Value
	// spare is, for a slice of float64s, some room to append that lies in another part of the value.
	spare int
}

// part returns the part of v, a value of the node's, that a child stands for. A map's or an interface's is a copy.
func (n *node) part(v reflect.Value, child *node) reflect.Value {
	switch n.class {
	case record:
		return Field(v, child.index)
	case list:
		return v.Index(child.index)
	case table:
		return addressable(v.MapIndex(n.fixed.Index(child.index)))
	}
	return addressable(v.Elem())
}

// Equal reports whether two values differ at most in the numbers of their
// leaves, and in what makes them Opaque.
func (t *Tree) Equal(u *Tree) bool {
	return slices.EqualFunc(t.Leaves, u.Leaves, ir.Type.Equal) && t.firstDifference(u) < 0
}

// firstDifference returns the first node of t that is not as in u, or -1.
func (t *Tree) firstDifference(u *Tree) int {
	for at := range t.nodes {
		if at >= len(u.nodes) || !t.nodes[at].equal(&u.nodes[at]) {
			return at
		}
	}
	return -1
}

func (n *node) equal(m *node) bool {
	switch {
	case n.typ != m.typ || n.class != m.class || n.isNil != m.isNil || n.parts != m.parts:
		return false
	case n.same != m.same || n.offset != m.offset || n.spare != m.spare || n.kept.IsValid() != m.kept.IsValid():
		return false
	case n.kept.IsValid() && n.kept.UnsafePointer() != m.kept.UnsafePointer():
		return false
	case !n.fixed.IsValid() || n.class == opaque:
		return true
	case n.class == table:
		// Keys are compared as the map does: pointers by their addresses.
		return sameKeys(n.fixed, m.fixed)
	}
	return reflect.DeepEqual(n.fixed.Interface(), m.fixed.Interface())
}

func sameKeys(a, b reflect.Value) bool {
	for i := range a.Len() {
		if !a.Index(i).Equal(b.Index(i)) {
			return false
		}
	}
	return true
}

// Type returns the Go type of the value.
func (t *Tree) Type() reflect.Type { return t.nodes[0].typ }

// Tensors reports for each leaf whether it is a tensor, and not plain float64s.
func (t *Tree) Tensors() (tensors []bool) {
	for i := range t.nodes {
		if class := t.nodes[i].class; class.isLeaf() {
			tensors = append(tensors, class == tensor)
		}
	}
	return tensors
}

// Shape returns the shape of the array that the counted leaves make: that of a
// leaf, or of slices and arrays of one shape. All else counts as a vector.
func (t *Tree) Shape(counted func(ir.Type) bool) []int {
	if t.nodes[0].class.isLeaf() && counted(t.Leaves[0]) {
		return t.Leaves[0].Shape
	}
	// Going backwards, the shapes of a node's parts are on top of the stack.
	var stack [][]int
	leaf := len(t.Leaves)
	for at := len(t.nodes) - 1; at >= 0; at-- {
		n := &t.nodes[at]
		if n.class.isLeaf() {
			leaf--
			if counted(t.Leaves[leaf]) {
				stack = append(stack, t.Leaves[leaf].Shape)
				continue
			}
		}
		rest := len(stack) - n.parts
		stack = append(stack[:rest], n.shape(stack[rest:]))
	}
	return stack[0]
}

func (n *node) shape(parts [][]int) []int {
	size, even := 0, len(parts) > 0
	for _, shape := range parts {
		size += array.Count(shape)
		even = even && slices.Equal(shape, parts[0])
	}
	switch {
	case even && (n.class == pointer || n.class == box):
		return parts[0]
	case even && n.class == list:
		return append([]int{n.parts}, parts[0]...)
	}
	return []int{size}
}
