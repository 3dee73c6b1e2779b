package tensor

import (
	"reflect"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// isNumber reports whether v is a Go number or truth value, which takes its dtype from the tensors beside it.
func isNumber(v any) bool {
	_, is := tree.DTypeOf(reflect.ValueOf(v).Kind())
	return is
}

// combine returns the dtype in which some operands meet.
func combine(operands []any, values []ir.Value) array.DType {
	ofTensors, ofNumbers, tensors := array.Bool, array.Bool, false
	for i, v := range values {
		if isNumber(operands[i]) {
			ofNumbers = array.Promote(ofNumbers, v.DType())
		} else {
			ofTensors, tensors = array.Promote(ofTensors, v.DType()), true
		}
	}
	switch kind := ofNumbers.Kind(); {
	case !tensors:
		return ofNumbers
	case kind <= ofTensors.Kind():
		return ofTensors
	case kind == array.Integer:
		return array.Int64
	case kind == array.Real:
		return array.Float64
	case ofTensors == array.Float32:
		return array.Complex64
	}
	return array.Complex128
}

// operandsOf returns the operands of an elementwise operation in one dtype that it is defined on.
func operandsOf(name string, op ir.Op, operands ...any) []ir.Value {
	values := make([]ir.Value, len(operands))
	for i, operand := range operands {
		values[i] = valueOf(name, operand)
	}
	requireBroadcast(name, values...)
	e, dtype := op.Entry(), combine(operands, values)
	if dtype == array.Bool && !e.Accepts(dtype) {
		dtype = array.Int64
	}
	if dtype.Kind() == array.Integer && !e.Accepts(dtype) {
		dtype = array.Float64
	}
	if !e.Accepts(dtype) {
		panic(fault.New("%s is not defined on %s", name, dtype).Advise("Take the tensor's Real, Imag or Abs first."))
	}
	for i, v := range values {
		if isNumber(operands[i]) && dtype.Kind() == array.Integer && v.As(dtype).As(v.DType()).Equal(v).Number() == 0 {
			if !e.Flat {
				panic(fault.New("%s: %v does not fit in %s", name, operands[i], dtype).Advise("Widen the tensor with As(tensor.Int64)."))
			}
			dtype = array.Int64 // a comparison has an answer all the same
		}
	}
	for i, v := range values {
		values[i] = v.As(dtype)
	}
	return values
}

func requireBroadcast(name string, values ...ir.Value) {
	ir.RequireOneDevice(name, values...)
	for i, a := range values {
		for _, b := range values[i+1:] {
			if _, ok := array.BroadcastShape(a.Shape(), b.Shape()); !ok {
				panic(fault.New("%s: shapes %v and %v do not broadcast", name, a.Shape(), b.Shape()).
					Advise("Counted from the last axis, the lengths must be equal, or one of them 1."))
			}
		}
	}
}

func elementwise(name string, op ir.Op, operands ...any) Tensor {
	return wrap(ir.Apply(op, operandsOf(name, op, operands...)...))
}

// counted turns truth values into the integers 0 and 1.
func counted(v ir.Value) ir.Value {
	if v.DType() == array.Bool {
		return v.As(array.Int64)
	}
	return v
}

// inexact turns integers and truth values into Float64.
func inexact(v ir.Value) ir.Value {
	if v.DType().Inexact() {
		return v
	}
	return v.As(array.Float64)
}
