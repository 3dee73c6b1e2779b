package solver

import (
	"math"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/method/linear"
)

// Error control bounds what each step adds. Where a derivative is the small difference of large terms, that is not
// enough. Such a derivative is taken of ever finer solutions, until two agree.

// A doubt is why the derivatives of an answer may have fewer digits than the answer itself.
type doubt struct {
	cause string
	// finer solves again with shorter steps, and reports whether none can be shorter still.
	finer func() (a answer, finest bool)
	// Two derivatives should agree within aim. Those of the finest solution must agree within limit.
	aim, limit float64
}

// confirmed returns a derivative, of the given order, on which two solutions agree. w is nil in forward mode.
func (r *result) confirmed(s *solution, order int, x, w []float64) []float64 {
	derivative := r.derivative(s, x, w)
	for {
		a := s.answers[r.index]
		if a.doubt == nil {
			return derivative
		}
		d := a.doubt(order, r.traced)
		if d == nil {
			return derivative
		}
		if s.finer == nil {
			finer, finest := d.finer()
			s.finer = &solution{x: s.x, answers: []answer{finer}, finest: finest}
		}
		s = s.finer
		coarse := derivative
		derivative = r.derivative(s, x, w)
		switch gap := disagreement(coarse, derivative, r.naturalSizes(a.numbers, x, w)); {
		case gap <= d.aim, s.finest && gap <= d.limit:
			return derivative
		case s.finest:
			panic(fault.New("%s: rounding leaves too few digits of the derivative of order %d, since %s: "+
				"with the finest steps it still changes by %.0e", r.op, order, d.cause, gap).
				Advise("Take differences of the result, which is itself accurate, " +
					"or ask for fewer digits with solve.Tolerance."))
		}
	}
}

// disagreement returns the largest relative difference. An element counts as at least its natural size.
func disagreement(a, b, natural []float64) (gap float64) {
	for i := range a {
		if a[i] != b[i] && !(math.IsNaN(a[i]) && math.IsNaN(b[i])) {
			gap = max(gap, math.Abs(a[i]-b[i])/(math.Abs(b[i])+natural[i]))
		}
	}
	return gap
}

// orders returns that of each block of the result, and of its argument.
func (r *result) orders() (orders []int) {
	if r.of == nil {
		return []int{0}
	}
	for k := range r.order + 1 {
		for _, inner := range r.of.orders() {
			orders = append(orders, k+inner)
		}
	}
	return orders
}

// naturalSizes returns how large each element of a derivative would be, if the values changed
// by the same fraction as the inputs. One that is truly 0 has only rounding, far below that.
func (r *result) naturalSizes(values, x, w []float64) (sizes []float64) {
	orders := r.orders()
	inputs := make([]float64, len(x)/len(orders))
	for j := range inputs {
		if inputs[j] = math.Abs(x[j]); inputs[j] == 0 {
			inputs[j] = 1
		}
	}
	fraction := 0.0
	for i, change := range x {
		if order := orders[i/len(inputs)]; order > 0 {
			fraction = max(fraction, math.Pow(math.Abs(change)/inputs[i%len(inputs)], 1/float64(order)))
		}
	}
	// A value that is 0, or only rounding, is measured by the others.
	least := 1e-7 * linear.Largest(values)
	for _, order := range orders {
		for _, y := range values {
			sizes = append(sizes, (math.Abs(y)+least)*math.Pow(fraction, float64(order)))
		}
	}
	if w == nil {
		return sizes
	}
	weighted := 0.0
	for i, weight := range w {
		weighted += math.Abs(weight) * sizes[i]
	}
	sizes = nil
	for _, order := range orders {
		for _, input := range inputs {
			sizes = append(sizes, weighted/(input*max(math.Pow(fraction, float64(order)), 1e-300)))
		}
	}
	return sizes
}
