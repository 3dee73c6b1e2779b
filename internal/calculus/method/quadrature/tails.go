package quadrature

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/calculus/method/linear"
)

// mostChunks of a tail reach 60 orders of magnitude further than the first.
const mostChunks = 200

// A tail is the series of the integrals over chunks that lead to an end.
type tail struct {
	*Integrand
	terms []Sum
	total Sum
	rest  []float64 // the size of the integral elsewhere
	quiet int       // how many terms in a row have left nothing to come
}

func (f *Integrand) newTail(rest []float64) *tail {
	return &tail{Integrand: f, total: NewSum(f.N), rest: rest}
}

// add takes a chunk, and reports whether it is worth going on.
func (t *tail) add(a, b float64) bool {
	tolerance := max(t.Tolerance/100, 1e-14)
	if n := len(t.terms); n > 0 {
		tolerance = t.toleranceFor(t.terms[n-1])
	}
	term := t.adapt(min(a, b), max(a, b), tolerance, false)
	// The term before is no guide to one that holds a peak.
	if needed := t.toleranceFor(term); needed < tolerance/16 && term.Trouble < Slow {
		term = t.adapt(min(a, b), max(a, b), needed, false)
	}
	t.terms = append(t.terms, term)
	t.total.Add(term)
	if t.quiet++; !t.negligible() {
		t.quiet = 0
	}
	return t.total.Trouble < Slow
}

// toleranceFor returns that of a chunk like the given one. One that is small beside those before it needs few digits.
func (t *tail) toleranceFor(term Sum) float64 {
	share := 1e-300
	for i, size := range term.Size {
		share = max(share, min(size/(t.total.Size[i]+t.rest[i]+1e-300), 1))
	}
	return max(min(t.Tolerance/100/share, 1e-3), 1e-14)
}

// negligible reports whether the terms to come, if they shrink as the last two do, add next to nothing.
func (t *tail) negligible() bool {
	n := len(t.terms)
	sizes := slices.Clone(t.rest)
	for i := range sizes {
		sizes[i] += t.total.Size[i]
	}
	if n < 2 || linear.Largest(sizes) == 0 {
		return false
	}
	for i, allowed := range t.allowance(sizes, t.Tolerance/100) {
		last := t.terms[n-1].Size[i]
		if ratio := last / t.terms[n-2].Size[i]; last > allowed/1e3 && !(ratio < 1 && last/(1-ratio) <= allowed) {
			return false
		}
	}
	return true
}

func (f *Integrand) toInfinity(a float64) Sum {
	// The chunks double from where the range leaves the neighbourhood of 0.
	start := max(2*math.Abs(a), 1)
	head := f.Over(a, start)
	if head.Trouble >= Slow {
		return head
	}
	// The series may not end before the last narrow feature, however small its terms are until then.
	far := start
	for x := start; x < start*0x1p128; x *= 16 {
		if !f.Resolves(x, 16*x) && !f.unresolvable(x) {
			far = 2 * x
			for far < 16*x && !f.Resolves(far, 16*x) {
				far *= 2
			}
		}
	}
	t := f.newTail(head.Size)
	for x := start; len(t.terms) < mostChunks && x < 1e300; x *= 2 {
		if !t.add(x, 2*x) {
			if t.total.Trouble == Slow && x >= far {
				if sum, ok := t.fading(x); ok {
					head.Add(sum)
					head.Trouble, head.Where = max(head.Trouble, Noisy), x
					return head
				}
			}
			break
		}
		if t.quiet >= 3 && 2*x >= far {
			head.Add(t.total)
			return head
		}
	}
	head.Add(t.extrapolated(math.Inf(1)))
	return head
}

// unresolvable reports whether narrow features go on without end from x, as they do in a periodic function.
func (f *Integrand) unresolvable(x float64) bool {
	return !f.Resolves(16*x, 256*x) && !f.Resolves(0x1p60*x, 0x1p64*x)
}

