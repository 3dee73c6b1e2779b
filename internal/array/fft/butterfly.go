package fft

import (
	"sync"
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/native"
	"github.com/nabla-go/nabla/internal/machine/simd"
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
var unitRoots = sync.OnceValue(func() (roots [maxRadix + 1][]pair[float64]) {
	for _, radix := range radices {
		for k := range radix {
			roots[radix] = append(roots[radix], root[float64](k, radix))
		}
	}
	return roots
})

// butterfly sets y to the transform of x, times the turns if there are any.
func butterfly[V arithmetic[V]](y, x, turns []number[V], roots []pair[float64]) {
	switch len(x) {
	case 2:
		y[0], y[1] = x[0].plus(x[1]), x[0].minus(x[1])
	case 4:
		even, odd := x[0].plus(x[2]), x[1].plus(x[3])
		y[0], y[2] = even.plus(odd), even.minus(odd)
		y[1], y[3] = x[0].minus(x[2]).across(x[1].minus(x[3]))
	default:
		oddButterfly(y, x, roots)
	}
	for k, turn := range turns {
		y[k+1] = y[k+1].times(turn)
	}
}

// oddButterfly uses that elements j and n-j meet the same cosine, and opposite sines.
func oddButterfly[V arithmetic[V]](y, x []number[V], roots []pair[float64]) {
	n := len(x)
	var sums, differences [maxRadix/2 + 1]number[V]
	y[0] = x[0]
	for j := 1; j <= n/2; j++ {
		sums[j], differences[j] = x[j].plus(x[n-j]), x[j].minus(x[n-j])
		y[0] = y[0].plus(sums[j])
	}
	for k := 1; k <= n/2; k++ {
		cosines, sines := x[0].plus(sums[1].scaled(roots[k].re)), differences[1].scaled(-roots[k].im)
		for j := 2; j <= n/2; j++ {
			cosines = cosines.plus(sums[j].scaled(roots[j*k%n].re))
			sines = sines.plus(differences[j].scaled(-roots[j*k%n].im))
		}
		y[k], y[n-k] = cosines.across(sines)
	}
}

// A kind of butterfly has a loop in machine code.
type kind struct {
	path           native.Path
	radix          int
	single, turned bool
}

var loops sync.Map

// loop returns nil if there is no machine code. The loop takes the parts of the
// inputs, then of the outputs' turns if it is turned, and then of the outputs.
func (k kind) loop() *simd.Loop {
	if k.path == native.Portable {
		return nil
	}
	if known, ok := loops.Load(k); ok {
		return known.(*simd.Loop)
	}
	uniform := make([]bool, 2*k.radix)
	for i := 0; k.turned && i < 2*(k.radix-1); i++ {
		uniform = append(uniform, true)
	}
	loop, _ := simd.NewLoop(k.path, k.single, uniform, func(parts []simd.Value) (results []simd.Value) {
		var x []number[simd.Value]
		for i := 0; i < len(parts); i += 2 {
			x = append(x, number[simd.Value]{parts[i], parts[i+1]})
		}
		y := make([]number[simd.Value], k.radix)
		butterfly(y, x[:k.radix], x[k.radix:], unitRoots()[k.radix])
		for _, z := range y {
			results = append(results, z.re, z.im)
		}
		return results
	})
	loops.Store(k, loop)
	return loop
}

// apply does the stage in Stockham's order, which leaves nothing to be sorted. Each butterfly works along a run of lanes.
func (s stage[F]) apply(to, from planes[F], run int) {
	// The first butterfly turns by nothing.
	s.applyTo(to, from, run, 0, 1)
	if s.count > 1 {
		s.applyTo(to, from, run, 1, s.count)
	}
}

func (s stage[F]) applyTo(to, from planes[F], run, first, end int) {
	turns := 0
	if first > 0 {
		turns = s.radix - 1
	}
	loop := kind{native.Current(), s.radix, isSingle[F](), turns > 0}.loop()
	if loop == nil {
		s.applyInGo(to, from, run, first, end, turns)
		return
	}
	var operands [6 * maxRadix]unsafe.Pointer
	inputs, factors := operands[:2*s.radix], operands[2*s.radix:][:2*turns]
	outputs := operands[2*(s.radix+turns):][:2*s.radix]
	for j := first; j < end; j++ {
		for k := range s.radix {
			source, target := (j+k*s.count)*run, (j*s.radix+k)*run
			inputs[2*k], inputs[2*k+1] = unsafe.Pointer(&from.re[source]), unsafe.Pointer(&from.im[source])
			outputs[2*k], outputs[2*k+1] = unsafe.Pointer(&to.re[target]), unsafe.Pointer(&to.im[target])
		}
		for k := range turns {
			turn := &s.turns[j*turns+k]
			factors[2*k], factors[2*k+1] = unsafe.Pointer(&turn.re), unsafe.Pointer(&turn.im)
		}
		loop.Run(operands[:], run)
	}
}

func (s stage[F]) applyInGo(to, from planes[F], run, first, end, turns int) {
	var x, y, factors [maxRadix]number[scalar[F]]
	roots := unitRoots()[s.radix]
	for j := first; j < end; j++ {
		for k, turn := range s.turns[j*turns:][:turns] {
			factors[k] = number[scalar[F]]{scalar[F]{turn.re}, scalar[F]{turn.im}}
		}
		for lane := range run {
			for k := range s.radix {
				source := (j+k*s.count)*run + lane
				x[k].re.x, x[k].im.x = from.re[source], from.im[source]
			}
			butterfly(y[:s.radix], x[:s.radix], factors[:turns], roots)
			for k := range s.radix {
				target := (j*s.radix+k)*run + lane
				to.re[target], to.im[target] = y[k].re.x, y[k].im.x
			}
		}
	}
}
