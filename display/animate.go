package display

import (
	"fmt"
	"image"
	"time"

	"github.com/nabla-go/nabla/display/internal/render"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/internal/show/chart"
	"github.com/nabla-go/nabla/internal/show/picture"
)

const (
	maxFrames = 500
	maxFilm   = 10_000_000
	// filmDensity is below a still picture's, to keep a notebook small.
	filmDensity = 1.5
)

// An Animation is what Animate has shown.
type Animation struct {
	shown
	png []byte
}

// Animate shows the pictures that f returns for 0 to frames-1, one after another and for ever.
// Each is a figure, a gonum plot, an image, or another value that is shown with a picture.
// Figures share their axes, except where you set a range. The result is one animated PNG,
// so it plays in a saved, an untrusted and an exported notebook.
//
//	display.Animate(30, func(i int) any {
//		return display.Plot(0, 7, func(x float64) float64 { return math.Sin(x - float64(i)*math.Pi/15) })
//	})
func Animate(frames int, f func(frame int) any) *Animation {
	fault.Unless(f != nil, "display.Animate: the function is nil")
	fault.Unless(frames >= 1 && frames <= maxFrames, "display.Animate: there can be from 1 to %d frames, not %d", maxFrames, frames)
	// A short film is slowed, so that each frame can be read.
	film := picture.Film{Pause: min(max(4*time.Second/time.Duration(frames), 50*time.Millisecond), 700*time.Millisecond)}
	var size image.Point
	for i, draft := range draftFrames(frames, f) {
		still, onPage := draft().Still(filmDensity)
		if i == 0 {
			size = onPage
		}
		film.Add(still)
		if film.Len() > maxFilm {
			panic(fault.New("display.Animate: the first %d frames take more than %d MB", i+1, maxFilm/1_000_000).
				Advise("Ask for fewer frames, or draw less in each."))
		}
	}
	a := &Animation{shown{}, film.PNG()}
	text := fmt.Sprintf("animation of %d frames", frames)
	if client := frontend.Current(); client != nil {
		data := map[string]any{"image/png": a.png, "text/plain": text}
		client.Display(frontend.Bundle{Data: data, Metadata: render.SizeOnPage(size)}, "")
	} else {
		fmt.Println(text)
	}
	return a
}

// draftFrames calls f for every frame before any is drawn, since their axes depend on each other.
func draftFrames(frames int, f func(int) any) (drafts []func() render.Draft) {
	var charts []*chart.Chart
	for i := range frames {
		v := f(i)
		if figure, ok := v.(*Figure); ok && figure != nil && render.ChartOf(figure).IsSteady() {
			c := render.ChartOf(figure).Copy()
			charts = append(charts, c)
			drafts = append(drafts, func() render.Draft { return render.Prepare(c) })
			continue
		}
		draft := render.Prepare(v)
		if !draft.HasPicture() {
			panic(fault.New("display.Animate: frame %d is a %T, which has no picture", i, v).
				Advise("Return a figure, such as display.Lines(nil, values) or display.Heatmap(matrix)."))
		}
		drafts = append(drafts, func() render.Draft { return draft })
	}
	chart.ShareAxes(charts)
	return drafts
}

// SaveAs writes the animation to a file whose name ends in .png.
func (a *Animation) SaveAs(path string) error {
	return save(path, map[string]func() ([]byte, error){".png": func() ([]byte, error) { return a.png, nil }})
}
