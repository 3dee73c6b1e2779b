package tensor_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/tensor"
)

func ExampleExpm() {
	quarterTurn := tensor.Of([][]float64{{0, -math.Pi / 2}, {math.Pi / 2, 0}})
	fmt.Println(tensor.AllClose(tensor.Expm(quarterTurn), [][]float64{{0, -1}, {1, 0}}, 0, 1e-15))
	// Output: true
}

func TestExpmOfHardMatrices(t *testing.T) {
	e, nan := math.E, math.NaN()
	stack := tensor.Of([][][]float64{
		{{1, 1e8}, {0, -1}}, {{-700, 0}, {0, 1e-9}}, {{0, 1}, {-1e6, 0}}, {{1e-200, 0}, {0, 0}}, {{0, 1e300}, {0, 0}}, {{nan, 0}, {0, 0}},
	})
	want := [][][]float64{
		{{e, 1e8 * math.Sinh(1)}, {0, 1 / e}}, {{math.Exp(-700), 0}, {0, math.Exp(1e-9)}},
		{{math.Cos(1000), math.Sin(1000) / 1000}, {-1000 * math.Sin(1000), math.Cos(1000)}}, {{1, 0}, {0, 1}}, {{1, 1e300}, {0, 1}},
	}
	got := tensor.Expm(stack)
	for i, matrix := range want {
		if !tensor.AllClose(got.Index(i), matrix, 1e-11, 0) {
			t.Errorf("Expm of %v is %v, want %v", stack.Index(i), got.Index(i), matrix)
		}
	}
	if !tensor.IsNaN(got.Index(5)).All().Bool() {
		t.Errorf("Expm of NaN is %v", got.Index(5))
	}
}

// Along a itself, the k-th coefficient is Expm(s·a)·aᵏ/k!.
func TestSeriesOfExpmToHighOrder(t *testing.T) {
	const order = 40
	a := tensor.Of([][]float64{{0.3, 2}, {-1, 0.5}})
	for _, s := range []float64{0, 3} {
		coeffs := autodiff.Taylor(tensor.Expm, tensor.Mul(a, s), a, order).Coeffs
		want := tensor.Expm(tensor.Mul(a, s))
		for k := 1; k <= order; k++ {
			want = tensor.Div(want.MatMul(a), k)
			size := tensor.Abs(want).Max()
			requireClose(t, fmt.Sprint("coefficient ", k, " at ", s), tensor.Div(coeffs.Index(k), size), tensor.Div(want, size), 1e-10)
		}
	}
}

func adjoint(a tensor.Tensor) tensor.Tensor { return tensor.Conj(a.Transpose()) }

func TestComplexFactorsGiveTheMatrixBack(t *testing.T) {
	r := tensor.Rand(1)
	random := func(m, n int) tensor.Tensor { return tensor.Add(r.Normal(m, n), tensor.Mul(r.Normal(m, n), 1i)) }
	unitary := func(what string, q tensor.Tensor) {
		requireClose(t, what+"ᴴ·"+what, adjoint(q).MatMul(q), tensor.Eye(q.Shape()[1]), 1e-12)
	}
	for _, a := range []tensor.Tensor{
		random(1, 1), random(30, 30), random(7, 3), random(3, 7), random(6, 2).MatMul(random(2, 6)),
		tensor.Zeros(3, 3).As(tensor.Complex128), tensor.Mul(tensor.Eye(3), 1i), tensor.Of([][]complex128{{0, -1i}, {1i, 0}}),
	} {
		for _, scale := range []float64{1, 1e200, 1e-200} {
			scaled := tensor.Mul(a, scale)
			q, upper := tensor.QR(scaled)
			unitary("q", q)
			requireClose(t, "q·r", tensor.Div(q.MatMul(tensor.Triu(upper, 0)), scale), a, 1e-12)
			u, s, vh := tensor.SVD(scaled)
			unitary("u", u)
			unitary("v", adjoint(vh))
			requireClose(t, "u·s·vᴴ", tensor.Mul(u, tensor.Div(s, scale)).MatMul(vh), a, 1e-12)
			if a.Shape()[0] == a.Shape()[1] {
				w, v := tensor.Eigh(scaled)
				unitary("v", v)
				requireClose(t, "v·w·vᴴ", tensor.Mul(v, tensor.Div(w, scale/2)).MatMul(adjoint(v)), tensor.Add(a, adjoint(a)), 1e-12)
			}
		}
	}
}

// Both elements of each eigenvector are as large, and the derivative must keep to the one that was made real.
func TestComplexEigenvectorsWithEqualElements(t *testing.T) {
	vectors := func(x tensor.Tensor) tensor.Tensor {
		_, v := tensor.Eigh(tensor.Add(tensor.Of([][]complex128{{0, -1i}, {1i, 0}}), tensor.Mul(x, [][]complex128{{1, 2}, {2, 0}})))
		return v
	}
	const h = 1e-6
	_, slope := autodiff.JVP(vectors, tensor.Of(0.0), tensor.Of(1.0))
	requireClose(t, "the slope", slope, tensor.Div(tensor.Sub(vectors(tensor.Of(h)), vectors(tensor.Of(-h))), 2*h), 1e-8)
}
