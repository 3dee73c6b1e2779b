package ir

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/fault"
	"github.com/nabla-go/nabla/internal/linalg"
)

// Every operation here works on stacks of real matrices.
func init() {
	defineSolve()
	defineCholesky()
	defineEigh()
	defineQR()
	defineSVD()
}

func requireMatrices(in *Instr, x []Type, square bool) (rows, cols int) {
	a := x[0]
	for _, t := range x {
		ok := t.DType == a.DType && t.DType.Kind() == array.Real && t.Rank() >= 2 && t.Rank() == a.Rank() &&
			slices.Equal(withSides(t.Shape, t.Shape[t.Rank()-2]), a.Shape[:a.Rank()-1])
		in.require(ok, "%v and %v are not like stacks of real matrices", a, t)
	}
	rows, cols = sides(a.Shape, false)
	in.require(rows == cols || (!square && rows > cols), "it cannot take a %d×%d matrix", rows, cols)
	return rows, cols
}

func likeLast(in *Instr, x []Type) Type {
	requireMatrices(in, x, true)
	return x[len(x)-1]
}

func eachMatrix(f func(out []float64, x []linalg.Matrix)) func(*Use) *array.Array {
	return func(u *Use) *array.Array { return linalg.Each(u.Type, arraysOf(u.X), f) }
}

func defineSolve() {
	// Solve(a, b) is a⁻¹·b, with a transposed if Start[0] is 1. Name is for its error.
	table[OpSolve] = Entry{
		Name: "solve", Arity: 2, Linear: InRest, Fails: always, Shape: likeLast,
		Eval: func(u *Use) *array.Array {
			return eachMatrix(func(out []float64, x []linalg.Matrix) {
				if !linalg.Solve(out, x[0], x[1], u.Params.Start[0] == 1) {
					panic(fault.New("%s: the %d×%d matrix is singular to working precision", u.Params.Name, x[0].Rows, x[0].Cols))
				}
			})(u)
		},
		JVP: func(u *Use, dx []Value) Value {
			moved := Absent
			if dx[0].Present() {
				moved = product(dx[0], u.Params.Start[0] == 1, u.Y, false)
			}
			return u.With(u.X[0], minus(dx[1], moved))
		},
		Series: func(j *Jet) recurrence {
			times := func(a, y Value) Value { return product(a, j.Params.Start[0] == 1, y, false) }
			return func(k int) Value {
				rest := minus(j.X[1].At(k), j.convolveMatrices(k, 1, j.X[0], j.Y, times))
				if !rest.Present() {
					return Absent
				}
				return j.Apply(j.X[0].At(0), rest)
			}
		},
		Transpose: func(u *Use, _ int, ct Value) Value { return solve(u.Params.Name, u.X[0], 1-u.Params.Start[0], ct) },
		Batch: func(u *Use, batched []bool, rows int) Value {
			if batched[0] {
				return batchLeading(u, batched, rows)
			}
			// One factorisation serves the right-hand sides of all rows.
			n, k := sides(u.Type.Shape, false)
			at := u.Type.Rank() - 1
			wide := u.X[1].MoveAxis(0, at).Reshape(withSides(u.Type.Shape, n, rows*k)...)
			return u.With(u.X[0], wide).Reshape(withSides(u.Type.Shape, n, rows, k)...).MoveAxis(at, 0)
		},
	}
}

func solve(name string, a Value, transposed int, b Value) Value {
	return Instr{Op: OpSolve, Params: &Params{Name: name, Start: []int{transposed}}}.Apply(a, b)
}

// Solve returns a⁻¹·b. The name is the caller's, for the error at a singular a.
func Solve(name string, a, b Value) Value { return solve(name, a, 0, b) }

// below returns where an n×n matrix is below its diagonal, and on returns where it is on it.
func below(n int) Value { return Diagonals(n, n).Less(Int(0)) }
func on(n int) Value    { return Diagonals(n, n).Equal(Int(0)) }

func columns(v Value) int { return v.Shape()[v.Rank()-1] }

