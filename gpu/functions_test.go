package gpu

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/oracletest"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/irtest"
	"github.com/nabla-go/nabla/tensor"
)

var nan, inf = math.NaN(), math.Inf(1)

func withNegatives(xs ...float64) []float64 {
	for _, x := range xs {
		xs = append(xs, -x)
	}
	return xs
}

// combinations returns some columns, whose rows are every choice of that many numbers.
func combinations[T any](numbers []T, arity int) [][]T {
	columns := make([][]T, arity)
	for row := range int(math.Pow(float64(len(numbers)), float64(arity))) {
		for k := range columns {
			columns[k], row = append(columns[k], numbers[row%len(numbers)]), row/len(numbers)
		}
	}
	return columns
}

// operands returns the edges of an operation's domain, and random numbers of every size.
func operands(r *rand.Rand, op ir.Op) [][]float64 {
	edges := withNegatives(0, 0.5, 1, 2, 3, 2.5, 1e-30, 1e30, inf, nan)
	if op.Entry().Arity < 3 {
		edges = append(edges, withNegatives(1e-7, 0.49999997, 0.99999994, 1.0000001, 1.5, 7, 10, 35, 88.5, 89.2, 100, 1000,
			math.Pi, math.Pi/2, 8388609, 3e38, 2e-38)...)
	}
	columns := combinations(edges, op.Entry().Arity)
	for k := range columns {
		for range 4000 {
			size := []float64{r.Float64(), 10 * r.Float64(), 100 * r.Float64(), 1 + r.NormFloat64()/100, math.Exp(170 * (r.Float64() - 0.5))}
			columns[k] = append(columns[k], math.Copysign(size[r.IntN(len(size))], r.NormFloat64()))
		}
	}
	if count := map[ir.Op]int{ir.OpLdexp: 400, ir.OpPowLog: 5, ir.OpPolygamma: 7}[op]; count > 0 {
		for i := range columns[0] {
			if columns[len(columns)-1][i] = float64(r.IntN(count)); op == ir.OpLdexp {
				columns[1][i] -= 200
			}
		}
	}
	return columns
}

// slack returns how many roundings an operation may be off at some operands, and what size those are roundings of.
func slack(op ir.Op, x []float64, want float64) (roundings, size float64) {
	switch size = math.Abs(want); op {
	case ir.OpPow, ir.OpPowTerm, ir.OpPowLog:
		return 256, size
	case ir.OpFMA:
		return 2, max(size, math.Abs(x[2]))
	case ir.OpSin, ir.OpCos, ir.OpTan, ir.OpAcos, ir.OpLog2, ir.OpErfinv:
		return 16, size
	case ir.OpLgamma, ir.OpPolygamma, ir.OpGamma:
		if x[0] < 0 || op == ir.OpPolygamma && x[1] == 0 { // near their zeros these are differences
			return 1024, max(size, 1)
		}
		return 64, size
	case ir.OpErfc:
		return 32, size
	case ir.OpErfcinv:
		return 16, max(size, 0.1)
	}
	return 12, size
}

// outOfReach reports whether the CPU is no oracle at some operands, or a float32 on the way is out of range.
func (b bench) outOfReach(op ir.Op, x []float64) bool {
	extreme := func(y float64) bool { return b.dtype == array.Float32 && (math.Abs(y) > 3e38 || math.Abs(y) < 2e-38) }
	switch op {
	case ir.OpErfcinv:
		return x[0] != 0 && math.Abs(x[0]) < 0.1 // Go rounds 1 - x first
	case ir.OpPowTerm:
		return extreme(math.Pow(x[1], x[2])) && x[1] != 0 && !math.IsInf(x[1], 0)
	case ir.OpPowLog:
		return extreme(math.Pow(x[0], x[1])) && x[0] != 0 && !math.IsInf(x[0], 0)
	case ir.OpFMA:
		return extreme(x[0] * x[1])
	case ir.OpPolygamma:
		return math.Abs(x[0]) > 1e7 || math.Abs(x[0]) < 1e-30
	}
	return false
}

