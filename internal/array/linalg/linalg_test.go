package linalg

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/nabla-go/nabla/internal/machine/native/nativetest"
)

func random(r *rand.Rand, rows, cols int) Matrix {
	a := zeros(rows, cols)
	for i := range a.Data {
		a.Data[i] = r.NormFloat64()
	}
	return a
}

func dense(a Matrix) *mat.Dense { return mat.NewDense(a.Rows, a.Cols, a.Data) }

func times(a, b mat.Matrix) *mat.Dense {
	var c mat.Dense
	c.Mul(a, b)
	return &c
}

func identity(n int) Matrix {
	a := zeros(n, n)
	for i := range n {
		row(a, i)[i] = 1
	}
	return a
}

// eachSize tries sizes on both sides of every place where the work is divided. gonum's products are the judge.
func eachSize(t *testing.T, test func(r *rand.Rand, n int, same func(what string, got, want mat.Matrix))) {
	nativetest.EachPath(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 0))
		for _, n := range []int{1, 2, 5, 8, 9, 16, 17, 33, 41, 96, 97, 205} {
			test(r, n, func(what string, got, want mat.Matrix) {
				if !mat.EqualApprox(got, want, 1e-9) {
					t.Errorf("%s is wrong at size %d", what, n)
				}
			})
		}
	})
}

func TestCholesky(t *testing.T) {
	eachSize(t, func(r *rand.Rand, n int, same func(string, mat.Matrix, mat.Matrix)) {
		root, l := dense(random(r, n, n+3)), zeros(n, n)
		a := times(root, root.T())
		if !Cholesky(l.Data, a.RawMatrix()) {
			t.Fatalf("size %d is refused", n)
		}
		same("L·Lᵀ", times(dense(l), dense(l).T()), a)
		same("the triangle", dense(l), mat.NewTriDense(n, mat.Lower, l.Data))
		a.Set(n-1, n-1, -1)
		if Cholesky(l.Data, a.RawMatrix()) {
			t.Errorf("size %d passes with a negative diagonal", n)
		}
	})
}

func TestSolves(t *testing.T) {
	eachSize(t, func(r *rand.Rand, n int, same func(string, mat.Matrix, mat.Matrix)) {
		for _, cols := range []int{1, 3, 4, 1 + r.IntN(70)} {
			a, b, x := random(r, n, n), random(r, n, cols), zeros(n, cols)
			Solve(x.Data, a, b, false)
			same("Solve", times(dense(a), dense(x)), dense(b))
			Solve(x.Data, a, b, true)
			same("Solve with the transpose", times(dense(a).T(), dense(x)), dense(b))

			for i := range n {
				row(a, i)[i] += 20
			}
			for _, kind := range []mat.TriKind{mat.Lower, mat.Upper} {
				half := mat.NewTriDense(n, kind, a.Data)
				Solve(x.Data, mat.DenseCopyOf(half).RawMatrix(), b, true)
				same("Solve with a triangle", times(half.T(), dense(x)), dense(b))
				SolveTriangular(x.Data, a, b, kind == mat.Lower, false)
				same("SolveTriangular", times(half, dense(x)), dense(b))
				SolveTriangular(x.Data, a, b, kind == mat.Lower, true)
				same("SolveTriangular with the transpose", times(half.T(), dense(x)), dense(b))
			}
		}
	})
}

func TestSolveRefusesASingularMatrix(t *testing.T) {
	for _, n := range []int{3, 40, 130} {
		a := zeros(n, n)
		for i := range a.Data {
			a.Data[i] = 1 / float64(1+i/n+i%n) // Hilbert's, which is hopeless from size 13
		}
		if ok := Solve(make([]float64, n), a, zeros(n, 1), false); ok != (n == 3) {
			t.Errorf("at size %d, ok is %v", n, ok)
		}
	}
}

func TestDeterminants(t *testing.T) {
	eachSize(t, func(r *rand.Rand, n int, same func(string, mat.Matrix, mat.Matrix)) {
		a, c := random(r, n, n), zeros(n, n)
		log, sign := mat.LogDet(dense(a))
		det := Det(a)
		if math.Abs(LogDet(a)-log) > 1e-10 || math.Abs(det/math.Exp(log)-sign) > 1e-10 {
			t.Errorf("size %d: Det is %v and LogDet %v, want %v·exp(%v)", n, det, LogDet(a), sign, log)
		}
		Cofactors(c.Data, a, nil)
		scaled := times(dense(c).T(), dense(a))
		scaled.Scale(1/det, scaled)
		same("the adjugate", scaled, dense(identity(n)))
	})
}

func TestQR(t *testing.T) {
	eachSize(t, func(r *rand.Rand, n int, same func(string, mat.Matrix, mat.Matrix)) {
		for _, rows := range []int{n, n + 1 + r.IntN(50)} {
			a, out := random(r, rows, n), make([]float64, (rows+n)*n)
			for i := range rows {
				row(a, i)[n/2] = row(a, i)[0] // a loss of rank must leave Q orthogonal
			}
			QR(out, a)
			q, upper := dense(matrix(rows, n, out)), mat.NewTriDense(n, mat.Upper, out[rows*n:])
			same("Q·R", times(q, upper), dense(a))
			same("Qᵀ·Q", times(q.T(), q), dense(identity(n)))
		}
	})
}

func BenchmarkFactorisations(b *testing.B) {
	const n = 600
	a, out := random(rand.New(rand.NewPCG(1, 0)), n, n), make([]float64, 3*n*n)
	square := times(dense(a), dense(a).T()).RawMatrix()
	for _, c := range []struct {
		name string
		run  func()
	}{
		{"Cholesky", func() { Cholesky(out, square) }},
		{"SolveTriangular", func() { SolveTriangular(out, square, a, true, false) }},
		{"Solve", func() { Solve(out, a, matrix(n, 1, a.Data), false) }},
		{"QR", func() { QR(out, a) }},
		{"Eigh", func() { Eigh(out, square) }},
		{"SVD", func() { SVD(out, a) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.run()
			}
		})
	}
}
