package ir

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
)

var (
	OpReshape = newOp()
	// OpBroadcast stretches to the shape of Type by NumPy's rule.
	OpBroadcast = newOp()
	// OpTranspose makes its axis k out of the operand's axis Axes[k].
	OpTranspose = newOp()
	// OpSlice takes the elements at Start + i·Step, for each index i in the shape of Type.
	OpSlice = newOp()
	// OpPad puts element i at Start + i·Step, among zeros in the shape of Type.
	OpPad = newOp()
	// OpConcat joins along Axes[0]. Start says where along it each operand begins.
	OpConcat = newOp()
	// OpAssemble makes operand i the Start[i]-th block among zeros in the shape of Type.
	OpAssemble = newOp()
)

func init() {
	defineRearranging()
	defineSlicing()
	defineBlocks()
}

func defineRearranging() {
	define(OpReshape, Entry{
		Name: "reshape", Arity: 1, JVP: linearInFirst, Moves: true,
		Device: planned,
		Shape: func(in *Instr, x []Type) Type {
			in.require(in.Type.Size() == x[0].Size(), "shape %v does not have the %d elements of %v", in.Type.Shape, x[0].Size(), x[0].Shape)
			return x[0].WithShape(in.Type.Shape...)
		},
		Eval:      func(u *Use) *array.Array { return u.X[0].Array().Reshape(u.Type.Shape...) },
		Transpose: func(u *Use, _ int, ct Value) Value { return ct.Reshape(u.X[0].Shape()...) },
		Batch:     func(u *Use, _ []bool, rows int) Value { return u.X[0].Reshape(prepend(rows, u.Type.Shape)...) },
	})
	define(OpBroadcast, Entry{
		Name: "broadcast", Arity: 1, JVP: linearInFirst, Moves: true,
		Device: planned,
		Shape: func(in *Instr, x []Type) Type {
			shape, ok := array.BroadcastShape(in.Type.Shape, x[0].Shape)
			in.require(ok && slices.Equal(shape, in.Type.Shape), "shape %v does not stretch to %v", x[0].Shape, in.Type.Shape)
			return x[0].WithShape(shape...)
		},
		Eval:      func(u *Use) *array.Array { return array.Broadcast(u.X[0].Array(), u.Type.Shape) },
		Transpose: func(u *Use, _ int, ct Value) Value { return ct.SumTo(u.X[0].Shape()) },
		Batch: func(u *Use, _ []bool, rows int) Value {
			return u.X[0].Expand(1, u.Type.Rank()+1-u.X[0].Rank()).Broadcast(prepend(rows, u.Type.Shape)...)
		},
	})
	define(OpTranspose, Entry{
		Name: "transpose", Arity: 1, JVP: linearInFirst, Moves: true,
		Device: planned,
		Shape: func(in *Instr, x []Type) Type {
			perm := in.Params.Axes
			in.require(slices.Equal(slices.Sorted(slices.Values(perm)), Axes(x[0].Rank())), "%v is no order of the axes of %v", perm, x[0].Shape)
			return x[0].WithShape(array.Permute(x[0].Shape, perm)...)
		},
		Eval:      func(u *Use) *array.Array { return array.Transpose(u.X[0].Array(), u.Params.Axes) },
		Transpose: func(u *Use, _ int, ct Value) Value { return ct.Transpose(Inverse(u.Params.Axes)...) },
		Batch:     func(u *Use, _ []bool, _ int) Value { return u.X[0].Transpose(prepend(0, shifted(u.Params.Axes))...) },
	})
}

