package gemm

import (
	"slices"
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/simd"
)

// A tile passes over the terms at either end whose factors on one side are all zero. That saves a half to
// five sixths of a product with triangular matrices, of which the derivatives of factorisations are made.
// Other matrices pay a look at their corners.

// A span is the terms from lo up to hi.
type span struct{ lo, hi int }

// spans has the terms that count for each row and each column of tiles in a block. With nil, all do.
type spans struct{ rows, cols []span }

func (s spans) of(row, col int) (first, count int) {
	first = max(s.rows[row].lo, s.cols[col].lo)
	if count = min(s.rows[row].hi, s.cols[col].hi) - first; count <= 0 {
		return 0, 0
	}
	return first, count
}

func (s spans) none() bool {
	hasTerms := func(s span) bool { return s.lo < s.hi }
	return s.rows != nil && (!slices.ContainsFunc(s.rows, hasTerms) || !slices.ContainsFunc(s.cols, hasTerms))
}

// termsThatCount looks through a block of each factor.
func (p *product[T]) termsThatCount(w *workspace[T], a, b Stack[T], s Sizes) spans {
	const shortestSide = 48 // below which the looking costs what it saves
	if min(s.M, s.K, s.N) < shortestSide || (a.Row != 1 && a.Col != 1) || (b.Row != 1 && b.Col != 1) {
		return spans{}
	}
	b = b.Transposed()
	if !mayEndInZeros(a, s.M, s.K) && !mayEndInZeros(b, s.N, s.K) {
		return spans{}
	}
	down := ceil(s.M, p.rows)
	w.spans = appendSpans(appendSpans(w.spans[:0], a, s.M, s.K, p.rows), b, s.N, s.K, p.cols)
	needed := spans{w.spans[:down], w.spans[down:]}
	// Zero times NaN or an infinity is NaN.
	inA, inB := worthSkipping(needed.rows, s.K), worthSkipping(needed.cols, s.K)
	inA, inB = inA && p.finite(b, s.N, s.K), inB && p.finite(a, s.M, s.K)
	if !inA && !inB {
		return spans{}
	}
	if !inA {
		takeAll(needed.rows, s.K)
	}
	if !inB {
		takeAll(needed.cols, s.K)
	}
	return needed
}

// mayEndInZeros reports whether a matrix has a small square of zeros in a corner.
func mayEndInZeros[T Float](m Stack[T], rows, k int) bool {
	const side = 4
	for _, top := range [...]int{0, rows - side} {
		for _, left := range [...]int{0, k - side} {
			at := 0
			for at < side*side && m.Data[(top+at/side)*m.Row+(left+at%side)*m.Col] == 0 {
				at++
			}
			if at == side*side {
				return true
			}
		}
	}
	return false
}

// appendSpans finds the columns between the zeros at the ends, for some rows at a time.
// It reads the matrix, one of whose steps is 1, in the order of memory.
func appendSpans[T Float](all []span, m Stack[T], rows, k, together int) []span {
	var columns [Depth]span
	for l := 0; l < k && m.Col != 1; l++ {
		columns[l] = betweenZeros(m.Data[l*m.Col:][:rows])
	}
	for top := 0; top < rows; top += together {
		end, s := min(top+together, rows), span{k, 0}
		if m.Col == 1 {
			for i := top; i < end; i++ {
				row := betweenZeros(m.Data[i*m.Row:][:k])
				s = span{min(s.lo, row.lo), max(s.hi, row.hi)}
			}
		} else {
			misses := func(l int) bool { return columns[l].hi <= top || columns[l].lo >= end }
			for s.hi = k; s.hi > 0 && misses(s.hi-1); {
				s.hi--
			}
			for s.lo = 0; s.lo < s.hi && misses(s.lo); {
				s.lo++
			}
		}
		all = append(all, span{min(s.lo, s.hi), s.hi})
	}
	return all
}

// betweenZeros returns where a line is not all zeros. If it is, lo is its length and hi is 0.
func betweenZeros[T Float](line []T) span {
	const grain = 8
	s := span{0, len(line)}
	for s.lo+grain <= len(line) && allZero((*[grain]T)(line[s.lo:])) {
		s.lo += grain
	}
	for s.lo < len(line) && line[s.lo] == 0 {
		s.lo++
	}
	if s.lo == len(line) {
		return span{len(line), 0}
	}
	for s.hi-grain > s.lo && allZero((*[grain]T)(line[s.hi-grain:])) {
		s.hi -= grain
	}
	for line[s.hi-1] == 0 {
		s.hi--
	}
	return s
}

func allZero[T Float](x *[8]T) bool {
	if unsafe.Sizeof(x[0]) == 4 {
		const signs = 1<<63 | 1<<31
		w := (*[4]uint64)(unsafe.Pointer(x))
		return (w[0]|w[1]|w[2]|w[3])&^signs == 0
	}
	w := (*[8]uint64)(unsafe.Pointer(x))
	return (w[0]|w[1]|w[2]|w[3]|w[4]|w[5]|w[6]|w[7])<<1 == 0
}

func worthSkipping(all []span, k int) bool {
	kept := 0
	for _, s := range all {
		kept += s.hi - s.lo
	}
	return 16*kept <= 15*k*len(all)
}

func takeAll(all []span, k int) {
	for i := range all {
		all[i] = span{0, k}
	}
}

// finite reports whether the sums along a matrix are finite, and so its elements. One of its steps is 1.
func (p *product[T]) finite(m Stack[T], rows, cols int) bool {
	if m.Col != 1 {
		m, rows, cols = m.Transposed(), cols, rows
	}
	sum, ok := simd.FoldOf(p.path, isSingle[T](), simd.Sum, cols)
	var sums [64]T
	for top := 0; ok && top < rows; top += len(sums) {
		some := sums[:min(len(sums), rows-top)]
		sum.Dots(unsafe.Pointer(&sums), unsafe.Pointer(&m.Data[top*m.Row]), nil, len(some), m.Row*sizeOf[T]())
		ok = !slices.ContainsFunc(some, func(x T) bool { return x*0 != 0 })
	}
	return ok
}
