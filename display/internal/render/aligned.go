package render

import (
	"fmt"
	"strings"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/tensor"
)

// These are NumPy's, but for the digits.
const (
	wholeArray = 1000
	edgeItems  = 3
	lineWidth  = 75
	textDigits = 10
)

// An aligner writes an array with its decimal points in columns.
type aligner struct {
	strings.Builder
	*array.Array
	limit         int // of the items of an axis
	before, after int // the widths on both sides of the point
	column        int
}

// alignedText adds a line for what the numbers do not tell.
func alignedText(a *array.Array, device tensor.Device) string {
	w := &aligner{Array: a, limit: wholeArray}
	if a.Size() > wholeArray {
		w.limit = 2 * edgeItems
	}
	for range 2 { // the first pass finds the widths
		w.Reset()
		w.column = 0
		w.write(0, 0)
	}
	text := trimLines(w.String())
	if narrow := a.DType.Bytes() < 8 && a.DType != array.Bool || a.DType == array.Complex64; a.Size() > wholeArray || narrow || device != (tensor.Device{}) {
		text += fmt.Sprintf("\n%v, shape %v, on %v", a.DType, a.Shape, device)
	}
	return text
}

func trimLines(text string) string {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return strings.Join(lines, "\n")
}

func (w *aligner) put(text string) {
	w.WriteString(text)
	if w.column += len(text); strings.Contains(text, "\n") {
		w.column = len(text) - 1 - strings.LastIndexByte(text, '\n')
	}
}

func (w *aligner) cell(at int) string {
	text := rounded(element(w.Array, at), textDigits)
	point := len(text)
	if i := strings.IndexAny(text, ".e"); i >= 0 && w.DType.Kind() == array.Real {
		point = i
	}
	w.before, w.after = max(w.before, point), max(w.after, len(text)-point)
	return strings.Repeat(" ", w.before-point) + text + strings.Repeat(" ", w.after-len(text)+point)
}

func (w *aligner) write(axis, at int) {
	w.put("[")
	inner, indent := w.Rank()-1-axis, strings.Repeat(" ", axis+1)
	for k, i := range shownIndices(w.Shape[axis], w.limit) {
		if w.Len() > 2*maxText {
			break
		}
		text := "..."
		if i != leftOut && inner == 0 {
			text = w.cell(at*w.Shape[axis] + i)
		}
		switch {
		case k == 0:
		case inner > 0 || w.column+1+len(text) >= lineWidth:
			w.put(strings.Repeat("\n", min(max(inner, 1), 2)) + indent)
		default:
			w.put(" ")
		}
		switch {
		case i != leftOut && inner > 0:
			w.write(axis+1, at*w.Shape[axis]+i)
		case w.Rank() == 1 && w.Size()*(len(text)+1) < lineWidth:
			w.put(strings.TrimSpace(text)) // one line has no columns to keep
		default:
			w.put(text)
		}
	}
	w.put("]")
}
