package ir

import (
	"math/cmplx"

	"github.com/nabla-go/nabla/internal/array"
)

var (
	OpConj = newOp()
	OpReal = newOp()
	OpImag = newOp()
)

func init() {
	// Convert casts to the dtype of Type.
	define(OpConvert, Entry{
		Name: "convert", Arity: 1, Pointwise: true,
		Shape:     func(in *Instr, x []Type) Type { return Type{DType: in.Type.DType, Shape: x[0].Shape} },
		Eval:      func(u *Use) *array.Array { return array.Convert(u.X[0].Array(), u.Type.DType) },
		Device:    planned,
		JVP:       linearInFirst,
		Transpose: castBack,
		Batch:     batchLeading,
	})
	define(OpConj, Entry{
		Name: "conj", Arity: 1, Formula: written(Template, `\overline{%s}`),
		Kernel:    unary(nil, cmplx.Conj, nil),
		Device:    hostOnly,
		JVP:       linearInFirst,
		Transpose: selfAdjoint,
	})
	define(OpReal, Entry{
		Name: "real", Arity: 1, Result: realPart, Formula: Formula{Notation: Named("Re")},
		Kernel:    unary(nil, func(z complex128) complex128 { return z }, nil),
		Device:    hostOnly,
		JVP:       linearInFirst,
		Transpose: castBack,
	})
	define(OpImag, Entry{
		Name: "imag", Arity: 1, Result: realPart, Formula: Formula{Notation: Named("Im")},
		Kernel: unary(nil, func(z complex128) complex128 { return complex(imag(z), 0) }, nil),
		Device: hostOnly,
		JVP:    linearInFirst,
		Transpose: func(u *Use, _ int, ct Value) Value {
			return ct.As(u.X[0].DType()).Mul(ImaginaryUnit(u.X[0].DType()))
		},
	})
}

func castBack(u *Use, _ int, ct Value) Value { return ct.As(u.X[0].DType()) }

// ImaginaryUnit returns i in a complex dtype.
func ImaginaryUnit(d array.DType) Value {
	return FromArray(&array.Array{Type: Type{DType: array.Complex128}, Data: []complex128{1i}}).As(d)
}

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
