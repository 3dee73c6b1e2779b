package run

import (
	"slices"

	"github.com/nabla-go/nabla/internal/backend"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A shortcut runs a program that has proved to be one stretch on one device, without routing it again.
type shortcut struct {
	stretch backend.Compiled
	// inputs says which of the program's each of the stretch's is, or -1 for a constant.
	inputs []int
	// outputs says which of the stretch's each of the program's is.
	outputs []int
}

// run reports false unless the inputs are on the shortcut's device. s may be nil.
func (s *shortcut) run(inputs []ir.Value) (outputs []ir.Value, ok bool) {
	if s == nil || !allOn(s.stretch.Device, inputs) {
		return nil, false
	}
	stretch := s.stretch
	stretch.Inputs = slices.Clone(stretch.Inputs)
	for i, own := range s.inputs {
		if own >= 0 {
			stretch.Inputs[i] = bufferOf(inputs[own])
		}
	}
	results := stretch.Run()
	for _, at := range s.outputs {
		outputs = append(outputs, results[at])
	}
	return outputs, true
}

func allOn(device ir.Device, values []ir.Value) bool {
	return !slices.ContainsFunc(values, func(v ir.Value) bool { return v.Device() != device })
}

func bufferOf(v ir.Value) backend.Buffer { return v.Remote().Buffer().(backend.Buffer) }

// shortcut returns that of a route which has ended, or nil if another call might go another way.
func (r *router) shortcut(inputs []ir.Value) *shortcut {
	if r.stretches != 1 || r.hostWorked || !allOn(r.last.Device, inputs) {
		return nil
	}
	// A stretch takes a buffer once, however many values have it now.
	places := map[backend.Buffer]int{}
	for i, v := range inputs {
		places[bufferOf(v)] = i
	}
	for _, constant := range r.constants {
		if _, shared := places[constant]; shared {
			return nil
		}
	}
	if len(places) < len(inputs) {
		return nil
	}
	s := &shortcut{stretch: r.last}
	s.stretch.Inputs = slices.Clone(r.last.Inputs)
	for i, b := range r.last.Inputs {
		own, is := places[b]
		if is {
			s.stretch.Inputs[i] = nil // which would keep it in memory
		} else {
			own = -1
		}
		s.inputs = append(s.inputs, own)
	}
	for _, output := range r.p.Outputs {
		at, found := slices.BinarySearch(r.lastResults, output)
		if !found {
			return nil
		}
		s.outputs = append(s.outputs, at)
	}
	return s
}
