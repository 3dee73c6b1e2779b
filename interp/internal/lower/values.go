package lower

import (
	"fmt"
	"go/constant"
	"go/types"
	"reflect"
	"slices"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/nabla-go/nabla/interp/internal/vm"
)

func (l *lowerer) temporary(t types.Type) vm.Var { return l.body.Memory.Add(l.Layout(t)) }

// value returns the variable that holds v.
func (l *lowerer) value(v ssa.Value) vm.Var {
	variable, ok := l.values[v]
	if !ok {
		variable = l.allocate(v)
		l.values[v] = variable
	}
	return variable
}

// allocate finds room for v. A value never changes, so a part of one can share its memory.
func (l *lowerer) allocate(v ssa.Value) vm.Var {
	switch v := v.(type) {
	case *ssa.Const:
		return l.constant(v)
	case *ssa.Function:
		return l.fixed(l.Layout(v.Type()), l.FuncValue(v))
	case *ssa.Global:
		return l.pointerTo(l.Global(v, true))
	case *ssa.Extract:
		return l.tuple(v.Tuple)[v.Index]
	case *ssa.Field:
		whole := l.value(v.X)
		return vm.Var{Offset: whole.Offset + whole.Shape.Field(v.Field).Offset, Layout: l.Layout(v.Type())}
	case *ssa.ChangeType:
		if l.isAlias(v) {
			return vm.Var{Offset: l.value(v.X).Offset, Layout: l.Layout(v.Type())}
		}
	case *ssa.Range:
		if isString(v.X.Type()) {
			return l.temporary(types.Typ[types.Int])
		}
		return l.temporary(types.Typ[types.UnsafePointer])
	}
	return l.temporary(v.Type())
}

// isAlias is false between interfaces with methods, whose values name their static type.
func (l *lowerer) isAlias(c *ssa.ChangeType) bool {
	methods, ok := c.Type().Underlying().(*types.Interface)
	return !ok || methods.NumMethods() == 0
}

func (l *lowerer) optional(v ssa.Value) *vm.Var {
	if v == nil {
		return nil
	}
	return new(l.value(v))
}

// tuple returns the variables that hold the parts of v.
func (l *lowerer) tuple(v ssa.Value) []vm.Var {
	if _, ok := l.tuples[v]; !ok {
		var parts []vm.Var
		for _, t := range partTypes(v) {
			parts = append(parts, l.temporary(t))
		}
		l.tuples[v] = parts
	}
	return l.tuples[v]
}

// results returns the variables that hold v, which may be a tuple.
func (l *lowerer) results(v ssa.Value) []vm.Var {
	if _, many := v.Type().(*types.Tuple); many {
		return slices.Clip(l.tuple(v))
	}
	return []vm.Var{l.value(v)}
}

func partTypes(v ssa.Value) (parts []types.Type) {
	if next, ok := v.(*ssa.Next); ok {
		// Its own type leaves out the parts that are not used.
		if m, ok := next.Iter.(*ssa.Range).X.Type().Underlying().(*types.Map); ok {
			return []types.Type{types.Typ[types.Bool], m.Key(), m.Elem()}
		}
		return []types.Type{types.Typ[types.Bool], types.Typ[types.Int], types.Typ[types.Rune]}
	}
	for part := range v.Type().(*types.Tuple).Variables() {
		parts = append(parts, part.Type())
	}
	return parts
}

// withOK returns the variables of an instruction that may have the form v, ok.
func (l *lowerer) withOK(v ssa.Value, commaOK bool) (result vm.Var, ok *vm.Var) {
	if commaOK {
		return l.tuple(v)[0], &l.tuple(v)[1]
	}
	return l.value(v), nil
}

type constantKey struct {
	layout *vm.Layout
	value  any // nil for the zero value
}

func (l *lowerer) fixed(layout *vm.Layout, value reflect.Value) vm.Var {
	v := l.body.Memory.Add(layout)
	if value.IsValid() {
		l.body.Constants = append(l.body.Constants, vm.Constant{Var: v, Value: value})
	}
	return v
}

// shared is fixed, with one variable for equal values.
func (l *lowerer) shared(layout *vm.Layout, value any) vm.Var {
	key := constantKey{layout, value}
	if _, ok := l.constants[key]; !ok {
		l.constants[key] = l.fixed(layout, reflect.ValueOf(value))
	}
	return l.constants[key]
}

func (l *lowerer) pointerTo(p unsafe.Pointer) vm.Var {
	return l.shared(l.Layout(types.Typ[types.UnsafePointer]), p)
}

func (l *lowerer) integer(n int) vm.Var { return l.shared(l.Layout(types.Typ[types.Int]), n) }

func (l *lowerer) constant(c *ssa.Const) vm.Var {
	layout := l.Layout(c.Type())
	if c.Value == nil {
		return l.shared(layout, nil)
	}
	v := reflect.New(layout.Shape).Elem()
	switch kind := v.Kind(); {
	case kind == reflect.UnsafePointer:
		return l.shared(layout, uintptr(c.Uint64()))
	case kind == reflect.Bool:
		v.SetBool(constant.BoolVal(c.Value))
	case kind == reflect.String && c.Value.Kind() != constant.String:
		v.SetString(string(rune(c.Int64())))
	case kind == reflect.String:
		v.SetString(constant.StringVal(c.Value))
	case v.CanInt():
		v.SetInt(c.Int64())
	case v.CanUint():
		v.SetUint(c.Uint64())
	case v.CanFloat():
		v.SetFloat(rounded(c.Value, layout.Size()))
	case v.CanComplex():
		v.SetComplex(complex(rounded(constant.Real(c.Value), layout.Size()/2), rounded(constant.Imag(c.Value), layout.Size()/2)))
	default:
		panic(fmt.Errorf("no way to make a %v of the constant %v", c.Type(), c.Value))
	}
	return l.shared(layout, v.Interface())
}

// rounded rounds a constant once, to a float of the given size. A constant is never −0.
func rounded(c constant.Value, size uintptr) float64 {
	x, _ := constant.Float64Val(constant.ToFloat(c))
	if size == 4 {
		narrow, _ := constant.Float32Val(constant.ToFloat(c))
		x = float64(narrow)
	}
	if x == 0 {
		return 0
	}
	return x
}

// users returns the instructions that use v when the code runs.
func users(v ssa.Value) []ssa.Instruction {
	return slices.DeleteFunc(slices.Clone(*v.Referrers()), isDebug)
}

func isDebug(instr ssa.Instruction) bool {
	_, ok := instr.(*ssa.DebugRef)
	return ok
}

func basicInfo(t types.Type) types.BasicInfo {
	if basic, ok := t.Underlying().(*types.Basic); ok {
		return basic.Info()
	}
	return 0
}

func isString(t types.Type) bool { return basicInfo(t)&types.IsString != 0 }

func isFloat64(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Kind() == types.Float64
}

// elementOf returns what a pointer, slice, array or channel holds.
func elementOf(t types.Type) types.Type {
	return t.Underlying().(interface{ Elem() types.Type }).Elem()
}

func (l *lowerer) elementLayout(t types.Type) *vm.Layout { return l.Layout(elementOf(t)) }
