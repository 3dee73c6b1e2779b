package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/gpu/internal/shader"
)

// fused returns the steps that do the tasks of one kernel. It gives up if they are too many for
// a kernel of their kind; one task alone never is, nor any number that are plainly elementwise.
func (l *lowering) fused(tasks []*task) (steps []*Step, ok bool) {
	alone, short := len(tasks) == 1, costOf(tasks) <= l.Unrolled
	var kernels []*kernel
	if !alone && (!short || len(tasks) >= shortestLoop) {
		kernels = l.rolled(tasks, short)
	}
	switch scatter := slices.IndexFunc(tasks, func(t *task) bool { return t.kind == scatters }); {
	case kernels != nil || !short && !alone:
	case scatter >= 0:
		kernels = l.scattering(tasks, tasks[scatter])
	case rowsOf(tasks) != rows{}:
		kernels = []*kernel{l.alongRows(tasks, rowsOf(tasks))}
	default:
		k := l.begin(tasks[0].size)
		k.evaluate(tasks, "id", "")
		k.cost = costOf(tasks)
		kernels = []*kernel{k}
	}
	if alone || (kernels != nil && !slices.ContainsFunc(kernels, func(k *kernel) bool { return !k.fits() })) {
		for _, k := range kernels {
			steps = append(steps, k.end())
		}
		return steps, true
	}
	if slices.ContainsFunc(tasks, (*task).special) {
		return nil, false
	}
	return []*Step{l.interpreted(tasks)}, true
}

func costOf(tasks []*task) (cost int) {
	for _, t := range tasks {
		if t.function != "" {
			cost += shader.Cost(t.function)
		}
	}
	return cost
}

// evaluate writes a statement for each of some elementwise tasks or gathers, at a position among
// their elements. It stores their results if a condition holds, or with none always.
func (k *kernel) evaluate(tasks []*task, position, condition string) {
	for _, t := range tasks {
		if !k.fits() && len(tasks) > 1 {
			return
		}
		k.compute(t, position)
		k.keep(t, position, condition)
	}
}

func (k *kernel) compute(t *task, position string) {
	operands := make([]string, len(t.operands))
	for i, o := range t.operands {
		operands[i] = k.operand(t, o, position)
	}
	switch {
	case t.kind == gathers:
		row := fmt.Sprintf("row_below(%s, %s) * %s", operands[0], k.word(t.table.rows), k.word(t.table.stride))
		k.results[t] = k.name(fmt.Sprintf("%s(%s + %s)", k.load(t.table.slot), row, k.address(position, t.table.Layout)))
	case t.function != "":
		k.results[t] = k.name(t.function + "(" + strings.Join(operands, ", ") + ")")
	default:
		k.results[t] = operands[0]
	}
}

// keep stores the result of a task, if that goes to memory.
func (k *kernel) keep(t *task, position, condition string) {
	if t.stored {
		k.when(condition, "%s(%s, %s);", k.store(t.out.slot), k.address(position, t.out.Layout), k.results[t])
	}
}

func (k *kernel) operand(t *task, o operand, position string) string {
	if t.inRegister(o) {
		return k.results[o.from]
	}
	return k.element(o.view, position)
}

// element returns that of a view at a position.
func (k *kernel) element(v view, position string) string {
	s := v.slot
	if s.source != scalar {
		key := fmt.Sprintf("%p%v%s", s, v.Layout, position)
		return k.once(key, func() string { return k.fetch(s, k.address(position, v.Layout)) })
	}
	return k.once(fmt.Sprintf("%p", s), func() string {
		if s.Argument >= 0 {
			k.Patches = append(k.Patches, Patch{len(k.Words), s.Argument})
		}
		return fmt.Sprintf("word_%s(#%s)", shader.TypeName(s.DType), k.word(int(s.bits))[1:])
	})
}

func (k *kernel) fetch(s *Slot, address string) string {
	if s.source == counter {
		return "i64_from_idx(" + address + ")"
	}
	return k.load(s) + "(" + address + ")"
}
