package tree

import (
	"cmp"
	"reflect"
	"slices"
	"unsafe"
)

// A block is the memory that a pointer, slice or map of the value refers to.
type block struct {
	at int // the node
	memory
	// overlaps is the node of another block that shares some of this one's memory, or -1.
	overlaps int
	// capacity is that of a slice of float64s.
	capacity int
}

// A memory is some values that follow each other, or a map.
type memory struct {
	// typ is that of an element, or of the map.
	typ   reflect.Type
	start unsafe.Pointer
	count int
	isMap bool
}

// memoryOf returns what a pointer, slice, map or gonum matrix refers to. It is empty for anything else.
func memoryOf(v reflect.Value) memory {
	switch v.Kind() {
	case reflect.Pointer:
		return memory{typ: v.Type().Elem(), start: v.UnsafePointer(), count: 1}
	case reflect.Slice:
		return memory{typ: v.Type().Elem(), start: v.UnsafePointer(), count: v.Len()}
	case reflect.Map:
		return memory{typ: v.Type(), start: v.UnsafePointer(), count: 1, isMap: true}
	case reflect.Struct:
		if isMatrix(v.Type()) {
			return memoryOf(reflect.ValueOf(matrixData(v)))
		}
	}
	return memory{}
}

func (m memory) size() uintptr { return uintptr(m.count) * m.typ.Size() }
func (m memory) end() uintptr  { return uintptr(m.start) + m.size() }

// addBlock notes what the value of a node refers to, if anything.
func (t *Tree) addBlock(at int, v reflect.Value) {
	class := t.nodes[at].class
	if class == opaque || class == refused {
		return
	}
	if m := memoryOf(v); m.start != nil && (m.size() > 0 || class == pointer) {
		b := block{at: at, memory: m, overlaps: -1}
		if class == vector && m.typ.Kind() == reflect.Float64 {
			b.capacity = v.Cap()
		}
		t.blocks = append(t.blocks, b)
	}
}

// referenceOf returns the pointer, slice or map of a block, but not of a matrix's.
func (t *Tree) referenceOf(b *block) reflect.Value {
	typ := t.nodes[b.at].typ
	if typ.Kind() == reflect.Slice {
		return reflect.SliceAt(b.typ, b.start, b.count).Convert(typ)
	}
	start := b.start
	return reflect.NewAt(typ, unsafe.Pointer(&start)).Elem()
}

// eachOverlap visits each block that starts in an earlier one, with the earlier one that reaches furthest.
func (t *Tree) eachOverlap(visit func(outer, inner *block)) {
	if len(t.blocks) < 2 {
		return
	}
	sorted := make([]*block, 0, len(t.blocks))
	for i := range t.blocks {
		if b := &t.blocks[i]; !b.isMap && b.size() > 0 {
			sorted = append(sorted, b)
		}
	}
	slices.SortStableFunc(sorted, func(a, b *block) int {
		if a.start != b.start {
			return cmp.Compare(uintptr(a.start), uintptr(b.start))
		}
		return cmp.Or(cmp.Compare(b.size(), a.size()), cmp.Compare(t.rank(b), t.rank(a)))
	})
	var outer *block
	for _, b := range sorted {
		if outer != nil && uintptr(b.start) < outer.end() {
			visit(outer, b)
		}
		if outer == nil || b.end() > outer.end() {
			outer = b
		}
	}
}

// rank is greater for the one of two blocks of the very same memory that holds the other.
func (t *Tree) rank(b *block) (rank int) {
	if t.nodes[b.at].class != pointer {
		rank++
	}
	for typ := b.typ; ; rank += 2 {
		switch {
		case typ.Kind() == reflect.Array:
			typ = typ.Elem()
		case typ.Kind() == reflect.Struct && typ.NumField() > 0:
			typ = typ.Field(0).Type
		default:
			return rank
		}
	}
}

// markOverlaps finds the blocks that share memory, which their copies will not.
func (t *Tree) markOverlaps() {
	t.eachOverlap(func(outer, inner *block) {
		if !t.nodes[outer.at].kept.IsValid() || !t.nodes[inner.at].kept.IsValid() {
			outer.overlaps, inner.overlaps = inner.at, outer.at
		}
	})
}

// markSpares finds the slices of float64s where an append would overwrite another block.
func (t *Tree) markSpares() {
	var starts []uintptr
	for i := range t.blocks {
		b := &t.blocks[i]
		if b.capacity <= b.count {
			continue
		}
		if starts == nil {
			for _, other := range t.blocks {
				starts = append(starts, uintptr(other.start))
			}
			slices.Sort(starts)
		}
		room := b.capacity - b.count
		next, _ := slices.BinarySearch(starts, b.end())
		if next < len(starts) && starts[next] < b.end()+8*uintptr(room) {
			// All the room of each row of a matrix would take memory as the square of its size.
			t.nodes[b.at].spare = min(room, max(b.count, 8))
		}
	}
}

