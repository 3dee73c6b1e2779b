package widget

import (
	"fmt"
	"math"
	"time"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

// A Slider is a control for one number.
type Slider struct {
	Name                string
	Lo, Hi, Value, Step float64
	// NameWidth is how many characters to leave room for, so that several sliders line up.
	NameWidth int
	// Shared lets any client move it, and not only the one that ran its cell.
	Shared bool
	// Moved is called with each new value, which is from Lo to Hi.
	Moved func(value float64, turn frontend.Turn)
}

// unseenLife is how long a slider lasts that no page shows. Moving its cell hides it for a moment.
const unseenLife = 3 * time.Second

// Bundle returns the output that shows the slider.
func (s Slider) Bundle() frontend.Bundle {
	layout := newModel("base", "LayoutModel", "base", "LayoutView", state{"width": "576px", "max_width": "100%"})
	style := newModel("controls", "SliderStyleModel", "base", "StyleView",
		state{"description_width": fmt.Sprintf("%dch", s.NameWidth+2)})
	slider := newModel("controls", "FloatSliderModel", "controls", "FloatSliderView", state{
		"description": s.Name, "min": s.Lo, "max": s.Hi, "value": s.Value, "step": s.Step,
		"readout_format": s.readoutFormat(), "continuous_update": true,
		"layout": layout.reference(), "style": style.reference(),
		"_view_count": 0, // a number here has the page report how often it shows the widget
	})
	if !s.Shared {
		style.retired = state{"description_width": "initial"}
		slider.retired = state{"disabled": true, "readout": false, "description": s.Name + " (run the cell again)"}
	}
	var closing *time.Timer
	slider.changed = func(changes state, turn frontend.Turn) {
		if views, ok := changes["_view_count"].(float64); ok {
			turn.Send(slider.id, update("echo_update", state{"_view_count": views}))
			if closing != nil {
				closing.Stop()
			}
			if views <= 0 {
				closing = time.AfterFunc(unseenLife, func() { turn.Close(slider.id, style.id, layout.id) })
			}
		}
		if value, ok := changes["value"].(float64); ok {
			s.move(slider, value, turn)
		}
	}
	return slider.bundle(fmt.Sprintf("slider %s, from %v to %v (run the cell to move it)", s.Name, s.Lo, s.Hi), layout, style)
}

func (s Slider) move(slider *model, value float64, turn frontend.Turn) {
	within := min(max(value, s.Lo), s.Hi)
	slider.state["value"] = within
	turn.Send(slider.id, update("echo_update", state{"value": value}))
	if within != value {
		turn.Send(slider.id, update("update", state{"value": within}))
	}
	s.Moved(within, turn)
}

// readoutFormat is a format of d3, with enough digits to tell two steps apart.
func (s Slider) readoutFormat() string {
	digits := math.Ceil(math.Log10(max(-s.Lo, s.Hi)/s.Step)) + 2
	return fmt.Sprintf(".%v~g", min(max(digits, 6), 17))
}
