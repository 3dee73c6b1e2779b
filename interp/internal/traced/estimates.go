package traced

import (
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/tensor"
)

// Some results of LAPACK only decide things, and need no derivative: the condition numbers, and the
// signs of vectors. Compiled code gives them, as a step of the program, so that Compile can repeat it.

// A routine may overwrite its operands.
type routine func(x [][]float64) []float64

var opLAPACK = ir.Declare(ir.Entry{Name: "lapack", Arity: -1, Several: &ir.Several{
	Eval: func(u *ir.Use) []ir.Value {
		var operands [][]float64
		for _, v := range u.X {
			operands = append(operands, slices.Clone(v.Array().Float64s()))
		}
		result := (*u.Params.State.(*routine))(operands)
		return []ir.Value{ir.FromArray(&array.Array{Type: u.Params.Results[0], Data: result})}
	},
}})

func (r routine) on(shape []int, operands ...ir.Value) ir.Value {
	for i, v := range operands {
		operands[i] = apply(ir.OpStopGrad, v)
	}
	params := &ir.Params{Results: []ir.Type{{Shape: shape}}, State: &r}
	return ir.Instr{Op: opLAPACK, Params: params, Mark: ir.Mark{Site: host.Current().Site()}}.ApplyAll(operands...)[0]
}

// estimate runs a routine that takes a matrix with n rows of cols elements, its norm, and room to work.
func estimate(a []float64, n, cols, stride int, norm float64, f func(a []float64, norm float64, work []float64, iwork []int) float64) float64 {
	r := routine(func(x [][]float64) []float64 {
		return []float64{f(x[0], x[1][0], make([]float64, 4*n), make([]int, n))}
	})
	return trace.Float(r.on(nil, valueOf(Matrix(a, n, cols, stride)), trace.Value(norm)))
}

// Gecon is that of lapack64, with no derivative.
func Gecon(kind lapack.MatrixNorm, a blas64.General, norm float64) float64 {
	n := a.Cols
	return estimate(a.Data, n, n, a.Stride, norm, func(data []float64, norm float64, work []float64, iwork []int) float64 {
		return lapack64.Gecon(kind, blas64.General{Rows: n, Cols: n, Stride: n, Data: data}, norm, work, iwork)
	})
}

// Pocon is that of lapack64, with no derivative.
func Pocon(a blas64.Symmetric, norm float64) float64 {
	n, uplo := a.N, a.Uplo
	return estimate(a.Data, n, n, a.Stride, norm, func(data []float64, norm float64, work []float64, iwork []int) float64 {
		return lapack64.Pocon(blas64.Symmetric{N: n, Stride: n, Uplo: uplo, Data: data}, norm, work, iwork)
	})
}

// Pbcon is that of lapack64, with no derivative.
func Pbcon(a blas64.SymmetricBand, norm float64) float64 {
	n, k, uplo := a.N, a.K, a.Uplo
	return estimate(a.Data, n, k+1, a.Stride, norm, func(data []float64, norm float64, work []float64, iwork []int) float64 {
		return lapack64.Pbcon(blas64.SymmetricBand{N: n, K: k, Stride: k + 1, Uplo: uplo, Data: data}, norm, work, iwork)
	})
}

// Trcon is that of lapack64, with no derivative.
func Trcon(kind lapack.MatrixNorm, a blas64.Triangular) float64 {
	n, uplo, diag := a.N, a.Uplo, a.Diag
	return estimate(a.Data, n, n, a.Stride, 0, func(data []float64, _ float64, work []float64, iwork []int) float64 {
		return lapack64.Trcon(kind, blas64.Triangular{N: n, Stride: n, Uplo: uplo, Diag: diag, Data: data}, work, iwork)
	})
}

// withWork calls a routine of LAPACK twice: to ask how much room it wants, and to run.
func withWork(f func(work []float64, size int) bool) {
	wanted := []float64{0}
	f(wanted, -1)
	f(make([]float64, int(wanted[0])), int(wanted[0]))
}

// Eigenvectors returns those that LAPACK picks for a symmetric matrix, as columns, with no derivative.
func Eigenvectors(a tensor.Tensor, uplo blas.Uplo) tensor.Tensor {
	n := a.Shape()[0]
	r := routine(func(x [][]float64) []float64 {
		matrix := blas64.Symmetric{N: n, Stride: n, Uplo: uplo, Data: x[0]}
		withWork(func(work []float64, size int) bool {
			return lapack64.Syev(lapack.EVCompute, matrix, make([]float64, n), work, size)
		})
		return x[0]
	})
	return tensorOf(r.on(a.Shape(), valueOf(a)))
}

// SingularVectors returns the left ones, or else the right ones, that LAPACK picks for
// these jobs. They are columns, as many as there are singular values, and have no derivative.
func SingularVectors(a tensor.Tensor, jobU, jobVT lapack.SVDJob, left bool) tensor.Tensor {
	m := a.Shape()[0]
	n := a.Shape()[1]
	k := min(m, n)
	r := routine(func(x [][]float64) []float64 {
		u := blas64.General{Rows: m, Cols: k, Stride: k, Data: make([]float64, m*k)}
		vt := blas64.General{Rows: k, Cols: n, Stride: n, Data: make([]float64, k*n)}
		matrix := blas64.General{Rows: m, Cols: n, Stride: n, Data: x[0]}
		withWork(func(work []float64, size int) bool {
			return lapack64.Gesvd(jobU, jobVT, matrix, u, vt, make([]float64, k), work, size)
		})
		if left {
			return u.Data
		}
		return vt.Data
	})
	if left {
		return tensorOf(r.on([]int{m, k}, valueOf(a)))
	}
	return tensorOf(r.on([]int{k, n}, valueOf(a))).Transpose()
}
