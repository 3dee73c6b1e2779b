// Package vm runs lowered cell code. yaegi does the arithmetic, the loads and
// stores and the branches; this package gives it frames and goroutines, and does
// what yaegi gets wrong or cannot do: calls, panics, interfaces, maps, channels,
// and all that concerns traced values.
package vm

import (
	"reflect"
	"unsafe"

	"github.com/nabla-go/nabla/interp/internal/rtype"
)

// A Layout is how a value lies in memory.
type Layout struct {
	// Shape has the value's size, pointers and equality, and no names, methods
	// or cycles. It is all that yaegi sees of a type.
	Shape  reflect.Type
	size   uintptr
	class  moveClass
	floats bool // a float64 lies in the value itself
}

type moveClass uint8

const (
	moveTyped moveClass = iota
	moveBytes
	moveWord
	movePointer
	moveSlice
)

// NewLayout returns the layout of values of the given shape.
func NewLayout(shape reflect.Type) *Layout {
	l := &Layout{Shape: shape, size: shape.Size(), floats: hasInlineFloat(shape)}
	switch pointers := rtype.HasPointers(shape); {
	case !pointers && l.size == 8 && shape.Align() == 8:
		l.class = moveWord
	case !pointers:
		l.class = moveBytes
	case l.size == 8:
		l.class = movePointer
	case shape.Kind() == reflect.Slice:
		l.class = moveSlice
	}
	return l
}

// Size is the number of bytes in a value.
func (l *Layout) Size() uintptr { return l.size }

// HasFloats reports whether a value may itself hold a traced float64.
func (l *Layout) HasFloats() bool { return l.floats }

func (l *Layout) move(dst, src unsafe.Pointer) {
	switch l.class {
	case moveWord:
		*(*uint64)(dst) = *(*uint64)(src)
	case movePointer:
		*(*unsafe.Pointer)(dst) = *(*unsafe.Pointer)(src)
	case moveSlice:
		*(*[]byte)(dst) = *(*[]byte)(src)
	case moveBytes:
		copy(bytesAt(dst, l.size), bytesAt(src, l.size))
	default:
		rtype.At(l.Shape, dst).Set(rtype.At(l.Shape, src))
	}
}

func (l *Layout) clear(p unsafe.Pointer) { rtype.At(l.Shape, p).SetZero() }

func (l *Layout) allocate() unsafe.Pointer { return reflect.New(l.Shape).UnsafePointer() }

func bytesAt(p unsafe.Pointer, n uintptr) []byte { return unsafe.Slice((*byte)(p), n) }

func addressOf(v reflect.Value) unsafe.Pointer { return unsafe.Pointer(v.UnsafeAddr()) }

func hasInlineFloat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Float64, reflect.Complex128:
		return true
	case reflect.Array:
		return t.Len() > 0 && hasInlineFloat(t.Elem())
	case reflect.Struct:
		for _, f := range factsOf(t).fields {
			if hasInlineFloat(f.typ) {
				return true
			}
		}
	}
	return false
}

// A Var is a variable in a block of memory, usually a frame's.
type Var struct {
	Offset uintptr
	*Layout
}

// A Block lays out variables as the fields of a struct.
type Block struct {
	shapes []reflect.Type
	size   uintptr
}

// Add makes room for a variable.
func (b *Block) Add(l *Layout) Var {
	align := uintptr(l.Shape.Align())
	v := Var{(b.size + align - 1) / align * align, l}
	b.size = v.Offset + l.size
	b.shapes = append(b.shapes, l.Shape)
	return v
}

// Layout returns the layout of the whole block.
func (b *Block) Layout() *Layout { return NewLayout(StructShape(b.shapes)) }

// Size is the number of bytes in the block so far.
func (b *Block) Size() uintptr { return b.size }

func (fr *Frame) at(v Var) unsafe.Pointer { return unsafe.Add(fr.vars, v.Offset) }

// ref returns the variable v, which is laid out as a T.
func ref[T any](fr *Frame, v Var) *T { return (*T)(unsafe.Add(fr.vars, v.Offset)) }

// value returns the variable v as a t.
func (fr *Frame) value(v Var, t reflect.Type) reflect.Value { return rtype.At(t, fr.at(v)) }

// set stores x, of any type with v's layout, in v.
func (fr *Frame) set(v Var, x reflect.Value) { rtype.At(x.Type(), fr.at(v)).Set(x) }

// Clear zeroes v.
func Clear(v Var) Op { return func(fr *Frame) { v.clear(fr.at(v)) } }

// viewAs returns v as a t, which has the same layout. The two differ where a
// func value is older than a descriptor in its signature, or was converted.
func viewAs(t reflect.Type, v reflect.Value) reflect.Value {
	if v.Type() == t {
		return v
	}
	return rtype.At(t, addressOf(addressable(v)))
}
