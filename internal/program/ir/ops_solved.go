package ir

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
)

// A Smooth is a function between Float64 vectors that a numerical method computes, such as
// the map from an equation's parameters to its root. Its methods keep and change no argument.
type Smooth interface {
	// Results is the length of the function's value.
	Results() int
	// Eval returns the value at x.
	Eval(x []float64) []float64
	// Pull returns the gradient at x of the value's product with w.
	Pull(x, w []float64) []float64
	// Jet returns the function from the Taylor coefficients of a curve, up to an order
	// and one after another, to those of its image.
	Jet(order int) Smooth
}

// Between them, these two give every derivative of a Smooth, and each other's transposes.
var (
	// OpSolved of x and k vectors is the k-th derivative of the Smooth in Params.State, at x, along those vectors.
	OpSolved = newOp()
	// OpSolvedBack of x, w and some vectors is the gradient in x of the product of w with OpSolved of the others.
	OpSolvedBack = newOp()
)

func init() {
	define(OpSolved, Entry{
		Name: "solved", Arity: -1, Linear: InRest, Fails: always, Device: hostOnly,
		Shape: func(in *Instr, _ []Type) Type { return Type{Shape: []int{in.smooth().Results()}} },
		Eval: func(u *Use) *array.Array {
			f, x := tangentOf(u.smooth(), u.X[0], u.X[1:])
			y := f.Eval(x)
			return &array.Array{Type: u.Type, Data: slices.Clone(y[len(y)-u.Type.Size():])}
		},
		JVP: solvedTangent,
		Transpose: func(u *Use, i int, ct Value) Value {
			x := slices.Delete(slices.Clone(u.X), i, i+1)
			return Instr{Op: OpSolvedBack, Params: u.Params}.Apply(slices.Insert(x, 1, ct)...)
		},
		Series: solvedSeries,
		Batch:  rowByRow,
	})
	define(OpSolvedBack, Entry{
		Name: "solvedback", Arity: -1, Linear: InRest, Fails: always, Device: hostOnly,
		Shape: func(_ *Instr, x []Type) Type { return x[0] },
		Eval: func(u *Use) *array.Array {
			f, x := tangentOf(u.smooth(), u.X[0], u.X[2:])
			w := slices.Concat(make([]float64, f.Results()-u.X[1].Size()), u.X[1].Array().Float64s())
			return &array.Array{Type: u.Type, Data: f.Pull(x, w)[:u.Type.Size()]}
		},
		JVP: solvedTangent,
		Transpose: func(u *Use, i int, ct Value) Value {
			if i > 1 {
				return u.replacing(i, ct) // derivatives commute
			}
			return Instr{Op: OpSolved, Params: u.Params}.Apply(slices.Concat(u.X[:1], u.X[2:], []Value{ct})...)
		},
		Series: byFormula,
		Batch:  rowByRow,
	})
}

// Solved applies f to a vector.
func Solved(f Smooth, x Value) Value {
	return Instr{Op: OpSolved, Params: &Params{State: f}}.Apply(x)
}

// tangentOf returns a function, and an argument for it, whose last results are f's derivative at x along some vectors.
func tangentOf(f Smooth, x Value, along []Value) (Smooth, []float64) {
	at := x.Array().Float64s()
	for _, v := range along {
		f = f.Jet(1)
		at = slices.Concat(at, v.Array().Float64s(), make([]float64, len(at)-v.Size()))
	}
	return f, at
}

func solvedTangent(u *Use, dx []Value) Value {
	dy := Absent
	if dx[0].Present() {
		dy = u.With(append(slices.Clone(u.X), dx[0])...)
	}
	for i := 1; i < len(dx); i++ {
		dy = Plus(dy, u.replacing(i, dx[i]))
	}
	return dy
}

// solvedSeries asks for a jet, whose cost grows as a power of the order. That of the formula doubles with each.
func solvedSeries(j *Jet) recurrence {
	if len(j.X) > 1 {
		return byFormula(j)
	}
	curve, size := []Value{j.X[0].At(0)}, j.Type.Size()
	return func(k int) Value {
		curve = append(curve, j.X[0].number(k).Broadcast(curve[0].Shape()...))
		return Solved(j.smooth().Jet(k), Concat(0, curve...)).SliceAxis(0, k*size, size, 1)
	}
}

// rowByRow is the Batch of an operation that gains nothing from doing rows together.
func rowByRow(u *Use, batched []bool, rows int) Value {
	if rows == 0 {
		return Zeros(u.Type.WithShape(prepend(0, u.Type.Shape)...))
	}
	results, x := make([]Value, rows), slices.Clone(u.X)
	for r := range results {
		for i, v := range u.X {
			if batched[i] {
				x[i] = v.Row(r)
			}
		}
		results[r] = u.With(x...)
	}
	return Stack(results)
}

func (in *Instr) smooth() Smooth { return in.Params.State.(Smooth) }
