package transform

import (
	"encoding/binary"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// statistics are the running mean of some samples and their sum of squares about it.
type statistics struct {
	count int
	// The samples are taken from the first, so that equal ones have no spread at all.
	first, mean, squares ir.Value
}

// add merges the rows of a chunk, as Chan, Golub and LeVeque do.
func (s *statistics) add(chunk ir.Value) {
	n := float64(chunk.Shape()[0])
	if s.count == 0 {
		first := chunk.Row(0).StopGrad()
		s.first = ir.Select(ir.Apply(ir.OpIsInf, first), ir.Lit(0), first)
	}
	chunk = chunk.Sub(s.first)
	mean := chunk.Sum(0).Div(ir.Lit(n))
	spread := chunk.Sub(mean)
	squares := spread.Mul(spread).Sum(0)
	if before := float64(s.count); before > 0 {
		gap := mean.Sub(s.mean)
		mean = s.mean.Add(gap.Mul(ir.Lit(n / (before + n))))
		squares = s.squares.Add(squares).Add(gap.Mul(gap).Mul(ir.Lit(before * n / (before + n))))
	}
	s.count, s.mean, s.squares = s.count+chunk.Shape()[0], mean, squares
}

// An Estimate is the mean of some samples, and its standard error.
type Estimate struct {
	Mean, StdErr ir.Value
	Samples      int
}

// estimate samples the one output of a survey.
func (c Func) estimate(s survey, samples int, along directions) Estimate {
	fault.Unless(samples > 0, "%s: it needs at least one sample, not %d", c.op, samples)
	var stats statistics
	s.each(samples, along, func(results []ir.Value) { stats.add(results[0]) })
	variance := stats.squares.Div(ir.Lit(float64(samples) * float64(samples-1)))
	return Estimate{stats.first.Add(stats.mean), ir.Apply(ir.OpSqrt, variance), samples}
}

// Scalars returns the mean and standard error of scalar samples.
func (e Estimate) Scalars() (mean, stdErr float64) {
	return trace.Float(e.Mean.To(nil).As(array.Float64)), trace.Float(e.StdErr.To(nil).As(array.Float64))
}

// sourceOf returns the random numbers of one sample, which do not depend on the chunk that it is in.
func sourceOf(seed uint64, sample int) *rand.Rand {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	binary.LittleEndian.PutUint64(key[8:], uint64(sample))
	key[16] = 1 // unlike tensor.Rand(seed), which may well have made x
	return rand.New(rand.NewChaCha8(key))
}

// A Distribution fills a direction with numbers of mean 0 and variance 1.
type Distribution func(direction []float64, source *rand.Rand)

// Rademacher draws -1 and 1.
func Rademacher(direction []float64, source *rand.Rand) {
	var bits uint64
	for i := range direction {
		if i%64 == 0 {
			bits = source.Uint64()
		}
		direction[i], bits = float64(bits&1)*2-1, bits>>1
	}
}

// Gaussian draws standard normal numbers.
func Gaussian(direction []float64, source *rand.Rand) {
	for i := range direction {
		direction[i] = source.NormFloat64()
	}
}

func (s side) random(draw Distribution, seed uint64) directions {
	return func(start, count int) []ir.Value {
		n := s.size()
		rows := array.New(ir.Type{Shape: []int{count, n}})
		for row := range count {
			draw(rows.Data.([]float64)[row*n:][:n], sourceOf(seed, start+row))
		}
		return s.split(ir.FromArray(rows))
	}
}

// curvaturesAt is curvatures for a scalar function.
func (c Func) curvaturesAt(at reflect.Value, order int) (survey, side, *function) {
	f, x := c.realAt(at)
	s, in := f.traceAt(f.realScalar, x).curvatures(order)
	return s, in, f
}

// realScalar is scalar, as a float even if f gives an integer.
func (f *function) realScalar(x []ir.Value) []ir.Value {
	y := f.scalar(x)
	if !inexact(y[0].Type()) {
		y[0] = y[0].As(array.Float64)
	}
	return y
}

// EstimateLaplacian is autodiff.EstimateLaplacian, for directions of any distribution.
func (c Func) EstimateLaplacian(at reflect.Value, draw Distribution, samples int, seed uint64) Estimate {
	s, in, _ := c.curvaturesAt(at, 2)
	return c.estimate(s, samples, in.random(draw, seed))
}

// EstimateLaplacianAlong is autodiff.EstimateLaplacianAlong.
func (c Func) EstimateLaplacianAlong(at reflect.Value, rows ir.Value) Estimate {
	s, in, f := c.curvaturesAt(at, 2)
	shape := f.in.Shape(inexact)
	if rows.Rank() == 0 || !slices.Equal(rows.Shape()[1:], shape) || rows.IsComplex() {
		panic(fault.New("%s: the directions are %v, not real rows of the shape %v of x", c.op, rows.Type(), shape))
	}
	return c.estimate(s, rows.Shape()[0], func(start, count int) []ir.Value {
		return in.split(rows.SliceAxis(0, start, count, 1).Reshape(count, in.size()))
	})
}

// EstimateHessianDiagonal averages v·(H v), element by element.
func (c Func) EstimateHessianDiagonal(at reflect.Value, samples int, seed uint64) Estimate {
	f, x := c.realAt(at)
	p, in := traceAt(f.gradient, x), side{f.in.Leaves, inexact}
	s := newSurvey(in, func(v []ir.Value) []ir.Value {
		return []ir.Value{in.join(v).Mul(in.join(p.push(v))).Reshape(f.in.Shape(inexact)...)}
	})
	return c.estimate(s, samples, in.random(Rademacher, seed))
}

// EstimateDerivativeSum draws coordinates with replacement.
func (c Func) EstimateDerivativeSum(at reflect.Value, order, samples int, seed uint64) Estimate {
	requireOrder(c.op, order)
	f, x := c.realAt(at)
	p, in := f.traceAt(f.realScalar, x), side{f.in.Leaves, inexact}
	n := in.size()
	fault.Unless(n > 0, "%s: x has no coordinates to draw from", c.op)
	s := newSurvey(in, func(v []ir.Value) []ir.Value {
		return []ir.Value{p.directional(v, order)[0].Mul(ir.Lit(float64(n)))}
	})
	return c.estimate(s, samples, func(start, count int) []ir.Value {
		drawn := make([]int, count)
		for row := range drawn {
			drawn[row] = sourceOf(seed, start+row).IntN(n)
		}
		return in.unitsAt(count, func(row int) int { return drawn[row] })
	})
}
