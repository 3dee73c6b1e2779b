package transform

import (
	"reflect"
	"slices"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// StopGrad is autodiff.StopGrad.
func StopGrad(x reflect.Value) reflect.Value {
	structure, leaves := tree.Flatten("StopGrad", "x", x)
	for i, v := range leaves {
		leaves[i] = v.StopGrad()
	}
	return structure.Build(leaves)
}

// Flatten is autodiff.Flatten.
func Flatten(x reflect.Value) (vector ir.Value, restore func(vector ir.Value) reflect.Value) {
	const op = "Flatten"
	structure, leaves := tree.Flatten(op, "x", x)
	ir.RequireOneDevice(op, leaves...)
	coordinates := side{structure.Leaves, inexact}
	vector = coordinates.join(leaves)
	want := vector.Type()
	isComplex := vector.IsComplex()
	return vector, func(vector ir.Value) reflect.Value {
		if !slices.Equal(vector.Shape(), want.Shape) {
			panic(fault.New("%s: x has %d numbers, so it cannot be restored from a tensor of shape %v",
				op, want.Size(), vector.Shape()))
		}
		if vector.IsComplex() && !isComplex {
			panic(fault.New("%s: x is real, so it cannot be restored from a tensor of %s", op, vector.DType()))
		}
		restored := coordinates.split(vector)
		for i, isTensor := range structure.Tensors() {
			switch {
			case !restored[i].Present():
				restored[i] = leaves[i]
			case !isTensor:
				restored[i] = restored[i].To(nil)
			}
		}
		return structure.Build(restored)
	}
}
