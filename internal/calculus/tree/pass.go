package tree

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Callee is a function that is given copies of its argument.
type Callee struct {
	Op   string
	Host host.Host
	Caller
	// StandsIn means that the caller expects the plain call, so that a write that stays in the copy deserves a warning.
	StandsIn bool
	// Function is the user's, if a call may be rehearsed.
	Function reflect.Value
}

// A Caller calls a function of one argument and one result.
type Caller interface {
	CallOn(x reflect.Value) reflect.Value
}

// A CallerFunc is a function as a Caller.
type CallerFunc func(x reflect.Value) reflect.Value

// CallOn implements Caller.
func (f CallerFunc) CallOn(x reflect.Value) reflect.Value { return f(x) }

// A pass is one call on a copy.
type pass struct {
	*Tree
	Callee
	blocks []passedBlock
	undone []unsafe.Pointer
	// written are the copies that the function has changed.
	written []host.Copy
}

type passedBlock struct {
	*block
	// original is the caller's memory.
	original snapshot
	// copy is the callee's, unless the block is kept.
	copy snapshot
	kept bool
}

// Pass calls f on a copy of the tree's value with the given leaves. The writes
// of f never reach the original. It panics if f could tell the copy from that.
func (t *Tree) Pass(f Callee, leaves []ir.Value) (y reflect.Value) {
	t.pass(f, leaves, func(x reflect.Value) { y = f.CallOn(x) })
	return y
}

// Apply is Pass, and then Flatten of the result under the given name. The result shows the writes of f, even so.
func (t *Tree) Apply(f Callee, name string, leaves []ir.Value) (result *Tree, y []ir.Value) {
	undone := t.pass(f, leaves, func(x reflect.Value) { result, y = Flatten(f.Op, name, f.CallOn(x)) })
	result.release(undone)
	return result, y
}

// pass returns the kept blocks whose writes it has undone.
func (t *Tree) pass(f Callee, leaves []ir.Value, call func(x reflect.Value)) (undone []unsafe.Pointer) {
	if len(t.blocks) == 0 {
		call(t.Build(leaves))
		return nil
	}
	places := t.build(leaves, true)
	p := pass{Tree: t, Callee: f, blocks: make([]passedBlock, 0, len(t.blocks))}
	defer func() { _ = p.giveBack() }() // if the function panics, that is the error to show
	for i := range t.blocks {
		p.add(&t.blocks[i], places[t.blocks[i].at])
	}
	if slices.ContainsFunc(t.nodes, func(n node) bool { return n.typ.Kind() == reflect.Pointer }) {
		defer f.Host.Copied(t.copies(places))()
	}
	call(places[0])
	for i := range p.blocks {
		if b := &p.blocks[i]; !b.kept {
			p.checkCopied(b)
		}
	}
	if err := p.giveBack(); err != nil {
		panic(err)
	}
	if len(p.written) > 0 && f.Function.IsValid() {
		p.checkAliases(places[0], leaves)
	}
	return p.undone
}

func (p *pass) add(b *block, place reflect.Value) {
	passed := passedBlock{block: b, kept: p.nodes[b.at].kept.IsValid()}
	if passed.kept {
		passed.original = borrow(b.memory)
	} else {
		passed.original = b.snapshot()
		passed.copy.memory = memoryOf(place)
		passed.copy = passed.copy.snapshot()
	}
	p.blocks = append(p.blocks, passed)
}

func (p *pass) checkCopied(b *passedBlock) {
	twin := b.copy.memory
	if twin.count != b.count { // a view of a matrix
		twin = memoryOf(b.original.was)
	}
	switch {
	case b.original.changedApartFrom(twin):
		panic(fault.New("%s: %s changed during the call, "+
			"other than through the function's argument, which is a copy", p.Op, p.path("x", b.at)).
			Advise("Have the function use only its parameter for that value, or pass a copy of it."))
	case p.appendedTo(b):
		panic(fault.New("%s: the function appends to %s, which in the plain call overwrites another part of x",
			p.Op, p.path("x", b.at)).
			Advise("Append to a clone of it, or cut off its spare room with slices.Clip."))
	case !b.copy.changed():
	case b.overlaps >= 0:
		panic(p.sharedWrite(b.block))
	case p.StandsIn:
		p.warnOfWrite(b.block)
		fallthrough
	default:
		p.written = append(p.written, host.Copy{Start: b.copy.start, Original: b.start, Size: b.size()})
	}
}

