package tensor_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/nabla-go/nabla/tensor"
)

type T = tensor.Tensor

var (
	of       = tensor.Of
	nan, inf = math.NaN(), math.Inf(1)
)

func vec(xs ...float64) T { return of(xs) }

// counting returns 0, 1, 2, … in a shape.
func counting(shape ...int) T { return tensor.Arange(tensor.Zeros(shape...).Size()).Reshape(shape...) }

// A shown is a tensor, and its dtype and elements to ten digits. Unless a
// comment says otherwise, NumPy gives the same.
type shown struct {
	got  T
	want string
}

func check(t *testing.T, cases []shown) {
	t.Helper()
	for i, c := range cases {
		format := "%v %v"
		switch c.got.DType() {
		case tensor.Float64, tensor.Complex128:
			format = "%v %.10g"
		default:
		}
		if got := fmt.Sprintf(format, c.got.DType(), c.got); got != c.want {
			t.Errorf("case %d: got %s, want %s", i, got, c.want)
		}
	}
}

func TestMakingTensors(t *testing.T) {
	check(t, []shown{
		{T{}, "float64 0"},
		{of([2][]int8{{1, 2}, {3, 4}}), "int64 [[1 2] [3 4]]"},
		{of([]any{true, 2, 0.5}), "float64 [1 2 0.5]"},
		{of([]T{vec(1), vec(2)}), "float64 [[1] [2]]"},
		{of([]complex64{1i}), "complex64 [(0+1i)]"},
		{of(mat.NewDense(2, 2, []float64{1, 2, 3, 4}).T()), "float64 [[1 3] [2 4]]"},
		{of(mat.NewVecDense(2, []float64{1, 2})), "float64 [1 2]"},
		{of(counting(2, 3).Dense()), "float64 [[0 1 2] [3 4 5]]"},
		{tensor.Full(uint32(7), 2), "uint32 [7 7]"},
		{tensor.Eye(2), "float64 [[1 0] [0 1]]"},
		{tensor.Linspace(1, 0, 5), "float64 [1 0.75 0.5 0.25 0]"},
		{tensor.Linspace(2, 3, 1), "float64 [2]"},
		{tensor.Ones(2, 0), "float64 [[] []]"},
		{tensor.Arange(2000), "int64 [0 1 2 ... 1997 1998 1999]"},
	})
}

func TestPromotion(t *testing.T) {
	dtypes := []tensor.DType{tensor.Bool, tensor.Int32, tensor.Uint32, tensor.Int64, tensor.Float32, tensor.Float64, tensor.Complex64, tensor.Complex128}
	// As numpy.promote_types gives it, by place in the list.
	for i, row := range []string{"01234567", "11335577", "23235577", "33335577", "45554567", "55555577", "67776767", "77777777"} {
		for j, want := range row {
			if got := tensor.Where(true, of(1).As(dtypes[i]), of(1).As(dtypes[j])).DType(); got != dtypes[want-'0'] {
				t.Errorf("%v and %v give %v, want %v", dtypes[i], dtypes[j], got, dtypes[want-'0'])
			}
		}
	}
	check(t, []shown{
		{tensor.Mul(of([]float32{1}), 0.1), "float32 [0.1]"},
		{tensor.Mul(of([]float32{1}), 1i), "complex64 [(0+1i)]"},
		{tensor.Add(of([]int32{1}), 2), "int32 [3]"},
		{tensor.Add(of([]int32{1}), 0.5), "float64 [1.5]"},
		{tensor.Less(of([]uint32{1}), -1), "bool [false]"},
		{tensor.Sqrt(tensor.Arange(2)), "float64 [0 1]"},
		{tensor.Add(of(true), true), "int64 2"}, // NumPy gives true
	})
}

