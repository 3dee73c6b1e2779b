package piece

import (
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Vector returns the elements of some values as one Float64 vector on the host.
// A complex value gives its real parts, and then its imaginary ones.
func Vector(values []ir.Value) ir.Value {
	var parts []ir.Value
	scalars := true
	add := func(v ir.Value) {
		parts = append(parts, v.As(array.Float64))
		scalars = scalars && v.Rank() == 0
	}
	for _, v := range values {
		switch v = v.To(nil); {
		case v.Size() == 0:
		case v.IsComplex():
			add(v.Real())
			add(ir.Apply(ir.OpImag, v))
		default:
			add(v)
		}
	}
	if len(parts) == 0 {
		return ir.Zeros(ir.Type{Shape: []int{0}})
	}
	if scalars {
		return ir.Assemble([]int{len(parts)}, ir.Axes(len(parts)), parts)
	}
	for i, v := range parts {
		parts[i] = v.Reshape(v.Size())
	}
	return ir.Concat(0, parts...)
}

// Length returns how many elements of a Vector a value of a type takes.
func Length(t ir.Type) int {
	if t.DType.Kind() == array.Complex {
		return 2 * t.Size()
	}
	return t.Size()
}

// Parts undoes Vector.
func Parts(v ir.Value, types []ir.Type) []ir.Value {
	parts, start := make([]ir.Value, len(types)), 0
	for i, t := range types {
		parts[i] = Part(v, start, t)
		start += Length(t)
	}
	return parts
}

// Part returns the value of a type that starts at some element of a Vector.
func Part(v ir.Value, start int, t ir.Type) ir.Value {
	from := func(start int) ir.Value {
		if t.Rank() == 0 {
			return v.Block(start, nil).As(t.DType)
		}
		return v.SliceAxis(0, start, t.Size(), 1).Reshape(t.Shape...).As(t.DType)
	}
	if t.DType.Kind() == array.Complex {
		return from(start).Add(from(start + t.Size()).Mul(ir.ImaginaryUnit(t.DType)))
	}
	return from(start)
}
