package render

import (
	"fmt"
	"html"
	"reflect"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/inspect/naming"
)

const (
	maxEntries = 30
	maxColumns = 12
	// maxCell is how many characters of a value a cell holds.
	maxCell = 120
)

// writesItself reports whether a type's author has chosen its text.
func writesItself(t reflect.Type) bool {
	return slices.ContainsFunc([]reflect.Type{reflect.TypeFor[fmt.Stringer](), reflect.TypeFor[error](), reflect.TypeFor[fmt.Formatter]()}, t.Implements)
}

func isRecord(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.NumField() > 0 && !isTensor(t) && !writesItself(t)
}

func isList(t reflect.Type) bool {
	return (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && t.Elem().Kind() != reflect.Uint8 && !writesItself(t)
}

// containerDraft returns the table of a slice, array, map or struct, and nothing for any other value.
func containerDraft(v reflect.Value) Draft {
	if v.Kind() == reflect.Pointer && !writesItself(v.Type()) {
		v = v.Elem()
	}
	name := naming.Clip(strings.ReplaceAll(v.Type().String(), "main.", ""), maxCell)
	if isList(v.Type()) {
		if floats, shape, ok := floatsOf(v); ok {
			return survey(floatArray(floats, shape...)).draft(fmt.Sprintf("%s, shape %v", name, shape))
		}
	}
	if markup := containerHTML(v, name); markup != "" {
		return Draft{markupOnly(markup)}
	}
	return nil
}

func containerHTML(v reflect.Value, name string) string {
	t := v.Type()
	switch {
	case isRecord(t):
		var rows [][]string
		for _, i := range shownIndices(t.NumField(), maxEntries) {
			if i == leftOut {
				rows = append(rows, []string{"⋮", ""})
			} else {
				rows = append(rows, []string{html.EscapeString(t.Field(i).Name), cell(field(v, i), true)})
			}
		}
		return quiet(name) + markupTable([]string{"field", "value"}, rows)
	case isList(t) && v.Len() > 0:
		if kind := t.Elem().Kind(); v.Len() <= maxColumns && kind >= reflect.Bool && kind <= reflect.Float32 {
			var indices, row []string
			for i := range v.Len() {
				indices, row = append(indices, fmt.Sprint(i)), append(row, cell(v.Index(i), false))
			}
			return quiet(fmt.Sprintf("%s, length %d", name, v.Len())) + markupTable(indices, [][]string{row})
		}
		var rows [][]string
		for _, i := range shownIndices(v.Len(), maxEntries) {
			if i == leftOut {
				rows = append(rows, []string{"⋮"})
			} else {
				rows = append(rows, append([]string{fmt.Sprint(i)}, cells(v.Index(i))...))
			}
		}
		return quiet(fmt.Sprintf("%s, length %d", name, v.Len())) + markupTable(append([]string{""}, headings(t.Elem())...), rows)
	case t.Kind() == reflect.Map && !writesItself(t) && v.Len() > 0:
		var rows [][]string
		for _, e := range leastEntries(v, maxEntries) {
			rows = append(rows, append([]string{cell(e.key, false)}, cells(e.value)...))
		}
		if v.Len() > maxEntries {
			rows = append(rows, []string{"⋮"})
		}
		return quiet(fmt.Sprintf("%s, length %d", name, v.Len())) + markupTable(append([]string{"key"}, headings(t.Elem())...), rows)
	}
	return ""
}

// floatsOf returns the numbers of a list of float64s, or of lists of one length.
func floatsOf(v reflect.Value) (floats []float64, shape []int, ok bool) {
	switch element := v.Type().Elem(); {
	case v.Len() == 0:
		return nil, nil, false
	case element == reflect.TypeFor[float64]() && v.Kind() == reflect.Slice:
		return v.Convert(reflect.TypeFor[[]float64]()).Interface().([]float64), []int{v.Len()}, true
	case element == reflect.TypeFor[float64]():
		floats = make([]float64, v.Len())
		reflect.Copy(reflect.ValueOf(floats), v)
		return floats, []int{v.Len()}, true
	case !isList(element) || element.Elem().Kind() != reflect.Float64:
		return nil, nil, false
	}
	const maxElements = 1 << 25 // rows may all be one slice
	for i := range v.Len() {
		row, _, ok := floatsOf(v.Index(i))
		if !ok || len(row) != v.Index(0).Len() || len(row)*v.Len() > maxElements {
			return nil, nil, false
		}
		floats = append(floats, row...)
	}
	return floats, []int{v.Len(), v.Index(0).Len()}, true
}

// field returns a field that can be read even if it is unexported.
func field(v reflect.Value, i int) reflect.Value {
	if !v.CanAddr() {
		addressable := reflect.New(v.Type()).Elem()
		addressable.Set(v)
		v = addressable
	}
	return reflect.NewAt(v.Type().Field(i).Type, v.Field(i).Addr().UnsafePointer()).Elem()
}

// headings returns the columns of a table of elements: their fields, if they have any.
func headings(t reflect.Type) (names []string) {
	if t.Kind() == reflect.Pointer && !writesItself(t) {
		t = t.Elem()
	}
	if !isRecord(t) || t.NumField() > maxColumns {
		return []string{"value"}
	}
	for f := range t.Fields() {
		names = append(names, f.Name)
	}
	return names
}

func cells(v reflect.Value) (markup []string) {
	record := reflect.Indirect(v)
	if !record.IsValid() || writesItself(v.Type()) || !isRecord(record.Type()) || record.NumField() > maxColumns {
		return []string{cell(v, false)}
	}
	for i := range record.NumField() {
		markup = append(markup, cell(field(record, i), false))
	}
	return markup
}

// cell writes a value as text, or with rich a tensor in full.
func cell(v reflect.Value, rich bool) string {
	if v.Kind() == reflect.Interface && !v.IsNil() {
		v = v.Elem()
	}
	if isTensor(v.Type()) && rich {
		if markup := tensorMarkup(v); markup != "" && len(markup) < maxOutput/maxEntries {
			return markup
		}
	}
	var text string
	if v.Kind() == reflect.String && v.Len() > 0 && !writesItself(v.Type()) {
		text = strings.ToValidUTF8(naming.Clip(v.String(), maxCell), "\uFFFD")
	} else {
		text = naming.Clip(Text(v.Interface()), maxCell)
	}
	return escape(text)
}
