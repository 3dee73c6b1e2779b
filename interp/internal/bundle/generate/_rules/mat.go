package mat

import (
	"fmt"

	"github.com/nabla-go/nabla/interp/internal/traced"
	"github.com/nabla-go/nabla/tensor"
)

// A workspace is never used again, since it would hand one trace's values to the next.
type fresh struct{ New func() any }

func (f *fresh) Get() any { return f.New() }
func (*fresh) Put(any)    {}

var poolDense, poolSymDense, poolTriDense, poolVecDense, poolCDense, poolFloat64s, poolInts [63]fresh

func offset(a, b []float64) int           { return traced.Offset(a, b) }
func offsetComplex(a, b []complex128) int { return traced.OffsetComplex(a, b) }

// A shown has its Format run as source. The compiled one would print traced values as NaN.
type shown struct{ inner formatter }

func (s shown) Format(state fmt.State, verb rune) { s.inner.Format(state, verb) }

func Formatted(m Matrix, options ...FormatOption) fmt.Formatter {
	return shown{originalFormatted(m, options...).(formatter)}
}

func tensorOf(a Matrix) tensor.Tensor {
	m := DenseCopyOf(a).mat
	return traced.Matrix(m.Data, m.Rows, m.Cols, m.Stride)
}

func squareTensorOf(a Matrix) tensor.Tensor {
	if r, c := a.Dims(); r != c {
		panic(ErrSquare)
	}
	return tensorOf(a)
}

// Det has a slope also at a singular matrix, where the product of the pivots has lost it.
func Det(a Matrix) float64 { return tensor.Det(squareTensorOf(a)).Float64() }

// Exp has every derivative right, where a Padé form that suits the value has only the first few.
func (m *Dense) Exp(a Matrix) {
	r, c := a.Dims()
	if r != c {
		panic(ErrShape)
	}
	result := tensor.Expm(tensorOf(a))
	m.reuseAsNonZeroed(r, r)
	traced.Store(m.mat.Data, m.mat.Stride, result)
}

func estimated(function string, cond float64) float64 {
	traced.Refuse(function, "it is only an estimate", "Use mat.Cond(a, 2), or the norms of a and of its inverse.", cond)
	return cond
}

func (c *Cholesky) Cond() float64     { return estimated("mat.Cholesky.Cond", c.originalCond()) }
func (c *BandCholesky) Cond() float64 { return estimated("mat.BandCholesky.Cond", c.originalCond()) }
func (c *PivotedCholesky) Cond() float64 {
	return estimated("mat.PivotedCholesky.Cond", c.originalCond())
}
func (lq *LQ) Cond() float64 { return estimated("mat.LQ.Cond", lq.originalCond()) }
func (lu *LU) Cond() float64 { return estimated("mat.LU.Cond", lu.originalCond()) }
func (qr *QR) Cond() float64 { return estimated("mat.QR.Cond", qr.originalCond()) }

// refuseJump is for the factors of a matrix with a column that needs no reflection. One nearby does, which turns their signs.
func refuseJump(function string, taus []float64) {
	for _, tau := range taus {
		if fixed(tau) == 2 {
			traced.Refuse(function, "the signs of gonum's factors jump at this matrix", "Use tensor.QR.", tau)
		}
	}
}

func (qr *QR) QTo(dst *Dense) {
	refuseJump("mat.QR.QTo", qr.tau)
	qr.originalQTo(dst)
}

func (qr *QR) RTo(dst *Dense) {
	refuseJump("mat.QR.RTo", qr.tau)
	qr.originalRTo(dst)
}

func (lq *LQ) QTo(dst *Dense) {
	refuseJump("mat.LQ.QTo", lq.tau)
	lq.originalQTo(dst)
}

func (lq *LQ) LTo(dst *Dense) {
	refuseJump("mat.LQ.LTo", lq.tau)
	lq.originalLTo(dst)
}

func (e *Eigen) Factorize(a Matrix, kind EigenKind) (ok bool) {
	traced.Refuse("mat.Eigen.Factorize", "it has no derivative rule", "For a symmetric matrix, use mat.EigenSym.",
		DenseCopyOf(a).mat.Data...)
	return e.originalFactorize(a, kind)
}

func (gsvd *GSVD) Factorize(a, b Matrix, kind GSVDKind) (ok bool) {
	traced.Refuse("mat.GSVD.Factorize", "it has no derivative rule", "Give it one with autodiff.Custom.",
		append(DenseCopyOf(a).mat.Data, DenseCopyOf(b).mat.Data...)...)
	return gsvd.originalFactorize(a, b, kind)
}