// Casts to integers saturate, where NumPy's are undefined.
func TestCasts(t *testing.T) {
	edges := vec(-1.9, 1.9, 1e300, -inf, nan)
	check(t, []shown{
		{edges.As(tensor.Int32), "int32 [-1 1 2147483647 -2147483648 0]"},
		{edges.As(tensor.Uint32), "uint32 [0 1 4294967295 0 0]"},
		{edges.As(tensor.Int64), "int64 [-1 1 9223372036854775807 -9223372036854775808 0]"},
		{edges.As(tensor.Float32), "float32 [-1.9 1.9 +Inf -Inf NaN]"},
		{of([]int{-1, 1 << 40}).As(tensor.Uint32), "uint32 [0 4294967295]"},
		{of([]int{0, 256}).As(tensor.Bool), "bool [false true]"},
		{of([]complex128{2.5 + 1i, 1i}).As(tensor.Int32), "int32 [2 0]"},
		{of([]complex128{0, 1i}).As(tensor.Bool), "bool [false true]"},
	})
}

func TestElementwise(t *testing.T) {
	ints := of([]int{7, -7})
	whole, fraction := tensor.Modf(vec(-2.5))
	mantissa, exp := tensor.Frexp(vec(48, 0, inf))
	check(t, []shown{
		{tensor.Sub(counting(2, 1), counting(3)), "int64 [[0 -1 -2] [1 0 -1]]"},
		{tensor.Div(ints, 2), "int64 [3 -3]"}, // as in Go
		{tensor.Mod(ints, 2), "int64 [1 -1]"},
		{tensor.Pow(ints, 21), "int64 [558545864083284007 -558545864083284007]"},
		{tensor.Add(of([]int32{math.MaxInt32}), 1), "int32 [-2147483648]"},
		{tensor.Sub(of([]uint32{0}), 1), "uint32 [4294967295]"},
		{tensor.Equal(of([]int{1<<53 + 1}), 1<<53), "bool [false]"},
		{tensor.Round(of([]float32{2.5, -0.5, 0.49999997, 8388609})), "float32 [3 -1 0 8.388609e+06]"}, // as in Go
		{tensor.RoundToEven(vec(2.5, 3.5)), "float64 [2 4]"},
		{tensor.Maximum(vec(1, nan), vec(nan, 1)), "float64 [NaN NaN]"},
		{tensor.FMin(vec(1, nan, 3), vec(nan, 2, 4)), "float64 [1 2 3]"},
		{tensor.Clamp(counting(4), 1, 2), "int64 [1 1 2 2]"},
		{tensor.Sign(of([]complex128{3 - 4i, 0})), "complex128 [(0.6-0.8i) (0+0i)]"},
		{tensor.Abs(of([]complex64{3 - 4i})), "float32 [5]"},
		{tensor.Sqrt(of(-4 + 0i)), "complex128 (0+2i)"},
		{tensor.Imag(vec(1)), "float64 [0]"},
		{tensor.Softplus(vec(-800, 0, 800)), "float64 [0 0.6931471806 800]"},
		{tensor.Log(vec(1e-310)), "float64 [-713.8013788]"},
		{tensor.Sinh(vec(710)), "float64 [1.116997383e+308]"},
		{tensor.Stack(0, whole, fraction), "float64 [[-2] [-0.5]]"},
		{tensor.Stack(0, mantissa, exp), "float64 [[0.75 0 +Inf] [6 0 0]]"},
		{tensor.Ldexp(vec(3), -1), "float64 [1.5]"},
		{tensor.IsInf(vec(inf, -inf, nan), -1), "bool [false true false]"},
		{tensor.And(tensor.GreaterEqual(ints, 7), tensor.Not(tensor.IsNaN(ints))), "bool [true false]"},
	})
}

