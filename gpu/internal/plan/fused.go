package plan

import (
	"fmt"
	"strings"

	"github.com/nabla-go/nabla/gpu/internal/shader"
)

// fused returns the step that does elementwise tasks of one size, with a thread for each element.
func (l *lowering) fused(tasks []*task) *Step {
	cost := 0
	for _, t := range tasks {
		if t.function != "" {
			cost += shader.Cost(t.function)
		}
	}
	if cost <= l.Unrolled || len(tasks) == 1 {
		if k := l.unrolled(tasks); k.fits() || len(tasks) == 1 {
			k.cost = cost
			return k.end()
		}
	}
	return l.interpreted(tasks)
}

// inRegister reports whether an operand of t is a result of the same kernel.
func (t *task) inRegister(o operand) bool { return o.from != nil && o.from.depth == t.depth }

// unrolled has a statement for each task. It gives up once the kernel does not fit.
func (l *lowering) unrolled(tasks []*task) *kernel {
	k, results := l.begin(tasks[0].size), map[*task]string{}
	for i, t := range tasks {
		if !k.fits() {
			break
		}
		var operands []string
		for _, o := range t.operands {
			if t.inRegister(o) {
				operands = append(operands, results[o.from])
			} else {
				operands = append(operands, k.element(o.view))
			}
		}
		if results[t] = operands[0]; t.function != "" {
			results[t] = fmt.Sprint("v", i)
			k.line("let %s = %s(%s);", results[t], t.function, strings.Join(operands, ", "))
		}
		if t.stored {
			k.line("%s(%s, %s);", k.store(t.out.slot), k.address("id", t.out.layout), results[t])
		}
	}
	return k
}

// element returns the thread's element of a view.
func (k *kernel) element(v view) string {
	s := v.slot
	if s.source != scalar {
		return k.once(fmt.Sprintf("%p%v", s, v.layout), func() string { return k.fetch(s, k.address("id", v.layout)) })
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
