package display

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/display/internal/render"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

// A page keeps what a notebook would show.
type page struct{ ids, texts []string }

func (*page) Stream(string, string) {}

func (*page) Input(context.Context, string) (string, error) { return "", errors.ErrUnsupported }

func (p *page) Display(b frontend.Bundle, id string) {
	p.ids, p.texts = append(p.ids, id), append(p.texts, fmt.Sprint(b.Data["text/plain"]))
}

func (p *page) Update(b frontend.Bundle, id string) {
	p.texts[slices.Index(p.ids, id)] = fmt.Sprint(b.Data["text/plain"])
}

func (p *page) Clear(bool) { *p = page{} }

func TestShowUpdateAndClear(t *testing.T) {
	var p page
	frontend.SetCurrent(&p)
	defer frontend.SetCurrent(nil)
	Show("gone")
	Clear()
	first := Show(1)
	Show(Markdown("*two*"))
	first.Update([]int{3})
	Show(first) // it is on the page already
	if want := []string{"[3]", "*two*"}; !slices.Equal(p.texts, want) {
		t.Errorf("the page shows %q, not %q", p.texts, want)
	}
}

func ExampleShow() {
	progress := Show(0.5)
	progress.Update(1.0)
	// Output:
	// 0.5
	// 1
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
