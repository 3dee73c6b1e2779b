package oracletest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/irtest"
	"github.com/nabla-go/nabla/tensor"
)

type stored struct {
	DType string
	Shape []int
	Data  []any
}

func (s *stored) tensor() T {
	if s == nil {
		return T{}
	}
	for i, x := range s.Data {
		if parts, isComplex := x.([]any); isComplex {
			s.Data[i] = complex(parts[0].(float64), parts[1].(float64))
		}
	}
	dtype := tensor.Float64
	for dtype.String() != s.DType {
		dtype++
	}
	return tensor.Of(s.Data).As(dtype).Reshape(s.Shape...)
}

func tensors(list []*stored) (ts []T) {
	for _, s := range list {
		ts = append(ts, s.tensor())
	}
	return ts
}

type params struct {
	Axes, Perm, Shape, Dims, Starts, Limits, Strides, Low, High, Interior, Sizes []int
	Axis, K                                                                      int
	Spec                                                                         string

	Left           []int `json:"lhs_contract"`
	Right          []int `json:"rhs_contract"`
	LeftBatch      []int `json:"lhs_batch"`
	RightBatch     []int `json:"rhs_batch"`
	OffsetDims     []int `json:"offset_dims"`
	CollapsedDims  []int `json:"collapsed_slice_dims"`
	StartIndexMap  []int `json:"start_index_map"`
	SliceSizes     []int `json:"slice_sizes"`
	WindowDims     []int `json:"update_window_dims"`
	InsertedDims   []int `json:"inserted_window_dims"`
	ScatterDims    []int `json:"scatter_dims_to_operand_dims"`
	IndexVectorDim int   `json:"index_vector_dim"`
}

