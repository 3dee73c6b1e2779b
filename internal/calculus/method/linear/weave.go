package linear

// A Weave is a number of blocks of one length. It puts side by side the elements that have one place in
// their blocks. A matrix whose blocks are narrow bands, as that of sensitivity equations, is then a narrow band.
type Weave int

// Operator returns an operator on n numbers as one on woven vectors.
func (w Weave) Operator(n int, apply Operator) Operator {
	if w <= 1 {
		return apply
	}
	v, image := make([]float64, n), make([]float64, n)
	return func(woven, dst []float64) {
		transpose(v, woven, n/int(w))
		apply(v, image)
		transpose(dst, image, int(w))
	}
}

// Solver takes a solver for n woven numbers, and returns that for plain vectors.
func (w Weave) Solver(n int, solve func([]complex128) bool) func([]complex128) bool {
	if w <= 1 {
		return solve
	}
	woven := make([]complex128, n)
	return func(b []complex128) bool {
		transpose(woven, b, int(w))
		solved := solve(woven)
		transpose(b, woven, n/int(w))
		return solved
	}
}

func transpose[T any](dst, src []T, rows int) {
	columns := len(src) / rows
	for i := range rows {
		for j, x := range src[i*columns:][:columns] {
			dst[j*rows+i] = x
		}
	}
}
