// Package tree takes Go values apart into their leaves, and puts them together again.
//
// A leaf is a float64, a slice or array of float64s, or a tensor. All else is
// structure: the containers, and constants such as ints and strings.
package tree

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Tree is a value without its leaves. It shares no memory with that value
// that can be written, unless it is Opaque.
type Tree struct {
	// nodes are in the order of a walk: each comes before its parts.
	nodes []node
	// Leaves has the type of each leaf.
	Leaves []ir.Type
	// Opaque means that the value holds something, such as a func, that two trees cannot be compared by.
	Opaque bool
}

type node struct {
	typ   reflect.Type
	class class
	isNil bool
	parts int
	// end is the node after the last of its parts, and hasLeaves tells whether there is a leaf up to there.
	end       int
	hasLeaves bool
	// same is, for a pointer or map that was met before, the node of that meeting. Otherwise it is -1.
	same int
	// fixed is a constant, or the keys of a map as a slice.
	fixed reflect.Value
	table unsafe.Pointer // of an interface
}

// A reference identifies a pointer, map or slice.
type reference struct {
	typ     reflect.Type
	address unsafe.Pointer
	length  int
}

// A path leads from a value to a part of it. Each step is a field name, an index or a map key.
type path []any

func (p path) String() string {
	var text strings.Builder
	for _, step := range p {
		switch step := step.(type) {
		case string:
			text.WriteString(step)
		case fieldStep:
			text.WriteString("." + step.of.Field(step.index).Name)
		default:
			fmt.Fprintf(&text, "[%v]", step)
		}
	}
	return text.String()
}

type fieldStep struct {
	of    reflect.Type
	index int
}

type flattener struct {
	Tree
	op     string
	path   path
	leaves []ir.Value
	seen   map[reference]int
}

// Flatten takes v apart, and copies its leaves. An error starts with the name
// of the operation, and calls v by the given name.
func Flatten(op, name string, v reflect.Value) (*Tree, []ir.Value) {
	// Most values are one leaf, whose tree then takes one allocation.
	small := new(struct {
		Tree
		node [1]node
		leaf [1]ir.Type
	})
	v = addressable(v)
	if class := classOf(v.Type()); class.isLeaf() {
		leaf := leafOf(v, class)
		small.node[0], small.leaf[0] = node{typ: v.Type(), class: class, isNil: isNil(v), end: 1, hasLeaves: true, same: -1}, leaf.Type()
		small.Tree = Tree{nodes: small.node[:], Leaves: small.leaf[:]}
		return &small.Tree, []ir.Value{leaf}
	}
	f := flattener{op: op, path: path{name}}
	f.walk(v)
	small.Tree = f.Tree
	return &small.Tree, f.leaves
}

func (f *flattener) walk(v reflect.Value) {
	ir.Pace(len(f.nodes))
	at, leaves := len(f.nodes), len(f.leaves)
	f.nodes = append(f.nodes, node{typ: v.Type(), class: classOf(v.Type()), same: -1, isNil: isNil(v)})
	n := &f.nodes[at] // only until the next walk
	switch {
	case n.class.isLeaf():
		leaf := leafOf(v, n.class)
		f.leaves, f.Leaves = append(f.leaves, leaf), append(f.Leaves, leaf.Type())
	case n.isNil:
	case n.class == refused:
		panic(fault.New("%s: cannot trace %s, which is a %s", f.op, f.path, v.Type()).
			Advise("Hold its numbers in float64s or in a tensor.Tensor; tensor.Of converts them."))
	case n.class == plain || n.class == opaque:
		n.fixed, f.Opaque = copyOf(v), f.Opaque || n.class == opaque
	case n.class == plainList:
		n.fixed = cloneList(v)
	case n.class == record:
		n.parts = v.NumField()
		for i := range v.NumField() {
			f.part(fieldStep{v.Type(), i}, Field(v, i))
		}
	case n.class == list:
		n.parts = v.Len()
		f.walkList(v)
	case n.class == box:
		n.parts, n.table = 1, (*words)(addressOf(v)).table
		f.walk(addressable(v.Elem()))
	case f.again(reference{v.Type(), v.UnsafePointer(), 0}, at):
	case n.class == pointer:
		n.parts = 1
		f.walk(v.Elem())
	default:
		keys := f.sortedKeys(v)
		n.parts, n.fixed = keys.Len(), keys
		for _, key := range keys.Seq2() {
			f.part(key, addressable(v.MapIndex(key)))
		}
	}
	f.nodes[at].end, f.nodes[at].hasLeaves = len(f.nodes), len(f.leaves) > leaves
}

func (f *flattener) part(step any, v reflect.Value) {
	f.path = append(f.path, step)
	f.walk(v)
	f.path = f.path[:len(f.path)-1]
}

