package piece

import (
	"math"

	"github.com/nabla-go/nabla/internal/calculus/flat"
	"github.com/nabla-go/nabla/internal/program/ir"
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
	// PassesZeros lets samples straddle the place where a divisor changes sign. A pole there shows from afar.
	// Otherwise it is 0/0, as in the rates of Hodgkin and Huxley, and close beside that there is only rounding.
	PassesZeros bool

	f *flat.Func
	// f gives above, below, the arguments of steep functions, and from divisors on what is divided by.
	margins, divisors   int
	values, least, most []float64
	lo, hi              []float64
	curve               Curve
	// misses counts for each margin how often its bounds have let it be negative where it was not.
	misses          []int
	patience, depth int
	ignored         []bool
}

// Watch returns the watch of a piece whose first input is the only moving one, or nil if there is nothing to watch.
func (s Split) Watch() *Watch {
	b := ir.Extend(s.Smooth)
	var outputs []ir.Value
	for _, r := range s.Smooth.Outputs[len(s.Smooth.Outputs)-3:] {
		outputs = append(outputs, b.Value(r))
	}
	exponents, divisors := powersIn(b)
	if s.Margins+s.Steep+exponents.Size()+divisors.Size() == 0 {
		return nil
	}
	f := flat.CompileToEnclose(b.Finish(append(outputs, exponents, divisors)).Unchecked(), 1)
	size, n := f.Results(), len(f.In[0])
	return &Watch{
		f: f, margins: s.Margins, divisors: size - divisors.Size(),
		values: make([]float64, size), least: make([]float64, size), most: make([]float64, size),
		lo: make([]float64, n), hi: make([]float64, n),
		misses: make([]int, s.Margins), patience: min(max(20000/(f.Cost()+1), 3), 64), ignored: make([]bool, s.Margins),
	}
}

// Fix sets the other inputs of the piece.
func (w *Watch) Fix(inputs ...[]float64) {
	w.f.Fix(inputs...)
	clear(w.ignored)
}

// Ignore has the search pass over the margins that are negative at a point of a curve, until the next Fix.
func (w *Watch) Ignore(curve Curve, s float64) {
	w.curve = curve
	w.visit(s)
	for i := range w.ignored {
		w.ignored[i] = w.ignored[i] || w.values[i] < w.values[w.margins+i]
	}
}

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
	if w.ignored[i] {
		return 1, 0
	}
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
