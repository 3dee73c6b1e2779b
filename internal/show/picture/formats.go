package picture

import (
	"bytes"
	"image"
	"image/png"
	"math"
	"strings"
	"sync"
	"time"
	"unicode"

	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Image draws p with so many pixels to one of the page's, or with fewer if they would outnumber a square of 2048.
func (p *Picture) Image(density float64) *image.RGBA {
	size := p.Size()
	density = min(density, maxSide/math.Sqrt(float64(size.X*size.Y)))
	dpi := max(1, int(density*float64(vg.Inch/Pixel)))
	raster := vgimg.NewWith(vgimg.UseWH(p.Width, p.Height), vgimg.UseDPI(dpi))
	p.replay(outlined{raster})
	return raster.Image().(*image.RGBA)
}

// PNG encodes m, scaled down until it takes at most limit bytes. It also returns the size that is left.
func PNG(m image.Image, limit int, effort png.CompressionLevel) ([]byte, image.Point) {
	encoder := png.Encoder{CompressionLevel: effort}
	for {
		var file bytes.Buffer
		_ = encoder.Encode(&file, m) // it fails only on an empty image or a failing writer
		if file.Len() <= limit {
			return file.Bytes(), m.Bounds().Size()
		}
		m = scaled(m, 0.7)
	}
}

// SVG writes p with its text as text, which the reader's own fonts draw.
func (p *Picture) SVG() string {
	vector := vgsvg.New(p.Width, p.Height)
	p.replay(vector)
	var svg strings.Builder
	_, _ = vector.WriteTo(&svg) // a Builder never fails
	// Liberation's fonts are seldom installed, and have the widths of these.
	return strings.NewReplacer(
		"font-family:Liberation Sans;", "font-family:Liberation Sans,Arial,Helvetica,sans-serif;",
		"font-family:Liberation Mono;", "font-family:Liberation Mono,Courier New,monospace;",
	).Replace(strings.Map(legalXML, svg.String()))
}

func legalXML(r rune) rune {
	if r < ' ' && !unicode.IsSpace(r) || r == '\v' || r == '\f' {
		return unicode.ReplacementChar
	}
	return r
}

// fixPDFDates makes one picture give the same bytes each time, so that a notebook that is run again does not change.
var fixPDFDates = sync.OnceFunc(func() {
	epoch := time.Unix(0, 0).UTC()
	fpdf.SetDefaultCreationDate(epoch)
	fpdf.SetDefaultModificationDate(epoch)
	fpdf.SetDefaultCatalogSort(true)
})

// PDF writes p with its text as outlines, since vgpdf's own text is limited to Western European letters.
func (p *Picture) PDF() ([]byte, error) {
	fixPDFDates()
	page := vgpdf.New(p.Width, p.Height)
	p.replay(outlined{pdfCanvas{page}})
	var file bytes.Buffer
	_, err := page.WriteTo(&file)
	return file.Bytes(), err
}

// An outlined canvas fills the shapes of letters, each from a font that has it.
type outlined struct{ vg.Canvas }

func (c outlined) FillString(face font.Face, at vg.Point, text string) {
	if path := outline(face, at, text); len(path) > 0 {
		c.Fill(path)
	}
}

// A pdfCanvas mends what vgpdf draws otherwise than the other canvases.
type pdfCanvas struct{ vg.Canvas }

func (c pdfCanvas) Fill(path vg.Path) { c.Canvas.Fill(withoutArcs(path)) }

func (c pdfCanvas) Stroke(path vg.Path) { c.Canvas.Stroke(withoutArcs(path)) }

// DrawImage turns the image over, since vgpdf's page is upside down.
func (c pdfCanvas) DrawImage(box vg.Rectangle, m image.Image) {
	c.Push()
	defer c.Pop()
	c.SetColor(nil) // an image is as transparent as the last colour
	c.Translate(vg.Point{X: box.Min.X, Y: box.Max.Y})
	c.Scale(1, -1)
	c.Canvas.DrawImage(vg.Rectangle{Max: box.Size()}, m)
}

// withoutArcs replaces each arc, which in vgpdf ends a path, by Bézier curves of at most a quarter turn.
func withoutArcs(path vg.Path) (curved vg.Path) {
	for _, part := range path {
		if part.Type != vg.ArcComp {
			curved = append(curved, part)
			continue
		}
		// at is the point at an angle, moved along the tangent by a share of the radius.
		at := func(angle, along float64) vg.Point {
			sin, cos := math.Sincos(angle)
			unit := vg.Point{X: vg.Length(cos - along*sin), Y: vg.Length(sin + along*cos)}
			return part.Pos.Add(unit.Scale(part.Radius))
		}
		if len(curved) == 0 {
			curved.Move(at(part.Start, 0))
		}
		curved.Line(at(part.Start, 0))
		const pieces = 4
		turn := part.Angle / pieces
		handle := 4.0 / 3 * math.Tan(turn/4)
		for i := range pieces {
			from := part.Start + float64(i)*turn
			curved.CubeTo(at(from, handle), at(from+turn, -handle), at(from+turn, 0))
		}
	}
	return curved
}
