package plan

import "github.com/nabla-go/nabla/internal/program/ir"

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

// schedule fuses the tasks that the outputs need, and returns their steps in order.
//
// Each task runs as late as it can. Those that then run at one depth and hand
// results to each other, or fill parts of one array, are one kernel.
func (l *lowering) schedule(outputs []Output) []*Step {
	for _, out := range outputs {
		out.Slot.need(0)
	}
	for i := len(l.tasks) - 1; i >= 0; i-- {
		ir.Pace(i)
		l.tasks[i].passOnNeeds()
	}
	l.fuse()
	e := emitter{lowering: l, done: map[*Slot]bool{}}
	for _, out := range outputs {
		e.slot(out.Slot)
	}
	return e.steps
}

func (t *task) passOnNeeds() {
	if t.stored = t.out.slot.read; t.stored {
		t.need(t.out.slot.depth)
	}
	if !t.needed {
		return
	}
	for _, o := range t.operands {
		if o.from != nil {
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
			if o.from != nil && o.from.depth == t.depth {
				join(o.from, t)
			} else if o.from != nil {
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
			if o.from != nil {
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
	if t.steps == nil {
		t.steps = []*Step{e.fused(t.members)}
	}
	e.steps = append(e.steps, t.steps...)
	ir.Pace(len(e.steps) << 6)
}
