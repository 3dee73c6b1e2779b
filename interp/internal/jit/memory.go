package jit

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/mir"
	"github.com/nabla-go/nabla/interp/internal/code"
	"github.com/nabla-go/nabla/interp/internal/flow"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// access compiles an instruction that moves values, and reports whether it is one that it can.
func (b *builder) access(instruction code.Instruction) bool {
	switch i := instruction.(type) {
	case *code.Move:
		b.move(i.To, i.From)
	case *code.Zero:
		return b.zero(i.Result)
	case *code.Load:
		return b.loadFrom(i)
	case *code.Store:
		return b.storeTo(i)
	case *code.Address:
		b.setWords(i.Result, b.AddressOf(b.locate(&i.Of.Place).Place))
	case *code.Check:
		b.locate(&i.Place.Place)
	case *code.NotNil:
		b.giveUpIf(b.NonZero(b.word(i.Pointer)).Not())
	default:
		return false
	}
	return true
}

func (b *builder) zero(v vm.Var) bool {
	if isLarge(v.Layout) {
		return false
	}
	var zeros []*mir.Value
	for _, l := range flow.LeavesOf(v.Shape) {
		zeros = append(zeros, b.Constant(l.Type.Kind(), 0))
	}
	b.setWords(v, zeros...)
	return true
}

// A location is a place whose checks have been made. For one in the frame, the offset counts from its root.
type location struct {
	mir.Place
	// object returns the slice or the array that the place is an element of, if it is one.
	object func() (start, bytes *mir.Value)
}

// locate makes the checks of a place.
func (b *builder) locate(p *vm.Place) location {
	var at location
	if p.Kind != vm.InFrame {
		at.Base = b.word(p.Root)
	}
	if p.Kind == vm.ThroughPointer {
		b.giveUpIf(b.NonZero(at.Base).Not())
	}
	for i, step := range p.Steps {
		if step.Index == nil {
			at.Offset += int(step.Offset)
			continue
		}
		length := b.Int(step.Length)
		if i == 0 && p.Kind == vm.ThroughSlice {
			length = b.get(p.Root)[1].bits
		}
		index, stride := b.word(*step.Index), int(step.Stride)
		b.giveUpIf(mir.Is(index, mir.Below, length).Not())
		if whole := at.Place; at.object == nil {
			at.object = func() (_, _ *mir.Value) { return b.AddressOf(whole), b.Binary(mir.Mul, length, b.Int(stride)) }
		}
		at.Place = b.element(at.Place, index, stride)
	}
	return at
}

// element returns an element of the array at a place.
func (b *builder) element(p mir.Place, index *mir.Value, stride int) mir.Place {
	switch n, constant := index.Constant(); {
	case constant || stride == 0:
		p.Offset += int(n) * stride
	case p.Index == nil:
		p.Index, p.Scale = index, stride
	default:
		p.Index = b.Binary(mir.Add, b.Binary(mir.Mul, p.Index, b.Int(p.Scale)), b.Binary(mir.Mul, index, b.Int(stride)))
		p.Scale = 1
	}
	return p
}

// inVariable returns a place in the frame as a variable if it is fixed, and otherwise as memory.
func (b *builder) inVariable(p *code.Place) (v *vm.Var, at mir.Place, ok bool) {
	at = b.locate(&p.Place).Place
	if n := p.Layout().Size(); at.Index == nil && (n == 0 || uintptr(at.Offset)+n <= p.Root.Size() && at.Offset >= 0) {
		return &vm.Var{Offset: p.Root.Offset + uintptr(at.Offset), Layout: p.Layout()}, at, true
	}
	if at.Index == nil || !b.index(b.VariableOf(p.Root)) {
		return nil, at, false
	}
	root := b.placeOf(b.activation, p.Root)
	at.Base = root.Base
	return nil, at.Plus(root.Offset), true
}

