// Package widget speaks version 2.1 of the Jupyter widget protocol, whose other
// end is the jupyterlab_widgets extension.
package widget

import (
	"crypto/rand"
	"encoding/json"
	"maps"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

// Target is that of every widget's comm.
const Target = "jupyter.widget"

const viewType = "application/vnd.jupyter.widget-view+json"

type state = map[string]any

// A model is the kernel's copy of a widget's state.
type model struct {
	id      string
	state   state
	changed func(changes state, turn frontend.Turn)
	// retired, if set, is added to the state once a page that was loaded later asks for
	// the widget. That page ignores updates, and would keep an old result under a moving slider.
	retired state
}

var versions = map[string]string{"base": "2.0.0", "controls": "2.0.0", "output": "1.0.0"}

func newModel(module, name, viewModule, viewName string, own state) *model {
	const scope = "@jupyter-widgets/"
	maps.Copy(own, state{
		"_model_module": scope + module, "_model_module_version": versions[module], "_model_name": name,
		"_view_module": scope + viewModule, "_view_module_version": versions[viewModule], "_view_name": viewName,
	})
	return &model{id: rand.Text(), state: own, changed: func(state, frontend.Turn) {}}
}

func (m *model) reference() string { return "IPY_MODEL_" + m.id }

// bundle is the output that shows m, which is made of some other models too.
func (m *model) bundle(text string, parts ...*model) frontend.Bundle {
	b := frontend.Plain(text)
	b.Data[viewType] = state{"model_id": m.id, "version_major": 2, "version_minor": 0}
	for _, part := range append(parts, m) {
		b.Comms = append(b.Comms, part.comm())
	}
	return b
}

func (m *model) comm() frontend.Comm {
	return frontend.Comm{
		ID: m.id, Target: Target, Receive: m.receive,
		Data: state{"state": m.state, "buffer_paths": []string{}}, Metadata: state{"version": "2.1.0"},
	}
}

func (m *model) receive(data json.RawMessage, turn frontend.Turn) {
	var message struct {
		Method string
		State  state
	}
	if json.Unmarshal(data, &message) != nil {
		return
	}
	switch {
	case m.retired != nil && !turn.FromOwner():
		maps.Copy(m.state, m.retired)
		turn.Send(m.id, update("update", m.state))
	case message.Method == "update":
		m.changed(message.State, turn)
	case message.Method == "request_state":
		turn.Send(m.id, update("update", m.state))
	}
}

func update(method string, changes state) state {
	return state{"method": method, "state": changes, "buffer_paths": []string{}}
}