// inwardPointers returns the pointers to a part of another block, each with that block.
func (t *Tree) inwardPointers() (inward map[reference]reference) {
	t.eachOverlap(func(outer, inner *block) {
		host := t.nodes[outer.at].class
		if t.nodes[inner.at].class != pointer || inner.end() > outer.end() || host == matrix {
			return
		}
		if inward == nil {
			inward = map[reference]reference{}
		}
		inward[referenceTo(t.referenceOf(inner))] = referenceTo(t.referenceOf(outer))
	})
	return inward
}

// linkInward gives each inward pointer its block. It fails if a block can be reached only through such a pointer.
func (f *flattener) linkInward() bool {
	nodeOf := make(map[reference]int, len(f.blocks))
	for i := len(f.blocks) - 1; i >= 0; i-- {
		if b := &f.blocks[i]; f.nodes[b.at].class != matrix {
			nodeOf[referenceTo(f.referenceOf(b))] = b.at
		}
	}
	for at := range f.nodes {
		n := &f.nodes[at]
		if n.class != inward {
			continue
		}
		host := f.inward[referenceTo(n.fixed)]
		target, found := nodeOf[host]
		if !found {
			return false
		}
		n.same, n.offset = target, n.fixed.Pointer()-uintptr(host.address)
		n.fixed = reflect.Value{}
	}
	return true
}

// keepLeafless marks the pointers that lead to no leaf, and all that they lead to, as kept.
func (t *Tree) keepLeafless() {
	mayBeKept := func(n node) bool { return (n.class == pointer || n.class == inward) && !n.isNil && !n.hasLeaves }
	if !slices.ContainsFunc(t.nodes, mayBeKept) {
		return
	}
	leadsTo, reachedFrom := t.edges()
	leafy := closure(reachedFrom, func(at int) bool { return t.nodes[at].class.isLeaf() })
	kept := closure(leadsTo, func(at int) bool { return mayBeKept(t.nodes[at]) && !leafy[at] })
	for i := range t.blocks {
		if b := &t.blocks[i]; kept[b.at] {
			t.nodes[b.at].kept = t.referenceOf(b)
		}
	}
}

// release has copies made of the kept blocks with the given starts, and of all that lead to them.
func (t *Tree) release(starts []unsafe.Pointer) {
	if len(starts) == 0 {
		return
	}
	released := map[unsafe.Pointer]bool{}
	for _, start := range starts {
		released[start] = true
	}
	isReleased := func(at int) bool { return t.nodes[at].kept.IsValid() && released[t.nodes[at].kept.UnsafePointer()] }
	_, reachedFrom := t.edges()
	for at, leadsThere := range closure(reachedFrom, isReleased) {
		if leadsThere {
			t.nodes[at].kept = reflect.Value{}
		}
	}
}

// edges returns for each node those that it holds or refers to, and those that do so to it.
func (t *Tree) edges() (leadsTo, reachedFrom [][]int) {
	leadsTo = make([][]int, len(t.nodes))
	reachedFrom = make([][]int, len(t.nodes))
	link := func(from, to int) {
		if from >= 0 && to >= 0 {
			leadsTo[from] = append(leadsTo[from], to)
			reachedFrom[to] = append(reachedFrom[to], from)
		}
	}
	for at := range t.nodes {
		link(t.nodes[at].parent, at)
		link(at, t.nodes[at].same)
	}
	return leadsTo, reachedFrom
}

// closure marks the nodes that pass a test, and all that edges lead to from them.
func closure(edges [][]int, isStart func(at int) bool) []bool {
	marked := make([]bool, len(edges))
	var work []int
	for at := range edges {
		if isStart(at) {
			marked[at] = true
			work = append(work, at)
		}
	}
	for len(work) > 0 {
		from := work[len(work)-1]
		work = work[:len(work)-1]
		for _, to := range edges[from] {
			if !marked[to] {
				marked[to] = true
				work = append(work, to)
			}
		}
	}
	return marked
}

// Structure returns the tree without its hold on the memory of the value that it came from.
func (t *Tree) Structure() *Tree { return &Tree{nodes: t.nodes, Leaves: t.Leaves, Opaque: t.Opaque} }

// KeptApart names a pointer that copies of t keep, and that those of u do not hold. It is "" if there is none.
func (t *Tree) KeptApart(u *Tree, root string) string {
	var known map[unsafe.Pointer]bool
	for at := range t.nodes {
		kept := t.nodes[at].kept
		if !kept.IsValid() {
			continue
		}
		if known == nil {
			known = u.keptAddresses()
		}
		if !known[kept.UnsafePointer()] {
			return t.path(root, at)
		}
	}
	return ""
}

func (t *Tree) keptAddresses() map[unsafe.Pointer]bool {
	addresses := map[unsafe.Pointer]bool{}
	for at := range t.nodes {
		if kept := t.nodes[at].kept; kept.IsValid() {
			addresses[kept.UnsafePointer()] = true
		}
	}
	return addresses
}
