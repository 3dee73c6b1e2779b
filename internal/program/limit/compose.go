package limit

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A function is an operation in one of its operands, with the others fixed.
type function struct {
	op       ir.Op
	operands []float64
	moving   int
}

func unary(op ir.Op) function { return function{op: op, operands: []float64{0}} }

func raisedTo(power float64) function { return function{op: ir.OpPow, operands: []float64{0, power}} }

// program gives the function and its derivative.
func (f function) program() *ir.Program {
	b := ir.NewBuilder()
	u := ir.Use{Instr: ir.Instr{Op: f.op}}
	for _, x := range f.operands {
		u.X = append(u.X, ir.Float(x))
	}
	u.X[f.moving] = b.Input(ir.Type{})
	u.Y = u.With(u.X...)
	tangents := slices.Repeat([]ir.Value{ir.Absent}, len(u.X))
	tangents[f.moving] = ir.Float(1)
	return b.Finish([]ir.Value{u.Y, ir.Plus(u.Tangent(tangents), ir.Float(0))})
}

// of returns the coefficients of f(x), for a power series x. They stop before the first that is not finite.
func (f function) of(x []Number) []Number {
	values, slopes := f.expanded(x)
	switch {
	case math.IsNaN(values[0]):
		undefined()
	case math.IsInf(values[0], 0) || !(math.Abs(slopes[0]) <= math.MaxFloat64):
		refuse("%s has no series at %g that a float64 can hold", f.op.Entry().Go.Name, x[0].Value)
	}
	// At these points, a coefficient with few digits is exact, as are the 1 and the 0 of Cos.
	isTidy := x[0].Error == 0 && (x[0].Value == 0 || x[0].Value == 1)
	y := make([]Number, len(x))
	for k, value := range values {
		// To first order, the derivative carries each error along. A recurrence
		// also rounds sums whose terms are like those of the derivative times x.
		carried, summed := 0.0, math.Abs(value)
		for j, coefficient := range x[:k+1] {
			carried += math.Abs(slopes[k-j]) * coefficient.Error
			if j > 0 {
				summed += math.Abs(slopes[k-j] * coefficient.Value)
			}
		}
		y[k] = Number{value, carried}
		if !isTidy || k > 1 || Given(value).Error > 0 {
			y[k].Error += float64(k+2) * epsilon * summed
		}
		if !y[k].isFinite() {
			return y[:k]
		}
	}
	return y
}

// expanded returns the coefficients of f(x) and of f'(x).
func (f function) expanded(x []Number) (values, slopes []float64) {
	p := f.program()
	first := ir.Float(x[0].Value)
	nodes := p.Replay([]ir.Value{first})
	input := ir.NewSeries(first, func(k int) ir.Value {
		if k >= len(x) || x[k].Value == 0 {
			return ir.Absent
		}
		return ir.Float(x[k].Value)
	})
	taylor := derive.Taylor{Program: p, Value: func(r ir.Ref) ir.Value { return nodes[r] }, Order: len(x) - 1}
	series := taylor.Through([]*ir.Series{input})
	for k := range x {
		values = append(values, series[0].At(k).Number())
		slopes = append(slopes, series[1].At(k).Number())
	}
	return values, slopes
}

// around returns f(centre + h), for an h that vanishes and an f that is smooth at the centre.
func (a *algebra) around(f function, centre Number, h Series) Series {
	host.Poll()
	if len(h.Terms) == 0 {
		y := constant(f.of([]Number{centre})[0])
		y.Rest = h.Rest
		return y
	}
	if step, ok := a.commonStep(h); ok {
		return a.aroundOnGrid(f, centre, h, step)
	}
	line := make([]Number, a.terms+1)
	line[0] = centre
	line[1] = Number{Value: 1}
	coefficients := f.of(line)
	sum := a.add(constant(coefficients[0]), atMost(h.size().toThe(float64(len(coefficients)))))
	power := number(1)
	for _, c := range coefficients[1:] {
		power = a.mul(power, h)
		if power.size().Compare(*sum.Rest) <= 0 {
			break
		}
		if c != (Number{}) {
			sum = a.add(sum, power.times(Term{Number: c}))
		}
	}
	return sum
}

