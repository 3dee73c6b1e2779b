package array

import (
	"fmt"
	"reflect"
	"strings"
)

const (
	// wholeText is the size of the largest array that is written in full.
	wholeText = 1000
	// textEdge is how much of each end of an axis is written of a larger one.
	textEdge = 3
)

// Text writes a as fmt writes nested slices, each element by the format. It
// leaves out the middle of a large array.
func (a *Array) Text(format string) string {
	w := textWriter{format: format, data: reflect.ValueOf(a.Data), room: wholeText}
	size := 1
	for _, d := range a.Shape {
		size = Count([]int{size, max(d, 1)})
	}
	w.elide = size > wholeText
	w.write(a.Shape, 0)
	return w.String()
}

type textWriter struct {
	strings.Builder
	format string
	data   reflect.Value
	elide  bool
	room   int
}

func (w *textWriter) write(shape []int, at int) {
	if len(shape) == 0 {
		element := w.data.Index(at).Interface()
		if truth, isBool := element.(uint8); isBool {
			element = truth != 0
		}
		fmt.Fprintf(w, w.format, element)
		w.room--
		return
	}
	w.WriteByte('[')
	n := shape[0]
	for i := 0; i < n; i++ {
		if i > 0 {
			w.WriteByte(' ')
		}
		if w.elide && w.room <= 0 {
			w.WriteString("...")
			break
		}
		if w.elide && i == textEdge && n > 2*textEdge {
			w.WriteString("... ")
			i = n - textEdge
		}
		w.write(shape[1:], at*n+i)
	}
	w.WriteByte(']')
	w.room -= max(1-n, 0) // an empty list takes room too
}
