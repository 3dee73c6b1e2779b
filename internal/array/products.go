package array

// SumProducts returns x[0]·x[1] + x[2]·x[3] + … for real or complex operands, which it broadcasts.
func SumProducts(t Type, x []*Array) *Array {
	out := New(t)
	switch {
	case out.Size() == 0:
	case t.DType.Kind() == Complex:
		sumProducts(out, x, loadComplex, storeComplex)
	default:
		sumProducts(out, x, load[float64], storeReal)
	}
	return out
}

func sumProducts[W float64 | complex128](out *Array, x []*Array, load func([]W, any, run), store func(any, int, []W)) {
	readers := make([]reader[W], len(x))
	for i, a := range x {
		readers[i].open(a, out.Type, load)
	}
	size := out.Size()
	result, direct := out.Data.([]W)
	if !direct {
		result = make([]W, min(size, chunk))
	}
	var pace pacer
	for lo := 0; lo < size; lo += chunk {
		hi := min(lo+chunk, size)
		sum := result[:hi-lo]
		if direct {
			sum = result[lo:hi]
		}
		for k := 0; k < len(x); k += 2 {
			a, b := readers[k].chunk(lo, hi, load)[:len(sum)], readers[k+1].chunk(lo, hi, load)[:len(sum)]
			if k == 0 {
				for i := range sum {
					sum[i] = a[i] * b[i]
				}
				continue
			}
			for i := range sum {
				sum[i] += a[i] * b[i]
			}
		}
		if !direct {
			store(out.Data, lo, sum)
		}
		pace.did(chunk * len(x))
	}
}
