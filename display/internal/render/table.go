package render

import (
	"fmt"
	"math"
	"math/cmplx"
	"reflect"
	"strconv"
	"strings"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/show/chart"
)

// leftOut is the index that stands for the middle of an axis.
const leftOut = -1

// shownDigits is how many significant digits a table shows. Its tooltips have all.
const shownDigits = 6

func element(a *array.Array, i int) any {
	if truths, ok := a.Data.([]uint8); ok {
		return truths[i] != 0
	}
	return reflect.ValueOf(a.Data).Index(i).Interface()
}

// cornerSize is how many rows and columns the table above a heatmap has.
const cornerSize = 10

// table writes a slice, or above a heatmap its corners.
func (v view) table(slice int) string {
	if v.Rank() == 1 && v.mosaics == nil && v.columns > maxColumns {
		return v.wrappedVector()
	}
	rows := shownIndices(v.rows, maxRows)
	columns := shownIndices(v.columns, maxTableColumns)
	if v.mosaics != nil {
		rows = shownIndices(v.rows, cornerSize)
		columns = shownIndices(v.columns, cornerSize)
	}
	var b strings.Builder
	b.WriteString(tableTag + headerRow)
	if v.Rank() > 1 {
		b.WriteString("<td></td>")
	}
	for _, j := range columns {
		writeIndex(&b, j, "…")
	}
	b.WriteString("</tr>\n")
	for _, i := range rows {
		b.WriteString(plainRow)
		if v.Rank() > 1 {
			writeIndex(&b, i, "⋮")
		}
		for _, j := range columns {
			switch {
			case i == leftOut:
				b.WriteString("<td>⋮</td>")
			case j == leftOut:
				b.WriteString("<td>…</td>")
			default:
				v.writeNumber(&b, element(v.Array, (slice*v.rows+i)*v.columns+j))
			}
		}
		b.WriteString("</tr>\n")
	}
	return b.String() + tableEnd
}

const plainRow = `<tr style="background-color:transparent">`

// wrappedVector writes ten elements to a row, after the index of the first.
func (v view) wrappedVector() string {
	const width = 10
	var b strings.Builder
	b.WriteString(tableTag + headerRow + "<td></td>")
	for j := range width {
		writeLabel(&b, fmt.Sprintf("+%d", j))
	}
	b.WriteString("</tr>\n")
	for start := 0; start < v.columns; start += width {
		b.WriteString(plainRow)
		writeLabel(&b, strconv.Itoa(start))
		for i := start; i < min(start+width, v.columns); i++ {
			v.writeNumber(&b, element(v.Array, i))
		}
		b.WriteString("</tr>\n")
	}
	return b.String() + tableEnd
}

func writeIndex(b *strings.Builder, index int, ellipsis string) {
	if index == leftOut {
		writeLabel(b, ellipsis)
	} else {
		writeLabel(b, strconv.Itoa(index))
	}
}

// writeLabel uses italics, by which an index differs from an element on a page without styles.
func writeLabel(b *strings.Builder, text string) {
	fmt.Fprintf(b, `<td style="color:%s"><i>%s</i></td>`, grey, text)
}

func (v view) writeNumber(b *strings.Builder, x any) {
	short, exact, title := rounded(x, shownDigits), strings.Trim(fmt.Sprint(x), "()"), ""
	if short != exact {
		title = ` title="` + exact + `"`
	}
	fmt.Fprintf(b, `<td style="white-space:nowrap;max-width:none;%s"%s>%s</td>`, v.shade(x), title, short)
}

// shade tints a cell red or blue by its sign and size. The tint is translucent, and so suits either theme.
func (v view) shade(x any) string {
	var size float64
	switch n := reflect.ValueOf(x); {
	case n.CanComplex():
		size = cmplx.Abs(n.Complex())
	case n.Kind() != reflect.Bool:
		size = n.Convert(reflect.TypeFor[float64]()).Float()
	case n.Bool():
		size = 1
	}
	const mark = "font-weight:bold;color:#000000;background-color:"
	colour := "230,97,50"
	switch {
	case math.IsNaN(size):
		return mark + hex(chart.NaNColour)
	case math.IsInf(size, 0):
		return mark + hex(chart.InfColour)
	case size == 0:
		return "color:" + grey
	case size < 0:
		colour = "50,130,230"
	}
	return fmt.Sprintf("background-color:rgba(%s,%.2f)", colour, 0.5*math.Abs(size)/max(-v.stats.Low, v.stats.High))
}

// rounded keeps every digit of a whole number that a float holds exactly.
func rounded(x any, digits int) string {
	switch v := reflect.ValueOf(x); {
	case v.CanFloat() && v.Float() == math.Trunc(v.Float()) && math.Abs(v.Float()) < 1e15:
		return strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits())
	case v.CanFloat() || v.CanComplex():
		long, short := fmt.Sprint(x), fmt.Sprintf("%.*g", digits, x)
		if len(long) <= len(short) {
			short = long // a float32 has no more digits than these
		}
		return strings.Trim(short, "()")
	}
	return fmt.Sprint(x)
}

// shownIndices returns 0 to count-1, or if those are more than limit, both ends.
func shownIndices(count, limit int) []int {
	var indices []int
	for i := 0; i < count; i++ {
		if count > limit && i == limit/2 {
			indices, i = append(indices, leftOut), count-limit/2
		}
		indices = append(indices, i)
	}
	return indices
}
