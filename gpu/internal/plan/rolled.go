package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/gpu/internal/shader"
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// mostTurns keeps all the loops of a thread under the count at which lavapipe silently stops.
const mostTurns = 60_000

// A roller writes a kernel that has loops. A value that goes from turn to turn is in a
// register, and one that a later loop reads at each turn is in scratch memory. An array of the
// thread's own would move as many bytes, and takes some compilers minutes.
type roller struct {
	*kernel
	*listing
	// histories has those of the columns that need one, by their first places.
	histories map[int]history
	scratch   map[array.DType]*Slot
	// caught has the places, in loops, of the single results that are read after those.
	caught map[int]bool
	// numbers has the scalars that differ from turn to turn, in two elements each.
	numbers *Slot
}

// A history is the results of a column: from some row of a slot on, a row for each turn, with an element for each thread.
type history struct {
	slot     *Slot
	firstRow int
}

// rolled returns the one kernel of many elementwise tasks, or nil unless their loops make that short.
// If they are short as they stand, it must also need no scratch memory.
func (l *lowering) rolled(tasks []*task, areShort bool) []*kernel {
	if slices.ContainsFunc(tasks, (*task).special) {
		return nil
	}
	r := roller{kernel: l.begin(tasks[0].size), listing: findLoops(tasks)}
	r.histories, r.scratch, r.caught = map[int]history{}, map[array.DType]*Slot{}, map[int]bool{}
	r.cost = costOf(tasks)
	written, turns := r.cost, 0
	for _, in := range r.loops {
		written -= costOf(r.tasks[in.start+in.period : in.end()])
		turns += in.turns
	}
	for _, t := range tasks {
		turns += shader.Turns(t.function)
	}
	if len(r.loops) == 0 || written > l.Unrolled || (l.Dialect == shader.WGSL && turns > mostTurns) {
		return nil
	}
	if kept := r.findKept(); areShort && kept > 0 || !r.makeRoom(kept) {
		return nil
	}
	at := 0
	for _, in := range r.loops {
		r.evaluate(r.tasks[at:in.start], "id", "")
		if !r.fits() {
			return nil
		}
		r.writeLoop(in)
		at = in.end()
	}
	r.evaluate(r.tasks[at:], "id", "")
	if !r.fits() {
		return nil
	}
	return []*kernel{r.kernel}
}

// origin returns the place of a register that a task in the first turn of a loop reads, and how far that moves at each turn.
func (r *roller) origin(in loop, at, operand int) (from, step int) {
	from = r.places[r.tasks[at].operands[operand].from]
	return from, r.places[r.tasks[at+in.period].operands[operand].from] - from
}

// carried reports whether such a register is the loop's own, from this turn or one just before.
func carried(in loop, from, step int) bool {
	return step == in.period && from >= in.start-longestLag*in.period
}

// findKept notes what each loop must keep for later tasks, and returns the bytes of one thread's histories.
func (r *roller) findKept() (bytes int) {
	for at := 0; at < len(r.tasks); at++ {
		t := r.tasks[at]
		in, looped := r.loopAt(at)
		if looped && at >= in.start+in.period {
			at = in.end() - 1
			continue
		}
		for i, o := range t.operands {
			if !t.inRegister(o) {
				continue
			}
			from, step := r.places[o.from], 0
			if looped {
				from, step = r.origin(in, at, i)
			}
			switch {
			case step == 0:
				r.caught[from] = true
			case carried(in, from, step):
				for ; from < in.start; from += step {
					r.caught[from] = true
				}
			default:
				bytes += r.keepHistory(from)
			}
		}
	}
	return bytes
}

// keepHistory gives the column of a place a history, unless it has one, and returns the bytes that this adds.
func (r *roller) keepHistory(at int) int {
	in, _ := r.loopAt(at)
	column, d := in.start+(at-in.start)%in.period, r.tasks[at].out.dtype()
	if r.histories[column].slot != nil {
		return 0
	}
	if r.scratch[d] == nil {
		r.scratch[d] = r.fresh(ir.Type{DType: d, Shape: []int{0}}).slot
	}
	// For now the size counts rows.
	r.histories[column] = history{r.scratch[d], r.scratch[d].Size}
	r.scratch[d].Size += in.turns
	return in.turns * shader.Bytes(d)
}

// makeRoom has only as many workgroups run at a time as the scratch memory has histories for, if it has for one.
func (r *roller) makeRoom(bytes int) bool {
	if bytes == 0 {
		return true
	}
	r.chunk = min(ceilDiv(r.threads, shader.GroupSize), min(r.ScratchBytes, r.PageBytes)/bytes/shader.GroupSize)
	r.scratchMoved = 2 * bytes * r.threads
	for _, s := range r.scratch {
		s.Size *= r.chunk * shader.GroupSize
		s.scratch = true
	}
	r.let("width", r.chunk*shader.GroupSize)
	r.line("let thread = id %% width;")
	return r.chunk > 0
}