func TestComplexFunctions(t *testing.T) {
	z := of([]complex128{2, -2, 2i, 0.5 - 3i, 1e-20 + 1e-20i, -1e200 + 1e200i})
	check(t, []shown{
		{tensor.Asin(z), "complex128 [(1.570796327+1.316957897i) (-1.570796327+1.316957897i) (0+1.443635475i) (0.1570045948-1.830194762i) (1e-20+1e-20i) (-0.7853981634+461.5567394i)]"},
		{tensor.Acos(z), "complex128 [(0-1.316957897i) (3.141592654-1.316957897i) (1.570796327-1.443635475i) (1.413791732+1.830194762i) (1.570796327-1e-20i) (2.35619449-461.5567394i)]"},
		{tensor.Atan(z), "complex128 [(1.107148718+0i) (-1.107148718+0i) (1.570796327+0.5493061443i) (1.510484493-0.3352934815i) (1e-20+1e-20i) (-1.570796327+5e-201i)]"},
		{tensor.Asinh(z), "complex128 [(1.443635475+0i) (-1.443635475+0i) (1.316957897+1.570796327i) (1.778990494-1.396149862i) (1e-20+1e-20i) (-461.5567394+0.7853981634i)]"},
		{tensor.Acosh(z), "complex128 [(1.316957897+0i) (1.316957897+3.141592654i) (1.443635475+1.570796327i) (1.830194762-1.413791732i) (1e-20+1.570796327i) (461.5567394+2.35619449i)]"},
		{tensor.Atanh(z), "complex128 [(0.5493061443+1.570796327i) (-0.5493061443+1.570796327i) (0+1.107148718i) (0.04893614428-1.256398184i) (1e-20+1e-20i) (-5e-201+1.570796327i)]"},
		{tensor.Tan(of([]complex128{1 + 1000i, 3 + 0i})), "complex128 [(0+1i) (-0.1425465431+0i)]"},
		{tensor.Exp2(of([]complex128{3 + 0i, 1 + 1i})), "complex128 [(8+0i) (1.538477803+1.277922553i)]"},
		{tensor.Softplus(of(1000 + 1i)), "complex128 (1000+1i)"},
	})
}

func TestReductions(t *testing.T) {
	m, none := of([][]float64{{1, 5, 2}, {7, 3, 7}}), tensor.Zeros(0, 2)
	check(t, []shown{
		{counting(2, 3, 2).Sum(0, -1), "int64 [14 22 30]"},
		{m.Mean(1, tensor.KeepAxes), "float64 [[2.666666667] [5.666666667]]"},
		{m.Max(tensor.KeepAxes), "float64 [[7]]"},
		{m.Min(0), "float64 [1 3 2]"},
		{m.Prod(1), "float64 [10 147]"},
		{m.ArgMax(1), "int64 [1 0]"},
		{m.ArgMax(), "int64 3"},
		{vec(1, nan, 0).ArgMin(), "int64 1"},
		{m.CumSum(-1), "float64 [[1 6 8] [7 10 17]]"},
		{m.Norm(0), "float64 [7.071067812 5.830951895 7.280109889]"},
		{of([][]complex64{{3i, 4}}).Norm(1), "float32 [5]"},
		{of(-2.0).Norm(), "float64 2"},
		{vec(3e300, 4e300).Norm(), "float64 5e+300"}, // NumPy overflows
		{vec(1, inf).Norm(), "float64 +Inf"},
		{of([]complex128{1 + 2i}).SumSquares(), "float64 5"},
		{tensor.LogSumExp(vec(1000, 1000)), "float64 1000.693147"},
		{tensor.LogSumExp(vec(-inf, -inf)), "float64 -Inf"},
		{tensor.Softmax(vec(1000, -inf, 1000)), "float64 [0.5 0 0.5]"},
		{tensor.Greater(m, 2).Sum(), "int64 4"},
		{tensor.Full(int32(math.MaxInt32), 2).Sum(), "int64 4294967294"},
		{tensor.Greater(m, 2).All(1), "bool [false true]"},
		{tensor.Stack(0, none.Sum(0), none.Prod(0), none.Mean(0), none.Norm(0), none.All(0), none.Any(0)), "float64 [[0 0] [1 1] [NaN NaN] [0 0] [1 1] [0 0]]"},
		{none.Max(1), "float64 []"},
	})
}

func TestLongSumsKeepTheirDigits(t *testing.T) {
	const n = 1 << 21
	tenths := tensor.Full(float32(0.1), n, 2)
	for name, sum := range map[string]T{
		"all": tensor.Div(tenths.Sum(), 2), "columns": tenths.Sum(0), "rows": tenths.Transpose().Sum(1),
		"running": tenths.CumSum(0).Index(n - 1), "scattered": tensor.ScatterAdd(of([]float32{0}), tensor.Full(0, n), 0.1, 0),
	} {
		if got := sum.Float64s()[0]; math.Abs(got/(0.1*n)-1) > 1e-6 {
			t.Errorf("%s: got %v, want %v", name, got, 0.1*n)
		}
	}
}

