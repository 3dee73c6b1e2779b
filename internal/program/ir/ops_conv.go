package ir

import (
	"fmt"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/array/conv"
)

// A convolution ties three real arrays together: inputs, filters and outputs, as package conv describes them.
// Each operation gives one of those, in the shape of its Type, from the other two. So the adjoints of each are
// the other two operations. Step has the strides, and Start the pads.
var (
	OpConvInputs  = newOp()
	OpConvFilters = newOp()
	OpConv        = newOp()
)

func init() {
	for role, name := range []string{conv.Inputs: "convinputs", conv.Filters: "convfilters", conv.Outputs: "conv"} {
		role := conv.Role(role)
		define(convOp(role), Entry{
			Name: name, Go: Spelling{Name: "Conv"}, Arity: 2, Linear: InEach, JVP: multilinear,
			Device:     DeviceText{ByOthers: func(u *Use) Value { return convolutionOf(role, u).byProducts() }},
			Parameters: func(in *Instr) string { return fmt.Sprint("strides=", in.Params.Step, " pads=", in.Params.Start) },
			Shape:      func(in *Instr, x []Type) Type { return convShape(role, in, x) },
			Fill: func(u *Use, out *array.Array) {
				conv.Compute(out, role, convolutionOf(role, u).Geometry, u.X[0].Array(), u.X[1].Array())
			},
			Series: func(j *Jet) recurrence {
				return func(k int) Value {
					return j.convolveMatrices(k, 0, j.X[0], j.X[1], func(a, b Value) Value { return j.Apply(a, b) })
				}
			},
			Transpose: func(u *Use, i int, ct Value) Value {
				c := convolutionOf(role, u)
				c.arrays[role], c.role = ct, otherRoles(role)[i]
				return c.apply()
			},
			Batch: func(u *Use, batched []bool, rows int) Value { return convolutionOf(role, u).batch(batched, rows) },
		})
	}
}

func convOp(role conv.Role) Op { return []Op{OpConvInputs, OpConvFilters, OpConv}[role] }

func otherRoles(role conv.Role) []conv.Role {
	return slices.Delete([]conv.Role{conv.Inputs, conv.Filters, conv.Outputs}, int(role), int(role)+1)
}

// A convolution is one of the operations, with its operands by their roles.
type convolution struct {
	conv.Geometry
	role   conv.Role
	arrays [3]Value
}

func geometryOf(role conv.Role, in *Instr, a, b []int) conv.Geometry {
	shapes := slices.Insert([][]int{a, b}, int(role), in.Type.Shape)
	return conv.Geometry{
		Inputs: shapes[0], Filters: shapes[1], Outputs: shapes[2],
		Strides: in.Params.Step, Pads: in.Params.Start,
	}
}

func convolutionOf(role conv.Role, u *Use) convolution {
	c := convolution{Geometry: geometryOf(role, &u.Instr, u.X[0].Shape(), u.X[1].Shape()), role: role}
	for i, other := range otherRoles(role) {
		c.arrays[other] = u.X[i]
	}
	return c
}

func (c *convolution) shape(role conv.Role) *[]int {
	return []*[]int{&c.Inputs, &c.Filters, &c.Outputs}[role]
}

func (c convolution) apply() Value {
	others := otherRoles(c.role)
	in := Instr{Op: convOp(c.role), Type: Type{Shape: *c.shape(c.role)}, Params: &Params{Start: c.Pads, Step: c.Strides}}
	return in.Apply(c.arrays[others[0]], c.arrays[others[1]])
}

// convolved returns the shape of the outputs.
func convolved(x, w, strides, pads []int) []int {
	shape := []int{x[0], x[1], w[1]}
	for axis, stride := range strides {
		shape = append(shape, (x[3+axis]+2*pads[axis]-w[3+axis])/stride+1)
	}
	return shape
}

func convShape(role conv.Role, in *Instr, x []Type) Type {
	g := geometryOf(role, in, x[0].Shape, x[1].Shape)
	rank := 3 + len(g.Strides)
	ok := x[0].DType == x[1].DType && x[0].DType.Kind() == array.Real && len(g.Inputs) == rank && len(g.Filters) == rank &&
		g.Inputs[0] == g.Filters[0] && g.Inputs[2] == g.Filters[2] &&
		slices.Equal(g.Outputs, convolved(g.Inputs, g.Filters, g.Strides, g.Pads))
	in.require(ok, "%v and %v do not give shape %v", x[0], x[1], in.Type.Shape)
	return x[0].WithShape(in.Type.Shape...)
}

