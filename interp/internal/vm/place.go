package vm

import (
	"reflect"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/memory"
)

// A Place is the host's reading of a place in flat Go, such as p.F1[i].
type Place struct {
	Root  Var
	Kind  RootKind
	Steps []PlaceStep
}

// A RootKind says how a place starts from its root variable.
type RootKind uint8

// The root is the place itself, points at it, or is a slice or string that the first step indexes.
const (
	InFrame RootKind = iota
	ThroughPointer
	ThroughSlice
)

// A PlaceStep selects a field, at Offset, or an element.
type PlaceStep struct {
	Offset uintptr
	Index  *Var
	Length int // of an array
	Stride uintptr
}

// address returns where the place is, or panics as Go would.
func (p *Place) address(fr *Frame) unsafe.Pointer {
	address := fr.at(p.Root)
	if p.Kind != InFrame {
		address = *(*unsafe.Pointer)(address)
	}
	if p.Kind == ThroughPointer && address == nil {
		panicNil()
	}
	for i, step := range p.Steps {
		offset := step.Offset
		if step.Index != nil {
			length := step.Length
			if i == 0 && p.Kind == ThroughSlice {
				length = len(*ref[string](fr, p.Root))
			}
			index := fr.integer(*step.Index)
			if step.Index.unsigned() {
				_ = make([]struct{}, length)[uint64(index)]
			}
			_ = make([]struct{}, length)[index]
			offset = uintptr(index) * step.Stride
		}
		address = unsafe.Add(address, offset)
	}
	return address
}

// Check is a Line's Explain for a use of the place.
func (p *Place) Check(fr *Frame) { p.address(fr) }

func (l *Layout) unsigned() bool {
	return reflect.Uint <= l.Shape.Kind() && l.Shape.Kind() <= reflect.Uintptr
}

// integer returns the variable v, of any integer type.
func (fr *Frame) integer(v Var) int {
	if v.size == 8 {
		return *ref[int](fr, v)
	}
	if v.unsigned() {
		return int(fr.value(v, v.Shape).Uint())
	}
	return int(fr.value(v, v.Shape).Int())
}

// reserve ends the cell if there is no room for count values of the given size.
func (t *Thread) reserve(count int, size uintptr) {
	if err := memory.Reserve(count, int(size)); err != nil {
		t.abort(OutOfMemory, err.Error(), AdviceOf(err))
	}
}

// maxAllocation is the size past which Go itself panics, and does not run out of memory.
const maxAllocation = 1 << 48

// An unaddressable is Go's panic for such a size.
type unaddressable struct{ runtimeError }

func (unaddressable) Advice() string { return "That is more memory than any machine has." }

func checkAddressable(count int, size uintptr, message string) {
	if float64(count)*float64(size) > maxAllocation {
		panic(unaddressable{runtimeError(message)})
	}
}

// New allocates a zero value on the heap.
func New(result Var, l *Layout) Op {
	return func(fr *Frame) {
		fr.thread.reserve(1, l.size)
		p := l.allocate()
		*ref[unsafe.Pointer](fr, result) = p
		fr.allocated(p, l.size)
	}
}

// NewArray is New for an array, which may be too long for a type to describe.
func NewArray(result Var, element *Layout, length int) Op {
	sliceType := reflect.SliceOf(element.Shape)
	return func(fr *Frame) {
		checkAddressable(length, element.size, "runtime error: makeslice: len out of range")
		fr.thread.reserve(length, element.size)
		p := reflect.MakeSlice(sliceType, length, length).UnsafePointer()
		*ref[unsafe.Pointer](fr, result) = p
		fr.allocated(p, uintptr(length)*element.size)
	}
}

// LoadElement is s[i] for an int i. In yaegi, the copy out of a slice costs more than the rest of most loops.
func LoadElement(result, s, index Var) Op {
	return func(fr *Frame) {
		elements, i := ref[slice](fr, s), *ref[int](fr, index)
		_ = (*ref[[]struct{}](fr, s))[i]
		result.move(fr.at(result), unsafe.Add(elements.data, uintptr(i)*result.size))
	}
}

// Address is &place.
func Address(result Var, p *Place) Op {
	return func(fr *Frame) { *ref[unsafe.Pointer](fr, result) = p.address(fr) }
}
