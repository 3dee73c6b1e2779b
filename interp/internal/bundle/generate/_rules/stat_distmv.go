package distmv

import "slices"

// findUnob does without a package that is not bundled.
func findUnob(observed []int, dim int) (unobserved []int) {
	for i := range dim {
		if !slices.Contains(observed, i) {
			unobserved = append(unobserved, i)
		}
	}
	return unobserved
}