var (
	unaries = map[string]func(T) T{
		"neg": tensor.Neg, "exp": tensor.Exp, "log": tensor.Log, "sin": tensor.Sin, "cos": tensor.Cos, "tanh": tensor.Tanh,
		"sqrt": tensor.Sqrt, "rsqrt": tensor.Rsqrt, "expm1": tensor.Expm1, "log1p": tensor.Log1p, "abs": tensor.Abs,
		"conj": tensor.Conj, "real": tensor.Real, "imag": tensor.Imag, "sign": tensor.Sign,
		"inv": tensor.Inv, "det": tensor.Det, "cholesky": tensor.Cholesky,
		"logdet": tensor.LogDet, "expm": tensor.Expm,
		"eigenvectors":    func(a T) T { _, v := tensor.Eigh(a); return v },
		"qr":              func(a T) T { return joined(tensor.QR(a)) },
		"svd":             func(a T) T { u, _, vh := tensor.SVD(a); return joined(u, vh) },
		"filter_positive": func(a T) T { return tensor.Filter(a, tensor.Greater(a.Transpose().Index(0), 0)) },
		"eigvalsh":        func(a T) T { w, _ := tensor.Eigh(a); return w },
		"svdvals":         func(a T) T { _, s, _ := tensor.SVD(a); return s },
	}
	binaries = map[string]func(a, b any) T{
		"add": tensor.Add, "sub": tensor.Sub, "mul": tensor.Mul, "div": tensor.Div, "pow": tensor.Pow,
		"maximum": tensor.Maximum, "minimum": tensor.Minimum, "atan2": tensor.Atan2, "hypot": tensor.Hypot,
	}
	alongAxes = map[string]func(T, ...int) T{
		"sum": T.Sum, "prod": T.Prod, "max": T.Max, "min": T.Min, "mean": T.Mean, "sum_squares": T.SumSquares,
		"logsumexp": tensor.LogSumExp, "reverse": T.Reverse, "diagonal": tensor.Diagonal, "fft": tensor.FFT, "ifft": tensor.IFFT,
	}
	others = map[string]func(x []T, p params) T{
		"clamp":   func(x []T, _ params) T { return tensor.Clamp(x[0], x[1], x[2]) },
		"where":   func(x []T, _ params) T { return tensor.Where(x[0], x[1], x[2]) },
		"cumsum":  func(x []T, p params) T { return x[0].CumSum(p.Axis) },
		"softmax": func(x []T, p params) T { return tensor.Softmax(x[0], p.Axis) },
		"dot_general": func(x []T, p params) T {
			return tensor.DotGeneral(x[0], x[1], tensor.Contraction{Left: p.Left, Right: p.Right, LeftBatch: p.LeftBatch, RightBatch: p.RightBatch})
		},
		"einsum":           func(x []T, p params) T { return tensor.Einsum(p.Spec, x...) },
		"transpose":        func(x []T, p params) T { return x[0].Transpose(p.Perm...) },
		"reshape":          func(x []T, p params) T { return x[0].Reshape(p.Shape...) },
		"broadcast_in_dim": func(x []T, p params) T { return tensor.BroadcastInDim(x[0], p.Shape, p.Dims) },
		"tril":             func(x []T, p params) T { return tensor.Tril(x[0], p.K) },
		"triu":             func(x []T, p params) T { return tensor.Triu(x[0], p.K) },
		"slice":            func(x []T, p params) T { return tensor.StridedSlice(x[0], p.Starts, p.Limits, p.Strides) },
		"pad":              func(x []T, p params) T { return tensor.Pad(x[0], p.Low, p.High, p.Interior) },
		"concat":           func(x []T, p params) T { return tensor.Concat(p.Axis, x...) },
		"take":             func(x []T, p params) T { return tensor.Take(x[0], x[1], p.Axis) },
		"scatter_add":      func(x []T, p params) T { return tensor.ScatterAdd(x[0], x[1], x[2], p.Axis) },
		"gather": func(x []T, p params) T {
			w := tensor.Windows{OffsetDims: p.OffsetDims, CollapsedDims: p.CollapsedDims, StartIndexMap: p.StartIndexMap, IndexVectorDim: p.IndexVectorDim}
			return tensor.Gather(x[0], x[1], w, p.SliceSizes)
		},
		"scatter": func(x []T, p params) T {
			w := tensor.Windows{OffsetDims: p.WindowDims, CollapsedDims: p.InsertedDims, StartIndexMap: p.ScatterDims, IndexVectorDim: p.IndexVectorDim}
			return tensor.Scatter(x[0], x[1], x[2], w)
		},
		"dynamic_slice":        func(x []T, p params) T { return tensor.DynamicSlice(x[0], x[1], p.Sizes...) },
		"dynamic_update_slice": func(x []T, _ params) T { return tensor.DynamicUpdateSlice(x[0], x[1], x[2]) },
		"solve":                func(x []T, _ params) T { return tensor.Solve(x[0], x[1]) },
		"solve_lower":          func(x []T, _ params) T { return tensor.SolveTriangular(x[0], x[1], true) },
		"solve_upper":          func(x []T, _ params) T { return tensor.SolveTriangular(x[0], x[1], false) },
		"conv":                 func(x []T, p params) T { return tensor.Conv(x[0], x[1], p.Strides, p.Low) },
		"sort":                 func(x []T, p params) T { return tensor.Sort(x[0], p.Axis) },
	}
)

// hostOnly has the names of the operations that a device refuses.
var hostOnly = map[string]string{"fft": "FFT", "ifft": "IFFT", "expm": "Expm", "sort": "Sort"}

func joined(a, b T) T { return tensor.Concat(0, a.Reshape(-1), b.Reshape(-1)) }

type opRow struct {
	Op                     string
	Params                 params
	Inputs, Tangents, VJP  []*stored
	Output, JVP, Cotangent *stored
	Second                 []*stored `json:"jvp_of_vjp"`
}

