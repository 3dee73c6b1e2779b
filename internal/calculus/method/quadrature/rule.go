package quadrature

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/nabla-go/nabla/internal/calculus/method/linear"
)

const nodes = 21

// degrees are those of the Legendre coefficients that show how well a polynomial follows f.
// They come in pairs, since either of a pair may be 0 by chance or by symmetry.
var degrees = [4]int{nodes - 6, nodes - 5, nodes - 2, nodes - 1}

// A rule is Gauss's from 0 to 1. It also has the weights that give those coefficients.
type rule struct {
	nodes, weights [nodes]float64
	coefficients   [nodes][len(degrees)]float64
	// atEnds gives the polynomial through the nodes at 0 and at 1.
	atEnds [nodes][2]float64
}

var gauss = sync.OnceValue(func() *rule {
	r := new(rule)
	quad.Legendre{}.FixedLocations(r.nodes[:], r.weights[:], 0, 1)
	for j, node := range r.nodes {
		x := 2*node - 1
		legendre := []float64{1, x}
		for k := 1; k < nodes; k++ {
			legendre = append(legendre, (float64(2*k+1)*x*legendre[k]-float64(k)*legendre[k-1])/float64(k+1))
		}
		for k, degree := range degrees {
			r.coefficients[j][k] = r.weights[j] * legendre[degree] * math.Sqrt(float64(2*degree+1))
		}
		for k := range 2 {
			r.atEnds[j][k] = 1
			for _, other := range r.nodes {
				if other != node {
					r.atEnds[j][k] *= (float64(k) - other) / (node - other)
				}
			}
		}
	}
	return r
})

// measure applies the rule from a to b.
func (f *Integrand) measure(a, b float64) panel {
	f.Progress(a)
	p, r := panel{Sum: NewSum(f.N), a: a, b: b}, gauss()
	values, coeffs := make([]float64, f.N), make([][len(degrees)]float64, f.N)
	expected := make([][2]float64, f.N)
	for j, node := range r.nodes {
		x, weight := a+(b-a)*node, (b-a)*r.weights[j]
		f.F(x, values)
		for i, v := range values {
			if !(math.Abs(v) <= math.MaxFloat64) {
				p.Trouble, p.Where = NotFinite, x
				return p
			}
			p.Value[i] += weight * v
			p.Size[i] += weight * math.Abs(v)
			for k, w := range r.coefficients[j] {
				coeffs[i][k] += w * v
			}
			for k, w := range r.atEnds[j] {
				expected[i][k] += w * v
			}
		}
	}
	for i, c := range coeffs {
		// The rule is exact to twice the degree, so the last coefficients overstate its error, unless
		// they have stopped shrinking. Then f may hold much more between the nodes than they show.
		earlier, last := math.Hypot(c[0], c[1]), math.Hypot(c[2], c[3])
		p.Error[i] = (b - a) * last
		if last > earlier/4 && p.Error[i] > 1e-13*p.Size[i] {
			p.Error[i] = 4 * (b - a) * max(earlier, last)
		}
	}
	if f.MayJump != nil {
		f.lookAtEnds(&p, expected)
	}
	if !linear.Finite(p.Size) {
		p.Trouble, p.Where = Diverges, a
	}
	return p
}

// lookAtEnds adds to a panel's error what a jump beyond its outermost nodes may hide.
func (f *Integrand) lookAtEnds(p *panel, expected [][2]float64) {
	r, values := gauss(), make([]float64, f.N)
	gap := (p.b - p.a) * min(r.nodes[0], 1-r.nodes[0])
	for k, x := range []float64{p.a, p.b} {
		if !f.MayJump(x) {
			continue
		}
		if f.F(x, values); linear.Finite(values) {
			for i, v := range values {
				p.Error[i] += gap * math.Abs(v-expected[i][k])
			}
		}
	}
}
