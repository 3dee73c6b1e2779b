package derive

import (
	"testing"

	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/irtest"
)

func gradientBy(c *cache, f func(x []ir.Value) ir.Value, x ir.Value) ir.Value {
	p := irtest.Build(f, x)
	l := c.get(request{p, Reverse, All(1), All(1), constancy{}})
	return l.Replay(p.Replay([]ir.Value{x}).At(l.Residuals), []ir.Value{ir.Float(1)})[0]
}

func TestCacheTellsCollisionsApart(t *testing.T) {
	c := &cache{hash: func(*ir.Program) uint64 { return 0 }}
	for range 2 {
		for op, want := range map[ir.Op]float64{ir.OpSin: 1, ir.OpCos: 0, ir.OpSigmoid: 0.25} {
			got := gradientBy(c, func(x []ir.Value) ir.Value { return ir.Apply(op, x[0]) }, ir.Float(0))
			irtest.Close(t, op.String(), got, ir.Float(want), 0)
		}
	}
	if s := c.stats; s.Entries != 3 || s.Hits != 3 || s.Misses != 3 {
		t.Errorf("got %+v, want 3 entries, hits and misses", s)
	}
}

func TestCacheHoldsNoNumbers(t *testing.T) {
	c := &cache{hash: (*ir.Program).Hash}
	for _, k := range []float64{1, 2, 3} {
		data := irtest.Vector(k, -k)
		got := gradientBy(c, func(x []ir.Value) ir.Value { return x[0].Mul(data).Sum(0).Mul(ir.Lit(k)) }, irtest.Vector(5, 6))
		irtest.Close(t, "the gradient", got, irtest.Vector(k*k, -k*k), 0)
	}
	e := c.recent.Front().Value.(*entry)
	if held := e.program.ConstantBytes() + e.linear.Program.ConstantBytes(); c.stats.Entries != 1 || held > 0 {
		t.Errorf("got %+v and %d bytes of constants, want one entry with none", c.stats, held)
	}
}

func TestCacheDropsTheLeastRecent(t *testing.T) {
	c := &cache{hash: (*ir.Program).Hash}
	use := func(n int) {
		gradientBy(c, func(x []ir.Value) ir.Value { return x[0].Sum(0) }, ir.Zeros(ir.Type{Shape: []int{n}}))
	}
	for n := range 2 * MaxEntries {
		use(n + 1)
		use(1)
	}
	if s := c.stats; s.Entries != MaxEntries || len(c.byHash) > MaxEntries || s.Hits != 2*MaxEntries {
		t.Errorf("got %+v, want %d entries and a hit for each use of the first", s, MaxEntries)
	}
}
