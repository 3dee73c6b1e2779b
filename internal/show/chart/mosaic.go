package chart

import (
	"math"

	"github.com/nabla-go/nabla/internal/base/parallel"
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
