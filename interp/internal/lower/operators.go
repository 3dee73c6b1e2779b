package lower

import (
	"go/token"
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"github.com/nabla-go/nabla/interp/internal/code"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

func (l *lowerer) unary(u *ssa.UnOp) {
	switch u.Op {
	case token.MUL:
		l.load(u)
	case token.ARROW:
		result, ok := l.withOK(u, u.CommaOk)
		l.host(u, aChannel, l.communicate(vm.Case{Channel: l.channel(u.X), Value: result}, ok))
	default:
		l.emit(&code.Unary{Op: u.Op, Result: l.value(u), X: l.value(u.X)})
	}
}

func (l *lowerer) arithmetic(b *ssa.BinOp) *code.Binary {
	a := &code.Binary{Op: b.Op, Result: l.value(b), X: l.value(b.X), Y: l.value(b.Y)}
	if (b.Op == token.SHL || b.Op == token.SHR) && basicInfo(b.Y.Type())&types.IsUnsigned == 0 {
		count, isConstant := b.Y.(*ssa.Const)
		a.MayBeNegative = !isConstant || count.Int64() < 0
	}
	return a
}

func (l *lowerer) binary(b *ssa.BinOp) {
	switch t := b.X.Type(); {
	case basicInfo(t)&types.IsConstType == 0:
		l.equality(b)
	case isString(t) && b.Op == token.ADD:
		l.host(b, aString, vm.Concatenate(l.value(b), l.value(b.X), l.value(b.Y)))
	default:
		l.emit(l.arithmetic(b))
	}
}

// equality lowers == or != on anything but numbers, strings and booleans.
func (l *lowerer) equality(b *ssa.BinOp) {
	isNil := func(v ssa.Value) bool {
		c, ok := v.(*ssa.Const)
		return ok && c.IsNil()
	}
	a := l.arithmetic(b)
	want := b.Op == token.EQL
	if a.X.Shape.Kind() == reflect.UnsafePointer || isNil(b.X) || isNil(b.Y) {
		l.emit(&code.SameWord{Result: a.Result, X: a.X, Y: a.Y, Want: want})
		return
	}
	op := vm.Equal(a.Result, a.X, a.Y, l.Type(b.X.Type()), l.Type(b.Y.Type()), want)
	l.host(b, "a comparison of structs, arrays or interfaces", op)
}

func (l *lowerer) convert(c *ssa.Convert) {
	result := l.value(c)
	x := l.value(c.X)
	from := c.X.Type()
	to := c.Type()
	switch {
	case result.Shape == x.Shape:
		if _, ok := from.Underlying().(*types.Pointer); ok && l.elementLayout(from).HasFloats() {
			l.check("unsafe.Pointer", vm.CheckUnsafe(x, l.elementLayout(from)), x)
		}
		l.move(result, x)
	case result.Shape.Kind() == reflect.UnsafePointer || x.Shape.Kind() == reflect.UnsafePointer:
		l.host(c, "unsafe.Pointer", vm.MoveBits(result, x))
	case isString(from):
		l.host(c, aString, vm.StringToSlice(result, l.elementLayout(to), x))
	case isString(to) && basicInfo(from) == 0:
		l.host(c, aString, vm.SliceToString(result, l.elementLayout(from), x))
	case isString(to):
		l.host(c, aString, vm.RuneToString(result, x))
	default:
		l.emit(&code.Convert{Result: result, X: x})
	}
}
