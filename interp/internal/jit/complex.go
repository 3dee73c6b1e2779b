package jit

import (
	"go/token"
	"math"
	"math/cmplx"
	"reflect"

	"github.com/nabla-go/nabla/internal/calculus/blocklog"
	"github.com/nabla-go/nabla/internal/machine/mir"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/interp/internal/code"
)

// This file is complex division and package math/cmplx. The numbers are always Go's own. A log holds
// only real operations, so a traced call is logged as a formula in the parts, and the vm takes 0 and infinity.

// parts are a complex number whose floats have been consumed.
type parts struct{ re, im *value }

func (b *builder) partsOf(z []*value) parts { return parts{b.consume(z[0]), b.consume(z[1])} }

func (z parts) traced() bool { return z.re.term != nil || z.im.term != nil }

// A formula is a function of one complex number, or of two.
type formula func(b *builder, x, y parts) parts

var formulas = map[string]formula{
	"Exp": func(b *builder, z, _ parts) parts { return b.exp(z) },
	"Log": func(b *builder, z, _ parts) parts { return b.logarithm(z) },
	"Pow": func(b *builder, x, y parts) parts { return b.exp(b.product(y, b.logarithm(x))) },
	"Sqrt": func(b *builder, z, _ parts) parts {
		r, θ := b.polar(z)
		return b.rect(b.applied(ir.OpSqrt, r), b.float(token.MUL, θ, plain(b.Float(0.5))))
	},
	"Sin": func(b *builder, z, _ parts) parts {
		return parts{b.times(ir.OpSin, z.re, ir.OpCosh, z.im), b.times(ir.OpCos, z.re, ir.OpSinh, z.im)}
	},
	"Cos": func(b *builder, z, _ parts) parts {
		return parts{b.times(ir.OpCos, z.re, ir.OpCosh, z.im), b.applied(ir.OpNeg, b.times(ir.OpSin, z.re, ir.OpSinh, z.im))}
	},
}

// applied returns an operation of the op table on one or two floats.
func (b *builder) applied(op ir.Op, operands ...*value) *value {
	x, y := operands[0].bits, operands[len(operands)-1].bits
	return b.traced(op, b.CallPure(op.Entry().Real, mir.Float, x, y, b.Float(0)), operands...)
}

// times returns f(x)·g(y).
func (b *builder) times(f ir.Op, x *value, g ir.Op, y *value) *value {
	return b.float(token.MUL, b.applied(f, x), b.applied(g, y))
}

func (b *builder) product(x, y parts) parts {
	re := b.float(token.SUB, b.float(token.MUL, x.re, y.re), b.float(token.MUL, x.im, y.im))
	im := b.float(token.ADD, b.float(token.MUL, x.re, y.im), b.float(token.MUL, x.im, y.re))
	return parts{re, im}
}

func (b *builder) rect(r, θ *value) parts {
	return parts{b.float(token.MUL, r, b.applied(ir.OpCos, θ)), b.float(token.MUL, r, b.applied(ir.OpSin, θ))}
}

func (b *builder) polar(z parts) (r, θ *value) {
	b.moderateSize(z)
	return b.applied(ir.OpHypot, z.re, z.im), b.applied(ir.OpAtan2, z.im, z.re)
}

func (b *builder) exp(z parts) parts { return b.rect(b.applied(ir.OpExp, z.re), z.im) }

func (b *builder) logarithm(z parts) parts {
	r, θ := b.polar(z)
	return parts{b.applied(ir.OpLog, r), θ}
}

// quotient scales both numbers by a constant, which changes no derivative and keeps the squares in range.
func (b *builder) quotient(n, d parts) parts {
	scale := plain(b.Binary(mir.Div, b.Float(1), b.moderateSize(d)))
	re, im := b.float(token.MUL, d.re, scale), b.float(token.MUL, d.im, scale)
	squares := b.float(token.ADD, b.float(token.MUL, re, re), b.float(token.MUL, im, im))
	factor := b.float(token.QUO, scale, squares)
	return b.product(n, parts{b.float(token.MUL, re, factor), b.applied(ir.OpNeg, b.float(token.MUL, im, factor))})
}

