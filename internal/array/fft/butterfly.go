package fft

import (
	"math"
	"sync"
)

// arithmetic is what a butterfly computes with: lanes of machine code, or Go's numbers. Both round alike.
type arithmetic[V any] interface {
	Add(V) V
	Sub(V) V
	Mul(V) V
	Times(float64) V
}

type scalar[F float] struct{ x F }

func (a scalar[F]) Add(b scalar[F]) scalar[F] { return scalar[F]{a.x + b.x} }
func (a scalar[F]) Sub(b scalar[F]) scalar[F] { return scalar[F]{a.x - b.x} }

//nolint:unconvert // the conversion keeps the product from being fused with a sum
func (a scalar[F]) Mul(b scalar[F]) scalar[F] { return scalar[F]{F(a.x * b.x)} }

func (a scalar[F]) Times(c float64) scalar[F] { return a.Mul(scalar[F]{F(c)}) }

type number[V arithmetic[V]] struct{ re, im V }

func (a pair[F]) number() number[scalar[F]] {
	return number[scalar[F]]{scalar[F]{a.re}, scalar[F]{a.im}}
}

func (a number[V]) plus(b number[V]) number[V]  { return number[V]{a.re.Add(b.re), a.im.Add(b.im)} }
func (a number[V]) minus(b number[V]) number[V] { return number[V]{a.re.Sub(b.re), a.im.Sub(b.im)} }
func (a number[V]) scaled(c float64) number[V]  { return number[V]{a.re.Times(c), a.im.Times(c)} }

// across returns a - i·b and a + i·b.
func (a number[V]) across(b number[V]) (_, _ number[V]) {
	return number[V]{a.re.Add(b.im), a.im.Sub(b.re)}, number[V]{a.re.Sub(b.im), a.im.Add(b.re)}
}

func (a number[V]) times(b number[V]) number[V] {
	return number[V]{a.re.Mul(b.re).Sub(a.im.Mul(b.im)), a.re.Mul(b.im).Add(a.im.Mul(b.re))}
}

// unitRoots has the roots of unity of each radix.
var unitRoots = sync.OnceValue(func() *[maxRadix + 1][]pair[float64] {
	var roots [maxRadix + 1][]pair[float64]
	for _, radix := range radices {
		for k := range radix {
			roots[radix] = append(roots[radix], root[float64](k, radix))
		}
	}
	return &roots
})

// butterfly sets y to the transform of x, and multiplies the last results by the turns. It spoils x.
func butterfly[V arithmetic[V]](y, x, turns []number[V]) {
	switch len(x) {
	case 1:
		y[0] = x[0]
	case 2:
		y[0], y[1] = x[0].plus(x[1]), x[0].minus(x[1])
	case 4:
		y[0], y[1], y[2], y[3] = ofFour(x[0], x[1], x[2], x[3])
	case 8:
		ofEight(y, x)
	default:
		oddButterfly(y, x)
	}
	y = y[len(y)-len(turns):]
	for k, turn := range turns {
		y[k] = y[k].times(turn)
	}
}

func ofFour[V arithmetic[V]](a, b, c, d number[V]) (y0, y1, y2, y3 number[V]) {
	even, odd := a.plus(c), b.plus(d)
	y1, y3 = a.minus(c).across(b.minus(d))
	return even.plus(odd), y1, even.minus(odd), y3
}

// ofEight joins the transforms of the even and the odd elements. The second are turned by eighths.
func ofEight[V arithmetic[V]](y, x []number[V]) {
	e0, e1, e2, e3 := ofFour(x[0], x[2], x[4], x[6])
	o0, o1, o2, o3 := ofFour(x[1], x[3], x[5], x[7])
	eighth := func(z number[V]) number[V] { return number[V]{z.re.Add(z.im), z.im.Sub(z.re)}.scaled(math.Sqrt2 / 2) }
	y[0], y[4] = e0.plus(o0), e0.minus(o0)
	y[2], y[6] = e2.across(o2)
	o1 = eighth(o1)
	y[1], y[5] = e1.plus(o1), e1.minus(o1)
	y[3], y[7] = e3.across(eighth(o3))
}

// oddButterfly uses that elements j and n-j meet the same cosine, and opposite sines.
func oddButterfly[V arithmetic[V]](y, x []number[V]) {
	n := len(x)
	roots := unitRoots()[n]
	y[0] = x[0]
	for j := 1; j <= n/2; j++ {
		x[j], x[n-j] = x[j].plus(x[n-j]), x[j].minus(x[n-j])
		y[0] = y[0].plus(x[j])
	}
	for k := 1; k <= n/2; k++ {
		cosines, sines := x[0].plus(x[1].scaled(roots[k].re)), x[n-1].scaled(-roots[k].im)
		for j := 2; j <= n/2; j++ {
			cosines = cosines.plus(x[j].scaled(roots[j*k%n].re))
			sines = sines.plus(x[n-j].scaled(-roots[j*k%n].im))
		}
		y[k], y[n-k] = cosines.across(sines)
	}
}
