package trace

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/petermattis/goid"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/calculus/blocklog"
	"github.com/nabla-go/nabla/internal/machine/mir"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A long loop is recorded in a log of package blocklog, beside its trace's tape. Each goroutine has
// its own. This file gives logs their tracers, and takes a value across when the tape needs it.

// A log's slots must have indexes that follow each other, however many they become. So the upper half
// of all indexes is cut into lanes, and a log has one to itself, from where the last one in it ended.
const (
	firstLogIndex = index(1) << (indexBits - 1)
	laneBits      = 34
	laneCount     = int(firstLogIndex >> laneBits)
)

// An openLog is a log of a trace in progress.
type openLog struct {
	*blocklog.Log
	trace     *Trace
	goroutine int64
	lane      int
	first     index
	slots     int // once it has ended
}

var lanes struct {
	logs [laneCount]atomic.Pointer[openLog]

	mu   sync.Mutex
	used [laneCount]index
}

// logOf returns the open log that a tagged x is a tracer of, or nil, and its slot there.
func logOf(x float64) (*openLog, int) {
	i := indexOf(x)
	if i < firstLogIndex {
		return nil, 0
	}
	l := lanes.logs[(i-firstLogIndex)>>laneBits].Load()
	if l == nil || i < l.first {
		return nil, 0
	}
	return l, int(i - l.first)
}

// takeLane reports false if every lane is in use or used up.
func (l *openLog) takeLane() bool {
	lanes.mu.Lock()
	defer lanes.mu.Unlock()
	for lane, used := range &lanes.used {
		if lanes.logs[lane].Load() == nil && used+blocklog.MaxSlots <= 1<<laneBits {
			l.lane = lane
			l.first = firstLogIndex + index(lane)<<laneBits + used
			l.Log = blocklog.New(math.Float64bits(tracerOf(l.first)))
			l.OnLeft = countPages
			lanes.logs[lane].Store(l)
			return true
		}
	}
	return false
}

func (l *openLog) leaveLane() {
	lanes.mu.Lock()
	defer lanes.mu.Unlock()
	lanes.used[l.lane] += index(l.slots)
	lanes.logs[l.lane].Store(nil)
}

// RecordLoops is Record for a derivative of the first or second order at these very inputs.
// On the tape that it returns, a long loop may be one operation.
func RecordLoops(inputs []ir.Value, body func(inputs []ir.Value) (outputs []ir.Value)) *ir.Tape {
	t := start(ToDifferentiate)
	t.tape.AllowLoops()
	t.inherit(inputs)
	return t.record(inputs, body)
}

// ownLog returns the calling goroutine's log of the trace, or nil. With open, it makes one if it can.
func (t *Trace) ownLog(open bool) *openLog {
	id := goid.Get()
	t.mu.Lock()
	defer t.mu.Unlock()
	if at := slices.IndexFunc(t.logs, func(l *openLog) bool { return l.goroutine == id }); at >= 0 {
		return t.logs[at]
	}
	l := &openLog{trace: t, goroutine: id}
	if !open || t.logsEnded || !l.takeLane() {
		return nil
	}
	t.logs = append(t.logs, l)
	return l
}

// An Admission is the answer of Admit.
type Admission uint8

// The admissions.
const (
	Admitted Admission = iota
	// TooEarly means that the trace is still so short that its tape alone may be quicker.
	TooEarly
	// Refused means that the operations on the value must go on a tape.
	Refused
	// Elsewhere means that the value belongs to a newer trace than the log, or that there was no log.
	Elsewhere
)

// worthALog is the length of tape from which a log is opened unasked.
const worthALog = 1024

// Admit returns what a NaN stands for in a log of the calling goroutine, which may be blocklog.None.
// For Elsewhere it returns the log to begin anew with, which it opens at once if eager.
func Admit(log *blocklog.Log, x float64, eager bool) (*blocklog.Log, blocklog.Operand, Admission) {
	if known, ok := log.Known(x); ok {
		return log, known, Admitted
	}
	operand := blocklog.Operand{Slot: blocklog.Plain, Number: x}
	if !tagged(x) {
		return log, operand, Admitted
	}
	t := running(x)
	if t == nil || Mangled(x) || !t.tape.AllowsLoops() {
		return log, operand, Refused
	}
	l, _ := logOf(log.Tracer(0))
	if log != blocklog.None && l != nil {
		if operand, ok := l.admit(x); ok {
			return log, operand, Admitted
		}
	}
	own := t.ownLog(eager || log != blocklog.None || t.tape.Len() >= worthALog || indexOf(x) >= firstLogIndex)
	switch {
	case own == nil:
		return log, operand, TooEarly
	case own.Log == log:
		return log, operand, Refused
	}
	return own.Log, operand, Elsewhere
}

