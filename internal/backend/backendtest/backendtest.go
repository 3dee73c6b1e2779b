// Package backendtest is the conformance suite that every back end must pass.
package backendtest

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/irtest"
)

// Run puts a back end through the suite, in each dtype that it supports.
func Run(t *testing.T, b backend.Backend) {
	for dtype := range array.NumDTypes {
		if !b.Supports(dtype) {
			continue
		}
		s := suite{b, dtype}
		t.Run(dtype.String(), func(t *testing.T) {
			t.Run("transfers", s.transfers)
			t.Run("operations", s.operations)
			t.Run("failures", s.failures)
			t.Run("goroutines", s.goroutines)
			if dtype.Kind() == array.Real {
				t.Run("edges", s.edges)
			}
		})
	}
}

type suite struct {
	backend.Backend
	dtype array.DType
}

func (s suite) tolerance() float64 {
	if s.dtype.RealPart() == array.Float32 {
		return 1e-4
	}
	return 1e-11
}

func (s suite) random(seed int, shape ...int) ir.Value {
	return irtest.Uniform(irtest.Seeded(seed), ir.Type{DType: s.dtype, Shape: shape}, 0, 9)
}

func (s suite) compile(t *testing.T, p *ir.Program) backend.Executable {
	t.Helper()
	e, err := s.Compile(p)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func (s suite) run(t *testing.T, p *ir.Program, x ...ir.Value) []ir.Value {
	t.Helper()
	y, err := backend.Call(s, s.compile(t, p), x)
	if err != nil {
		t.Fatal(err)
	}
	return y
}

func (s suite) transfers(t *testing.T) {
	for _, shape := range [][]int{nil, {0}, {3, 0, 2}, {1}, {5, 7}, {70001}} {
		v := s.random(1, shape...)
		identity := irtest.Build(func(x []ir.Value) ir.Value { return x[0] }, v)
		irtest.Close(t, fmt.Sprint("shape ", shape), s.run(t, identity, v)[0], s.random(1, shape...), 0)
	}
}

func (s suite) supportsAll(p *ir.Program) bool {
	for r := range p.Nodes {
		if !s.Supports(p.Type(ir.Ref(r)).DType) {
			return false
		}
	}
	return true
}

// operations runs each sample, and its derivatives, and compares with the op table's own values.
func (s suite) operations(t *testing.T) {
	r := irtest.Seeded(1)
	for _, sample := range irtest.Samples(r, s.dtype) {
		if !s.supportsAll(sample.Program) {
			continue
		}
		t.Run(sample.Name, func(t *testing.T) {
			p, values := sample.Program, sample.Program.Replay(sample.X)
			if s.refuses(t, p) {
				return
			}
			s.agrees(t, "the value", p, sample.X)
			for mode, like := range [][]ir.Value{derive.Forward: sample.X, derive.Reverse: values.At(p.Outputs)} {
				l := derive.Of(p, derive.Mode(mode), derive.All(len(p.Inputs)), derive.All(len(p.Outputs)))
				s.agrees(t, "the derivative", l.Program, l.Inputs(values.At(l.Residuals), irtest.Tangents(r, like)))
			}
		})
	}
}

// refuses reports whether the device turns down a program that has an operation for the host only. It must name that.
func (s suite) refuses(t *testing.T, p *ir.Program) bool {
	t.Helper()
	at := slices.IndexFunc(p.Nodes, func(n ir.Node) bool { return n.Op.Entry().Device.HostOnly })
	if at < 0 {
		return false
	}
	_, err := s.Compile(p)
	if name := p.Nodes[at].Op.Entry().Go.Name; err != nil && !strings.Contains(err.Error(), name+" cannot run on") {
		t.Errorf("the error %q does not name %s", err, name)
	}
	return err != nil
}

func (s suite) agrees(t *testing.T, what string, p *ir.Program, x []ir.Value) {
	t.Helper()
	got := s.run(t, p, x...)
	for i, want := range irtest.Eval(p, x) {
		irtest.Close(t, what, got[i], want, s.tolerance())
	}
}

func (s suite) failures(t *testing.T) {
	v := s.random(1, 3)
	fails := func(part string, p *ir.Program, x ...ir.Value) {
		t.Helper()
		if _, err := backend.Call(s, s.compile(t, p), x); err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
	guarded := irtest.Build(func(x []ir.Value) ir.Value { x[0].Equal(v).All().Require(false, ir.Mark{}); return x[0] }, v)
	fails("guard", guarded, v)
	fails("inputs", guarded)
	fails("[4]", guarded, s.random(1, 4))
	if s.Supports(array.Int64) {
		fails("7654", irtest.Build(func(x []ir.Value) ir.Value { return x[0].Gather(x[1].Checked("index", 3)) }, v, ir.Int(0)), v, ir.Int(7654))
	}
	if s.dtype.Kind() == array.Integer {
		fails("zero", irtest.Build(func(x []ir.Value) ir.Value { return x[0].Div(x[0]) }, v), v.ZerosLike())
	}
}

func (s suite) goroutines(t *testing.T) {
	p := irtest.Build(func(x []ir.Value) ir.Value { return x[0].Reverse(0) }, s.random(0, 1000))
	e := s.compile(t, p)
	results, errs := make([][]ir.Value, 8), make([]error, 8)
	var wg sync.WaitGroup
	for i := range results {
		wg.Go(func() { results[i], errs[i] = backend.Call(s, e, []ir.Value{s.random(i, 1000)}) })
	}
	wg.Wait()
	for i, y := range results {
		if errs[i] != nil {
			t.Fatal(errs[i])
		}
		irtest.Close(t, "the result", y[0], s.random(i, 1000).Reverse(0), 0)
	}
}

func (s suite) edges(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, c := range []struct {
		op   ir.Op
		x    [][]float64
		want []float64
	}{
		{ir.OpRound, [][]float64{{2.5, -2.5, 0.5, 0.49999997, 8388609}}, []float64{3, -3, 1, 0, 8388609}},
		{ir.OpSign, [][]float64{{0, -2, nan}}, []float64{0, -1, nan}},
		{ir.OpLog, [][]float64{{-2, 0, inf}}, []float64{nan, -inf, inf}},
		{ir.OpLog1p, [][]float64{{-1, -2, 1e-20}}, []float64{-inf, nan, 1e-20}},
		{ir.OpExpm1, [][]float64{{1e-20, -inf}}, []float64{1e-20, -1}},
		{ir.OpAcosh, [][]float64{{1, 0.5, -2}}, []float64{0, nan, nan}},
		{ir.OpAtanh, [][]float64{{1, -1, 1.5}}, []float64{inf, -inf, nan}},
		{ir.OpTanh, [][]float64{{1000, -inf}}, []float64{1, -1}},
		{ir.OpSigmoid, [][]float64{{1000, -1000}}, []float64{1, 0}},
		{ir.OpSoftplus, [][]float64{{1000, -1000}}, []float64{1000, 0}},
		{ir.OpHypot, [][]float64{{3e20, inf, 0}, {4e20, nan, 0}}, []float64{5e20, inf, 0}},
		{ir.OpPow, [][]float64{{-2, 0, 0, -2}, {3, 0, 2, 0.5}}, []float64{-8, 1, 0, nan}},
		{ir.OpMod, [][]float64{{-7, 7, 1}, {3, -3, 0}}, []float64{-1, 1, nan}},
		{ir.OpMax, [][]float64{{nan, 1, inf}, {1, nan, nan}}, []float64{nan, nan, nan}},
		{ir.OpMathMax, [][]float64{{nan, inf}, {1, nan}}, []float64{nan, inf}},
		{ir.OpMul, [][]float64{{0}, {inf}}, []float64{nan}},
		{ir.OpClamp, [][]float64{{0, 5, 0}, {1, 1, 3}, {2, 2, 2}}, []float64{1, 2, 2}},
	} {
		var x []ir.Value
		for _, numbers := range c.x {
			x = append(x, irtest.Vector(numbers...).As(s.dtype))
		}
		got := s.run(t, irtest.Build(func(x []ir.Value) ir.Value { return ir.Apply(c.op, x...) }, x...), x...)[0].Array().Float64s()
		for i, want := range c.want {
			tolerance := s.tolerance()
			if want == math.Trunc(want) && math.Abs(want) < 1<<24 {
				tolerance = 0
			}
			if ok := got[i] == want || math.Abs(got[i]/want-1) <= tolerance || (math.IsNaN(got[i]) && math.IsNaN(want)); !ok {
				t.Errorf("%s%v = %v, want %v", c.op, c.x, got, c.want)
			}
		}
	}
}
