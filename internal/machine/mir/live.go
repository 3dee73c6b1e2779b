package mir

import (
	"math"
	"math/bits"
	"slices"
)

// This file finds which values are needed, and where.

// prune drops what no effect depends on, puts the cold blocks last, and returns the values by their ids.
func (f *Func) prune() []*Value {
	used := []*Value{nil}
	use := func(v *Value) {
		if v != nil && v.id == 0 && v.op != opConstant {
			v.id = len(used)
			used = append(used, v)
		}
	}
	for _, b := range f.blocks {
		for _, v := range b.values {
			if v.effect {
				use(v)
			}
		}
	}
	for i := 1; i < len(used); i++ {
		switch v := used[i]; v.op {
		case opJump: // its arguments are needed only if their parameters are
		case opParameter:
			at := slices.Index(v.block.parameters, v)
			for _, jump := range v.block.jumps {
				use(jump.args[at])
			}
		default:
			for _, arg := range v.args {
				use(arg)
			}
		}
	}
	var hot, aside, cold []*Block
	for _, b := range f.blocks {
		b.dropUnused()
		switch {
		case b.cold:
			cold = append(cold, b)
		case b.aside:
			aside = append(aside, b)
		default:
			hot = append(hot, b)
		}
	}
	f.blocks = slices.Concat(hot, aside, cold)
	return used
}

func (b *Block) dropUnused() {
	unused := func(v *Value) bool { return v.id == 0 }
	for _, jump := range b.jumps {
		var needed []*Value
		for i, parameter := range b.parameters {
			if !unused(parameter) {
				needed = append(needed, jump.args[i])
			}
		}
		jump.args = needed
	}
	b.parameters = slices.DeleteFunc(b.parameters, unused)
	b.values = slices.DeleteFunc(b.values, unused)
}

// weight guesses how often a block runs.
func (b *Block) weight() float64 {
	if b.cold {
		return 1.0 / 64
	}
	turns := math.Pow(8, float64(min(b.loopDepth, 10)))
	if b.aside {
		return turns / 8
	}
	return turns
}

// A stretch is the positions from start up to end. An instruction reads at an even one, and writes at the next.
type stretch struct{ start, end int }

// number gives out positions, and returns how many there are.
func (f *Func) number() int {
	position := 0
	for _, b := range f.blocks {
		b.start = position
		position += 2 + 2*len(b.values) // the parameters come first
		b.end = position
	}
	return position
}

func (b *Block) position(i int) int { return b.start + 2 + 2*i }

// findLiveIn sets the values that each block needs from those before it.
func (f *Func) findLiveIn(count int) {
	for _, b := range f.blocks {
		b.liveIn = newBitset(count)
	}
	live := newBitset(count)
	for changed := true; changed; {
		changed = false
		for _, b := range slices.Backward(f.blocks) {
			clear(live)
			for _, v := range slices.Backward(b.values) {
				live.remove(v.id)
				for _, target := range v.targets {
					live.include(target.liveIn)
				}
				for _, arg := range v.args {
					if arg != nil && arg.id != 0 {
						live.add(arg.id)
					}
				}
			}
			for _, parameter := range b.parameters {
				live.remove(parameter.id)
			}
			changed = changed || !slices.Equal(live, b.liveIn)
			copy(b.liveIn, live)
		}
	}
}

// lifetimes returns the stretches in which each value is live, in order.
func (f *Func) lifetimes(count int) [][]stretch {
	f.findLiveIn(count)
	lives := make([][]stretch, count)
	until := make([]int, count) // where a value that is live was last needed in this block
	live := newBitset(count)
	need := func(id, end int) {
		if !live.has(id) {
			live.add(id)
			until[id] = end
		}
	}
	begin := func(id, start int) {
		need(id, start+1)
		live.remove(id)
		if last := len(lives[id]) - 1; last >= 0 && lives[id][last].end == start {
			lives[id][last].end = until[id]
		} else {
			lives[id] = append(lives[id], stretch{start, until[id]})
		}
	}
	for _, b := range f.blocks {
		for i, v := range slices.Backward(b.values) {
			reads := b.position(i)
			if v.kind != Void {
				begin(v.id, reads+1)
			}
			for _, target := range v.targets {
				target.liveIn.eachBeyond(live, func(id int) { need(id, reads+2) })
			}
			for _, arg := range v.args {
				if arg != nil && arg.id != 0 {
					need(arg.id, reads+1)
				}
			}
		}
		for _, parameter := range b.parameters {
			begin(parameter.id, b.start)
		}
		b.liveIn.eachBeyond(nil, func(id int) { begin(id, b.start) })
	}
	return lives
}

type bitset []uint64

func newBitset(size int) bitset { return make(bitset, (size+63)/64) }

func (s bitset) has(i int) bool { return s[i/64]>>(i%64)&1 != 0 }
func (s bitset) add(i int)      { s[i/64] |= 1 << (i % 64) }
func (s bitset) remove(i int)   { s[i/64] &^= 1 << (i % 64) }

func (s bitset) include(other bitset) {
	for i, word := range other {
		s[i] |= word
	}
}

// eachBeyond visits the members of s that are not in except, which may be nil.
func (s bitset) eachBeyond(except bitset, visit func(int)) {
	for i, word := range s {
		if except != nil {
			word &^= except[i]
		}
		for ; word != 0; word &= word - 1 {
			visit(64*i + bits.TrailingZeros64(word))
		}
	}
}

// mask returns the part of a stretch that lies in the ith word of a bitset.
func (r stretch) mask(i int) uint64 {
	return math.MaxUint64 << max(r.start-64*i, 0) & (math.MaxUint64 >> max(64*(i+1)-r.end, 0))
}

// claim adds the stretches to s, unless it has any of their positions already.
func (s bitset) claim(life []stretch) bool {
	for _, r := range life {
		for i := r.start / 64; 64*i < r.end; i++ {
			if s[i]&r.mask(i) != 0 {
				return false
			}
		}
	}
	for _, r := range life {
		for i := r.start / 64; 64*i < r.end; i++ {
			s[i] |= r.mask(i)
		}
	}
	return true
}