// commonStep returns the power of t in which h is an ordinary power series, if there is one that is not too fine.
func (a *algebra) commonStep(h Series) (step float64, ok bool) {
	first, _ := h.Terms[0].Power()
	for parts := 1; parts <= a.terms; parts++ {
		step = first / float64(parts)
		isOffGrid := func(t Term) bool {
			power, isPlain := t.Power()
			return !isPlain || !samePower(power/step, math.Round(power/step))
		}
		if !slices.ContainsFunc(h.Terms, isOffGrid) {
			return step, true
		}
	}
	return 0, false
}

// aroundOnGrid is around by the function's recurrence, which is quicker than adding powers of h, and cancels far less.
func (a *algebra) aroundOnGrid(f function, centre Number, h Series, step float64) Series {
	place := func(t Term) float64 { return math.Round(-t.Powers[0] / step) }
	x := make([]Number, a.terms+int(place(h.Terms[0])))
	x[0] = centre
	for _, term := range h.Terms {
		if k := place(term); k < float64(len(x)) {
			x[int(k)] = term.Number
		}
	}
	y := f.of(x)
	var terms []Term
	for k, c := range y {
		if c != (Number{}) {
			terms = append(terms, Term{c, tToThe(float64(k) * step)})
		}
	}
	end := tToThe(float64(len(y)) * step)
	return a.cut(terms, largerOf(h.Rest, &end))
}

// smooth returns f(x), for an x that tends to a point where f is smooth.
func (a *algebra) smooth(f function, x Series) Series {
	p := a.split(x)
	switch {
	case len(p.large) > 0:
		refuse("nabla has no series of %s at infinity", f.op.Entry().Go.Name)
	case !p.isKnown:
		wantMore()
	}
	return a.around(f, p.value, p.small)
}

func (a *algebra) div(x, y Series) Series {
	first, h := a.factor(y)
	inverse := a.around(raisedTo(-1), Number{Value: 1}, h)
	quotient := a.mul(x, inverse).times(Term{Number{Value: 1}, first.toThe(-1)})
	for i, term := range quotient.Terms {
		quotient.Terms[i].Number = term.over(first.Number)
	}
	return quotient
}

// power raises x to a fixed power.
func (a *algebra) power(x Series, p float64) Series {
	const mostProducts = 64
	if p == math.Trunc(p) && p >= 0 && p <= mostProducts {
		return a.wholePower(x, int(p))
	}
	if lead := a.leading(x); len(lead.Terms) == 0 && p > 0 {
		if lead.Rest == nil {
			return Series{}
		}
		if a.sign(lead) == 0 {
			return atMost(lead.Rest.toThe(p))
		}
	}
	first, h := a.factor(x)
	size := raisedTo(p).of([]Number{first.Number})[0]
	return a.around(raisedTo(p), Number{Value: 1}, h).times(Term{size, first.toThe(p)})
}

func (a *algebra) wholePower(x Series, n int) Series {
	result := number(1)
	for ; n > 0; n /= 2 {
		if n%2 == 1 {
			result = a.mul(result, x)
		}
		if n > 1 {
			x = a.mul(x, x)
		}
	}
	return result
}

func (a *algebra) exp(x Series) Series {
	p := a.split(x)
	if x.Rest != nil && x.Rest.Growth() > 0 {
		wantMore()
	}
	size := exponential(p.large)
	if !p.isKnown {
		return atMost(size)
	}
	return a.around(unary(ir.OpExp), p.value, p.small).times(Term{Number{Value: 1}, size})
}

func (a *algebra) log(x Series) Series {
	first, h := a.factor(x)
	ofNumber := constant(unary(ir.OpLog).of([]Number{first.Number})[0])
	ofFirst := a.add(Series{Terms: first.logarithm()}, ofNumber)
	return a.add(ofFirst, a.around(unary(ir.OpLog1p), Number{}, h))
}
