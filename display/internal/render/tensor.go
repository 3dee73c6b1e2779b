package render

import (
	"fmt"
	"image/color"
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

// Past these sizes, an array is a heatmap with a table of its corners. Only so many slices are shown.
const (
	maxRows         = 60
	maxTableColumns = 20
	maxTableCells   = 800
	maxVector       = 200
	maxSlices       = 8
)

var handleType = reflect.TypeFor[ir.Handle]()

// isTensor also holds for a cell's type that is defined on tensor.Tensor.
func isTensor(t reflect.Type) bool { return t.Kind() == reflect.Struct && t.ConvertibleTo(handleType) }

// tensorView returns nothing for a scalar or an empty tensor, whose text says it all.
func tensorView(v reflect.Value) (t tensor.Tensor, _ *view, caption string) {
	t = tensor.Tensor(v.Convert(handleType).Interface().(ir.Handle))
	a := ir.Handle(t).Value().Peek()
	if a.Rank() == 0 || a.Size() == 0 {
		return t, nil, ""
	}
	return t, survey(a), fmt.Sprintf("%v, shape %v, on %v", a.DType, a.Shape, t.Device())
}

func tensorDraft(v reflect.Value) Draft {
	t, shown, caption := tensorView(v)
	if shown == nil {
		return nil
	}
	text := ""
	if _, ownText := v.Interface().(fmt.Stringer); !ownText || v.Type() == reflect.TypeOf(t) {
		text = alignedText(shown.Array, t.Device())
	}
	return withText(text, shown.draft(caption)...)
}

// tensorMarkup is a tensor inside a larger table, where it has no heatmap.
func tensorMarkup(v reflect.Value) string {
	_, shown, caption := tensorView(v)
	if shown == nil {
		return ""
	}
	return shown.markup(caption)
}

// isGonumMatrix leaves out a cell's own matrices, which print as their author says.
func isGonumMatrix(m mat.Matrix) bool {
	return reflect.Indirect(reflect.ValueOf(m)).Type().PkgPath() == reflect.TypeFor[mat.Dense]().PkgPath()
}

func matrixDraft(m mat.Matrix) Draft {
	const maxElements = 1 << 24 // a diagonal or banded matrix can be far larger than its memory
	rows, columns := m.Dims()
	if rows == 0 || columns == 0 {
		return withText(fmt.Sprintf("%T, empty", m), part{data: forms{}})
	}
	options := []mat.FormatOption{mat.Squeeze()}
	if rows > maxRows || columns > maxTableColumns {
		options = append(options, mat.Excerpt(3))
	}
	text := fmt.Sprint(mat.Formatted(m, options...))
	if rows*columns > maxElements {
		return withText(text, part{data: forms{}})
	}
	elements := floatArray(mat.DenseCopyOf(m).RawMatrix().Data, rows, columns)
	return withText(text, survey(elements).draft(fmt.Sprintf("%T, %d×%d", m, rows, columns))...)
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
	// nans and infinities hold the positions of the first few.
	nans, infinities []int
}

func survey(a *array.Array) *view {
	v := &view{Array: a, rows: 1, columns: a.Shape[a.Rank()-1], stats: chart.NoStats()}
	if a.Rank() > 1 {
		v.rows = a.Shape[a.Rank()-2]
	}
	v.slices = shownIndices(a.Size()/(v.rows*v.columns), maxSlices)
	switch data := a.Data.(type) {
	case []float64:
		scan(v, data)
	case []float32:
		scan(v, data)
	case []int64:
		scan(v, data)
	case []int32:
		scan(v, data)
	case []uint32:
		scan(v, data)
	case []uint8:
		scan(v, data)
	case []complex128:
		scan(v, magnitudes(data))
	case []complex64:
		scan(v, magnitudes(data))
	}
	return v
}

func (v view) draft(caption string) Draft {
	if v.mosaics == nil {
		return Draft{markupOnly(v.markup(caption))}
	}
	return Draft{markupOnly(v.markup(caption) + quiet(v.heatmapNote())), v.heatmap()}
}

// markup has a table for each slice that is shown, or for the first alone if there is a heatmap.
func (v view) markup(caption string) string {
	head := quiet(caption+v.facts()) + v.marks()
	if v.Rank() <= 2 {
		return head + v.table(0)
	}
	var tables []string
	for _, n := range v.slices {
		if n == leftOut {
			tables = append(tables, "…")
		} else if n == 0 || v.mosaics == nil {
			tables = append(tables, quiet(v.sliceName(n))+v.table(n))
		}
		if v.mosaics != nil {
			break
		}
	}
	return head + sideBySide(tables...)
}

func (v view) sliceName(n int) string {
	return strings.TrimSuffix(naming.Index(v.Shape[:v.Rank()-2], n), "]") + ", :, :]"
}

func (v view) fitsTables() bool {
	if v.Rank() == 1 {
		return v.columns <= maxVector
	}
	cells := v.rows * v.columns * min(len(v.slices), maxSlices)
	return v.rows <= maxRows && v.columns <= maxTableColumns && cells <= maxTableCells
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

// scan reads each element once, unless it must look for those that are not finite.
func scan[T chart.Real](v *view, data []T) {
	size, done := v.rows*v.columns, 0
	if !v.fitsTables() {
		v.mosaics = map[int]chart.Mosaic{}
		for _, n := range v.slices {
			if n != leftOut {
				chart.Scan(&v.stats, data[done:n*size])
				v.mosaics[n], done = chart.Pool(&v.stats, data[n*size:][:size], v.rows, v.columns, chart.Side(v.rows, len(v.slices))), (n+1)*size
			}
		}
	}
	chart.Scan(&v.stats, data[done:])
	v.nans = firstFew(data, v.stats.NaNs, func(x float64) bool { return math.IsNaN(x) })
	v.infinities = firstFew(data, v.stats.Infs, func(x float64) bool { return math.IsInf(x, 0) })
}

// firstFew returns the first positions of the elements of some kind, of which there are count.
func firstFew[T chart.Real](data []T, count int, isOfKind func(float64) bool) (positions []int) {
	const few = 5
	for i := 0; i < len(data) && len(positions) < min(count, few); i++ {
		if x := float64(data[i]); !(math.Abs(x) <= math.MaxFloat64) && isOfKind(x) {
			positions = append(positions, i)
		}
	}
	return positions
}

// facts gives the range of an array that is not all in view.
func (v view) facts() string {
	var low, high string
	for digits := 4; digits <= 17 && low == high; digits++ {
		low = naming.Number(v.stats.Low, digits)
		high = naming.Number(v.stats.High, digits)
		if v.stats.Low == v.stats.High {
			break
		}
	}
	switch {
	case v.mosaics == nil && v.Rank() <= 2 || v.DType == array.Bool || v.stats.Low > v.stats.High:
		return ""
	case v.DType.Kind() == array.Complex:
		return fmt.Sprintf("; magnitudes from %s to %s", low, high)
	}
	return fmt.Sprintf("; from %s to %s", low, high)
}

// marks says where the NaNs and infinities are.
func (v view) marks() string {
	mark := func(colour color.RGBA, name string, count int, positions []int) string {
		if count == 0 {
			return ""
		}
		var places []string
		for _, i := range positions {
			places = append(places, naming.Index(v.Shape, i))
		}
		if count > len(positions) {
			places = append(places, "…")
		}
		return swatch(hex(colour), fmt.Sprintf("%d %s, at %s", count, name, strings.Join(places, ", ")))
	}
	return mark(chart.NaNColour, "NaN", v.stats.NaNs, v.nans) + mark(chart.InfColour, "Inf", v.stats.Infs, v.infinities)
}
