package autodiff_test

import (
	"io"
	"reflect"
	"sync"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/tensor"
)

type layer interface{ weight() T }

type dense struct{ w T }

func (d dense) weight() T { return d.w }

type shared struct{ w T }

func (s *shared) weight() T { return s.w }

type model struct {
	name    string
	sizes   []int
	layers  []layer
	byName  map[string]T
	none    *dense
	squash  func(T) T
	labels  T
	started time.Time
	failure error
}

func TestGradientsHaveTheStructureOfTheArgument(t *testing.T) {
	m := model{
		name: "net", sizes: []int{1, 2}, layers: []layer{dense{of(2.0)}, &shared{of(3.0)}},
		byName: map[string]T{"b": of(5.0), "a": of(7.0)}, squash: tensor.Neg, labels: tensor.Arange(2), started: time.Now(), failure: io.EOF,
	}
	g := autodiff.Grad(func(p model) T {
		if p.failure != io.EOF || p.started != m.started {
			t.Error("the constants changed on their way in")
		}
		y := p.squash(mul(mul(p.layers[0].weight(), p.layers[1].weight()), mul(p.byName["b"], p.labels.Sum())))
		p.sizes[0], p.byName["b"], p.layers[1].(*shared).w = 99, T{}, T{}
		return y
	})(m)
	equal(t, "the gradient", of([]T{g.layers[0].weight(), g.layers[1].weight(), g.byName["a"], g.byName["b"]}), vec(-15, -10, 0, -6))
	equal(t, "the gradient of integers", g.labels, []int{0, 0})
	if g.name != "net" || !reflect.DeepEqual(g.sizes, []int{1, 2}) || g.none != nil {
		t.Errorf("the constants came back as %q, %v and %v", g.name, g.sizes, g.none)
	}
	equal(t, "the argument afterwards", of([]any{m.sizes[0], m.byName["b"], m.layers[1].weight()}), vec(1, 5, 3))
}

type ring struct {
	w    T
	next *ring
}

func TestSharedPointersStayShared(t *testing.T) {
	a := &ring{w: of(2.0)}
	a.next = &ring{of(3.0), a}
	f := func(r *ring) T { return mul(r.w, mul(r.next.w, r.next.next.w)) }
	g := autodiff.Grad(f)(a)
	equal(t, "the gradient", of([]T{g.w, g.next.w}), vec(12, 4))
	if g.next.next != g || g == a {
		t.Error("the gradient is not a ring of its own")
	}
	_, dy := autodiff.JVP(f, a, g)
	equal(t, "the derivative along it", dy, 160.0)
	refused(t, func() { autodiff.JVP(f, a, &ring{next: &ring{next: &ring{}}}) }, "v.next.next", "shared")
}

func TestJacobianShapes(t *testing.T) {
	m := tensor.Ones(2, 3)
	for _, c := range []struct {
		got  T
		want []int
	}{
		{autodiff.Jacobian(tensor.Sin)(of(1.0)), []int{}},
		{autodiff.Jacobian(func(x T) T { return x.Sum(0) })(m), []int{3, 2, 3}},
		{autodiff.Hessian(func(x T) T { return x.Prod(1) })(m), []int{2, 2, 3, 2, 3}},
		{autodiff.Jacobian(func(p pair) []T { return []T{p.A, p.A} })(pair{m, vec(1)}), []int{2, 2, 3, 7}},
		{autodiff.Jacobian(func(x []T) T { return x[0] })([]T{vec(1, 2), vec(1)}), []int{2, 3}},
		{autodiff.Hessian(func(p pair) T { return p.A.Sum() })(pair{m, tensor.Arange(4)}), []int{6, 6}},
		{autodiff.Jacobian(func(T) T { return m })(tensor.Zeros(0)), []int{2, 3, 0}},
	} {
		if !reflect.DeepEqual(c.got.Shape(), c.want) {
			t.Errorf("got shape %v, want %v", c.got.Shape(), c.want)
		}
	}
	byKey := autodiff.Jacobian(func(p map[int]T) T { return mul(p[10], 3) })(map[int]T{10: of(1.0), 9: of(1.0), 11: of(1.0)})
	equal(t, "the columns of a map", byKey, vec(0, 3, 0))
	equal(t, "a narrow Jacobian", autodiff.Jacobian(tensor.Neg)(of([]float32{1})), [][]float32{{-1}})
}

