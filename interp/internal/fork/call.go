package fork

import (
	"slices"
	"unsafe"

	"github.com/nabla-go/nabla/interp/internal/code"
	"github.com/nabla-go/nabla/interp/internal/flow"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// A call has the ways through one call of a function, and decides which goes on.
type call struct {
	*driver
	plan  *plan
	frame *vm.Frame
	// direct marks the call of Forking.Function, and depth counts the calls of the same function around it.
	direct bool
	depth  int
	// began is the heap's time when the call did. Unless it has published a pointer,
	// nothing but its results can lead to what it has allocated since.
	began     int
	published bool

	// present is the way whose variables are in the frame, and ways counts it and the others.
	present *way
	ways    int
	// ready go on first, the last of them next. Then those that wait at the earliest stop do.
	ready   []*way
	waiting [][]*way
	loops   map[*flow.Loop]*progress
	turns   int

	// calling is set during a step that calls a function, and handed has that function's further results.
	calling bool
	handed  []handedWay
}

// A progress is that of a loop, since it was last entered. All its ways start each turn together.
type progress struct {
	turns int
	// wasLeft says that some way has left it, so that its length depends on the row.
	wasLeft bool
	// differentiates says that it has forked on a value through which a derivative is being taken.
	differentiates bool
}

// A handedWay has returned from a callee with results that could not be merged. It goes on as a way of the caller.
type handedWay struct {
	*way
	results []vm.Var
}

func newCall(d *driver, p *plan, fr *vm.Frame, direct bool) *call {
	return &call{
		driver: d, plan: p, frame: fr, direct: direct, depth: d.depthOf(p), began: d.tick(),
		present: &way{block: p.Blocks[0], taken: !d.Hypothetical()}, ways: 1,
		waiting: make([][]*way, len(p.stops)), loops: map[*flow.Loop]*progress{},
	}
}

// run follows all ways, and leaves the results of one in the frame. It reports false if none has returned.
func (c *call) run() bool {
	for w := c.present; w != nil; w = c.next() {
		for goesOn := true; goesOn; {
			goesOn = c.advance(w)
		}
	}
	returned := c.waiting[c.plan.returnStop()]
	if len(returned) == 0 {
		return false
	}
	first := max(slices.IndexFunc(returned, func(w *way) bool { return w.taken }), 0)
	own := returned[first]
	others := slices.Delete(returned, first, first+1)
	if caller := c.heir(); caller != nil && len(others) > 0 {
		for _, w := range append(others, own) {
			caller.handed = append(caller.handed, handedWay{w, c.plan.Body.Results})
		}
	} else {
		for _, w := range others {
			c.drop(w)
		}
	}
	c.resume(own)
	return true
}

// heir returns the caller, if it can go on with several ways.
func (c *call) heir() *call {
	if len(c.calls) < 2 || c.frame.FromCompiled() {
		return nil
	}
	if caller := c.calls[len(c.calls)-2]; caller.calling && caller.frame == c.frame.Caller() {
		return caller
	}
	return nil
}

// inherit makes ways of those that a callee has handed on. The last is the one whose results the call gave.
func (c *call) inherit(results []vm.Var) {
	handed, w := c.handed, c.present
	c.handed = nil
	for _, h := range slices.Backward(handed[:len(handed)-1]) {
		variables := c.frame.Saved()
		for i, result := range results {
			result.Move(unsafe.Add(variables, result.Offset), unsafe.Add(h.variables, h.results[i].Offset))
		}
		c.ready = append(c.ready, &way{
			block: w.block, step: w.step, when: &condition{holds: w.when.and(h.when.holds)},
			taken: h.taken, variables: variables, view: h.view,
		})
		c.ways++
	}
	w.when = &condition{holds: w.when.and(handed[len(handed)-1].when.holds)}
}

// advance takes a way to the end of its block, and reports whether it goes on at once.
func (c *call) advance(w *way) bool {
	if c.ways == 1 {
		w.when = nil
	}
	from := w.block
	var to *code.Block
	if !c.attempt(w, func() { to = c.finishBlock(w) }) {
		c.drop(w)
		return false
	}
	if to == nil {
		return c.arrive(w, c.plan.returnStop())
	}
	w.block, w.step = to, 0
	for l := c.plan.graph.LoopOf[from.Index]; l != nil && !c.plan.graph.Within(to, l); l = l.Outer {
		if !c.mayLeave(l, w) {
			c.drop(w)
			return false
		}
	}
	if l := c.plan.headedBy(to); l != nil {
		if c.plan.graph.Within(from, l) {
			return c.arrive(w, c.plan.ends[l])
		}
		c.loops[l] = &progress{}
	}
	return c.arrive(w, c.plan.starts[to.Index])
}

// mayLeave notes that a way leaves a loop, and reports whether it is to be followed further.
func (c *call) mayLeave(l *flow.Loop, w *way) bool {
	loop := c.loops[l]
	loop.wasLeft = true
	if loop.turns > 0 || !loop.differentiates {
		return true
	}
	if w.taken {
		c.StoppedAtOnce[l.Header] = true
	}
	return c.StoppedAtOnce[l.Header]
}

// attempt runs some of a way's code, and reports whether it can go on.
func (c *call) attempt(w *way, run func()) bool {
	survived := c.frame.Thread().Survives(run) && !c.givenUp
	for _, h := range c.handed { // they are parts of the way that has failed
		c.forget(h.view)
	}
	c.givenUp, c.calling, c.handed = false, false, nil
	c.abandoned = c.abandoned || !survived && w.taken
	c.check()
	return survived
}

// arrive brings the present way to a stop, and reports whether it goes on at once.
func (c *call) arrive(w *way, at int) bool {
	s, there := &c.plan.stops[at], c.waiting[at]
	if s.block == nil && c.direct && len(there) > 0 {
		c.Returned(c.frame.Result(c.Function.Type().Out(0)), w.when.holds)
		c.ways--
		return false
	}
	// A way is most like those that came just before it.
	for _, other := range slices.Backward(there[max(len(there)-mostInLoop, 0):]) {
		if c.merge(other, w, at) {
			c.ways--
			return false
		}
	}
	isWithinTurn := s.block != nil && c.plan.headedBy(s.block) == nil
	// Each turn's way out may differ, as in its count. Going ahead until that is
	// dead puts the selects in the loop, and spares keeping every turn's numbers.
	isHopeless := len(there) >= mostInLoop || len(there) > 0 && there[0].turn < c.turns
	if isWithinTurn && (c.ways == 1 || isHopeless) {
		return true
	}
	c.suspend(w)
	c.waiting[at] = append(there, w)
	return false
}

// next resumes the way that is to go on, or returns nil if all have returned.
func (c *call) next() *way {
	for at := 0; len(c.ready) == 0; at++ {
		if at == c.plan.returnStop() {
			return nil
		}
		ways := c.waiting[at]
		c.waiting[at] = nil
		if l := c.plan.stops[at].ending; l != nil && len(ways) > 0 {
			ways = c.startTurn(l, ways)
		}
		slices.Reverse(ways)
		c.ready = ways
	}
	w := c.ready[len(c.ready)-1]
	c.ready = c.ready[:len(c.ready)-1]
	c.resume(w)
	return w
}

// startTurn returns the ways that go round a loop again, and drops the others.
func (c *call) startTurn(l *flow.Loop, ways []*way) (going []*way) {
	loop := c.loops[l]
	loop.turns++
	c.turns++
	taken := slices.ContainsFunc(ways, func(w *way) bool { return w.taken })
	goesOn := !taken && !loop.wasLeft || c.mayTurn(l.Header, loop.turns, taken)
	for _, w := range ways {
		if w.taken || goesOn && len(going) < mostInLoop {
			going = append(going, w)
		} else {
			c.drop(w)
		}
	}
	return going
}

func (c *call) suspend(w *way) {
	w.variables, w.view, w.turn = c.frame.Saved(), c.newView(), c.turns
}

func (c *call) resume(w *way) {
	c.frame.Restore(w.variables)
	c.show(w.view, c.frame.Thread())
	c.present, w.view = w, nil
}

func (c *call) drop(w *way) {
	c.exclude(w)
	c.forget(w.view)
	c.ways--
}
