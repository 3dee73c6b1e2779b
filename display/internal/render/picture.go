package render

import (
	"fmt"
	"image"
	"image/png"
	"reflect"
	"slices"

	"gonum.org/v1/plot"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/internal/show/chart"
	"github.com/nabla-go/nabla/internal/show/picture"
)

const (
	// maxSegments is about the most that an SVG within maxOutput can hold.
	maxSegments = 40_000
	// maxPNG leaves room for base64.
	maxPNG = maxOutput * 7 / 10
	// density is how many pixels of a drawing's PNG go to one of the page's.
	density = 2
)

// drawn is a picture, with what a console shows in its place.
func drawn(p *picture.Picture, description string) part {
	return part{data: forms{plainType: "(" + description + ")"}, drawing: p}
}

func (p part) addPictures(b *frontend.Bundle) {
	switch {
	case p.pixels != nil:
		effort := png.DefaultCompression
		if _, isHeatmap := p.pixels.(*image.Paletted); isHeatmap {
			effort = png.BestSpeed // more would take longer than reading a large tensor does
		}
		file, size := picture.PNG(p.pixels, maxPNG, effort)
		b.Data[pngType] = file
		if p.density > 1 {
			b.Metadata = SizeOnPage(p.pixels.Bounds().Size().Div(p.density))
		} else if size != p.pixels.Bounds().Size() {
			b.Data[plainType] = fmt.Sprintf("%s, shown at %d×%d", p.data[plainType], size.X, size.Y)
		}
	case p.drawing != nil:
		b.Data[pngType], _ = picture.PNG(picture.Compact(p.drawing.Image(density)), maxPNG, png.DefaultCompression)
		b.Metadata = SizeOnPage(p.drawing.Size())
		if p.drawing.Segments > maxSegments {
			return
		}
		if file, err := p.drawing.PDF(); err == nil { // the PNG serves if there is none
			b.Data[pdfType] = file
			b.Data[svgType] = p.drawing.SVG()
		}
	}
}

// SizeOnPage returns the metadata that sets the size of a PNG.
func SizeOnPage(size image.Point) map[string]any {
	return forms{pngType: forms{"width": size.X, "height": size.Y}}
}

func (p part) isPicture() bool { return p.drawing != nil || p.pixels != nil }

// HasPicture reports whether any part of d is a picture.
func (d Draft) HasPicture() bool { return slices.ContainsFunc(d, part.isPicture) }

// Still returns the first picture of d, which must have one, and its size on the page.
func (d Draft) Still(density float64) (image.Image, image.Point) {
	p := d[slices.IndexFunc(d, part.isPicture)]
	if p.drawing != nil {
		return p.drawing.Image(density), p.drawing.Size()
	}
	return p.pixels, p.pixels.Bounds().Size().Div(p.density)
}

// ChartOf returns v if it is a chart, the chart of a gonum plot, or that of a struct
// which embeds a plot first, as a display.Figure does. Otherwise it returns nil.
func ChartOf(v any) *chart.Chart {
	const deepest = 4
	var own *chart.Chart
	for range deepest {
		switch v := v.(type) {
		case *chart.Chart:
			return v
		case *plot.Plot:
			if v == nil {
				return nil
			}
			if own != nil && own.Plot == v {
				return own
			}
			return chart.Of(v)
		}
		s := reflect.Indirect(reflect.ValueOf(v))
		if s.Kind() != reflect.Struct || s.NumField() == 0 || !s.Type().Field(0).Anonymous {
			return nil
		}
		// A figure's chart is in a field, since a cell's type could not embed one that had a private method.
		if s.NumField() > 1 && s.Field(1).Type() == reflect.TypeOf(own) {
			own = field(s, 1).Interface().(*chart.Chart)
		}
		v = field(s, 0).Interface()
	}
	return nil
}

// isPicture leaves out the images that are only a region or a colour.
func isPicture(m image.Image) bool {
	switch m.(type) {
	case image.Rectangle, *image.Rectangle, *image.Uniform:
		return false
	}
	return !m.Bounds().Empty()
}

func imageDraft(m image.Image) Draft {
	size := m.Bounds().Size()
	text := fmt.Sprintf("%T, %d×%d pixels", m, size.X, size.Y)
	pixels := picture.Copy(m)
	if kept := pixels.Rect.Size(); kept != size {
		text += fmt.Sprintf(", scaled to %d×%d", kept.X, kept.Y)
	}
	return withText(text, part{data: forms{}, pixels: pixels, density: 1})
}
