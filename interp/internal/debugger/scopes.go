package debugger

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/go-dap"

	"github.com/nabla-go/nabla/interp/internal/vm"
)

// patience bounds whatever is run aside.
const patience = 5 * time.Second

// viewer returns how values may be looked at now.
func (d *Debugger) viewer() viewer {
	if p, err := d.paused(); err == nil {
		return viewer{opensMaps: p.isQuiet()}
	}
	return viewer{opensMaps: len(d.machine.Threads()) == 0}
}

func (d *Debugger) scopes(asked dap.ScopesArguments) (any, error) {
	p, err := d.paused()
	if err != nil {
		return nil, err
	}
	fr, err := d.frame(asked.FrameId)
	if err != nil {
		return nil, err
	}
	w := d.viewer()
	scopes := []dap.Scope{
		{Name: "Locals", PresentationHint: "locals", VariablesReference: d.reference(func() (list []variable) {
			if p.note != "" && fr != nil && fr.Thread() == p.focus {
				list = append(list, variable{name: "(paused)", text: p.note}) // JupyterLab shows it nowhere else
			}
			return append(list, w.locals(fr)...)
		})},
		{Name: "Globals", VariablesReference: d.reference(d.viewGlobals(w))},
	}
	// JupyterLab has no list of threads.
	if len(p.goroutines) > 1 {
		scopes = append(scopes, dap.Scope{Name: "Goroutines", VariablesReference: d.reference(func() []variable {
			return inRanges(0, len(p.goroutines), func(i int) variable { return d.viewGoroutine(w, p.goroutines[i]) })
		})})
	}
	return dap.ScopesResponseBody{Scopes: scopes}, nil
}

func (d *Debugger) viewGoroutine(w viewer, g *goroutine) variable {
	return variable{name: fmt.Sprint("goroutine ", g.id), text: d.describe(g), parts: func() []variable {
		return inRanges(0, len(g.calls), func(i int) variable {
			locals := func() []variable { return w.locals(g.calls[i].frame) }
			return variable{name: fmt.Sprint(i), text: d.describeCall(g.calls[i]), parts: locals}
		})
	}}
}

func (w viewer) locals(fr *vm.Frame) (list []variable) {
	if fr == nil {
		return nil
	}
	for _, local := range fr.Locals() {
		list = append(list, w.view(local.Name, local.Name, local.In(fr)))
	}
	return list
}

func (d *Debugger) viewGlobals(w viewer) func() []variable {
	return func() (list []variable) {
		for _, global := range d.session.Globals() {
			list = append(list, w.view(global.Name, global.Name, global.Memory))
		}
		return list
	}
}

// reference returns the number by which a client asks for some variables, or 0 for none.
func (d *Debugger) reference(parts func() []variable) int {
	if parts == nil {
		return 0
	}
	d.lastPart++
	d.parts[d.lastPart] = parts
	return d.lastPart
}

func (d *Debugger) list(parts func() []variable) ([]dap.Variable, error) {
	var found []variable
	if failure := d.machine.Aside(patience, func() { found = parts() }); failure != nil {
		return nil, failure
	}
	list := []dap.Variable{}
	for _, v := range found {
		shown := dap.Variable{Name: v.name, Value: v.text, EvaluateName: v.path}
		shown.VariablesReference = d.reference(v.parts)
		if !d.hidesValues {
			shown.Type = v.typeName
		}
		list = append(list, shown)
	}
	return list, nil
}

func (d *Debugger) variables(asked dap.VariablesArguments) (any, error) {
	parts := d.parts[asked.VariablesReference]
	if parts == nil {
		return nil, errors.New("code has run since that variable was listed")
	}
	list, err := d.list(parts)
	return dap.VariablesResponseBody{Variables: list}, err
}

// inspectVariables reads nothing while a cell runs, though JupyterLab asks after each of its outputs.
func (d *Debugger) inspectVariables(nothing) (any, error) {
	if _, err := d.frame(0); err != nil {
		last := append([]dap.Variable{}, d.globals...)
		for i := range last {
			last[i].VariablesReference = 0
		}
		return dap.VariablesResponseBody{Variables: last}, nil
	}
	list, err := d.list(d.viewGlobals(d.viewer()))
	d.globals = slices.Clone(list)
	return dap.VariablesResponseBody{Variables: list}, err
}
