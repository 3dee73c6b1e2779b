package transform

import (
	"cmp"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/nabla-go/nabla/internal/backend/run"
	"github.com/nabla-go/nabla/internal/base/erased"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// The bounds on what one compiled function keeps. It always keeps its latest program.
const (
	maxVersions     = 32
	maxVersionBytes = 256 << 20
)

// longLoop is the number of scalar operations from which a function is called, and not unrolled.
const longLoop = 1 << 14

// A compiled function keeps the programs of its latest calls.
type compiled struct {
	origin   Func
	mu       sync.Mutex                 // for writers
	versions atomic.Pointer[[]*version] // the last used first
	retracing
}

// A version stands for the calls with one structure of argument that pass its guards.
type version struct {
	in, out *tree.Tree
	seen    host.Observation
	// plan is nil for a function with a long loop of plain Go, which is simply called.
	plan    *run.Plan
	bytes   int
	devices []ir.Device
}

// Compile is autodiff.Compile.
func (c Func) Compile() func(x reflect.Value) reflect.Value {
	cache := &compiled{origin: c}
	cache.versions.Store(new([]*version))
	return cache.call
}

// CompileBoth is Compile for a cell's function with two results.
func CompileBoth(f func(erased.T) (erased.T, erased.T)) func(erased.T) (erased.T, erased.T) {
	g := FuncOf("Compile", f)
	signature := g.value.Type()
	pair := reflect.StructOf([]reflect.StructField{
		{Name: "First", Type: signature.Out(0)},
		{Name: "Second", Type: signature.Out(1)},
	})
	paired := FuncOf(g.op, func(x erased.T) erased.T {
		both := reflect.New(pair).Elem()
		for i, result := range g.Call(erased.Of(x)) {
			both.Field(i).Set(result)
		}
		return erased.As[erased.T](both)
	}).Compile()
	return func(x erased.T) (erased.T, erased.T) {
		both := paired(erased.Of(x))
		return erased.As[erased.T](both.Field(0)), erased.As[erased.T](both.Field(1))
	}
}

func (c *compiled) call(at reflect.Value) reflect.Value {
	var failed *version
	var failure error
	if versions := *c.versions.Load(); len(versions) > 0 && !trace.Inside() {
		v := versions[0]
		if leaf, ok := v.borrow(at); ok {
			y, err := v.run([]ir.Value{leaf})
			if err == nil {
				c.hits.Add(1)
				return v.out.Adopt(y)
			}
			failed, failure = v, err
		}
	}
	f, x := c.origin.functionAt(at)
	f.standsIn = true
	if trace.Inside() || !ir.AllConcrete(x) {
		y := f.apply(x)
		return f.out.Build(y)
	}
	versions := *c.versions.Load()
	for i, v := range versions {
		if v == failed || !v.in.Equal(f.in) || !slices.Equal(v.devices, devicesOf(x)) {
			continue
		}
		if v.plan == nil {
			c.hits.Add(1)
			y := f.apply(x)
			return f.out.Build(y)
		}
		if !v.seen.Unchanged() {
			c.update(nil, v)
			continue
		}
		// Whatever fails here, a guard or an operation, is left to a new trace, which knows the line.
		y, err := v.run(x)
		if err != nil {
			failure = err
			continue
		}
		if i > 0 {
			c.update(v, v)
		}
		c.hits.Add(1)
		return v.out.Build(y)
	}
	y, why := c.trace(f, x)
	c.missed(f.Func, func() string {
		var latest *version
		if len(versions) > 0 {
			latest = versions[0]
		}
		return cmp.Or(why, whyNotFound(f, latest, failure))
	})
	return f.out.Build(y)
}

func (v *version) run(x []ir.Value) (y []ir.Value, err error) {
	if failure := fault.Catch(func() { y = v.plan.Apply(x) }); failure != nil {
		return nil, failure
	}
	return y, nil
}

// borrow returns an argument that is one slice, if v can run on it in place. Copying in and out can cost more than the program.
func (v *version) borrow(at reflect.Value) (ir.Value, bool) {
	leaf, ok := v.in.Lend(at)
	return leaf, ok && v.plan != nil && ir.AllConcrete([]ir.Value{leaf}) && v.plan.SharesNothing() && v.seen.Unchanged()
}

// A tracedCall is a call that may become a version.
type tracedCall struct {
	*function
	seen host.Observation
	tape *ir.Tape // nil if the function cannot be traced
}

// trace returns the results of a call, and keeps its program, or else says why not.
func (c *compiled) trace(f *function, x []ir.Value) (y []ir.Value, whyNotKept string) {
	call := tracedCall{function: f}
	var spoiled error
	gaveWay := func() bool { return false }
	call.seen = f.host.Observe(false, func() {
		call.tape, spoiled = trace.Attempt(trace.ToRun, x, func(x []ir.Value) []ir.Value {
			if len(x) > 0 && ir.DeviceOf(x) == nil {
				gaveWay = trace.MayGiveWay(x[0], longLoop)
			}
			return f.apply(x)
		})
	})
	if gaveWay() {
		c.update(&version{in: f.in.Structure(), devices: devicesOf(x)}, nil)
	}
	switch {
	case spoiled == nil:
	case call.seen.Effect() == "" && call.seen.Opaque() == "" && f.host.RunsCells():
		// No derivative needs the trace, and nothing has happened yet. So the plain call can still answer.
		call.tape = nil
		return f.apply(x), call.whyNotKept()
	default:
		panic(spoiled)
	}
	y = call.tape.Results(call.tape.Outputs)
	if gaveWay() {
		return y, "it has a long loop"
	}
	if why := call.whyNotKept(); why != "" {
		return y, why
	}
	p := call.tape.Recorded().Simplify()
	v := &version{
		in: f.in.Structure(), out: f.out.Structure(), seen: call.seen,
		plan: run.NewHotPlan(p), bytes: 2*p.Bytes() + p.ConstantBytes(), devices: devicesOf(x),
	}
	c.update(v, nil)
	// The first call must give the very numbers that later ones will.
	if v.plan.Approximates(x) {
		if approximate, err := v.run(x); err == nil {
			return approximate, ""
		}
	}
	return y, ""
}

// update drops one version and puts one first. Either may be nil.
func (c *compiled) update(first, drop *version) {
	c.mu.Lock()
	defer c.mu.Unlock()
	versions := slices.DeleteFunc(slices.Clone(*c.versions.Load()), func(v *version) bool { return v == drop })
	if first != nil {
		versions = slices.Insert(versions, 0, first)
	}
	bytes := 0
	for i, v := range versions {
		if bytes += v.bytes; i == maxVersions || (i > 0 && bytes > maxVersionBytes) {
			versions = slices.Delete(versions, i, len(versions))
			break
		}
	}
	c.versions.Store(&versions)
}