// admit is for the log's own goroutine. It fails for a value that only a tape can take.
func (l *openLog) admit(x float64) (blocklog.Operand, bool) {
	if !tagged(x) {
		return blocklog.Operand{Slot: blocklog.Plain, Number: x}, true
	}
	if known, ok := l.Known(x); ok {
		return known, true
	}
	v, ok := lookUp(x)
	if !ok || Mangled(x) || v.Device() != nil {
		return blocklog.Operand{}, false
	}
	tape := l.trace.tape
	node, ok := tape.Lift(v)
	if !ok || !tape.AllowsLoops() {
		return blocklog.Operand{}, false
	}
	// A program that is kept may be differentiated later.
	return l.Import(x, node, v.Number(), v.Varied() || l.trace.purpose == ToKeep), true
}

// inOwnLog returns a and b as operands of the calling goroutine's log, if one of them is in it already.
func inOwnLog(a, b float64) (l *openLog, x, y blocklog.Operand) {
	for _, operand := range [...]float64{a, b} {
		if !Is(operand) {
			continue
		}
		if l, _ = logOf(operand); l == nil || l.goroutine != goid.Get() || l.Ended() {
			continue
		}
		x, okA := l.admit(a)
		y, okB := l.admit(b)
		if okA && okB {
			return l, x, y
		}
	}
	return nil, x, y
}

func (l *openLog) float(x blocklog.Operand) float64 {
	if x.Slot == blocklog.Plain {
		return x.Number
	}
	return l.Tracer(x.Slot)
}

// node returns the node of a slot, which it puts on the tape if need be. It fails if that is too late.
func (l *openLog) node(slot int) (ir.Ref, bool) {
	return l.Export(slot, func(number float64) (ir.Ref, bool) { return l.trace.tape.Await(ir.Float(number)) })
}

// manyElements is the length from which a list goes to or from a log in one piece.
const manyElements = 32

// fillFromLog is Fill by way of a log, if v is long and the trace can have one.
func (t *Trace) fillFromLog(dst []float64, v ir.Value) bool {
	if len(dst) < manyElements || !t.tape.AllowsLoops() || !t.host.RunsCells() || !v.Varied() || v.Device() != nil {
		return false
	}
	if mir.SwitchedOff() || mir.Unavailable() != nil {
		return false
	}
	l := t.ownLog(true)
	node, ok := t.tape.Lift(v)
	if l == nil || !ok {
		return false
	}
	first := l.ImportAll(node, v.Type(), v.Array().Float64s())
	if first == blocklog.Plain {
		return false
	}
	for i := range dst {
		dst[i] = l.Tracer(first + i)
	}
	l.Left(unsafe.Pointer(&dst[0]), 8*len(dst))
	return true
}

// gatherFromLog is Gather as one node, if the tracers of a long list can all be in one log.
func gatherFromLog(xs []float64, shape []int) (v ir.Value, ok bool) {
	const few = 8
	at := slices.IndexFunc(xs, func(x float64) bool { return Is(x) && indexOf(x) >= firstLogIndex })
	if len(xs) <= few || at < 0 {
		return v, false
	}
	l, _ := logOf(xs[at])
	if l == nil {
		return v, false
	}
	list := slices.Clone(xs)
	for i, x := range list {
		if _, own := l.Slot(x); own || !tagged(x) {
			continue
		}
		if l.goroutine != goid.Get() {
			return v, false
		}
		operand, ok := l.admit(x)
		if !ok {
			return v, false
		}
		list[i] = l.float(operand)
	}
	return l.gather(list, ir.Type{Shape: shape})
}

