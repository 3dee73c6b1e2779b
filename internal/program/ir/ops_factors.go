package ir

import (
	"math"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/array/linalg"
)

// Each factor is a result of its own, so that values have a derivative even where their vectors do not.
var (
	// OpEigh gives the ascending eigenvalues of a symmetric matrix, and its eigenvectors as columns.
	OpEigh = newOp()
	// OpQR gives Q and R of a matrix that is not wide.
	OpQR = newOp()
	// OpSVD gives U, the descending singular values and V of a matrix that is not wide.
	OpSVD = newOp()
)

func init() {
	define(OpEigh, Entry{
		Name: "eigh", Arity: 1, Device: planned, Factorises: true, Kink: true,
		Several: &Several{
			Shapes: factorShapes(true, vector, square),
			Eval:   eachFactorised(linalg.Eigh),
			JVP:    eighTangents,
			Series: spectrumAt(0),
			Batch:  batchLeadingAll,
		},
	})
	define(OpQR, Entry{
		Name: "qr", Go: Spelling{Name: "QR"}, Arity: 1, Device: planned, Factorises: true,
		Several: &Several{
			Shapes: factorShapes(false, tall, square),
			Eval:   eachFactorised(linalg.QR),
			JVP:    qrTangents,
			Batch:  batchLeadingAll,
		},
	})
	define(OpSVD, Entry{
		Name: "svd", Go: Spelling{Name: "SVD"}, Arity: 1, Device: planned, Factorises: true, Kink: true,
		Several: &Several{
			Shapes: factorShapes(false, tall, vector, square),
			Eval:   eachFactorised(linalg.SVD),
			JVP:    svdTangents,
			Series: spectrumAt(1),
			Batch:  batchLeadingAll,
		},
	})
}

// factorShapes is the shape rule for factors whose sides follow from those of the matrix.
func factorShapes(square bool, factors ...func(m, n int) []int) func(*Instr, []Type) []Type {
	return func(in *Instr, x []Type) []Type {
		m, n := requireMatrices(in, x, square)
		types := make([]Type, len(factors))
		for i, sides := range factors {
			types[i] = x[0].WithShape(withSides(x[0].Shape, sides(m, n)...)...)
		}
		return types
	}
}

// eachFactorised is the Eval of a function that writes the factors of one matrix one after another.
func eachFactorised(factorise func(out []float64, a linalg.Matrix)) func(*Use) []Value {
	return func(u *Use) []Value {
		all := linalg.Each(u.Joined(), arraysOf(u.X), func(out []float64, x []linalg.Matrix) { factorise(out, x[0]) })
		return u.Split(FromArray(all))
	}
}

// Joined returns the type that holds all factors of each matrix along its last axis.
func (u *Use) Joined() Type {
	a, size := u.X[0].Type(), 0
	for _, t := range u.Params.Results {
		size += array.Count(t.Shape[a.Rank()-2:])
	}
	return a.WithShape(withSides(a.Shape, size)...)
}

// Split returns the factors in a value of the Joined type.
func (u *Use) Split(all Value) []Value {
	last, at := all.Rank()-1, 0
	factors := make([]Value, len(u.Params.Results))
	for i, t := range u.Params.Results {
		size := array.Count(t.Shape[last:])
		factors[i] = all.SliceAxis(last, at, size, 1).Reshape(t.Shape...)
		at += size
	}
	return factors
}

func tall(m, n int) []int   { return []int{m, n} }
func square(_, n int) []int { return []int{n, n} }
func vector(_, n int) []int { return []int{n} }

func asRow(v Value) Value    { return v.Expand(v.Rank()-1, 1) }
func asColumn(v Value) Value { return v.Expand(v.Rank(), 1) }

// resolution returns the share of an eigenvalue or singular value that rounding may change it by.
func resolution(w Value) Value {
	if w.DType() == array.Float32 {
		return Lit(0x1p-20)
	}
	return Lit(0x1p-46)
}

// blurred returns where the gaps, which are matrices, are no more than rounding in the values w.
func blurred(gaps, w Value) Value {
	largest := Apply(OpAbs, w).Along(OpReduceMax, w.Rank()-1).Expand(w.Rank()-1, 2)
	return Apply(OpLessEqual, Apply(OpAbs, gaps), resolution(w).Mul(largest))
}

