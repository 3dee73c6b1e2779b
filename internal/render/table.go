package render

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/ir"
	"github.com/nabla-go/nabla/internal/trace"
)

// Past these counts, a table leaves out its middle.
const (
	maxRows    = 20
	maxColumns = 12
	maxSlices  = 8
	// leftOut is the index that stands for the middle.
	leftOut = -1
)

// shownDigits is how many significant digits a table shows. Its tooltips have all.
const shownDigits = 6

var handleType = reflect.TypeFor[ir.Handle]()

// isTensor also holds for a cell's type that is defined on tensor.Tensor.
func isTensor(t reflect.Type) bool { return t.Kind() == reflect.Struct && t.ConvertibleTo(handleType) }

func numbersOf(tensor reflect.Value) *array.Array {
	return tensor.Convert(handleType).Interface().(ir.Handle).Value().Peek()
}

// tensorForms gives no table for a scalar or an empty tensor, whose text says it all.
func tensorForms(a *array.Array) map[string]any {
	if a.Rank() == 0 || a.Size() == 0 {
		return map[string]any{}
	}
	var b strings.Builder
	writeCaption(&b, a.String())
	rows, columns := 1, a.Shape[a.Rank()-1]
	if a.Rank() > 1 {
		rows = a.Shape[a.Rank()-2]
	}
	slice := func(n int) grid {
		return grid{rows, columns, a.Rank() > 1, func(i, j int) any { return element(a, (n*rows+i)*columns+j) }}
	}
	if a.Rank() <= 2 {
		slice(0).writeHTML(&b)
		return map[string]any{htmlType: b.String()}
	}
	leading := a.Shape[:a.Rank()-2]
	for _, n := range shownIndices(array.Count(leading), maxSlices) {
		switch n {
		case leftOut:
			b.WriteString("<div>⋮</div>\n")
			continue
		case 0:
			b.WriteString("<details open>")
		default:
			b.WriteString("<details>")
		}
		fmt.Fprintf(&b, "<summary>[%s:, :]</summary>\n", position(n, leading))
		slice(n).writeHTML(&b)
		b.WriteString("</details>\n")
	}
	return map[string]any{htmlType: b.String()}
}

// position gives the n-th index of a shape, as "1, 0, ".
func position(n int, shape []int) string {
	text := ""
	for axis := len(shape) - 1; axis >= 0; axis-- {
		text, n = fmt.Sprintf("%d, %s", n%shape[axis], text), n/shape[axis]
	}
	return text
}

func element(a *array.Array, i int) any {
	if truths, ok := a.Data.([]uint8); ok {
		return truths[i] != 0
	}
	return reflect.ValueOf(a.Data).Index(i).Interface()
}

// isGonumMatrix leaves out a cell's own matrices, which print as their author says.
func isGonumMatrix(m mat.Matrix) bool {
	return reflect.Indirect(reflect.ValueOf(m)).Type().PkgPath() == reflect.TypeFor[mat.Dense]().PkgPath()
}

func matrixForms(m mat.Matrix) map[string]any {
	rows, columns := m.Dims()
	if rows == 0 || columns == 0 {
		return map[string]any{plainType: fmt.Sprintf("%T, empty", m)}
	}
	var b strings.Builder
	writeCaption(&b, fmt.Sprintf("%T, %d×%d", m, rows, columns))
	grid{rows, columns, true, func(i, j int) any { return trace.Number(m.At(i, j)) }}.writeHTML(&b)
	options := []mat.FormatOption{mat.Squeeze()}
	if rows > maxRows || columns > maxColumns {
		options = append(options, mat.Excerpt(3))
	}
	return map[string]any{htmlType: b.String(), plainType: cut(fmt.Sprint(mat.Formatted(m, options...)))}
}

func writeCaption(b *strings.Builder, text string) {
	fmt.Fprintf(b, `<div style="font-family:monospace;color:#808080">%s</div>`+"\n", text)
}

// A grid is a matrix of numbers, or one row of them.
type grid struct {
	rows, columns int
	numberRows    bool
	at            func(i, j int) any
}

func (g grid) writeHTML(b *strings.Builder) {
	columns := shownIndices(g.columns, maxColumns)
	b.WriteString(`<table style="margin-left:0;font-family:monospace"><thead><tr>`)
	if g.numberRows {
		b.WriteString("<th></th>")
	}
	for _, j := range columns {
		writeIndex(b, j, "…")
	}
	b.WriteString("</tr></thead><tbody>\n")
	for _, i := range shownIndices(g.rows, maxRows) {
		b.WriteString("<tr>")
		if g.numberRows {
			writeIndex(b, i, "⋮")
		}
		for _, j := range columns {
			switch {
			case i == leftOut:
				b.WriteString("<td>⋮</td>")
			case j == leftOut:
				b.WriteString("<td>…</td>")
			default:
				writeNumber(b, g.at(i, j))
			}
		}
		b.WriteString("</tr>\n")
	}
	b.WriteString("</tbody></table>\n")
}

func writeIndex(b *strings.Builder, index int, ellipsis string) {
	text := ellipsis
	if index != leftOut {
		text = strconv.Itoa(index)
	}
	fmt.Fprintf(b, `<th style="font-weight:normal;color:#808080">%s</th>`, text)
}

func writeNumber(b *strings.Builder, x any) {
	if short, exact := rounded(x), strings.Trim(fmt.Sprint(x), "()"); short != exact {
		fmt.Fprintf(b, `<td title="%s">%s</td>`, exact, short)
	} else {
		fmt.Fprintf(b, "<td>%s</td>", exact)
	}
}

// rounded keeps every digit of a whole number that a float holds exactly.
func rounded(x any) string {
	switch v := reflect.ValueOf(x); {
	case v.CanFloat() && v.Float() == math.Trunc(v.Float()) && math.Abs(v.Float()) < 1e15:
		return strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits())
	case v.CanFloat() || v.CanComplex():
		return strings.Trim(fmt.Sprintf("%.*g", shownDigits, x), "()")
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
