package tensor

import (
	"encoding/binary"
	"math/rand/v2"
	"sync"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Of returns a copy of a number, nested slices or arrays of numbers or tensors,
// a gonum matrix or vector, or a Tensor. Integer types that are no dtype become Int64.
func Of(v any) Tensor { return wrap(valueOf("Of", v)) }

func valueOf(op string, v any) ir.Value {
	switch v := v.(type) {
	case Tensor:
		return v.ir()
	case float64:
		return trace.Value(v)
	case int:
		return ir.Int(v)
	}
	return tree.Literal(op, v)
}

// Zeros returns a Float64 tensor of zeros.
func Zeros(shape ...int) Tensor { return wrap(ir.Zeros(ir.Type{Shape: shapeOf("Zeros", shape)})) }

// Ones returns a Float64 tensor of ones.
func Ones(shape ...int) Tensor { return wrap(ir.Float(1).Broadcast(shapeOf("Ones", shape)...)) }

// Full returns a tensor filled with v, in the dtype of Of(v): Full(7, 3) is
// Int64 and Full(7.0, 3) is Float64.
func Full(v any, shape ...int) Tensor { return wrap(stretch("Full", valueOf("Full", v), shape)) }

// Eye returns the Float64 identity matrix of n rows.
func Eye(n int) Tensor {
	eye := array.New(ir.Type{Shape: shapeOf("Eye", []int{n, n})})
	for i := range n {
		eye.Data.([]float64)[i*n+i] = 1
	}
	return wrap(ir.FromArray(eye))
}

// Arange returns the Int64 vector 0, 1, …, n-1.
func Arange(n int) Tensor { return wrap(ir.Iota(shapeOf("Arange", []int{n})[0])) }

// Linspace returns n evenly spaced numbers, from exactly a to exactly b.
func Linspace(a, b float64, n int) Tensor {
	fault.Unless(n >= 0, "Linspace: the count %d is negative", n)
	from, to := trace.Value(a), trace.Value(b)
	if n < 2 {
		return wrap(from.Broadcast(n))
	}
	steps := ir.Iota(n - 1).As(array.Float64).Mul(to.Sub(from)).Div(ir.Float(float64(n - 1)))
	return wrap(ir.Concat(0, from.Add(steps), to.Reshape(1)))
}

// A Generator makes random tensors. Each call goes on where the last one
// stopped. It is safe from many goroutines.
type Generator struct {
	mu     sync.Mutex
	source rand.ChaCha8
}

// Rand returns a generator whose numbers depend only on the seed.
func Rand(seed uint64) *Generator {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	g := &Generator{}
	g.source.Seed(key)
	return g
}

// Normal returns a Float64 tensor of standard normal numbers.
func (g *Generator) Normal(shape ...int) Tensor {
	return g.draw(shapeOf("Normal", shape), (*rand.Rand).NormFloat64)
}

// Uniform returns a Float64 tensor of numbers that are uniform in [0, 1).
func (g *Generator) Uniform(shape ...int) Tensor {
	return g.draw(shapeOf("Uniform", shape), (*rand.Rand).Float64)
}

// Perm returns the Int64 numbers 0, 1, …, n-1 in a random order. Take with it shuffles rows.
func (g *Generator) Perm(n int) Tensor {
	order := array.Iota(shapeOf("Perm", []int{n})[0])
	g.mu.Lock()
	defer g.mu.Unlock()
	data := order.Data.([]int64)
	rand.New(&g.source).Shuffle(n, func(i, j int) {
		ir.Pace(i)
		data[i], data[j] = data[j], data[i]
	})
	return wrap(ir.FromArray(order))
}

func (g *Generator) draw(shape []int, next func(*rand.Rand) float64) Tensor {
	out := array.New(ir.Type{Shape: shape})
	g.mu.Lock()
	defer g.mu.Unlock()
	data, r := out.Data.([]float64), rand.New(&g.source)
	for i := range data {
		ir.Pace(i)
		data[i] = next(r)
	}
	return wrap(ir.FromArray(out))
}
