package jit

import (
	"reflect"
	"unsafe"

	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/machine/mir"
	"github.com/nabla-go/nabla/interp/internal/code"
	"github.com/nabla-go/nabla/interp/internal/flow"
	"github.com/nabla-go/nabla/interp/internal/rtype"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// slicing compiles an instruction that makes or measures a slice, and reports whether it is one that it can.
func (b *builder) slicing(instruction code.Instruction) bool {
	switch i := instruction.(type) {
	case *code.Length:
		lengths, _ := i.Operands()
		b.move(i.Result, lengths[0])
	case *code.Slice:
		b.slice(&i.Slicing)
	case *code.New:
		return b.allocate(i)
	case *code.MakeSlice:
		b.makeSlice(i)
	case *code.Append:
		return b.append(i)
	case *code.Copy:
		b.copy(i)
	default:
		return false
	}
	return true
}

// header returns the parts of a slice, or of a string as if it were one.
func (b *builder) header(v vm.Var) (data, length, capacity *mir.Value) {
	words := b.words(v)
	return words[0], words[1], words[len(words)-1]
}

func (b *builder) slice(s *vm.Slicing) {
	var data, high, capacity *mir.Value
	if s.Array != nil {
		data = b.AddressOf(b.locate(s.Array).Place)
		high, capacity = b.Int(s.Length), b.Int(s.Length)
	} else {
		data, high, capacity = b.header(s.X)
	}
	bound := func(v *vm.Var, otherwise, most *mir.Value) *mir.Value {
		if v == nil {
			return otherwise
		}
		b.giveUpIf(mir.Is(b.word(*v), mir.BelowOrEqual, most).Not())
		return b.word(*v)
	}
	limit := bound(s.Max, capacity, capacity)
	high = bound(s.High, high, limit)
	low := bound(s.Low, b.Int(0), high)

	stride := int(s.Stride)
	if isString(s.Result) {
		stride, limit = 1, high
	}
	// With nothing left, the start would point at the next object.
	skipped := b.Select(mir.Is(low, mir.Less, limit), b.Binary(mir.Mul, low, b.Int(stride)), b.Int(0))
	words := []*mir.Value{b.Binary(mir.Add, data, skipped), b.Binary(mir.Sub, high, low), b.Binary(mir.Sub, limit, low)}
	b.setWords(s.Result, words[:len(flow.LeavesOf(s.Result.Shape))]...)
}

// smallBytes is the size below which the vm makes no check of the memory limit.
const smallBytes = 1 << 20

// mostSmall returns how many elements are surely small.
func mostSmall(element *vm.Layout) int { return (smallBytes - 1) / max(int(element.Size()), 1) }

func (b *builder) newArray(element *vm.Layout, count *mir.Value) *mir.Value {
	return b.Call(rtype.NewArray, mir.Pointer, b.Pointer(rtype.Word(element.Shape)), count)
}

func (b *builder) allocate(i *code.New) bool {
	count := 1
	if i.IsArray {
		count = i.Length
	}
	if count > mostSmall(i.Element) {
		return false
	}
	b.setWords(i.Result, b.newArray(i.Element, b.Int(count)))
	return true
}

func (b *builder) makeSlice(i *code.MakeSlice) {
	length, capacity := b.word(i.Length), b.word(i.Capacity)
	b.withFallback("a large slice", func(f *fork) {
		f.unless(mir.Is(capacity, mir.BelowOrEqual, b.Int(mostSmall(i.Element))).Not())
		f.unless(mir.Is(length, mir.BelowOrEqual, capacity).Not())
		b.setWords(i.Result, b.newArray(i.Element, capacity), length, capacity)
	})
}

// An elementType is what Go needs to know to move elements for machine code.
type elementType struct {
	*vm.Layout
	slice reflect.Type
}

func (b *builder) elementType(l *vm.Layout) *mir.Value {
	return b.Pointer(unsafe.Pointer(&elementType{l, reflect.SliceOf(l.Shape)}))
}

func (b *builder) append(i *code.Append) bool {
	if i.Listed != nil && isLarge(i.Listed.Layout) {
		return false
	}
	var listed []*value
	var more, extra *mir.Value
	if i.Listed != nil {
		listed = b.forHeap(b.get(*i.Listed))
		extra = b.Int(i.Listed.Shape.Len())
	} else {
		more, extra, _ = b.header(i.More)
	}
	b.withFallback("an append", func(f *fork) {
		data, length, capacity := b.header(i.X)
		total := b.Binary(mir.Add, length, extra)
		data, capacity = f.withRoom(i.Element, data, total, capacity, extra)
		stride := int(i.Element.Size())
		end := b.element(mir.Place{Base: data}, length, stride)
		if i.Listed != nil {
			whole := func() (_, _ *mir.Value) { return data, b.Binary(mir.Mul, capacity, b.Int(stride)) }
			b.storeOnHeap(location{end, whole}, i.Listed.Layout, listed)
		} else {
			b.snapshot = nil
			b.Call((*context).copy, mir.Void, b.Context(), b.elementType(i.Element), data, length, more, extra)
		}
		b.setWords(i.Result, data, total, capacity)
	})
	return true
}

// withRoom returns the memory and the capacity of a slice that is to reach a total length.
func (f *fork) withRoom(element *vm.Layout, data, total, capacity, extra *mir.Value) (_, _ *mir.Value) {
	full, ready := f.Block(), f.Block()
	fits := f.Block()
	newData, newCapacity := ready.Parameter(mir.Pointer), ready.Parameter(mir.Int)
	f.Branch(mir.Is(total, mir.BelowOrEqual, capacity), fits, full)

	f.StartAside(full)
	f.unless(mir.Is(total, mir.BelowOrEqual, f.Int(mostSmall(element))).Not())
	grown := f.Call((*context).grow, mir.Pointer, f.Context(), f.elementType(element), data, total, capacity, extra)
	f.Jump(ready, grown, f.Load(mir.Int64, f.inWords(0)))

	f.Start(fits)
	f.Jump(ready, data, capacity)
	f.Start(ready)
	return newData, newCapacity
}

func (b *builder) copy(i *code.Copy) {
	to, room, _ := b.header(i.To)
	from, length, _ := b.header(i.From)
	count := b.Select(mir.Is(room, mir.Less, length), room, length)
	b.snapshot = nil
	b.Call((*context).copy, mir.Void, b.Context(), b.elementType(i.Element), to, b.Int(0), from, count)
	b.setWords(i.Result, count)
}

// grow returns the new memory of a slice, and leaves its capacity in the first word.
func (c *context) grow(e *elementType, data unsafe.Pointer, total, capacity, extra int) unsafe.Pointer {
	tracing := trace.Live()
	grown := rtype.Grow(data, total, capacity, extra, rtype.Word(e.Shape))
	if tracing {
		c.stored(e.Layout, grown.Data, total-extra)
	}
	c.words[0] = uint64(grown.Cap)
	return grown.Data
}

// fewElements may have come from a frame, where a tracer can outlive its trace.
const fewElements = 64

// copy copies some elements to those from start on.
func (c *context) copy(e *elementType, to unsafe.Pointer, start int, from unsafe.Pointer, count int) {
	if count == 0 {
		return
	}
	tracing := trace.Live()
	size := int(e.Size())
	to = unsafe.Add(to, start*size)
	if rtype.HasPointers(e.Shape) {
		elements := func(p unsafe.Pointer) reflect.Value {
			return rtype.At(e.slice, unsafe.Pointer(&rtype.Slice{Data: p, Len: count, Cap: count}))
		}
		reflect.Copy(elements(to), elements(from))
	} else {
		copy(unsafe.Slice((*byte)(to), count*size), unsafe.Slice((*byte)(from), count*size))
	}
	if tracing || count < fewElements || trace.Live() {
		c.stored(e.Layout, to, count)
	}
}
