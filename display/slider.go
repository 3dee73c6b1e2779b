package display

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/nabla-go/nabla/display/internal/render"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/internal/jupyter/outcome"
	"github.com/nabla-go/nabla/internal/jupyter/page"
	"github.com/nabla-go/nabla/internal/show/widget"
)

// A Control describes one slider of Sliders.
type Control struct {
	Name          string
	Lo, Hi, Start float64
	// Step is the distance between positions. If it is 0, it is the power of
	// ten that gives from 100 to 1,000 of them, or 1 for a count such as an "order".
	Step float64
}

// Slider shows a slider from lo to hi, and under it what f returns for its
// position. Moving it calls f again, and draws the result in the same place.
// What f prints is replaced too, and a saved notebook keeps the last result.
// The slider moves in whole steps if its ends are whole and f reads it only as an int.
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
	p := &panel{controls: slices.Clone(controls), f: f}
	nameWidth := 0
	for _, c := range controls {
		c.check(caller)
		nameWidth = max(nameWidth, utf8.RuneCountInString(c.Name))
		p.positions = append(p.positions, c.Start)
	}
	client := frontend.Current()
	if client == nil {
		fmt.Println(p.result(p.positions).Text())
		return
	}
	first := p.drawFirst(client)
	// Voila's page has not run the cell, so it follows no update of a display.
	_, isServed := os.LookupEnv("VOILA_PREHEAT")
	for i, c := range controls {
		slider := widget.Slider{
			Name: c.Name, NameWidth: nameWidth, Lo: c.Lo, Hi: c.Hi, Value: c.Start, Step: c.step(), Shared: isServed,
			Moved: func(value float64, turn frontend.Turn) {
				p.positions[i] = value
				p.redraw(turn)
			},
		}
		client.Display(slider.Bundle(), "")
	}
	if isServed {
		screen := widget.NewScreen(first)
		client.Display(screen.Bundle(), "")
		p.show = screen.Show
		return
	}
	if len(first) == 1 {
		first = append(first, frontend.Plain("")) // a later result needs a place
	}
	place := newPlace(client, first)
	p.show = func(outputs []frontend.Bundle, turn frontend.Turn) { place.fill(turn.Update, outputs) }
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

// A panel is the outputs under some sliders: a caption, what f prints and shows, and its result.
type panel struct {
	controls  []Control
	positions []float64
	f         func([]float64) any
	show      func([]frontend.Bundle, frontend.Turn)
}

// caption names the positions that the result is for, which a saved notebook would not otherwise know.
func (p *panel) caption() frontend.Bundle {
	parts := make([]string, len(p.controls))
	for i, c := range p.controls {
		parts[i] = fmt.Sprintf("%s = %.12g", c.Name, p.positions[i])
	}
	return frontend.Plain(strings.Join(parts, ", "))
}

func (p *panel) result(positions []float64) render.Draft {
	if result := p.f(slices.Clone(positions)); result != nil {
		return render.Prepare(result)
	}
	return nil
}

// drawFirst lets a failure end the cell, under what f had printed.
func (p *panel) drawFirst(client frontend.Frontend) []frontend.Bundle {
	var printed []frontend.Bundle
	var result render.Draft
	returned := false
	page.Current().Capture(func() {
		result = p.result(p.positions)
		returned = true
	}, func(outputs []frontend.Bundle) {
		printed = outputs
		if !returned {
			newPlace(client, outputs)
		}
	})
	return slices.Concat([]frontend.Bundle{p.caption()}, printed, result.Outputs())
}

// redraw puts a failure in place of the result, so that an old one never stands under a new position.
func (p *panel) redraw(turn frontend.Turn) {
	positions := slices.Clone(p.positions)
	// A call that is stuck in compiled code may end after its turn, and then nobody receives.
	printed := make(chan []frontend.Bundle, 1)
	result := make(chan []frontend.Bundle, 1)
	err := turn.Run(func() {
		page.Current().Capture(
			func() { result <- p.result(positions).Outputs() },
			func(outputs []frontend.Bundle) { printed <- outputs })
	})
	outputs := []frontend.Bundle{p.caption()}
	if len(printed) > 0 {
		outputs = append(outputs, <-printed...)
	}
	if err != nil {
		outputs = append(outputs, frontend.Plain(strings.Join(outcome.Of(err).Lines, "\n")))
	} else {
		outputs = append(outputs, <-result...)
	}
	p.show(outputs, turn)
}
