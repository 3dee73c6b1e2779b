package fuse

import (
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A source is elements that are in memory, or that a group computes, or both.
type source struct {
	dtype array.DType
	size  int

	stored  bool
	place   Place
	writers []*group // those that must have run before it is read

	group *group
	index int // in its group
	// recipe, if set, is so cheap that another group had better follow it than read the result.
	recipe *recipe
}

// A recipe is a kernel and its operands, each as long as the result.
type recipe struct {
	kernel   *array.Kernel
	operands []value
	depth    int
}

// A value is a view of a source.
type value struct {
	*source
	view array.View
	size int
}

func all(s *source) value { return value{s, array.Straight(0, s.size), s.size} }

// whole reports whether the value is its source as it stands.
func (v value) whole() bool { return v.size == v.source.size && v.view.IsStraight() }

// newSource returns a source with a buffer of its own.
func (f *fuser) newSource(d array.DType, size int) *source {
	s := &source{dtype: d, size: size}
	f.giveBuffer(s)
	return s
}

func (f *fuser) giveBuffer(s *source) {
	s.stored, s.place = true, Place{Buffer: len(f.Buffers)}
	f.Buffers = append(f.Buffers, Buffer{DType: s.dtype, Size: s.size})
}

// given returns the source of a node whose buffer no step has to make.
func (f *fuser) given(r ir.Ref) *source {
	t := f.Type(r)
	s := f.newSource(t.DType, t.Size())
	f.Buffers[s.place.Buffer].given, f.values[r] = true, all(s)
	return s
}

// cell returns the source of an unboxed node.
func cell(r ir.Ref) *source { return &source{size: 1, stored: true, place: Place{Cells, int(r)}} }

func (f *fuser) valueOf(r ir.Ref) value {
	if w := f.waiting[r]; w != nil {
		delete(f.waiting, r)
		f.schedule(r, w)
		f.values[r] = all(w.to)
	}
	v, known := f.values[r]
	if !known {
		v = all(cell(r))
		f.values[r] = v
	}
	return v
}

// inMemory has v's elements written before the next step, and returns where they are.
func (f *fuser) inMemory(v value) array.Access {
	s := v.source
	if !s.stored {
		f.giveBuffer(s)
		s.group.store(s, s.index, array.Straight(0, s.size))
	}
	f.await(s)
	v.view.Offset += s.place.At
	return array.Access{Buffer: s.place.Buffer, View: v.view}
}

func (f *fuser) await(s *source) {
	for _, g := range s.writers {
		f.close(g)
	}
	s.writers = nil
}

// copied gives a node a buffer that has just its elements.
func (f *fuser) copied(r ir.Ref) value {
	v := f.valueOf(r)
	s := f.newSource(f.Type(r).DType, v.size)
	f.write(v, s, array.Straight(0, v.size))
	if !f.Nodes[r].Unboxed() {
		f.values[r] = all(s)
	}
	return all(s)
}

// laidOut returns the source of a node, and where the node's elements are in it.
func (f *fuser) laidOut(r ir.Ref) (*source, array.Layout) {
	v, shape := f.valueOf(r), f.Type(r).Shape
	if l, ok := v.view.Under(shape); ok {
		return v.source, l
	}
	return f.copied(r).source, array.Contiguous(shape...)
}

func valueIn(s *source, l array.Layout) value { return value{s, l.View(), l.Size()} }

// stretched returns the value of a node, broadcast to a shape.
func (f *fuser) stretched(r ir.Ref, shape []int) value {
	if v := f.valueOf(r); v.size == array.Count(shape) {
		return v
	}
	s, l := f.laidOut(r)
	return valueIn(s, l.Broadcast(shape))
}

// handedOver returns where a node is, for code that may keep its array.
func (f *fuser) handedOver(r ir.Ref) Place {
	if f.Nodes[r].Unboxed() {
		f.awaitCell(r)
		return Place{Cells, int(r)}
	}
	v := f.valueOf(r)
	// A small part must not keep a large buffer alive, nor an array the cells.
	if !v.view.IsStraight() || 2*v.size < v.source.size || (v.stored && v.place.Buffer == Cells) {
		v = f.copied(r)
	}
	at := f.inMemory(v)
	f.Buffers[at.Buffer].Escapes = true
	return Place{at.Buffer, at.View.Offset}
}

// lent returns where an array is, for code that only reads it.
func (f *fuser) lent(r ir.Ref) Place {
	v := f.valueOf(r)
	if !v.view.IsStraight() || (v.stored && v.place.Buffer == Cells) {
		v = f.copied(r)
	}
	at := f.inMemory(v)
	return Place{at.Buffer, at.View.Offset}
}

func (f *fuser) awaitCell(r ir.Ref) {
	if op := f.Nodes[r].Op; op == ir.OpSum || op == ir.OpReduceMax || op == ir.OpReduceMin {
		f.await(f.valueOf(r).source)
	}
}

// viewOf returns the value of an operation that only picks elements out of its operand.
func (f *fuser) viewOf(in *ir.Instr, x ir.Ref) value {
	size := in.Type.Size()
	switch in.Op {
	case ir.OpBroadcast:
		return f.stretched(x, in.Type.Shape)
	case ir.OpTranspose:
		s, l := f.laidOut(x)
		return valueIn(s, l.Axes(in.Params.Axes))
	case ir.OpSlice:
		s, l := f.laidOut(x)
		return valueIn(s, l.Window(in.Type.Shape, in.Params.Start, in.Params.Step))
	case ir.OpBlock:
		v := f.valueOf(x)
		if view, ok := v.view.Block(in.N, size); ok {
			return value{v.source, view, size}
		}
		return value{f.copied(x).source, array.Straight(in.N*size, size), size}
	}
	return f.valueOf(x)
}
