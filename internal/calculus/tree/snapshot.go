package tree

import (
	"bytes"
	"reflect"
	"unsafe"

	"github.com/nabla-go/nabla/internal/array"
)

// A snapshot is some memory, with a copy of what it held.
type snapshot struct {
	memory
	was reflect.Value // a slice or a map
}

func (m memory) value() reflect.Value {
	if m.isMap {
		start := m.start
		return reflect.NewAt(m.typ, unsafe.Pointer(&start)).Elem()
	}
	return reflect.SliceAt(m.typ, m.start, m.count)
}

func (m memory) bytes() []byte { return unsafe.Slice((*byte)(m.start), m.size()) }

func (m memory) snapshot() snapshot {
	if !m.isMap {
		return snapshot{m, cloneList(m.value())}
	}
	array.Reserve(m.value().Len(), int(m.typ.Key().Size()+m.typ.Elem().Size()))
	was := reflect.MakeMap(m.typ)
	copyEntries(was, m.value())
	return snapshot{m, was}
}

func copyEntries(to, from reflect.Value) {
	for key, element := range from.Seq2() {
		to.SetMapIndex(key, element)
	}
}

// changed reports whether the memory holds anything else now.
func (s snapshot) changed() bool { return s.changedApartFrom(memoryOf(s.was)) }

// changedApartFrom is changed, but for the changes that have made it the same as its twin, of the same size.
func (s snapshot) changedApartFrom(twin memory) bool {
	if s.isMap {
		now, other := s.value(), twin.value()
		differs := func(key reflect.Value) bool { return !sameEntry(now, s.was, key) && !sameEntry(now, other, key) }
		for _, m := range []reflect.Value{now, s.was} {
			for key := range m.Seq() {
				if differs(key) {
					return true
				}
			}
		}
		return false
	}
	now, was, other := s.bytes(), memoryOf(s.was).bytes(), twin.bytes()
	if bytes.Equal(now, was) {
		return false
	}
	for i := range now {
		if now[i] != was[i] && now[i] != other[i] {
			return true
		}
	}
	return false
}

func sameEntry(a, b, key reflect.Value) bool {
	x, y := a.MapIndex(key), b.MapIndex(key)
	if !x.IsValid() || !y.IsValid() {
		return x.IsValid() == y.IsValid()
	}
	return bytes.Equal(memoryOf(copyOf(x).Addr()).bytes(), memoryOf(copyOf(y).Addr()).bytes())
}

// restore puts back what the memory held.
func (s snapshot) restore() {
	if s.isMap {
		s.value().Clear()
		copyEntries(s.value(), s.was)
	} else {
		reflect.Copy(s.value(), s.was)
	}
}