// functions compares each elementwise operation with the CPU's, element by element.
func (b bench) functions(t *testing.T) {
	rounding, least := 0x1p-24, 0x1p-126
	if b.dtype == array.Float64 {
		rounding, least = 0x1p-43, 0x1p-1022 // Go's math is itself off by more than CUDA's
	}
	for op := range ir.NumOps {
		if op.Entry().Real == nil || op.Entry().Device.HostOnly || op == ir.OpSelect {
			continue
		}
		var host, placed []ir.Value
		for _, column := range operands(irtest.Seeded(int(op)), op) {
			v := irtest.Vector(column...).As(array.Float32).As(b.dtype)
			host, placed = append(host, v), append(placed, v.To(b.where()))
		}
		wants, wrong := ir.Apply(op, host...).Array().Float64s(), 0
		for i, got := range ir.Apply(op, placed...).Array().Float64s() {
			want, x := wants[i], []float64{}
			for _, v := range host {
				x = append(x, v.Row(i).Array().Float64s()[0])
			}
			roundings, size := slack(op, x, want)
			near := math.Abs(got-want) <= roundings*rounding*size+2*least && !math.IsInf(want, 0)
			if got == want && (op == ir.OpPolygamma || math.Signbit(got) == math.Signbit(want)) ||
				got != want && near || math.IsNaN(got) && math.IsNaN(want) || b.outOfReach(op, x) {
				continue
			}
			if wrong++; wrong <= 3 {
				t.Errorf("%s%v = %v, want %v", op, x, got, want)
			}
		}
	}
}

func (b bench) series(t *testing.T) {
	for _, s := range oracletest.AllSeries(t) {
		x, v := b.of([][]float64{s.X}), b.of([][]float64{s.V})
		series := func(x, v tensor.Tensor) []float64 {
			return autodiff.TaylorBatch(s.Apply, x, v, len(s.Coeffs)-1).Coeffs.Float64s()
		}
		want, tolerance := s.Coeffs, 1e-9
		if b.dtype == array.Float32 {
			// Rounding x moves the series by more than the device may.
			want, tolerance = series(x.As(tensor.Float64), v.As(tensor.Float64)), 1e-3
		}
		got := series(x.To(b.device), v.To(b.device))
		for k := range want {
			if math.IsInf(b.of(1000*want[k]).Float64(), 0) {
				break
			}
			// A coefficient that is small beside its neighbours is their difference.
			size := max(math.Abs(want[k]), min(math.Abs(want[max(k-1, 0)]), math.Abs(want[min(k+1, len(want)-1)]))/10, 1e-34)
			if !(math.Abs(got[k]-want[k]) <= tolerance*size) && (want[k] != 0 || math.Abs(got[k]) > tolerance/1000) {
				t.Errorf("%s at %v along %v: coefficient %d is %v, want %v", s.Func, s.X, s.V, k, got[k], want[k])
			}
		}
	}
}