func defineSlicing() {
	checkWindow := func(in *Instr, whole, part []int) {
		p := in.Params
		ok := len(part) == len(whole) && len(p.Start) == len(whole) && len(p.Step) == len(whole)
		for k := 0; ok && k < len(whole); k++ {
			last := p.Start[k] + (part[k]-1)*p.Step[k]
			ok = part[k] == 0 || (p.Step[k] != 0 && min(p.Start[k], last) >= 0 && max(p.Start[k], last) < whole[k])
		}
		in.require(ok, "%v elements from %v in steps of %v do not lie in shape %v", part, p.Start, p.Step, whole)
	}
	batchWindow := func(u *Use, _ []bool, rows int) Value {
		return u.X[0].window(u.Op, prepend(rows, u.Type.Shape), prepend(0, u.Params.Start), prepend(1, u.Params.Step))
	}
	opposite := func(op Op) func(*Use, int, Value) Value {
		return func(u *Use, _ int, ct Value) Value {
			return ct.window(op, u.X[0].Shape(), u.Params.Start, u.Params.Step)
		}
	}
	define(OpSlice, Entry{
		Name: "slice", Arity: 1, Moves: true, JVP: linearInFirst, Transpose: opposite(OpPad), Batch: batchWindow,
		Device: planned,
		Shape: func(in *Instr, x []Type) Type {
			checkWindow(in, x[0].Shape, in.Type.Shape)
			return x[0].WithShape(in.Type.Shape...)
		},
		Eval: func(u *Use) *array.Array {
			return array.Slice(u.X[0].Array(), u.Type.Shape, u.Params.Start, u.Params.Step)
		},
	})
	define(OpPad, Entry{
		Name: "pad", Arity: 1, Moves: true, JVP: linearInFirst, Transpose: opposite(OpSlice), Batch: batchWindow,
		Device: planned,
		Shape: func(in *Instr, x []Type) Type {
			checkWindow(in, in.Type.Shape, x[0].Shape)
			return x[0].WithShape(in.Type.Shape...)
		},
		Eval: func(u *Use) *array.Array {
			return array.Pad(u.X[0].Array(), u.Type.Shape, u.Params.Start, u.Params.Step)
		},
	})
	define(OpConcat, Entry{
		Name: "concat", Arity: -1, Linear: InAll, Moves: true, Shape: concatShape,
		Device: planned,
		Eval:   func(u *Use) *array.Array { return array.Concat(u.Type, u.Params.Axes[0], arraysOf(u.X)) },
		JVP: func(u *Use, dx []Value) Value {
			parts := slices.Clone(dx)
			for i, part := range parts {
				if !part.Present() {
					parts[i] = u.X[i].ZerosLike()
				}
			}
			return u.With(parts...)
		},
		Transpose: func(u *Use, i int, ct Value) Value {
			axis := u.Params.Axes[0]
			return ct.SliceAxis(axis, u.Params.Start[i], u.X[i].Shape()[axis], 1)
		},
		Batch: func(u *Use, batched []bool, rows int) Value {
			return Concat(u.Params.Axes[0]+1, u.allBatched(batched, rows)...)
		},
	})
}

func concatShape(in *Instr, x []Type) Type {
	axis, shape := in.Params.Axes[0], slices.Clone(x[0].Shape)
	shape[axis] = 0
	for _, t := range x {
		ok := t.DType == x[0].DType && t.Rank() == len(shape) &&
			slices.Equal(t.Shape[:axis], shape[:axis]) && slices.Equal(t.Shape[axis+1:], shape[axis+1:])
		in.require(ok, "%v and %v cannot be joined along axis %d", x[0], t, axis)
		shape[axis] += t.Shape[axis]
	}
	return x[0].WithShape(shape...)
}

// defineBlocks defines how loops take an array apart and put one together. A
// transposition gathers the cotangents of all blocks into one Assemble, so n
// blocks cost n and not n².
func defineBlocks() {
	// Block takes the N-th run of elements that is as long as the shape of Type.
	define(OpBlock, Entry{
		Name: "index", Arity: 1, JVP: linearInFirst,
		Device: planned,
		Shape: func(in *Instr, x []Type) Type {
			if in.N < 0 || (in.N+1)*in.Type.Size() > x[0].Size() {
				in.require(false, "%v has no block %d of shape %v", x[0], in.N, in.Type.Shape)
			}
			return x[0].WithShape(in.Type.Shape...)
		},
		Eval:      func(u *Use) *array.Array { return u.X[0].Array().Block(u.N, u.Type.Shape) },
		Transpose: func(u *Use, _ int, ct Value) Value { return Assemble(u.X[0].Shape(), []int{u.N}, []Value{ct}) },
		Batch: func(u *Use, _ []bool, rows int) Value {
			size, shape := u.Type.Size(), prepend(rows, u.Type.Shape)
			if size*rows == 0 {
				return Zeros(u.Type.WithShape(shape...))
			}
			return u.X[0].Reshape(rows, u.X[0].Size()/(rows*size), size).Transpose(1, 0, 2).Block(u.N, shape)
		},
	})
	define(OpAssemble, Entry{
		Name: "stack", Arity: -1, Linear: InAll, Moves: true,
		Device: planned,
		Shape: func(in *Instr, x []Type) Type {
			for i, t := range x {
				if !t.Equal(x[0]) || (in.Params.Start[i]+1)*t.Size() > in.Type.Size() {
					in.require(false, "%v and %v are not blocks of shape %v", x[0], t, in.Type.Shape)
				}
			}
			return x[0].WithShape(in.Type.Shape...)
		},
		Eval: evalAssemble,
		JVP: func(u *Use, dx []Value) Value {
			var at []int
			var parts []Value
			for i, part := range dx {
				if part.Present() {
					at, parts = append(at, u.Params.Start[i]), append(parts, part)
				}
			}
			return Assemble(u.Type.Shape, at, parts)
		},
		Transpose: func(u *Use, i int, ct Value) Value { return ct.Block(u.Params.Start[i], u.X[i].Shape()) },
		Batch: func(u *Use, batched []bool, rows int) Value {
			x, shape := u.allBatched(batched, rows), prepend(rows, u.Type.Shape)
			if x[0].Size() == 0 {
				return Zeros(u.Type.WithShape(shape...))
			}
			size := x[0].Size() / rows
			return Assemble([]int{u.Type.Size() / size, rows, size}, u.Params.Start, x).Transpose(1, 0, 2).Reshape(shape...)
		},
	})
}