// overGap divides a by a gap in the values w. Where rounding made that gap, the
// quotient would have no right digit, so it is made infinite. A zero stays one,
// so that vectors which are not used do no harm to the gradient of the others.
func overGap(a, gap, w Value) Value {
	huge := math.MaxFloat64
	if w.DType() == array.Float32 {
		huge = math.MaxFloat32
	}
	boost := Select(blurred(gap, w), Float(huge).As(w.DType()), Lit(1))
	return a.Div(gap).Mul(boost).Mul(boost)
}

// offDiagonal is overGap, with the diagonal cleared.
func offDiagonal(a, gaps, w Value) Value {
	diagonal := on(columns(w))
	return Select(diagonal, Lit(0), overGap(a, Select(diagonal, Lit(1), gaps), w))
}

// gapsOf returns the matrices of w[j] - w[i].
func gapsOf(w Value) Value { return asRow(w).Sub(asColumn(w)) }

// ties returns the matrices of where w[i] and w[j] are equal to rounding.
func ties(w Value) Value {
	size := Apply(OpAbs, w)
	return Apply(OpLessEqual, Apply(OpAbs, gapsOf(w)), resolution(w).Mul(Apply(OpMax, asRow(size), asColumn(size))))
}

// sharedEvenly gives the values that tie the mean of their tangents. Their own depend on which vectors LAPACK picked.
func sharedEvenly(dw, w Value) Value {
	tied := ties(w).Or(on(columns(w)))
	return Select(tied, asRow(dw), Lit(0)).Sum(w.Rank()).Div(tied.As(w.DType()).Sum(w.Rank()))
}

// spectrumSeries is NaN at a kink: where values tie, or a singular value is 0.
func spectrumSeries(j *Jet) recurrence {
	w, regular := j.Y.At(0), byFormula(j)
	kink := ties(w).And(on(columns(w)).Not()).Sum(w.Rank())
	if j.Op == OpSVD {
		kink = kink.Or(blurred(asRow(w), w).Reshape(w.Shape()...))
	}
	return either(kink, func(int) Value { return j.Y.scalar(math.NaN()) }, regular)
}

// spectrumAt is the Series of a factorisation that has its eigenvalues or singular values at some place.
func spectrumAt(place int) func(*Jet, int) recurrence {
	return func(j *Jet, result int) recurrence {
		if result != place {
			return nil
		}
		return spectrumSeries(j)
	}
}

func eighTangents(u *Use, dx []Value) []Value {
	w, v := u.Results[0], u.Results[1]
	moved := dx[0].MatMul(v)
	dw := sharedEvenly(v.Mul(moved).Sum(v.Rank()-2), w)
	dv := v.MatMul(offDiagonal(product(v, true, moved, false), gapsOf(w), w))
	return []Value{dw, dv}
}

func qrTangents(u *Use, dx []Value) []Value {
	q, r, n := u.Results[0], u.Results[1], columns(dx[0])
	scaled := solve("the derivative of QR", r, 1, dx[0].T()).T() // dA·R⁻¹
	c := product(q, true, scaled, false)
	upper := Select(below(n), Lit(0), Select(on(n), c, c.Add(c.T()))) // dR·R⁻¹
	return []Value{scaled.Sub(q.MatMul(upper)), upper.MatMul(r)}
}

func svdTangents(use *Use, dx []Value) []Value {
	u, s, v := use.Results[0], use.Results[1], use.Results[2]
	moved := dx[0].MatMul(v)
	ds := sharedEvenly(u.Mul(moved).Sum(u.Rank()-2), s)

	// U and V turn partly together, and partly against each other.
	p := product(u, true, moved, false)
	shared := offDiagonal(p.Add(p.T()), gapsOf(s), s).Mul(Lit(0.5))
	opposed := offDiagonal(p.Sub(p.T()), asRow(s).Add(asColumn(s)), s).Mul(Lit(0.5))
	du := u.MatMul(shared.Add(opposed))
	if m, n := sides(u.Shape(), false); m > n {
		du = du.Add(overGap(moved.Sub(u.MatMul(p)), asRow(s), s))
	}
	return []Value{du, ds, v.MatMul(shared.Sub(opposed))}
}
