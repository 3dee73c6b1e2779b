package blocklog

import (
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// size returns how many operations the segment has, but stops counting soon after a limit.
func (s *segment) size(limit int) (steps int) {
	for _, r := range s.runs {
		for e := range r.all {
			steps += len(e.steps)
		}
		if steps > limit {
			break
		}
	}
	return steps + s.end - s.first
}

// expanded returns the program of the segment's single operations.
func (s *segment) expanded() *ir.Program {
	if s.program.Load() == nil {
		s.program.Store(ir.ProgramOf(typesOf(s.operands), s.expand))
	}
	return s.program.Load()
}

// expand does what the segment does by single operations.
func (s *segment) expand(x []ir.Value) []ir.Value {
	s.log.requireKept()
	if limit := ir.MaxTapeNodes(); s.size(limit) > limit {
		panic(fault.New("%s has more than %d operations, and there is no memory to take them one by one", s.log.loop(), limit).
			Advise("Only first and second derivatives away from kinks are taken of a loop as a whole. " +
				"Write it with Iterate, or make it shorter."))
	}
	own := make([]ir.Value, s.end-s.first)
	earlier := map[int]ir.Value{}
	at := func(slot int) ir.Value {
		if slot < s.first {
			return earlier[slot]
		}
		return own[slot-s.first]
	}
	for k, operand := range s.operands {
		for i := range operand.typ.Size() {
			ir.Pace(i)
			element := x[k]
			if element.Rank() > 0 {
				element = ir.Instr{Op: ir.OpBlock, N: i}.Apply(x[k])
			}
			if slot := operand.slot(i); slot < s.first {
				earlier[slot] = element
			} else {
				own[slot-s.first] = element
			}
		}
	}
	var inputs []ir.Value
	for _, r := range s.runs {
		for e := range r.all {
			ir.Pace(e.first << 4)
			inputs = inputs[:0]
			for i, traced := range e.traced {
				if traced {
					inputs = append(inputs, at(e.slot(i)))
				} else {
					inputs = append(inputs, ir.Float(e.number(i)))
				}
			}
			copy(own[e.first-s.first:], e.apply(inputs))
		}
	}
	results := make([]ir.Value, len(s.results))
	for k, result := range s.results {
		results[k] = result.assemble(at)
	}
	return results
}

func (t *transfer) assemble(at func(slot int) ir.Value) ir.Value {
	if t.slots == nil {
		return at(t.first)
	}
	parts := make([]ir.Value, len(t.slots))
	for i, slot := range t.slots {
		if slot == Plain {
			parts[i] = ir.Float(t.numbers[i])
		} else {
			parts[i] = at(int(slot))
		}
	}
	return ir.Assemble(t.typ.Shape, ir.Axes(len(parts)), parts)
}

// gather returns the part of a channel that a transfer names. Its plain numbers count only among the values.
func (t *transfer) gather(channel []float64, isValues bool) ir.Value {
	if t.typ.Rank() == 0 {
		return ir.Float(channel[t.slot(0)])
	}
	numbers := make([]float64, t.typ.Size())
	if t.slots == nil {
		copy(numbers, channel[t.first:])
	}
	for i, slot := range t.slots {
		if slot != Plain {
			numbers[i] = channel[slot]
		} else if isValues {
			numbers[i] = t.numbers[i]
		}
	}
	return ir.FromArray(&array.Array{Type: t.typ, Data: numbers})
}

func gatherAll(channel []float64, transfers []transfer, isValues bool) []ir.Value {
	results := make([]ir.Value, len(transfers))
	for i := range transfers {
		results[i] = transfers[i].gather(channel, isValues)
	}
	return results
}

// each visits the slots of a transfer with the numbers of v, which are 0 if that is absent.
func (t *transfer) each(v ir.Value, visit func(slot int, x float64)) {
	var numbers []float64
	if v.Present() {
		numbers = v.Array().Float64s()
	}
	for i := range t.typ.Size() {
		switch slot := t.slot(i); {
		case slot == Plain:
		case numbers == nil:
			visit(slot, 0)
		default:
			visit(slot, numbers[i])
		}
	}
}
