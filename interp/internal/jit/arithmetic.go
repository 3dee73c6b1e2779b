package jit

import (
	"go/token"
	"reflect"
	"strings"
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/mir"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/interp/internal/code"
	"github.com/nabla-go/nabla/interp/internal/flow"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// compute compiles an instruction on numbers, and reports whether it is one that it can.
func (b *builder) compute(instruction code.Instruction) bool {
	switch i := instruction.(type) {
	case *code.Unary:
		b.unary(i)
	case *code.Binary:
		return b.binary(i)
	case *code.SameWord:
		b.sameWord(i)
	case *code.Convert:
		b.convert(i)
	case *code.Extremum:
		return b.extremum(i)
	case *code.Complex:
		b.setAllAtOnce([]vm.Var{i.Result}, b.getAll([]vm.Var{i.Real, i.Imag}))
	default:
		return false
	}
	return true
}

func (b *builder) sameWord(i *code.SameWord) {
	x, y := b.word(i.X), b.word(i.Y)
	b.withFallback("a comparison of pointers", func(f *fork) {
		// A pointer in the argument of a derivative is a copy, and the vm must see what it is compared with.
		if null := b.Pointer(nil); x != null && y != null {
			f.unless(b.NonZero(b.Load(mir.Uint32, mir.Place{Base: b.Pointer(unsafe.Pointer(b.engine.machine.Copies()))})))
		}
		same := mir.Is(x, mir.Equal, y)
		if !i.Want {
			same = same.Not()
		}
		b.setWords(i.Result, b.Bool(same))
	})
}

func isUnsigned(v vm.Var) bool {
	return reflect.Uint <= v.Shape.Kind() && v.Shape.Kind() <= reflect.Uintptr
}
func isFloat(v vm.Var) bool {
	return v.Shape.Kind() == reflect.Float32 || v.Shape.Kind() == reflect.Float64
}

func isComplex(v vm.Var) bool {
	return v.Shape.Kind() == reflect.Complex64 || v.Shape.Kind() == reflect.Complex128
}

// setInt gives an integer variable what is left of a result at its width.
func (b *builder) setInt(v vm.Var, x *mir.Value) {
	b.setWords(v, b.Extend(x, flow.CellOfKind[v.Shape.Kind()]))
}

func (b *builder) unary(i *code.Unary) {
	switch {
	case isFloat(i.X) || isComplex(i.X):
		parts := b.get(i.X)
		for k, part := range parts {
			part = b.consume(part)
			parts[k] = b.traced(ir.OpNeg, b.Unary(mir.Neg, part.bits), part)
		}
		b.set(i.Result, parts...)
	case i.Op == token.NOT:
		b.setWords(i.Result, b.Bool(b.NonZero(b.word(i.X)).Not()))
	case i.Op == token.SUB:
		b.setInt(i.Result, b.Binary(mir.Sub, b.Int(0), b.word(i.X)))
	default:
		b.setInt(i.Result, b.Binary(mir.Xor, b.word(i.X), b.Int(-1)))
	}
}

func (b *builder) binary(i *code.Binary) bool {
	switch {
	case isComplex(i.X):
		return b.complexBinary(i)
	case code.IsComparison(i.Op):
		b.setWords(i.Result, b.Bool(b.compare(i)))
	case isFloat(i.X):
		b.set(i.Result, b.float(i.Op, b.get(i.X)[0], b.get(i.Y)[0]))
	case i.Op == token.SHL || i.Op == token.SHR:
		b.setInt(i.Result, b.shift(i))
	default:
		b.setInt(i.Result, b.integer(i))
	}
	return true
}

var (
	machineOps = map[token.Token]mir.Op{
		token.ADD: mir.Add, token.SUB: mir.Sub, token.MUL: mir.Mul, token.QUO: mir.Div,
		token.AND: mir.And, token.OR: mir.Or, token.XOR: mir.Xor,
	}
	tracedOps = map[token.Token]ir.Op{token.ADD: ir.OpAdd, token.SUB: ir.OpSub, token.MUL: ir.OpMul, token.QUO: ir.OpDiv}
)

func (b *builder) float(op token.Token, x, y *value) *value {
	x, y = b.consume(x), b.consume(y)
	return b.traced(tracedOps[op], b.Binary(machineOps[op], x.bits, y.bits), x, y)
}

func (b *builder) integer(i *code.Binary) *mir.Value {
	x, y := b.word(i.X), b.word(i.Y)
	switch i.Op {
	case token.AND_NOT:
		return b.Binary(mir.And, x, b.Binary(mir.Xor, y, b.Int(-1)))
	case token.QUO, token.REM:
		b.giveUpIf(b.NonZero(y).Not())
		quotient := b.Quotient(x, y, !isUnsigned(i.X))
		if i.Op == token.QUO {
			return quotient
		}
		return b.Binary(mir.Sub, x, b.Binary(mir.Mul, quotient, y))
	}
	return b.Binary(machineOps[i.Op], x, y)
}

func (b *builder) shift(i *code.Binary) *mir.Value {
	x, count := b.word(i.X), b.word(i.Y)
	if i.MayBeNegative {
		b.giveUpIf(mir.Is(count, mir.Less, b.Int(0)))
	}
	small := mir.Is(count, mir.Below, b.Int(64))
	switch {
	case i.Op == token.SHL:
		return b.Select(small, b.Binary(mir.ShiftLeft, x, count), b.Int(0))
	case isUnsigned(i.X):
		return b.Select(small, b.Binary(mir.ShiftRight, x, count), b.Int(0))
	}
	return b.Binary(mir.ShiftRightSigned, x, b.Select(small, count, b.Int(63)))
}

// compare returns the condition of a comparison of what is not complex.
func (b *builder) compare(i *code.Binary) mir.Condition {
	switch {
	case isFloat(i.X):
		return b.compareFloats(i.Op, b.get(i.X)[0], b.get(i.Y)[0])
	case isUnsigned(i.X):
		return relation(i.Op, b.word(i.X), b.word(i.Y), mir.Below, mir.BelowOrEqual)
	case i.X.Shape.Kind() == reflect.String:
		order := b.Call(compareStrings, mir.Int, append(b.words(i.X), b.words(i.Y)...)...)
		return relation(i.Op, order, b.Int(0), mir.Less, mir.AtMost)
	}
	return relation(i.Op, b.word(i.X), b.word(i.Y), mir.Less, mir.AtMost)
}

func compareStrings(x *byte, xLength int, y *byte, yLength int) int {
	return strings.Compare(unsafe.String(x, xLength), unsafe.String(y, yLength))
}

func relation(op token.Token, x, y *mir.Value, less, atMost mir.Relation) mir.Condition {
	switch op {
	case token.EQL:
		return mir.Is(x, mir.Equal, y)
	case token.NEQ:
		return mir.Is(x, mir.Equal, y).Not()
	case token.LSS:
		return mir.Is(x, less, y)
	case token.LEQ:
		return mir.Is(x, atMost, y)
	case token.GTR:
		return mir.Is(y, less, x)
	}
	return mir.Is(y, atMost, x)
}

func (b *builder) complexBinary(i *code.Binary) bool {
	x, y := b.get(i.X), b.get(i.Y)
	switch {
	case i.Op == token.ADD || i.Op == token.SUB:
		b.set(i.Result, b.float(i.Op, x[0], y[0]), b.float(i.Op, x[1], y[1]))
	case code.IsComparison(i.Op):
		equal := b.Binary(mir.And,
			b.Bool(b.compareFloats(token.EQL, x[0], y[0])), b.Bool(b.compareFloats(token.EQL, x[1], y[1])))
		b.setWords(i.Result, b.Bool(relation(i.Op, equal, b.Int(1), mir.Less, mir.AtMost)))
	case i.X.Shape.Kind() == reflect.Complex64:
		return false
	case i.Op == token.MUL:
		z := b.product(b.partsOf(x), b.partsOf(y))
		b.set(i.Result, z.re, z.im)
	default:
		b.complexQuotient(i)
	}
	return true
}

func (b *builder) extremum(i *code.Extremum) bool {
	if i.X.Shape.Kind() == reflect.String {
		return false
	}
	x, y := b.consume(b.get(i.X)[0]), b.consume(b.get(i.Y)[0])
	switch {
	case isFloat(i.X) && i.Max:
		b.set(i.Result, b.traced(ir.OpMax, b.Binary(mir.Max, x.bits, y.bits), x, y))
	case isFloat(i.X):
		b.set(i.Result, b.traced(ir.OpMin, b.Binary(mir.Min, x.bits, y.bits), x, y))
	default:
		less := b.compare(&code.Binary{Op: token.LSS, X: i.X, Y: i.Y})
		if i.Max {
			less = less.Not()
		}
		b.setWords(i.Result, b.Select(less, x.bits, y.bits))
	}
	return true
}

func (b *builder) convert(i *code.Convert) {
	to := flow.LeavesOf(i.Result.Shape)[0].Type
	x := b.get(i.X)
	switch {
	case isComplex(i.X):
		b.setWords(i.Result, b.Convert(b.number(x[0]), to.Kind()), b.Convert(b.number(x[1]), to.Kind()))
	case isFloat(i.X) && isFloat(i.Result):
		b.setWords(i.Result, b.Convert(b.number(x[0]), to.Kind()))
	case isFloat(i.X):
		b.setWords(i.Result, b.truncate(b.consume(x[0]).bits, i.Result))
	case !isFloat(i.Result):
		b.setInt(i.Result, x[0].bits)
	case isUnsigned(i.X) && i.X.Size() == 8:
		// Halved, it fits an int64. The lowest bit is kept for the rounding.
		n := x[0].bits
		half := b.Binary(mir.Or, b.Binary(mir.ShiftRight, n, b.Int(1)), b.Binary(mir.And, n, b.Int(1)))
		half = b.Convert(half, to.Kind())
		b.setWords(i.Result, b.Select(mir.Is(n, mir.Less, b.Int(0)), b.Binary(mir.Add, half, half), b.Convert(n, to.Kind())))
	default:
		b.setWords(i.Result, b.Convert(x[0].bits, to.Kind()))
	}
}

// truncate leaves to the vm what is out of an integer's range, where each architecture has its own answer.
func (b *builder) truncate(x *mir.Value, to vm.Var) *mir.Value {
	n := b.Convert(x, mir.Int)
	switch {
	case to.Size() < 8:
		b.giveUpIf(mir.Is(b.Extend(n, flow.CellOfKind[to.Shape.Kind()]), mir.Equal, n).Not())
	case isUnsigned(to):
		b.giveUpIf(mir.Is(n, mir.Below, b.Int(1<<63-1)).Not())
	}
	return n
}
