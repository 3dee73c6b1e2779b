package gemm_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nabla-go/nabla/internal/machine/gemm"
	"github.com/nabla-go/nabla/internal/machine/native/nativetest"
)

// stack returns small whole numbers, whose sums are exact in any order, in one of several layouts among NaNs.
func stack[T gemm.Float](r *rand.Rand, count, rows, cols int) gemm.Stack[T] {
	s := []gemm.Stack[T]{
		{Row: cols, Col: 1}, {Row: 1, Col: rows}, {Row: cols + 3, Col: 1}, {Row: 1, Col: (rows/128 + 1) * 128},
		{Row: 2*cols + 1, Col: 2}, {Row: 0, Col: 1}, {Row: 1, Col: 0},
	}[r.IntN(7)]
	span := (rows-1)*s.Row + (cols-1)*s.Col + 1
	s.Next = span * r.IntN(3)
	s.Data = make([]T, (count-1)*s.Next+span)
	for i := range s.Data {
		s.Data[i] = T(math.NaN())
	}
	for i := range count * rows * cols {
		s.Data[i/rows/cols*s.Next+i/cols%rows*s.Row+i%cols*s.Col] = T(r.IntN(9) - 4)
	}
	if r.IntN(4) == 0 {
		s.Data[0] = T(math.Inf(1))
	}
	return s
}

func check[T gemm.Float](t *testing.T, r *rand.Rand, s gemm.Sizes) {
	const margin, untouched = 70, 12345
	a, b := stack[T](r, s.Count, s.M, s.K), stack[T](r, s.Count, s.K, s.N)
	c := make([]T, s.Count*s.M*s.N+margin)
	for i := range c {
		c[i] = untouched
	}
	gemm.Multiply(c, a, b, s)
	for at, got := range c {
		matrix, i, j, want := at/s.N/s.M, at/s.N%s.M, at%s.N, T(0)
		for l := 0; l < s.K && matrix < s.Count; l++ {
			want += a.Data[matrix*a.Next+i*a.Row+l*a.Col] * b.Data[matrix*b.Next+l*b.Row+j*b.Col]
		}
		if matrix >= s.Count {
			want = untouched
		}
		if got != want && (!math.IsNaN(float64(got)) || !math.IsNaN(float64(want))) {
			t.Fatalf("%+v in %T, with steps %d, %d and %d, %d: element %d is %v, want %v", s, got, a.Row, a.Col, b.Row, b.Col, at, got, want)
		}
	}
}

func TestAgainstPlainLoops(t *testing.T) {
	nativetest.EachPath(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 0))
		side := func() int {
			return []int{1, 1 + r.IntN(8), 1 + r.IntN(70), 64, 250 + r.IntN(20), 500 + r.IntN(30), 4090 + r.IntN(9)}[r.IntN(7)]
		}
		for _, sides := range [][3]int{{1, 9001, 53}, {7, 8192, 1}, {5, 140_000, 3}, {1, 30, 700}} {
			s := gemm.Sizes{Count: 1, M: sides[0], K: sides[1], N: sides[2]}
			check[float64](t, r, s)
			check[float32](t, r, s)
		}
		for done := 0; done < 600; {
			s := gemm.Sizes{Count: []int{1, 1, 3, 200}[r.IntN(4)], M: side(), K: side(), N: side()}
			if work := s.Count * s.M * s.K * s.N; work < 200_000 || (work < 30_000_000 && done%50 == 0) {
				check[float64](t, r, s)
				check[float32](t, r, s)
				done++
			}
		}
	})
}

