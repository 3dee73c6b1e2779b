package array

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/native"
	"github.com/nabla-go/nabla/internal/machine/simd"
)

// A formula is the steps of a pass, laid out for running.
type formula struct {
	path   native.Path
	stages []stage
	slots  []slot // of each value
	grid   *grid
	// strip is how many elements of a tile go through all stages at a time.
	strip, scratchSize int
	picoseconds        int // for one element
	worked             atomic.Int64
	compiled           sync.Once
}

// A slot is a value's place in the scratch memory.
type slot struct {
	at      int
	uniform bool
	tiled   bool // it holds the whole tile, and not just a strip
	// A load that is transposed has room for a band too.
	bandAt, bandSize int
}

// A stage is some steps that may be compiled into one loop. Until then each runs by itself, to the same bits.
type stage struct {
	first, end      int
	inputs, outputs []int
	loop            *atomic.Pointer[simd.Loop]
}

const (
	lineElements = 16
	// stageCost keeps a loop's code in the first-level cache.
	stageCost = 12_000
	// stripBytes is how much of the second-level cache the values between stages may take.
	stripBytes = 256 << 10
)

// picoseconds estimates the time of a kernel for one float64.
func (k *Kernel) picoseconds(vector bool) int {
	switch heavy := k.Vector == nil || k.Vector.Heavy; {
	case heavy && vector:
		return 500
	case heavy:
		return 15_000
	case vector:
		return 40
	}
	return 1000
}

// arrange groups the steps into stages, and gives each value a slot.
func (p *Pass) arrange() {
	p.path, p.slots = native.Current(), make([]slot, len(p.Loads)+len(p.Steps))
	lastUse, cost := make([]int, len(p.slots)), stageCost
	for i, step := range p.Steps {
		own := step.Kernel.picoseconds(step.Kernel.Vector.Serves(p.path, p.Lane == Float32))
		p.picoseconds += own
		if !p.hasFormula(step) {
			own = stageCost
		}
		if cost += own; cost > stageCost {
			p.stages, cost = append(p.stages, stage{first: i}), own
		}
		p.stages[len(p.stages)-1].end = i + 1
		for _, x := range step.Operands {
			lastUse[x] = i
		}
	}
	for v, load := range p.Loads {
		p.slots[v] = slot{uniform: load.View.Uniform()}
		p.slots[v].tiled = !p.slots[v].uniform
	}
	for _, store := range p.Stores {
		p.slots[store.Value].tiled = true
	}
	for _, f := range p.Folds {
		p.slots[f.Value].tiled = true
	}
	p.place(p.shareStrips(lastUse))
	p.grid = p.planGrid()
}

// hasFormula reports whether a step can be part of a compiled loop.
func (p *Pass) hasFormula(step Step) bool {
	// Which kernel serves a uniform exponent is known only in a run.
	last := step.Operands[2]
	undecided := step.Kernel.Fixed != nil && last < len(p.Loads) && p.Loads[last].View.Uniform()
	return step.Kernel.Vector.Serves(p.path, p.Lane == Float32) && !undecided
}

// shareStrips numbers the strips of the values that are not tiled, and returns how many
// there are. A stage keeps its inputs to its end, since it may have to run again.
func (p *Pass) shareStrips(lastUse []int) (strips int) {
	var free, ending []int
	for i := range p.stages {
		st := &p.stages[i]
		for at := st.first; at < st.end; at++ {
			v, operands := len(p.Loads)+at, p.Steps[at].Operands
			if p.slots[v].tiled || lastUse[v] >= st.end {
				st.outputs = append(st.outputs, v)
			}
			if !p.slots[v].tiled {
				if len(free) == 0 {
					free, strips = append(free, strips), strips+1
				}
				p.slots[v].at, free = free[len(free)-1], free[:len(free)-1]
			}
			for k, x := range operands {
				outside := x < len(p.Loads)+st.first
				if outside && !slices.Contains(st.inputs, x) {
					st.inputs = append(st.inputs, x)
				}
				switch {
				case x < len(p.Loads) || p.slots[x].tiled || lastUse[x] != at || slices.Contains(operands[:k], x):
				case outside:
					ending = append(ending, p.slots[x].at)
				default:
					free = append(free, p.slots[x].at)
				}
			}
		}
		if free, ending = append(free, ending...), ending[:0]; st.end-st.first > 1 {
			st.loop = new(atomic.Pointer[simd.Loop])
		}
	}
	return strips
}

