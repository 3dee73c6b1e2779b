package gpu

import (
	"fmt"
	"os"
	"testing"

	"github.com/nabla-go/nabla/gpu/internal/plan"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/irtest"
	"github.com/nabla-go/nabla/tensor"
)

type T = tensor.Tensor

var cpu tensor.Device

// agree fails unless a result is on the device, and near the CPU's.
func (b bench) agree(t *testing.T, what string, got, want T) {
	t.Helper()
	if got.Device() != b.device {
		t.Errorf("%s is on %v", what, got.Device())
	}
	irtest.Close(t, what, valueOf(got.To(cpu)), valueOf(want), b.tolerance())
}

// both compares f on the device and on the CPU.
func (b bench) both(t *testing.T, what string, f func(x ...T) T, x ...T) {
	t.Helper()
	placed := make([]T, len(x))
	for i := range x {
		placed[i] = x[i].To(b.device)
	}
	b.agree(t, what, f(placed...), f(x...))
}

// sizes tries the kernels that take several passes, at lengths around those where a pass is added.
func (b bench) sizes(t *testing.T) {
	for _, shape := range [][]int{{1, 1, 1}, {3, 32, 1}, {1, 33, 3}, {2, 1025, 2}, {1, 40000, 1}, {300, 2, 5}} {
		// Quarters add up exactly, and tie.
		x := tensor.Div(tensor.Round(tensor.Mul(b.normal(1, shape...), 8)), 4)
		spoiled := tensor.Where(tensor.Equal(x, 3), nan, x)
		rows := tensor.Mul(tensor.Pow(tensor.Rand(2).Uniform(shape[1]), 6), 7).As(tensor.Int64)
		for name, f := range map[string]func(x ...T) T{
			"Sum":             func(x ...T) T { return x[0].Sum(1) },
			"Sum of the ends": func(x ...T) T { return x[0].Sum(0, 2) },
			"Max":             func(x ...T) T { return x[1].Max(1) },
			"ArgMax":          func(x ...T) T { return x[1].ArgMax(1) },
			"ArgMin":          func(x ...T) T { return x[0].ArgMin() },
			"CumSum":          func(x ...T) T { return x[0].CumSum(1) },
			"count":           func(x ...T) T { return tensor.Less(x[0], 0).Sum() },
			"ScatterAdd": func(x ...T) T {
				return tensor.ScatterAdd(tensor.Take(x[0], make([]int, 9), 1), x[2], x[0], 1)
			},
		} {
			b.both(t, fmt.Sprint(name, shape), f, x, spoiled, rows)
		}
	}
}

func (b bench) products(t *testing.T) {
	own := newBench(t, b.kind, func(target *plan.Target, _ *int) { target.BLAS = nil })
	for _, size := range [][4]int{{1, 16, 1, 16}, {2, 65, 63, 66}, {1, 17, 2049, 16}, {3, 1, 300, 5}, {1, 600, 500, 1}, {1, 1, 700, 400}, {2, 130, 125, 131}} {
		count, m, k, n := size[0], size[1], size[2], size[3]
		x := []ir.Value{valueOf(b.normal(1, count, k+1, m)), valueOf(b.normal(2, count, k, n))}
		for name, f := range map[string]func(left, right ir.Value) ir.Value{
			"strided":   func(left, right ir.Value) ir.Value { return left.MatMul(right) },
			"flipped":   func(left, right ir.Value) ir.Value { return right.T().MatMul(left.T()) },
			"reversed":  func(left, right ir.Value) ir.Value { return left.Reverse(0).MatMul(right.Reverse(1)) },
			"broadcast": func(left, right ir.Value) ir.Value { return left.Row(0).Broadcast(count, m, k).MatMul(right) },
		} {
			p := irtest.Build(func(x []ir.Value) ir.Value { return f(x[0].SliceAxis(1, 1, k, 1).T(), x[1]) }, x...)
			b.agreesOn(t, fmt.Sprint(name, size), p, x, b, own)
		}
	}
	if own.Stats().Products != 0 {
		t.Error("a library did a product that it was not to do")
	}
	if b.kind == "cuda" && b.Stats().Products == 0 {
		report := t.Log
		if os.Getenv("NABLA_CUBLAS_LIB") != "" {
			report = t.Error
		}
		report("cuBLAS did no product")
	}
}

