package widget

import (
	"encoding/json"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

// StandIns returns a line of advice for each widget that a saved notebook shows. A kernel
// offers them for the widgets that it does not have, where a page would say "model not found".
func StandIns(notebook []byte) (comms []frontend.Comm) {
	var saved struct {
		Cells []struct {
			Outputs []struct {
				Data struct {
					View struct {
						ID string `json:"model_id"`
					} `json:"application/vnd.jupyter.widget-view+json"`
				}
			}
		}
	}
	_ = json.Unmarshal(notebook, &saved) // what could be read is enough
	for _, cell := range saved.Cells {
		for _, output := range cell.Outputs {
			if output.Data.View.ID == "" {
				continue
			}
			label := newModel("controls", "LabelModel", "controls", "LabelView", state{"value": "Run this cell to get its slider back."})
			label.id = output.Data.View.ID
			comms = append(comms, label.comm())
		}
	}
	return comms
}
