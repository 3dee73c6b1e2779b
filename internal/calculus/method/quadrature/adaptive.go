// Package quadrature integrates smooth functions, which may be singular at the ends of a range that may be infinite.
//
// Panels are halved until a polynomial follows f on each. Towards a singular or infinite end the range is cut
// into chunks that each halve or double the distance, and the series of their integrals is summed.
package quadrature

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nabla-go/nabla/internal/calculus/method/linear"
)

// An Integrand is a function with N components.
type Integrand struct {
	N int
	F func(x float64, dst []float64)
	// Resolves reports whether samples from a to b would show every narrow feature.
	Resolves func(a, b float64) bool
	// MayJump is nil if F is smooth. Otherwise it says at which ends of panels F may be asked whether it has jumped.
	MayJump func(x float64) bool
	// Tolerance is relative to the integral of each component's absolute value.
	Tolerance float64
	// Floor is added to that, for a component whose terms may cancel.
	Floor float64
	// Progress is called for every panel.
	Progress func(x float64)
}

// A Sum has, for each component, the integral, that of the absolute value, and an estimate of the error.
type Sum struct {
	Value, Size, Error []float64
	// Trouble is what kept the error from being smaller, if anything did, and Where is where.
	Trouble Trouble
	Where   float64
}

// A Trouble is a reason for a large error. The graver are the greater.
type Trouble uint8

// The troubles.
const (
	None Trouble = iota
	Noisy
	Rough
	Slow
	Diverges
	NotFinite
)

// NewSum returns the sum of nothing.
func NewSum(n int) Sum {
	all := make([]float64, 3*n)
	return Sum{Value: all[:n:n], Size: all[n : 2*n : 2*n], Error: all[2*n:]}
}

// Add adds another sum.
func (s *Sum) Add(t Sum) {
	floats.Add(s.Value, t.Value)
	floats.Add(s.Size, t.Size)
	floats.Add(s.Error, t.Error)
	if t.Trouble > s.Trouble {
		s.Trouble, s.Where = t.Trouble, t.Where
	}
}

// Within reports whether the error of each component is within a tolerance.
func (f *Integrand) Within(s Sum, tolerance float64) bool {
	for i, allowed := range f.allowance(s.Size, tolerance) {
		if !(s.Error[i] <= allowed) {
			return false
		}
	}
	return s.Trouble < Diverges && linear.Finite(s.Size)
}

// allowance leaves room for a component that is only rounding.
func (f *Integrand) allowance(sizes []float64, tolerance float64) []float64 {
	allowed, floor := make([]float64, len(sizes)), tolerance*f.Floor+1e-300
	for i, size := range sizes {
		allowed[i] = tolerance*size + floor
	}
	return allowed
}

// A panel is a part of the range.
type panel struct {
	Sum
	a, b     float64
	stubborn int  // how many halvings in a row have left its small error as it was
	final    bool // it is not to be halved
}

const mostPanels = 1 << 15

// Over returns the integral from a to b, where a < b and only b may be infinite.
func (f *Integrand) Over(a, b float64) Sum {
	if math.IsInf(b, 1) {
		return f.toInfinity(a)
	}
	return f.splitting(a, b, 16)
}

// splitting integrates to each side of a singular point that it comes upon, up to some depth.
func (f *Integrand) splitting(a, b float64, depth int) Sum {
	sum := f.adapt(a, b, f.Tolerance/4, true)
	if f.Within(sum, f.Tolerance) || depth == 0 || sum.Trouble == Slow || sum.Trouble == Diverges {
		return sum
	}
	point, found := f.singularity(sum.Where, a, b)
	if !found {
		return sum
	}
	sum = f.splitting(a, point, depth-1)
	if sum.Trouble < Diverges {
		sum.Add(f.splitting(point, b, depth-1))
	}
	return sum
}

// singularity returns a lone point near x at which f is not finite, or is far greater than around it.
func (f *Integrand) singularity(x, a, b float64) (point float64, found bool) {
	values := make([]float64, f.N)
	sizeAt := func(x float64) float64 {
		if f.F(x, values); !linear.Finite(values) {
			return math.Inf(1)
		}
		return linear.Largest(values)
	}
	point, greatest := x, sizeAt(x)
	for stride := 1e-3 * min(x-a, b-x); point+stride != point && !math.IsInf(greatest, 1); stride /= 2 {
		for _, next := range []float64{point - 2*stride, point - stride, point + stride, point + 2*stride} {
			if size := sizeAt(next); size > greatest {
				point, greatest = next, size
			}
		}
	}
	off := 1e-4 * min(point-a, b-point)
	return point, off > 0 && sizeAt(point-off) < greatest/2 && sizeAt(point+off) < greatest/2
}