func TestBadArgumentsAreNamed(t *testing.T) {
	type mixed struct {
		W     T
		Scale float32
	}
	one, loop := of(1.0), []any{nil}
	loop[0] = loop
	refused(t, func() { autodiff.Grad(func(mixed) T { return one })(mixed{}) }, "Grad", "x.Scale", "float32")
	refused(t, func() { autodiff.Grad(func([]any) T { return one })([]any{one, complex64(1i)}) }, "x[1]", "complex64")
	refused(t, func() { autodiff.Grad(func(*mat.SymDense) T { return one })(mat.NewSymDense(1, nil)) }, "mat.SymDense")
	refused(t, func() { autodiff.Grad(func([]any) T { return one })(loop) }, "holds itself")
	refused(t, func() { autodiff.Grad(func(map[*int]T) T { return one })(map[*int]T{new(int): one}) }, "no order")
	refused(t, func() { autodiff.Grad(func(int) T { return one })(3) }, "int", "no float64")
	refused(t, func() { autodiff.Grad(summed(tensor.Sin))(tensor.Arange(3)) }, "int64", "As(")
	refused(t, func() { autodiff.Grad(tensor.Sin)(vec(1, 2)) }, "scalar", "[2]", "Jacobian")
	refused(t, func() { autodiff.Grad[T, T](nil) }, "nil")
	refused(t, func() { autodiff.JVP(func(p pair) T { return p.A }, pair{one, vec(1, 2)}, pair{one, vec(1)}) }, "v.B has shape [1]", "x.B has shape [2]")
	refused(t, func() { autodiff.JVP(func(x []T) T { return x[0] }, []T{one}, []T{one, one}) }, "length 2", "length 1")
	refused(t, func() { autodiff.JVP(tensor.Sin, one, of(1i)) }, "complex128", "float64")
	refused(t, func() { autodiff.Pack(func(int) float64 { return 0 }) }, "Pack", "func(int) float64")
	refused(t, func() { autodiff.Pack(func(x, y float64) float64 { return x })([]float64{1}) }, "2 arguments", "length 1")
}

func TestCompiledFloatCodeIsRefused(t *testing.T) {
	refused(t, func() { autodiff.Grad(func(x float64) float64 { return x * x })(2) }, "compiled program", "tensor.Tensor")
	refused(t, func() {
		autodiff.Grad(func(x T) (y T) {
			defer func() { _ = recover() }()
			return of(x.Float64())
		})(of(2.0))
	}, "compiled program")
	refused(t, func() { autodiff.Grad(func(x T) T { return of(real(x.Complex128s()[0])) })(of(2.0)) }, "compiled program")
}

func TestNestedDerivativesKeepTheirVariablesApart(t *testing.T) {
	one := of(1.0)
	equal(t, "a sum", autodiff.Grad(func(x T) T { return mul(x, autodiff.Grad(after(add, x))(one)) })(one), 1.0)
	equal(t, "a product", autodiff.Grad(func(x T) T { return mul(x, autodiff.Grad(after(mul, x))(one)) })(of(3.0)), 6.0)
	equal(t, "a pullback", autodiff.Grad(func(x T) T {
		_, pull := autodiff.VJP(tensor.Exp, of(0.0))
		return pull(mul(x, x))
	})(of(3.0)), 6.0)
}

func TestStopGrad(t *testing.T) {
	f := func(x T) T { return mul(x, autodiff.StopGrad(pair{x, x}).B) }
	compiled := autodiff.Compile(autodiff.Grad(f))
	equal(t, "compiled", of([]T{compiled(of(3.0)), compiled(of(4.0))}), vec(3, 4))
	equal(t, "batched", autodiff.Batch(autodiff.Grad(f))(vec(3, 4)), vec(3, 4))
	equal(t, "twice", autodiff.Hessian(f)(of(3.0)), 0.0)
	equal(t, "as a number", autodiff.Grad(func(x T) T { return mul(x, autodiff.StopGrad(x).Float64()) })(of(3.0)), 3.0)
}

func TestWhatFKeepsStaysATensor(t *testing.T) {
	var kept T
	autodiff.Hessian(func(x T) T { kept = mul(x, x); return kept })(of(3.0))
	equal(t, "a later derivative", autodiff.Grad(after(mul, kept))(of(1.0)), 9.0)
}

func TestManyGoroutines(t *testing.T) {
	f := func(x T) T {
		parts := make([]T, 4)
		var wg sync.WaitGroup
		for i := range parts {
			wg.Go(func() { parts[i] = autodiff.Grad(func(y T) T { return mul(mul(y, y), x) })(x) })
		}
		wg.Wait()
		return of(parts).Sum()
	}
	compiled, results := autodiff.Compile(autodiff.Grad(f)), make([]T, 32)
	var wg sync.WaitGroup
	for i := range results {
		wg.Go(func() { results[i] = add(compiled(of(float64(i))), autodiff.Grad(f)(of(float64(i)))) })
	}
	wg.Wait()
	equal(t, "the gradients", of(results), mul(tensor.Arange(32), 32.0))
}

func TestAPointerToNoNumberKeepsItsIdentity(t *testing.T) {
	type material struct{ uses int }
	type part struct {
		of     *material
		volume T
	}
	steel := &material{}
	density := map[*material]float64{steel: 7.8}
	g := autodiff.Grad(func(p part) T {
		p.of.uses++
		return mul(p.volume, density[p.of])
	})(part{steel, of(2.0)})
	equal(t, "the gradient", g.volume, 7.8)
	if g.of != steel || steel.uses != 0 {
		t.Errorf("the material came back as %p, not %p, with %d uses", g.of, steel, steel.uses)
	}
}

func TestWritesThroughAKeptPointerOnTwoGoroutinesAreRefused(t *testing.T) {
	type counted struct {
		calls *int
		w     T
	}
	x := counted{new(int), of(1.0)}
	refused(t, func() {
		autodiff.Grad(func(outer counted) T {
			var wg sync.WaitGroup
			wg.Go(func() {
				refused(t, func() { autodiff.Grad(func(p counted) T { *p.calls++; return p.w })(x) }, "another goroutine")
			})
			wg.Wait()
			return outer.w
		})(x)
	}, "x.calls", "another goroutine")
	if *x.calls != 0 {
		t.Error("the write reached the caller")
	}
}
