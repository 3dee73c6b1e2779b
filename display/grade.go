package display

import (
	"fmt"
	"html"
	"math"
	"math/cmplx"
	"slices"

	"github.com/nabla-go/nabla/tensor"
)

// Grade shows whether the answer to an exercise is right, and if not, where it
// is furthest off. Both got and want are numbers, slices of them, or tensors.
// The tolerance is relative to the largest element of want, or absolute if all
// are zero. An answer that is all NaN counts as not yet given. No verdict fails
// the cell.
//
//	func slope(x float64) float64 { return math.NaN() } // the reader's to write
//	display.Grade(slope(2), Grad(f)(2), 1e-12)
func Grade(got, want any, tolerance float64) {
	Show(grade(tensor.Of(got), tensor.Of(want), tolerance))
}

type verdict struct{ word, reason, colour string }

func (v verdict) String() string { return v.word + " " + v.reason }

// HTML uses inline styles, which an untrusted notebook keeps.
func (v verdict) HTML() string {
	return fmt.Sprintf(`<div style="border-left:4px solid %s;padding:4px 10px;background-color:rgba(128,128,128,0.1)"><b>%s</b> %s</div>`,
		v.colour, v.word, html.EscapeString(v.reason))
}

func notYet(format string, args ...any) verdict {
	return verdict{"Not yet.", fmt.Sprintf(format, args...), "#e69f00"}
}

func grade(got, want tensor.Tensor, tolerance float64) verdict {
	given, wanted := got.Complex128s(), want.Complex128s()
	if len(given) > 0 && !slices.ContainsFunc(given, func(z complex128) bool { return !cmplx.IsNaN(z) }) {
		return verdict{"Your turn.", "The answer is still NaN. Change the code, and run this cell again.", "#0072b2"}
	}
	if !slices.Equal(got.Shape(), want.Shape()) {
		return notYet("Your answer has shape %v, and should have %v.", got.Shape(), want.Shape())
	}
	at, miss := furthest(given, wanted)
	if miss <= tolerance*scaleOf(wanted) {
		return verdict{"Correct.", "Well done.", "#009e73"}
	}
	if at < 0 {
		return notYet("No answer can meet a tolerance of %g.", tolerance)
	}
	subject := "Your answer"
	if want.Rank() > 0 {
		subject = fmt.Sprintf("Element %v of your answer", indexOf(at, want.Shape()))
	}
	mine, right := distinguish(given[at], wanted[at])
	return notYet("%s is %s, and should be %s.", subject, mine, right)
}

// furthest returns the position of the largest difference, or -1 if there is none. A NaN is infinitely far off.
func furthest(given, wanted []complex128) (at int, miss float64) {
	at = -1
	for i, z := range given {
		distance := cmplx.Abs(z - wanted[i])
		if math.IsNaN(distance) {
			distance = math.Inf(1)
		}
		if z != wanted[i] && distance > miss {
			at, miss = i, distance
		}
	}
	return at, miss
}

// scaleOf is the largest finite magnitude, or 1 if that is 0.
func scaleOf(values []complex128) (scale float64) {
	for _, z := range values {
		if size := cmplx.Abs(z); size > scale && !math.IsInf(size, 1) {
			scale = size
		}
	}
	if scale == 0 {
		return 1
	}
	return scale
}

func indexOf(position int, shape []int) []int {
	index := make([]int, len(shape))
	for axis, length := range slices.Backward(shape) {
		index[axis], position = position%length, position/length
	}
	return index
}

// distinguish writes two numbers to six digits, or to as many as tell them apart.
func distinguish(a, b complex128) (x, y string) {
	for digits := 6; x == y && digits <= 17; digits++ {
		x, y = toDigits(a, digits), toDigits(b, digits)
	}
	return x, y
}

func toDigits(z complex128, digits int) string {
	if imag(z) == 0 {
		return fmt.Sprintf("%.*g", digits, real(z))
	}
	return fmt.Sprintf("%.*g", digits, z)
}
