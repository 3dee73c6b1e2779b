package ivp

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/mat"
)

// nodes is the number of stages of the Radau IIA method, whose order is twice that less one.
// Its matrix has one real eigenvalue and pairs of others, and one of each pair is solved for.
const nodes, modes = 5, (nodes + 1) / 2

// A radau has the constants of the method. Its unknowns are the changes z of the state at the nodes.
type radau struct {
	times [nodes]float64
	// powers[k] gives from z the coefficient of the power k+1 of the collocation polynomial.
	powers [nodes][nodes]float64
	// slopes[i] gives from z that polynomial's slope at node i.
	slopes [nodes][nodes]float64
	// In the basis of the eigenvectors of slopes, Newton's system falls apart. The first eigenvalue is the real one.
	eigenvalues       [modes]complex128
	toModes, fromMode [modes][nodes]complex128
}

var radauMethod = sync.OnceValue(func() *radau {
	r := &radau{times: radauTimes()}
	values, slopes := mat.NewDense(nodes, nodes, nil), mat.NewDense(nodes, nodes, nil)
	for i, x := range r.times {
		for k := range nodes {
			values.Set(i, k, math.Pow(x, float64(k+1)))
			slopes.Set(i, k, float64(k+1)*math.Pow(x, float64(k)))
		}
	}
	var powers mat.Dense
	if err := powers.Inverse(values); err != nil {
		panic(err)
	}
	slopes.Mul(mat.DenseCopyOf(slopes), &powers)
	for i := range nodes {
		mat.Row(r.powers[i][:], i, &powers)
		mat.Row(r.slopes[i][:], i, slopes)
	}
	r.diagonalise(slopes)
	return r
})

// radauTimes returns the zeros of the difference of two Legendre polynomials, moved to lie from 0 to 1.
func radauTimes() (times [nodes]float64) {
	difference := func(t float64) float64 {
		x, lower, upper := 2*t-1, 1.0, 2*t-1
		for k := 1.0; k < nodes; k++ {
			lower, upper = upper, ((2*k+1)*x*upper-k*lower)/(k+1)
		}
		return upper - lower
	}
	const cells = 100
	found := 0
	for cell := 0.0; found < nodes-1; cell++ {
		lo, hi := cell/cells, (cell+1)/cells
		if difference(lo)*difference(hi) > 0 {
			continue
		}
		for range 60 {
			if middle := (lo + hi) / 2; difference(lo)*difference(middle) > 0 {
				lo = middle
			} else {
				hi = middle
			}
		}
		times[found] = hi
		found++
	}
	times[nodes-1] = 1
	return times
}

func (r *radau) diagonalise(slopes *mat.Dense) {
	var eigen mat.Eigen
	var left, right mat.CDense
	if !eigen.Factorize(slopes, mat.EigenBoth) {
		panic("ivp: the matrix of the Radau method has no eigenvectors")
	}
	eigen.LeftVectorsTo(&left)
	eigen.VectorsTo(&right)
	pairs := 0
	for j, value := range eigen.Values(nil) {
		mode, weight := 0, complex(1, 0)
		if imag(value) < 0 {
			continue
		} else if imag(value) > 0 {
			pairs++
			mode, weight = pairs, 2
		}
		var product complex128
		for i := range nodes {
			r.toModes[mode][i] = left.H().At(j, i)
			product += r.toModes[mode][i] * right.At(i, j)
		}
		for i := range nodes {
			r.fromMode[mode][i] = weight * right.At(i, j) / product
		}
		r.eigenvalues[mode] = value
	}
}
