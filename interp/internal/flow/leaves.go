package flow

import (
	"reflect"

	"github.com/nabla-go/nabla/internal/machine/mir"
)

// A Leaf is one number or pointer within a value.
type Leaf struct {
	Offset int
	Type   mir.Cell
}

// MaxLeaves is the size of the largest value that is taken apart. A larger one stays in a frame of the vm.
const MaxLeaves = 96

// CellOfKind has the kinds that are one leaf.
var CellOfKind = map[reflect.Kind]mir.Cell{
	reflect.Bool: mir.Uint8, reflect.Int8: mir.Int8, reflect.Uint8: mir.Uint8, reflect.Int16: mir.Int16,
	reflect.Uint16: mir.Uint16, reflect.Int32: mir.Int32, reflect.Uint32: mir.Uint32, reflect.Int: mir.Int64,
	reflect.Int64: mir.Int64, reflect.Uint: mir.Int64, reflect.Uint64: mir.Int64, reflect.Uintptr: mir.Int64,
	reflect.Float32: mir.Float32, reflect.Float64: mir.Float64,
	reflect.Pointer: mir.Address, reflect.UnsafePointer: mir.Address, reflect.Map: mir.Address,
	reflect.Chan: mir.Address, reflect.Func: mir.Address,
}

var cellsOfKind = map[reflect.Kind][]mir.Cell{
	reflect.String:     {mir.Address, mir.Int64},
	reflect.Slice:      {mir.Address, mir.Int64, mir.Int64},
	reflect.Interface:  {mir.Address, mir.Address},
	reflect.Complex64:  {mir.Float32, mir.Float32},
	reflect.Complex128: {mir.Float64, mir.Float64},
}

// LeavesOf returns the leaves of a shape. It stops soon after MaxLeaves.
func LeavesOf(shape reflect.Type) []Leaf { return appendLeaves(nil, shape, 0) }

func appendLeaves(list []Leaf, shape reflect.Type, offset int) []Leaf {
	switch kind := shape.Kind(); {
	case shape.Size() == 0:
	case kind == reflect.Array:
		for i := 0; i < shape.Len() && len(list) <= MaxLeaves; i++ {
			list = appendLeaves(list, shape.Elem(), offset+i*int(shape.Elem().Size()))
		}
	case kind == reflect.Struct:
		for field := range shape.Fields() {
			list = appendLeaves(list, field.Type, offset+int(field.Offset))
		}
	case cellsOfKind[kind] != nil:
		for i, cell := range cellsOfKind[kind] {
			list = append(list, Leaf{offset + i*cell.Size(), cell})
		}
	default:
		list = append(list, Leaf{offset, CellOfKind[kind]})
	}
	return list
}