// place turns the numbers of strips into places. A line between slots keeps them from meeting in the cache.
func (p *Pass) place(strips int) {
	const shortest = 64
	for p.strip = tileSize; p.strip > shortest && p.strip*strips*p.Lane.Bytes() > stripBytes; {
		p.strip /= 2
	}
	room := func(n int) int { return roundUp(min(n, p.Size), lineElements) + lineElements }
	p.scratchSize = strips * room(p.strip)
	for v := range p.slots {
		switch s := &p.slots[v]; {
		case s.tiled:
			s.at, p.scratchSize = p.scratchSize, p.scratchSize+room(tileSize)
		case !s.uniform:
			s.at *= room(p.strip)
		}
	}
	for v := range p.Loads {
		if s := &p.slots[v]; !s.tiled {
			s.at, p.scratchSize = p.scratchSize, p.scratchSize+1
		}
	}
}

// warm compiles the pass once its steps have taken about as long as that will.
func (p *Pass) warm() {
	const callAsElements, worthCompiling = 256, 1 << 17
	if p.worked.Load() < worthCompiling && p.worked.Add(int64(p.Size+callAsElements)) >= worthCompiling {
		p.Compile()
	}
}

// Compile makes machine code for each stage of several steps. It changes no result.
func (p *Pass) Compile() {
	p.compiled.Do(func() {
		if g := p.grid; g != nil {
			loop, _ := g.Compile(p.path, p.Lane == Float32, p.formulaOf(&p.stages[0], g.inputs))
			g.loop.Store(loop)
		}
		var pace pacer
		for i := range p.stages {
			if st := &p.stages[i]; st.loop != nil {
				// A stage for which there is no code goes on step by step.
				loop, _ := p.compile(st)
				st.loop.Store(loop)
				pace.did(pollEvery / 8)
			}
		}
	})
}

func (p *Pass) compile(st *stage) (*simd.Loop, error) {
	uniform := make([]bool, len(st.inputs))
	for i, v := range st.inputs {
		uniform[i] = p.slots[v].uniform
	}
	return simd.NewLoop(p.path, p.Lane == Float32, uniform, p.formulaOf(st, st.inputs))
}

// formulaOf returns that of a stage, which takes the stage's inputs in some order.
func (p *Pass) formulaOf(st *stage, order []int) simd.Formula {
	return func(inputs []simd.Value) (outputs []simd.Value) {
		values := map[int]simd.Value{}
		for i, v := range order {
			values[v] = inputs[i]
		}
		for at := st.first; at < st.end; at++ {
			step := &p.Steps[at]
			x := step.Operands
			values[len(p.Loads)+at] = step.Kernel.Vector.Build(values[x[0]], values[x[1]], values[x[2]])
		}
		for _, v := range st.outputs {
			outputs = append(outputs, values[v])
		}
		return outputs
	}
}

// address returns where a value's strip starts.
func (s *sweep[W]) address(v, at int) unsafe.Pointer {
	if slot := &s.slots[v]; slot.tiled && !slot.uniform {
		return unsafe.Add(s.where[v], uintptr(at)*unsafe.Sizeof(W(0)))
	}
	return s.where[v]
}

func (s *sweep[W]) runStage(st *stage, at, n int) {
	if st.loop != nil && st.loop.Load() != nil {
		s.operands = s.operands[:0]
		for _, v := range st.inputs {
			s.operands = append(s.operands, s.address(v, at))
		}
		for _, v := range st.outputs {
			s.operands = append(s.operands, s.address(v, at))
		}
		if declined := st.loop.Load().Run(s.operands, n); !declined {
			return
		}
	}
	for i := st.first; i < st.end; i++ {
		c := call{kernel: s.Steps[i].Kernel, path: s.path}
		for k, x := range s.Steps[i].Operands {
			c.set(k, s.address(x, at), s.slots[x].uniform)
		}
		if c.kernel.Fixed != nil && s.slots[s.Steps[i].Operands[2]].uniform {
			c.kernel = c.kernel.For(float64(*(*W)(c.operands[2])))
		}
		apply(&c, unsafe.Slice((*W)(s.address(len(s.Loads)+i, at)), n))
	}
}

// A bench has the lists that a sweep needs, so that it allocates none.
type bench struct {
	where, operands []unsafe.Pointer
	bands           []band
}

var benches = sync.Pool{New: func() any { return new(bench) }}

func takeBench(values int) *bench {
	b := benches.Get().(*bench)
	b.where = slices.Grow(b.where[:0], values)[:values]
	b.bands = b.bands[:0]
	return b
}

func (b *bench) release() {
	clear(b.where)
	clear(b.operands[:cap(b.operands)])
	benches.Put(b)
}
