package display

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/display/internal/render"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/internal/jupyter/outcome"
	"github.com/nabla-go/nabla/internal/jupyter/page"
	"github.com/nabla-go/nabla/tensor"
)

// A client keeps what a notebook would show.
type client struct {
	outcome.Discard
	ids, texts []string
	// messages has the kind of each that came.
	messages []string
}

func (c *client) Display(b frontend.Bundle, id string) {
	c.ids = append(c.ids, id)
	c.texts = append(c.texts, fmt.Sprint(b.Data["text/plain"]))
	c.messages = append(c.messages, "display")
}

func (c *client) Update(b frontend.Bundle, id string) {
	if i := slices.Index(c.ids, id); i >= 0 {
		c.texts[i] = fmt.Sprint(b.Data["text/plain"])
	}
	c.messages = append(c.messages, "update")
}

func (c *client) Clear(wait bool) {
	*c = client{messages: append(c.messages, fmt.Sprint("clear ", wait))}
}

// inCell runs f as the cell with some source.
func inCell(source string, f func()) *client {
	c := &client{}
	cell := page.Open(source, c, func() {})
	frontend.SetCurrent(cell)
	defer frontend.SetCurrent(nil)
	defer cell.End(context.Background())
	f()
	return c
}

func wantTexts(t *testing.T, c *client, patterns ...string) {
	t.Helper()
	if !slices.EqualFunc(c.texts, patterns, strings.Contains) {
		t.Errorf("the page shows %q, not %q", c.texts, patterns)
	}
}

func TestShowUpdateAndClear(t *testing.T) {
	wantTexts(t, inCell("", func() {
		Show("gone")
		Clear()
		first := Show(1)
		Show(Markdown("*two*"))
		first.Update([]int{3})
		Show(first) // it is on the page already
	}), "[3]", "*two*")
}

func TestClearWaitsForTheNextOutputOrTheEnd(t *testing.T) {
	c := inCell("", func() {
		Show(1)
		Clear()
		Show(2)
		Clear()
	})
	if want := []string{"display", "clear true", "display", "clear false"}; !slices.Equal(c.messages, want) {
		t.Errorf("the messages are %q", c.messages)
	}
}

func TestClearSparesABarOnlyWhileItRuns(t *testing.T) {
	loop := func() {
		for i := range Progress(3) {
			Clear()
			Show(i)
		}
	}
	wantTexts(t, inCell("", loop), "3 of 3", "2")
	wantTexts(t, inCell("", func() { loop(); Clear(); Show("alone") }), "alone")
}

func TestInnerLoopsShareABar(t *testing.T) {
	wantTexts(t, inCell("", func() {
		for range Progress(5) {
			for range Progress(4) {
				for range Progress(3) {
				}
			}
		}
		for range Progress(2) {
		}
	}), "5 of 5", "4 of 4", "3 of 3", "2 of 2")
}

func TestUpdateSkipsFramesAndDrawsTheLastAsItWas(t *testing.T) {
	const frames = 300
	c := inCell("", func() {
		figure := Plot(0, 1, math.Sin)
		out := Show(figure)
		for i := range frames {
			out.Update(figure.Titled(fmt.Sprint("frame ", i+1)))
		}
		figure.Titled("never shown")
	})
	wantTexts(t, c, fmt.Sprint("frame ", frames))
	if len(c.messages) > frames/2 {
		t.Errorf("%d frames were drawn", len(c.messages))
	}
}

func TestAnUpdateMayHaveMoreOutputsOrFewer(t *testing.T) {
	wantTexts(t, inCell("", func() { Show(1).Update(tensor.Eye(100)) }), "heatmap")
	if c := inCell("", func() { Show(tensor.Eye(100)).Update(1) }); !slices.Equal(c.texts, []string{"1", ""}) {
		t.Errorf("the page shows %q", c.texts)
	}
}

func TestASliderForACountMovesInWholeSteps(t *testing.T) {
	for _, c := range []struct {
		name, body string
		hi, want   float64
	}{
		{"order", "return f(x)", 15, 1},
		{"n", "return f(int(x), (int(x)))", 15, 1},
		{"n", "return f(int(x), x)", 15, 0.1},
		{"n", "return f(int(x * 10))", 15, 0.1},
		{"n", "return f(int(x))", 15.5, 0.1},
		{"n", "return f(int(x))", 5000, 10},
	} {
		source := fmt.Sprintf("display.Slider(%q, 1, hi(), 3, func(x float64) any { %s })\nx := 2", c.name, c.body)
		inCell(source, func() {
			if got := (Control{Name: c.name, Lo: 1, Hi: c.hi, Start: 3}).step(); got != c.want {
				t.Errorf("%s: the step is %v, not %v", source, got, c.want)
			}
		})
	}
}

func TestMarkup(t *testing.T) {
	for _, c := range []struct {
		value      any
		kind, want string
	}{
		{HTML("<b>x</b>"), "text/html", "<b>x</b>"},
		{Markdown("# x"), "text/markdown", "# x"},
		{LaTeX(`\frac12`), "text/latex", `$$\frac12$$`},
		{LaTeX(`so $x$ is`), "text/latex", `so $x$ is`},
	} {
		if got := render.Value(c.value).Data[c.kind]; got != c.want {
			t.Errorf("%#v is %q as %s, not %q", c.value, got, c.kind, c.want)
		}
	}
}

func TestAPeakIsNotCutOff(t *testing.T) {
	if p := Plot(-3, 3, func(x float64) float64 { return 1 / (1e-3 + x*x) }); p.Y.Max < 1000 {
		t.Errorf("a peak of 1000 is shown up to %g", p.Y.Max)
	}
}

func TestPlotsOfAnyScaleAreDrawn(t *testing.T) {
	for _, scale := range []float64{0, 1, 1e-320, 1e-200, 1e200, math.MaxFloat64, math.Inf(1), math.NaN()} {
		for _, f := range []func(float64) float64{math.Sin, func(float64) float64 { return 1 }} {
			data := render.Value(Plot(-3, 3, func(x float64) float64 { return scale * f(x) })).Data
			if svg, _ := data["image/svg+xml"].(string); !strings.Contains(svg, "<path") || strings.Contains(svg, "NaN") || data["image/png"] == nil {
				t.Errorf("at scale %g there is no sound picture: %s", scale, data["text/plain"])
			}
		}
	}
}

func TestPlotRefusesABadInterval(t *testing.T) {
	for _, ends := range [][2]float64{{1, 1}, {2, 1}, {0, math.Inf(1)}, {math.NaN(), 1}} {
		err := fault.Catch(func() { Plot(ends[0], ends[1], math.Sin) })
		if want := fmt.Sprintf("from %v to %v", ends[0], ends[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("plotting %s gave %v", want, err)
		}
	}
}
