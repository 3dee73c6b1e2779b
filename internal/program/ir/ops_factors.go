package ir

import (
	"math"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/array/linalg"
)

// Each factor is a result of its own, so that values have a derivative even where their vectors do not.
var (
	// OpEigh gives the ascending eigenvalues of a symmetric or Hermitian matrix, and its eigenvectors as columns.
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
			Eval:   eachFactorised(linalg.Eigh, linalg.Complex.Eigh),
			JVP:    eighTangents,
			Series: spectrumAt(0),
			Batch:  batchLeadingAll,
		},
	})
	define(OpQR, Entry{
		Name: "qr", Go: Spelling{Name: "QR"}, Arity: 1, Device: planned, Factorises: true,
		Several: &Several{
			Shapes: factorShapes(false, tall, square),
			Eval:   eachFactorised(linalg.QR, linalg.Complex.QR),
			JVP:    qrTangents,
			Batch:  batchLeadingAll,
		},
	})
	define(OpSVD, Entry{
		Name: "svd", Go: Spelling{Name: "SVD"}, Arity: 1, Device: planned, Factorises: true, Kink: true,
		Several: &Several{
			Shapes: factorShapes(false, tall, vector, square),
			Eval:   eachFactorised(linalg.SVD, linalg.Complex.SVD),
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
			if types[i].Rank() < x[0].Rank() {
				types[i].DType = x[0].DType.RealPart() // eigenvalues and singular values
			}
		}
		return types
	}
}

// eachFactorised is the Eval of a function that writes the factors of one matrix one after another.
func eachFactorised(onReal func([]float64, linalg.Matrix), onComplex func(linalg.Complex, []complex128)) func(*Use) []Value {
	joined := eachMatrix(
		func(out []float64, x []linalg.Matrix) { onReal(out, x[0]) },
		func(out []complex128, x []linalg.Complex) { onComplex(x[0], out) },
	)
	return func(u *Use) []Value {
		u.Type = u.Joined()
		return u.Split(FromArray(joined(u)))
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
		factors[i] = all.SliceAxis(last, at, size, 1).Reshape(t.Shape...).As(t.DType)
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
	boost := Select(blurred(gap, w), Float(huge).As(w.DType()), Lit(1)).As(a.DType())
	return a.Div(gap.As(a.DType())).Mul(boost).Mul(boost)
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

// adjointTimes returns aᴴ·b.
func adjointTimes(a, b Value) Value { return product(a.Conj(), true, b, false) }

// anchorTurn returns, as a row, the factor of each complex vector in v that has to be added to its
// tangent in dv, so that its anchor stays real. See linalg.AnchorShare.
func anchorTurn(v, dv Value) Value {
	rows := v.Rank() - 2
	least := asRow(Apply(OpAbs, v).Along(OpReduceMax, rows)).Mul(Lit(linalg.AnchorShare))
	near := Apply(OpLessEqual, least, v.Real())
	anchor := near.And(near.As(array.Int64).Along(OpCumSum, rows).Equal(Int(1)))
	height := Select(anchor, v.Real(), Lit(0)).Sum(rows)
	rise := Select(anchor, Apply(OpImag, dv), Lit(0)).Sum(rows)
	return asRow(rise.Div(height).Neg().As(v.DType()).Mul(ImaginaryUnit(v.DType())))
}

func eighTangents(u *Use, dx []Value) []Value {
	w, v := u.Results[0], u.Results[1]
	moved := dx[0].MatMul(v)
	dw := sharedEvenly(v.Conj().Mul(moved).Sum(v.Rank()-2).Real(), w)
	dv := v.MatMul(offDiagonal(adjointTimes(v, moved), gapsOf(w), w))
	if v.IsComplex() {
		dv = dv.Add(v.Mul(anchorTurn(v, dv)))
	}
	return []Value{dw, dv}
}

func qrTangents(u *Use, dx []Value) []Value {
	q, r, n := u.Results[0], u.Results[1], columns(dx[0])
	scaled := Solve("the derivative of QR", r.T(), dx[0].T()).T() // dA·R⁻¹
	c := adjointTimes(q, scaled)
	both := c.Add(c.H())
	upper := Select(below(n), Lit(0), Select(on(n), both.Mul(Lit(0.5)), both)) // dR·R⁻¹
	return []Value{scaled.Sub(q.MatMul(upper)), upper.MatMul(r)}
}

func svdTangents(use *Use, dx []Value) []Value {
	u, s, v := use.Results[0], use.Results[1], use.Results[2]
	moved := dx[0].MatMul(v)
	ds := sharedEvenly(u.Conj().Mul(moved).Sum(u.Rank()-2).Real(), s)

	// U and V turn partly together, and partly against each other. Only complex vectors can turn about themselves.
	p, sums := adjointTimes(u, moved), asRow(s).Add(asColumn(s))
	shared := offDiagonal(p.Add(p.H()), gapsOf(s), s).Mul(Lit(0.5))
	against := offDiagonal
	if u.IsComplex() {
		against = overGap
	}
	opposed := against(p.Sub(p.H()), sums, s).Mul(Lit(0.5))
	du, dv := u.MatMul(shared.Add(opposed)), v.MatMul(shared.Sub(opposed))
	if m, n := sides(u.Shape(), false); m > n {
		du = du.Add(overGap(moved.Sub(u.MatMul(p)), asRow(s), s))
	}
	if u.IsComplex() {
		turn := anchorTurn(u, du)
		du, dv = du.Add(u.Mul(turn)), dv.Add(v.Mul(turn))
	}
	return []Value{du, ds, dv}
}
