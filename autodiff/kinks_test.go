package autodiff_test

import (
	"math"
	"testing"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/tensor"
)

func TestCurvatureThroughALengthOfZeroIsTrue(t *testing.T) {
	origin := tensor.Zeros(2)
	for _, c := range []struct {
		name string
		f    func(T) T
		want []float64 // the diagonal
	}{
		{"a bump", func(x T) T { r := x.Norm(); return tensor.Exp(mul(tensor.Neg(r), r)) }, []float64{-2, -2}},
		{"two calls", func(x T) T { return mul(x.Norm(), x.Norm()) }, []float64{2, 2}},
		{"a cube", func(x T) T { return tensor.Pow(x.Norm(), 3) }, []float64{0, 0}},
		{"Hypot", func(x T) T { return tensor.Cos(tensor.Hypot(x.Index(0), mul(2, x.Index(1)))) }, []float64{-1, -4}},
		{"Abs", func(x T) T { return mul(tensor.Abs(x), vec(1, 2)).SumSquares() }, []float64{2, 8}},
		{"complex Abs", func(x T) T { return tensor.Abs(mul(x, vec(1, 1)).MatMul(of([]complex128{1, 2i}))).SumSquares() }, []float64{2, 8}},
		{"a Matérn kernel", func(x T) T { r := x.Norm(); return mul(add(1, r), tensor.Exp(tensor.Neg(r))) }, []float64{-1, -1}},
		{"a length that stays 0", func(x T) T { return add(sub(x, x).Norm(), x.SumSquares()) }, []float64{2, 2}},
		{"a length that is left out", func(x T) T { return tensor.Maximum(x.Norm(), add(x.SumSquares(), 1)) }, []float64{2, 2}},
	} {
		want := mul(tensor.Eye(2), c.want)
		equal(t, c.name, autodiff.Hessian(c.f)(origin), want)
		equal(t, c.name+", by HVP", autodiff.HVP(c.f, origin, vec(1, 1)), c.want)
		equal(t, c.name+", in reverse", reverse(reverse(c.f))(origin), c.want)
		equal(t, c.name+", forward", forward(forward(c.f))(origin), c.want[0]+c.want[1])
		equal(t, c.name+", the diagonal", autodiff.HessianDiagonal(c.f)(origin), c.want)
		equal(t, c.name+", by Partial", autodiff.Partial(c.f, origin, 0, 2), c.want[1])
		compiled := autodiff.Compile(autodiff.Laplacian(c.f))
		compiled(vec(1, 2))
		equal(t, c.name+", compiled", compiled(origin), c.want[0]+c.want[1])
		rows := autodiff.Batch(autodiff.Hessian(c.f))(of([][]float64{{1, 2}, {0, 0}}))
		equal(t, c.name+", in a batch", rows.Index(1), want)
	}
}

func TestCurvatureThatCannotBeHadIsNaN(t *testing.T) {
	origin := tensor.Zeros(2)
	fourth := func(x T) T { return tensor.Pow(tensor.Abs(x), 4) }
	squared := func(scale T) func(T) T { return func(x T) T { return mul(scale, tensor.Pow(x.Norm(), 2)) } }
	for name, got := range map[string]T{
		"a product of two kinks": forward(reverse(func(x T) T { a := tensor.Abs(x); return mul(a.Index(0), a.Index(1)) }))(origin),
		"x·|x|":                  reverse(reverse(func(x T) T { return mul(x, tensor.Abs(x)) }))(of(0.0)),
		"kinks that cancel": reverse(reverse(func(x T) T {
			return sub(tensor.Abs(x), tensor.Abs(mul(2, x))).SumSquares()
		}))(of(0.0)),
		"a fourth derivative": reverse(reverse(reverse(reverse(fourth))))(of(0.0)),
		"the same by Partial": autodiff.Partial(fourth, of(0.0), 4),
		"a third, by another input": reverse(func(scale T) T {
			return autodiff.Laplacian(squared(scale))(origin)
		})(of(1.0)),
	} {
		if !math.IsNaN(got.Sum().Float64()) {
			t.Errorf("%s is %v", name, got)
		}
	}
}

func TestCurvatureThroughALengthOfZeroInsideABody(t *testing.T) {
	square := func(x T) T { a := tensor.Abs(x); return mul(a, a) }
	steps := func(x T) T { return autodiff.Iterate(func(s T) T { return add(s, square(s)) }, x, 3) }
	equal(t, "Checkpoint", reverse(reverse(autodiff.Checkpoint(square)))(of(0.0)), 2.0)
	equal(t, "Iterate", forward(reverse(steps))(of(0.0)), 6.0)
	compiled := autodiff.Compile(autodiff.Laplacian(steps))
	compiled(of(0.1))
	equal(t, "compiled", compiled(of(0.0)), 6.0)
	slope := autodiff.Trace(reverse(square), of(1.0))
	equal(t, "a derivative that was traced", reverse(func(x T) T { return slope.Run(x)[0] })(of(0.0)), nan)
	equal(t, "the same elsewhere", reverse(func(x T) T { return slope.Run(x)[0] })(of(-1.0)), 2.0)
}
