package tensor_test

import (
	"math"
	"testing"

	"github.com/nabla-go/nabla/internal/program/irtest"
	"github.com/nabla-go/nabla/tensor"
)

func TestMistakesNameTheOperationAndTheValues(t *testing.T) {
	m, v, z := counting(2, 3), vec(1, 2), of([]complex128{1i})
	singular := of([][]float64{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}})
	for want, f := range map[string]func(){
		"Of: the row at [1] has length 1, but the first has length 2":            func() { of([][]int{{1, 2}, {3}}) },
		"Of: a string is not a tensor":                                           func() { of("1") },
		"Of: nil is not a tensor":                                                func() { of(nil) },
		"Of: 18446744073709551615 does not fit in an int64":                      func() { of(uint64(math.MaxUint64)) },
		"Zeros: shape [2 -1] has a negative length":                              func() { tensor.Zeros(2, -1) },
		"Linspace: the count -1 is negative":                                     func() { tensor.Linspace(0, 1, -1) },
		"As: there is no DType(9)":                                               func() { v.As(9) },
		"Add: shapes [2 3] and [2] do not broadcast":                             func() { tensor.Add(m, v) },
		"Where: shapes [2] and [2 3] do not broadcast":                           func() { tensor.Where(tensor.Less(v, 0), m, 0) },
		"Where: the condition is float64, not bool":                              func() { tensor.Where(v, 1, 0) },
		"Add: -1 does not fit in uint32":                                         func() { tensor.Add(m.As(tensor.Uint32), -1) },
		"integer division by zero":                                               func() { tensor.Mod(1, m) },
		"the negative power -1":                                                  func() { tensor.Pow(m, -1) },
		"Less is not defined on complex128":                                      func() { tensor.Less(z, 0) },
		"Max: the tensor is complex128":                                          func() { z.Max() },
		"Max: shape [0 2] has no elements along axes [0]":                        func() { tensor.Zeros(0, 2).Max(0) },
		"Sum: axis -3 is out of range for shape [2 3]":                           func() { m.Sum(-3) },
		"Sum: [1 -1] names axis 1 of shape [2 3] twice":                          func() { m.Sum(1, -1) },
		"Reshape: the 6 elements of shape [2 3] do not fit shape [4 -1]":         func() { m.Reshape(4, -1) },
		"Reshape: shape [-1 -1] does not say":                                    func() { m.Reshape(-1, -1) },
		"Transpose: [0] does not name each axis of shape [2 3]":                  func() { m.Transpose(0) },
		"Broadcast: shape [2] does not stretch to [2 3]":                         func() { v.Broadcast(2, 3) },
		"BroadcastInDim: dims[0] = 2 is past output rank 1":                      func() { tensor.BroadcastInDim(v, []int{2}, []int{2}) },
		"Index: index -1 is out of range for axis 0 of shape [2 3]":              func() { m.Index(-1) },
		"At: index [1] does not have one number for each axis of shape [2 3]":    func() { m.At(1) },
		"Float64: the tensor has shape [2], not one element":                     func() { v.Float64() },
		"Dense: shape [] is not a matrix or a vector":                            func() { of(1).Dense() },
		"Slice: [1:4] is out of range for axis 1 of shape [2 3]":                 func() { m.Slice(1, 1, 4) },
		"StridedSlice: steps[0] = 0 is not positive":                             func() { tensor.StridedSlice(v, []int{0}, []int{2}, []int{0}) },
		"Pad: low[0] = -3 and high[0] = 0 cut more":                              func() { tensor.Pad(v, []int{-3}, nil, nil) },
		"PadLike: shape [2] does not fit in shape [1]":                           func() { tensor.PadLike(v, z) },
		"Concat: tensor 1 has shape [2], which does not join shape [2 3]":        func() { tensor.Concat(0, m, v) },
		"Stack: there are no tensors to join":                                    func() { tensor.Stack(0) },
		"Tril: shape [2] is not a matrix":                                        func() { tensor.Tril(v, 0) },
		"MatMul: shapes [2 3] and [2] do not match: 3 columns against 2 rows":    func() { m.MatMul(v) },
		"DotGeneral: axis 0 of shape [2 3] does not match axis 1 of shape [2 3]": func() { tensor.DotGeneral(m, m, tensor.Contraction{Left: []int{0}, Right: []int{1}}) },
		`Einsum "ij,j": j has length 3, but 2 in shape [2]`:                      func() { tensor.Einsum("ij,j", m, v) },
		`Einsum "i->k": k of the result is in no tensor`:                         func() { tensor.Einsum("i->k", v) },
		"Take: index 3 is out of range [0, 3)":                                   func() { tensor.Take(m, 3, 1) },
		"Take: index 7 is out of range [0, 0)":                                   func() { tensor.Take(tensor.Zeros(0), 7, 0) },
		"Take: the indices are float64, not integers":                            func() { tensor.Take(m, v, 0) },
		"ScatterAdd: index -1 is out of range [0, 2)":                            func() { tensor.ScatterAdd(v, -1, 1, 0) },
		"Gather: start index 1 is out of range [0, 1)":                           func() { tensor.Gather(v, 1, tensor.Windows{OffsetDims: []int{0}, StartIndexMap: []int{0}}, []int{2}) },
		"DynamicSlice: a window of shape [3] does not fit in shape [2]":          func() { tensor.DynamicSlice(v, 0, 3) },
		"Truncate: length 3 is out of range for axis 0 of shape [2]":             func() { tensor.Truncate(v, 3, 0) },
		"Solve: the 3×3 matrix is singular":                                      func() { tensor.Solve(singular, tensor.Ones(3)) },
		"Solve: shapes [3 3] and [2] do not have the same number of rows":        func() { tensor.Solve(singular, v) },
		"Det: shape [2 3] is not square":                                         func() { tensor.Det(m) },
		"Cholesky: the 3×3 matrix is not positive definite":                      func() { tensor.Cholesky(singular) },
	} {
		t.Run(want, func(t *testing.T) { irtest.Refused(t, f, want) })
	}
}

func TestHugeTensorsAreRefusedBeforeAllocating(t *testing.T) {
	long := tensor.Ones(1 << 20)
	for name, f := range map[string]func(){
		"Zeros":              func() { tensor.Zeros(1<<20, 1<<20) },
		"an overflow":        func() { tensor.Ones(1<<32, 1<<32) },
		"Eye":                func() { tensor.Eye(1 << 20) },
		"Arange":             func() { tensor.Arange(math.MaxInt) },
		"Linspace":           func() { tensor.Linspace(0, 1, 1<<40) },
		"broadcasting":       func() { tensor.Add(long, long.Reshape(-1, 1)) },
		"an outer product":   func() { tensor.Einsum("i,j", long, long) },
		"Diag":               func() { tensor.Diag(long) },
		"Pad":                func() { tensor.Pad(long, nil, nil, []int{1 << 30}) },
		"Take":               func() { tensor.Take(long.Reshape(1, -1), tensor.Full(0, 1<<20), 0) },
		"a sum over nothing": func() { tensor.Zeros(0, 1<<40).Sum(0) },
	} {
		t.Run(name, func(t *testing.T) { irtest.Refused(t, f, "memory") })
	}
}
