package chart

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/show/picture"
)

// Lines that are longer than this in all, or more dots than these, are inked and not stroked.
const (
	longestStroke = 60_000
	mostDots      = 5_000
)

// An inking draws a tangle of lines as an image. Stroking takes time that grows with the
// crossings of a path, while this marks the pixels under its middle and then widens them once.
type inking struct {
	box           vg.Rectangle
	width, height int
	marked        []bool
}

// inkDensity is that of a plot's PNG, in pixels to a point.
const inkDensity = float64(2 / picture.Pixel)

func newInking(box vg.Rectangle) *inking {
	k := &inking{box: box}
	k.width = max(1, int(float64(box.Size().X)*inkDensity))
	k.height = max(1, int(float64(box.Size().Y)*inkDensity))
	k.marked = make([]bool, k.width*k.height)
	return k
}

// pixel takes a point in the box.
func (k *inking) pixel(at vg.Point) (x, y float64) {
	x = float64(at.X-k.box.Min.X) * inkDensity
	y = float64(k.box.Max.Y-at.Y) * inkDensity
	return min(max(x, 0), float64(k.width-1)), min(max(y, 0), float64(k.height-1))
}

func (k *inking) line(from, to vg.Point) {
	x, y := k.pixel(from)
	endX, endY := k.pixel(to)
	steps := int(max(math.Abs(endX-x), math.Abs(endY-y))) + 1
	dx := (endX - x) / float64(steps)
	dy := (endY - y) / float64(steps)
	for range steps {
		k.marked[int(y)*k.width+int(x)] = true
		x += dx
		y += dy
	}
}

// image lays a disc with a soft edge on each marked pixel.
func (k *inking) image(colour color.Color, radius vg.Length) image.Image {
	const levels = 16
	ink := color.NRGBAModel.Convert(colour).(color.NRGBA)
	var palette color.Palette
	for level := range levels {
		palette = append(palette, color.NRGBA{ink.R, ink.G, ink.B, uint8(int(ink.A) * level / (levels - 1))})
	}
	m := image.NewPaletted(image.Rect(0, 0, k.width, k.height), palette)
	reach := float64(radius) * inkDensity
	for dy := -int(reach + 1); dy <= int(reach+1); dy++ {
		for dx := -int(reach + 1); dx <= int(reach+1); dx++ {
			cover := min(1, reach+0.5-math.Hypot(float64(dx), float64(dy)))
			if cover > 0 {
				k.stamp(m, dx, dy, uint8(cover*(levels-1)))
			}
		}
	}
	return m
}

// stamp raises to a level each pixel that lies at an offset from a marked one.
func (k *inking) stamp(m *image.Paletted, dx, dy int, level uint8) {
	for y := max(0, dy); y < min(k.height, k.height+dy); y++ {
		marks := k.marked[(y-dy)*k.width:][:k.width]
		row := m.Pix[y*k.width:][:k.width]
		for x := max(0, dx); x < min(k.width, k.width+dx); x++ {
			if marks[x-dx] {
				row[x] = max(row[x], level)
			}
		}
	}
}

// ink draws lines that lie within the canvas. A line of one point is a dot.
func ink(c draw.Canvas, lines [][]vg.Point, colour color.Color, radius vg.Length) {
	k := newInking(c.Rectangle)
	for _, line := range lines {
		for i, at := range line {
			ir.Pace(i)
			k.line(at, line[min(i+1, len(line)-1)])
		}
	}
	picture.DrawLater(c, k.box, func() image.Image { return k.image(colour, radius) })
}

func lengthOf(lines [][]vg.Point) (length vg.Length) {
	for _, line := range lines {
		for i := 1; i < len(line); i++ {
			step := line[i].Sub(line[i-1])
			length += max(step.X, -step.X, step.Y, -step.Y)
		}
	}
	return length
}