func TestContractions(t *testing.T) {
	m, v := counting(2, 3), of([]int{1, 0, -1})
	check(t, []shown{
		{m.MatMul(v), "int64 [-2 -2]"},
		{v.MatMul(v), "int64 2"},
		{v.MatMul(counting(2, 3, 1)), "int64 [[-2] [-2]]"},
		{counting(2, 1, 1, 2).MatMul(counting(2, 2, 1)), "int64 [[[[1]] [[3]]] [[[3]] [[13]]]]"},
		{tensor.Zeros(2, 0).MatMul(tensor.Zeros(0, 1)), "float64 [[0] [0]]"},
		{tensor.Zeros(40, 40).MatMul(tensor.Full(inf, 40, 40)).Index(0, 0), "float64 NaN"},
		{of([]complex128{1i}).MatMul(of([]complex128{1i})), "complex128 (-1+0i)"},
		{tensor.Einsum("ii", counting(3, 3)), "int64 12"},
		{tensor.Einsum("ji", m), "int64 [[0 3] [1 4] [2 5]]"},
		{tensor.Einsum("i,j", v, counting(2)), "int64 [[0 1] [0 0] [0 -1]]"},
		{tensor.Einsum("...i,...i->...", m, v), "int64 [-2 -2]"},
		{tensor.Einsum("ij,kj,k->i", m, m, counting(2)), "int64 [14 50]"},
	})
}

func TestEinsumPlansItsOrder(t *testing.T) {
	// From the left, this would hold 10^12 elements.
	v := tensor.Ones(1e6)
	check(t, []shown{{tensor.Einsum("i,j,j->i", v, v, v).Max(), "float64 1000000"}})
}

func TestStructure(t *testing.T) {
	m := counting(2, 3)
	check(t, []shown{
		{m.Reshape(-1, 2), "int64 [[0 1] [2 3] [4 5]]"},
		{counting(2, 1, 2).Transpose(-1, 0, 1), "int64 [[[0] [2]] [[1] [3]]]"},
		{m.Reverse(), "int64 [[5 4 3] [2 1 0]]"},
		{tensor.Zeros(0).Reverse(), "float64 []"},
		{m.Index(1), "int64 [3 4 5]"},
		{m.Slice(-1, 1, 3), "int64 [[1 2] [4 5]]"},
		{tensor.StridedSlice(m, []int{0, 0}, []int{2, 3}, []int{5, 2}), "int64 [[0 2]]"},
		{tensor.BroadcastInDim(m, []int{3, 1, 2}, []int{2, 0}), "int64 [[[0 3]] [[1 4]] [[2 5]]]"},
		{tensor.Pad(vec(1, 2, 3), []int{-1}, []int{1}, []int{1}), "float64 [0 2 0 3 0]"},
		{tensor.PadLike(vec(1), vec(7, 8, 9)), "float64 [1 0 0]"},
		{tensor.Concat(1, m, tensor.Full(0.5, 2, 1)), "float64 [[0 1 2 0.5] [3 4 5 0.5]]"},
		{tensor.Stack(-1, vec(1, 2), vec(3, 4)), "float64 [[1 3] [2 4]]"},
		{tensor.Tril(m, 0), "int64 [[0 0 0] [3 4 0]]"},
		{tensor.Triu(m.As(tensor.Uint32), 1), "uint32 [[0 1 2] [0 0 5]]"},
		{tensor.Diagonal(m), "int64 [0 4]"},
		{tensor.Diag(of([]bool{true, true})), "bool [[true false] [false true]]"},
		{tensor.Take(m, [][]int{{2}, {0}}, 1), "int64 [[[2] [0]] [[5] [3]]]"},
		{tensor.Take(m, []int{}, 0), "int64 []"},
		{tensor.ScatterAdd(tensor.Zeros(3), []int{2, 0, 2}, 1, 0), "float64 [1 0 2]"},
		{tensor.DynamicSlice(m, []int{-4, 9}, 1, 2), "int64 [[1 2]]"},
		{tensor.DynamicUpdateSlice(vec(nan, 2, 3), vec(8, 9), -1), "float64 [8 9 3]"},
		{tensor.Truncate(m, of(int32(1)), 1), "int64 [[0] [3]]"},
	})
}

