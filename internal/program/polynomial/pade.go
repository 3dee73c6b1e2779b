package polynomial

import (
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Pade returns the polynomials of degrees m and n, the second starting with 1, whose quotient has the first m+n+1
// coefficients of the vector c. It fails if there are none.
//
// If a denominator of lower degree does that to rounding, as for a rational function, it is taken. The system for
// the full degree is then singular, and rounding would give both polynomials a common zero.
func Pade(c ir.Value, m, n int) (numerator, denominator ir.Value, ok bool) {
	c = c.SliceAxis(0, 0, m+n+1, 1)
	for degree := range n + 1 {
		host.Poll()
		q, solved := denominatorOf(c, m, degree)
		if !solved {
			continue
		}
		q = q.PadAxis(0, 0, n+1, 1).Reshape(n+1, 1)
		times := banded(c, 0, m+n+1, n+1)
		product := times.MatMul(q).Reshape(m + n + 1)
		if degree < n {
			sizes := ir.Apply(ir.OpAbs, times).MatMul(ir.Apply(ir.OpAbs, q)).Reshape(m + n + 1)
			room := sizes.Mul(ir.Lit(64 * Epsilon(c.DType())))
			isZero := ir.Apply(ir.OpLessEqual, ir.Apply(ir.OpAbs, product), room)
			if !isZero.SliceAxis(0, m+degree+1, n-degree, 1).All().Decide(ir.Mark{}) {
				continue
			}
			// A change of c may call for the full degree.
			rough := c.Rough(1).Sum(0)
			product, q = product.Add(rough), q.Add(rough)
		}
		return product.SliceAxis(0, 0, m+1, 1), q.Reshape(n + 1).Add(ir.Lit(0)), true // adding 0 takes the sign off a zero
	}
	return numerator, denominator, false
}

// denominatorOf solves for the polynomial that makes as many terms as its degree vanish after the m-th.
func denominatorOf(c ir.Value, m, degree int) (q ir.Value, solved bool) {
	one := ir.Float(1).As(c.DType()).Reshape(1)
	if degree == 0 {
		return one, true
	}
	system := banded(c, m, degree, degree)
	right := c.SliceAxis(0, m+1, degree, 1).Neg().Reshape(degree, 1)
	if isSingular(system, right) {
		c.Pin(ir.Mark{})
		return q, false
	}
	return ir.Concat(0, one, ir.Solve("Pade", system, right).Reshape(degree)), true
}

func isSingular(system, right ir.Value) (singular bool) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *fault.Error:
			singular = true
		default:
			panic(r)
		}
	}()
	array.Reserve(system.Size(), system.DType().Bytes())
	ir.Solve("Pade", system.Concrete(), right.Concrete())
	return false
}
