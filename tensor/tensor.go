package tensor

import (
	"fmt"
	"io"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Tensor is an immutable array of numbers. The zero Tensor is the Float64 scalar 0.
type Tensor ir.Handle

func wrap(v ir.Value) Tensor { return Tensor(v.Handle()) }

func (t Tensor) ir() ir.Value { return ir.Handle(t).Value() }

// An Error is what this package and autodiff panic with on misuse.
type Error = fault.Error

// A DType is the type of a tensor's elements.
type DType uint8

// The dtypes.
const (
	Float64    = DType(array.Float64)
	Float32    = DType(array.Float32)
	Complex128 = DType(array.Complex128)
	Complex64  = DType(array.Complex64)
	Int64      = DType(array.Int64)
	Int32      = DType(array.Int32)
	Uint32     = DType(array.Uint32)
	Bool       = DType(array.Bool)
)

// String returns the name of the Go type, such as "float64".
func (d DType) String() string {
	if d > Bool {
		return fmt.Sprintf("DType(%d)", uint8(d))
	}
	return array.DType(d).String()
}

// Shape returns the length of each axis. A scalar has none.
func (t Tensor) Shape() []int { return append([]int{}, t.ir().Shape()...) }

// Rank returns the number of axes.
func (t Tensor) Rank() int { return t.ir().Rank() }

// Size returns the number of elements.
func (t Tensor) Size() int { return t.ir().Size() }

// DType returns the type of the elements.
func (t Tensor) DType() DType { return DType(t.ir().DType()) }

// As casts t to a dtype. A cast to integers truncates and saturates, and turns
// NaN into 0. One to Bool tests for non-zero, and one from complex to real keeps
// the real part.
func (t Tensor) As(dtype DType) Tensor {
	fault.Unless(dtype <= Bool, "As: there is no %s", dtype)
	return wrap(t.ir().As(array.DType(dtype)))
}

// A Device is where a tensor lives. The zero Device is the CPU, and gpu.Open
// gives the others. Two Devices are equal if they are the same one.
type Device backend.Handle

// String returns the name of the device, such as "cpu" or "cuda:0".
func (d Device) String() string { return ir.NameOf(backend.Handle(d).Device()) }

// Device returns where t lives.
func (t Tensor) Device() Device { return Device(backend.HandleOf(t.ir().Device())) }

// To returns t on a device. What is computed from it runs there and stays
// there. It panics if the device lacks t's dtype or the memory for it.
func (t Tensor) To(device Device) Tensor { return wrap(t.ir().To(backend.Handle(device).Device())) }

// String writes t as fmt writes nested slices. It leaves out the middle of a
// tensor of more than 1000 elements.
func (t Tensor) String() string { return t.ir().Peek().Text("%v") }

// Format applies a verb, such as %.3f, to each element.
func (t Tensor) Format(f fmt.State, verb rune) {
	var text string
	if verb == 's' || verb == 'q' {
		text = fmt.Sprintf(fmt.FormatString(f, verb), t.String())
	} else {
		text = t.ir().Peek().Text(fmt.FormatString(f, verb))
	}
	_, _ = io.WriteString(f, text) // fmt keeps the error for its caller
}

// axisOf returns an axis of a rank, counted from the start.
func axisOf(op string, axis int, shape []int) int {
	if axis < -len(shape) || axis >= len(shape) {
		panic(fault.New("%s: axis %d is out of range for shape %v", op, axis, shape))
	}
	return (axis + len(shape)) % len(shape)
}

// axesOf is axisOf for axes that must all differ.
func axesOf(op string, axes, shape []int) []int {
	counted := make([]int, len(axes))
	for i, axis := range axes {
		counted[i] = axisOf(op, axis, shape)
		if slices.Contains(counted[:i], counted[i]) {
			panic(fault.New("%s: %v names axis %d of shape %v twice", op, axes, counted[i], shape))
		}
	}
	return counted
}

// otherAxes returns the axes of a rank that are in none of the lists.
func otherAxes(rank int, lists ...[]int) []int {
	taken := slices.Concat(lists...)
	return slices.DeleteFunc(ir.Axes(rank), func(axis int) bool { return slices.Contains(taken, axis) })
}

// shapeOf returns a copy of a shape that has no negative length.
func shapeOf(op string, shape []int) []int {
	if slices.ContainsFunc(shape, func(n int) bool { return n < 0 }) {
		panic(fault.New("%s: shape %v has a negative length", op, shape))
	}
	return slices.Clone(shape)
}
