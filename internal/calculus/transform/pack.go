package transform

import (
	"reflect"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/trace"
)

// Pack is autodiff.Pack.
func Pack(f any) func([]float64) float64 {
	v := reflect.ValueOf(f)
	if v.Kind() != reflect.Func || !takesFloats(v.Type()) {
		panic(fault.New("Pack: a %T is not a function from float64s to a float64", f).
			Advise("For arguments of other types, gather them in a struct, and write a function of that."))
	}
	fault.Unless(!v.IsNil(), "Pack: the function is nil")
	g, signature := FuncOf("Pack", f), v.Type()
	fixed := signature.NumIn()
	if signature.IsVariadic() {
		fixed--
	}
	return func(x []float64) float64 {
		if len(x) < fixed || (len(x) > fixed && !signature.IsVariadic()) {
			panic(fault.New("Pack: the function takes %d arguments, but x has length %d", fixed, len(x)))
		}
		args := make([]reflect.Value, signature.NumIn())
		for i := range fixed {
			args[i] = reflect.ValueOf(x[i]).Convert(signature.In(i))
		}
		if signature.IsVariadic() {
			args[fixed] = reflect.ValueOf(slices.Clone(x[fixed:]))
			trace.LeftSlice(args[fixed].Interface().([]float64))
		}
		return g.invoke(args...).Float()
	}
}

// Returning is autodiff.Returning.
func Returning(n int, f func(dst, x []float64)) func([]float64) []float64 {
	g := FuncOf("Returning", f)
	fault.Unless(n >= 0, "Returning: the number of results cannot be %d", n)
	return func(x []float64) []float64 {
		array.Reserve(n, 8)
		dst := make([]float64, n)
		g.Call(reflect.ValueOf(dst), reflect.ValueOf(x))
		return dst
	}
}

func takesFloats(f reflect.Type) bool {
	for i := range f.NumIn() {
		rest := f.IsVariadic() && f.In(i) == reflect.TypeFor[[]float64]() && i == f.NumIn()-1
		if f.In(i).Kind() != reflect.Float64 && !rest {
			return false
		}
	}
	return f.NumOut() == 1 && f.Out(0).Kind() == reflect.Float64
}
