package render

import (
	"fmt"
	"image/color"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/show/chart"
)

func hex(c color.RGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

// heatmap draws the slices that are shown, on one scale.
func (v view) heatmap() part {
	stack := chart.Stack{Columns: v.columns}
	if v.Rank() > 1 {
		stack.Rows = v.rows
	}
	for _, n := range v.slices {
		if n == leftOut {
			continue
		}
		stack.Mosaics = append(stack.Mosaics, v.mosaics[n])
		if v.Rank() > 2 {
			stack.Titles = append(stack.Titles, v.sliceName(n))
		}
	}
	return part{data: forms{plainType: "(heatmap of a tensor)"}, pixels: stack.Image(), density: chart.Density}
}

// heatmapNote says what a cell of the heatmap stands for, if that is not plain.
func (v view) heatmapNote() string {
	note := ""
	switch m := v.mosaics[0]; {
	case m.BlockRows > 1 || m.BlockColumns > 1 && v.rows > 1:
		note = fmt.Sprintf("A cell of the heatmap is the mean of %d×%d elements.", m.BlockRows, m.BlockColumns)
	case m.BlockColumns > 1:
		note = fmt.Sprintf("A cell of the heatmap is the mean of %d elements.", m.BlockColumns)
	}
	if v.DType == array.Bool {
		note += " True is 1."
	}
	return note
}
