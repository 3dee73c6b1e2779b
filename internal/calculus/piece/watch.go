package piece

import (
	"math"

	"github.com/nabla-go/nabla/internal/calculus/flat"
)

// A Curve is the way that a solver takes through the first input of a function.
type Curve interface {
	// At writes the point at s.
	At(s float64, dst []float64)
	// Between writes bounds on the points from s = a to b, where a < b.
	Between(a, b float64, lo, hi []float64)
}

// A Watch looks along a curve for what a method that samples a function would pass over:
// a switch, however brief, and a smooth pulse, however narrow. It bounds the margins over
// whole stretches of the curve, by interval arithmetic. One goroutine uses it.
type Watch struct {
	f       *flat.Func
	margins int
	// These have the elements of above, of below, and then the arguments of steep functions.
	values, least, most []float64
	lo, hi              []float64
	curve               Curve
	undecided           []int // for each margin, how often bounds have not settled its sign
}

// Watch returns the watch of a piece whose first input is the only moving one, or nil if there is nothing to watch.
func (s Split) Watch() *Watch {
	if s.Margins == 0 && s.Steep == 0 {
		return nil
	}
	p := *s.Smooth
	p.Outputs = p.Outputs[len(p.Outputs)-3:]
	f := flat.CompileToEnclose(p.Unchecked(), 1)
	size, n := f.Results(), len(f.In[0])
	return &Watch{
		f: f, margins: s.Margins, undecided: make([]int, s.Margins),
		values: make([]float64, size), least: make([]float64, size), most: make([]float64, size),
		lo: make([]float64, n), hi: make([]float64, n),
	}
}

// Fix sets the other inputs of the piece.
func (w *Watch) Fix(inputs ...[]float64) { w.f.Fix(inputs...) }

// Margins returns the margins at a point, and how far rounding may have moved each.
func (w *Watch) Margins(point []float64) (margins, doubts []float64) {
	copy(w.f.In[0], point)
	w.f.Run(w.values)
	margins, doubts = make([]float64, w.margins), make([]float64, w.margins)
	for i := range margins {
		margins[i], doubts[i] = w.margin(i)
	}
	return margins, doubts
}

func (w *Watch) margin(i int) (margin, doubt float64) {
	above, below := w.values[i], w.values[w.margins+i]
	return above - below, min(0x1p-51*(math.Abs(above)+math.Abs(below)), math.MaxFloat64)
}

func (w *Watch) visit(s float64) {
	w.curve.At(s, w.f.In[0])
	w.f.Run(w.values)
}

func (w *Watch) enclose(a, b float64) {
	w.curve.Between(a, b, w.lo, w.hi)
	w.f.Enclose(w.lo, w.hi, w.least, w.most)
}

// A steep function is flat, or simply exponential, where its argument is further than
// steepZone from 0. Within that, samples follow it if the argument moves by steepStride.
const steepZone, steepStride = 50, 12

// Steep reports whether there is any steep function that Resolves can look at.
func (w *Watch) Steep() bool { return len(w.values) > 2*w.margins && w.f.Encloses() }

// Resolves reports whether samples from a to b would show every steep function.
func (w *Watch) Resolves(curve Curve, a, b float64) bool {
	if !w.Steep() {
		return true
	}
	w.curve = curve
	w.enclose(a, b)
	var samples [3][]float64
	for i := 2 * w.margins; i < len(w.values); i++ {
		if !(w.most[i]-w.least[i] > steepStride && w.least[i] < steepZone && w.most[i] > -steepZone) {
			continue
		}
		// The bounds may be loose, and samples that all lie in the zone say so.
		for k := 0; k < len(samples) && samples[2] == nil; k++ {
			w.visit(a + (b-a)*float64(k)/2)
			samples[k] = append(samples[k], w.values...)
		}
		least, most := min(samples[0][i], samples[1][i], samples[2][i]), max(samples[0][i], samples[1][i], samples[2][i])
		if most-least > steepStride || least > steepZone || most < -steepZone {
			return false
		}
	}
	return true
}
