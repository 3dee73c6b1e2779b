package solver

import (
	"slices"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/flat"
	"github.com/nabla-go/nabla/internal/calculus/method/linear"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A form is a program from x and the parameters to one vector, with what has been made of it so far.
type form struct {
	*session
	program *ir.Program
	value   *flat.Func
	fixedAt int // the version of the parameters that value has
	// linear is the quick derivative. It is for linearAt, and for the parameters of a version.
	linear        *flat.Linear
	linearAt      []float64
	linearVersion int
	// These are by mode: the derived products with the Jacobian, and the x that each has been given.
	products   [2]*flat.Func
	productsAt [2]*float64
	gradient   *form
}

// evaluate writes the value at x, and reports whether the program holds there.
func (f *form) evaluate(x, dst []float64) (holds bool) {
	if f.value == nil {
		f.value, f.fixedAt = flat.Compile(f.program, 1), -1
	}
	if f.fixedAt != f.version {
		f.value.Fix(f.parameters)
		f.fixedAt = f.version
	}
	copy(f.value.In[0], x)
	return f.value.Run(dst)
}

// product returns the product with the Jacobian at x, or in reverse with its transpose.
func (f *form) product(mode derive.Mode, x []float64) linear.Operator {
	x = slices.Clone(x)
	return func(v, dst []float64) {
		if !f.linearise(x) {
			f.derivedProduct(mode, x, v, dst)
			return
		}
		if mode == derive.Forward {
			f.linear.Push(v, dst)
		} else {
			f.linear.Pull(v, dst)
		}
		if !linear.Finite(dst) {
			f.derivedProduct(mode, x, v, dst)
		}
	}
}

// columns returns the Jacobian at x, a column after another, or nil if the quick derivative will not do.
func (f *form) columns(x []float64) []float64 {
	if !f.linearise(x) {
		return nil
	}
	if matrix := f.linear.Jacobian(); linear.Finite(matrix) {
		return matrix
	}
	return nil
}

// linearise moves the quick derivative to x, and reports whether there is one.
func (f *form) linearise(x []float64) bool {
	if f.linearAt != nil && (f.linear == nil || (f.linearVersion == f.version && slices.Equal(f.linearAt, x))) {
		return f.linear != nil
	}
	if f.value == nil || f.fixedAt != f.version || !slices.Equal(f.value.In[0], x) {
		f.evaluate(x, make([]float64, f.program.Type(f.program.Outputs[0]).Size()))
	}
	if f.linearAt == nil {
		f.linear = f.value.Linear()
	}
	f.linearAt, f.linearVersion = append(f.linearAt[:0], x...), f.version
	if f.linear != nil {
		f.linear.Update()
	}
	return f.linear != nil
}

// derivedProduct is told an x that is never changed, and so is known by its address.
func (f *form) derivedProduct(mode derive.Mode, x, v, dst []float64) {
	if f.products[mode] == nil {
		f.products[mode] = flat.Compile(productOf(f.program.Unchecked(), mode, 1), 1)
	}
	product := f.products[mode]
	if f.productsAt[mode] != &x[0] {
		product.Fix(x, f.parameters)
		f.productsAt[mode] = &x[0]
	}
	copy(product.In[0], v)
	mustRun(product, dst)
}

// mustRun runs a program that is known to hold, unless a solver inside it fails.
func mustRun(f *flat.Func, dst []float64) {
	if !f.Run(dst) {
		if f.Failure != nil {
			panic(f.Failure)
		}
		panic(fault.New("a rule of a derivative takes another branch than the one that was traced"))
	}
}

// productOf returns the program that takes a seed and then p's inputs. Forward, it gives the derivative of p's
// one output along a seed for the first input. In reverse it gives the gradients in as many inputs as are active.
func productOf(p *ir.Program, mode derive.Mode, active int) *ir.Program {
	lengths := inputLengths(p)
	seed, results := lengths[0], []int{p.Type(p.Outputs[0]).Size()}
	if mode == derive.Reverse {
		seed, results = results[0], lengths[:active]
	}
	return programOf(append([]int{seed}, lengths...), func(in []ir.Value) []ir.Value {
		return products(p, mode, active, in[1:], in[0], results)
	})
}

// products applies the derivative of p to a seed, and returns vectors of the given lengths.
func products(p *ir.Program, mode derive.Mode, active int, at []ir.Value, seed ir.Value, lengths []int) []ir.Value {
	var results []ir.Value
	if mode == derive.Forward {
		_, results = derive.Push(p, fitted(p, at), []ir.Value{seed})
	} else {
		_, results = derive.Pull(p, fitted(p, at), []ir.Value{seed}, derive.All(active))
	}
	results = results[:len(lengths)]
	for i, n := range lengths {
		if !results[i].Present() {
			results[i] = ir.Zeros(ir.Type{Shape: []int{n}})
		}
	}
	return results
}

// slope returns the form of the gradient: of the one result, or of half the sum of the results' squares.
func (f *form) slope(squares bool) *form {
	if f.gradient == nil {
		p, lengths := f.program.Unchecked(), inputLengths(f.program)
		f.gradient = &form{session: f.session, program: programOf(lengths, func(in []ir.Value) []ir.Value {
			seed := vector([]float64{1})
			if squares {
				seed = replay(p, in...)[0]
			}
			return products(p, derive.Reverse, 1, in, seed, lengths[:1])
		})}
	}
	return f.gradient
}
