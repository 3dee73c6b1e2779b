package chart

import (
	"image"
	"image/color"
	"math"
	"slices"
	"strconv"

	letters "golang.org/x/image/font"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
)

// A Stack is matrices of one shape, to be drawn side by side on one scale.
type Stack struct {
	Mosaics []Mosaic
	// Titles has one for each mosaic, or none.
	Titles []string
	// Rows and Columns count elements. A vector has 0 rows.
	Rows, Columns int
}

// Density is how many pixels of a Stack's image go to one of the page's. Its other lengths are in the page's.
const Density = 2

const (
	tilesToARow = 4
	textHeight  = 16
	tileGap     = 10
	barWidth    = 12
)

// Side is how many cells a mosaic of a stack should have along a side, at most.
func Side(rows, matrices int) int {
	switch {
	case rows == 1:
		return 600
	case matrices > 1:
		return 80
	}
	return 200
}

// cellSize keeps cells square, unless the picture would then be a sliver.
func (s Stack) cellSize() (width, height int) {
	const largest, thinnest = 20, 48
	m := s.Mosaics[0]
	longest := 2 * Side(2, len(s.Mosaics))
	if m.Rows == 1 && len(s.Mosaics) == 1 {
		longest = Side(1, 1)
	}
	cell := min(largest, max(1, longest/max(m.Rows, m.Columns)))
	return max(cell, thinnest/m.Columns), max(cell, thinnest/m.Rows)
}

// Image draws each mosaic with its first and last indices, and a colour bar. It sets pixels
// itself, since a plot would take many times as long as reading ten million elements does.
func (s Stack) Image() *image.Paletted {
	scale := ScaleOf(s.Mosaics...)
	cellWidth, cellHeight := s.cellSize()
	tile := image.Pt(s.Mosaics[0].Columns*cellWidth, s.Mosaics[0].Rows*cellHeight)
	b := newBoard(scale.palette)
	lastRow := strconv.Itoa(s.Rows - 1)
	inset := image.Pt(b.width(lastRow)+tileGap, textHeight/2)
	if len(s.Titles) > 0 {
		inset.Y += textHeight
	}
	pitch := tile.Add(inset).Add(image.Pt(tileGap, textHeight+2))
	pitch.X = max(pitch.X, inset.X+b.width(s.Titles...))
	across := min(len(s.Mosaics), tilesToARow, max(1, 800/pitch.X))
	down := (len(s.Mosaics) + across - 1) / across

	bar := image.Rect(0, 0, barWidth, tile.Y).Add(image.Pt(across*pitch.X+4, inset.Y))
	labels := scale.ends()
	b.resize(image.Pt(bar.Max.X+b.width(labels...)+tileGap, down*pitch.Y))
	for i, m := range s.Mosaics {
		corner := image.Pt(i%across*pitch.X, i/across*pitch.Y).Add(inset)
		box := image.Rectangle{Min: corner, Max: corner.Add(tile)}
		b.paste(box, m.Image(scale, cellWidth, cellHeight))
		b.write(box.Min.X, box.Max.Y+textHeight-3, 0, "0")
		b.write(box.Max.X, box.Max.Y+textHeight-3, 1, strconv.Itoa(s.Columns-1))
		if s.Rows > 0 {
			b.write(box.Min.X-4, box.Min.Y+9, 1, "0")
			b.write(box.Min.X-4, box.Max.Y, 1, lastRow)
		}
		if len(s.Titles) > 0 {
			b.write(box.Min.X, box.Min.Y-6, 0, s.Titles[i])
		}
	}
	b.paste(bar, scale.Bar())
	for i, text := range labels {
		b.write(bar.Max.X+4, bar.Min.Y+9+i*(bar.Dy()-9)/2, 0, text)
	}
	return b.Paletted
}