// appendedTo reports whether the function has written to the spare room of a slice.
func (p *pass) appendedTo(b *passedBlock) bool {
	spare := p.nodes[b.at].spare
	if spare == 0 {
		return false
	}
	room := unsafe.Slice((*float64)(b.copy.start), b.count+spare)[b.count:]
	return slices.ContainsFunc(room, func(x float64) bool { return math.Float64bits(x) != math.Float64bits(math.NaN()) })
}

// checkAliases finds out whether the function reads the original where it has written to the copy.
// Few can get at the original at all, and only those are rehearsed.
func (p *pass) checkAliases(given reflect.Value, leaves []ir.Value) {
	var stale unsafe.Pointer
	fact := "may then read the caller's through another variable, which cannot be checked in a call that is long or has effects"
	// Either search may be the dear one, so each is first tried briefly.
	for _, quickly := range []bool{true, false} {
		if stale = p.Host.Reaches([]reflect.Value{p.Function, given}, p.written, quickly); stale == nil {
			return
		}
		if read, known := p.rehearse(leaves, quickly); known {
			stale, fact = read, "then reads the caller's through another variable"
			break
		}
	}
	for _, b := range p.Tree.blocks {
		if stale != nil && uintptr(stale)-uintptr(b.start) < b.size() {
			panic(fault.New("%s: the function writes to %s, which is a copy, and %s", p.Op, p.path("x", b.at), fact).
				Advise("Have the function use only its parameter for that value, or pass a copy of it."))
		}
	}
}

// rehearse calls the function again on the numbers alone, and returns the original that it reads too late, if any.
func (p *pass) rehearse(leaves []ir.Value, quickly bool) (stale unsafe.Pointer, known bool) {
	numbers := make([]ir.Value, len(leaves))
	for i, v := range leaves {
		numbers[i] = v.Concrete()
	}
	places := p.build(numbers, false)
	return p.Host.ReadsStale(p.copies(places), quickly, func() { p.CallOn(places[0]) })
}

// copies returns the blocks that a value with the given places has in place of the original's.
func (t *Tree) copies(places []reflect.Value) (copies []host.Copy) {
	for _, b := range t.blocks {
		if !t.nodes[b.at].kept.IsValid() {
			made := memoryOf(places[b.at])
			copies = append(copies, host.Copy{Start: made.start, Original: b.start, Size: min(b.size(), made.size())})
		}
	}
	return copies
}

func (p *pass) sharedWrite(b *block) error {
	return fault.New("%s: the function writes to %s, which shares its memory with %s, but not in the function's copy",
		p.Op, p.path("x", b.at), p.path("x", b.overlaps)).
		Advise("Hold that memory in x just once, and slice it inside the function.")
}

func (p *pass) warnOfWrite(b *block) {
	const warning = "%s: the function writes through %s, and such a write never reaches the caller. " +
		"Return what it changes"
	p.Host.Warn(p.Host.Site(), fmt.Sprintf(warning, p.Op, p.path("x", b.at)))
}

// giveBack ends the loans of what is kept, once.
func (p *pass) giveBack() (err error) {
	blocks := p.blocks
	p.blocks = nil
	for _, b := range blocks {
		if !b.kept {
			continue
		}
		switch written, spoiled := giveBack(b.original); {
		case spoiled:
			err = fault.New("%s: the function writes through %s, which a call on another goroutine has too",
				p.Op, p.path("x", b.at)).
				Advise("Give each goroutine its own, or make it inside the function.")
		case written && b.overlaps >= 0:
			err = p.sharedWrite(b.block)
		case written:
			p.undone = append(p.undone, b.start)
			p.warnOfWrite(b.block)
		}
	}
	return err
}