func (row opRow) apply(x []T) T {
	switch {
	case unaries[row.Op] != nil:
		return unaries[row.Op](x[0])
	case binaries[row.Op] != nil:
		return binaries[row.Op](x[0], x[1])
	case alongAxes[row.Op] != nil:
		return alongAxes[row.Op](x[0], row.Params.Axes...)
	}
	return others[row.Op](x, row.Params)
}

// mendClamp corrects the one element at which JAX's derivative is not that of
// its own value. Where x < hi < lo the result is hi, and moves with hi, as a
// difference shows. JAX gives it no derivative.
func (row opRow) mendClamp(t *testing.T) {
	const at, hi = 3, 2
	x := tensors(row.Inputs)
	x[hi] = tensor.Add(x[hi], 0.25)
	if slope := (row.apply(x).At(at) - row.Output.tensor().At(at)) / 0.25; slope != 1 || row.JVP.Data[at] != 0.0 {
		t.Fatalf("the slope is %v and JAX gives %v; want 1 and 0", slope, row.JVP.Data[at])
	}
	row.JVP.Data[at], row.VJP[hi].Data[at] = row.Tangents[hi].Data[at], row.Cotangent.Data[at]
}

// A Setting is where and how precisely the operations are done. The zero Setting is the CPU, in float64.
type Setting struct {
	Device  tensor.Device
	Float32 bool
}

func (s Setting) place(list ...*stored) []T {
	ts := tensors(list)
	for i, t := range ts {
		if s.Float32 && t.DType() == tensor.Float64 {
			t = t.As(tensor.Float32)
		}
		ts[i] = t.To(s.Device)
	}
	return ts
}

// Operations compares the value and derivatives of tensor operations with JAX's. A GPU has no complex ones.
func (s Setting) Operations(t *testing.T) {
	tolerance, noise := 1e-10, 1e-4
	if s.Float32 {
		tolerance, noise = 1e-4, 1
	}
	for i, row := range slices.Concat(read[opRow](t, "tensor-ops.jsonl", 126), read[opRow](t, "array-ops.jsonl", 33)) {
		if s.Device != (tensor.Device{}) && slices.ContainsFunc(row.Inputs, func(x *stored) bool { return x.DType == "complex128" }) {
			continue
		}
		t.Run(fmt.Sprint(i+1, "-", row.Op), func(t *testing.T) {
			if name := hostOnly[row.Op]; name != "" && s.Device != (tensor.Device{}) {
				irtest.Refused(t, func() { row.apply(s.place(row.Inputs...)) }, name+" cannot run on")
				return
			}
			if row.Op == "clamp" {
				row.mendClamp(t)
			}
			check := func(what string, got []T, want ...*stored) {
				t.Helper()
				for k, w := range want {
					if w == nil {
						continue
					}
					// Scaled, so that the tolerance is of the largest element even where that is small.
					scale := tensor.Abs(w.tensor()).Max().Float64()
					if scale < 1e-14 {
						scale = noise
					}
					if got[k].Device() != s.Device {
						t.Errorf("%s is on %v, want %v", what, got[k].Device(), s.Device)
					}
					scaled := func(x T) ir.Value { return ir.Handle(tensor.Div(x.To(tensor.Device{}), scale)).Value() }
					irtest.Close(t, what, scaled(got[k]), scaled(s.place(w)[0]), tolerance)
				}
			}
			x, v := s.place(row.Inputs...), s.place(row.Tangents...)
			pull := func(x []T) []T {
				_, pullback := autodiff.VJP(row.apply, x)
				return pullback(s.place(row.Cotangent)[0])
			}
			y, dy := autodiff.JVP(row.apply, x, v)
			check("the value", []T{row.apply(x), y}, row.Output, row.Output)
			check("the JVP", []T{dy}, row.JVP)
			check("the VJP", pull(x), row.VJP...)
			_, second := autodiff.JVP(pull, x, v)
			check("the JVP of the VJP", second, row.Second...)
			_, pullback := autodiff.VJP(pull, x)
			check("the VJP of the VJP, by symmetry", pullback(v), row.Second...)
		})
	}
}
