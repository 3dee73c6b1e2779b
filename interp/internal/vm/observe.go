package vm

import (
	"bytes"
	"reflect"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/interp/internal/rtype"
)

// An observer notes what a call reads and writes outside the memory that it
// allocated itself. Under one, functions run their observed variants.
type observer struct {
	thread  *Thread
	selects bool
	outer   *observer
	// endsAtEffect is set for a rehearsal.
	endsAtEffect bool
	// driven is set for that of Fork, whose driver is told of an effect before it happens.
	driven bool
	// onlyEffects spares it the copies of what is read.
	onlyEffects bool

	owned addressSet
	seen  addressSet
	// returned has the starts of what opaque calls have returned. It is probably new, but nothing may rely on that.
	returned  addressSet
	reads     []snapshot
	maps      map[unsafe.Pointer]mapSnapshot
	functions map[*Function]*Body

	// methodChanges is the machine's count at the start.
	methodChanges uint64

	effect, opaque string
	speculation
}

func (m *Machine) newObserver(selects bool) *observer {
	return &observer{
		selects:       selects,
		maps:          map[unsafe.Pointer]mapSnapshot{},
		functions:     map[*Function]*Body{},
		methodChanges: m.methodChanges.Load(),
	}
}

// Observe implements host.Host.
func (m *Machine) Observe(selects bool, run func()) host.Observation {
	return m.observe(m.newObserver(selects), run)
}

// EffectOf implements host.Host.
func (m *Machine) EffectOf(run func()) string {
	o := m.newObserver(false)
	o.onlyEffects = true
	return m.observe(o, run).Effect()
}

func (m *Machine) observe(o *observer, run func()) host.Observation {
	m.onThread(func(t *Thread) {
		o.thread, o.outer, t.observer = t, t.observer, o
		defer func() { t.observer = o.outer }()
		run()
	})
	o.owned, o.seen, o.returned, o.outer = nil, nil, nil, nil
	return &observation{m, o}
}

// StopObserving implements host.Host.
func (m *Machine) StopObserving() bool {
	t := m.thread()
	if t == nil || t.observer == nil {
		return false
	}
	m.GiveUpWay() // a driver must see every write
	t.observer.noteOpaque("a long loop")
	t.observer = nil
	return true
}

// A snapshot is a copy of some memory. It is typed, to keep alive what the
// memory pointed at: otherwise a new object at the same address would look the same.
type snapshot struct {
	address, copy unsafe.Pointer
	size          uintptr
}

func (s snapshot) unchanged() bool {
	return bytes.Equal(bytesAt(s.address, s.size), bytesAt(s.copy, s.size))
}

type mapSnapshot struct{ original, copy reflect.Value }

func (s mapSnapshot) unchanged() bool {
	defer lockMap(s.original).Unlock()
	for key, was := range s.copy.Seq2() {
		now := s.original.MapIndex(key)
		if !now.IsValid() || !(snapshot{addressOf(addressable(now)), addressOf(addressable(was)), was.Type().Size()}).unchanged() {
			return false
		}
	}
	return s.copy.Len() == s.original.Len()
}

type observation struct {
	machine *Machine
	*observer
}

func (o *observation) Effect() string { return o.effect }
func (o *observation) Opaque() string { return o.opaque }

func (o *observation) Unchanged() bool {
	// Any code may have asked whether a value has some method.
	if o.methodChanges != o.machine.methodChanges.Load() {
		return false
	}
	for f, was := range o.functions {
		if now, err := o.machine.current(f); err != nil || now != was {
			return false
		}
	}
	for _, s := range o.reads {
		if !s.unchanged() {
			return false
		}
	}
	for _, s := range o.maps {
		if !s.unchanged() {
			return false
		}
	}
	// A call that stands on this one reads what this one read.
	if t := o.machine.thread(); t != nil && t.observer != nil && !t.rehearses {
		t.observer.noteOpaque("a compiled function")
	}
	return true
}

