// Package linalg factorises real matrices. Cholesky, LU, QR and the solves rest on
// the machine floor's matrix product, and Eigh and SVD on gonum's LAPACK.
//
// Each function writes its results one after another to out, row-major, and
// leaves its operands alone. It takes finite matrices that are not empty.
package linalg

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/host"
)

// A Matrix is dense and row-major, with no room between its rows.
type Matrix = blas64.General

func matrix(rows, cols int, data []float64) Matrix {
	return Matrix{Rows: rows, Cols: cols, Stride: cols, Data: data[:rows*cols]}
}

func clone(a Matrix) Matrix { return matrix(a.Rows, a.Cols, slices.Clone(a.Data)) }

// copyTo returns a copy of a at the start of out.
func copyTo(out []float64, a Matrix) Matrix {
	copy(out, a.Data)
	return matrix(a.Rows, a.Cols, out)
}

func row(a Matrix, i int) []float64 { return a.Data[i*a.Stride:][:a.Cols] }

// workspace is how many copies of its operand a factorisation may need.
const workspace = 4

// Each applies f to every matrix of some stacks, in float64. Where the first
// stack has a matrix that is not finite the result is NaN, since LAPACK may not
// end on one.
func Each(t array.Type, stacks []*array.Array, f func(out []float64, x []Matrix)) *array.Array {
	out := array.New(array.Type{Shape: t.Shape})
	FillEach(out, stacks, f)
	return array.Convert(out, t.DType)
}

// FillEach is Each into an array of float64s, which f may find blank.
func FillEach(out *array.Array, stacks []*array.Array, f func(out []float64, x []Matrix)) {
	t, lead := out.Type, stacks[0].Rank()-2
	array.Reserve(array.Count(stacks[0].Shape[lead:]), 8*workspace)
	wide := make([]*array.Array, len(stacks))
	for k, a := range stacks {
		wide[k] = array.Convert(a, array.Float64)
	}
	for i := 0; out.Size() > 0 && i < array.Count(t.Shape[:lead]); i++ {
		x := make([]Matrix, len(wide))
		for k, a := range wide {
			x[k] = matrix(a.Shape[lead], a.Shape[lead+1], a.Block(i, a.Shape[lead:]).Float64s())
		}
		result := out.Block(i, t.Shape[lead:]).Float64s()
		if finite(x[0].Data) {
			host.Poll()
			f(result, x)
		} else {
			fillNaN(result)
		}
	}
}

func finite(xs []float64) bool {
	// A sum is finite only if its terms are, and is quick.
	if math.Abs(floats.Sum(xs)) <= math.MaxFloat64 {
		return true
	}
	return !slices.ContainsFunc(xs, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
}

func fillNaN(xs []float64) {
	for i := range xs {
		xs[i] = math.NaN()
	}
}

// quickSize is the number of elements below which LAPACK ends within milliseconds.
const quickSize = 1 << 13

// interruptibly runs f. LAPACK cannot be stopped, so an interrupt leaves a long f behind.
func interruptibly(size int, f func()) {
	if size < quickSize || !host.Current().RunsCells() {
		f()
		return
	}
	done := make(chan any, 1)
	go func() {
		defer func() { done <- recover() }()
		f()
	}()
	for tick := time.Tick(10 * time.Millisecond); ; host.Poll() {
		select {
		case failure := <-done:
			if failure != nil {
				panic(failure)
			}
			return
		case <-tick:
		}
	}
}

// callLAPACK calls a routine on a once to ask how much room it wants, and once with that room.
func callLAPACK(a Matrix, routine func(work []float64, size int)) {
	var size [1]float64
	routine(size[:], -1)
	work := make([]float64, max(int(size[0]), 1))
	interruptibly(len(a.Data), func() { routine(work, len(work)) })
}
