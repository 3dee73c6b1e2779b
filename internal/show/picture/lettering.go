package picture

import (
	"fmt"
	"strings"
	"sync"
	"unicode"

	"codeberg.org/go-fonts/dejavu/dejavusans"
	hinting "golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// symbols has the mathematical signs that gonum's fonts lack.
var symbols = sync.OnceValue(func() *sfnt.Font {
	parsed, err := sfnt.Parse(dejavusans.TTF)
	if err != nil {
		panic(err) // the font is part of the program
	}
	return parsed
})

// A glyph is the shape of a character. Its font is nil if there is none.
type glyph struct {
	character rune
	font      *sfnt.Font
	index     sfnt.GlyphIndex
}

// unit is the size at which shapes are read from a font. It is large enough that no rounding shows.
const unit fixed.Int26_6 = 2048

func glyphsOf(face font.Face, line string) (glyphs []glyph) {
	var scratch sfnt.Buffer
	for _, r := range line {
		if unicode.IsSpace(r) {
			r = ' '
		}
		g := glyph{character: r, font: face.Face}
		g.index, _ = g.font.GlyphIndex(&scratch, r) // it is 0 after an error too
		if g.index == 0 {
			g.font = symbols()
			g.index, _ = g.font.GlyphIndex(&scratch, r)
		}
		if g.index == 0 {
			g.font = nil
		}
		glyphs = append(glyphs, g)
	}
	return glyphs
}

func (g glyph) advance(scratch *sfnt.Buffer, size vg.Length) vg.Length {
	if g.font == nil {
		return size // as wide as an East Asian letter, which it most often is
	}
	width, _ := g.font.GlyphAdvance(scratch, g.index, unit, hinting.HintingNone) // the index is the font's own
	return size * vg.Length(width) / vg.Length(unit)
}

// Width is how wide a line of text is drawn.
func Width(face font.Face, line string) (width vg.Length) {
	var scratch sfnt.Buffer
	for _, g := range glyphsOf(face, line) {
		width += g.advance(&scratch, face.Font.Size)
	}
	return width
}

// outline returns the shapes of a line of text whose baseline starts at a point.
func outline(face font.Face, at vg.Point, line string) (path vg.Path) {
	var scratch sfnt.Buffer
	for _, g := range glyphsOf(face, line) {
		if g.font == nil {
			path = append(path, codeBox(face, at, g.character)...)
		} else {
			path = append(path, g.outline(&scratch, at, face.Font.Size)...)
		}
		at.X += g.advance(&scratch, face.Font.Size)
	}
	return path
}

func (g glyph) outline(scratch *sfnt.Buffer, origin vg.Point, size vg.Length) (path vg.Path) {
	segments, _ := g.font.LoadGlyph(scratch, g.index, unit, nil) // only a coloured glyph has none
	place := func(p fixed.Point26_6) vg.Point {
		return origin.Add(vg.Point{X: vg.Length(p.X), Y: vg.Length(-p.Y)}.Scale(size / vg.Length(unit)))
	}
	for _, s := range segments {
		switch s.Op {
		case sfnt.SegmentOpMoveTo:
			path.Move(place(s.Args[0]))
		case sfnt.SegmentOpLineTo:
			path.Line(place(s.Args[0]))
		case sfnt.SegmentOpQuadTo:
			// PDF has only cubic curves.
			start := path[len(path)-1].Pos
			pull := place(s.Args[0]).Scale(2.0 / 3)
			end := place(s.Args[1])
			path.CubeTo(start.Scale(1.0/3).Add(pull), end.Scale(1.0/3).Add(pull), end)
		case sfnt.SegmentOpCubeTo:
			path.CubeTo(place(s.Args[0]), place(s.Args[1]), place(s.Args[2]))
		}
	}
	return path
}

// codeBox stands for a character that no font has: it is a square that holds the character's number.
func codeBox(face font.Face, at vg.Point, r rune) (path vg.Path) {
	size := face.Font.Size
	corner := func(x, y vg.Length) vg.Point { return at.Add(vg.Point{X: x * size, Y: y * size}) }
	// The inner square runs the other way round, which makes it a hole.
	for _, square := range [][4]vg.Point{
		{corner(0.03, -0.14), corner(0.97, -0.14), corner(0.97, 0.8), corner(0.03, 0.8)},
		{corner(0.07, -0.1), corner(0.07, 0.76), corner(0.93, 0.76), corner(0.93, -0.1)},
	} {
		path.Move(square[0])
		path.Line(square[1])
		path.Line(square[2])
		path.Line(square[3])
		path.Close()
	}
	digits := fmt.Sprintf("%04X", r)
	small := font.Face{Font: font.Font{Size: 0.4 * size}, Face: symbols()}
	for row, half := range []string{digits[len(digits)/2:], digits[:len(digits)/2]} {
		start := corner(0.5, 0.36*vg.Length(row))
		start.X -= Width(small, half) / 2
		path = append(path, outline(small, start, half)...)
	}
	return path
}

// Lettering is gonum's plain text, but measured as a Picture draws it.
type Lettering struct{ text.Plain }

// NewLettering returns the handler for gonum's own fonts.
func NewLettering() Lettering { return Lettering{text.Plain{Fonts: font.DefaultCache}} }

// Box returns the width of a line, and its reach above and below the baseline.
func (l Lettering) Box(line string, f font.Font) (width, height, depth vg.Length) {
	face := l.Fonts.Lookup(f, f.Size)
	extents := face.Extents()
	return Width(face, line), extents.Ascent, extents.Descent
}

// Draw aligns each line by its true width.
func (l Lettering) Draw(c vg.Canvas, words string, style text.Style, at vg.Point) {
	l.Plain.Draw(aligned{c, vg.Length(style.XAlign)}, strings.TrimRight(words, "\n"), style, at)
}

// An aligned canvas undoes the error of placing text by one font's widths alone.
type aligned struct {
	vg.Canvas
	share vg.Length
}

func (c aligned) FillString(face font.Face, at vg.Point, line string) {
	at.X += c.share * (Width(face, line) - face.Width(line))
	c.Canvas.FillString(face, at, line)
}