// ends writes the top, the middle and the foot of a scale, to as many digits as tell them well apart.
func (s Scale) ends() []string {
	if s.Low == s.High {
		return []string{"", label(s.Low, 6), ""}
	}
	marks := []float64{s.High, s.Low/2 + s.High/2, s.Low}
	// The ratio of the size to the range says how many leading digits the numbers share.
	shared := math.Log10(max(-s.Low, s.High) / 2 / max(s.High/2-s.Low/2, math.SmallestNonzeroFloat64))
	digits := min(3+int(math.Ceil(max(shared, 0))), 17)
	if size := max(-s.Low, s.High); size >= 1000 && size < 1e6 {
		digits = max(digits, int(math.Log10(size))+1)
	}
	var labels []string
	for _, x := range marks {
		labels = append(labels, label(x, digits))
	}
	if labels[1] == labels[0] || labels[1] == labels[2] {
		labels[1] = "" // no float lies between the ends
	}
	return labels
}

// A board is an image with the colours of a scale, and after them greys from white to black.
type board struct {
	*image.Paletted
	white uint8
	face  letters.Face
}

const greys = 16

func newBoard(colours color.Palette) *board {
	palette := slices.Clone(colours)
	for i := range greys {
		palette = append(palette, color.Gray{Y: uint8(255 - 200*i/(greys-1))})
	}
	sans := font.DefaultCache.Lookup(font.Font{Typeface: "Liberation", Variant: "Sans"}, 12)
	return &board{Paletted: &image.Paletted{Palette: palette}, white: uint8(len(colours)), face: sans.FontFace(72 * Density)}
}

func (b *board) resize(size image.Point) {
	b.Paletted = image.NewPaletted(image.Rectangle{Max: size.Mul(Density)}, b.Palette)
	b.fill(b.Rect, b.white)
}

// fill takes a box in the image's own pixels.
func (b *board) fill(box image.Rectangle, shade uint8) {
	row := slices.Repeat([]uint8{shade}, box.Dx())
	for y := box.Min.Y; y < box.Max.Y; y++ {
		copy(b.Pix[b.PixOffset(box.Min.X, y):], row)
	}
}

// paste stretches a picture in the scale's colours over a box, and outlines it.
func (b *board) paste(box image.Rectangle, m *image.Paletted) {
	box = image.Rectangle{Min: box.Min.Mul(Density), Max: box.Max.Mul(Density)}
	b.fill(box.Inset(-1), b.white+greys/2)
	columns := make([]int, box.Dx())
	for x := range columns {
		columns[x] = x * m.Rect.Dx() / box.Dx()
	}
	for y := range box.Dy() {
		from := m.Pix[y*m.Rect.Dy()/box.Dy()*m.Stride:]
		to := b.Pix[b.PixOffset(box.Min.X, box.Min.Y+y):]
		for x, column := range columns {
			to[x] = from[column]
		}
	}
}

// width is that of the widest text.
func (b *board) width(texts ...string) (widest int) {
	for _, text := range texts {
		widest = max(widest, letters.MeasureString(b.face, text).Ceil()/Density+1)
	}
	return widest
}

// write starts text at x if align is 0, and ends it there if align is 1.
func (b *board) write(x, baseline, align int, text string) {
	dot := fixed.P((x-align*b.width(text))*Density, baseline*Density)
	pixels, _ := letters.BoundString(b.face, text)
	pixels = pixels.Add(dot)
	cover := image.NewAlpha(image.Rect(pixels.Min.X.Floor(), pixels.Min.Y.Floor(), pixels.Max.X.Ceil(), pixels.Max.Y.Ceil()))
	(&letters.Drawer{Dst: cover, Src: image.Opaque, Face: b.face, Dot: dot}).DrawString(text)
	for i, alpha := range cover.Pix {
		if alpha > 0 {
			b.SetColorIndex(cover.Rect.Min.X+i%cover.Stride, cover.Rect.Min.Y+i/cover.Stride, b.white+alpha/(256/greys))
		}
	}
}
