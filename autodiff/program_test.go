package autodiff_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/tensor"
)

func TestAProgramPrintsAndRuns(t *testing.T) {
	p := autodiff.Trace(func(x T) T { tensor.Cos(x); return add(tensor.Sin(x), tensor.Sin(x)).Sum() }, vec(1, 2))
	want := `program(x0 float64[2]) {
	v0 float64[2] = sin(x0)
	v1 float64[2] = add(v0, v0)
	v2 float64 = sum(v1) axes=[0]
	return v2
}`
	if p.String() != want {
		t.Errorf("got\n%s\nwant\n%s", p, want)
	}
	equal(t, "a run", p.Run(vec(0, 0))[0], 0.0)
	equal(t, "the gradient of a run", autodiff.Grad(func(x T) T { return p.Run(x)[0] })(vec(0, 0)), vec(2, 2))
	refused(t, func() { p.Run() }, "1 inputs", "not 0")
	refused(t, func() { p.Run(vec(1, 2, 3)) }, "[3]", "[2]")
	refused(t, func() { p.Run(of([]float32{1, 2})) }, "float32")
	refused(t, func() { new(autodiff.Program).Run() }, "Trace")
}

func TestGuardsHoldAProgramToItsPath(t *testing.T) {
	p := autodiff.Trace(func(x T) T { return tensor.Truncate(x, tensor.Greater(x, 0).Sum(), 0) }, vec(1, 2, -3))
	equal(t, "the same length", p.Run(vec(-1, 5, 6))[0], vec(-1, 5))
	refused(t, func() { p.Run(vec(1, 2, 3)) }, "guard")
	refused(t, func() { p.JVP(nil).Program.Run(vec(1, 2, 3), vec(1, 1, 1)) }, "guard")

	recovers := autodiff.Trace(invertOrZero, tensor.Zeros(1, 1))
	refused(t, func() { recovers.Run(tensor.Ones(1, 1)) }, "guard")
}

func invertOrZero(a T) (inverse T) {
	defer func() {
		if recover() != nil {
			inverse = mul(a, 0)
		}
	}()
	return tensor.Inv(a)
}

func TestDerivativesOfAProgramReportWhatIsAbsent(t *testing.T) {
	x := []T{of(2.0), of(3.0), of(4)}
	p := autodiff.Trace(func(x []T) []T { return []T{tensor.Floor(x[0]), tensor.Pow(x[0], x[1]), mul(x[1], x[2])} }, x)
	check := func(name string, d autodiff.Derivative, inputs, outputs []int, seeds []T, want T) {
		t.Helper()
		if !reflect.DeepEqual(d.Inputs, inputs) || !reflect.DeepEqual(d.Outputs, outputs) {
			t.Fatalf("%s: the derivatives sit at %v and %v, want %v and %v", name, d.Inputs, d.Outputs, inputs, outputs)
		}
		equal(t, name, of(d.Program.Run(append(x, seeds...)...)), want)
	}
	base := p.JVP([]bool{true, false, true})
	check("JVP", base, []int{3, -1, -1}, []int{-1, 0, -1}, []T{of(1.0)}, vec(12))
	if text := base.Program.String(); strings.Contains(text, "log") || strings.Contains(text, "floor") {
		t.Errorf("the derivative computes what it does not need:\n%s", text)
	}
	check("VJP", p.VJP(nil, []bool{true, false, true}), []int{3, -1, 4}, []int{-1, 0, -1}, []T{of(1.0), of(10.0)}, vec(40))
	check("nothing active", p.VJP(make([]bool, 3), make([]bool, 3)), []int{-1, -1, -1}, []int{-1, -1, -1}, nil, vec())
	refused(t, func() { p.JVP([]bool{true}) }, "JVP", "3 inputs", "length 1")

	second := base.Program.VJP([]bool{true, false, false, false}, nil)
	equal(t, "the second derivative", second.Program.Run(append(x, of(1.0), of(1.0))...)[0], 12.0)
}

func TestTheCacheCanBeInspectedAndCleared(t *testing.T) {
	autodiff.ClearCache()
	for _, k := range []float64{2, 3, 4} {
		equal(t, "the gradient", reverse(after(mul, vec(k, -k)))(vec(1, 1)), vec(k, -k))
	}
	if s := autodiff.Cache(); s.Entries != 1 || s.Hits != 2 || s.Misses != 1 || s.Bytes == 0 {
		t.Errorf("got %+v, want one entry that was missed once and hit twice", s)
	}
	autodiff.ClearCache()
	if s := autodiff.Cache(); s != (autodiff.CacheStats{}) {
		t.Errorf("got %+v after clearing", s)
	}
}

func TestCompileTracesOnlyWhatIsNew(t *testing.T) {
	type input struct {
		x     T
		power int
	}
	traces := 0
	f := autodiff.Compile(func(in input) T {
		traces++
		if tensor.Less(in.x.Sum(), 0).Bool() {
			return tensor.Neg(in.x)
		}
		return tensor.Pow(in.x, in.power)
	})
	for i, c := range []struct {
		input
		want   any
		traces int
	}{
		{input{vec(2), 2}, vec(4), 1},
		{input{vec(3), 2}, vec(9), 1},
		{input{vec(-3), 2}, vec(3), 2},
		{input{vec(4), 2}, vec(16), 2},
		{input{vec(2), 3}, vec(8), 3},
		{input{vec(2, 3), 2}, vec(4, 9), 4},
		{input{of([]float32{2}), 2}, []float32{4}, 5},
		{input{vec(-5), 2}, vec(5), 5},
	} {
		if equal(t, "the result", f(c.input), c.want); traces != c.traces {
			t.Fatalf("call %d: traced %d times, want %d", i, traces, c.traces)
		}
	}
	for n := range 40 {
		f(input{tensor.Ones(n + 3), 2})
	}
	before := traces
	if f(input{vec(2), 2}); traces != before+1 {
		t.Error("a program outlived 40 newer ones")
	}
}

func TestCompileIsFUnderAnotherTrace(t *testing.T) {
	k := of(2.0)
	f := autodiff.Compile(func(x T) T { return mul(k, x) })
	f(of(3.0))
	equal(t, "the gradient in a captured variable", autodiff.Grad(func(x T) T { k = x; return f(of(3.0)) })(of(5.0)), 3.0)
}

func TestCompileKeepsFailures(t *testing.T) {
	f := autodiff.Compile(func(i T) T { tensor.Take(vec(1, 2), i, 0); return i })
	f(of(1))
	refused(t, func() { f(of(2)) }, "Take", "index 2")
	g := autodiff.Compile(invertOrZero)
	equal(t, "past a recover", of([]T{g(tensor.Zeros(1, 1)), g(tensor.Full(2.0, 1, 1))}).Reshape(2), vec(0, 0.5))
}
