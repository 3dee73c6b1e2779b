package tensor

import (
	"gonum.org/v1/gonum/mat"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Float64 returns the only element of t. In a cell, it stays differentiable.
func (t Tensor) Float64() float64 {
	return trace.Float(notComplex("Float64", only("Float64", t.ir())).To(nil).As(array.Float64))
}

// Int returns the only element of t, cast as by As(Int64).
func (t Tensor) Int() int { return ints("Int", only("Int", t.ir()))[0] }

// Bool reports whether the only element of t is not zero, for an if or a for.
func (t Tensor) Bool() bool { return trace.Branch(only("Bool", t.ir()).As(array.Bool)) }

func only(op string, v ir.Value) ir.Value {
	if v.Size() != 1 {
		panic(fault.New("%s: the tensor has shape %v, not one element", op, v.Shape()).
			Advise("Pick an element with At or Index, or reduce the tensor, as with Sum or All."))
	}
	return v.Reshape()
}

func notComplex(op string, v ir.Value) ir.Value {
	if v.IsComplex() {
		panic(fault.New("%s: the tensor is %s", op, v.DType()).Advise("Take its Real, Imag or Abs, or use Complex128s."))
	}
	return v
}

// At returns the element at an index, which has a number for each axis. In a cell, it stays differentiable.
func (t Tensor) At(index ...int) float64 {
	if len(index) != t.Rank() {
		panic(fault.New("At: index %v does not have one number for each axis of shape %v", index, t.Shape()).
			Advise("Index gives a row."))
	}
	return trace.Float(block("At", notComplex("At", t.ir()), index).To(nil).As(array.Float64))
}

// Float64s returns a copy of the elements in row-major order. In a cell, they stay differentiable.
func (t Tensor) Float64s() []float64 { return floats("Float64s", t.ir()) }

func floats(op string, v ir.Value) []float64 {
	array.Reserve(v.Size(), 8)
	xs := make([]float64, v.Size())
	trace.Fill(xs, notComplex(op, v).To(nil).As(array.Float64))
	return xs
}

// Complex128s returns a copy of the elements in row-major order. In a cell, they stay differentiable.
func (t Tensor) Complex128s() []complex128 {
	v := t.ir().To(nil)
	if !host.Current().RunsCells() && !trace.MayDifferentiate(v) {
		v = v.Pin(ir.Mark{})
	}
	array.Reserve(v.Size(), 16)
	zs := make([]complex128, v.Size())
	trace.FillComplex(zs, v.As(array.Complex128))
	return zs
}

// Ints returns a copy of the elements in row-major order, cast as by As(Int64).
func (t Tensor) Ints() []int { return ints("Ints", t.ir()) }

func ints(op string, v ir.Value) []int {
	array.Reserve(v.Size(), 8)
	result := make([]int, v.Size())
	for i, n := range notComplex(op, v).As(array.Int64).Pin(ir.Mark{}).Array().Data.([]int64) {
		result[i] = int(n)
	}
	return result
}

// Dense returns a copy of a matrix for gonum, or of a vector as one column.
func (t Tensor) Dense() *mat.Dense {
	fault.Unless(t.Rank() == 1 || t.Rank() == 2, "Dense: shape %v is not a matrix or a vector", t.Shape())
	if t.Size() == 0 {
		return &mat.Dense{}
	}
	rows := t.Shape()[0]
	return mat.NewDense(rows, t.Size()/rows, floats("Dense", t.ir()))
}