func flat(ts ...T) T {
	for i := range ts {
		ts[i] = ts[i].Reshape(-1)
	}
	return tensor.Concat(0, ts...)
}

// factorise compares each factorisation with the CPU's, on stacks of matrices of some sizes.
func (b bench) factorise(t *testing.T, sizes ...int) {
	symmetric := func(a T) T { return a.MatMul(a.Transpose(0, 2, 1)) }
	for _, n := range sizes {
		// The diagonal keeps the eigenvalues apart, and so the vectors well defined.
		a := tensor.Add(tensor.Div(b.normal(1, 3, n, n), 4), b.of(tensor.Diag(tensor.Linspace(2, float64(2*n), n))))
		tall := tensor.Concat(1, a, b.normal(2, 3, 2, n))
		for name, f := range map[string]func(x ...T) T{
			"Inv":    func(x ...T) T { return tensor.Inv(x[0].Reverse(1)) },
			"Det":    func(x ...T) T { return tensor.Det(x[0].Reverse(1)) },
			"LogDet": func(x ...T) T { return tensor.LogDet(x[0].Reverse(1)) },
			"SolveTriangular": func(x ...T) T {
				return flat(tensor.SolveTriangular(x[0], x[0].Slice(2, 0, 1), true), tensor.SolveTriangular(x[0], x[0], false))
			},
			"Cholesky": func(x ...T) T { return tensor.Cholesky(symmetric(x[0])) },
			"Eigh":     func(x ...T) T { return flat(tensor.Eigh(tensor.Sub(x[0], 3))) },
			"QR":       func(x ...T) T { return flat(tensor.QR(x[1])) },
			"SVD":      func(x ...T) T { return flat(tensor.SVD(x[1])) },
		} {
			b.both(t, fmt.Sprint(name, n), f, a, tall)
		}
	}
}

func (b bench) factorisations(t *testing.T) {
	b.factorise(t, 1, 2, 7)
	singular := b.of([][]float64{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}})
	b.both(t, "a loss of rank", func(x ...T) T {
		u, s, vt := tensor.SVD(x[0])
		return flat(tensor.Mul(u, s).MatMul(vt), u.Transpose().MatMul(u))
	}, singular)
	b.both(t, "scales", func(x ...T) T { return tensor.Solve(x[0], x[1]) }, b.of([][]float64{{1e-20, 2e-20}, {3e20, 1e20}}), b.of([]float64{5e-20, 5e20}))
	b.both(t, "NaN", func(x ...T) T { return tensor.Inv(x[0]) }, b.of([][][]float64{{{nan, 1}, {2, 3}}, {{4, 1}, {2, 3}}}))
	irtest.Refused(t, func() { tensor.Inv(singular.To(b.device)) }, "Inv", "3×3", "singular")
	irtest.Refused(t, func() { tensor.Cholesky(singular.To(b.device)) }, "not positive definite")
}

func (b bench) largeFactorisations(t *testing.T) {
	large := tensor.Add(tensor.Div(b.normal(1, 260, 260), 50), b.of(tensor.Eye(260)))
	present := false
	library := newBench(t, b.kind, func(target *plan.Target, _ *int) {
		target.OwnColumns = 1
		present = target.Solver != nil && target.Solver()
	})
	if !present {
		irtest.Refused(t, func() { tensor.Det(large.To(b.device)) }, "256 columns", "cuSOLVER", "CPU")
		if b.kind == "cuda" && os.Getenv("NABLA_CUSOLVER_LIB") != "" {
			t.Error("cuSOLVER does not load")
		}
		return
	}
	b.both(t, "a large Solve", func(x ...T) T { return tensor.Solve(x[0], x[0].Index(3)) }, large)
	library.dtype = b.dtype
	library.factorise(t, 7)
	singular := b.of([][]float64{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}).To(library.device)
	irtest.Refused(t, func() { tensor.Inv(singular) }, "Inv", "3×3", "singular")
	irtest.Refused(t, func() { tensor.Cholesky(singular) }, "not positive definite")
}
