package transform

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/nabla-go/nabla/internal/backend/run"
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

// A compiled function keeps the programs of its latest calls.
type compiled struct {
	origin   Func
	mu       sync.Mutex                 // for writers
	versions atomic.Pointer[[]*version] // the last used first
}

// A version stands for the calls with one structure of argument that pass its guards.
type version struct {
	in, out *tree.Tree
	seen    host.Observation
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

func (c *compiled) call(at reflect.Value) reflect.Value {
	var failed *version
	if versions := *c.versions.Load(); len(versions) > 0 && !trace.Inside() {
		v := versions[0]
		if leaf, ok := v.borrow(at); ok {
			if y, ok := v.run([]ir.Value{leaf}); ok {
				return v.out.Adopt(y)
			}
			failed = v
		}
	}
	f, x := c.origin.functionAt(at)
	if trace.Inside() || !ir.AllConcrete(x) {
		y := f.apply(x)
		return f.out.Build(y)
	}
	for i, v := range *c.versions.Load() {
		if v == failed || !v.in.Equal(f.in) || !slices.Equal(v.devices, devicesOf(x)) {
			continue
		}
		if !v.seen.Unchanged() {
			c.update(nil, v)
			continue
		}
		// Whatever fails here, a guard or an operation, is left to a new trace, which knows the line.
		if y, ok := v.run(x); ok {
			if i > 0 {
				c.update(v, v)
			}
			return v.out.Build(y)
		}
	}
	y := c.trace(f, x)
	return f.out.Build(y)
}

func (v *version) run(x []ir.Value) (y []ir.Value, ok bool) {
	ok = fault.Catch(func() { y = v.plan.Apply(x) }) == nil
	return y, ok
}

// borrow returns an argument that is one slice, if v can run on it in place. Copying in and out can cost more than the program.
func (v *version) borrow(at reflect.Value) (ir.Value, bool) {
	leaf, ok := v.in.Lend(at)
	return leaf, ok && ir.AllConcrete([]ir.Value{leaf}) && v.plan.SharesNothing() && v.seen.Unchanged()
}

func (c *compiled) trace(f *function, x []ir.Value) []ir.Value {
	var tape *ir.Tape
	seen := f.host.Observe(false, func() { tape = trace.Record(trace.ToRun, x, f.apply) })
	p := tape.Recorded()
	if seen.Effect() == "" && seen.Opaque() == "" && !f.in.Opaque && !f.out.Opaque &&
		tape.Lapses() == 0 && len(p.Inputs) == len(x) && p.Repeatable() {
		p = p.Simplify()
		v := &version{f.in, f.out, seen, run.NewHotPlan(p), 2*p.Bytes() + p.ConstantBytes(), devicesOf(x)}
		c.update(v, nil)
		// The first call must give the very numbers that later ones will.
		if v.plan.Approximates(x) {
			if y, ok := v.run(x); ok {
				return y
			}
		}
	}
	return tape.Results(tape.Outputs)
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