func (l *openLog) gather(list []float64, typ ir.Type) (v ir.Value, ok bool) {
	tape := l.trace.tape
	node, ok := l.ExportAll(list, typ, func(numbers []float64) (ir.Ref, bool) {
		return tape.Await(ir.FromArray(&array.Array{Type: typ, Data: numbers}))
	})
	if !ok {
		return v, false
	}
	return tape.At(node)
}

// A leftover is the places that hold tracers of a log when an inner trace ends.
// They must get tracers of the enclosing trace, and so their values go on the tape.
type leftover struct {
	places  []*float64
	tracers []float64
	value   ir.Value
}

// endLogs ends the logs, and the tape if they are on it. It returns the tape that stands for the trace.
func (t *Trace) endLogs() *ir.Tape {
	t.mu.Lock()
	t.logsEnded = true
	t.mu.Unlock()
	if len(t.logs) == 0 {
		return t.tape
	}
	sound := t.failure() == nil
	nested := sound && t.isNested()
	var exported []*blocklog.Log
	expand := false
	for _, l := range t.logs {
		if nested {
			t.exportLeftover(l)
		}
		l.slots = l.End(l.goroutine == goid.Get())
		if l.Exported() {
			exported = append(exported, l.Log)
		}
		expand = expand || l.Kinked() && slices.ContainsFunc(t.tape.SourcesSoFar(), ir.Value.Varied)
	}
	if len(exported) == 0 || !sound || !nested && len(t.tape.Outputs) == 0 {
		return t.tape
	}
	return blocklog.Splice(t.tape, exported, expand)
}

func (t *Trace) isNested() bool { return !ir.AllConcrete(t.tape.SourcesSoFar()) }

func (t *Trace) exportLeftover(l *openLog) {
	if t.quiet() {
		return
	}
	var left leftover
	l.EachLeft(func(place *float64, slot int) {
		left.places = append(left.places, place)
		left.tracers = append(left.tracers, l.Tracer(slot))
	})
	if len(left.places) == 0 {
		return
	}
	var ok bool
	if left.value, ok = l.gather(left.tracers, ir.Type{Shape: []int{len(left.places)}}); ok {
		t.leftovers = append(t.leftovers, left)
	}
}

// quiet reports whether no code of the user's runs between the end of t and that of the traces around it.
func (t *Trace) quiet() bool {
	return !slices.ContainsFunc(t.tape.SourcesSoFar(), func(v ir.Value) bool {
		outer := On(v)
		return outer != nil && (!outer.wraps.Load() || !outer.quiet())
	})
}

// Wraps says that the trace which v is on runs none of the user's code but within inner traces.
func Wraps(v ir.Value) {
	if t := On(v); t != nil {
		t.wraps.Store(true)
	}
}

// settleLogs replaces the tracers that the logs left, once the tape has ended.
func (t *Trace) settleLogs() {
	for _, left := range t.leftovers {
		settled := make([]float64, len(left.places))
		Fill(settled, left.value)
		for i, place := range left.places {
			replace(place, left.tracers[i], settled[i])
			Left(place)
		}
	}
	t.leftovers = nil
	for _, l := range t.logs {
		if !l.Ended() {
			l.slots = l.End(false)
		}
		l.Settle(t.retained.Load())
	}
}

// closeLogs gives up the indexes of the logs.
func (t *Trace) closeLogs() {
	for _, l := range t.logs {
		l.leaveLane()
		if l.goroutine == goid.Get() && !t.retained.Load() {
			t.spent = append(t.spent, l.Log)
		}
	}
}

// Release says that nothing derived from a tape will be run again, but by the enclosing traces.
// If there are none, later traces get the memory of its loops.
func Release(tape *ir.Tape) {
	t := tape.Owner.(*Trace)
	spent := t.spent
	if len(spent) == 0 {
		return
	}
	t.spent = nil
	var enclosing []*Trace
	t.eachEnclosing(func(outer *Trace) { enclosing = append(enclosing, outer) })
	switch enclosing = slices.Compact(enclosing); len(enclosing) {
	case 0:
		for _, l := range spent {
			l.Release()
		}
	case 1:
		outer := enclosing[0]
		outer.note(func() { outer.spent = append(outer.spent, spent...) })
	}
}
