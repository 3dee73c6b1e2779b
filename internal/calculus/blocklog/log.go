package blocklog

import (
	"encoding/binary"
	"math"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/regions"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Plain stands in the place of a slot for a number that is not traced.
const Plain = -1

// MaxSlots is the most values that a log can hold.
const MaxSlots = 1 << 30

// A Log is what one goroutine has recorded for one trace. Only that goroutine
// appends to it. Any may call Slot, Number and the methods that export.
type Log struct {
	// Machine code uses these. It may append an entry while cursor is within its limit.
	first         uint64 // the bits of the tracer of slot 0
	count         int
	numbers       *float64
	cursor, limit uintptr
	imported      *importedValue
	importMask    uint64
	windows       [windowCount]window
	// compared counts the comparisons that have been shown to the tape, by their sites.
	compared [256]uint8
	// kinked is set once a length of something traced has been 0.
	kinked bool

	// mu guards what other goroutines read, and what moves it.
	mu     sync.Mutex
	values []float64
	chunks [][]byte
	// runs are the stretches of entries, between which lie the imports. The last is still growing.
	runs    []run
	imports []transfer
	exports []transfer
	traffic
	left  regions.List
	ended atomic.Bool
	// visits counts the runs of machine code that are appending.
	visits atomic.Int32
	// used is at least the number of slots, once the log has ended.
	used int
	// OnLeft is told of each region that is noted, with 1, and of each that is forgotten, with -1.
	OnLeft func(region []float64, change int32)
	// site is where the latest entry that made the log grow came from.
	site host.Site
}

// A run is entries that follow each other in one chunk. Their outputs have the slots from first up to end.
type run struct {
	entries    []byte
	first, end int
}

// None is the log of code that has met no tracer yet. It has no room, and no number has the bits of its slots.
var None = New(0x7ff0_dead << 32)

// New returns an empty log, whose tracers are the bit patterns from first on.
func New(first uint64) *Log {
	l := &Log{first: first, cursor: 1, OnLeft: func([]float64, int32) {}}
	l.setImportCache(1)
	return l
}

// Slot returns the slot that x is the tracer of, if it lies in the log's range.
func (l *Log) Slot(x float64) (slot int, ok bool) {
	offset := math.Float64bits(x) - l.first
	return int(offset), offset < MaxSlots
}

// Tracer returns the float64 that stands for a slot.
func (l *Log) Tracer(slot int) float64 { return math.Float64frombits(l.first + uint64(slot)) }

// Number returns the number in a slot.
func (l *Log) Number(slot int) float64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	if slot >= len(l.values) {
		return math.NaN()
	}
	return l.values[slot]
}

// Numbers returns those of all slots, once the log has ended.
func (l *Log) Numbers() []float64 { return l.values[:l.used] }

// Kinked reports whether a length has been 0, where second derivatives need single operations.
func (l *Log) Kinked() bool { return l.kinked }

func isLength(op ir.Op) bool { return op == ir.OpAbs || op == ir.OpHypot }

// shownComparisons is how many at each site the tape gets: enough to see a bisection close in.
const shownComparisons = 80

func comparedIndex(at host.Site) int { return int(uint8(at)) }

// Shows reports whether a comparison should go on the tape, and counts it.
func (l *Log) Shows(at host.Site) bool {
	count := &l.compared[comparedIndex(at)]
	if *count >= shownComparisons {
		return false
	}
	*count++
	return true
}

// Len is the number of slots. It is for the goroutine that appends.
func (l *Log) Len() int { return l.count }

// Ended reports whether the log's trace is over.
func (l *Log) Ended() bool { return l.ended.Load() }

// Enter must precede machine code that appends to the log, and Leave follow it. It fails if the log has ended.
func (l *Log) Enter() (ok bool) {
	if l == None {
		return true
	}
	if l.visits.Add(1); l.Ended() {
		l.visits.Add(-1)
		return false
	}
	return true
}

