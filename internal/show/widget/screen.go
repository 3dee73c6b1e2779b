package widget

import "github.com/nabla-go/nabla/internal/jupyter/frontend"

// A Screen is an Output widget. Any client redraws it, but a saved notebook does not keep what it holds.
type Screen struct{ model *model }

// NewScreen returns a screen that holds some outputs.
func NewScreen(outputs []frontend.Bundle) Screen {
	return Screen{newModel("output", "OutputModel", "output", "OutputView", screenState(outputs))}
}

// Bundle returns the output that shows the screen.
func (s Screen) Bundle() frontend.Bundle { return s.model.bundle("") }

// Show replaces what the screen holds.
func (s Screen) Show(outputs []frontend.Bundle, turn frontend.Turn) {
	changes := screenState(outputs)
	s.model.state["outputs"] = changes["outputs"]
	turn.Send(s.model.id, update("update", changes))
}

func screenState(outputs []frontend.Bundle) state {
	shown := make([]state, len(outputs))
	for i, b := range outputs {
		shown[i] = state{"output_type": "display_data", "data": b.Data, "metadata": state{}}
		if b.Metadata != nil {
			shown[i]["metadata"] = b.Metadata
		}
	}
	return state{"outputs": shown}
}