func (r *roller) writeLoop(in loop) {
	// before has, for each place in the turns before the present one, the variable that holds its result.
	before := map[int]string{}
	for at := in.start; at < in.start+in.period; at++ {
		for i, o := range r.tasks[at].operands {
			if !r.tasks[at].inRegister(o) {
				continue
			}
			from, step := r.origin(in, at, i)
			for ; carried(in, from, step) && from < in.start && before[from] == ""; from += step {
				before[from] = r.variable(r.results[r.tasks[from]])
			}
		}
	}
	var caught []int
	for at := in.start; at < in.end(); at++ {
		if r.caught[at] {
			caught = append(caught, at)
			r.results[r.tasks[at]] = r.variable(shader.TypeName(r.tasks[at].out.dtype()) + "(0)")
		}
	}

	r.block(fmt.Sprintf("for (var turn = idx(0); turn < %s; turn++)", r.word(in.turns)), func() {
		r.writeFinish(in, before, caught)
		now := r.writeTurn(in, before)
		for _, at := range caught {
			turn, condition := (at-in.start)/in.period, ""
			if turn < in.turns-1 {
				condition = "turn == " + r.word(turn)
			}
			r.when(condition, "%s = %s;", r.results[r.tasks[at]], now[(at-in.start)%in.period])
		}
		for at := in.start - longestLag*in.period; at < in.start; at++ {
			switch next := at + in.period; {
			case before[at] == "":
			case next < in.start:
				r.line("%s = %s;", before[at], before[next])
			default:
				r.line("%s = %s;", before[at], now[next-in.start])
			}
		}
	})
}

// writeTurn returns the names of the results.
func (r *roller) writeTurn(in loop, before map[int]string) (now []string) {
	for at := in.start; at < in.start+in.period; at++ {
		t, second := r.tasks[at], r.tasks[at+in.period]
		operands := make([]string, len(t.operands))
		for i, o := range t.operands {
			switch {
			case t.inRegister(o):
				operands[i] = r.register(in, at, i, before, now)
			case o.slot.source == scalar:
				operands[i] = r.scalarOf(in, at, i)
			default:
				operands[i] = r.fetch(o.slot, r.moving(o.Layout, second.operands[i].Offset))
			}
		}
		result := r.name(t.function + "(" + strings.Join(operands, ", ") + ")")
		if t.stored {
			r.line("%s(%s, %s);", r.store(t.out.slot), r.moving(t.out.Layout, second.out.Offset), result)
		}
		if h := r.histories[at]; h.slot != nil {
			r.line("%s((%s + turn) * width + thread, %s);", r.store(h.slot), r.word(h.firstRow), result)
		}
		now = append(now, result)
	}
	return now
}

// moving returns the thread's address in a layout whose offset goes on as it does to the second turn.
func (r *roller) moving(l array.Layout, secondOffset int) string {
	return fmt.Sprintf("%s + turn * %s", r.address("id", l), r.word(secondOffset-l.Offset))
}

func (r *roller) register(in loop, at, operand int, before map[int]string, now []string) string {
	from, step := r.origin(in, at, operand)
	switch {
	case step == 0:
		return r.results[r.tasks[from]]
	case carried(in, from, step) && from >= in.start:
		return now[from-in.start]
	case carried(in, from, step):
		return before[from]
	}
	source, _ := r.loopAt(from)
	turn, column := (from-source.start)/source.period, (from-source.start)%source.period
	h := r.histories[source.start+column]
	return fmt.Sprintf("%s((%s + turn * %s) * width + thread)", r.load(h.slot), r.word(h.firstRow+turn), r.word(step/source.period))
}

// scalarOf returns a scalar operand of a column. If that is not the same at every turn, it is in a table.
func (r *roller) scalarOf(in loop, at, operand int) string {
	first := r.tasks[at].operands[operand]
	var column []*Slot
	for ; at < in.end(); at += in.period {
		column = append(column, r.tasks[at].operands[operand].slot)
	}
	if !slices.ContainsFunc(column, func(s *Slot) bool { return s != first.slot }) {
		return r.element(first.view, "id")
	}
	if r.numbers == nil {
		r.numbers = r.fresh(ir.Type{DType: array.Uint32}).slot
		r.numbers.Data = &array.Array{Data: []uint32{}}
	}
	data := r.numbers.Data.Data.([]uint32)
	place := r.name(r.word(len(data)) + " + 2u * turn")
	for _, s := range column {
		if s.Argument >= 0 {
			r.numbers.Patches = append(r.numbers.Patches, Patch{len(data), s.Argument})
		}
		data = append(data, uint32(s.bits), uint32(s.bits>>32))
	}
	r.numbers.Size = len(data)
	r.numbers.Data = &array.Array{Type: ir.Type{DType: array.Uint32, Shape: []int{len(data)}}, Data: data}
	return fmt.Sprintf("word_%s(word_of(%s(%s), %[2]s(%[3]s + 1u)))", shader.TypeName(first.dtype()), r.load(r.numbers), place)
}
