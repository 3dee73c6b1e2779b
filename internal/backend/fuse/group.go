package fuse

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
)

// A kind is what the operations of one pass have in common.
type kind struct {
	lane array.DType
	size int
}

// A group is a pass in the making. It stays open, and takes in operations of
// its kind, until something else needs one of its results.
//
// A load is numbered -1, -2, … and a step 0, 1, …, until finish numbers them as a pass does.
type group struct {
	*array.Pass
	closed bool
	loaded map[Place][]int
	copies map[*source]int
	// held counts the bytes that must wait in memory for the group to run.
	held int
}

// The bounds on a group. Those on memory bind only together.
const (
	maxSteps     = 1 << 15
	maxHeldBytes = 32 << 20
	maxHeldLoads = 12
	// maxRecipeDepth is how many operations may be done again to save memory traffic.
	maxRecipeDepth = 4
)

func (f *fuser) close(g *group) {
	if g != nil && !g.closed {
		g.closed = true
		delete(f.open, kind{g.Lane, g.Size})
		f.Steps = append(f.Steps, Step{Work: g.Pass})
	}
}

// has reports whether the group has v in its registers. It may be nil.
func (g *group) has(v value) bool {
	if g == nil || !v.whole() {
		return false
	}
	_, copied := g.copies[v.source]
	return v.group == g || copied
}

func repeatable(v value, k kind) bool {
	return v.recipe != nil && !v.stored && v.whole() && v.group.Lane == k.lane
}

// groupFor returns the open group of a kind, once all else that the operands need has been scheduled.
func (f *fuser) groupFor(k kind, operands ...value) *group {
	var ready func(g *group, operands []value)
	ready = func(g *group, operands []value) {
		for _, v := range operands {
			switch {
			case g.has(v):
			case repeatable(v, k):
				ready(g, v.recipe.operands)
			default:
				f.inMemory(v)
			}
		}
	}
	g := f.open[k]
	if g != nil && (len(g.Steps) > maxSteps || (g.held > maxHeldBytes && len(g.Loads) > maxHeldLoads)) {
		f.close(g)
	}
	if ready(f.open[k], operands); f.open[k] != nil {
		return g
	}
	ready(nil, operands)
	g = &group{Pass: &array.Pass{Lane: k.lane, Size: k.size}, loaded: map[Place][]int{}, copies: map[*source]int{}}
	f.open[k], f.groups = g, append(f.groups, g)
	return g
}

// use returns the number of a value that groupFor has made ready.
func (f *fuser) use(g *group, v value) int {
	switch {
	case g.has(v) && v.group == g:
		return v.index
	case g.has(v):
	case repeatable(v, kind{g.Lane, g.Size}):
		g.copies[v.source] = f.step(g, v.recipe.kernel, v.recipe.operands)
	default:
		return f.load(g, v)
	}
	return g.copies[v.source]
}

func (f *fuser) load(g *group, v value) int {
	at := f.inMemory(v)
	first := Place{at.Buffer, at.View.Offset}
	for _, i := range g.loaded[first] {
		if g.Loads[i].View.Equal(at.View) {
			return -1 - i
		}
	}
	g.loaded[first], g.Loads = append(g.loaded[first], len(g.Loads)), append(g.Loads, at)
	g.held += min(v.size, v.source.size) * v.dtype.Bytes()
	return -len(g.Loads)
}

func (f *fuser) step(g *group, kernel *array.Kernel, operands []value) int {
	step := array.Step{Kernel: kernel}
	for i := range step.Operands {
		step.Operands[i] = f.use(g, operands[min(i, len(operands)-1)])
	}
	g.Steps = append(g.Steps, step)
	return len(g.Steps) - 1
}

// compute returns the result of a kernel.
func (f *fuser) compute(k kind, result array.DType, kernel *array.Kernel, operands ...value) value {
	g := f.groupFor(k, operands...)
	s := &source{dtype: result, size: k.size, group: g, index: f.step(g, kernel, operands)}
	if kernel.Vector == nil || kernel.Vector.Heavy {
		return all(s)
	}
	depth, large := 0, (*source)(nil)
	for _, v := range operands {
		if v.source.size < k.size {
			continue
		}
		if large != nil && large != v.source {
			return all(s)
		}
		if large = v.source; v.recipe != nil {
			depth = v.recipe.depth
		}
	}
	if depth < maxRecipeDepth {
		s.recipe = &recipe{kernel, operands, depth + 1}
	}
	return all(s)
}

func (g *group) store(to *source, index int, view array.View) {
	g.Stores = append(g.Stores, array.Store{Value: index, Access: array.Access{Buffer: to.place.Buffer, View: view}})
	to.writers = append(to.writers, g)
}

// write has v written to a view of a new buffer, by the pass that computes it if there is one.
func (f *fuser) write(v value, to *source, view array.View) {
	if v.group != nil && v.whole() {
		v.group.store(to, v.index, view)
		return
	}
	g := f.groupFor(kind{f.laneFor(to.dtype, v), v.size}, v)
	g.store(to, f.use(g, v), view)
}

// laneFor returns the lane in which to handle values of a dtype. Truth values go where one of them already is.
func (f *fuser) laneFor(d array.DType, operands ...value) array.DType {
	if d != array.Bool {
		return d
	}
	if i := slices.IndexFunc(operands, func(v value) bool { return v.group != nil && v.whole() }); i >= 0 {
		return operands[i].group.Lane
	}
	return array.Float64
}

// fold reduces v along some lanes.
func (f *fuser) fold(k kind, by array.Reducer, lanes array.Lanes, v value, to *source) {
	if g := f.open[k]; g != nil && len(g.Folds) > 0 && g.Lanes != lanes {
		f.close(g)
	}
	g := f.groupFor(k, v)
	g.Lanes, g.Folds = lanes, append(g.Folds, array.Fold{Value: f.use(g, v), Buffer: to.place.Buffer, At: to.place.At, By: by})
	to.writers = append(to.writers, g)
}

// finish drops what no result needs, and numbers the values as a pass does.
func (g *group) finish() {
	loads := len(g.Loads)
	needed, moved := make([]bool, loads+len(g.Steps)), make([]int, loads+len(g.Steps))
	eachResult := func(visit func(value *int)) {
		for i := range g.Stores {
			visit(&g.Stores[i].Value)
		}
		for i := range g.Folds {
			visit(&g.Folds[i].Value)
		}
	}
	eachResult(func(v *int) { needed[loads+*v] = true })
	for i, step := range slices.Backward(g.Steps) {
		for _, x := range step.Operands {
			needed[loads+x] = needed[loads+x] || needed[loads+i]
		}
	}
	accesses, steps := g.Loads, g.Steps
	g.Loads, g.Steps = accesses[:0], steps[:0]
	for i, access := range accesses {
		if needed[loads-1-i] {
			moved[loads-1-i], g.Loads = len(g.Loads), append(g.Loads, access)
		}
	}
	for i, step := range steps {
		if needed[loads+i] {
			for k, x := range step.Operands {
				step.Operands[k] = moved[loads+x]
			}
			moved[loads+i], g.Steps = len(g.Loads)+len(g.Steps), append(g.Steps, step)
		}
	}
	eachResult(func(v *int) { *v = moved[loads+*v] })
	g.Prepare()
}
