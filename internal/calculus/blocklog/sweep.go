package blocklog

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/machine/mir"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A sweep is threaded code. Each block has a routine for each pass, which does
// the entries of that block that lie in a row, and then goes on in the routine
// of the next entry. Go steps in only where that has yet to be compiled.

// sweeps are the routines of a block.
type sweeps [passCount]struct {
	once    sync.Once
	routine *mir.Routine
	err     error
}

// A sweeper is the context of the routines.
type sweeper struct {
	// The entries that are left lie between cursor and end. The slots of those that are done begin or end at slot.
	cursor, end uintptr
	slot        int
	table       *atomic.Uintptr
	channels    [channelCount]*float64
}

// A routineTable has the entry of each block's routine, by the block's id.
type routineTable struct {
	mu      sync.Mutex
	entries []atomic.Uintptr
}

var routineTables [passCount]routineTable

// stop is in a table for each block that has no routine yet.
var stop = sync.OnceValue(func() *mir.Routine {
	f := mir.NewFunc()
	f.Shared = true
	f.Return()
	r, err := f.Compile()
	if err != nil {
		panic(err)
	}
	return r
})

// current returns a table that has every block so far.
func (t *routineTable) current() []atomic.Uintptr {
	t.mu.Lock()
	defer t.mu.Unlock()
	if count := len(allBlocks()); count >= len(t.entries) {
		t.entries = make([]atomic.Uintptr, 2*count+1) // a segment may be swept before there is any block
		for i := range t.entries {
			t.entries[i].Store(stop().Entry())
		}
	}
	return t.entries
}

func (b *Block) routine(p *pass) *mir.Routine {
	s := &b.sweeps[p.index]
	s.once.Do(func() { s.routine, s.err = b.compile(p) })
	if s.err != nil {
		panic(s.err)
	}
	return s.routine
}

// sweep does a pass over some runs.
func sweep(p *pass, runs []run, channels *[channelCount][]float64) {
	table := routineTables[p.index].current()
	s := &sweeper{table: unsafe.SliceData(table)}
	for c, numbers := range channels {
		s.channels[c] = unsafe.SliceData(numbers)
	}
	inOrder := slices.All(runs)
	if p.backward {
		inOrder = slices.Backward(runs)
	}
	for _, r := range inOrder {
		start := addressOf(r.entries)
		s.cursor, s.end, s.slot = start, start+uintptr(len(r.entries)), r.first
		back := uintptr(0)
		if p.backward {
			s.cursor, s.end, s.slot = s.end, s.cursor, r.end
			back = idBytes
		}
		for s.cursor != s.end {
			b := blockAt(r.entries[s.cursor-start-back:])
			routine := b.routine(p)
			table[b.id].Store(routine.Entry())
			routine.Run(unsafe.Pointer(s))
		}
		host.Poll()
	}
}

// compile returns the routine of a pass for the block, and for any other of its shape.
func (b *Block) compile(p *pass) (*mir.Routine, error) {
	f := mir.NewFunc()
	f.Shared = true
	in := func(offset uintptr) mir.Place { return mir.Place{Base: f.Context(), Offset: int(offset)} }
	cursorAt, slotAt := in(unsafe.Offsetof(sweeper{}.cursor)), in(unsafe.Offsetof(sweeper{}.slot))
	var channels [channelCount]*mir.Value
	for c := range channels {
		channels[c] = f.Load(mir.Address, in(unsafe.Offsetof(sweeper{}.channels)).Plus(c*numberBytes))
	}
	step, slots, idOffset := b.size, len(b.outputs), 0
	if p.backward {
		step, slots, idOffset = -step, -slots, -idBytes
	}
	idAt := func(cursor *mir.Value) *mir.Value {
		return f.Load(mir.Uint32, mir.Place{Base: cursor, Offset: idOffset})
	}
	start := f.Load(mir.Int64, cursorAt)
	end := f.Load(mir.Int64, in(unsafe.Offsetof(sweeper{}.end)))
	own := idAt(start)

	turn, more, again, other, done := f.Block(), f.Block(), f.Block(), f.Block(), f.ColdBlock()
	cursor, slot := turn.Parameter(mir.Int), turn.Parameter(mir.Int)
	f.Jump(turn, start, f.Load(mir.Int64, slotAt))
	f.LoopDepth++
	f.StartLoop(turn)
	b.translate(f, p, &channels, mir.Place{Base: cursor, Offset: min(step, 0)}, slot, min(slots, 0))
	cursor, slot = f.Add(cursor, step), f.Add(slot, slots)
	f.Branch(mir.Is(cursor, mir.Equal, end), done, more)
	f.Start(more)
	next := idAt(cursor)
	f.Branch(mir.Is(next, mir.Equal, own), again, other)
	f.Start(again)
	f.Jump(turn, cursor, slot)
	f.LoopDepth--

	f.Start(other)
	f.Store(mir.Int64, cursorAt, cursor)
	f.Store(mir.Int64, slotAt, slot)
	table := f.Load(mir.Address, in(unsafe.Offsetof(sweeper{}.table)))
	f.Continue(f.Load(mir.Int64, mir.Place{Base: table, Index: next, Scale: 8}))
	f.Start(done)
	f.Store(mir.Int64, cursorAt, cursor)
	f.Return()
	return f.Compile()
}

// translate writes a pass for one entry, whose outputs start some slots after a given one.
func (b *Block) translate(f *mir.Func, p *pass, channels *[channelCount]*mir.Value, entry mir.Place, slot *mir.Value, after int) {
	placeOf := func(at port) mir.Place {
		inChannel := mir.Place{Base: channels[at.channel], Scale: numberBytes}
		switch {
		case at.output:
			inChannel.Index = slot
			return inChannel.Plus((after + at.index) * numberBytes)
		case b.traced[at.index]:
			inChannel.Index = f.Load(mir.Uint32, entry.Plus(b.offsets[at.index]))
			return inChannel
		}
		return entry.Plus(b.offsets[at.index])
	}
	program, reads, writes := p.program(&b.recipe)
	t := &translator{Func: f, program: program, nodes: make([]*mir.Value, len(program.Nodes))}
	t.input = func(r ir.Ref) *mir.Value { return f.Load(mir.Float64, placeOf(reads[slices.Index(program.Inputs, r)])) }
	for r := range ir.Ref(len(program.Nodes)) {
		if program.Nodes[r].Op != ir.OpInput {
			t.node(r)
		}
	}
	// A block reads at its inputs and writes at its outputs, or the other way round, so no store spoils a load.
	for k, at := range writes {
		y := t.node(program.Outputs[k])
		to := placeOf(at)
		if p.backward {
			y = f.Binary(mir.Add, f.Load(mir.Float64, to), y)
		}
		f.Store(mir.Float64, to, y)
	}
}
