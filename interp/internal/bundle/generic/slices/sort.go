package slices

import (
	"cmp"
	"sort"
)

// Sort puts x in rising order, NaNs first.
func Sort[S ~[]E, E cmp.Ordered](x S) {
	// Compiled code can do all of the work for these. The vm traces the comparisons of Float64s.
	switch plain := any([]E(x)).(type) {
	case []int:
		sort.Ints(plain)
	case []string:
		sort.Strings(plain)
	case []float64:
		sort.Float64s(plain)
	default:
		SortFunc(x, cmp.Compare[E])
	}
}

// SortFunc puts x in the caller's order.
func SortFunc[S ~[]E, E any](x S, cmp func(a, b E) int) { arrange(x, cmp, false) }

// SortStableFunc is SortFunc that keeps equal elements in their order.
func SortStableFunc[S ~[]E, E any](x S, cmp func(a, b E) int) { arrange(x, cmp, true) }

// arrange has package sort order indices, so that it never sees an element.
// Its algorithms are those of the standard slices, swap for swap.
func arrange[E any](x []E, cmp func(a, b E) int, stable bool) {
	order := make([]int, len(x))
	for i := range order {
		order[i] = i
	}
	less := func(i, j int) bool { return cmp(x[order[i]], x[order[j]]) < 0 }
	if stable {
		sort.SliceStable(order, less)
	} else {
		sort.Slice(order, less)
	}
	before := Clone(x)
	for i, from := range order {
		x[i] = before[from]
	}
}

// IsSorted reports whether x is as Sort would leave it.
func IsSorted[S ~[]E, E cmp.Ordered](x S) bool { return IsSortedFunc(x, cmp.Compare[E]) }

// IsSortedFunc is IsSorted with the caller's order.
func IsSortedFunc[S ~[]E, E any](x S, cmp func(a, b E) int) bool {
	i := len(x) - 1
	for i > 0 && cmp(x[i], x[i-1]) >= 0 {
		i--
	}
	return i <= 0
}
