package code

import (
	"go/token"
	"reflect"
	"slices"

	"github.com/nabla-go/nabla/interp/internal/vm"
)

// yaegi computes as if nothing were traced. Each run of float64 arithmetic is
// followed by its twin, which repeats it through the tracer if it gave NaN.

func (p *printer) unary(i *Unary) {
	p.text("%s = %v%s", i.Result, i.Op, i.X)
	negation := vm.Arithmetic{Op: token.XOR, Site: p.site, Result: i.Result, X: i.X, Y: i.X}
	switch i.X.Shape.Kind() {
	case reflect.Float64:
		p.untwinned = append(p.untwinned, negation)
	case reflect.Complex128:
		p.op(vm.ComplexTwin(negation))
	}
}

func (p *printer) arithmetic(i *Binary) vm.Arithmetic {
	return vm.Arithmetic{Op: i.Op, Site: p.site, Result: i.Result, X: i.X, Y: i.Y}
}

func (p *printer) binary(i *Binary) {
	if i.MayBeNegative {
		p.op(vm.CheckShift(i.Y))
	}
	p.text("%s = %s %v %s", i.Result, i.X, i.Op, i.Y)
	switch {
	case i.X.Shape.Kind() == reflect.Complex128:
		p.op(vm.ComplexTwin(p.arithmetic(i)))
	case i.X.Shape.Kind() != reflect.Float64:
	case IsComparison(i.Op):
		p.op(vm.CompareTwin(p.arithmetic(i)))
	default:
		p.untwinned = append(p.untwinned, p.arithmetic(i))
	}
}

// passesUntwinned reports whether an instruction may run before the twin of earlier
// arithmetic: it is more such arithmetic, or has no effect and reads no float64 of it.
func passesUntwinned(instruction Instruction) bool {
	switch i := instruction.(type) {
	case *Unary, *Address, *Check, *Length:
		return true
	case *Load: // machine code may hand back to the vm after it has loaded an array, and never does within a run
		return i.Result.Shape.Kind() != reflect.Array && i.Result.Shape.Kind() != reflect.Struct
	case *Binary:
		return !IsComparison(i.Op)
	case *Convert:
		return reflect.Int <= i.X.Shape.Kind() && i.X.Shape.Kind() <= reflect.Uintptr
	}
	return false
}

// twin prints the twin of the arithmetic since the last one. A NaN reaches every
// result that is computed from it, so only the last results need a test.
func (p *printer) twin() {
	if len(p.untwinned) == 0 {
		return
	}
	var last []vm.Var
	for _, a := range p.untwinned {
		last = slices.DeleteFunc(last, func(v vm.Var) bool { return v.Offset == a.X.Offset || v.Offset == a.Y.Offset })
		last = append(last, a.Result)
	}
	p.op(vm.Twin(p.untwinned, last))
	p.untwinned = nil
}