// banded returns a matrix with zeros of either sign outside some diagonals, and perhaps an infinity within.
func banded[T gemm.Float](r *rand.Rand, rows, cols int) gemm.Stack[T] {
	s := []gemm.Stack[T]{{Row: cols, Col: 1}, {Row: 1, Col: rows}}[r.IntN(2)]
	s.Data = make([]T, rows*cols)
	band := [][2]int{{-rows, 0}, {0, cols}, {-rows, cols}, {-9, 30}, {cols, cols}}[r.IntN(5)]
	for at := range s.Data {
		i, j, x := at/cols, at%cols, T(r.IntN(9)-4)
		if j-i < band[0] || j-i > band[1] {
			x *= 0
		}
		s.Data[i*s.Row+j*s.Col] = x
	}
	if r.IntN(4) == 0 {
		s.Data[r.IntN(len(s.Data))] = T(math.Inf(1))
	}
	return s
}

func checkBanded[T gemm.Float](t *testing.T, r *rand.Rand, s gemm.Sizes, mode gemm.Mode) {
	a, b := banded[T](r, s.M, s.K), banded[T](r, s.K, s.N)
	c := gemm.Stack[T]{Data: slices.Repeat([]T{7}, s.M*s.N), Row: s.N, Col: 1}
	gemm.Update(c, mode, a, b, s)
	for at, got := range c.Data {
		var sum T
		for l := range s.K {
			sum += a.Data[at/s.N*a.Row+l*a.Col] * b.Data[l*b.Row+at%s.N*b.Col]
		}
		want := [...]T{gemm.Set: sum, gemm.Add: 7 + sum, gemm.Subtract: 7 - sum}[mode]
		if got != want && (!math.IsNaN(float64(got)) || !math.IsNaN(float64(want))) {
			t.Fatalf("%+v in %T, mode %d: element %d is %v, want %v", s, got, mode, at, got, want)
		}
	}
}

func TestZerosThatArePassedOverChangeNothing(t *testing.T) {
	nativetest.EachPath(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(2, 0))
		for i := range 60 {
			s := gemm.Sizes{Count: 1, M: 48 + r.IntN(60), K: 48 + r.IntN(60) + i%2*230, N: 48 + r.IntN(60)}
			checkBanded[float64](t, r, s, gemm.Mode(i%3))
			checkBanded[float32](t, r, s, gemm.Mode(i%3))
		}
	})
}

func benchmark[T gemm.Float](b *testing.B, s gemm.Sizes, flipA, flipB bool) {
	x, y := gemm.Stack[T]{Data: make([]T, s.M*s.K), Row: s.K, Col: 1}, gemm.Stack[T]{Data: make([]T, s.K*s.N), Row: s.N, Col: 1}
	if flipA {
		x.Row, x.Col = 1, s.M
	}
	if flipB {
		y.Row, y.Col = 1, s.K
	}
	for _, data := range [][]T{x.Data, y.Data} {
		for i := range data {
			data[i] = T(i % 7)
		}
	}
	c := make([]T, s.M*s.N)
	for b.Loop() {
		gemm.Multiply(c, x, y, s)
	}
	b.ReportMetric(float64(2*s.M*s.K*s.N*b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
}

func BenchmarkMultiply(b *testing.B) {
	for _, c := range []struct {
		name         string
		m, k, n      int
		flipA, flipB bool
	}{
		{"64", 64, 64, 64, false, false}, {"256", 256, 256, 256, false, false}, {"1024", 1024, 1024, 1024, false, false},
		{"1024-left-transposed", 1024, 1024, 1024, true, false}, {"1024-right-transposed", 1024, 1024, 1024, false, true},
		{"layer", 256, 784, 512, false, false}, {"layer-gradient", 784, 256, 512, true, false},
		{"tall", 20000, 64, 64, false, false}, {"deep", 64, 20000, 64, true, false},
		{"by-vector", 2000, 2000, 1, false, false}, {"vector-by", 1, 2000, 2000, false, false},
	} {
		s := gemm.Sizes{Count: 1, M: c.m, K: c.k, N: c.n}
		b.Run(c.name+"/float64", func(b *testing.B) { benchmark[float64](b, s, c.flipA, c.flipB) })
		b.Run(c.name+"/float32", func(b *testing.B) { benchmark[float32](b, s, c.flipA, c.flipB) })
	}
}