// toEnd integrates from a point up to an end at which f grows.
func (f *Integrand) toEnd(end, from float64, rest []float64) Sum {
	t, distance := f.newTail(rest), from-end
	// Nearer to the end than this, the rounding of x shows in f.
	nearest := max(1e-9*math.Abs(end), 1e-290)
	for ; len(t.terms) < mostChunks && math.Abs(distance) > nearest; distance /= 2 {
		// Terms that are next to nothing may yet be followed by the growth that was seen.
		if !t.add(end+distance, end+distance/2) || (t.quiet >= 3 && distance/(from-end) <= nearestSample) {
			return t.total
		}
		// Terms that cancel in f may bring that about much sooner.
		if last := t.terms[len(t.terms)-1]; len(t.terms) >= 10 && last.Trouble == Noisy && !t.Within(last, 1e-7) {
			distance /= 2
			break
		}
	}
	if len(t.terms) < 6 || !t.keepsGrowing(end, distance) {
		last := end + distance
		t.total.Add(f.adapt(min(end, last), max(end, last), f.Tolerance/4, false))
		return t.total
	}
	return t.extrapolated(end)
}

// keepsGrowing reports whether f goes on as in the last chunks, as near to the end as numbers reach.
// Otherwise it only looks singular from afar.
func (t *tail) keepsGrowing(end, distance float64) bool {
	closest := math.Copysign(0x1p-48*math.Abs(end), distance)
	if closest == 0 {
		return true
	}
	here, there := make([]float64, t.N), make([]float64, t.N)
	t.F(end+distance, here)
	t.F(end+closest, there)
	n := len(t.terms)
	i := slices.Index(t.terms[n-1].Size, slices.Max(t.terms[n-1].Size))
	expected := math.Pow(2*t.terms[n-1].Size[i]/t.terms[n-2].Size[i], math.Log2(distance/closest))
	return !(math.Abs(there[i]) < 0.6*expected*math.Abs(here[i]))
}

// extrapolated returns the limit of the series.
func (t *tail) extrapolated(end float64) Sum {
	sum, n := t.total, len(t.terms)
	// Of a long series it takes partial sums that lie far apart, which makes less of their rounding.
	stride := max(n/32, 1)
	first := max(n-28*stride, 0)
	if sum.Trouble >= Slow || n < 2 {
		return sum
	}
	for i, allowed := range t.allowance(sum.Size, t.Tolerance/100) {
		last := t.terms[n-1].Size[i]
		ratio := last / t.terms[n-2].Size[i]
		if last <= allowed/1e3 {
			continue
		}
		if !(ratio < 1-1e-5) {
			sum.Trouble, sum.Where = Diverges, end
			return sum
		}
		var partial []float64
		running, noise := 0.0, 0.0
		for k, term := range t.terms {
			running += term.Value[i]
			if k < first {
				noise += term.Error[i]
			} else if k%stride == 0 {
				partial = append(partial, running)
			}
		}
		sum.Value[i], sum.Error[i] = limitOf(partial)
		sum.Error[i] += noise
		sum.Size[i] += last * ratio / (1 - ratio)
	}
	sum.Trouble, sum.Where = Slow, end
	if t.Within(sum, t.Tolerance/4) {
		sum.Trouble = None
	}
	return sum
}

// limitOf returns the limit of a sequence by Wynn's epsilon algorithm, and an estimate of its error.
// It takes the place in the table where four neighbours agree best, since later terms may be noisy.
func limitOf(sequence []float64) (limit, estimate float64) {
	estimate = math.Inf(1)
	before, column := make([]float64, len(sequence)), sequence
	for depth := 0; len(column) >= 4 && depth <= 12; depth++ {
		for k := 3; depth%2 == 0 && k < len(column); k++ {
			if spread := 4 * (slices.Max(column[k-3:k+1]) - slices.Min(column[k-3:k+1])); spread < estimate {
				limit, estimate = column[k], spread
			}
		}
		next := make([]float64, len(column)-1)
		for k := range next {
			next[k] = before[k+1] + 1/(column[k+1]-column[k])
		}
		before, column = column, next
	}
	return limit, estimate
}
