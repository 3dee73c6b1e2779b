package code

import (
	"slices"
	"unsafe"

	"github.com/nabla-go/nabla/interp/internal/vm"
)

// A Place is an address as an expression such as (*p).f[i], so that one
// instruction can find it, and load or store.
type Place struct {
	vm.Place
	// Global is the address that Root always holds, if the place is in a global variable.
	Global unsafe.Pointer
	// Layouts has that of what Root is or points at, and then that of what each step selects.
	// The first is nil for a slice or a string.
	Layouts []*vm.Layout
	// Fields has the number of the field that each step selects, or -1 for an element.
	Fields []int
}

// Layout returns the layout of what lies at the place.
func (p *Place) Layout() *vm.Layout { return p.Layouts[len(p.Layouts)-1] }

// Select returns a part of p. The field is -1 for an element.
func (p *Place) Select(step vm.PlaceStep, field int, part *vm.Layout) *Place {
	selected := *p
	selected.Steps = append(slices.Clip(p.Steps), step)
	selected.Layouts = append(slices.Clip(p.Layouts), part)
	selected.Fields = append(slices.Clip(p.Fields), field)
	return &selected
}

// Fixed reports whether the place is at a known offset in the frame or in a global, and so needs no check.
func (p *Place) Fixed() bool {
	steps, _ := p.fixedPart()
	return steps == len(p.Steps)
}

// fixedPart returns how many of the first steps lead to a known offset. That is -1 if not even the root is known.
func (p *Place) fixedPart() (steps int, offset uintptr) {
	switch {
	case p.Kind == vm.InFrame:
		offset = p.Root.Offset
	case p.Global == nil:
		return -1, 0
	}
	for steps < len(p.Steps) && p.Steps[steps].Index == nil {
		offset += p.Steps[steps].Offset
		steps++
	}
	return steps, offset
}

// Variable returns the place as a variable, if it is a fixed part of the frame.
func (p *Place) Variable() (vm.Var, bool) {
	steps, offset := p.fixedPart()
	return vm.Var{Offset: offset, Layout: p.Layout()}, p.Kind == vm.InFrame && steps == len(p.Steps)
}

func (p *Place) reads() []vm.Var { return append(indices(&p.Place), p.Root) }

func indices(p *vm.Place) (list []vm.Var) {
	for _, step := range p.Steps {
		if step.Index != nil {
			list = append(list, *step.Index)
		}
	}
	return list
}
