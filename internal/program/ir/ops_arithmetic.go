package ir

import (
	"math"
	"math/cmplx"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
)

func init() {
	defineArithmetic()
	defineRemainders()
	defineCasts()
}

// kernelOf makes a kernel out of a generic function's three instances.
func kernelOf(r func(a, b, c float64) float64, i func(a, b, c int64) int64, z func(a, b, c complex128) complex128, loop func(out, a, b, c []float64)) array.Kernel {
	return array.Kernel{Real: r, Int: i, Complex: z, Loop: loop}
}

type number interface{ float64 | int64 | complex128 }

func add[T number](a, b, _ T) T { return a + b }
func sub[T number](a, b, _ T) T { return a - b }
func mul[T number](a, b, _ T) T { return a * b }
func div[T number](a, b, _ T) T { return a / b }
func neg[T number](a, _, _ T) T { return -a }

func defineArithmetic() {
	table[OpAdd] = Entry{
		Name: "add", Arity: 2, Linear: InAll,
		Kernel: kernelOf(add, add, add, func(out, a, b, _ []float64) {
			for i := range out {
				out[i] = a[i] + b[i]
			}
		}),
		JVP:       func(_ *Use, dx []Value) Value { return Plus(dx[0], dx[1]) },
		Transpose: func(_ *Use, _ int, ct Value) Value { return ct },
	}
	table[OpSub] = Entry{
		Name: "sub", Arity: 2, Linear: InAll,
		Kernel: kernelOf(sub, sub, sub, func(out, a, b, _ []float64) {
			for i := range out {
				out[i] = a[i] - b[i]
			}
		}),
		JVP: func(_ *Use, dx []Value) Value { return minus(dx[0], dx[1]) },
		Transpose: func(_ *Use, i int, ct Value) Value {
			if i == 1 {
				return ct.Neg()
			}
			return ct
		},
	}
	table[OpMul] = Entry{
		Name: "mul", Arity: 2, Linear: InEach, Series: productSeries,
		Kernel: kernelOf(mul, mul, mul, func(out, a, b, _ []float64) {
			for i := range out {
				out[i] = a[i] * b[i]
			}
		}),
		JVP:       multilinear,
		Transpose: func(u *Use, i int, ct Value) Value { return ct.Mul(u.X[1-i].Conj()) },
	}
	table[OpDiv] = Entry{
		Name: "div", Arity: 2, Fails: onIntegers, Series: quotientSeries,
		Kernel: kernelOf(div, func(a, b, _ int64) int64 { return a / divisor(b) }, div, func(out, a, b, _ []float64) {
			for i := range out {
				out[i] = a[i] / b[i]
			}
		}),
		// da/b - y·(db/b) never squares b, which could overflow, in either mode.
		JVP: func(u *Use, dx []Value) Value {
			dy := u.replacing(0, dx[0])
			if dx[1].Present() {
				dy = minus(dy, u.Y.Mul(dx[1].Div(u.X[1])))
			}
			return dy
		},
		Transpose: func(u *Use, _ int, ct Value) Value { return ct.Div(u.X[1].Conj()) },
	}
	table[OpNeg] = Entry{
		Name: "neg", Arity: 1, Kernel: kernelOf(neg, neg, neg, nil), JVP: linearInFirst, Transpose: selfAdjoint,
	}
	table[OpFMA] = Entry{
		Name: "fma", Arity: 3, Kernel: array.Kernel{Real: math.FMA},
		JVP: func(u *Use, dx []Value) Value {
			return Plus(multilinear(&Use{Instr: Instr{Op: OpMul}, X: u.X[:2]}, dx[:2]), dx[2])
		},
		Series: func(j *Jet) recurrence { return j.op(OpAdd, j.op(OpMul, j.X[:2]...), j.X[2]).At },
	}
	// Ldexp(x, n) is x·2^n for a whole n, in which it is flat.
	table[OpLdexp] = Entry{
		Name: "ldexp", Arity: 2, JVP: linearInFirst, Transpose: selfAdjoint,
		Kernel: binary(func(x, n float64) float64 { return math.Ldexp(x, int(min(max(n, -1e4), 1e4))) }),
	}
}

func binary(f func(a, b float64) float64) array.Kernel {
	return array.Kernel{Real: func(a, b, _ float64) float64 { return f(a, b) }}
}

func selfAdjoint(u *Use, i int, ct Value) Value { return u.replacing(i, ct) }

