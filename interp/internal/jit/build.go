package jit

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/blocklog"
	"github.com/nabla-go/nabla/internal/machine/mir"
	"github.com/nabla-go/nabla/interp/internal/code"
	"github.com/nabla-go/nabla/interp/internal/flow"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// A builder makes one attempt at a unit. It walks the blocks in order, as the vm
// would run them, with values of machine code in the cells.
type builder struct {
	*mir.Func
	*state
	unit    *unit
	lessons *lessons
	// log is nil in the plain form.
	log *blocklog.Recorder
	// frame is the memory of the vm's frame, if the unit is a loop.
	frame *mir.Value
	// changed has the cells of that frame that the loop writes.
	changed *flow.CellSet

	snapshots []*snapshot // that some check gives up to
	tails     []func()    // that write other cold blocks
	resolved  map[*mir.Value]*value
	// learned is what the next attempt must know. If there is any, this one is wasted.
	learned []func()
	// aside counts the rare cases around the present step.
	aside int
	// everyTurn is set while the present step runs in each turn of the unit's loop, or in each call.
	everyTurn bool
}

func (b *builder) learn(lesson func()) { b.learned = append(b.learned, lesson) }

// An obstacle is why a unit stays with the vm.
type obstacle struct {
	site host.Site
	why  string
}

const (
	maxAttempts = 12
	// maxSteps bounds the time that compiling takes, and maxSize what inlining and unrolling make of it.
	maxSteps = 4000
	maxSize  = 30000
)

const tooLong = "it is too long"

// compile returns the unit of a spot, which has an obstacle if it has no routine.
func (s *spot) compile(recording bool, known *lessons) *unit {
	u := &unit{spot: s, recording: recording, epoch: s.engine.machine.Epoch().Load()}
	if u.obstacle = s.obvious(); u.obstacle != nil {
		return u
	}
	for range maxAttempts {
		*u = unit{spot: s, recording: recording, epoch: u.epoch}
		b := &builder{Func: mir.NewFunc(), unit: u, lessons: known, resolved: map[*mir.Value]*value{}}
		if recording {
			b.log = blocklog.NewRecorder(b.Func)
			b.log.AfterUnusual = b.afterUnusual
		}
		err := b.attempt()
		for _, lesson := range b.learned {
			lesson()
		}
		switch {
		case len(b.learned) > 0:
		case errors.Is(err, mir.ErrTooLarge) && !known.flat:
			known.flat = true
		case err != nil:
			u.obstacle = &obstacle{s.site(), err.Error()}
			return u
		default:
			return u
		}
	}
	u.obstacle = &obstacle{s.site(), tooLong}
	return u
}

// obvious returns an obstacle that takes no attempt to find, or nil.
func (s *spot) obvious() *obstacle {
	var why string
	switch {
	case mir.Unavailable() != nil:
		why = mir.Unavailable().Error()
	case !s.flow.Reducible:
		why = "a goto jumps into a loop"
	case countSteps(s.blocks()) > maxSteps || len(s.Body.Lines) > 10*maxSteps:
		why = tooLong
	case s.loop == nil && s.planned().HasLarge:
		why = "it holds a large array by value"
	default:
		return nil
	}
	return &obstacle{s.site(), why}
}

// abandoned is the panic that ends an attempt early.
type abandoned struct{}

func (b *builder) attempt() (err error) {
	defer func() {
		switch r := recover(); {
		case r == nil:
		case r == abandoned{}:
			err = mir.ErrTooLarge
		case b.unit.engine.forced():
			panic(fmt.Sprintf("compiling %s: %v\n%s", b.unit.Body.Name, r, debug.Stack()))
		default: // the vm can still run it
			err = fmt.Errorf("of a fault in nabla: %v", r)
		}
	}()
	s := b.unit.spot
	root := b.activate(s.function, nil, b.lessons.path(path{callee: s.function}))
	b.state = &state{activation: root, at: point{block: s.blocks()[0]}, contents: make([]*value, len(root.Cells))}
	b.everyTurn = true
	if s.loop != nil {
		b.buildLoopUnit(s.loop)
	} else {
		b.buildFunctionUnit()
	}
	if len(b.learned) > 0 {
		return nil
	}
	b.finishSnapshots()
	if b.unit.obstacle = b.unit.notWorthIt(); b.unit.obstacle == nil || s.loop == nil {
		b.unit.routine, err = b.Compile()
	}
	return err
}