// Leave undoes Enter.
func (l *Log) Leave() {
	if l != None {
		l.visits.Add(-1)
	}
}

// End makes the log take nothing more, and returns how many tracers no other log may have. A goroutine
// that has outlived the trace may still fill the room that there is, and takes any in range for its own.
func (l *Log) End(own bool) (tracers int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ended.Store(true)
	l.used = len(l.values)
	if own {
		l.used = l.count
	}
	if l.visits.Load() > 0 {
		return MaxSlots
	}
	return l.used
}

// An Operand is a float64 as a log sees it.
type Operand struct {
	Slot   int
	Number float64
}

// Apply appends one operation, which the log Takes. It gives a plain number if the log has ended.
func (l *Log) Apply(at host.Site, op ir.Op, a, b Operand) Operand {
	e := op.Entry()
	y := Operand{Plain, e.Real(a.Number, b.Number, 0)}
	if e.Arity == 1 {
		b.Slot = Plain
	}
	if e.Flat || a.Slot == Plain && b.Slot == Plain {
		return y
	}
	l.kinked = l.kinked || isLength(op) && y.Number == 0
	block := single(singleKey{op, at, a.Slot != Plain, b.Slot != Plain})
	if y.Slot = l.append(block, []Operand{a, b}); y.Slot != Plain {
		l.values[y.Slot] = y.Number
	}
	return y
}

// append writes an entry, and returns the first of its slots, which the caller fills.
func (l *Log) append(b *Block, inputs []Operand) (first int) {
	if l.cursor > l.limit && !l.makeRoom(b.steps[0].site, 0) {
		return Plain
	}
	entry := l.unused()[:b.size]
	binary.NativeEndian.PutUint32(entry, uint32(b.id))
	for i, traced := range b.traced {
		if traced {
			binary.NativeEndian.PutUint32(entry[b.offsets[i]:], uint32(inputs[i].Slot))
		} else {
			binary.NativeEndian.PutUint64(entry[b.offsets[i]:], math.Float64bits(inputs[i].Number))
		}
	}
	binary.NativeEndian.PutUint32(entry[b.size-idBytes:], uint32(b.id))
	l.cursor += uintptr(b.size)
	first = l.count
	l.count += len(b.outputs)
	return first
}

func addressOf[T any](s []T) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(s))) }

// unused returns what is left of the last run's chunk.
func (l *Log) unused() []byte {
	entries := l.runs[len(l.runs)-1].entries
	return entries[l.cursor-addressOf(entries):]
}

// nextRun ends the last run at the cursor, skips some slots, and starts a run in the given room.
func (l *Log) nextRun(skipped int, room []byte) {
	if len(l.runs) > 0 {
		last := &l.runs[len(l.runs)-1]
		last.entries = last.entries[:l.cursor-addressOf(last.entries)]
		last.end = l.count
		if len(last.entries) == 0 {
			l.runs = l.runs[:len(l.runs)-1]
		}
	}
	l.count += skipped
	l.runs = append(l.runs, run{entries: room, first: l.count})
	l.cursor = addressOf(room)
}

// An entry is one turn of a block, as it lies in a run.
type entry struct {
	*Block
	bytes []byte
	first int // the slot of its first output
}

func (e entry) slot(input int) int {
	return int(binary.NativeEndian.Uint32(e.bytes[e.offsets[input]:]))
}

func (e entry) number(input int) float64 {
	return math.Float64frombits(binary.NativeEndian.Uint64(e.bytes[e.offsets[input]:]))
}

func (e entry) end() int { return e.first + len(e.outputs) }

func blockAt(id []byte) *Block { return allBlocks()[binary.NativeEndian.Uint32(id)] }

// all visits the entries of a run.
func (r run) all(yield func(entry) bool) {
	for len(r.entries) > 0 {
		b := blockAt(r.entries)
		if !yield(entry{b, r.entries[:b.size], r.first}) {
			return
		}
		r.entries = r.entries[b.size:]
		r.first += len(b.outputs)
	}
}