func TestLinearAlgebra(t *testing.T) {
	a := of([][]int{{4, 2}, {2, 10}})
	values, _ := tensor.Eigh(of([][]float64{{2, 1}, {1, 2}}))
	check(t, []shown{
		{tensor.Solve(a, vec(8, 22)), "float64 [1 2]"},
		{tensor.Solve(of([][]float64{{1e-200, 0}, {0, 1e200}}), vec(1, 1)), "float64 [1e+200 1e-200]"},
		{tensor.Inv(of([][]float32{{2, 0}, {0, 4}})), "float32 [[0.5 0] [0 0.25]]"},
		{tensor.Det(tensor.Stack(0, a, tensor.Ones(2, 2), tensor.Eye(2).Reverse(0))), "float64 [36 0 -1]"},
		{tensor.Det(tensor.Diag(vec(1e200, 1e200, 1e-300))), "float64 1e+100"},
		{tensor.Det(tensor.Zeros(0, 0)), "float64 1"},
		{tensor.Det(tensor.Full(nan, 2, 2)), "float64 NaN"},
		{tensor.Cholesky(a), "float64 [[2 0] [1 3]]"},
		{values, "float64 [1 3]"},
	})
	for _, shape := range [][]int{{2, 3, 3}, {2, 5, 3}, {2, 3, 5}, {2, 1, 1}, {2, 0, 3}} {
		a := tensor.Rand(1).Normal(shape...)
		gram := a.MatMul(a.Transpose(0, 2, 1))
		q, r := tensor.QR(a)
		u, s, vt := tensor.SVD(a)
		w, v := tensor.Eigh(gram)
		for name, gap := range map[string]T{
			"QR":         tensor.Sub(q.MatMul(r), a),
			"Q":          tensor.Sub(tensor.Einsum("bki,bkj->bij", q, q), tensor.Eye(min(shape[1], shape[2]))),
			"R":          tensor.Tril(r, -1),
			"SVD":        tensor.Sub(u.MatMul(tensor.Diag(s)).MatMul(vt), a),
			"eigenpairs": tensor.Sub(tensor.Einsum("bik,bk,bjk->bij", v, w, v), gram),
		} {
			if size := gap.Norm().Float64(); !(size < 1e-13) {
				t.Errorf("%s of shape %v is off by %v", name, shape, size)
			}
		}
	}
}

func TestRandomTensors(t *testing.T) {
	const n = 40000
	g := tensor.Rand(1)
	normal, uniform := g.Normal(n), g.Uniform(n)
	if !tensor.Equal(normal, tensor.Rand(1).Normal(n)).All().Bool() || tensor.Equal(normal, tensor.Rand(2).Normal(n)).Any().Bool() {
		t.Error("the numbers do not follow the seed")
	}
	moments := of([]T{normal.Mean(), tensor.Div(normal.SumSquares(), n), uniform.Mean(), uniform.Min(), uniform.Max()})
	if tensor.Abs(tensor.Sub(moments, vec(0, 1, 0.5, 0, 1))).Max().Float64() > 0.03 {
		t.Errorf("got the moments and bounds %v", moments)
	}
}

func TestATensorSharesNoMemory(t *testing.T) {
	numbers, shape, matrix := []float64{1, 2}, []int{1, 2}, mat.NewDense(1, 1, []float64{3})
	a, b := of(numbers).Reshape(shape...), of(matrix)
	numbers[0], shape[0], a.Float64s()[0], a.Shape()[0] = 9, 9, 9, 9
	matrix.Set(0, 0, 9)
	a.Dense().Set(0, 0, 9)
	check(t, []shown{{a, "float64 [[1 2]]"}, {b, "float64 [[3]]"}})
}
