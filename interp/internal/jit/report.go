package jit

import (
	"slices"
	"sync"

	"github.com/nabla-go/nabla/internal/base/host"
)

// A Note says what held a hot loop back.
type Note struct {
	// Loop is where the loop starts, and Site where the cause lies.
	Loop, Site host.Site
	Why        string
	// Compiled is set if the loop is machine code all the same, and only the cause is interpreted.
	Compiled bool
}

// A Report collects notes while it is open.
type Report struct {
	engine *Engine
	notes  sync.Map // by spot
}

// Watch opens a report.
func (e *Engine) Watch() *Report {
	r := &Report{engine: e}
	e.report.Store(r)
	return r
}

func (e *Engine) note(s *spot, why *obstacle, compiled bool) {
	if r := e.report.Load(); r != nil && s.loop != nil {
		if earlier, ok := r.notes.Load(s); !ok || earlier.(Note).Why != why.why {
			r.notes.Store(s, Note{Loop: s.site(), Site: why.site, Why: why.why, Compiled: compiled})
		}
	}
}

// Close returns the latest note on each loop of a cell, in order. A cause stands once.
func (r *Report) Close() (notes []Note) {
	r.engine.report.CompareAndSwap(r, nil)
	for _, note := range r.notes.Range {
		if note := note.(Note); note.Loop != 0 {
			notes = append(notes, note)
		}
	}
	slices.SortFunc(notes, func(a, b Note) int { return int(a.Loop - b.Loop) })
	return slices.CompactFunc(notes, func(a, b Note) bool { return a.Site == b.Site && a.Why == b.Why })
}
