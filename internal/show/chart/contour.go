package chart

import (
	"image"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/nabla-go/nabla/internal/base/host"
)

// A surface is sampled at the corners of so many cells, and has about so many levels.
const (
	cellsAcross, cellsUp = 120, 80
	levelCount           = 12
)

// bandColours are pale, so that lines and arrows stand out on them.
var bandColours = []color.RGBA{{140, 165, 220, 255}, {155, 205, 220, 255}, {195, 232, 200, 255}, {255, 250, 205, 255}}

// A surface is a function's heights over a box, with the levels to draw.
type surface struct {
	backdrop
	heights [cellsUp + 1][cellsAcross + 1]float64
	levels  []float64
}

func between(a, b, t float64) float64 { return a*(1-t) + b*t }

func (s *surface) place(i, j float64) plotter.XY {
	return plotter.XY{X: between(s.left, s.right, j/cellsAcross), Y: between(s.bottom, s.top, i/cellsUp)}
}

// Contour fills c with the level lines of f over a box. Where f is not finite, it is left blank.
func (c *Chart) Contour(f func(x, y float64) float64, left, right, bottom, top float64) {
	s := &surface{backdrop: backdrop{nil, left, right, bottom, top}}
	var sorted []float64
	for i := range s.heights {
		for j := range s.heights[i] {
			host.Poll()
			at := s.place(float64(i), float64(j))
			if s.heights[i][j] = f(at.X, at.Y); finite(s.heights[i][j]) {
				sorted = append(sorted, s.heights[i][j])
			} else {
				s.heights[i][j] = math.NaN()
			}
		}
	}
	slices.Sort(sorted)
	s.levels = levelsOf(sorted)
	bands := len(s.levels) + 1
	bar := image.NewPaletted(image.Rect(0, 0, 1, bands), nil)
	var ticks []plot.Tick
	for i := range bands {
		bar.Palette, bar.Pix[i] = append(bar.Palette, blend(bandColours, float64(i)/float64(max(bands-1, 1)))), uint8(bands-1-i)
		if i > 0 {
			ticks = append(ticks, plot.Tick{Value: float64(i) / float64(bands), Label: label(s.levels[i-1], 8)})
		}
	}
	s.picture = s.bands(append(slices.Clone(bar.Palette), color.White))
	c.setBackdrop(s.backdrop, &colourBar{bar, ticks})
	c.Add(s)
}

// levelsOf returns evenly spaced levels, unless most of the area would then be in
// one band, as around a valley or a pole. Then the bands share the area.
func levelsOf(sorted []float64) (levels []float64) {
	n := len(sorted)
	if n == 0 || sorted[0] == sorted[n-1] {
		return sorted[:min(n, 1)]
	}
	step := roundStep((sorted[n-1] - sorted[0]) / (levelCount + 2))
	if min(sorted[n*4/10]-sorted[0], sorted[n-1]-sorted[n*6/10], sorted[n*8/10]-sorted[n*2/10]) > step || sorted[n*8/10] == sorted[n/10] {
		for _, tick := range multiples(sorted[0], sorted[n-1], step) {
			if tick.Value > sorted[0] && tick.Value < sorted[n-1] {
				levels = append(levels, tick.Value)
			}
		}
		return levels
	}
	for digits := 2; digits < 16 && len(levels) < levelCount-2; digits++ {
		levels = nil
		for k := 1.0; k <= levelCount; k++ {
			// The bands narrow toward both ends, where the minima and maxima are.
			share := (1 - math.Cos(math.Pi*k/(levelCount+1))) / 2
			level, _ := strconv.ParseFloat(strconv.FormatFloat(sorted[int(share*float64(n))], 'g', digits, 64), 64)
			levels = slices.Compact(append(levels, level))
		}
	}
	return levels
}

func (s *surface) bands(palette color.Palette) image.Image {
	const fine = 6 // pixels to a cell
	picture := image.NewPaletted(image.Rect(0, 0, cellsAcross*fine, cellsUp*fine), palette)
	for at := range picture.Pix {
		x, y := at%picture.Stride, cellsUp*fine-1-at/picture.Stride
		i, j, u, v := y/fine, x/fine, (float64(x%fine)+0.5)/fine, (float64(y%fine)+0.5)/fine
		height := between(between(s.heights[i][j], s.heights[i][j+1], u), between(s.heights[i+1][j], s.heights[i+1][j+1], u), v)
		band, _ := slices.BinarySearch(s.levels, height)
		if math.IsNaN(height) {
			band = len(palette) - 1
		}
		picture.Pix[at] = uint8(band)
	}
	return picture
}

// Plot draws the level lines, by marching squares.
func (s *surface) Plot(c draw.Canvas, p *plot.Plot) {
	c.SetLineStyle(draw.LineStyle{Color: color.NRGBA{40, 50, 80, 120}, Width: 0.5})
	for _, level := range s.levels {
		var path vg.Path
		for cell := range cellsUp * cellsAcross {
			ends := s.crossings(cell/cellsAcross, cell%cellsAcross, level)
			for ; len(ends) >= 2; ends = ends[2:] {
				if a, b := onCanvas(c, p, ends[0]), onCanvas(c, p, ends[1]); c.Contains(a) && c.Contains(b) {
					path.Move(a)
					path.Line(b)
				}
			}
		}
		if len(path) > 0 {
			c.Stroke(path)
		}
	}
}

func onCanvas(c draw.Canvas, p *plot.Plot, at plotter.XY) vg.Point {
	return vg.Point{X: c.X(p.X.Norm(at.X)), Y: c.Y(p.Y.Norm(at.Y))}
}

// crossings returns where a level crosses the sides of a cell.
func (s *surface) crossings(i, j int, level float64) (ends []plotter.XY) {
	corners := [5][2]int{{i, j}, {i, j + 1}, {i + 1, j + 1}, {i + 1, j}, {i, j}}
	for k, from := range corners[:4] {
		to := corners[k+1]
		a, b := s.heights[from[0]][from[1]], s.heights[to[0]][to[1]]
		if math.IsNaN(a) {
			return nil
		}
		if t := (level - a) / (b - a); a > level != (b > level) {
			ends = append(ends, s.place(between(float64(from[0]), float64(to[0]), t), between(float64(from[1]), float64(to[1]), t)))
		}
	}
	return ends
}