func (o *observer) entered(f *Function, fr *Frame) {
	o.checkSpeculative(fr.variant.body)
	for ; o != nil; o = o.outer {
		o.functions[f] = fr.variant.body
		o.owned.add(fr.vars, fr.variant.memory.size)
	}
}

func (fr *Frame) allocated(p unsafe.Pointer, size uintptr) {
	for o := fr.thread.observer; o != nil; o = o.outer {
		o.owned.add(p, size)
		if o.driven {
			o.thread.driver.Allocated(p, size)
		}
	}
}

func (fr *Frame) read(l *Layout, p unsafe.Pointer, n int) {
	if o := fr.thread.observer; o != nil {
		o.read(l.Shape, p, n)
	}
}

func (o *observer) read(t reflect.Type, p unsafe.Pointer, n int) {
	size := uintptr(n) * t.Size()
	o.watchRead(p, size)
	for ; o != nil && size > 0 && !o.owned.has(p); o = o.outer {
		if !o.seen.add(p, size) || o.onlyEffects {
			continue
		}
		original := slice{p, n, n}
		kept := reflect.MakeSlice(reflect.SliceOf(t), n, n)
		reflect.Copy(kept, rtype.At(kept.Type(), unsafe.Pointer(&original)))
		o.reads = append(o.reads, snapshot{p, kept.UnsafePointer(), size})
	}
}

func (fr *Frame) readMap(m Map) {
	if o := fr.thread.observer; o != nil {
		o.readMap(m.value(fr))
	}
}

func (o *observer) readMap(v reflect.Value) {
	table := v.UnsafePointer()
	o.watchRead(table, 1)
	for ; o != nil && table != nil && !o.owned.has(table); o = o.outer {
		if _, known := o.maps[table]; known {
			continue
		}
		s := mapSnapshot{reflect.ValueOf(v.Interface()), reflect.MakeMap(v.Type())}
		for parts := partsOf(v); len(parts) > 0; parts = parts[2:] {
			s.copy.SetMapIndex(parts[0], parts[1])
		}
		o.maps[table] = s
	}
}

// write precedes a write of n values.
func (fr *Frame) write(l *Layout, p unsafe.Pointer, n int) {
	if o := fr.thread.observer; o != nil {
		o.write(p, uintptr(n)*l.size)
		if d := fr.thread.driver; d != nil {
			d.Writing(l.Shape, p, n)
		}
	}
}

func (fr *Frame) writeMap(table reflect.Value) {
	if o := fr.thread.observer; o != nil {
		o.write(table.UnsafePointer(), 1)
		if d := fr.thread.driver; d != nil {
			d.Writing(nil, table.UnsafePointer(), 1)
		}
	}
}

func (o *observer) write(p unsafe.Pointer, size uintptr) {
	o.watchWrite(p, size)
	for ; o != nil && size > 0 && p != nil && !o.owned.has(p); o = o.outer {
		if !o.returned.has(p) {
			o.noteEffect("writes to a variable outside itself")
		}
	}
}

func (fr *Frame) effect(what string) { fr.thread.observer.effects(what) }

// effects is noteEffect for the outer observers too.
func (o *observer) effects(what string) {
	for ; o != nil; o = o.outer {
		o.noteEffect(what)
	}
}

func (o *observer) noteEffect(what string) {
	if o.endsAtEffect {
		o.thread.endRehearsal()
	}
	if o.driven {
		o.thread.driver.GiveUp()
	}
	if o.effect == "" {
		o.effect = what + " at " + o.thread.machine.Describe(o.thread.top.site())
	}
}

func (o *observer) noteOpaque(name string) {
	for ; o != nil; o = o.outer {
		if o.endsAtEffect {
			o.thread.endRehearsal()
		}
		if o.opaque == "" {
			o.opaque = name
		}
	}
}

// Reading precedes an observed load of a value with the given layout.
func Reading(place *Place, l *Layout) Op { return func(fr *Frame) { fr.read(l, place.address(fr), 1) } }

// Writing precedes an observed store.
func Writing(place *Place, l *Layout) Op {
	return func(fr *Frame) { fr.write(l, place.address(fr), 1) }
}