// moderateSize returns about the modulus of z, and leaves to the vm one that is near 0 or infinity.
func (b *builder) moderateSize(z parts) *mir.Value {
	const least, most = 1e-100, 1e100
	size := b.Binary(mir.Add, b.Unary(mir.Abs, z.re.bits), b.Unary(mir.Abs, z.im.bits))
	b.giveUpIf(mir.Is(b.Float(least), mir.Less, size).Not())
	b.giveUpIf(mir.Is(size, mir.Less, b.Float(most)).Not())
	return size
}

// withNumber returns the result of a formula, which nothing else has used, with the number that Go gives for it.
func withNumber(v *value, number *mir.Value) *value {
	if v.term == nil {
		return plain(number)
	}
	t := *v.term
	t.Number = number
	return termValue(&t)
}

// maxTermsOfFormula is the most operations that any has.
const maxTermsOfFormula = 16

// complexCall compiles f of the values that operands returns. It reports false if a traced call has no formula.
func (b *builder) complexCall(f func(x, y complex128) complex128, derived formula, operands func() (x, y []*value)) ([]*value, bool) {
	if b.pending > blocklog.MaxSteps-maxTermsOfFormula {
		b.logPending()
	}
	first, second := operands()
	x, y := b.partsOf(first), b.partsOf(second)
	traced := x.traced() || y.traced()
	if traced && derived == nil {
		return nil, false
	}
	inParts := func(c *context, a, b, p, q float64) float64 {
		z := f(complex(a, b), complex(p, q))
		c.words[0] = math.Float64bits(imag(z))
		return real(z)
	}
	re := b.Call(inParts, mir.Float, b.Context(), x.re.bits, x.im.bits, y.re.bits, y.im.bits)
	im := b.Load(mir.Float64, b.inWords(0))
	if !traced {
		return []*value{plain(re), plain(im)}, true
	}
	z := derived(b, x, y)
	return []*value{withNumber(z.re, re), withNumber(z.im, im)}, true
}

func (b *builder) complexQuotient(i *code.Binary) {
	divide := func(n, d complex128) complex128 { return n / d }
	z, _ := b.complexCall(divide, (*builder).quotient, func() (_, _ []*value) { return b.get(i.X), b.get(i.Y) })
	b.set(i.Result, z...)
}

func complexIntrinsic(name string, fn reflect.Value) intrinsic {
	if special := specialComplex(name); special != nil {
		return special
	}
	f, isBinary := fn.Interface().(func(x, y complex128) complex128)
	if unary, is := fn.Interface().(func(complex128) complex128); is {
		f = func(z, _ complex128) complex128 { return unary(z) }
	} else if !isBinary {
		return nil
	}
	return func(b *builder, i *code.Call) {
		operands := func() (_, _ []*value) { return b.get(i.Args[0]), b.get(i.Args[len(i.Args)-1]) }
		if z, ok := b.complexCall(f, formulas[name], operands); ok {
			b.set(i.Results[0], z...)
		} else {
			b.handOver("a call of cmplx." + name)
		}
	}
}

// specialComplex has the functions that are real operations in Go too.
func specialComplex(name string) intrinsic {
	var compute func(b *builder, z parts) []*value
	switch name {
	case "Abs":
		compute = func(b *builder, z parts) []*value {
			return []*value{b.traced(ir.OpHypot, b.CallPure(math.Hypot, mir.Float, z.re.bits, z.im.bits), z.re, z.im)}
		}
	case "Phase":
		compute = func(b *builder, z parts) []*value {
			return []*value{b.traced(ir.OpAtan2, b.CallPure(math.Atan2, mir.Float, z.im.bits, z.re.bits), z.im, z.re)}
		}
	case "Conj":
		compute = func(b *builder, z parts) []*value {
			return []*value{z.re, b.traced(ir.OpNeg, b.Unary(mir.Neg, z.im.bits), z.im)}
		}
	case "Rect":
		return func(b *builder, i *code.Call) {
			rect := func(z, _ complex128) complex128 { return cmplx.Rect(real(z), imag(z)) }
			derived := func(b *builder, z, _ parts) parts { return b.rect(z.re, z.im) }
			z, _ := b.complexCall(rect, derived, func() (_, _ []*value) { return b.getAll(i.Args), b.getAll(i.Args) })
			b.set(i.Results[0], z...)
		}
	default:
		return nil
	}
	return func(b *builder, i *code.Call) { b.set(i.Results[0], compute(b, b.partsOf(b.get(i.Args[0])))...) }
}
