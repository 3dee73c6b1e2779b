package gonum

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/nabla-go/nabla/interp/internal/traced"
)

// Dlarfg reflects also where x is all zeros, as it does for every x nearby. Then tau is 2.
func (impl Implementation) Dlarfg(n int, alpha float64, x []float64, incX int) (beta, tau float64) {
	column := []float64{alpha}
	for i := range n - 1 {
		column = append(column, x[i*incX])
	}
	if !traced.Varies(column[1:]...) {
		return impl.originalDlarfg(n, alpha, x, incX)
	}
	length := traced.Matrix(column, n, 1, 1).Norm().Float64()
	if fixed(length) == 0 {
		traced.RefuseSpecial("a QR or LQ factorisation of a matrix that lacks full rank", column...)
	}
	beta = -length
	if math.Signbit(fixed(alpha)) {
		beta = length
	}
	blas64.Implementation().Dscal(n-1, 1/(alpha-beta), x, incX)
	return beta, (beta - alpha) / beta
}

// Dlassq scales by a constant, where the original passes over zeros.
func (impl Implementation) Dlassq(n int, x []float64, incx int, scale, sumsq float64) (scl, smsq float64) {
	scl = fixed(scale)
	for i := range n {
		scl = max(scl, math.Abs(fixed(x[i*incx])))
	}
	if scl == 0 {
		scl = 0x1p-500
	}
	smsq = sumsq * (scale / scl) * (scale / scl)
	for i := range n {
		smsq += (x[i*incx] / scl) * (x[i*incx] / scl)
	}
	return scl, smsq
}
