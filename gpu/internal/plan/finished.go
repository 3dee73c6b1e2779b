package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/gpu/internal/shader"
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A loop to a tolerance comes as one of a fixed length, in which a Bool says whether the row is still going, and
// selects keep what it ended with. This file proves that once the Bool is false no turn changes what the kernel
// stores, so that the thread can leave the loop.

// An outcome is what is known of a result in the turns that would be left out.
type outcome struct {
	kind outcomeKind
	// place is that of the result which a copy has.
	place int
}

type outcomeKind uint8

const (
	lost outcomeKind = iota // only those turns could tell it
	isFalse
	isTrue
	copied // from before those turns
	known  // whether or not they are done
)

// outcomeOf returns that of a task, from those of its operands.
func outcomeOf(t *task, x []outcome) outcome {
	is := func(op ir.Op) bool {
		return t.operands[0].dtype() == array.Bool && t.function == shader.Function(op, t.operands[len(x)-1].dtype())
	}
	no, yes := outcome{kind: isFalse}, outcome{kind: isTrue}
	switch {
	case t.function == "":
		return x[0]
	case is(ir.OpSelect) && x[0] == yes:
		return x[1]
	case is(ir.OpSelect) && x[0] == no:
		return x[2]
	case is(ir.OpNot) && x[0] == no, is(ir.OpOr) && slices.Contains(x, yes):
		return yes
	case is(ir.OpNot) && x[0] == yes, is(ir.OpAnd) && slices.Contains(x, no):
		return no
	case is(ir.OpAnd) && x[0] == yes, is(ir.OpOr) && x[0] == no:
		return x[1]
	case is(ir.OpAnd) && x[1] == yes, is(ir.OpOr) && x[1] == no:
		return x[0]
	case slices.Contains(x, outcome{kind: lost}):
		return outcome{kind: lost}
	}
	return outcome{kind: known}
}

// A finish is a state in which a loop has nothing left to do.
type finish struct {
	// flags are the columns whose last results are false then.
	flags []int
	// columns has the outcome of each in every later turn.
	columns []outcome
}

// findFinish returns nil unless the thread may leave the loop in some state.
func (r *roller) findFinish(in loop, before map[int]string) *finish {
	for at := in.start; at < in.start+in.period; at++ {
		if r.tasks[at].stored || r.histories[at].slot != nil {
			return nil
		}
	}
	for column := range in.period {
		if before[in.start-in.period+column] == "" || r.tasks[in.start+column].out.dtype() != array.Bool {
			continue
		}
		if f := r.finishFrom(in, before, column); f != nil && r.storesNothingLost(in, f) {
			return f
		}
	}
	return nil
}

// finishFrom returns what follows if a column is false, or nil unless it stays so.
func (r *roller) finishFrom(in loop, before map[int]string, flag int) *finish {
	f, last := &finish{flags: []int{flag}}, in.start-in.period
	for count := 0; count < len(f.flags); {
		count = len(f.flags)
		f.columns = r.turnWith(in, f.flags)
		for column, o := range f.columns {
			if o.kind == isFalse && before[last+column] != "" && !slices.Contains(f.flags, column) {
				f.flags = append(f.flags, column)
			}
		}
	}
	if f.columns[flag].kind != isFalse {
		return nil
	}
	// Only a copy of a column that copies itself is the same in every turn.
	first := slices.Clone(f.columns)
	for column, o := range first {
		if o.kind == known || o.kind == copied && first[o.place-last] != o {
			f.columns[column] = outcome{}
		}
	}
	return f
}

// turnWith returns the outcomes of a turn that follows one in which some columns were false.
func (r *roller) turnWith(in loop, flags []int) (columns []outcome) {
	last := in.start - in.period
	for at := in.start; at < in.start+in.period; at++ {
		t := r.tasks[at]
		x := make([]outcome, len(t.operands))
		for i, o := range t.operands {
			if !t.inRegister(o) {
				continue
			}
			switch from, step := r.origin(in, at, i); {
			case !carried(in, from, step) || from < last:
			case from >= in.start:
				x[i] = columns[from-in.start]
			case slices.Contains(flags, from-last):
				x[i] = outcome{kind: isFalse}
			default:
				x[i] = outcome{copied, from}
			}
		}
		columns = append(columns, outcomeOf(t, x))
	}
	return columns
}

// storesNothingLost follows the outcomes through the rest of the kernel.
func (r *roller) storesNothingLost(in loop, f *finish) bool {
	later := make([]outcome, len(r.tasks)-in.end())
	for n, t := range r.tasks[in.end():] {
		x := slices.Repeat([]outcome{{kind: known}}, len(t.operands))
		for i, o := range t.operands {
			switch from := r.places[o.from]; {
			case !t.inRegister(o) || from < in.start:
			case from < in.end():
				x[i] = f.columns[(from-in.start)%in.period]
			default:
				x[i] = later[from-in.end()]
			}
		}
		if later[n] = outcomeOf(t, x); t.stored && later[n].kind == lost {
			return false
		}
	}
	return true
}

// writeFinish starts a turn by leaving the loop if it can, with the results that are caught as they would have come out.
func (r *roller) writeFinish(in loop, before map[int]string, caught []int) {
	f := r.findFinish(in, before)
	if f == nil || len(caught) == 0 {
		return
	}
	// The proof takes all that is caught to come from a turn which is left out.
	conditions := []string{"turn <= " + r.word((caught[0]-in.start)/in.period)}
	for _, column := range f.flags {
		conditions = append(conditions, before[in.start-in.period+column]+" == 0u")
	}
	r.block(fmt.Sprintf("if (%s)", strings.Join(conditions, " && ")), func() {
		for _, at := range caught {
			switch result, o := r.results[r.tasks[at]], f.columns[(at-in.start)%in.period]; o.kind {
			case isFalse:
				r.line("%s = 0u;", result)
			case isTrue:
				r.line("%s = 1u;", result)
			case copied:
				r.line("%s = %s;", result, before[o.place])
			}
		}
		r.line("break;")
	})
}
