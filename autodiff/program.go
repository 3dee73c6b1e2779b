package autodiff

import (
	"github.com/nabla-go/nabla/internal/base/erased"
	"github.com/nabla-go/nabla/internal/calculus/transform"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/tensor"
)

// A Program is the straight line of tensor operations that a call performed. It
// is immutable. Its inputs and outputs are the leaves of X and Y in order, a
// slice of floats being one leaf. Each branch that the call took is a guard.
type Program transform.Program

// Trace returns the program of f(x), without dead code or common subexpressions.
// What f captures becomes constants.
func Trace[X, Y any](f func(X) Y, x X) *Program {
	return (*Program)(transform.FuncOf("Trace", f).Trace(erased.Of(x)))
}

// Run computes the outputs for inputs of the shapes and dtypes that were traced.
// It panics if a guard fails. A run can itself be differentiated.
func (p *Program) Run(inputs ...tensor.Tensor) []tensor.Tensor {
	values := make([]ir.Value, len(inputs))
	for i, t := range inputs {
		values[i] = valueOf(t)
	}
	var outputs []tensor.Tensor
	for _, v := range (*transform.Program)(p).Run(values) {
		outputs = append(outputs, tensorOf(v))
	}
	return outputs
}

// String lists the program, an operation to a line.
func (p *Program) String() string { return (*transform.Program)(p).IR().String() }

// A Derivative is a program that takes the inputs of another, then seeds, and
// gives derivatives. One that is known to be zero is absent, and is never computed.
type Derivative struct {
	Program *Program
	// Inputs says where among Program's inputs each seed goes, and Outputs where
	// among its outputs each derivative is, or -1 if it is absent. From JVP, Inputs
	// has an entry for each input of the original and Outputs for each output. From
	// VJP it is the other way round.
	Inputs, Outputs []int
}

// JVP returns the program from p's inputs, and the tangents of the active ones,
// to the tangents of p's outputs. A nil list makes all active.
func (p *Program) JVP(activeInputs []bool) Derivative {
	return p.derivative("JVP", derive.Forward, activeInputs, nil)
}

// VJP returns the program from p's inputs, and the cotangents of the active
// outputs, to the cotangents of the active inputs. A nil list makes all active.
func (p *Program) VJP(activeInputs, activeOutputs []bool) Derivative {
	return p.derivative("VJP", derive.Reverse, activeInputs, activeOutputs)
}

func (p *Program) derivative(op string, mode derive.Mode, inputs, outputs []bool) Derivative {
	d, seeds, results := (*transform.Program)(p).Derivative(op, mode, inputs, outputs)
	return Derivative{(*Program)(d), seeds, results}
}

// CacheStats describes the cache of derivative programs. It is keyed by the
// structure of a trace and by what is active, and holds none of a call's numbers.
type CacheStats struct {
	// Entries is at most 256, and Bytes at most 128 MiB.
	Entries, Bytes int
	Hits, Misses   int
}

// Cache describes the cache of derivative programs.
func Cache() CacheStats { return CacheStats(derive.CacheStats()) }

// ClearCache empties the cache of derivative programs, and resets its counts.
func ClearCache() { derive.ClearCache() }
