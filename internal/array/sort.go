package array

import (
	"math"

	"github.com/nabla-go/nabla/internal/base/parallel"
)

// ArgSort returns the places of the elements along the last axis in ascending order.
// Equal elements keep their order, and NaN comes last.
func ArgSort(a *Array) *Array {
	out := New(Type{Int64, a.Shape})
	if a.Size() == 0 {
		return out
	}
	n := a.Shape[a.Rank()-1]
	keys, places := sortKeys(a), out.Data.([]int64)
	const nanosecondsEach, taskSize = 40, 1 << 12
	rows, rowsOfTask := len(keys)/n, max(taskSize/n, 1)
	workers := parallel.Workers(nanosecondsEach * len(keys))
	Reserve(n*max(workers, 1), 32)
	parallel.Do((rows-1)/rowsOfTask+1, workers, func(tasks *parallel.Tasks) {
		items, spare := make([]keyed, n), make([]keyed, n)
		for tasks.Next() {
			for row := tasks.Index * rowsOfTask; row < min(rows, (tasks.Index+1)*rowsOfTask); row++ {
				for i := range items {
					items[i] = keyed{keys[row*n+i], int64(i)}
				}
				for i, item := range mergeSort(items, spare, tasks) {
					places[row*n+i] = item.place
				}
			}
		}
	})
	return out
}

// sortKeys returns integers that are in the order of a's elements.
func sortKeys(a *Array) []int64 {
	if a.DType.Kind() != Real {
		return Convert(a, Int64).Data.([]int64)
	}
	keys := New(Type{Int64, a.Shape}).Data.([]int64)
	for i, x := range a.Float64s() {
		keys[i] = int64(math.Float64bits(math.Abs(x)))
		if math.IsNaN(x) {
			keys[i] = math.MaxInt64
		} else if x < 0 {
			keys[i] = -keys[i]
		}
	}
	return keys
}

type keyed struct{ key, place int64 }

// mergeSort returns the items in order, in one of the two slices. Unlike the
// stable sort of package slices it takes n·log n steps, and can be interrupted.
func mergeSort(items, spare []keyed, tasks *parallel.Tasks) []keyed {
	const short, long = 8, 1 << 14
	for i := range items {
		for j := i; j%short > 0 && items[j].key < items[j-1].key; j-- {
			items[j], items[j-1] = items[j-1], items[j]
		}
	}
	for width := short; width < len(items); width *= 2 {
		for start := 0; start < len(items); start += 2 * width {
			middle, end := min(start+width, len(items)), min(start+2*width, len(items))
			merge(spare[start:end], items[start:middle], items[middle:end])
			if end%long == 0 && tasks.Stopped() {
				return nil
			}
		}
		items, spare = spare, items
	}
	return items
}

func merge(out, a, b []keyed) {
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		if b[j].key < a[i].key {
			out[i+j] = b[j]
			j++
		} else {
			out[i+j] = a[i]
			i++
		}
	}
	copy(out[i+j:], a[i:])
	copy(out[i+j:], b[j:])
}
