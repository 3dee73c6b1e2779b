package array

// Unbroadcast returns the element of a shape that is stretched to element i of another.
func Unbroadcast(i int, stretched, shape []int) (at int) {
	for back, stride := 1, 1; back <= len(shape); back++ {
		long, short := stretched[len(stretched)-back], shape[len(shape)-back]
		at, i, stride = at+i%long%short*stride, i/long, stride*short
	}
	return at
}