func (b *builder) loadFrom(i *code.Load) bool {
	var from mir.Place
	if i.From.Kind == vm.InFrame {
		v, at, ok := b.inVariable(i.From)
		if v != nil {
			b.move(i.Result, *v)
		}
		if v != nil || !ok {
			return ok
		}
		from = at
	} else {
		from = b.locate(&i.From.Place).Place
	}
	if isLarge(i.Result.Layout) {
		b.copyLarge(b.placeOf(b.activation, i.Result), from, i.Result.Layout, false)
	} else {
		b.set(i.Result, b.load(from, i.Result.Layout)...)
	}
	return true
}

func (b *builder) storeTo(i *code.Store) bool {
	layout := i.Value.Layout
	if i.To.Kind != vm.InFrame {
		to := b.locate(&i.To.Place)
		if isLarge(layout) {
			b.copyLarge(to.Place, b.placeOf(b.activation, i.Value), layout, true)
		} else {
			b.storeOnHeap(to, layout, b.forHeap(b.get(i.Value)))
		}
		return true
	}
	v, to, ok := b.inVariable(i.To)
	switch {
	case !ok:
	case v != nil:
		b.move(*v, i.Value)
	case isLarge(layout):
		b.copyLarge(to, b.placeOf(b.activation, i.Value), layout, false)
	default:
		b.storeLeaves(to, layout, b.asStored(b.get(i.Value)))
	}
	return ok
}

func (b *builder) load(from mir.Place, layout *vm.Layout) (values []*value) {
	for k, l := range flow.LeavesOf(layout.Shape) {
		values = append(values, b.loadLeaf(from.Plus(l.Offset), l.Type, k))
	}
	return values
}

func (b *builder) loadLeaf(from mir.Place, cell mir.Cell, leaf int) *value {
	if cell == mir.Float64 {
		return b.raw(b.Load(cell, from), leaf)
	}
	return plain(b.Load(cell, from))
}

// storeLeaves is an effect, after which no check may fail until the next step.
func (b *builder) storeLeaves(to mir.Place, layout *vm.Layout, words []*mir.Value) {
	b.snapshot = nil
	for k, l := range flow.LeavesOf(layout.Shape) {
		if l.Type == mir.Address {
			b.Call(storePointer, mir.Void, b.AddressOf(to.Plus(l.Offset)), words[k])
		} else {
			b.Store(l.Type, to.Plus(l.Offset), words[k])
		}
	}
}

// storePointer has the collector's write barrier.
func storePointer(to *unsafe.Pointer, p unsafe.Pointer) { *to = p }

// forHeap makes the checks of storeOnHeap.
func (b *builder) forHeap(values []*value) []*value {
	for i, v := range values {
		values[i] = b.consume(v)
	}
	if slices.ContainsFunc(values, (*value).isPending) {
		b.logPending(values...)
	}
	return values
}

// storeOnHeap stores values where they may outlive a trace.
func (b *builder) storeOnHeap(to location, layout *vm.Layout, values []*value) {
	if to.object == nil {
		to.object = func() (_, _ *mir.Value) { return b.AddressOf(to.Place), b.Int(int(layout.Size())) }
	}
	for k, l := range flow.LeavesOf(layout.Shape) {
		if t := values[k].term; t != nil {
			b.log.NoteStore(t, to.Plus(l.Offset), to.object)
		}
	}
	b.storeLeaves(to.Place, layout, b.asStored(values))
}

// copyLarge copies a value between two places that have a Base.
func (b *builder) copyLarge(to, from mir.Place, layout *vm.Layout, onHeap bool) {
	b.snapshot = nil
	target := b.AddressOf(to)
	described := b.Pointer(unsafe.Pointer(layout))
	b.Call((*vm.Layout).Move, mir.Void, described, target, b.AddressOf(from))
	if onHeap && layout.HasFloats() {
		b.Call((*context).stored, mir.Void, b.Context(), described, target, b.Int(1))
	}
}

func isString(v vm.Var) bool { return v.Shape.Kind() == reflect.String }
