package chart

import (
	"image"
	"image/color"
	"math"

	"github.com/nabla-go/nabla/internal/parallel"
)

// Stats describe numbers. Low and High are of the finite ones.
type Stats struct {
	Low, High  float64
	NaNs, Infs int
}

// NoStats describes no numbers.
func NoStats() Stats { return Stats{Low: math.Inf(1), High: math.Inf(-1)} }

// A Real is an element that can be drawn.
type Real interface {
	float64 | float32 | int64 | int32 | uint32 | uint8
}

// Scan adds some numbers to s.
func Scan[T Real](s *Stats, data []T) { scanBlock(s, data, len(data), len(data)) }

// scanBlock adds to s the runs of a width that start a step apart, and returns their sum.
func scanBlock[T Real](s *Stats, data []T, width, step int) (sum float64) {
	low, high := s.Low, s.High
	for start := 0; start < len(data); start += step {
		run := 0.0
		for _, element := range data[start : start+width] {
			x := float64(element)
			if run += x; x >= low && x <= high {
				continue
			}
			switch {
			case math.IsNaN(x):
				s.NaNs++
			case math.IsInf(x, 0):
				s.Infs++
			default:
				low, high = min(low, x), max(high, x)
			}
		}
		sum += run
	}
	s.Low, s.High = low, high
	return sum
}

// A Mosaic is a matrix in cells. A cell is the mean of a block of elements, or
// NaN if one of those is, or else infinite if one is.
type Mosaic struct {
	Cells                   []float64
	Rows, Columns           int
	BlockRows, BlockColumns int
}

// Pool makes a mosaic of at most so many cells a side, in one pass that also adds the elements to s.
func Pool[T Real](s *Stats, data []T, rows, columns, side int) Mosaic {
	m := Mosaic{BlockRows: (rows + side - 1) / side, BlockColumns: (columns + side - 1) / side}
	m.Rows, m.Columns = (rows+m.BlockRows-1)/m.BlockRows, (columns+m.BlockColumns-1)/m.BlockColumns
	m.Cells = make([]float64, m.Rows*m.Columns)
	bands := make([]Stats, m.Rows)
	parallel.Do(m.Rows, parallel.Workers(rows*columns), func(tasks *parallel.Tasks) {
		for tasks.Next() {
			i := tasks.Index
			band := data[i*m.BlockRows*columns : min((i+1)*m.BlockRows, rows)*columns]
			bands[i] = poolBand(m.Cells[i*m.Columns:][:m.Columns], band, columns, m.BlockColumns)
		}
	})
	for _, b := range bands {
		*s = Stats{min(s.Low, b.Low), max(s.High, b.High), s.NaNs + b.NaNs, s.Infs + b.Infs}
	}
	return m
}

// poolBand fills one row of cells from some rows of elements, and describes those.
func poolBand[T Real](cells []float64, band []T, columns, width int) Stats {
	s := NoStats()
	for j := range cells {
		block, width := band[j*width:], min(width, columns-j*width)
		nans, infs, count := s.NaNs, s.Infs, float64(len(band)/columns*width)
		cells[j] = scanBlock(&s, block, width, columns) / count
		switch {
		case s.NaNs > nans:
		case s.Infs > infs:
			cells[j] = math.Inf(1)
		case !(math.Abs(cells[j]) <= math.MaxFloat64): // only the sum overflowed
			cells[j] = 0
			for start := 0; start < len(block); start += columns {
				for _, x := range block[start : start+width] {
					cells[j] += float64(x) / count
				}
			}
		}
	}
	return s
}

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
func (s Scale) Bar() image.Image {
	bar := image.NewPaletted(image.Rect(0, 0, 1, shades), s.palette)
	for i := range bar.Pix {
		if bar.Pix[i] = uint8(shades - 1 - i); s.Low == s.High {
			bar.Pix[i] = shades / 2
		}
	}
	return bar
}

// Image draws each cell so many pixels wide and high. A mark is never too small to see.
func (m Mosaic) Image(s Scale, width, height int) image.Image {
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
