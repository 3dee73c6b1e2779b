package blocklog

import (
	"math"
	"slices"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/machine/mir"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// This file writes the machine code that appends to a log.

// A Term is a float64 of code that is being compiled. It is a plain number, or has a slot
// (which at run time may be Plain), or is pending: the result of an operation that is not logged yet.
type Term struct {
	Number *mir.Value
	Slot   *mir.Value
	// Sure means that it is traced, unless the log has ended.
	Sure bool

	op       ir.Op
	site     host.Site
	operands []*Term
}

// Pending reports whether t has yet to be logged.
func (t *Term) Pending() bool { return t.operands != nil }

// Applied returns the pending term for an operation whose number has been computed.
func Applied(at host.Site, op ir.Op, number *mir.Value, operands ...*Term) *Term {
	sure := slices.ContainsFunc(operands, func(t *Term) bool { return t.Sure })
	return &Term{Number: number, Sure: sure, op: op, site: at, operands: operands}
}

// A Recorder writes code for a routine whose context starts with a Writer.
type Recorder struct {
	*mir.Func
	// AfterUnusual writes what follows each entry that machine code has left to Go.
	AfterUnusual func()
	// log is the same throughout a run of the routine, and first is the bits of its first tracer.
	log, first *mir.Value
	stores     int
}

// NewRecorder must be called in the routine's first block.
func NewRecorder(f *mir.Func) *Recorder {
	r := &Recorder{Func: f}
	r.log = f.Load(mir.Address, r.inWriter(unsafe.Offsetof(Writer{}.Log)))
	r.first = f.Load(mir.Int64, r.inLog(unsafe.Offsetof(Log{}.first)))
	return r
}

func apart(base *mir.Value, offset uintptr) mir.Place {
	return mir.Place{Base: base, Offset: int(offset), Apart: true}
}

func (r *Recorder) inWriter(offset uintptr) mir.Place { return apart(r.Context(), offset) }
func (r *Recorder) inLog(offset uintptr) mir.Place    { return apart(r.log, offset) }

const (
	countField    = unsafe.Offsetof(Log{}.count)
	cursorField   = unsafe.Offsetof(Log{}.cursor)
	operandsField = unsafe.Offsetof(Writer{}.operands)
)

func (r *Recorder) operand(i int) (slot, number mir.Place) {
	slot = r.inWriter(operandsField).Plus(i * int(unsafe.Sizeof(Operand{})))
	return slot, slot.Plus(int(unsafe.Offsetof(Operand{}.Number)))
}

func (r *Recorder) numberAt(slot *mir.Value) mir.Place {
	numbers := r.Load(mir.Address, r.inLog(unsafe.Offsetof(Log{}.numbers)))
	return mir.Place{Base: numbers, Index: slot, Scale: numberBytes, Apart: true}
}

// slotOf returns the slot that some bits would be the tracer of, and the condition that they are.
func (r *Recorder) slotOf(bits *mir.Value) (*mir.Value, mir.Condition) {
	slot := r.Binary(mir.Sub, bits, r.first)
	return slot, mir.Is(slot, mir.Below, r.Int(MaxSlots))
}

// Resolve returns the term of a float64 that may be a tracer. For a NaN that the log does not know it
// writes admit, which must call Go to have Writer.Answer called. If unless is not nil, it must
// leave where its condition holds, which is where x is plain. The term is then surely traced.
func (r *Recorder) Resolve(x *mir.Value, admit func(), unless func(mir.Condition)) *Term {
	own, other, foreign, plain, cached := r.Block(), r.Block(), r.Block(), r.Block(), r.Block()
	unknown := r.ColdBlock()
	done := r.Block()
	result := &Term{Number: done.Parameter(mir.Float), Slot: done.Parameter(mir.Int), Sure: unless != nil}
	fromOutside := func(number, slot *mir.Value) {
		if result.Sure {
			unless(mir.Is(slot, mir.Less, r.Int(0)))
		}
		r.Jump(done, number, slot)
	}

	bits := r.Reinterpret(x, mir.Int)
	slot, isOwn := r.slotOf(bits)
	r.Branch(isOwn, own, other)

	r.StartAside(other)
	r.Branch(mir.Is(x, mir.Unordered, x), foreign, plain)
	r.StartAside(plain)
	fromOutside(x, r.Int(Plain))

	r.StartAside(foreign)
	known := apart(r.Load(mir.Address, r.inLog(unsafe.Offsetof(Log{}.imported))), 0)
	known.Index = r.Binary(mir.And, bits, r.Load(mir.Int64, r.inLog(unsafe.Offsetof(Log{}.importMask))))
	known.Scale = int(unsafe.Sizeof(importedValue{}))
	r.Branch(mir.Is(r.Load(mir.Int64, known), mir.Equal, bits), cached, unknown)
	r.StartAside(cached)
	known = known.Plus(int(unsafe.Offsetof(importedValue{}.Operand)))
	fromOutside(r.Load(mir.Float64, known.Plus(int(unsafe.Offsetof(Operand{}.Number)))), r.Load(mir.Int64, known))

	r.Start(unknown)
	admit()
	slotAt, numberAt := r.operand(0)
	fromOutside(r.Load(mir.Float64, numberAt), r.Load(mir.Int64, slotAt))

	r.Start(own)
	r.Jump(done, r.Load(mir.Float64, r.numberAt(slot)), slot)
	r.Start(done)
	return result
}

// Answer gives the code of Resolve what it asked for.
func (w *Writer) Answer(x Operand) { w.operands[0] = x }

// Traced returns the condition that a term is traced at run time.
func (r *Recorder) Traced(t *Term) mir.Condition {
	all := r.Int(Plain)
	for _, input := range collect([]*Term{t}).inputs {
		if input.Slot != nil {
			all = r.Binary(mir.And, all, input.Slot)
		}
	}
	return mir.Is(all, mir.Less, r.Int(0)).Not()
}

// Bits returns a term that is not pending as a float64 in memory: a tracer, or the number.
func (r *Recorder) Bits(t *Term) *mir.Value {
	tracer := r.Binary(mir.Add, t.Slot, r.first)
	return r.Reinterpret(r.Select(r.Traced(t), tracer, r.Reinterpret(t.Number, mir.Int)), mir.Float)
}

// A draft is the terms that some others are computed from, each after its operands.
type draft struct {
	inputs, constants, steps []*Term
	// seen finds the first term that stood for the same.
	seen map[any]*Term
}

func collect(terms []*Term) *draft {
	d := &draft{seen: map[any]*Term{}}
	for _, t := range terms {
		d.add(t)
	}
	return d
}

func (t *Term) identity() any {
	if t.Pending() {
		return t
	}
	return [2]*mir.Value{t.Number, t.Slot}
}

func (d *draft) add(t *Term) {
	if d.seen[t.identity()] != nil {
		return
	}
	d.seen[t.identity()] = t
	for _, operand := range t.operands {
		d.add(operand)
	}
	switch _, isConstant := t.Number.Constant(); {
	case t.Pending():
		d.steps = append(d.steps, t)
	case isConstant && t.Slot == nil:
		d.constants = append(d.constants, t)
	default:
		d.inputs = append(d.inputs, t)
	}
}

func (d *draft) block(outputs []*Term) *Block {
	all := slices.Concat(d.inputs, d.constants, d.steps)
	index := func(t *Term) int { return slices.Index(all, d.seen[t.identity()]) }
	var r recipe
	for _, t := range d.inputs {
		r.traced = append(r.traced, t.Slot != nil)
	}
	for _, t := range d.constants {
		bits, _ := t.Number.Constant()
		r.constants = append(r.constants, math.Float64frombits(uint64(bits)))
	}
	for _, t := range d.steps {
		r.steps = append(r.steps, step{t.op, t.site, [2]int{index(t.operands[0]), index(t.operands[len(t.operands)-1])}})
	}
	for _, t := range outputs {
		r.outputs = append(r.outputs, index(t))
	}
	return intern(r)
}

// Append logs some distinct pending terms as one block, and returns them with their slots.
// Together they may be made of at most MaxSteps operations.
func (r *Recorder) Append(outputs []*Term) []*Term {
	d := collect(outputs)
	b := d.block(outputs)
	done := r.Block()
	logged := make([]*Term, len(outputs))
	for k, t := range outputs {
		logged[k] = &Term{Number: t.Number, Slot: done.Parameter(mir.Int), Sure: t.Sure}
	}
	if !r.Cold() {
		unusual := r.ColdBlock()
		r.Jump(done, r.appendUsual(b, d.inputs, outputs, unusual)...)
		r.Start(unusual)
	}
	r.Jump(done, r.appendInGo(b, d.inputs, outputs)...)
	r.Start(done)
	return logged
}

// appendUsual writes the entry if there is room, and every input that may be traced is.
func (r *Recorder) appendUsual(b *Block, inputs, outputs []*Term, unusual *mir.Block) (slots []*mir.Value) {
	cursor := r.Load(mir.Int64, r.inLog(cursorField))
	count := r.Load(mir.Int64, r.inLog(countField))
	// One test serves for all: any of these is negative where Go must step in.
	trouble := r.Binary(mir.Sub, r.Load(mir.Int64, r.inLog(unsafe.Offsetof(Log{}.limit))), cursor)
	for _, t := range inputs {
		if t.Slot != nil && !t.Sure {
			trouble = r.Binary(mir.Or, trouble, t.Slot)
		}
	}
	usual := r.Block()
	r.Branch(mir.Is(trouble, mir.Less, r.Int(0)), unusual, usual)
	r.Start(usual)

	numbers := r.numberAt(count)
	entry := apart(cursor, 0)
	r.Store(mir.Uint32, entry, r.Int(b.id))
	for i, t := range inputs {
		if t.Slot != nil {
			r.Store(mir.Uint32, entry.Plus(b.offsets[i]), t.Slot)
		} else {
			r.Store(mir.Float64, entry.Plus(b.offsets[i]), t.Number)
		}
	}
	r.Store(mir.Uint32, entry.Plus(b.size-idBytes), r.Int(b.id))
	for k, t := range outputs {
		r.Store(mir.Float64, numbers.Plus(k*numberBytes), t.Number)
		slots = append(slots, r.Add(count, k))
	}
	r.Store(mir.Int64, r.inLog(cursorField), r.Add(cursor, b.size))
	r.Store(mir.Int64, r.inLog(countField), r.Add(count, len(outputs)))
	return slots
}

func (r *Recorder) appendInGo(b *Block, inputs, outputs []*Term) (slots []*mir.Value) {
	for i, t := range slices.Concat(inputs, outputs) {
		slot, number := r.operand(i)
		r.Store(mir.Float64, number, t.Number)
		if t.Slot != nil {
			r.Store(mir.Int64, slot, t.Slot)
		}
	}
	r.CallApart((*Writer).append, mir.Void, r.Context(), r.Pointer(unsafe.Pointer(b)))
	for k := range outputs {
		slot, _ := r.operand(len(inputs) + k)
		slots = append(slots, r.Load(mir.Int64, slot))
	}
	r.AfterUnusual()
	return slots
}

// NoteStore must come before the Bits of t are stored at a place on the heap, so that the end of the
// trace finds them. The place lies within an object, whose start and size around returns.
func (r *Recorder) NoteStore(t *Term, at mir.Place, around func() (start, bytes *mir.Value)) {
	fresh, traced, done := r.Block(), r.Block(), r.Block()
	outside := r.ColdBlock()
	// A place that holds a tracer of the log has been noted already.
	_, noted := r.slotOf(r.Load(mir.Int64, at))
	r.Branch(noted, done, fresh)
	r.StartAside(fresh)
	r.Branch(r.Traced(t), traced, done)

	r.StartAside(traced)
	r.stores++
	which := r.stores % windowCount
	latest := r.inLog(unsafe.Offsetof(Log{}.windows)).Plus(which * int(unsafe.Sizeof(window{})))
	address := r.AddressOf(at)
	distance := r.Binary(mir.Sub, r.Reinterpret(address, mir.Int), r.Load(mir.Int64, latest))
	r.Branch(mir.Is(distance, mir.Below, r.Load(mir.Int64, latest.Plus(int(unsafe.Offsetof(window{}.bytes))))), done, outside)

	r.Start(outside)
	start, bytes := around()
	r.CallApart((*Log).noteAround, mir.Void, r.log, r.Int(which), address, start, bytes)
	r.Jump(done)
	r.Start(done)
}

// NoteKink must follow an operation whose result is t.
func (r *Recorder) NoteKink(t *Term) {
	if isLength(t.op) {
		r.Seldom(mir.Is(t.Number, mir.AtMost, r.Float(0)), func() {
			r.Seldom(r.Traced(t), func() { r.Store(mir.Uint8, r.inLog(unsafe.Offsetof(Log{}.kinked)), r.Int(1)) })
		})
	}
}

// Shows returns the condition that Log.Shows would say yes.
func (r *Recorder) Shows(at host.Site) mir.Condition {
	count := r.Load(mir.Uint8, r.inLog(unsafe.Offsetof(Log{}.compared)).Plus(comparedIndex(at)))
	return mir.Is(count, mir.Less, r.Int(shownComparisons))
}
