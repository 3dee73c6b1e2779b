package quadrature

import "math"

// fading returns the integral to infinity of an f that oscillates, when its chunks have become too costly to
// go on with. The last of them, which starts at x, has failed.
//
// The partial sums of the chunks swing as f does. Cut off smoothly instead, they lose the waves
// faster than any power, and what remains is a series that can be summed.
func (t *tail) fading(x float64) (sum Sum, ok bool) {
	const used = 9
	terms := t.terms[:len(t.terms)-1]
	n := len(terms)
	if n < used {
		return sum, false
	}
	sum = NewSum(t.N)
	for _, term := range terms[:n-used] {
		sum.Add(term)
	}
	partial, running := make([][]float64, t.N), NewSum(t.N)
	running.Add(sum)
	for k := n - used; k < n; k++ {
		faded := t.faded(math.Ldexp(x, k-n))
		for i := range partial {
			partial[i] = append(partial[i], running.Value[i]+faded.Value[i])
		}
		running.Add(terms[k])
	}
	sum.Add(terms[n-used])
	for i, allowed := range t.allowance(sum.Size, t.Tolerance/100) {
		// Both the waves and what lies under them must be dying away.
		last, before := partial[i][used-1]-partial[i][used-2], partial[i][used-2]-partial[i][used-3]
		if terms[n-1].Size[i] > 1.9*terms[n-2].Size[i] || math.Abs(last) > max(0.95*math.Abs(before), allowed) {
			return sum, false
		}
		var estimate float64
		sum.Value[i], estimate = limitOf(partial[i])
		sum.Error[i] += estimate
	}
	return sum, true
}

// faded integrates from x to 2x, with a weight that falls smoothly from 1 to 0.
func (t *tail) faded(x float64) Sum {
	weighted := *t.Integrand
	weighted.F = func(at float64, dst []float64) {
		t.F(at, dst)
		weight := math.Erfc(12*(at/x-1.5)) / 2
		for i := range dst {
			dst[i] *= weight
		}
	}
	return weighted.adapt(x, 2*x, max(t.Tolerance/100, 1e-14), false)
}
