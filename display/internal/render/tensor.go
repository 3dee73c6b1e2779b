package render

import (
	"fmt"
	"math"
	"math/cmplx"
	"reflect"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/show/chart"
	"github.com/nabla-go/nabla/tensor"
)

// A matrix with more rows or columns than these is a heatmap, and only so many slices are shown.
const (
	maxRows    = 20
	maxColumns = 12
	maxSlices  = 8
)

var handleType = reflect.TypeFor[ir.Handle]()

// isTensor also holds for a cell's type that is defined on tensor.Tensor.
func isTensor(t reflect.Type) bool { return t.Kind() == reflect.Struct && t.ConvertibleTo(handleType) }

// tensorForms gives no table for a scalar or an empty tensor, whose text says it all.
func tensorForms(v reflect.Value) map[string]any {
	t := tensor.Tensor(v.Convert(handleType).Interface().(ir.Handle))
	a, data := ir.Handle(t).Value().Peek(), map[string]any{}
	if a.Rank() == 0 || a.Size() == 0 {
		return data
	}
	data[htmlType] = arrayHTML(a, fmt.Sprintf("%v, shape %v, on %v", a.DType, a.Shape, t.Device()))
	if _, ownText := v.Interface().(fmt.Stringer); !ownText || v.Type() == reflect.TypeOf(t) {
		data[plainType] = cut(alignedText(a, t.Device()))
	}
	return data
}

// isGonumMatrix leaves out a cell's own matrices, which print as their author says.
func isGonumMatrix(m mat.Matrix) bool {
	return reflect.Indirect(reflect.ValueOf(m)).Type().PkgPath() == reflect.TypeFor[mat.Dense]().PkgPath()
}

func matrixForms(m mat.Matrix) map[string]any {
	const maxElements = 1 << 24 // a diagonal or banded matrix can be far larger than its memory
	rows, columns := m.Dims()
	if rows == 0 || columns == 0 {
		return map[string]any{plainType: fmt.Sprintf("%T, empty", m)}
	}
	options := []mat.FormatOption{mat.Squeeze()}
	if rows > maxRows || columns > maxColumns {
		options = append(options, mat.Excerpt(3))
	}
	data := map[string]any{plainType: cut(fmt.Sprint(mat.Formatted(m, options...)))}
	if rows*columns <= maxElements {
		data[htmlType] = arrayHTML(floatArray(mat.DenseCopyOf(m).RawMatrix().Data, rows, columns), fmt.Sprintf("%T, %d×%d", m, rows, columns))
	}
	return data
}

// floatArray returns the numbers of floats that may be traced.
func floatArray(floats []float64, shape ...int) *array.Array {
	if trace.Live() {
		floats = append([]float64(nil), floats...)
		for i, x := range floats {
			floats[i] = trace.Number(x)
		}
	}
	return &array.Array{Type: array.Type{Shape: shape}, Data: floats}
}

// A view is an array as a stack of matrices, with what one pass over it found.
type view struct {
	*array.Array
	rows, columns int
	slices        []int
	stats         chart.Stats
	mosaics       map[int]chart.Mosaic // by slice, if they are too large for tables
}

func arrayHTML(a *array.Array, caption string) string {
	v := view{Array: a, rows: 1, columns: a.Shape[a.Rank()-1], stats: chart.NoStats()}
	if a.Rank() > 1 {
		v.rows = a.Shape[a.Rank()-2]
	}
	v.slices = shownIndices(a.Size()/(v.rows*v.columns), maxSlices)
	switch data := a.Data.(type) {
	case []float64:
		survey(&v, data)
	case []float32:
		survey(&v, data)
	case []int64:
		survey(&v, data)
	case []int32:
		survey(&v, data)
	case []uint32:
		survey(&v, data)
	case []uint8:
		survey(&v, data)
	case []complex128:
		survey(&v, magnitudes(data))
	case []complex64:
		survey(&v, magnitudes(data))
	}
	slice := v.table
	if v.mosaics != nil {
		slice = v.heatmaps()
	}
	markup := quiet(caption+v.facts()) + v.marks()
	if a.Rank() <= 2 {
		return markup + slice(0)
	}
	for _, n := range v.slices {
		if n == leftOut {
			markup += "<div>⋮</div>\n"
		} else {
			markup += folded(n == 0, strings.TrimSuffix(naming.Index(a.Shape[:a.Rank()-2], n), "]")+", :, :]", slice(n))
		}
	}
	return markup
}

func magnitudes[T complex128 | complex64](data []T) []float64 {
	array.Reserve(len(data), 8)
	sizes := make([]float64, len(data))
	for i, element := range data {
		z := complex128(element)
		if sizes[i] = math.Sqrt(real(z)*real(z) + imag(z)*imag(z)); sizes[i] > 1e150 || sizes[i] < 1e-150 {
			sizes[i] = cmplx.Abs(z)
		}
	}
	return sizes
}

// survey reads each element once.
func survey[T chart.Real](v *view, data []T) {
	size, done := v.rows*v.columns, 0
	if v.rows > maxRows || v.columns > maxColumns && (v.rows > 1 || v.columns > maxRows) {
		v.mosaics = map[int]chart.Mosaic{}
		for _, n := range v.slices {
			if n != leftOut {
				chart.Scan(&v.stats, data[done:n*size])
				v.mosaics[n], done = chart.Pool(&v.stats, data[n*size:][:size], v.rows, v.columns, v.mosaicSide()), (n+1)*size
			}
		}
	}
	chart.Scan(&v.stats, data[done:])
}

// facts gives the range of an array that is not all in view.
func (v view) facts() string {
	low, high := naming.Number(v.stats.Low, 4), naming.Number(v.stats.High, 4)
	switch {
	case v.mosaics == nil && v.Rank() <= 2 || v.DType == array.Bool || v.stats.Low > v.stats.High:
		return ""
	case v.DType.Kind() == array.Complex:
		return fmt.Sprintf("; magnitudes from %s to %s", low, high)
	}
	return fmt.Sprintf("; from %s to %s", low, high)
}

func (v view) marks() string {
	markup := ""
	if v.stats.NaNs > 0 {
		markup += swatch(hex(chart.NaNColour), fmt.Sprint(v.stats.NaNs, " NaN"))
	}
	if v.stats.Infs > 0 {
		markup += swatch(hex(chart.InfColour), fmt.Sprint(v.stats.Infs, " Inf"))
	}
	if markup == "" {
		return ""
	}
	return `<div style="margin-bottom:4px">` + markup + "</div>"
}
