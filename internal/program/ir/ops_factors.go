package ir

import (
	"math"
	"strings"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/array/linalg"
)

var (
	OpEigh           = newOp()
	OpEigenvalues    = newOp()
	OpEigenvectors   = newOp()
	OpQR             = newOp()
	OpQ              = newOp()
	OpR              = newOp()
	OpSVD            = newOp()
	OpLeftVectors    = newOp()
	OpSingularValues = newOp()
	OpRightVectors   = newOp()
)

func init() {
	defineEigh()
	defineQR()
	defineSVD()
}

// A factor is one result of a factorisation. Each has a derivative of its own,
// so that values have one even where their vectors do not.
type factor struct {
	op    Op
	name  string
	shape func(m, n int) []int
	jvp   func(of func(Op) Value, da Value) Value
}

// defineFactors defines a flat operation, whose last axis holds the elements
// of all factors, and for each factor an operation of the matrix and that.
func defineFactors(whole Op, name string, square bool, compute func(out []float64, a linalg.Matrix), factors ...factor) {
	offset := func(shape []int, k int) (at int) {
		for _, f := range factors[:k] {
			at += array.Count(f.shape(sides(shape, false)))
		}
		return at
	}
	define(whole, Entry{
		Name: strings.ToLower(name), Go: Spelling{Name: name}, Arity: 1, Flat: true, Batch: batchLeading,
		Device: planned, Factorises: true,
		Shape: func(in *Instr, x []Type) Type {
			requireMatrices(in, x, square)
			return x[0].WithShape(withSides(x[0].Shape, offset(x[0].Shape, len(factors)))...)
		},
		Eval: eachMatrix(func(out []float64, x []linalg.Matrix) { compute(out, x[0]) }),
	})
	for k, f := range factors {
		var series func(*Jet) recurrence
		if f.op == OpEigenvalues || f.op == OpSingularValues {
			series = spectrumSeries
		}
		define(f.op, Entry{
			Series: series, Kink: series != nil, Device: planned, Factorises: true,
			Name: f.name, Arity: 2, Batch: batchLeading,
			Shape: func(in *Instr, x []Type) Type {
				return x[0].WithShape(withSides(x[0].Shape, f.shape(requireMatrices(in, x[:1], square))...)...)
			},
			Eval: func(u *Use) *array.Array {
				all := u.X[1].Concrete()
				from, to := offset(u.X[0].Shape(), k), offset(u.X[0].Shape(), k+1)
				return all.SliceAxis(all.Rank()-1, from, to-from, 1).Array().Reshape(u.Type.Shape...)
			},
			JVP: func(u *Use, dx []Value) Value {
				return f.jvp(func(op Op) Value { return Apply(op, u.X...) }, dx[0])
			},
		})
	}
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
	if j.Op == OpSingularValues {
		kink = kink.Or(blurred(asRow(w), w).Reshape(w.Shape()...))
	}
	return either(kink, func(int) Value { return j.Y.scalar(math.NaN()) }, regular)
}

func defineEigh() {
	defineFactors(OpEigh, "Eigh", true, linalg.Eigh,
		factor{OpEigenvalues, "eigenvalues", vector, func(of func(Op) Value, da Value) Value {
			v := of(OpEigenvectors)
			return sharedEvenly(v.Mul(da.MatMul(v)).Sum(v.Rank()-2), of(OpEigenvalues))
		}},
		factor{OpEigenvectors, "eigenvectors", square, func(of func(Op) Value, da Value) Value {
			v, w := of(OpEigenvectors), of(OpEigenvalues)
			return v.MatMul(offDiagonal(product(v, true, da.MatMul(v), false), gapsOf(w), w))
		}})
}

func defineQR() {
	// parts returns dA·R⁻¹, and the triangular matrix dR·R⁻¹.
	parts := func(of func(Op) Value, da Value) (scaled, upper Value) {
		scaled = solve("the derivative of QR", of(OpR), 1, da.T()).T()
		c, n := product(of(OpQ), true, scaled, false), columns(da)
		return scaled, Select(below(n), Lit(0), Select(on(n), c, c.Add(c.T())))
	}
	defineFactors(OpQR, "QR", false, linalg.QR,
		factor{OpQ, "q", tall, func(of func(Op) Value, da Value) Value {
			scaled, upper := parts(of, da)
			return scaled.Sub(of(OpQ).MatMul(upper))
		}},
		factor{OpR, "r", square, func(of func(Op) Value, da Value) Value {
			_, upper := parts(of, da)
			return upper.MatMul(of(OpR))
		}})
}

func defineSVD() {
	// parts returns P = Uᵀ·dA·V, and the halves of the turns of U and V that they share and that they oppose.
	parts := func(of func(Op) Value, da Value) (p, shared, opposed Value) {
		s := of(OpSingularValues)
		p = product(of(OpLeftVectors), true, da.MatMul(of(OpRightVectors)), false)
		shared, opposed = offDiagonal(p.Add(p.T()), gapsOf(s), s), offDiagonal(p.Sub(p.T()), asRow(s).Add(asColumn(s)), s)
		return p, shared.Mul(Lit(0.5)), opposed.Mul(Lit(0.5))
	}
	defineFactors(OpSVD, "SVD", false, linalg.SVD,
		factor{OpLeftVectors, "leftvectors", tall, func(of func(Op) Value, da Value) Value {
			p, shared, opposed := parts(of, da)
			u := of(OpLeftVectors)
			du := u.MatMul(shared.Add(opposed))
			if m, n := sides(u.Shape(), false); m == n {
				return du
			}
			s := of(OpSingularValues)
			return du.Add(overGap(da.MatMul(of(OpRightVectors)).Sub(u.MatMul(p)), asRow(s), s))
		}},
		factor{OpSingularValues, "singularvalues", vector, func(of func(Op) Value, da Value) Value {
			return sharedEvenly(of(OpLeftVectors).Mul(da.MatMul(of(OpRightVectors))).Sum(da.Rank()-2), of(OpSingularValues))
		}},
		factor{OpRightVectors, "rightvectors", square, func(of func(Op) Value, da Value) Value {
			_, shared, opposed := parts(of, da)
			return of(OpRightVectors).MatMul(shared.Sub(opposed))
		}})
}
