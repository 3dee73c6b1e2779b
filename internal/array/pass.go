package array

import (
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/parallel"
)

// lane is a type that a Pass computes in. A truth value is 0 or 1 in either.
type lane interface{ float64 | float32 }

// An Access is a view of one of the buffers that a pass is run on.
type Access struct {
	Buffer int
	View   View
}

// A Step applies a kernel to values. It repeats an operand in place of those that the kernel does not take.
type Step struct {
	Kernel   *Kernel
	Operands [3]int
}

// A Store writes a value to a buffer of the lane's dtype, or to one of Bool if it is a truth value.
type Store struct {
	Value int
	Access
	// Overwrites means that a load has the same elements, so a tile is written only once all of it is computed.
	Overwrites bool
}

// A Fold reduces a value along the pass's Lanes, into some place in a buffer of the lane's dtype.
type Fold struct {
	Value, Buffer, At int
	By                Reducer
}

// A Pass does elementwise operations, and the reductions after them, in one sweep
// over memory. Its values are numbered: first the loads, then the steps.
//
// It works on a tile of elements at a time, so that what lies between its steps
// stays in registers or in the cache. Where the tiles fall does not depend on the threads.
type Pass struct {
	Lane  DType // Float64 or Float32
	Size  int
	Loads []Access // of any dtype but the complex ones; they are converted
	Steps []Step
	// A pass reads no element that it writes, unless the store says so and no load is passed on as it is.
	Stores []Store
	Folds  []Fold
	Lanes  Lanes

	formula
	tiling
	workers int
	// later has, for each fold, the pass that reduces its partial results, if it has any.
	later []*Pass
}

// Prepare must be called once the fields are set. The pass is then safe from many goroutines.
func (p *Pass) Prepare() *Pass {
	p.arrange()
	const picosecondsToMove = 200
	each := picosecondsToMove*(len(p.Loads)+len(p.Stores)+len(p.Folds)) + p.picoseconds
	p.workers = parallel.Workers(each * (p.Size/1000 + 1) * p.Lane.Bytes() / 8)
	p.divide(max(1000*taskNanoseconds/each, 1, bandsInTask*p.placeBands()))
	if len(p.Folds) > 0 && p.blocks > 1 {
		for _, f := range p.Folds {
			p.later = append(p.later, foldPass(p.Lane, f.By, Lanes{p.Lanes.Outer, p.blocks, p.Lanes.Inner}, f.At))
		}
	}
	return p
}

// Run does the pass on the data of some arrays.
func (p *Pass) Run(buffers []any) {
	p.warm()
	var partials []*Loan
	for _, later := range p.later {
		partials = append(partials, Borrow(p.Lane, later.Size))
	}
	if p.Lane == Float32 {
		sweepAll[float32](p, buffers, partials)
	} else {
		sweepAll[float64](p, buffers, partials)
	}
	for i, later := range p.later {
		later.Run([]any{partials[i].Data, buffers[p.Folds[i].Buffer]})
		partials[i].Return()
	}
}

func sweepAll[W lane](p *Pass, buffers []any, partials []*Loan) {
	if p.tasks == 1 {
		s := newSweep[W](p, buffers, partials)
		p.eachTile(0, s.tile)
		s.close()
		return
	}
	parallel.Do(p.tasks, p.workers, func(tasks *parallel.Tasks) {
		s := newSweep[W](p, buffers, partials)
		for tasks.Next() {
			p.eachTile(tasks.Index, s.tile)
		}
		s.close()
	})
}

// A sweep is one worker's part in a pass.
type sweep[W lane] struct {
	*Pass
	*bench
	buffers  []any
	partials []*Loan
	loan     *Loan
	scratch  []W
}

func newSweep[W lane](p *Pass, buffers []any, partials []*Loan) sweep[W] {
	loan := Borrow(p.Lane, p.scratchSize+lineElements)
	s := sweep[W]{p, takeBench(len(p.slots)), buffers, partials, loan, FromLine(loan.Data.([]W))}
	for v, slot := range p.slots {
		s.where[v] = unsafe.Pointer(&s.scratch[slot.at])
	}
	for v := range p.Loads {
		if load := &p.Loads[v]; p.slots[v].uniform {
			gatherAny(s.own(v, 1), buffers[load.Buffer], &load.View, 0)
		}
	}
	return s
}

func (s *sweep[W]) close() {
	s.loan.Return()
	s.release()
}

// own returns the scratch memory of a value, and has the value be there.
func (s *sweep[W]) own(v, n int) []W {
	own := s.scratch[s.slots[v].at:][:n]
	s.where[v] = unsafe.Pointer(&own[0])
	return own
}

// inPlace has a value be in a buffer, if the tile's elements follow each other there.
func (s *sweep[W]) inPlace(v int, a *Access, lo, n int) bool {
	data, ok := s.buffers[a.Buffer].([]W)
	if !ok {
		return false
	}
	p := a.View.patchAt(lo, n)
	if p.length < n || p.step != 1 {
		return false
	}
	s.where[v] = unsafe.Pointer(&data[p.at:][:n][0])
	return true
}

// result returns the tile of a value that is stored or folded.
func (s *sweep[W]) result(v, n int) []W {
	if s.slots[v].uniform {
		all := s.scratch[s.slots[v].at:][:n]
		fill(all, all[0])
		return all
	}
	return unsafe.Slice((*W)(s.where[v]), n)
}

// load has the tile of a load be where its value is looked for.
func (s *sweep[W]) load(v, lo, n int) {
	if load := &s.Loads[v]; !s.slots[v].uniform && !s.inPlace(v, load, lo, n) && !s.loadByBands(v, lo, n) {
		gatherAny(s.own(v, n), s.buffers[load.Buffer], &load.View, lo)
	}
}

func (s *sweep[W]) runStages(lo, n int) {
	for v := range s.Loads {
		s.load(v, lo, n)
	}
	for at := 0; at < n; at += s.strip {
		for i := range s.stages {
			s.runStage(&s.stages[i], at, min(s.strip, n-at))
		}
	}
}

// tile does the pass for n elements.
func (s *sweep[W]) tile(lo, n int) {
	for i := range s.Stores {
		store := &s.Stores[i]
		if store.Value >= len(s.Loads) && (store.Overwrites || !s.inPlace(store.Value, &store.Access, lo, n)) {
			s.own(store.Value, n)
		}
	}
	if !s.runGrid(lo, n) {
		s.runStages(lo, n)
	}
	for i := range s.Stores {
		store := &s.Stores[i]
		values := s.result(store.Value, n)
		if truths, ok := s.buffers[store.Buffer].([]uint8); ok {
			scatter(truths, values, &store.View, lo)
		} else if data := s.buffers[store.Buffer].([]W); &data[store.View.patchAt(lo, 1).at] != &values[0] {
			scatter(data, values, &store.View, lo)
		}
	}
	for i, f := range s.Folds {
		dst := s.buffers[f.Buffer].([]W)[f.At:]
		if s.partials != nil {
			dst = s.partials[i].Data.([]W)
		}
		s.fold(f.By, dst, s.result(f.Value, n), lo)
	}
}
