package tensor

import (
	"slices"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

func matricesOf(op string, t Tensor) (a ir.Value, rows, cols int) {
	rows, cols = matrixSides(op, t.ir())
	return inexact(t.ir()), rows, cols
}

func squareMatrices(op string, t Tensor) ir.Value {
	a, rows, cols := matricesOf(op, t)
	fault.Unless(rows == cols, "%s: shape %v is not square", op, t.Shape())
	return a
}

// symmetric returns (a + aᴴ)/2, where aᴴ is the conjugate transpose.
func symmetric(op string, t Tensor) ir.Value {
	half := squareMatrices(op, t).Mul(ir.Lit(0.5))
	return half.Add(half.H())
}

// Solve returns the x for which a.MatMul(x) is b. The last two axes of a are a
// square matrix. A b of rank 1 is a vector; any other holds right-hand sides as
// columns, and its leading axes broadcast against those of a. Solve panics if a
// is singular to working precision.
func Solve(a, b Tensor) Tensor {
	return solveBy("Solve", a, b, func(matrix, sides ir.Value) ir.Value { return ir.Solve("Solve", matrix, sides) })
}

// SolveTriangular is [Solve] by substitution. It reads only the lower triangle
// of a, or else only the upper one, and panics at a zero on the diagonal.
func SolveTriangular(a, b Tensor, lower bool) Tensor {
	const op = "SolveTriangular"
	squareMatrices(op, a)
	triangle := Triu
	if lower {
		triangle = Tril
	}
	return solveBy(op, triangle(a, 0), b, func(matrix, sides ir.Value) ir.Value {
		return ir.SolveTriangular(op, matrix, sides, lower)
	})
}

// solveBy brings a and b to like stacks of matrices, and the solution to the shape of b.
func solveBy(op string, a, b Tensor, solve func(matrix, sides ir.Value) ir.Value) Tensor {
	matrix, sides := squareMatrices(op, a), b.ir()
	if b.Rank() == 1 {
		sides = sides.Expand(1, 1)
	}
	sides, rows, _ := matricesOf(op, wrap(sides))
	fault.Unless(rows == a.Shape()[a.Rank()-1], "%s: shapes %v and %v do not have the same number of rows", op, a.Shape(), b.Shape())
	x := together(op, wrap(matrix), wrap(sides))
	solution := solve(sameStack(op, x[0], x[1]))
	if b.Rank() == 1 {
		solution = solution.Reshape(solution.Shape()[:solution.Rank()-1]...)
	}
	return wrap(solution)
}

// Inv returns the inverse of the matrix in the last two axes. It panics if that is singular to working precision.
func Inv(a Tensor) Tensor { return wrap(ir.Inv("Inv", squareMatrices("Inv", a))) }

// LogDet returns the logarithm of the absolute value of [Det], also where that itself would
// overflow or underflow. At a singular matrix it is -Inf, and its derivative panics.
func LogDet(a Tensor) Tensor { return wrap(ir.Apply(ir.OpLogDet, squareMatrices("LogDet", a))) }

// Expm returns the exponential of the matrix in the last two axes: 1 + a + a·a/2 + …
func Expm(a Tensor) Tensor {
	requireHost("Expm", a)
	return wrap(ir.Apply(ir.OpExpm, squareMatrices("Expm", a)))
}

// Det returns the determinant of the matrix in the last two axes. Its
// derivatives of every order are right at singular matrices too.
func Det(a Tensor) Tensor { return wrap(ir.Apply(ir.OpDet, squareMatrices("Det", a))) }

// Cholesky returns the lower triangular L for which L·Lᴴ is (a + aᴴ)/2, where ᴴ is the
// conjugate transpose. It panics unless that is positive definite.
func Cholesky(a Tensor) Tensor { return wrap(ir.Apply(ir.OpCholesky, symmetric("Cholesky", a))) }

// Eigh returns the ascending eigenvalues of (a + aᴴ)/2, and its orthonormal
// eigenvectors as columns, each with its largest element positive. Values that
// are equal to rounding share their derivatives evenly, and neither their second
// derivatives nor those of their vectors are finite.
func Eigh(a Tensor) (values, vectors Tensor) {
	factors := ir.Instr{Op: ir.OpEigh}.ApplyAll(symmetric("Eigh", a))
	return wrap(factors[0]), wrap(factors[1])
}

// QR factorises an m×n matrix into q, with min(m, n) orthonormal columns, and
// an upper triangular r whose diagonal is real and not negative. Its derivative panics
// unless the first min(m, n) columns are independent.
func QR(a Tensor) (q, r Tensor) {
	matrix, m, n := matricesOf("QR", a)
	last := a.Rank() - 1
	factors := ir.Instr{Op: ir.OpQR}.ApplyAll(matrix.SliceAxis(last, 0, min(m, n), 1))
	basis, upper := factors[0], factors[1]
	if m < n {
		upper = ir.Concat(last, upper, basis.H().MatMul(matrix.SliceAxis(last, m, n-m, 1)))
	}
	return wrap(basis), wrap(upper)
}

// SVD factorises an m×n matrix into u·Diag(s)·vt, with min(m, n) descending
// singular values. Values that are repeated or zero are as in [Eigh].
func SVD(a Tensor) (u, s, vt Tensor) {
	matrix, m, n := matricesOf("SVD", a)
	if m < n {
		matrix = matrix.H()
	}
	factors := ir.Instr{Op: ir.OpSVD}.ApplyAll(matrix)
	if m < n {
		slices.Reverse(factors)
	}
	return wrap(factors[0]), wrap(factors[1]), wrap(factors[2].H())
}