func (b *builder) activate(fn *function, caller *activation, p *path) *activation {
	return &activation{
		plan: fn.planned(), caller: caller, path: p,
		locals: map[*flow.Variable]mir.Place{}, arrivals: map[*code.Block][]*state{},
	}
}

// buildLoopUnit takes the loop's cells from the vm's frame, and ends wherever the loop does.
func (b *builder) buildLoopUnit(l *flow.Loop) {
	a := b.activation
	a.inFrame = true
	b.frame = b.Load(mir.Address, b.inContext(frameField))
	read, written := a.Touched(l.Blocks)
	b.changed = written
	for i, c := range a.Cells {
		if a.live(b.at).Has(i) && (read.Has(i) || written.Has(i)) && !b.inMemory(a, c.Of) {
			b.contents[i] = b.loadLeaf(mir.Place{Base: b.frame, Offset: c.Offset}, c.Type, i)
		}
	}
	b.arrive(l.Header)
	b.loop(a, l)
	for _, block := range a.flow.Order {
		for _, s := range a.arrivals[block] {
			b.resume(s)
			b.handBack(finished)
		}
	}
}

func (b *builder) buildFunctionUnit() {
	a := b.activation
	b.receive(slices.Concat(a.Body.Params, a.Body.Free))
	b.uncertain = true // a recursion has no loop that would look
	b.arrive(a.flow.Order[0])
	b.region(a, nil)
	for _, s := range a.returns {
		b.resume(s)
		b.deliver(a.Body.Results)
	}
}

// suspend returns the present state, for a later resume.
func (b *builder) suspend() *state {
	s := b.state
	s.block = b.Suspend()
	b.state = nil
	return s
}

func (b *builder) resume(s *state) {
	b.state = s
	b.Resume(s.block)
}

// arrive leaves the present state waiting at the start of a block.
func (b *builder) arrive(to *code.Block) {
	a := b.activation
	b.at = point{block: to}
	b.dropDead(a.live(b.at))
	a.arrivals[to] = append(a.arrivals[to], b.suspend())
}

func (a *activation) takeArrivals(at *code.Block) []*state {
	states := a.arrivals[at]
	delete(a.arrivals, at)
	return states
}

// region compiles the blocks of a loop that follow its header, or with no loop those of the whole function.
func (b *builder) region(a *activation, l *flow.Loop) {
	blocks := a.flow.Order
	if l != nil {
		blocks = l.Blocks[1:]
	}
	for _, block := range blocks {
		switch inner := a.flow.LoopOf[block.Index]; {
		case len(a.arrivals[block]) == 0:
		case inner == l:
			b.merge(a.takeArrivals(block))
			b.steps()
		case inner.Header == block:
			b.loop(a, inner)
		}
	}
}

// steps compiles from the present point to the end of its block.
func (b *builder) steps() {
	outer := b.everyTurn
	var within *flow.Loop
	if b.caller == nil {
		within = b.unit.loop
	}
	b.everyTurn = outer && b.flow.Always(b.at.block, within)
	for b.state != nil {
		if b.Size() > maxSize {
			panic(abandoned{})
		}
		b.prepare()
		b.step(b.at.step().Instruction)
		if b.state != nil {
			b.at = b.at.next()
		}
	}
	b.everyTurn = outer
}