// minus subtracts two derivatives, of which either may be Absent.
func minus(a, b Value) Value {
	switch {
	case !b.Present():
		return a
	case !a.Present():
		return b.Neg()
	}
	return a.Sub(b)
}

func onIntegers(in *Instr) bool { return !in.Type.DType.Inexact() }

func divisor(n int64) int64 {
	if n == 0 {
		panic(fault.New("integer division by zero"))
	}
	return n
}

func defineRemainders() {
	// Adding 0·r makes the derivatives of every order NaN where r is.
	partials := []Partial{
		func(_ []Value, r Value) Value { return Lit(1).Add(Lit(0).Mul(r)) },
		func(x []Value, r Value) Value { return Lit(0).Mul(r).Sub(Apply(OpRound, x[0].Sub(r).Div(x[1]))) },
	}
	table[OpMod] = Entry{Name: "mod", Arity: 2, Kernel: binary(math.Mod), Partials: partials, Fails: onIntegers}
	table[OpMod].Int = func(a, b, _ int64) int64 { return a % divisor(b) }
	table[OpRemainder] = Entry{Name: "remainder", Arity: 2, Kernel: binary(math.Remainder), Partials: partials}
}

func defineCasts() {
	// Convert casts to the dtype of Type.
	table[OpConvert] = Entry{
		Name: "convert", Arity: 1, Pointwise: true, JVP: linearInFirst, Batch: batchLeading,
		Shape:     func(in *Instr, x []Type) Type { return Type{DType: in.Type.DType, Shape: x[0].Shape} },
		Eval:      func(u *Use) *array.Array { return array.Convert(u.X[0].Array(), u.Type.DType) },
		Transpose: castBack,
	}
	table[OpConj] = Entry{
		Name: "conj", Arity: 1, Kernel: unary(nil, cmplx.Conj), JVP: linearInFirst, Transpose: selfAdjoint,
	}
	table[OpReal] = Entry{
		Name: "real", Arity: 1, Result: realPart, JVP: linearInFirst, Transpose: castBack,
		Kernel: unary(nil, func(z complex128) complex128 { return z }),
	}
	table[OpImag] = Entry{
		Name: "imag", Arity: 1, Result: realPart, JVP: linearInFirst,
		Kernel: unary(nil, func(z complex128) complex128 { return complex(imag(z), 0) }),
		Transpose: func(u *Use, _ int, ct Value) Value {
			return ct.As(u.X[0].DType()).Mul(ImaginaryUnit(u.X[0].DType()))
		},
	}
}

func castBack(u *Use, _ int, ct Value) Value { return ct.As(u.X[0].DType()) }

// ImaginaryUnit returns i in a complex dtype.
func ImaginaryUnit(d array.DType) Value {
	return FromArray(&array.Array{Type: Type{DType: array.Complex128}, Data: []complex128{1i}}).As(d)
}

func unary(onReal func(float64) float64, onComplex func(complex128) complex128) (k array.Kernel) {
	if onReal != nil {
		k.Real = func(x, _, _ float64) float64 { return onReal(x) }
		k.Loop = func(out, x, _, _ []float64) {
			for i := range out {
				out[i] = onReal(x[i])
			}
		}
	}
	if onComplex != nil {
		k.Complex = func(z, _, _ complex128) complex128 { return onComplex(z) }
	}
	return k
}

// Add returns v + w.
func (v Value) Add(w Value) Value { return Apply(OpAdd, v, w) }

// Sub returns v - w.
func (v Value) Sub(w Value) Value { return Apply(OpSub, v, w) }

// Mul returns v · w.
func (v Value) Mul(w Value) Value { return Apply(OpMul, v, w) }

// Div returns v / w.
func (v Value) Div(w Value) Value { return Apply(OpDiv, v, w) }

// Neg returns -v.
func (v Value) Neg() Value { return Apply(OpNeg, v) }

// As casts v to a dtype.
func (v Value) As(d array.DType) Value {
	if v.DType() == d {
		return v
	}
	return Instr{Op: OpConvert, Type: Type{DType: d}}.Apply(v)
}

// Conj returns the complex conjugate of v.
func (v Value) Conj() Value {
	if !v.IsComplex() {
		return v
	}
	return Apply(OpConj, v)
}

// Real returns the real part of v.
func (v Value) Real() Value {
	if !v.IsComplex() {
		return v
	}
	return Apply(OpReal, v)
}