// conventions compares derivatives and series with the CPU's at kinks, poles and the ends of domains.
func (b bench) conventions(t *testing.T) {
	pair := func(f func(a, b any) T) func([]T) T { return func(x []T) T { return f(x[0], x[1]) } }
	single := func(f func(T) T) func([]T) T { return func(x []T) T { return f(x[0]) } }
	columns := combinations(append(withNegatives(0.5, 1, 2, inf), 0, nan), 2)
	for name, f := range map[string]func([]T) T{
		"Abs": single(tensor.Abs), "Sqrt": single(tensor.Sqrt), "Log": single(tensor.Log), "Log1p": single(tensor.Log1p),
		"Acosh": single(tensor.Acosh), "Atanh": single(tensor.Atanh), "Asin": single(tensor.Asin), "Tanh": single(tensor.Tanh),
		"Hypot": pair(tensor.Hypot), "Pow": pair(tensor.Pow), "Mod": pair(tensor.Mod), "Div": pair(tensor.Div), "Mul": pair(tensor.Mul),
		"Maximum": pair(tensor.Maximum), "FMin": pair(tensor.FMin), "Atan2": pair(tensor.Atan2),
		"Clamp": func(x []T) T { return tensor.Clamp(x[0], x[1], 1) },
		"Max":   func(x []T) T { return tensor.Stack(0, x...).Max(0) },
		"Where": func(x []T) T { return tensor.Where(tensor.Less(x[0], 1), x[1], tensor.Sqrt(x[0])) },
		"x - x": func(x []T) T { return tensor.Add(tensor.Sub(x[0], x[0]), tensor.Mul(tensor.Div(x[1], x[1]), 0)) },
	} {
		all := autodiff.Compile(func(x []T) T {
			ones := tensor.Where(tensor.IsNaN(x[0]), b.of(1), 1)
			gradient := autodiff.Grad(func(x []T) T { return f(x).Sum() })(x)
			return tensor.Concat(0, tensor.Stack(0, gradient...), autodiff.Taylor(f, x, []T{ones, tensor.Neg(ones)}, 2).Coeffs)
		})
		x := []T{b.of(columns[0]), b.of(columns[1])}
		for _, mode := range []string{"traced", "compiled"} {
			b.agree(t, name+", "+mode, all([]T{x[0].To(b.device), x[1].To(b.device)}), all(x))
		}
	}
}

var wholeEdges = []int64{0, 1, -1, 2, 3, -7, 31, 64, 1<<24 + 1, 1<<31 - 1, -1 << 31, 1 << 31, 1<<32 - 1, 1 << 32, -1<<32 - 5,
	1<<40 + 1<<16, 1<<40 + 1<<16 + 1, 123456789012345, math.MaxInt64, math.MinInt64}

func (b bench) integers(t *testing.T) {
	for _, dtype := range []array.DType{array.Int64, array.Int32, array.Uint32} {
		for op := range ir.NumOps {
			if op.Entry().Int == nil || op == ir.OpSelect {
				continue
			}
			var host, placed []ir.Value
			for k, column := range combinations(wholeEdges, op.Entry().Arity) {
				v := valueOf(tensor.Of(column)).As(dtype)
				if k == 1 && op.Entry().Fails != nil {
					v = ir.Select(v.Equal(ir.Lit(0)).Or(v.Less(ir.Lit(0)).And(ir.Truth(op == ir.OpPow))), ir.Lit(5), v)
				}
				host, placed = append(host, v), append(placed, v.To(b.where()))
			}
			identical(t, fmt.Sprint(op, " of ", dtype), ir.Apply(op, placed...), ir.Apply(op, host...))
		}
	}
}

func (b bench) casts(t *testing.T) {
	reals := irtest.Vector(withNegatives(0, 0.7, 1.5, 16777216, 2147483520, 1<<31, 3e9, 4294967040, 1<<32, 1e15, 9.2e18, 1<<63, 1e30, inf, nan)...)
	for from := range array.NumDTypes {
		for to := range array.NumDTypes {
			v := valueOf(tensor.Of(wholeEdges))
			if from.Inexact() {
				v = reals
			}
			if v = v.As(from); b.Supports(from) && b.Supports(to) {
				identical(t, fmt.Sprint(from, " as ", to), v.To(b.where()).As(to), v.As(to))
			}
		}
	}
}

func identical(t *testing.T, what string, got, want ir.Value) {
	t.Helper()
	for i := range want.Size() {
		if g, w := got.Array().Block(i, nil), want.Array().Block(i, nil); g.Text("%v") != w.Text("%v") || !slices.Equal(got.Shape(), want.Shape()) {
			t.Errorf("%s: element %d is %s, want %s", what, i, g.Text("%v"), w.Text("%v"))
			return
		}
		got = ir.FromArray(got.Array())
	}
}
