package array

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/machine/gemm"
)

// A product describes a stack of m×k by k×n matrix products.
type product struct {
	count, m, k, n int
	flipA, flipB   bool // the operand is stored transposed
}

const (
	blasFrom  = 1 << 10 // multiplications below which a plain loop beats BLAS
	blasSlice = 1 << 28 // multiplications between looks for an interrupt
)

// MatMul multiplies the matrices in the last two axes of a and b, each
// transposed first if its flag says so.
func MatMul(t Type, a, b *Array, flipA, flipB bool) *Array {
	r := t.Rank()
	if t.DType.Kind() == Real && t.Size() > 0 && a.Size() > 0 {
		out := Blank(t)
		AddUpProducts(out.Data, false, 1, func(int) (Factor, Factor) { return a.factor(flipA), b.factor(flipB) })
		return out
	}
	out := New(t)
	if out.Size() > 0 && a.Size() > 0 {
		p := product{count: Count(t.Shape[:r-2]), m: t.Shape[r-2], n: t.Shape[r-1], flipA: flipA, flipB: flipB}
		p.k = a.Size() / (p.count * p.m)
		// A column is stored as a row is, and as a row it takes BLAS's loops the long way.
		p.flipB = p.flipB || (p.n == 1 && !p.flipA)
		a.storage().multiply(out.Data, a.Data, b.Data, p)
	}
	return out
}

// A Factor is a stack of real matrices, seen through a view for which IsStack holds.
type Factor struct {
	Data    any
	View    View
	Shape   []int
	Flipped bool
}

func (a *Array) factor(flipped bool) Factor {
	return Factor{a.Data, Straight(0, a.Size()), a.Shape, flipped}
}

func (f Factor) sizes() (count, rows, cols int) {
	r := len(f.Shape)
	if count, rows, cols = Count(f.Shape[:r-2]), f.Shape[r-2], f.Shape[r-1]; f.Flipped {
		return count, cols, rows
	}
	return count, rows, cols
}

func (v View) stackStrides(shape []int) ([]int, bool) {
	r := len(shape)
	l, ok := v.Under([]int{Count(shape[:r-2]), shape[r-2], shape[r-1]})
	return l.Strides, ok
}

// IsStack reports whether the matrix product can read the view, under a shape, where it is.
func (v View) IsStack(shape []int) bool {
	s, ok := v.stackStrides(shape)
	return ok && min(s[0], s[1], s[2]) >= 0
}

func stackOf[T gemm.Float](f Factor) gemm.Stack[T] {
	s, _ := f.View.stackStrides(f.Shape)
	if f.Flipped {
		s[1], s[2] = s[2], s[1]
	}
	// Along an axis of one element any step will do, and 1 is the quickest.
	_, rows, cols := f.sizes()
	for axis, length := range [...]int{1: rows, 2: cols} {
		if length == 1 {
			s[axis] = 1
		}
	}
	return gemm.Stack[T]{Data: f.Data.([]T)[f.View.Offset:], Next: s[0], Row: s[1], Col: s[2]}
}

// Thin reports whether the product of two factors has only one row, or one column.
func Thin(a, b Factor) bool {
	_, rows, _ := a.sizes()
	_, _, cols := b.sizes()
	return rows == 1 || cols == 1
}

// SumsAtOnce reports whether adding a product with this left factor in place gives the bits of adding its result.
func SumsAtOnce(a Factor) bool {
	_, _, terms := a.sizes()
	return terms <= gemm.Depth
}

// AddUpProducts writes a sum of products of stacks that are not empty to the start of dst, or adds it to what is there.
func AddUpProducts(dst any, adds bool, count int, factors func(i int) (a, b Factor)) {
	if c, ok := dst.([]float32); ok {
		addUpProducts(c, adds, count, factors)
	} else {
		addUpProducts(dst.([]float64), adds, count, factors)
	}
}

func addUpProducts[T gemm.Float](dst []T, adds bool, count int, factors func(i int) (a, b Factor)) {
	terms := make([]gemm.Term[T], count)
	var s gemm.Sizes
	for i := range terms {
		a, b := factors(i)
		s.Count, s.M, s.K = a.sizes()
		_, _, s.N = b.sizes()
		terms[i] = gemm.Term[T]{A: stackOf[T](a), B: stackOf[T](b), K: s.K}
	}
	mode := gemm.Set
	if adds {
		mode = gemm.Add
	}
	gemm.Sum(dst, mode, terms, s)
}

type gemmFunc[T element] = func(tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int)

func gemmOf[T element]() gemmFunc[T] {
	var lib gonum.Implementation
	for _, f := range []any{lib.Zgemm, lib.Cgemm} {
		if routine, ok := f.(gemmFunc[T]); ok {
			return routine
		}
	}
	return nil
}

func (slicesOf[T]) multiply(dst, left, right any, p product) {
	c, a, b := dst.([]T), left.([]T), right.([]T)
	var routine gemmFunc[T]
	// BLAS skips zeros, so it would lose the NaN of 0·Inf.
	if p.m*p.k*p.n >= blasFrom && allFinite(a) && allFinite(b) {
		routine = gemmOf[T]()
	}
	var pace pacer
	for i := range p.count {
		c, a, b := c[i*p.m*p.n:], a[i*p.m*p.k:], b[i*p.k*p.n:]
		if routine != nil {
			multiplyByBLAS(routine, c, a, b, p)
		} else {
			multiplyByLoops(c, a, b, p, &pace)
		}
	}
}

func allFinite[T element](xs []T) bool {
	for _, x := range xs {
		if isNaN(x * 0) {
			return false
		}
	}
	return true
}

// layout returns the distances between the rows and between the columns of a matrix.
func layout(rows, cols int, flipped bool) (row, col int) {
	if flipped {
		return 1, rows
	}
	return cols, 1
}

func blasLayout(rows, cols int, flipped bool) (blas.Transpose, int) {
	if flipped {
		return blas.Trans, rows
	}
	return blas.NoTrans, cols
}

func multiplyByBLAS[T element](routine gemmFunc[T], c, a, b []T, p product) {
	tA, lda := blasLayout(p.m, p.k, p.flipA)
	tB, ldb := blasLayout(p.k, p.n, p.flipB)
	rowA, _ := layout(p.m, p.k, p.flipA)
	rows := max(blasSlice/(p.k*p.n), 1)
	for i := 0; i < p.m; i += rows {
		routine(tA, tB, min(rows, p.m-i), p.n, p.k, 1, a[i*rowA:], lda, b, ldb, 1, c[i*p.n:], p.n)
		host.Poll()
	}
}

func multiplyByLoops[T element](c, a, b []T, p product, pace *pacer) {
	rowA, colA := layout(p.m, p.k, p.flipA)
	rowB, colB := layout(p.k, p.n, p.flipB)
	for i := range p.m {
		row := c[i*p.n:][:p.n]
		for l := range p.k {
			x, from := a[i*rowA+l*colA], b[l*rowB:]
			for j := range row {
				row[j] += x * from[j*colB]
			}
		}
		pace.did(p.k * p.n)
	}
}