func defineCholesky() {
	// Cholesky gives the lower factor of a symmetric matrix.
	table[OpCholesky] = Entry{
		Name: "cholesky", Arity: 1, Fails: always, Shape: likeLast, Batch: batchLeading,
		Eval: eachMatrix(func(out []float64, x []linalg.Matrix) {
			fault.Unless(linalg.Cholesky(out, x[0]), "Cholesky: the %d×%d matrix is not positive definite", x[0].Rows, x[0].Cols)
		}),
		JVP: func(u *Use, dx []Value) Value {
			const name = "the derivative of Cholesky"
			l, n := u.Y, columns(u.Y)
			inner := Solve(name, l, Solve(name, l, dx[0]).T())
			return l.MatMul(Select(below(n), inner, Select(on(n), inner.Mul(Lit(0.5)), Lit(0))))
		},
	}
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
	table[whole] = Entry{
		Name: name, Arity: 1, Flat: true, Batch: batchLeading,
		Shape: func(in *Instr, x []Type) Type {
			requireMatrices(in, x, square)
			return x[0].WithShape(withSides(x[0].Shape, offset(x[0].Shape, len(factors)))...)
		},
		Eval: eachMatrix(func(out []float64, x []linalg.Matrix) { compute(out, x[0]) }),
	}
	for k, f := range factors {
		table[f.op] = Entry{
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
		}
	}
}

func tall(m, n int) []int   { return []int{m, n} }
func square(_, n int) []int { return []int{n, n} }
func vector(_, n int) []int { return []int{n} }

func asRow(v Value) Value    { return v.Expand(v.Rank()-1, 1) }
func asColumn(v Value) Value { return v.Expand(v.Rank(), 1) }

// overGaps divides element i, j of a by w[j] - w[i], and clears the diagonal.
func overGaps(a, w Value) Value {
	diagonal := on(columns(w))
	return Select(diagonal, Lit(0), a.Div(Select(diagonal, Lit(1), asRow(w).Sub(asColumn(w)))))
}

func defineEigh() {
	defineFactors(OpEigh, "eigh", true, linalg.Eigh,
		factor{OpEigenvalues, "eigenvalues", vector, func(of func(Op) Value, da Value) Value {
			v := of(OpEigenvectors)
			return v.Mul(da.MatMul(v)).Sum(v.Rank() - 2)
		}},
		factor{OpEigenvectors, "eigenvectors", square, func(of func(Op) Value, da Value) Value {
			v := of(OpEigenvectors)
			return v.MatMul(overGaps(product(v, true, da.MatMul(v), false), of(OpEigenvalues)))
		}})
}

func defineQR() {
	// parts returns dA·R⁻¹, and the triangular matrix dR·R⁻¹.
	parts := func(of func(Op) Value, da Value) (scaled, upper Value) {
		scaled = solve("the derivative of QR", of(OpR), 1, da.T()).T()
		c, n := product(of(OpQ), true, scaled, false), columns(da)
		return scaled, Select(below(n), Lit(0), Select(on(n), c, c.Add(c.T())))
	}
	defineFactors(OpQR, "qr", false, linalg.QR,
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
		diagonal := on(columns(s))
		opposed = Select(diagonal, Lit(0), p.Sub(p.T()).Div(Select(diagonal, Lit(1), asRow(s).Add(asColumn(s)))))
		return p, overGaps(p.Add(p.T()), s).Mul(Lit(0.5)), opposed.Mul(Lit(0.5))
	}
	defineFactors(OpSVD, "svd", false, linalg.SVD,
		factor{OpLeftVectors, "leftvectors", tall, func(of func(Op) Value, da Value) Value {
			p, shared, opposed := parts(of, da)
			u := of(OpLeftVectors)
			du := u.MatMul(shared.Add(opposed))
			if m, n := sides(u.Shape(), false); m == n {
				return du
			}
			return du.Add(da.MatMul(of(OpRightVectors)).Sub(u.MatMul(p)).Div(asRow(of(OpSingularValues))))
		}},
		factor{OpSingularValues, "singularvalues", vector, func(of func(Op) Value, da Value) Value {
			return of(OpLeftVectors).Mul(da.MatMul(of(OpRightVectors))).Sum(da.Rank() - 2)
		}},
		factor{OpRightVectors, "rightvectors", square, func(of func(Op) Value, da Value) Value {
			_, shared, opposed := parts(of, da)
			return of(OpRightVectors).MatMul(shared.Sub(opposed))
		}})
}