func evalAssemble(u *Use) *array.Array {
	out := array.New(u.Type)
	numbers, isFloat := out.Data.([]float64)
	for i, part := range u.X {
		if isFloat && part.boxed == nil {
			numbers[u.Params.Start[i]] = part.num
		} else {
			out.SetBlock(u.Params.Start[i], part.Array())
		}
	}
	return out
}

// Axes returns 0, 1, …, n-1.
func Axes(n int) []int {
	axes := make([]int, n)
	for i := range axes {
		axes[i] = i
	}
	return axes
}

// Inverse returns the permutation that undoes perm.
func Inverse(perm []int) []int {
	inverse := make([]int, len(perm))
	for k, p := range perm {
		inverse[p] = k
	}
	return inverse
}

func (v Value) toShape(op Op, shape []int) Value {
	if slices.Equal(v.Shape(), shape) {
		return v
	}
	return Instr{Op: op, Type: Type{Shape: slices.Clone(shape)}}.Apply(v)
}

// Reshape returns v's elements under another shape.
func (v Value) Reshape(shape ...int) Value { return v.toShape(OpReshape, shape) }

// Broadcast stretches v to a shape.
func (v Value) Broadcast(shape ...int) Value { return v.toShape(OpBroadcast, shape) }

// Expand inserts some axes of length 1 before an axis.
func (v Value) Expand(axis, count int) Value {
	return v.Reshape(slices.Concat(v.Shape()[:axis], slices.Repeat([]int{1}, count), v.Shape()[axis:])...)
}

// ZerosLike returns zeros of v's type. For a symbolic v they take no room in the program.
func (v Value) ZerosLike() Value {
	zero := Float(0).As(v.DType()).To(v.Device())
	if v.symbolic() {
		zero = v.on.builder.Value(v.on.builder.Lift(zero))
	}
	return zero.Broadcast(v.Shape()...)
}

// Transpose returns the value whose axis k is axis perm[k] of v.
func (v Value) Transpose(perm ...int) Value {
	if slices.Equal(perm, Axes(v.Rank())) {
		return v
	}
	return Instr{Op: OpTranspose, Params: &Params{Axes: slices.Clone(perm)}}.Apply(v)
}

// MoveAxis moves one axis to another position.
func (v Value) MoveAxis(from, to int) Value {
	return v.Transpose(slices.Insert(slices.Delete(Axes(v.Rank()), from, from+1), to, from)...)
}

func (v Value) window(op Op, shape, start, step []int) Value {
	return Instr{Op: op, Type: Type{Shape: shape}, Params: &Params{Start: start, Step: step}}.Apply(v)
}

// Slice returns the elements at start + i·step, for each index i in the shape. It keeps its arguments.
func (v Value) Slice(shape, start, step []int) Value { return v.window(OpSlice, shape, start, step) }

// Pad undoes Slice, with zeros. It keeps its arguments.
func (v Value) Pad(shape, start, step []int) Value { return v.window(OpPad, shape, start, step) }

func (v Value) axisWindow(op Op, axis, start, length, step int) Value {
	if start == 0 && step == 1 && length == v.Shape()[axis] {
		return v
	}
	shape, starts, steps := slices.Clone(v.Shape()), make([]int, v.Rank()), slices.Repeat([]int{1}, v.Rank())
	shape[axis], starts[axis], steps[axis] = length, start, step
	return v.window(op, shape, starts, steps)
}

// SliceAxis is Slice along one axis, which gets the given length.
func (v Value) SliceAxis(axis, start, length, step int) Value {
	return v.axisWindow(OpSlice, axis, start, length, step)
}

// PadAxis is Pad along one axis, which gets the given length.
func (v Value) PadAxis(axis, start, length, step int) Value {
	return v.axisWindow(OpPad, axis, start, length, step)
}

// Reverse turns an axis round.
func (v Value) Reverse(axis int) Value {
	n := v.Shape()[axis]
	return v.SliceAxis(axis, n-1, n, -1)
}

// Concat joins one or more values along an axis.
func Concat(axis int, parts ...Value) Value {
	if len(parts) == 1 {
		return parts[0]
	}
	starts := make([]int, len(parts))
	for i := 1; i < len(parts); i++ {
		starts[i] = starts[i-1] + parts[i-1].Shape()[axis]
	}
	return Instr{Op: OpConcat, Params: &Params{Axes: []int{axis}, Start: starts}}.Apply(parts...)
}

// Block returns the i-th run of v's elements that is as long as the shape.
func (v Value) Block(i int, shape []int) Value {
	return Instr{Op: OpBlock, N: i, Type: Type{Shape: shape}}.Apply(v)
}

// Row returns v[i].
func (v Value) Row(i int) Value { return v.Block(i, v.Shape()[1:]) }

// Assemble makes each part the block at[i] among zeros. No two may be at one place.
func Assemble(shape, at []int, parts []Value) Value {
	return Instr{Op: OpAssemble, Type: Type{Shape: shape}, Params: &Params{Start: at}}.Apply(parts...)
}

// Stack joins one or more values of one type along a new first axis.
func Stack(parts []Value) Value {
	return Assemble(prepend(len(parts), parts[0].Shape()), Axes(len(parts)), parts)
}
