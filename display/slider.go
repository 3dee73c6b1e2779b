package display

import (
	"crypto/rand"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/nabla-go/nabla/display/internal/render"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/internal/jupyter/outcome"
	"github.com/nabla-go/nabla/internal/show/widget"
)

// A Control describes one slider of Sliders.
type Control struct {
	Name          string
	Lo, Hi, Start float64
	// Step is the distance between positions. If it is 0, it is the power of
	// ten that gives from 100 to 1,000 of them.
	Step float64
}

// Slider shows a slider from lo to hi, and under it what f returns for its
// position. Moving it calls f again, and draws the result in the same place.
// A saved notebook keeps the last result.
//
//	display.Slider("k", 0, 5, 1, func(k float64) any {
//		f := func(x float64) float64 { return math.Tanh(k * x) }
//		return display.Plot(-3, 3, f, Grad(f))
//	})
func Slider(name string, lo, hi, start float64, f func(float64) any) {
	if f == nil {
		panic(fault.New("display.Slider: the function is nil"))
	}
	showSliders("display.Slider", []Control{{Name: name, Lo: lo, Hi: hi, Start: start}}, func(at []float64) any { return f(at[0]) })
}

// Sliders is Slider with several sliders for one result. f gets their positions, in order.
//
//	display.Sliders([]display.Control{
//		{Name: "waves", Lo: 1, Hi: 9, Start: 2, Step: 1},
//		{Name: "phase", Lo: 0, Hi: math.Pi},
//	}, func(at []float64) any {
//		return display.Plot(0, 2*math.Pi, func(x float64) float64 { return math.Sin(at[0]*x + at[1]) })
//	})
func Sliders(controls []Control, f func(positions []float64) any) {
	if f == nil {
		panic(fault.New("display.Sliders: the function is nil"))
	}
	showSliders("display.Sliders", controls, f)
}

func showSliders(caller string, controls []Control, f func([]float64) any) {
	p := &panel{captionID: rand.Text(), resultID: rand.Text(), controls: slices.Clone(controls), f: f}
	var sliders []widget.Slider
	nameWidth := 0
	for _, c := range controls {
		c.check(caller)
		nameWidth = max(nameWidth, utf8.RuneCountInString(c.Name))
	}
	for i, c := range controls {
		p.positions = append(p.positions, c.Start)
		sliders = append(sliders, widget.Slider{
			Name: c.Name, NameWidth: nameWidth, Lo: c.Lo, Hi: c.Hi, Value: c.Start, Step: c.step(),
			Moved: func(value float64, turn frontend.Turn) {
				p.positions[i] = value
				p.redraw(turn)
			},
		})
	}
	first, page := p.draw(slices.Clone(p.positions)), frontend.Current()
	if page == nil {
		fmt.Println(first.Data["text/plain"])
		return
	}
	for _, s := range sliders {
		page.Display(s.Bundle(), "")
	}
	page.Display(p.caption(), p.captionID)
	page.Display(first, p.resultID)
}

func (c Control) check(caller string) {
	switch width := c.Hi - c.Lo; {
	case !(width > 0) || math.IsInf(width, 0):
		panic(fault.New("%s: %q cannot go from %v to %v", caller, c.Name, c.Lo, c.Hi).Advise("Give two finite numbers, the smaller first."))
	case !(c.Lo <= c.Start && c.Start <= c.Hi):
		panic(fault.New("%s: %q starts at %v, which is not from %v to %v", caller, c.Name, c.Start, c.Lo, c.Hi))
	case !(0 < c.step() && c.step() <= width):
		panic(fault.New("%s: %q cannot go from %v to %v in steps of %v", caller, c.Name, c.Lo, c.Hi, c.step()))
	}
}

func (c Control) step() float64 {
	if c.Step != 0 {
		return c.Step
	}
	// The margin is for Log10, which gives 2.9999999999999996 for 1000.
	return math.Pow10(int(math.Floor(math.Log10(c.Hi-c.Lo)+1e-9)) - 2)
}

// A panel is the outputs under some sliders.
type panel struct {
	captionID, resultID string
	controls            []Control
	positions           []float64
	f                   func([]float64) any
}

// caption names the positions that the result is for, which a saved notebook would not otherwise know.
func (p *panel) caption() frontend.Bundle {
	parts := make([]string, len(p.controls))
	for i, c := range p.controls {
		parts[i] = fmt.Sprintf("%s = %.12g", c.Name, p.positions[i])
	}
	return bareText(strings.Join(parts, ", "))
}

func (p *panel) draw(positions []float64) frontend.Bundle {
	if result := p.f(positions); result != nil {
		if b := render.Value(result); b.Data != nil {
			return b
		}
	}
	return bareText("")
}

// redraw puts a failure in place of the result, so that an old one never stands under a new position.
func (p *panel) redraw(turn frontend.Turn) {
	var result frontend.Bundle
	positions := slices.Clone(p.positions)
	err := turn.Run(func() { result = p.draw(positions) })
	turn.Update(p.caption(), p.captionID)
	if err != nil {
		turn.Update(bareText(strings.Join(outcome.Of(err).Lines, "\n")), p.resultID)
		return
	}
	turn.Update(result, p.resultID)
}

func bareText(text string) frontend.Bundle {
	return frontend.Bundle{Data: map[string]any{"text/plain": text}}
}
