package tree

import (
	"math"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// maxDepth stops the descent into a slice that holds itself.
const maxDepth = 64

// Literal returns a copy of a number, nested slices or arrays, a gonum matrix
// or a tensor as one value. Its errors start with the name of the operation.
func Literal(op string, v any) ir.Value { return literal(op, reflect.ValueOf(v), 0) }

func literal(op string, v reflect.Value, depth int) ir.Value {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	fault.Unless(v.IsValid() && (v.Kind() != reflect.Pointer || !v.IsNil()), "%s: nil is not a tensor", op)
	fault.Unless(depth <= maxDepth, "%s: the slices are nested more than %d deep", op, maxDepth)
	if IsTensor(v.Type()) {
		return TensorValue(v)
	}
	if m, ok := fromGonum(v.Interface()); ok {
		return m
	}
	element, rank := v.Type(), 0
	for ; isList(element) && rank <= maxDepth; rank++ {
		element = element.Elem()
	}
	if dtype, ok := DTypeOf(element.Kind()); ok {
		return numbers(op, addressable(v), ir.Type{DType: dtype, Shape: firstLengths(v, rank)})
	}
	if !isList(v.Type()) {
		panic(fault.New("%s: a %s is not a tensor", op, v.Type()).
			Advise("Give a number, nested slices or arrays of numbers, a gonum matrix or a Tensor."))
	}
	if v.Len() == 0 {
		return ir.Zeros(ir.Type{Shape: []int{0}})
	}
	parts := make([]ir.Value, v.Len())
	for i := range parts {
		parts[i] = literal(op, v.Index(i), depth+1)
		if !slices.Equal(parts[i].Shape(), parts[0].Shape()) {
			panic(fault.New("%s: element %d has shape %v, but element 0 has shape %v", op, i, parts[i].Shape(), parts[0].Shape()))
		}
	}
	ir.RequireOneDevice(op, parts...)
	return ir.Stack(Promoted(parts))
}

// Promoted casts values, in place, to the dtype in which they combine.
func Promoted(values []ir.Value) []ir.Value {
	dtype := array.Bool
	for _, v := range values {
		dtype = array.Promote(dtype, v.DType())
	}
	for i, v := range values {
		values[i] = v.As(dtype)
	}
	return values
}

func isList(t reflect.Type) bool { return t.Kind() == reflect.Slice || t.Kind() == reflect.Array }

// DTypeOf returns the dtype that holds a kind of Go number or truth value.
func DTypeOf(kind reflect.Kind) (array.DType, bool) {
	switch kind {
	case reflect.Float64:
		return array.Float64, true
	case reflect.Float32:
		return array.Float32, true
	case reflect.Complex128:
		return array.Complex128, true
	case reflect.Complex64:
		return array.Complex64, true
	case reflect.Int32:
		return array.Int32, true
	case reflect.Uint32:
		return array.Uint32, true
	case reflect.Bool:
		return array.Bool, true
	}
	return array.Int64, kind >= reflect.Int && kind <= reflect.Uintptr
}

// firstLengths returns the lengths of v, v[0], v[0][0] and so on.
func firstLengths(v reflect.Value, rank int) []int {
	shape := make([]int, rank)
	for k, t := 0, v.Type(); k < rank; k, t = k+1, t.Elem() {
		if shape[k] = v.Len(); shape[k] > 0 {
			v = v.Index(0)
		} else {
			v = reflect.Zero(t.Elem())
		}
	}
	return shape
}

func numbers(op string, v reflect.Value, t ir.Type) ir.Value {
	out := array.New(t)
	r := numberReader{op: op, shape: t.Shape, data: out.Data}
	r.read(v)
	if floats, ok := out.Data.([]float64); ok {
		return trace.Gather(floats, t.Shape...)
	}
	if zs, ok := out.Data.([]complex128); ok {
		return trace.GatherComplex(zs, t.Shape...)
	}
	return ir.FromArray(out)
}

type numberReader struct {
	op    string
	shape []int
	path  []int
	data  any
	next  int
}

func (r *numberReader) read(v reflect.Value) {
	depth := len(r.path)
	if depth == len(r.shape) {
		r.number(v)
		return
	}
	if v.Len() != r.shape[depth] {
		panic(fault.New("%s: the row at %v has length %d, but the first has length %d", r.op, r.path, v.Len(), r.shape[depth]))
	}
	if v.Type().Elem().Kind() == reflect.Float64 {
		r.next += copy(r.data.([]float64)[r.next:], floatsOf(v))
		return
	}
	r.path = append(r.path, 0)
	for i := range v.Len() {
		ir.Pace(i)
		r.path[depth] = i
		r.read(v.Index(i))
	}
	r.path = r.path[:depth]
}

func (r *numberReader) number(v reflect.Value) {
	switch data := r.data.(type) {
	case []float64:
		data[r.next] = v.Float()
	case []float32:
		data[r.next] = float32(v.Float())
	case []complex128:
		data[r.next] = v.Complex()
	case []complex64:
		data[r.next] = complex64(v.Complex())
	case []int32:
		data[r.next] = int32(v.Int())
	case []uint32:
		data[r.next] = uint32(v.Uint())
	case []uint8:
		if v.Bool() {
			data[r.next] = 1
		}
	case []int64:
		switch {
		case v.CanInt():
			data[r.next] = v.Int()
		case v.Uint() > math.MaxInt64:
			panic(fault.New("%s: %d does not fit in an int64", r.op, v.Uint()))
		default:
			data[r.next] = int64(v.Uint())
		}
	}
	r.next++
}

func fromGonum(v any) (ir.Value, bool) {
	switch m := v.(type) {
	case mat.Matrix:
		rows, cols := m.Dims()
		shape := []int{rows, cols}
		if _, isVector := m.(mat.Vector); isVector && cols <= 1 {
			shape = shape[:1]
		}
		return trace.Gather(elements(array.Float64, rows, cols, m.At), shape...), true
	case mat.CMatrix:
		rows, cols := m.Dims()
		return trace.GatherComplex(elements(array.Complex128, rows, cols, m.At), rows, cols), true
	}
	return ir.Value{}, false
}

func elements[T any](dtype array.DType, rows, cols int, at func(i, j int) T) []T {
	data := array.New(ir.Type{DType: dtype, Shape: []int{rows, cols}}).Data.([]T)
	for i := range data {
		ir.Pace(i)
		data[i] = at(i/cols, i%cols)
	}
	return data
}
