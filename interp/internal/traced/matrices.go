package traced

import (
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/tensor"
)

func tensorOf(v ir.Value) tensor.Tensor { return tensor.Tensor(v.Handle()) }

func valueOf(t tensor.Tensor) ir.Value { return ir.Handle(t).Value() }

// Matrix returns the rows×cols matrix whose rows start stride apart in data.
func Matrix(data []float64, rows, cols, stride int) tensor.Tensor {
	packed := make([]float64, rows*cols)
	for i := 0; i < rows && cols > 0; i++ {
		copy(packed[i*cols:], data[i*stride:][:cols])
	}
	return tensorOf(trace.Gather(packed, rows, cols))
}

// Store is the reverse of Matrix.
func Store(data []float64, stride int, matrix tensor.Tensor) {
	rows := matrix.Shape()[0]
	cols := matrix.Shape()[1]
	if stride == cols || rows == 1 {
		trace.Fill(data[:rows*cols], valueOf(matrix))
		return
	}
	packed := matrix.Float64s()
	for i := range rows {
		copy(data[i*stride:], packed[i*cols:][:cols])
	}
	trace.LeftSlice(data[:(rows-1)*stride+cols])
}

// StoreTriangle is Store for one triangle of a square matrix. It leaves the rest of data as it is.
func StoreTriangle(data []float64, stride int, uplo blas.Uplo, matrix tensor.Tensor) {
	n := matrix.Shape()[0]
	packed := matrix.Float64s()
	for i := range n {
		if uplo == blas.Upper {
			copy(data[i*stride+i:], packed[i*n+i:(i+1)*n])
		} else {
			copy(data[i*stride:], packed[i*n:][:i+1])
		}
	}
	trace.LeftSlice(data[:(n-1)*stride+n])
}

// Triangle returns a triangular matrix, whatever lies in the other half of its memory.
func Triangle(a blas64.Triangular) tensor.Tensor {
	whole := Matrix(a.Data, a.N, a.N, a.Stride)
	if a.Diag == blas.Unit {
		return tensor.Where(half(a.N, a.Uplo, 1), whole, tensor.Eye(a.N))
	}
	return tensor.Where(half(a.N, a.Uplo, 0), whole, 0)
}

// Symmetric returns the whole of a symmetric matrix.
func Symmetric(a blas64.Symmetric) tensor.Tensor {
	whole := Matrix(a.Data, a.N, a.N, a.Stride)
	return tensor.Where(half(a.N, a.Uplo, 0), whole, whole.Transpose())
}

// half returns the mask of a triangle, from the diagonal that is offset away from the main one.
func half(n int, uplo blas.Uplo, offset int) tensor.Tensor {
	mask := array.New(ir.Type{DType: array.Bool, Shape: []int{n, n}})
	ones := slices.Repeat([]uint8{1}, n)
	for i := range n {
		row := mask.Data.([]uint8)[i*n:][:n]
		if uplo == blas.Upper {
			copy(row[i+offset:], ones)
		} else {
			copy(row[:i+1-offset], ones)
		}
	}
	return tensorOf(ir.FromArray(mask))
}

// Cholesky returns the lower factor of a, or false if a is not positive definite.
func Cholesky(a tensor.Tensor) (lower tensor.Tensor, ok bool) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *fault.Error:
			valueOf(a).Peek() // no guard tells why this call took another path
		default:
			panic(r)
		}
	}()
	return tensor.Cholesky(a), true
}