// adapt halves panels until the error is within a tolerance. With ends, it sums a series towards a singular end.
func (f *Integrand) adapt(a, b, tolerance float64, ends bool) Sum {
	panels := f.resolved(nil, a, b, 0)
	for round := 0; ; round++ {
		total := NewSum(f.N)
		for _, p := range panels {
			total.Add(p.Sum)
		}
		if total.Trouble >= Diverges || f.Within(total, tolerance) {
			return total
		}
		allowed := f.allowance(total.Size, tolerance/float64(2*len(panels)))
		var next []panel
		for _, p := range panels {
			switch {
			case p.final || !exceeds(p.Error, allowed):
				next = append(next, p)
			case len(panels) > mostPanels || (!ends && len(panels) > mostPanels/16):
				total.Trouble, total.Where = Slow, p.a
				return total
			case ends && round >= 2 && p.a == a && f.growsTowards(a, p.b):
				next = append(next, panel{Sum: f.toEnd(a, p.b, total.Size), a: p.a, b: p.b, final: true})
			case ends && round >= 2 && p.b == b && f.growsTowards(b, p.a):
				next = append(next, panel{Sum: f.toEnd(b, p.a, total.Size), a: p.a, b: p.b, final: true})
			default:
				next = f.halve(next, p, 1e-40*(b-a))
			}
		}
		if !slices.ContainsFunc(panels, func(p panel) bool { return !p.final && exceeds(p.Error, allowed) }) {
			worst := slices.MaxFunc(panels, func(p, q panel) int {
				return cmp.Compare(slices.Max(p.Error), slices.Max(q.Error))
			})
			total.Trouble, total.Where = worst.Trouble, worst.Where
			return total
		}
		panels = next
	}
}

func exceeds(errors, allowed []float64) bool {
	for i, e := range errors {
		if e > allowed[i] {
			return true
		}
	}
	return false
}

// resolved appends the panels from a to b that are narrow enough to show every feature.
func (f *Integrand) resolved(panels []panel, a, b float64, depth int) []panel {
	middle := a/2 + b/2
	if depth > 64 || len(panels) > mostPanels/2 || b-a < 0x1p-40*math.Abs(middle) || f.Resolves(a, b) {
		return append(panels, f.measure(a, b))
	}
	return f.resolved(f.resolved(panels, a, middle, depth+1), middle, b, depth+1)
}

// halve appends the halves of a panel, unless it is as narrow as numbers allow, or near 0 as a given width.
func (f *Integrand) halve(panels []panel, p panel, narrowest float64) []panel {
	middle := p.a/2 + p.b/2
	if p.b-p.a < 0x1p-44*math.Abs(middle) || p.b-p.a < max(narrowest, 1e-300) {
		p.final, p.Trouble, p.Where = true, Rough, middle
		if p.a <= 0 && p.b >= 0 {
			p.Where = 0
		}
		return append(panels, p)
	}
	halves := []panel{f.measure(p.a, middle), f.measure(middle, p.b)}
	before := linear.Largest(p.Error)
	// Noise is in both halves alike, where a kink or a singularity is in one.
	lesser := min(linear.Largest(halves[0].Error), linear.Largest(halves[1].Error))
	noisy := lesser > before/32 && before < 1e-5*linear.Largest(p.Size)
	for i := range halves {
		h := &halves[i]
		if noisy {
			h.stubborn = p.stubborn + 1
		}
		if h.stubborn >= 3 {
			h.final, h.Trouble, h.Where = true, Noisy, middle
		}
	}
	return append(panels, halves...)
}

// nearestSample is how near growsTowards goes, as a fraction of the way.
const nearestSample = 0x1p-16

// growsTowards reports whether some component keeps growing on the way from a point to an end.
func (f *Integrand) growsTowards(end, from float64) bool {
	var samples [3][]float64
	for k, fraction := range []float64{0x1p-4, 0x1p-10, nearestSample} {
		samples[k] = make([]float64, f.N)
		f.F(end+(from-end)*fraction, samples[k])
	}
	for i := range f.N {
		far, middle, near := math.Abs(samples[0][i]), math.Abs(samples[1][i]), math.Abs(samples[2][i])
		if middle > 1.01*far && near-middle > (middle-far)/2 {
			return true
		}
	}
	return false
}