// Conv returns the outputs for inputs x and filters w, which have a leading axis of groups. It keeps its arguments.
func Conv(x, w Value, strides, pads []int) Value {
	c := convolution{role: conv.Outputs, arrays: [3]Value{x, w}}
	c.Geometry = conv.Geometry{Inputs: x.Shape(), Filters: w.Shape(), Strides: strides, Pads: pads}
	c.Outputs = convolved(c.Inputs, c.Filters, strides, pads)
	if x.DType().Kind() != array.Real {
		return c.byProducts()
	}
	return c.apply()
}

// batch joins the rows to an axis that the batched arrays have, and the other one lacks.
func (c convolution) batch(batched []bool, rows int) Value {
	axes := [3]int{0, 0, 0} // the groups
	for i, other := range otherRoles(c.role) {
		if !batched[i] {
			// Those are the channels out, the batch, and the channels in.
			axes = [3][3]int{conv.Inputs: {-1, 1, 2}, conv.Filters: {1, -1, 1}, conv.Outputs: {2, 2, -1}}[other]
		}
	}
	own := *c.shape(c.role)
	for role, axis := range axes {
		if axis < 0 {
			continue
		}
		shape := c.shape(conv.Role(role))
		*shape = slices.Clone((*shape)[len(*shape)-len(own):]) // without the rows
		(*shape)[axis] *= rows
		if conv.Role(role) != c.role {
			c.arrays[role] = c.arrays[role].MoveAxis(0, axis).Reshape(*shape...)
		}
	}
	axis := axes[c.role]
	return c.apply().Reshape(slices.Insert(slices.Clone(own), axis, rows)...).MoveAxis(axis, 0)
}

// byProducts does the same by slices and one product of matrices, in any dtype and on any device.
func (c convolution) byProducts() Value {
	groups, batch, in, out := c.Inputs[0], c.Inputs[1], c.Inputs[2], c.Filters[1]
	taps, columns := array.Count(c.Filters[3:]), batch*array.Count(c.Outputs[3:])
	// As a matrix, a window or the outputs have a row for each channel, and a column for each position in the batch.
	asMatrix := func(v Value, rows int) Value { return v.MoveAxis(1, 2).Reshape(groups, rows, columns) }
	fromMatrix := func(v Value, rows int) Value {
		return v.Reshape(slices.Concat([]int{groups, rows, batch}, c.Outputs[3:])...).MoveAxis(2, 1)
	}
	filters := func() Value {
		return c.arrays[conv.Filters].Reshape(groups, out, in, taps).T().Reshape(groups, out, taps*in)
	}
	padded := slices.Clone(c.Inputs)
	for axis, pad := range c.Pads {
		padded[3+axis] += 2 * pad
	}
	inner, ones := slices.Concat([]int{0, 0, 0}, c.Pads), slices.Repeat([]int{1}, len(padded))
	window, steps := slices.Concat(c.Inputs[:3], c.Outputs[3:]), slices.Concat(ones[:3], c.Strides)

	if c.role == conv.Inputs {
		patches, sum := product(filters(), true, asMatrix(c.arrays[conv.Outputs], out), false), Absent
		for tap := range taps {
			sum = Plus(sum, fromMatrix(patches.SliceAxis(1, tap*in, in, 1), in).Pad(padded, c.corner(tap), steps))
		}
		return sum.Slice(c.Inputs, inner, ones)
	}
	x, windows := c.arrays[conv.Inputs].Pad(padded, inner, ones), make([]Value, taps)
	for tap := range windows {
		windows[tap] = asMatrix(x.Slice(window, c.corner(tap), steps), in)
	}
	patches := Concat(1, windows...)
	if c.role == conv.Outputs {
		return fromMatrix(filters().MatMul(patches), out)
	}
	sums := product(asMatrix(c.arrays[conv.Outputs], out), false, patches, true)
	return sums.Reshape(groups, out, taps, in).T().Reshape(c.Filters...)
}

// corner returns where in the padded inputs a tap reads for the first output.
func (c convolution) corner(tap int) []int {
	at := make([]int, len(c.Filters))
	for axis := len(at) - 1; axis >= 3; axis-- {
		at[axis], tap = tap%c.Filters[axis], tap/c.Filters[axis]
	}
	return at
}