// prepare does what is due before a step.
func (b *builder) prepare() {
	if b.pending > blocklog.MaxSteps-maxTermsOfStep {
		b.logPending()
	}
	b.ensureSnapshot()
	if b.uncertain {
		b.uncertain = false
		b.giveUpIfDisturbed()
	}
}

func (b *builder) step(instruction code.Instruction) {
	if b.everyTurn || b.unit.loop == nil || b.caller != nil {
		b.unit.steps++
	}
	switch i := instruction.(type) {
	case *code.Jump:
		b.follow(&i.Edge)
	case *code.Branch:
		b.branch(i)
	case *code.Return:
		a := b.activation
		a.returns = append(a.returns, b.suspend())
	case *code.Panic:
		b.handBack(gaveUp)
	case *code.Call:
		b.call(i)
	case *code.Host:
		b.handOver(i.What)
	default:
		if !b.compute(instruction) && !b.access(instruction) && !b.slicing(instruction) {
			b.handOver("this operation")
		}
	}
}

func (b *builder) follow(e *code.Edge) {
	// Logging between two moves would take the cells that the first has set for dead.
	if slices.ContainsFunc(e.Moves, func(m code.Move) bool { return b.inMemory(b.activation, b.VariableOf(m.To)) }) {
		b.logPending()
	}
	for i := range e.Moves {
		b.move(e.Moves[i].To, e.Moves[i].From)
	}
	b.arrive(e.To)
}

func (b *builder) branch(i *code.Branch) {
	c := b.condition(i)
	if holds, known := c.Known(); known {
		if holds {
			b.follow(&i.Then)
		} else {
			b.follow(&i.Else)
		}
		return
	}
	then, otherwise := b.Block(), b.Block()
	b.Branch(c, then, otherwise)
	other := b.clone()
	b.Start(then)
	b.follow(&i.Then)
	b.state = other
	b.Start(otherwise)
	b.follow(&i.Else)
}

func (b *builder) condition(i *code.Branch) mir.Condition {
	if i.Test == nil {
		return b.NonZero(b.word(i.Condition))
	}
	return b.compare(i.Test)
}

// A fork is the rare cases of one step, which the vm does.
type fork struct {
	*builder
	before *state
	rare   *mir.Block
	used   bool
}

// withFallback compiles a step whose usual case may say that it does not apply, before it has had any effect.
func (b *builder) withFallback(what string, usual func(f *fork)) {
	f := &fork{builder: b, before: b.clone(), rare: b.ColdBlock()}
	usual(f)
	f.join(what, nil)
}

// unless goes to the rare case if c holds.
func (f *fork) unless(c mir.Condition) {
	if holds, known := c.Known(); known && !holds {
		return
	}
	onward := f.Block()
	f.Branch(c, f.rare, onward)
	f.Start(onward)
	f.used = true
}

// join compiles the rare case, and goes on from it, from the present state if there is one, and from the others.
func (f *fork) join(what string, others []*state) {
	b := f.builder
	if b.state != nil {
		others = append(others, b.suspend())
	}
	if f.used {
		b.state = f.before
		b.Start(f.rare)
		b.aside++
		b.handOver(what)
		at := b.at
		b.at = at.next()
		b.prepare() // so that the usual case need not
		b.at = at
		b.aside--
		others = append(others, b.suspend())
	}
	b.mergeAfterStep(others)
}

// mergeAfterStep merges states that have each done the step that they are at.
func (b *builder) mergeAfterStep(states []*state) {
	if len(states) == 0 {
		return
	}
	at := states[0].at
	for _, s := range states {
		s.at = at.next()
		s.dropDead(s.live(s.at))
	}
	b.merge(states)
	b.at = at
}

// move copies as many bytes as to has.
func (b *builder) move(to, from vm.Var) {
	from.Layout = to.Layout
	if isLarge(to.Layout) {
		b.copyLarge(b.placeOf(b.activation, to), b.placeOf(b.activation, from), to.Layout, false)
		return
	}
	b.set(to, b.get(from)...)
}
