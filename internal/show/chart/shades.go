package chart

import (
	"image"
	"image/color"
	"math"
)

// The marks, which no scale has.
var (
	NaNColour = color.RGBA{0xff, 0x00, 0xd0, 0xff}
	InfColour = color.RGBA{0x00, 0xf0, 0xf0, 0xff}
)

var (
	sequential = []color.RGBA{{68, 1, 84, 255}, {59, 82, 139, 255}, {33, 145, 140, 255}, {94, 201, 98, 255}, {253, 231, 37, 255}}
	diverging  = []color.RGBA{{20, 70, 150, 255}, {110, 165, 210, 255}, {247, 247, 247, 255}, {235, 140, 100, 255}, {165, 20, 35, 255}}
)

func blend(stops []color.RGBA, t float64) color.RGBA {
	i := min(int(t*float64(len(stops)-1)), len(stops)-2)
	t = t*float64(len(stops)-1) - float64(i)
	mix := func(a, b uint8) uint8 { return uint8(float64(a)*(1-t) + float64(b)*t + 0.5) }
	return color.RGBA{mix(stops[i].R, stops[i+1].R), mix(stops[i].G, stops[i+1].G), mix(stops[i].B, stops[i+1].B), 255}
}

// A Scale gives numbers colours.
type Scale struct {
	Low, High float64
	palette   color.Palette
}

const shades = 127

// ScaleOf fits a scale to mosaics. If they have much of both signs, 0 is white.
func ScaleOf(mosaics ...Mosaic) Scale {
	stats, stops := NoStats(), sequential
	for _, m := range mosaics {
		Scan(&stats, m.Cells)
	}
	s := Scale{Low: stats.Low, High: stats.High}
	if size := max(-s.Low, s.High); !(s.Low <= s.High) {
		s.Low, s.High = 0, 0
	} else if min(-s.Low, s.High) > size/20 {
		s.Low, s.High, stops = -size, size, diverging
	}
	for i := range shades {
		s.palette = append(s.palette, blend(stops, float64(i)/(shades-1)))
	}
	s.palette = append(s.palette, NaNColour, InfColour)
	return s
}

func (s Scale) shade(x float64) uint8 {
	switch {
	case math.IsNaN(x):
		return shades
	case math.IsInf(x, 0):
		return shades + 1
	case s.Low/2 == s.High/2:
		return shades / 2
	}
	return uint8(min(max((x/2-s.Low/2)/(s.High/2-s.Low/2), 0), 1)*(shades-1) + 0.5)
}

// Bar draws the scale, with High at the top.
func (s Scale) Bar() *image.Paletted {
	bar := image.NewPaletted(image.Rect(0, 0, 1, shades), s.palette)
	for i := range bar.Pix {
		if bar.Pix[i] = uint8(shades - 1 - i); s.Low == s.High {
			bar.Pix[i] = shades / 2
		}
	}
	return bar
}

// Image draws each cell so many pixels wide and high. A mark is never too small to see.
func (m Mosaic) Image(s Scale, width, height int) *image.Paletted {
	picture := image.NewPaletted(image.Rect(0, 0, m.Columns*width, m.Rows*height), s.palette)
	paint := func(i, reachX, reachY int) {
		shade, x, y := s.shade(m.Cells[i]), i%m.Columns*width, i/m.Columns*height
		box := image.Rect(x-reachX, y-reachY, x+width+reachX, y+height+reachY).Intersect(picture.Rect)
		for y := box.Min.Y; y < box.Max.Y; y++ {
			for x := box.Min.X; x < box.Max.X; x++ {
				picture.Pix[y*picture.Stride+x] = shade
			}
		}
	}
	for i := range m.Cells {
		paint(i, 0, 0)
	}
	for i, x := range m.Cells {
		if !(math.Abs(x) <= math.MaxFloat64) {
			paint(i, max(0, 6-width)/2, max(0, 6-height)/2)
		}
	}
	return picture
}