func (f *flattener) walkList(v reflect.Value) {
	if v.Kind() == reflect.Slice {
		self := reference{v.Type(), v.UnsafePointer(), v.Len()}
		if f.again(self, len(f.nodes)-1) {
			panic(fault.New("%s: the slice %s holds itself", f.op, f.path))
		}
		defer delete(f.seen, self)
	}
	for i := range v.Len() {
		f.part(i, v.Index(i))
	}
}

// again reports whether r was met before, and if so makes the node stand for that meeting.
func (f *flattener) again(r reference, at int) bool {
	first, seen := f.seen[r]
	switch {
	case seen:
		f.nodes[at].same = first
	case f.seen == nil:
		f.seen = map[reference]int{r: at}
	default:
		f.seen[r] = at
	}
	return seen
}

func (f *flattener) sortedKeys(m reflect.Value) reflect.Value {
	keys := m.MapKeys()
	slices.SortFunc(keys, f.compare)
	sorted := reflect.MakeSlice(reflect.SliceOf(m.Type().Key()), len(keys), len(keys))
	for i, key := range keys {
		f.compare(key, key) // a lone key is checked too
		if !m.MapIndex(key).IsValid() {
			panic(fault.New("%s: the map %s has the key %v, which cannot be looked up", f.op, f.path, key))
		}
		sorted.Index(i).Set(key)
	}
	return sorted
}

func (f *flattener) compare(a, b reflect.Value) int {
	switch kind := a.Kind(); {
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case kind == reflect.String:
		return cmp.Compare(a.String(), b.String())
	case kind == reflect.Bool:
		return cmp.Compare(fmt.Sprint(a.Bool()), fmt.Sprint(b.Bool()))
	case kind == reflect.Array:
		return compareParts(a.Len(), func(i int) int { return f.compare(a.Index(i), b.Index(i)) })
	case kind == reflect.Struct:
		return compareParts(a.NumField(), func(i int) int { return f.compare(a.Field(i), b.Field(i)) })
	case kind == reflect.Interface && !a.IsNil() && !b.IsNil():
		if a, b = a.Elem(), b.Elem(); a.Type() != b.Type() {
			return cmp.Compare(a.Type().String(), b.Type().String())
		}
		return f.compare(a, b)
	}
	panic(fault.New("%s: the keys of the map %s hold a %s, which has no order", f.op, f.path, a.Type()).
		Advise("Key the map by numbers or strings, or let the function capture it."))
}

func compareParts(n int, compare func(i int) int) (order int) {
	for i := 0; i < n && order == 0; i++ {
		order = compare(i)
	}
	return order
}

func isNil(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Slice, reflect.Map, reflect.Pointer, reflect.Interface, reflect.Func, reflect.Chan:
		return v.IsNil()
	}
	return false
}

func leafOf(v reflect.Value, c class) ir.Value {
	switch c {
	case scalar:
		return trace.Value(*(*float64)(addressOf(v)))
	case vector:
		array.Reserve(v.Len(), 8)
		return trace.Gather(slices.Clone(floatsOf(v)), v.Len())
	}
	return TensorValue(v)
}

func cloneList(v reflect.Value) reflect.Value {
	array.Reserve(v.Len(), int(v.Type().Elem().Size()))
	clone := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
	reflect.Copy(clone, v)
	return clone
}

// Equal reports whether two values differ at most in the numbers of their
// leaves, and in what makes them Opaque.
func (t *Tree) Equal(u *Tree) bool {
	return slices.EqualFunc(t.Leaves, u.Leaves, ir.Type.Equal) && slices.EqualFunc(t.nodes, u.nodes, func(a, b node) bool {
		return a.typ == b.typ && a.isNil == b.isNil && a.parts == b.parts && a.same == b.same &&
			(!a.fixed.IsValid() || a.class == opaque || reflect.DeepEqual(a.fixed.Interface(), b.fixed.Interface()))
	})
}

// Type returns the Go type of the value.
func (t *Tree) Type() reflect.Type { return t.nodes[0].typ }

// Shape returns the shape of the array that the counted leaves make: that of a
// leaf, or of slices and arrays of one shape. All else counts as a vector.
func (t *Tree) Shape(counted func(ir.Type) bool) []int {
	nodes, leaves := t.nodes, t.Leaves
	var next func() []int
	next = func() []int {
		n := nodes[0]
		nodes = nodes[1:]
		if n.class.isLeaf() {
			leaf := leaves[0]
			if leaves = leaves[1:]; counted(leaf) {
				return leaf.Shape
			}
		}
		var first []int
		size, even := 0, n.parts > 0
		for i := range n.parts {
			shape := next()
			if i == 0 {
				first = shape
			}
			size, even = size+array.Count(shape), even && slices.Equal(shape, first)
		}
		switch {
		case even && (n.class == pointer || n.class == box):
			return first
		case even && n.class == list:
			return append([]int{n.parts}, first...)
		}
		return []int{size}
	}
	return next()
}
