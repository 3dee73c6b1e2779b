// Package fft takes discrete Fourier transforms of any length.
//
// Some lines of an array at a time are copied to a tile, where they lie side by side, so that a vector
// register holds the same element of several. A long line is folded into a matrix, and takes two such
// passes. A length that has a large prime factor is made a convolution of a more convenient one, as Bluestein did.
package fft

import (
	"unsafe"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/base/parallel"
	"github.com/nabla-go/nabla/internal/machine/simd"
)

type float = simd.Float

// A pair is a complex number. Go's generics cannot take the parts of its own.
type pair[F float] struct{ re, im F }

//nolint:unconvert // the conversions keep the products from being fused with the sums
func (a pair[F]) times(b pair[F]) pair[F] {
	return pair[F]{F(a.re*b.re) - F(a.im*b.im), F(a.re*b.im) + F(a.im*b.re)}
}

// Transform fills out with the sums of a[j]·exp(-2πi·jk/n) along an axis of a real or complex
// array, times a factor. With backward, the exponent is positive.
func Transform(out, a *array.Array, axis int, backward bool, factor float64) {
	if a.Size() == 0 {
		return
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
	by := scales[F]{sign, pair[F]{F(factor), F(factor) * sign}}
	switch p := planFor[F](s.n); {
	// A long convolution by itself is better folded, since it would leave most lanes of a tile empty.
	case p.stages != nil && (len(p.response) <= longestUnfolded || s.outer*s.inner > 1):
		p.pass(linesOf(dst, s), linesOf(src, s), s.outer*s.inner, by, nil)
	case p.folds != nil:
		p.folded(dst, src, s, by)
	default:
		p.convolve(dst, src, s, by)
	}
}

func linesOf[F float](data []pair[F], s shape) lines[F] { return lines[F]{data, s.start, s.inner} }

// folded takes each line for a matrix. It transforms the columns, turns each
// element by a root of unity, writes the transpose, and transforms the columns of that.
func (p *plan[F]) folded(dst, src []pair[F], s shape, by scales[F]) {
	first, second := p.folds[0], p.folds[1]
	columns := shape{s.outer, first.n, second.n * s.inner}
	rows := shape{s.outer * second.n, first.n, s.inner}
	turns := lines[F]{p.turns, func(line int) int { return line / s.inner % second.n * first.n }, 1}
	first.pass(linesOf(dst, rows), linesOf(src, columns), columns.outer*columns.inner, by, &turns)

	columns = shape{s.outer, second.n, first.n * s.inner}
	by.sign = 1
	second.pass(linesOf(dst, columns), linesOf(dst, columns), columns.outer*columns.inner, by, nil)
}

// convolve uses that jk is (j² + k² - (k-j)²)/2.
func (p *plan[F]) convolve(dst, src []pair[F], s shape, by scales[F]) {
	const elementsAtOnce = 1 << 17
	long, count := len(p.response), s.outer*s.inner
	most := min(max(elementsAtOnce/long, 1), count)
	both, loan := borrow[F](2 * most * long)
	padded, spectrum := both[:most*long], both[most*long:]
	for first := 0; first < count; first += most {
		some := shape{min(most, count-first), long, 1}
		eachPiece(some.outer, long, func(k, lo, hi int) {
			line, from := padded[k*long:], src[s.start(first+k):]
			for j := lo; j < min(hi, s.n); j++ {
				z := from[j*s.inner]
				line[j] = pair[F]{z.re, z.im * by.sign}.times(p.chirp[j])
			}
			clear(line[min(max(lo, s.n), hi):hi])
		})
		transform(spectrum, padded, some, false, 1)
		eachPiece(some.outer, long, func(k, lo, hi int) {
			line := spectrum[k*long:][lo:hi]
			for j, r := range p.response[lo:hi] {
				line[j] = line[j].times(r)
			}
		})
		transform(padded, spectrum, some, true, 1)
		eachPiece(some.outer, s.n, func(k, lo, hi int) {
			line, to := padded[k*long:], dst[s.start(first+k):]
			for j := lo; j < hi; j++ {
				z := line[j].times(p.chirp[j])
				to[j*s.inner] = pair[F]{z.re * by.result.re, z.im * by.result.im}
			}
		})
		host.Poll()
	}
	loan.Return()
}

// eachPiece shares out the elements of some lines.
func eachPiece(count, length int, visit func(line, lo, hi int)) {
	const piece = 1 << 12
	pieces := (length-1)/piece + 1
	parallel.Do(count*pieces, parallel.Workers(2*count*length), func(tasks *parallel.Tasks) {
		for tasks.Next() {
			lo := tasks.Index % pieces * piece
			visit(tasks.Index/pieces, lo, min(lo+piece, length))
		}
	})
}

func room[T any](n int) []T {
	var one T
	array.Reserve(n, int(unsafe.Sizeof(one)))
	return make([]T, n)
}
