package fft

import (
	"unsafe"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/parallel"
)

// transformReal transforms real rows of an even length n. It takes each for n/2 complex numbers, and
// then tells apart, by their symmetry, the transforms of the even and the odd elements.
func transformReal[F float](dst []pair[F], src []F, n int, backward bool, factor float64) {
	half, rows := n/2, len(src)/n
	loan := array.Borrow(dtypeOf[F](), len(src))
	mixed := pairsOf[F](loan.Data.([]F)[:len(src)])
	transform(mixed, pairsOf[F](src), shape{rows, half, 1}, false, factor/2)

	sign := F(1)
	if backward {
		sign = -1
	}
	const taskSize = 1 << 12
	roots, pairs := planFor[F](half).halfRoots(), half/2+1
	rowsOfTask, parts := max(taskSize/pairs, 1), (pairs-1)/taskSize+1
	parallel.Do(((rows-1)/rowsOfTask+1)*parts, parallel.Workers(len(src)), func(tasks *parallel.Tasks) {
		for tasks.Next() {
			firstRow, first := tasks.Index/parts*rowsOfTask, tasks.Index%parts*taskSize
			for row := firstRow; row < min(firstRow+rowsOfTask, rows); row++ {
				untangle(dst[row*n:][:n], mixed[row*half:][:half], roots[:min(first+taskSize, pairs)], first, sign)
			}
		}
	})
	loan.Return()
}

// untangle writes the four elements of y that follow from elements k and n/2 - k of z, for each k from first on that has a root.
func untangle[F float](y, z, roots []pair[F], first int, sign F) {
	half := len(z)
	if first == 0 {
		y[0], y[half] = pair[F]{2 * (z[0].re + z[0].im), 0}, pair[F]{2 * (z[0].re - z[0].im), 0}
		first++
	}
	for k := first; k < len(roots); k++ {
		a, b := z[k], z[half-k]
		even := pair[F]{a.re + b.re, a.im - b.im}
		odd := pair[F]{a.im + b.im, b.re - a.re}.times(roots[k])
		sum := pair[F]{even.re + odd.re, (even.im + odd.im) * sign}
		difference := pair[F]{even.re - odd.re, (even.im - odd.im) * sign}
		y[k], y[2*half-k] = sum, pair[F]{sum.re, 0 - sum.im}
		y[half+k], y[half-k] = difference, pair[F]{difference.re, 0 - difference.im}
	}
}

// halfRoots returns the first quarter of the roots of unity for twice the plan's length.
func (p *plan[F]) halfRoots() []pair[F] {
	if p.finer.Load() == nil {
		roots := room[pair[F]](p.n/2 + 1)
		for k := range roots {
			roots[k] = root[F](k, 2*p.n)
		}
		p.finer.Store(&roots)
	}
	return *p.finer.Load()
}

// pairsOf returns the same memory as complex numbers.
func pairsOf[F float, T any](xs []T) []pair[F] {
	var one T
	count := len(xs) * int(unsafe.Sizeof(one)) / int(unsafe.Sizeof(pair[F]{}))
	return unsafe.Slice((*pair[F])(unsafe.Pointer(unsafe.SliceData(xs))), count)
}
