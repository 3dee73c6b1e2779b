package backend

// A Lifetime says which buffers to make before a step, and which to free after it.
type Lifetime[B comparable] struct{ Make, Free []B }

// Lifetimes plans the memory of some steps, for any back end: a buffer is made before the first that
// uses it, unless it is given, and freed after the last, unless it lasts. uses visits those of a step.
func Lifetimes[B comparable](steps int, uses func(step int, visit func(B)), given, lasts func(B) bool) []Lifetime[B] {
	plan := make([]Lifetime[B], steps)
	last := map[B]int{}
	var used []B
	for step := range plan {
		uses(step, func(b B) {
			if _, seen := last[b]; !seen {
				used = append(used, b)
				if !given(b) {
					plan[step].Make = append(plan[step].Make, b)
				}
			}
			last[b] = step
		})
	}
	for _, b := range used {
		if !lasts(b) {
			plan[last[b]].Free = append(plan[last[b]].Free, b)
		}
	}
	return plan
}
