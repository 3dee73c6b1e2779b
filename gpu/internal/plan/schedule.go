package plan

import (
	"slices"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// scheduling is what is known of a task while kernels are formed.
type scheduling struct {
	needed bool
	// depth counts the kernels that must run after its own.
	depth int
	// joined leads to the first task of its kernel.
	joined *task
	// members are the tasks of the kernel, in order, if this is the first.
	members []*task
	// stored says that its result goes to memory.
	stored  bool
	emitted bool
}

func (t *task) leader() *task {
	for t.joined != nil {
		if t.joined.joined != nil {
			t.joined = t.joined.joined
		}
		t = t.joined
	}
	return t
}

func join(a, b *task) {
	if a, b = a.leader(), b.leader(); a != b {
		b.joined = a
	}
}

func (t *task) need(depth int) { t.needed, t.depth = true, max(t.depth, depth) }

func (s *Slot) need(depth int) { s.read, s.depth = true, max(s.depth, depth) }

// writer returns the task whose result an operand of t is, if the two may share a kernel.
func (t *task) writer(o operand) *task {
	if o.from == nil || t.alone || o.from.alone || (o.spread && t.unspread) {
		return nil
	}
	return o.from
}

// inRegister reports whether an operand of t is a result of the same kernel.
func (t *task) inRegister(o operand) bool { return t.writer(o) != nil && o.from.depth == t.depth }

// special reports whether the task needs more of its kernel than a thread for each element.
func (t *task) special() bool { return t.kind != applies || len(t.rowsMet()) > 0 }

// simplify takes what is special about a task out of the kernels of others.
func (t *task) simplify() {
	t.alone = t.kind != applies
	t.unspread = true
}

// schedule fuses the tasks that the outputs need, and returns their steps in order.
//
// Each task runs as late as it can. Those that then run at one depth and hand results to each other, or
// fill parts of one array, are one kernel. Where no kernel can do all that, some are set apart, and it starts again.
func (l *lowering) schedule(outputs []Output) []*Step {
	const mostTries = 6
	for try := 0; ; try++ {
		if try == mostTries {
			for _, t := range l.tasks {
				t.simplify()
			}
		}
		l.group(outputs)
		if l.hoist() {
			l.group(outputs)
		}
		if l.separate() {
			continue
		}
		e := emitter{lowering: l, done: map[*Slot]bool{}}
		for _, out := range outputs {
			e.slot(out.Slot)
		}
		if !e.failed {
			return e.steps
		}
	}
}

func (l *lowering) group(outputs []Output) {
	for _, s := range l.slots {
		s.read, s.depth = false, 0
	}
	for _, t := range l.tasks {
		t.scheduling = scheduling{}
	}
	for _, out := range outputs {
		out.Slot.need(0)
	}
	for i := len(l.tasks) - 1; i >= 0; i-- {
		ir.Pace(i)
		l.tasks[i].passOnNeeds()
	}
	l.fuse()
}

// separate leaves each kernel one scatter, or else one kind of rows, and reports whether any had more.
func (l *lowering) separate() (changed bool) {
	for _, leader := range l.tasks {
		best, scatter := commonest(leader.members), (*task)(nil)
		for _, t := range leader.members {
			fits := !slices.ContainsFunc(t.rowsMet(), func(r rows) bool { return r != best })
			if t.kind == scatters {
				fits = best == rows{} && scatter == nil
				scatter = t
			}
			if !fits {
				t.simplify()
				changed = true
			}
		}
	}
	return changed
}

// hoist has a kernel run with an earlier one if it reads more of that one's results than it has buffers, as
// when only some of what a loop computes is reduced. It reports whether it has moved any.
func (l *lowering) hoist() (changed bool) {
	for _, leader := range l.tasks {
		read, depth := map[*task]bool{}, 0
		for _, t := range leader.members {
			for _, o := range t.operands {
				if from := t.writer(o); from != nil && !t.inRegister(o) && !from.special() {
					read[from], depth = true, max(depth, from.depth)
				}
			}
		}
		if len(read) <= l.Buffers {
			continue
		}
		for _, t := range leader.members {
			t.leastDepth = depth
		}
		changed = true
	}
	return changed
}

// commonest returns the rows on which some tasks do the most work, if any.
func commonest(tasks []*task) (best rows) {
	var work map[rows]int
	for _, t := range tasks {
		for _, r := range t.rowsMet() {
			if work == nil {
				work = map[rows]int{}
			}
			work[r] += r.size()
			if work[r] > work[best] {
				best = r
			}
		}
	}
	return best
}

func (t *task) passOnNeeds() {
	if t.stored = t.out.slot.read; t.stored {
		t.need(t.out.slot.depth)
	}
	if !t.needed {
		return
	}
	t.need(t.leastDepth)
	for _, o := range t.operands {
		if t.writer(o) != nil {
			o.from.need(t.depth)
		} else {
			o.slot.need(t.depth + 1)
		}
	}
	for _, s := range t.reads {
		s.need(t.depth + 1)
	}
	if t.after != nil && t.stored {
		t.after.need(t.depth + 1)
	}
}

func (l *lowering) fuse() {
	type part struct {
		slot        *Slot
		depth, size int
	}
	parts := map[part]*task{}
	for _, t := range l.tasks {
		if !t.needed {
			continue
		}
		for _, o := range t.operands {
			if t.inRegister(o) {
				join(o.from, t)
			} else if t.writer(o) != nil {
				o.from.stored = true
			}
		}
		if t.stored && len(t.out.slot.writers) > 1 {
			key := part{t.out.slot, t.depth, t.size}
			if parts[key] == nil {
				parts[key] = t
			}
			join(parts[key], t)
		}
	}
	for _, t := range l.tasks {
		if t.needed {
			t.leader().members = append(t.leader().members, t)
		}
	}
}

// An emitter puts each kernel just before the first that needs it.
type emitter struct {
	*lowering
	done  map[*Slot]bool
	steps []*Step
	// failed says that some kernel has been simplified, so that all must be scheduled again.
	failed bool
}

func (e *emitter) slot(s *Slot) {
	if !e.done[s] {
		e.done[s] = true
		for _, t := range s.writers {
			e.kernel(t)
		}
	}
}

func (e *emitter) kernel(t *task) {
	if t = t.leader(); t.emitted {
		return
	}
	t.emitted = true
	for _, member := range t.members {
		for _, o := range member.operands {
			if member.writer(o) != nil {
				e.kernel(o.from)
			} else {
				e.slot(o.slot)
			}
		}
		for _, s := range member.reads {
			e.slot(s)
		}
		if member.after != nil && member.out.slot.read {
			e.kernel(member.after)
		}
	}
	var steps []*Step
	for _, step := range t.steps {
		steps = append(steps, new(*step)) // this may not be the last try
	}
	ok := true
	if t.kind != runs {
		steps, ok = e.fused(t.members)
	}
	for _, member := range t.members {
		if !ok && member.special() {
			member.simplify()
			e.failed = true
		}
	}
	countMoved(steps)
	e.steps = append(e.steps, steps...)
	ir.Pace(len(e.steps) << 6)
}

// countMoved gives the last of one task's steps the bytes of all their arrays, each counted once.
func countMoved(steps []*Step) {
	seen, bytes := map[*Slot]bool{}, 0
	for i, step := range steps {
		for _, s := range step.slots() {
			if !seen[s] && !s.scratch {
				seen[s] = true
				bytes += s.Bytes()
			}
		}
		if i == len(steps)-1 {
			step.Moved += bytes
		}
	}
}
