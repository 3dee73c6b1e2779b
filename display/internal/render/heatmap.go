package render

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"maps"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/show/chart"
)

// mosaicSide is how many cells a heatmap has along a side, at most.
func (v view) mosaicSide() int {
	switch {
	case v.rows == 1:
		return 600
	case len(v.slices) > 1:
		return 100
	}
	return 200
}

func hex(c color.RGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

func pngImage(m image.Image, description string, width, height int) string {
	var file bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, m) // it fails only on an empty image or a failing writer
	return imageTag(pngType, file.Bytes(), description, fmt.Sprintf("display:block;margin:0;max-width:none;width:%dpx;height:%dpx;outline:1px solid %s", width, height, grey))
}

// ends writes labels at the ends and in the middle of a row or column, in the page's own font.
func ends(style string, labels ...string) string {
	markup := fmt.Sprintf(`<div style="display:flex;justify-content:space-between;font-size:11px;line-height:12px;color:%s;%s">`, grey, style)
	for _, label := range labels {
		markup += "<span>" + label + "</span>"
	}
	return markup + "</div>"
}

// heatmaps returns the function that draws a slice, on one scale for all.
func (v view) heatmaps() func(slice int) string {
	scale := chart.ScaleOf(slices.Collect(maps.Values(v.mosaics))...)
	m := v.mosaics[0]
	// Cells are square, unless the picture would then be a sliver.
	longest := 2 * min(v.mosaicSide(), 200)
	if v.rows == 1 {
		longest = v.mosaicSide()
	}
	cell := min(20, max(1, longest/max(m.Rows, m.Columns)))
	cellWidth, cellHeight := max(cell, 48/m.Columns), max(cell, 48/m.Rows)
	width, height := m.Columns*cellWidth, m.Rows*cellHeight
	column := fmt.Sprintf("flex-direction:column;height:%dpx;margin-left:5px;margin-right:5px", height)
	bar := `<div style="margin-left:14px">` + pngImage(scale.Bar(), "colour bar", 12, height) + "</div>" +
		ends(column, naming.Number(scale.High, 3), naming.Number(scale.Low/2+scale.High/2, 3), naming.Number(scale.Low, 3))
	left, note := "", ""
	if v.Rank() > 1 {
		left = ends(column+";text-align:right", "0", fmt.Sprint(v.rows-1))
	}
	switch {
	case m.BlockRows > 1 || m.BlockColumns > 1 && v.rows > 1:
		note = fmt.Sprintf("A cell is the mean of %d×%d elements.", m.BlockRows, m.BlockColumns)
	case m.BlockColumns > 1:
		note = fmt.Sprintf("A cell is the mean of %d elements.", m.BlockColumns)
	}
	if v.DType == array.Bool {
		note += " True is 1."
	}
	return func(n int) string {
		return `<div style="display:flex;margin-top:2px;padding-top:2px;padding-left:1px;overflow-x:auto">` + left + "<div>" +
			pngImage(v.mosaics[n].Image(scale, cellWidth, cellHeight), "heatmap of a tensor", width, height) +
			ends("margin-top:4px;margin-bottom:3px", "0", fmt.Sprint(v.columns-1)) + "</div>" + bar + "</div>" + quiet(note) +
			folded(false, "numbers", v.table(n))
	}
}
