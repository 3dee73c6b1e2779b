// Package fft takes discrete Fourier transforms of any length.
//
// Some lines of an array at a time are copied to a tile, where they lie side by side with their real
// and imaginary parts apart, so that a vector register holds the same element of several. A long
// line is folded into a matrix, and takes two such passes. A length that has a
// large prime factor is made a convolution of a more convenient one, as Bluestein did.
package fft

import (
	"unsafe"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/machine/simd"
)

type float = simd.Float

// A pair is a complex number. Go's generics cannot take the parts of its own.
type pair[F float] struct{ re, im F }

//nolint:unconvert // the conversions keep the products from being fused with the sums
func (a pair[F]) times(b pair[F]) pair[F] {
	return pair[F]{F(a.re*b.re) - F(a.im*b.im), F(a.re*b.im) + F(a.im*b.re)}
}

// Transform returns the sums of a[j]·exp(-2πi·jk/n) along an axis of a real or complex
// array, times a factor. With backward, the exponent is positive.
func Transform(a *array.Array, axis int, backward bool, factor float64) *array.Array {
	out := array.Blank(array.Type{DType: array.Promote(a.DType, array.Complex64), Shape: a.Shape})
	if a.Size() == 0 {
		return out
	}
	s := shape{array.Count(a.Shape[:axis]), a.Shape[axis], array.Count(a.Shape[axis+1:])}
	if s.inner > 1 || s.n%2 == 1 {
		a = array.Convert(a, out.DType)
	}
	switch src := a.Data.(type) {
	case []float64:
		transformReal(pairsOf[float64](out.Data.([]complex128)), src, s.n, backward, factor)
	case []float32:
		transformReal(pairsOf[float32](out.Data.([]complex64)), src, s.n, backward, factor)
	case []complex128:
		transform(pairsOf[float64](out.Data.([]complex128)), pairsOf[float64](src), s, backward, factor)
	case []complex64:
		transform(pairsOf[float32](out.Data.([]complex64)), pairsOf[float32](src), s, backward, factor)
	}
	return out
}

// A shape is that of an array around the axis, whose length is n.
type shape struct{ outer, n, inner int }

// start returns where a line starts. Its elements are inner apart.
func (s shape) start(line int) int {
	if s.inner == 1 {
		return line * s.n
	}
	return line/s.inner*s.n*s.inner + line%s.inner
}

// transform goes backward by conjugating what it reads and what it writes.
func transform[F float](dst, src []pair[F], s shape, backward bool, factor float64) {
	sign := F(1)
	if backward {
		sign = -1
	}
	read, write := pair[F]{1, sign}, pair[F]{F(factor), F(factor) * sign}
	switch p := planFor[F](s.n); {
	case p.chirp != nil:
		p.convolve(dst, src, s, read, write)
	case p.folds != nil:
		p.folded(dst, src, s, read, write)
	default:
		along := lines[F]{src, s.start, s.inner, read}
		p.pass(lines[F]{dst, s.start, s.inner, write}, along, s.outer*s.inner, nil)
	}
}

// folded takes each line for a matrix. It transforms the columns, turns each
// element by a root of unity, writes the transpose, and transforms the columns of that.
func (p *plan[F]) folded(dst, src []pair[F], s shape, read, write pair[F]) {
	first, second := p.folds[0], p.folds[1]
	plain := pair[F]{1, 1}
	columns := shape{s.outer, first.n, second.n * s.inner}
	rows := shape{s.outer * second.n, first.n, s.inner}
	turns := func(line int) []pair[F] { return p.turns[line/s.inner%second.n*first.n:] }
	from := lines[F]{src, columns.start, columns.inner, read}
	first.pass(lines[F]{dst, rows.start, rows.inner, plain}, from, columns.outer*columns.inner, turns)

	columns = shape{s.outer, second.n, first.n * s.inner}
	from = lines[F]{dst, columns.start, columns.inner, plain}
	second.pass(lines[F]{dst, columns.start, columns.inner, write}, from, columns.outer*columns.inner, nil)
}

// convolve uses that jk is (j² + k² - (k-j)²)/2.
func (p *plan[F]) convolve(dst, src []pair[F], s shape, read, write pair[F]) {
	const elementsAtOnce = 1 << 17
	long, count := len(p.response), s.outer*s.inner
	most := min(max(elementsAtOnce/long, 1), count)
	loan := array.Borrow(dtypeOf[F](), 4*most*long)
	both := pairsOf[F](loan.Data.([]F))
	padded, spectrum := both[:most*long], both[most*long:]
	for first := 0; first < count; first += most {
		some := shape{min(most, count-first), long, 1}
		for k := range some.outer {
			line, from := padded[k*long:][:long], src[s.start(first+k):]
			for j, c := range p.chirp {
				z := from[j*s.inner]
				line[j] = pair[F]{z.re, z.im * read.im}.times(c)
			}
			clear(line[s.n:])
		}
		transform(spectrum, padded, some, false, 1)
		for k := range some.outer {
			line := spectrum[k*long:][:long]
			for j, r := range p.response {
				line[j] = line[j].times(r)
			}
		}
		transform(padded, spectrum, some, true, 1)
		for k := range some.outer {
			line, to := padded[k*long:], dst[s.start(first+k):]
			for j, c := range p.chirp {
				z := line[j].times(c)
				to[j*s.inner] = pair[F]{z.re * write.re, z.im * write.im}
			}
		}
		host.Poll()
	}
	loan.Return()
}

func room[T any](n int) []T {
	var one T
	array.Reserve(n, int(unsafe.Sizeof(one)))
	return make([]T, n)
}
