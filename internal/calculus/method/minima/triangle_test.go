package minima

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestEitherModelOfSquaresSolvesTheLinearProblem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	numbers := func(n int) (v []float64) {
		for range n {
			v = append(v, 0.5+random.Float64())
		}
		return v
	}
	for n := 1; n <= 8; n++ {
		rows := n + random.IntN(20)
		columns, residuals, scale := numbers(rows*n), numbers(rows), numbers(n)
		l := newSquares(Residuals{
			Count: rows, Resolution: 1e-13,
			Value:   func(_, dst []float64) { copy(dst, residuals) },
			Columns: func([]float64) []float64 { return columns },
		}, n)
		l.expand(make([]float64, n))
		var free []int
		for j := range n {
			free = append(free, j)
		}
		var want mat.VecDense
		if err := want.SolveVec(mat.NewDense(n, rows, columns).T(), mat.NewVecDense(rows, residuals)); err != nil {
			t.Fatal(err)
		}
		want.ScaleVec(-1, &want)
		for _, m := range []model{l.restrict(free, scale).(*regular), l.decompose(free, scale)} {
			step, inside := m.step(1e9)
			if got := spread(step, free, scale); !inside || !floats.EqualApprox(got, want.RawVector().Data, 1e-10) {
				t.Errorf("%T in %d unknowns: got %v, want %v", m, n, got, want.RawVector().Data)
			}
		}
	}
}
