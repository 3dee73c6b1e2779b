package array

import (
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/native"
	"github.com/nabla-go/nabla/internal/machine/simd"
)

// shortRun is the length below which a call to copy costs more than a loop.
const shortRun = 12

// gather copies the view's elements, from the lo-th on, and converts them as Go does.
func gather[D, S ordered](dst []D, src []S, v *View, lo int) {
	same, _ := any(src).([]D)
	for len(dst) > 0 {
		p := v.patchAt(lo, len(dst))
		n := p.runs * p.length
		if like := v.sheetsAt(lo, len(dst), p); same != nil && copyRows(dst, packed(0, p), same, p, like) {
			n *= like.count
		} else {
			gatherPatch(dst[:n], src, p)
		}
		dst, lo = dst[n:], lo+n
	}
}

func gatherPatch[D, S ordered](dst []D, src []S, p patch) {
	if p.length < shortRun && p.runs > p.length {
		for column := range p.length {
			from := p.at + column*p.step
			for to := column; to < len(dst); to, from = to+p.length, from+p.apart {
				dst[to] = D(src[from])
			}
		}
		return
	}
	same, _ := any(src).([]D)
	for to := 0; to < len(dst); to, p.at = to+p.length, p.at+p.apart {
		switch row := dst[to:][:p.length]; {
		case p.step == 0:
			fill(row, D(src[p.at]))
		case p.step == 1 && same != nil:
			copy(row, same[p.at:])
		case p.step == 1:
			castRun(row, src[p.at:])
		default:
			cast(row, src, p.run)
		}
	}
}

// scatter undoes gather.
func scatter[D, S ordered](dst []D, src []S, v *View, lo int) {
	same, _ := any(src).([]D)
	for from := 0; from < len(src); {
		p := v.patchAt(lo+from, len(src)-from)
		if same != nil && copyRows(dst, p, same, packed(from, p), sheets{count: 1}) {
			from += p.runs * p.length
			continue
		}
		for range p.runs {
			switch row := src[from:][:p.length]; {
			case p.step != 1 || p.length < shortRun:
				for i, x := range row {
					dst[p.at+i*p.step] = D(x)
				}
			case same != nil:
				copy(dst[p.at:], same[from:][:p.length])
			default:
				castRun(dst[p.at:][:p.length], row)
			}
			from, p.at = from+p.length, p.at+p.apart
		}
	}
}

// packed returns the patch of p's sizes whose elements follow each other.
func packed(at int, p patch) patch { return patch{run{at, 1}, p.length, p.runs, p.length} }

// copyRows copies a patch by machine code, if there is any for it: the
// elements of a run must follow each other, or in the source be all one. Several sheets follow each other in dst.
func copyRows[T ordered](dst []T, to patch, src []T, from patch, like sheets) (done bool) {
	size := int(unsafe.Sizeof(T(0)))
	if size < 4 || to.step != 1 || (from.step != 0 && from.step != 1) {
		return false
	}
	// Machine code checks no bounds.
	last, repeats := to.runs-1, like.count-1
	_ = dst[to.at+max(0, last*to.apart)+repeats*to.runs*to.apart+to.length-1]
	_ = src[from.at+max(0, last*from.apart)+max(0, repeats*like.apart)+(from.length-1)*from.step]
	rows := simd.Rows{
		Dst: unsafe.Pointer(&dst[to.at]), DstApart: to.apart * size,
		Src: unsafe.Pointer(&src[from.at]), SrcApart: from.apart * size,
		Count: to.runs, Bytes: to.length * size,
		Repeats: repeats, SrcSkip: (like.apart - from.runs*from.apart) * size,
	}
	return rows.Copy(native.Current(), size == 4, from.step == 0)
}

func fill[T ordered](xs []T, x T) {
	const seed = 32
	done := min(len(xs), seed)
	for i := range xs[:done] {
		xs[i] = x
	}
	for done < len(xs) {
		done += copy(xs[done:], xs[:done])
	}
}

// gatherAny is gather from the data of any array that is not complex.
func gatherAny[W lane](dst []W, data any, v *View, lo int) {
	switch src := data.(type) {
	case []float64:
		gather(dst, src, v, lo)
	case []float32:
		gather(dst, src, v, lo)
	case []int64:
		gather(dst, src, v, lo)
	case []int32:
		gather(dst, src, v, lo)
	case []uint32:
		gather(dst, src, v, lo)
	default:
		gather(dst, data.([]uint8), v, lo)
	}
}
