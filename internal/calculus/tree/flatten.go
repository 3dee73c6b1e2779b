package tree

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Flatten takes v apart, and copies its leaves. An error starts with the name
// of the operation, and calls v by the given name.
func Flatten(op, name string, v reflect.Value) (*Tree, []ir.Value) {
	v = addressable(v)
	if class := classOfValue(v); class.isLeaf() {
		return flattenLeaf(v, class)
	}
	f := flatten(op, name, v, nil)
	// Only now is it known which pointers point into other parts of the value.
	if inward := f.inwardPointers(); len(inward) > 0 {
		if again := flatten(op, name, v, inward); again.linkInward() {
			f = again
		}
	}
	f.keepLeafless()
	f.markOverlaps()
	f.markSpares()
	return &f.Tree, f.leaves
}

// float64Tree is that of every float64. No tree is changed once it has been made, unless it has blocks.
var float64Tree = &Tree{
	nodes:  []node{{typ: reflect.TypeFor[float64](), class: scalar, hasLeaves: true, parent: -1, same: -1}},
	Leaves: []ir.Type{{}},
}

// flattenLeaf serves most values, with few allocations.
func flattenLeaf(v reflect.Value, c class) (*Tree, []ir.Value) {
	if v.Type() == float64Tree.Type() {
		return float64Tree, []ir.Value{leafOf(v, c)}
	}
	small := new(struct {
		Tree
		node [1]node
		leaf [1]ir.Type
	})
	leaf := leafOf(v, c)
	small.node[0] = node{typ: v.Type(), class: c, isNil: isNil(v), hasLeaves: true, parent: -1, same: -1}
	small.leaf[0] = leaf.Type()
	small.Tree = Tree{nodes: small.node[:], Leaves: small.leaf[:]}
	small.addBlock(0, v)
	return &small.Tree, []ir.Value{leaf}
}

// A reference identifies a pointer, map or slice.
type reference struct {
	typ     reflect.Type
	address unsafe.Pointer
	length  int
}

func referenceTo(v reflect.Value) reference {
	r := reference{typ: v.Type(), address: v.UnsafePointer()}
	if v.Kind() == reflect.Slice {
		r.length = v.Len()
	}
	return r
}

type flattener struct {
	Tree
	op, name string
	leaves   []ir.Value
	// open has the nodes from the root to the present one.
	open []openNode
	// seen has the pointers and maps so far, and the slices that are open.
	seen map[reference]int
	// inward has the block that holds what a pointer points to, for the pointers that are not to be followed.
	inward map[reference]reference
}

// An openNode is one whose parts are being visited.
type openNode struct {
	at, next int
	value    reflect.Value
}

func flatten(op, name string, v reflect.Value, inward map[reference]reference) *flattener {
	f := &flattener{op: op, name: name, inward: inward}
	f.visit(v, -1, 0)
	for len(f.open) > 0 {
		top := &f.open[len(f.open)-1]
		if n := &f.nodes[top.at]; top.next < n.parts {
			index := top.next
			top.next++
			f.visit(n.part(top.value, &node{index: index}), top.at, index)
		} else {
			f.closeNode()
		}
	}
	return f
}

func (f *flattener) closeNode() {
	top := f.open[len(f.open)-1]
	f.open = f.open[:len(f.open)-1]
	if top.value.Kind() == reflect.Slice {
		delete(f.seen, referenceTo(top.value))
	}
	if n := &f.nodes[top.at]; n.hasLeaves && n.parent >= 0 {
		f.nodes[n.parent].hasLeaves = true
	}
}

// visit adds the node of v, and opens it if it has parts.
func (f *flattener) visit(v reflect.Value, parent, index int) {
	at := len(f.nodes)
	ir.Pace(at)
	if at == cap(f.nodes) {
		array.Reserve(2*at, int(unsafe.Sizeof(node{})))
		f.nodes = slices.Grow(f.nodes, max(at, 8)) // append would grow a long list by too little
	}
	f.nodes = append(f.nodes, node{
		typ: v.Type(), class: classOfValue(v), isNil: isNil(v), parent: parent, index: index, same: -1,
	})
	n := &f.nodes[at]
	switch {
	case n.class.isLeaf():
		leaf := leafOf(v, n.class)
		f.leaves = append(f.leaves, leaf)
		f.Leaves = append(f.Leaves, leaf.Type())
		n.hasLeaves = true
		f.nodes[parent].hasLeaves = true
	case n.isNil:
	case n.class == refused:
		panic(fault.New("%s: cannot trace %s, which is a %s", f.op, f.path(f.name, at), v.Type()).
			Advise("Hold its numbers in float64s or in a tensor.Tensor; tensor.Of converts them."))
	case n.class == plain || n.class == opaque:
		n.fixed = copyOf(v)
		f.Opaque = f.Opaque || n.class == opaque
	case n.class == plainList:
		n.fixed = cloneList(v)
	case n.class == record:
		n.parts = v.NumField()
	case n.class == list:
		n.parts = v.Len()
		if v.Kind() == reflect.Slice && n.parts > 0 && f.again(v, at) {
			panic(fault.New("%s: the slice %s holds itself", f.op, f.path(f.name, at)))
		}
	case n.class == box:
		n.parts = 1
		n.table = (*words)(addressOf(v)).table
	case f.inward[referenceTo(v)].address != nil:
		n.class, n.fixed = inward, copyOf(v)
		return
	case f.again(v, at):
		return
	case n.class == pointer:
		n.parts = 1
	default:
		n.fixed = f.sortedKeys(v, at)
		n.parts = n.fixed.Len()
	}
	f.addBlock(at, v)
	if n.parts > 0 {
		f.open = append(f.open, openNode{at: at, value: v})
	}
}

// again reports whether a reference was met before, and if so makes the node stand for that meeting.
func (f *flattener) again(v reflect.Value, at int) bool {
	r := referenceTo(v)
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
		array.Reserve(floatCount(v), 8)
		return trace.Gather(slices.Clone(floatsOf(v)), vectorShape(v)...)
	case complexes:
		zs := complexesOf(v)
		array.Reserve(len(zs), 16)
		if v.Kind() == reflect.Complex128 {
			return trace.GatherComplex(slices.Clone(zs))
		}
		return trace.GatherComplex(append([]complex128{}, zs...), len(zs))
	case matrix:
		leaf, _ := fromGonum(v.Addr().Interface())
		return leaf
	}
	return TensorValue(v)
}

func cloneList(v reflect.Value) reflect.Value {
	array.Reserve(v.Len(), int(v.Type().Elem().Size()))
	clone := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
	reflect.Copy(clone, v)
	return clone
}
