package ivp

import "slices"

// A Dense is the solution during one step, as a polynomial in the fraction of that step.
type Dense struct {
	From, Length float64
	n, terms     int
	coeffs       []float64 // for each element, from the lowest power up
}

func (d *Dense) resize(terms int) {
	d.terms = terms
	d.coeffs = slices.Grow(d.coeffs[:0], d.n*terms)[:d.n*terms]
}

func (d *Dense) element(i int) []float64 { return d.coeffs[i*d.terms : (i+1)*d.terms] }

// Clone returns a copy that later steps leave alone.
func (d *Dense) Clone() Dense {
	clone := *d
	clone.coeffs = slices.Clone(d.coeffs)
	return clone
}

// Bytes returns the memory of a clone.
func (d *Dense) Bytes() int { return 8*len(d.coeffs) + 56 }

// At writes the state at s.
func (d *Dense) At(s float64, dst []float64) { d.Exactly(Instant{Rounded: s}, dst) }

// Exactly writes the state at an instant.
func (d *Dense) Exactly(s Instant, dst []float64) {
	x := (s.Rounded - d.From + s.Rest) / d.Length
	for i := range d.n {
		coeffs, sum := d.element(i), 0.0
		for k := len(coeffs) - 1; k >= 0; k-- {
			sum = sum*x + coeffs[k]
		}
		dst[i] = sum
	}
}

// Between writes bounds on the state from a to b.
func (d *Dense) Between(a, b float64, lo, hi []float64) {
	start, width := (a-d.From)/d.Length, (b-a)/d.Length
	var room [8]float64
	for i := range d.n {
		local := append(room[:0], d.element(i)...)
		for first := 0; start != 0 && first < len(local); first++ {
			for k := len(local) - 2; k >= first; k-- {
				local[k] += start * local[k+1]
			}
		}
		var least, most float64
		for k := len(local) - 1; k > 0; k-- {
			least = min(least+local[k], 0) * width
			most = max(most+local[k], 0) * width
		}
		lo[i], hi[i] = local[0]+least, local[0]+most
	}
}

// Size returns the number of elements of the state.
func (d *Dense) Size() int { return d.n }
