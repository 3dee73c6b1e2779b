package engine

import (
	"slices"
	"sync"

	"github.com/nabla-go/nabla/gpu/internal/plan"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A cache that reaches one of these bounds starts afresh.
const (
	maxPlans     = 4096
	maxPlanNodes = 1 << 20
	maxKernels   = 4096
)

// A planCache has plans by the structure of their programs.
type planCache struct {
	mu           sync.Mutex
	byHash       map[uint64][]planned
	count, nodes int
}

type planned struct {
	structure *ir.Program
	plan      *plan.Plan
}

func (c *planCache) get(p *ir.Program, target *plan.Target) *plan.Plan {
	c.mu.Lock()
	defer c.mu.Unlock()
	hash := p.Hash()
	if i := slices.IndexFunc(c.byHash[hash], func(known planned) bool { return known.structure.SameStructure(p) }); i >= 0 {
		return c.byHash[hash][i].plan
	}
	fresh := planned{p.Structure(), plan.New(p, target)}
	size := len(p.Nodes) + 16*len(fresh.plan.Steps)
	if c.count++; c.byHash == nil || c.count > maxPlans || c.nodes+size > maxPlanNodes {
		c.byHash, c.count, c.nodes = map[uint64][]planned{}, 1, 0
	}
	c.byHash[hash], c.nodes = append(c.byHash[hash], fresh), c.nodes+size
	return fresh.plan
}

func (e *Engine) kernel(launch *plan.Launch) Kernel {
	if k, known := e.kernels[launch.Source]; known {
		return k
	}
	host.Poll()
	if len(e.kernels) == maxKernels {
		e.wait()
		for _, k := range e.kernels {
			e.driver.Release(k)
		}
		clear(e.kernels)
	}
	var written []bool
	for i, s := range launch.Slots {
		written = append(written, slices.Repeat(launch.Written[i:i+1], e.target.Pages(s.Bytes()))...)
	}
	var k Kernel
	e.insist(func() (err error) {
		k, err = e.driver.Compile(launch.Source, written)
		return err
	})
	e.kernels[launch.Source] = k
	e.stats.Compiled++
	return k
}
