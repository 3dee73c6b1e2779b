// Package picture holds a drawing, and writes it as PNG, SVG or PDF.
//
// Recording a drawing is quick and writing it is slow. A Picture refers to nothing
// that can change, so it may be written later, on any goroutine, or never.
package picture

import (
	"image"
	"image/color"
	"slices"
	"sync"

	"golang.org/x/image/draw"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	canvas "gonum.org/v1/plot/vg/draw"

	"github.com/nabla-go/nabla/internal/base/host"
)

// Pixel is the size of one of a page's pixels.
const Pixel = vg.Inch / 96

// A Picture is a recorded drawing on white.
type Picture struct {
	Width, Height vg.Length
	// Segments counts the pieces of its paths, by which its vector forms grow.
	Segments int

	steps []func(vg.Canvas)
}

// Record returns what paint draws. An interrupt ends it.
func Record(width, height vg.Length, paint func(canvas.Canvas)) *Picture {
	p := &Picture{Width: width, Height: height}
	page := canvas.New(recorder{p})
	page.SetColor(color.White)
	page.Fill(page.Path())
	paint(page)
	return p
}

// Size is in the page's pixels.
func (p *Picture) Size() image.Point {
	return image.Pt(int(p.Width/Pixel+0.5), int(p.Height/Pixel+0.5))
}

func (p *Picture) replay(target vg.Canvas) {
	for _, step := range p.steps {
		host.Poll()
		step(target)
	}
}

// A recorder is the canvas that fills a Picture. It copies what it is given.
type recorder struct{ *Picture }

func (r recorder) add(step func(vg.Canvas)) { r.steps = append(r.steps, step) }

func (r recorder) Size() (width, height vg.Length) { return r.Width, r.Height }

func (r recorder) SetLineWidth(width vg.Length) { r.add(func(c vg.Canvas) { c.SetLineWidth(width) }) }

func (r recorder) SetLineDash(pattern []vg.Length, offset vg.Length) {
	pattern = slices.Clone(pattern)
	r.add(func(c vg.Canvas) { c.SetLineDash(pattern, offset) })
}

func (r recorder) SetColor(colour color.Color) {
	if colour == nil {
		colour = color.Black
	}
	plain := color.NRGBAModel.Convert(colour)
	r.add(func(c vg.Canvas) { c.SetColor(plain) })
}

func (r recorder) Rotate(radians float64) { r.add(func(c vg.Canvas) { c.Rotate(radians) }) }

func (r recorder) Translate(by vg.Point) { r.add(func(c vg.Canvas) { c.Translate(by) }) }

func (r recorder) Scale(x, y float64) { r.add(func(c vg.Canvas) { c.Scale(x, y) }) }

func (r recorder) Push() { r.add(vg.Canvas.Push) }

func (r recorder) Pop() { r.add(vg.Canvas.Pop) }

func (r recorder) Stroke(path vg.Path) { r.addPath(vg.Canvas.Stroke, path) }

func (r recorder) Fill(path vg.Path) { r.addPath(vg.Canvas.Fill, path) }

func (r recorder) addPath(paint func(vg.Canvas, vg.Path), path vg.Path) {
	host.Poll()
	r.Segments += len(path)
	path = slices.Clone(path)
	r.add(func(c vg.Canvas) { paint(c, path) })
}

func (r recorder) FillString(face font.Face, at vg.Point, text string) {
	r.add(func(c vg.Canvas) { c.FillString(face, at, text) })
}

func (r recorder) DrawImage(box vg.Rectangle, m image.Image) {
	still := Copy(m)
	r.add(func(c vg.Canvas) { c.DrawImage(box, still) })
}

// DrawLater draws the image that paint returns. On a Picture, paint is not called
// until that is written, so it must read nothing that can change.
func DrawLater(c canvas.Canvas, box vg.Rectangle, paint func() image.Image) {
	target := c.Canvas
	for {
		inner, isNested := target.(canvas.Canvas)
		if !isNested {
			break
		}
		target = inner.Canvas
	}
	r, isRecorded := target.(recorder)
	if !isRecorded {
		c.DrawImage(box, paint())
		return
	}
	once := sync.OnceValue(paint)
	r.add(func(c vg.Canvas) { c.DrawImage(box, once()) })
}

// maxSide is the most pixels that a side of an image keeps.
const maxSide = 2048

// Copy returns the pixels of m, scaled down if a side is longer than 2048.
func Copy(m image.Image) *image.RGBA {
	size := m.Bounds().Size()
	return scaled(m, min(1, maxSide/float64(max(size.X, size.Y, 1))))
}

func scaled(m image.Image, scale float64) *image.RGBA {
	host.Poll()
	size := m.Bounds().Size()
	width := max(1, int(float64(size.X)*scale))
	height := max(1, int(float64(size.Y)*scale))
	pixels := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.ApproxBiLinear.Scale(pixels, pixels.Rect, m, m.Bounds(), draw.Src, nil)
	return pixels
}
