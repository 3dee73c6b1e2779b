package plan

import "slices"

// markSettled finds the steps whose results depend on whole numbers alone, as the sorting of indices
// does. Those seldom change from one run to the next, and then such steps need not be done again.
func (p *Plan) markSettled(arguments []*Slot) {
	unsettled := map[*Slot]bool{}
	moves := func(s *Slot) bool {
		return unsettled[s] || len(s.Patches) > 0 || (s.Argument >= 0 && s.DType.Inexact())
	}
	for _, step := range p.Steps {
		step.Settled = step.Launches != nil
	}
	// An array that a step has a part in writing may have earlier writers, so this goes round.
	for changed := true; changed; {
		changed = false
		for _, step := range p.Steps {
			if slices.ContainsFunc(step.inputs(arguments), moves) {
				step.Settled = false
			}
			for _, s := range step.written() {
				if !step.Settled && !unsettled[s] {
					unsettled[s], changed = true, true
				}
			}
		}
	}

	touched := map[*Slot]bool{}
	for _, step := range p.Steps {
		for _, s := range step.inputs(arguments) {
			if step.Settled && s.Argument >= 0 && !touched[s] {
				p.SettledBy = append(p.SettledBy, s.Argument)
			}
			touched[s] = touched[s] || step.Settled
		}
	}
	keep := func(s *Slot) {
		if touched[s] && s.Argument < 0 && !s.Lasting {
			s.Lasting = true
			p.Kept = append(p.Kept, s)
		}
	}
	for _, out := range p.Outputs {
		keep(out.Slot)
	}
	for _, step := range p.Steps {
		for _, s := range step.slots() {
			if !step.Settled {
				keep(s)
			}
		}
	}
}

// inputs returns the slots of a step, and those of the scalar arguments that it takes.
func (s *Step) inputs(arguments []*Slot) []*Slot {
	slots := s.slots()
	for _, launch := range s.Launches {
		for _, p := range launch.Patches {
			slots = append(slots, arguments[p.Argument])
		}
	}
	return slots
}

func (s *Step) written() (slots []*Slot) {
	if s.Routine != nil {
		return s.slots()
	}
	if s.Product != nil {
		return []*Slot{s.Product.Out}
	}
	for _, launch := range s.Launches {
		for i, slot := range launch.Slots {
			if launch.Written[i] {
				slots = append(slots, slot)
			}
		}
	}
	return slots
}
