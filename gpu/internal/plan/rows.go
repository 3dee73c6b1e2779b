package plan

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/nabla-go/nabla/gpu/internal/shader"
	"github.com/nabla-go/nabla/internal/array"
)

// A kernel that reduces also does the elementwise work on both sides of that, as in a softmax and its
// gradient. Its wide tasks have an element for each place in a row, and its narrow ones one for each row.
// A team of threads goes along a row once for each reduction that waits for another, and computes the
// wide tasks anew each time: the row is in the cache by then, and need not fit the registers.

// rows sees elements as Outer × N × Inner. A row runs along the middle axis. The zero value is none.
type rows array.Lanes

func (r rows) count() int { return r.Outer * r.Inner }
func (r rows) size() int  { return r.count() * r.N }

// A team says how threads share rows. It depends on their sizes alone, and so does the order of a sum.
type team struct {
	// size is how many threads of a workgroup share a row, or one of its parts.
	size, parts int
	// apart is the distance between their lanes. Neighbouring lanes read neighbouring elements.
	apart int
}

func powerOfTwoUpTo(n int) int { return 1 << (bits.Len(uint(n)) - 1) }

func (r rows) team() team {
	const manyRows, longestShare, widestAcross = 128, 256, 32
	t := team{size: 1, apart: 1}
	switch {
	case r.N <= fanIn/2, r.Inner > 1 && r.N <= fanIn:
	case r.Inner == 1:
		t.size = min(powerOfTwoUpTo(r.N/2), shader.GroupSize)
	default:
		across := min(powerOfTwoUpTo(r.count()), widestAcross)
		t.size = min(shader.GroupSize/across, powerOfTwoUpTo(r.N))
		t.apart = shader.GroupSize / t.size
	}
	t.parts = ceilDiv(r.N, t.size*fanIn)
	// Many rows keep the device busy without being cut up.
	if r.Inner == 1 && r.Outer >= manyRows && r.N <= t.size*longestShare {
		t.parts = 1
	}
	return t
}

// rowsOf returns those of a kernel's tasks, if any has to do with rows.
func rowsOf(tasks []*task) rows {
	for _, t := range tasks {
		for _, r := range t.rowsMet() {
			return r
		}
	}
	return rows{}
}

// rowsMet lists the rows that a task reduces, or along which it spreads a result of its own kernel.
func (t *task) rowsMet() (met []rows) {
	if t.kind == folds {
		met = append(met, t.rows)
	}
	for _, o := range t.operands {
		if o.spread && t.inRegister(o) {
			met = append(met, o.from.rows)
		}
	}
	return met
}

type rowKernel struct {
	*kernel
	rows
	team
	tasks []*task
	// phases has the number of reductions, one after another, that each task waits for.
	phases map[*task]int
}

func (l *lowering) alongRows(tasks []*task, r rows) *kernel {
	k := rowKernel{l.newKernel(), r, r.team(), tasks, map[*task]int{}}
	last := 0
	for _, t := range tasks {
		for _, o := range t.operands {
			if t.inRegister(o) {
				k.phases[t] = max(k.phases[t], k.phases[o.from])
			}
		}
		if t.kind == folds {
			k.phases[t]++
		}
		last = max(last, k.phases[t])
	}
	k.place()
	for phase := 0; phase <= last; phase++ {
		k.narrowTasks(phase)
		k.sweep(phase)
	}
	return k.kernel
}

// place names where the thread works. Every thread must reach every barrier, so those
// beyond the last row repeat its work and store nothing.
func (k rowKernel) place() {
	results, teams := k.count()*k.parts, shader.GroupSize/k.team.size
	k.threads = ceilDiv(results, teams) * shader.GroupSize
	k.reach = k.rows.size()
	k.let("results n inner parts", results, k.N, k.Inner, k.parts)
	if k.apart == 1 {
		k.line("let member = lane %% %du;\nlet own = group * %du + lane / %[1]du;", k.team.size, teams)
	} else {
		k.line("let member = lane / %du;\nlet own = group * %[1]du + lane %% %[1]du;", teams)
	}
	k.line(`let live = own < results;
let result = least(own, results - 1u);
let origin = result / inner / parts * n * inner + result %% inner;
let first = result / inner %% parts * %du + member;`, k.team.size)
}

func (k rowKernel) isWide(t *task) bool { return t.kind != folds && t.size == k.rows.size() }

func (k rowKernel) narrowTasks(phase int) {
	for _, t := range k.tasks {
		if k.isWide(t) || k.phases[t] != phase {
			continue
		}
		if t.kind == folds {
			k.pool(t)
		} else {
			k.compute(t, "result")
			k.cost += costOf([]*task{t})
		}
		k.keep(t, "result", "live && member == 0u")
	}
}

// sweep goes along the row, for the reductions of the next phase and the wide results of this one.
func (k rowKernel) sweep(phase int) {
	var folding, wide []*task
	needed := map[*task]bool{}
	for _, t := range slices.Backward(k.tasks) {
		switch {
		case t.kind == folds && k.phases[t] == phase+1:
			folding = append(folding, t)
		case k.isWide(t) && (needed[t] || (t.stored && k.phases[t] == phase)):
			wide = append(wide, t)
		default:
			continue
		}
		for _, o := range t.operands {
			needed[o.from] = needed[o.from] || t.inRegister(o)
		}
	}
	if len(folding)+len(wide) == 0 {
		return
	}
	for _, t := range folding {
		k.results[t] = k.variable(shader.TypeName(t.out.dtype()) + "(0)")
	}
	k.block(fmt.Sprintf("for (var j = first; j < n; j += parts * %du)", k.team.size), func() {
		k.line("let at = origin + j * inner;")
		for _, t := range slices.Backward(wide) {
			k.compute(t, "at")
			if k.phases[t] == phase {
				k.keep(t, "at", "live")
			}
		}
		for _, t := range folding {
			k.line("%s = select(%s(%[1]s, %[3]s), %[3]s, j == first);", k.results[t], t.function, k.operand(t, t.operands[0], "at"))
		}
	})
	k.cost += ceilDiv(k.N, k.parts*k.team.size) * (costOf(wide) + costOf(folding) + memoryCost*len(k.Slots))
}

// pool gives each member of a team the reduction of all their totals, in one order.
func (k rowKernel) pool(t *task) {
	const mostAtOnce = 16
	total := k.results[t]
	for step := 1; step < k.team.size; step *= mostAtOnce {
		count := min(k.team.size/step, mostAtOnce)
		tile := k.sharedTile(t.out.dtype())
		k.line("%s[lane] = %s;\nbarrier();", tile, total)
		lowest := k.name(fmt.Sprintf("lane - member / %du %% %du * %du", step, count, step*k.apart))
		k.line("%s = %s[%s];", total, tile, lowest)
		k.line("for (var j = 1u; j < %du; j++) { %s = %s(%[2]s, %[4]s[%s + j * %du]); }\nbarrier();",
			count, total, t.function, tile, lowest, step*k.apart)
		k.cost += count * memoryCost
	}
}

// sharedTile returns the array that has an element of a dtype for each lane.
func (k *kernel) sharedTile(d array.DType) string {
	tile := shader.Array{Name: "shared_" + shader.TypeName(d) + "s", DType: d, Size: shader.GroupSize}
	if !slices.ContainsFunc(k.arrays, func(a shader.Array) bool { return a.Name == tile.Name }) {
		k.arrays = append(k.arrays, tile)
	}
	return tile.Name
}
