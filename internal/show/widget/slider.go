// Package widget speaks version 2.1 of the Jupyter widget protocol, whose other
// end is the jupyterlab_widgets extension.
package widget

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"math"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

// A Slider is a control for one number.
type Slider struct {
	Name                string
	Lo, Hi, Value, Step float64
	// NameWidth is how many characters to leave room for, so that several sliders line up.
	NameWidth int
	// Moved is called with each new value, which is from Lo to Hi.
	Moved func(value float64, turn frontend.Turn)
}

// Bundle returns the output that shows the slider.
func (s Slider) Bundle() frontend.Bundle {
	layout := newModel("base", "LayoutModel", "base", "LayoutView", state{"width": "576px", "max_width": "100%"})
	style := newModel("controls", "SliderStyleModel", "base", "StyleView", state{"description_width": fmt.Sprintf("%dch", s.NameWidth+2)})
	slider := newModel("controls", "FloatSliderModel", "controls", "FloatSliderView", state{
		"description": s.Name, "min": s.Lo, "max": s.Hi, "value": s.Value, "step": s.Step,
		"readout_format": s.readoutFormat(), "continuous_update": true,
		"layout": layout.reference(), "style": style.reference(),
	})
	style.retired = state{"description_width": "initial"}
	slider.retired = state{"disabled": true, "readout": false, "description": s.Name + " (run the cell again)"}
	slider.changed = func(changes state, turn frontend.Turn) {
		value, ok := changes["value"].(float64)
		if !ok {
			return
		}
		within := min(max(value, s.Lo), s.Hi)
		slider.state["value"] = within
		turn.Send(update("echo_update", state{"value": value}))
		if within != value {
			turn.Send(update("update", state{"value": within}))
		}
		s.Moved(within, turn)
	}
	return frontend.Bundle{
		Data: map[string]any{
			"application/vnd.jupyter.widget-view+json": state{"model_id": slider.id, "version_major": 2, "version_minor": 0},
			"text/plain": fmt.Sprintf("slider %s, from %v to %v", s.Name, s.Lo, s.Hi),
		},
		Comms: []frontend.Comm{layout.comm(), style.comm(), slider.comm()},
	}
}

// readoutFormat is a format of d3, with enough digits to tell two steps apart.
func (s Slider) readoutFormat() string {
	digits := math.Ceil(math.Log10(max(-s.Lo, s.Hi)/s.Step)) + 2
	return fmt.Sprintf(".%v~g", min(max(digits, 6), 17))
}

type state = map[string]any

// A model is the kernel's copy of a widget's state.
type model struct {
	id      string
	state   state
	changed func(changes state, turn frontend.Turn)
	// retired is added to the state once a page that was loaded later asks for
	// the widget. That page ignores updates, and would keep an old result under a moving slider.
	retired state
}

func newModel(module, name, viewModule, viewName string, own state) *model {
	const scope, version = "@jupyter-widgets/", "2.0.0"
	maps.Copy(own, state{
		"_model_module": scope + module, "_model_module_version": version, "_model_name": name,
		"_view_module": scope + viewModule, "_view_module_version": version, "_view_name": viewName,
	})
	return &model{id: rand.Text(), state: own, changed: func(state, frontend.Turn) {}}
}

func (m *model) reference() string { return "IPY_MODEL_" + m.id }

func (m *model) comm() frontend.Comm {
	return frontend.Comm{
		ID: m.id, Target: "jupyter.widget", Receive: m.receive,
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
	case !turn.FromOwner():
		maps.Copy(m.state, m.retired)
		turn.Send(update("update", m.state))
	case message.Method == "update":
		m.changed(message.State, turn)
	case message.Method == "request_state":
		turn.Send(update("update", m.state))
	}
}

func update(method string, changes state) state {
	return state{"method": method, "state": changes, "buffer_paths": []string{}}
}
