package tree

import (
	"reflect"
	"slices"
)

// A long slice of records that hold only float64s, such as a []r3.Vec, is one leaf, as a slice of float64s is.
// With a leaf for each field, taking it apart would cost a thousand times what a loop over it does.

// leastInRows is the number of float64s from which that is so. Below it, reports can name each field.
const leastInRows = 1024

// classOfValue is classOf, but for such a slice.
func classOfValue(v reflect.Value) class {
	c := classOf(v.Type())
	if c == list && v.Kind() == reflect.Slice && floatCount(v) >= leastInRows && holdsOnlyFloats(v.Type().Elem()) {
		return vector
	}
	return c
}

// floatCount is how many float64s would fill a slice or an array.
func floatCount(v reflect.Value) int { return v.Len() * int(v.Type().Elem().Size()) / 8 }

func holdsOnlyFloats(t reflect.Type) bool {
	switch class := classOf(t); {
	case class == record:
		for field := range t.Fields() {
			if !holdsOnlyFloats(field.Type) {
				return false
			}
		}
		return true
	case t.Kind() == reflect.Array:
		return t.Len() > 0 && holdsOnlyFloats(t.Elem())
	default:
		return class == scalar
	}
}

// vectorShape returns the shape of a leaf of the class vector. It is the one that Tree.Shape would give its parts.
func vectorShape(v reflect.Value) []int {
	shape := []int{v.Len()}
	element := v.Type().Elem()
	for ; element.Kind() == reflect.Array; element = element.Elem() {
		shape = append(shape, element.Len())
	}
	if element.Kind() == reflect.Struct {
		shape = append(shape, int(element.Size())/8)
	}
	return slices.Clip(shape)
}
