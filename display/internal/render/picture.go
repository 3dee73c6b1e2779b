package render

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"reflect"
	"strings"
	"unicode"

	"golang.org/x/image/draw"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	plotdraw "gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

const (
	plotWidth  = 6 * vg.Inch
	plotHeight = 3.75 * vg.Inch
	plotMargin = 8
	pageDPI    = 96
	// maxSegments is about the most that an SVG within maxOutput can hold.
	maxSegments = 40_000
	maxSide     = 2048
	// maxPNG leaves room for base64.
	maxPNG = maxOutput * 7 / 10
)

func plotForms(p *plot.Plot) frontend.Bundle {
	raster := vgimg.NewWith(vgimg.UseWH(plotWidth, plotHeight), vgimg.UseDPI(2*pageDPI))
	segments := paint(p, raster)
	picture, _ := encodePNG(raster.Image())
	data := map[string]any{plainType: cut(describePlot(p)), pngType: picture}
	if segments <= maxSegments {
		data[svgType] = plotSVG(p)
	}
	size := map[string]any{"width": int(plotWidth.Dots(pageDPI)), "height": int(plotHeight.Dots(pageDPI))}
	return frontend.Bundle{Data: data, Metadata: map[string]any{pngType: size}}
}

// plotOf returns v if it is a gonum plot, or the one that it embeds, as a display.Figure does.
func plotOf(v any) *plot.Plot {
	if p, ok := v.(*plot.Plot); ok {
		return p
	}
	if s := reflect.Indirect(reflect.ValueOf(v)); s.Kind() == reflect.Struct && s.NumField() > 0 && s.Type().Field(0).Anonymous {
		p, _ := field(s, 0).Interface().(*plot.Plot)
		return p
	}
	return nil
}

func plotSVG(p *plot.Plot) string {
	vector := vgsvg.New(plotWidth, plotHeight)
	paint(p, vector)
	var svg strings.Builder
	_, _ = vector.WriteTo(&svg) // a Builder never fails
	// Liberation Sans is seldom installed, and has the widths of Arial.
	return strings.NewReplacer("font-family:Liberation Sans;", "font-family:Liberation Sans,Arial,Helvetica,sans-serif;").Replace(strings.Map(legalXML, svg.String()))
}

func legalXML(r rune) rune {
	if r < ' ' && !unicode.IsSpace(r) || r == '\v' || r == '\f' {
		return unicode.ReplacementChar
	}
	return r
}

// plotImage is a plot inside other markup.
func plotImage(p *plot.Plot, description string) string {
	return svgImage(plotSVG(p), description, "max-width:100%")
}

func describePlot(p *plot.Plot) string {
	title := ""
	if p.Title.Text != "" {
		title = fmt.Sprintf(" %q", p.Title.Text)
	}
	return fmt.Sprintf("plot%s: x from %.4g to %.4g, y from %.4g to %.4g", title, p.X.Min, p.X.Max, p.Y.Min, p.Y.Max)
}

// paint draws p inside a margin, and returns how many path segments that took.
func paint(p *plot.Plot, target vg.CanvasSizer) int {
	watched := &watchedCanvas{CanvasSizer: target}
	page := plotdraw.New(watched)
	for _, background := range []color.Color{color.White, p.BackgroundColor} {
		if background != nil {
			page.SetColor(background)
			page.Fill(page.Path())
		}
	}
	p.Draw(plotdraw.Crop(page, plotMargin, -plotMargin, plotMargin, -plotMargin))
	return watched.segments
}

// A watchedCanvas counts what is drawn, and lets an interrupt end it.
type watchedCanvas struct {
	vg.CanvasSizer
	segments int
}

func (c *watchedCanvas) Fill(path vg.Path) {
	host.Poll()
	c.segments += len(path)
	c.CanvasSizer.Fill(path)
}

func (c *watchedCanvas) Stroke(path vg.Path) {
	host.Poll()
	c.segments += len(path)
	c.CanvasSizer.Stroke(path)
}

// isPicture leaves out the images that are only a region or a colour.
func isPicture(m image.Image) bool {
	switch m.(type) {
	case image.Rectangle, *image.Rectangle, *image.Uniform:
		return false
	}
	return !m.Bounds().Empty()
}

func imageForms(m image.Image) map[string]any {
	size := m.Bounds().Size()
	picture, shown := encodePNG(m)
	text := fmt.Sprintf("%T, %d×%d pixels", m, size.X, size.Y)
	if shown != size {
		text += fmt.Sprintf(", shown at %d×%d", shown.X, shown.Y)
	}
	return map[string]any{plainType: text, pngType: picture}
}

// encodePNG shrinks m until it is within maxSide and maxPNG.
func encodePNG(m image.Image) (encoded []byte, size image.Point) {
	whole := m.Bounds().Size()
	for scale := min(1, maxSide/float64(max(whole.X, whole.Y))); ; scale *= 0.7 {
		host.Poll()
		size = image.Pt(max(1, int(float64(whole.X)*scale)), max(1, int(float64(whole.Y)*scale)))
		pixels := image.NewRGBA(image.Rectangle{Max: size})
		draw.ApproxBiLinear.Scale(pixels, pixels.Rect, m, m.Bounds(), draw.Src, nil)
		var file bytes.Buffer
		_ = png.Encode(&file, pixels) // it fails only on an empty image or a failing writer
		if file.Len() <= maxPNG {
			return file.Bytes(), size
		}
		// The next try starts from these pixels, since a cell's own At is slow.
		m = pixels
	}
}
