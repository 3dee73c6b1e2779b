package tree

import (
	"reflect"

	"gonum.org/v1/gonum/mat"

	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// isMatrix reports whether t is one of gonum's types in which every element is a number of its own.
func isMatrix(t reflect.Type) bool {
	return t == reflect.TypeFor[mat.Dense]() || t == reflect.TypeFor[mat.VecDense]()
}

// matrixData returns the memory of an addressable matrix, with the gaps that a view has.
func matrixData(v reflect.Value) []float64 {
	if m, is := v.Addr().Interface().(*mat.Dense); is {
		return m.RawMatrix().Data
	}
	return v.Addr().Interface().(*mat.VecDense).RawVector().Data
}

// fillMatrix sets a zero matrix to a leaf.
func fillMatrix(v reflect.Value, leaf ir.Value) {
	if leaf.Size() == 0 {
		return
	}
	data := makeFloats(leaf.Size())
	trace.Fill(data, leaf)
	if shape := leaf.Shape(); len(shape) == 2 {
		v.Set(reflect.ValueOf(mat.NewDense(shape[0], shape[1], data)).Elem())
	} else {
		v.Set(reflect.ValueOf(mat.NewVecDense(shape[0], data)).Elem())
	}
}
