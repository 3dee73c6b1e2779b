package lower

import (
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/nabla-go/nabla/interp/internal/vm"
)

func isComparison(op token.Token) bool { return op.Precedence() == token.EQL.Precedence() }

func (l *lowerer) unary(u *ssa.UnOp) {
	switch u.Op {
	case token.MUL:
		l.load(u, l.place(u.X))
	case token.ARROW:
		result, ok := l.withOK(u, u.CommaOk)
		l.op(l.communicate(vm.Case{Channel: l.channel(u.X), Value: result}, ok))
	default:
		result, x := l.value(u), l.value(u.X)
		l.text("%s = %v%s", result, u.Op, x)
		if isFloat64(u.Type()) {
			l.untwinned = append(l.untwinned, vm.Arithmetic{Op: token.XOR, Site: l.site, Result: result, X: x, Y: x})
		}
	}
}

func (l *lowerer) arithmetic(b *ssa.BinOp) vm.Arithmetic {
	return vm.Arithmetic{Op: b.Op, Site: l.site, Result: l.value(b), X: l.value(b.X), Y: l.value(b.Y)}
}

func (l *lowerer) binary(b *ssa.BinOp) {
	a, t := l.arithmetic(b), b.X.Type()
	switch {
	case basicInfo(t)&types.IsConstType == 0:
		l.op(l.equality(b, a))
		return
	case isString(t) && b.Op == token.ADD:
		l.op(vm.Concatenate(a.Result, a.X, a.Y))
		return
	case b.Op == token.SHL || b.Op == token.SHR:
		if _, isConstant := b.Y.(*ssa.Const); basicInfo(b.Y.Type())&types.IsUnsigned == 0 && (!isConstant || b.Y.(*ssa.Const).Int64() < 0) {
			l.op(vm.CheckShift(a.Y))
		}
	}
	l.text("%s = %s %v %s", a.Result, a.X, b.Op, a.Y)
	if isFloat64(t) && isComparison(b.Op) {
		l.op(vm.CompareTwin(a))
	} else if isFloat64(t) {
		l.untwinned = append(l.untwinned, a)
	}
}

// equality is == or != on anything but numbers, strings and booleans.
func (l *lowerer) equality(b *ssa.BinOp, a vm.Arithmetic) vm.Op {
	isNil := func(v ssa.Value) bool {
		c, ok := v.(*ssa.Const)
		return ok && c.IsNil()
	}
	if a.X.Shape.Kind() == reflect.UnsafePointer || isNil(b.X) || isNil(b.Y) {
		return vm.SameWord(a.Result, a.X, a.Y, b.Op == token.EQL)
	}
	return vm.Equal(a.Result, a.X, a.Y, l.Type(b.X.Type()), l.Type(b.Y.Type()), b.Op == token.EQL)
}

// passesUntwinned reports whether instr may run before the twin of earlier
// arithmetic: it is more such arithmetic, or has no effect and reads no float64 of it.
func (l *lowerer) passesUntwinned(instr ssa.Instruction) bool {
	switch i := instr.(type) {
	case *ssa.DebugRef, *ssa.Extract, *ssa.Field, *ssa.FieldAddr, *ssa.IndexAddr, *ssa.Index, *ssa.ChangeType:
		return true
	case *ssa.UnOp:
		return i.Op != token.ARROW
	case *ssa.BinOp:
		return !isComparison(i.Op)
	case *ssa.Convert:
		return basicInfo(i.X.Type())&types.IsInteger != 0
	}
	return false
}

// twin emits the twin of the arithmetic since the last one. A NaN reaches every
// result that is computed from it, so only the last results need a test.
func (l *lowerer) twin() {
	if len(l.untwinned) == 0 {
		return
	}
	var last []vm.Var
	for _, a := range l.untwinned {
		last = append(slices.DeleteFunc(last, func(v vm.Var) bool { return v.Offset == a.X.Offset || v.Offset == a.Y.Offset }), a.Result)
	}
	l.op(vm.Twin(l.untwinned, last))
	l.untwinned = nil
}

func (l *lowerer) convert(c *ssa.Convert) {
	result, x := l.value(c), l.value(c.X)
	from, to := c.X.Type(), c.Type()
	switch {
	case result.Shape == x.Shape || result.Shape.Kind() == reflect.UnsafePointer || x.Shape.Kind() == reflect.UnsafePointer:
		if _, ok := from.Underlying().(*types.Pointer); ok && l.elementLayout(from).HasFloats() {
			l.op(vm.CheckUnsafe(x, l.elementLayout(from)))
		}
		l.op(vm.MoveBits(result, x))
	case isString(from):
		l.op(vm.StringToSlice(result, l.elementLayout(to), x))
	case isString(to) && basicInfo(from) == 0:
		l.op(vm.SliceToString(result, l.elementLayout(from), x))
	case isString(to):
		l.op(vm.RuneToString(result, x))
	default:
		l.op(vm.Convert(result, x, l.site))
	}
}

func (l *lowerer) changeInterface(result, x ssa.Value) {
	l.op(vm.Assert(&vm.Assertion{Result: l.value(result), X: l.value(x), From: l.Type(x.Type()), To: l.Type(result.Type()), Converts: true}))
}
