package mir

import (
	"cmp"
	"math"
	"slices"
)

// A value has one home for all its life: a register or a slot in the frame.
// The busiest values choose first. Go's functions preserve no register, so
// those that are in use are saved around each call.

// A register is numbered as its architecture encodes it. Integers and floats have a set each.
type register int8

const noRegister register = -1

// A home is where some values live, no two of them at once.
type home struct {
	kind   Kind
	values []*Value
	life   []stretch
	// These are how often it is written, read, and live across a call.
	writes, reads, calls float64

	register register
	// slot counts the frame's pointers or its other words. It is -1 if none is needed.
	slot int
	// savedEarly is set if each write also goes to the slot, so that a call need save nothing.
	savedEarly bool
}

// An allocation is the outcome for a whole routine.
type allocation struct {
	// across has the homes that are live across each call.
	across          map[*Value][]*home
	words, pointers int // slots
}

func (f *Func) allocate(ints, floats []register) *allocation {
	values := f.prune()
	positions := f.number()
	for id, life := range f.lifetimes(len(values)) {
		if v := values[id]; len(life) > 0 {
			v.home = &home{kind: v.kind, values: []*Value{v}, life: life, register: noRegister, slot: -1}
		}
	}
	f.coalesce()
	var homes []*home
	for _, v := range values[1:] {
		if v.home != nil && v.home.values[0] == v {
			homes = append(homes, v.home)
		}
	}
	a := &allocation{across: f.weigh(homes)}
	priority := make(map[*home]float64, len(homes))
	for _, h := range homes {
		priority[h] = h.priority()
	}
	slices.SortStableFunc(homes, func(a, b *home) int { return cmp.Compare(priority[b], priority[a]) })

	intUse := occupancy{positions: positions}
	floatUse := occupancy{positions: positions}
	wordUse := occupancy{positions: positions}
	pointerUse := occupancy{positions: positions}
	for _, h := range homes {
		registers, use := ints, &intUse
		if h.kind.isFloat() {
			registers, use = floats, &floatUse
		}
		// A register costs a reload after each call, and must spare more than that.
		if h.writes+h.reads > h.calls+min(h.calls, h.writes) {
			if i := use.firstFree(h.life, len(registers)); i >= 0 {
				h.register = registers[i]
			}
		}
		h.savedEarly = h.register != noRegister && h.writes <= h.calls
		switch {
		case h.register != noRegister && h.calls == 0:
		case h.kind == Pointer && !f.Shared:
			h.slot = pointerUse.firstFree(h.life, math.MaxInt)
		default:
			h.slot = wordUse.firstFree(h.life, math.MaxInt)
		}
	}
	a.words = len(wordUse.taken)
	a.pointers = len(pointerUse.taken)
	return a
}

// coalesce gives a parameter and its arguments one home where it can, so that a jump moves nothing.
func (f *Func) coalesce() {
	var jumps []*Value
	for _, b := range f.blocks {
		jumps = append(jumps, b.jumps...)
	}
	slices.SortStableFunc(jumps, func(a, b *Value) int { return cmp.Compare(b.block.weight(), a.block.weight()) })
	for _, jump := range jumps {
		for i, parameter := range jump.targets[0].parameters {
			if from := jump.args[i].home; from != nil && from != parameter.home && from.kind == parameter.kind {
				parameter.home.absorb(from)
			}
		}
	}
}

// absorb takes in the values of another home, unless one of them is live together with one of its own.
func (h *home) absorb(other *home) {
	life := slices.Concat(h.life, other.life)
	slices.SortFunc(life, func(a, b stretch) int { return a.start - b.start })
	for i := 1; i < len(life); i++ {
		if life[i].start < life[i-1].end {
			return
		}
	}
	h.life = life
	h.values = append(h.values, other.values...)
	for _, v := range other.values {
		v.home = h
	}
}

// weigh counts how often each home is used, and returns those that are live across each call.
func (f *Func) weigh(homes []*home) map[*Value][]*home {
	var calls []*Value
	var positions []int
	for _, b := range f.blocks {
		weight := b.weight()
		for _, parameter := range b.parameters {
			parameter.home.writes += weight
		}
		for i, v := range b.values {
			if v.home != nil {
				v.home.writes += weight
			}
			for _, arg := range v.args {
				if arg != nil && arg.home != nil && v.op != opKeep {
					arg.home.reads += weight
				}
			}
			if v.isCall() {
				calls = append(calls, v)
				positions = append(positions, b.position(i))
			}
		}
	}
	across := map[*Value][]*home{}
	for _, h := range homes {
		for _, r := range h.life {
			i, _ := slices.BinarySearch(positions, r.start)
			for ; i < len(calls) && positions[i]+1 < r.end; i++ {
				h.calls += calls[i].block.weight()
				across[calls[i]] = append(across[calls[i]], h)
			}
		}
	}
	return across
}

// priority favours what is used much, and among equals what is soon out of the way.
func (h *home) priority() float64 {
	length := 0
	for _, r := range h.life {
		length += r.end - r.start
	}
	return (h.writes + h.reads - h.calls) / math.Sqrt(float64(length))
}

// An occupancy has the positions at which each of some registers or slots is taken.
type occupancy struct {
	positions int
	taken     []bitset
}

// firstFree takes the first of them that is free for all of a life, or returns -1.
func (o *occupancy) firstFree(life []stretch, count int) int {
	for i := range count {
		if i == len(o.taken) {
			o.taken = append(o.taken, newBitset(o.positions))
		}
		if o.taken[i].claim(life) {
			return i
		}
	}
	return -1
}
