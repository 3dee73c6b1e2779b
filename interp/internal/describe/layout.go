// Package describe turns the type checker's types into what running code needs:
// a layout for every value, and a run-time descriptor for a value that is put
// in an interface, a map or a func value.
package describe

import (
	"go/types"
	"reflect"
	"unsafe"

	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

var basicTypes = map[types.BasicKind]reflect.Type{
	types.Bool: reflect.TypeFor[bool](), types.String: reflect.TypeFor[string](),
	types.Int: reflect.TypeFor[int](), types.Uint: reflect.TypeFor[uint](), types.Uintptr: reflect.TypeFor[uintptr](),
	types.Int8: reflect.TypeFor[int8](), types.Uint8: reflect.TypeFor[uint8](),
	types.Int16: reflect.TypeFor[int16](), types.Uint16: reflect.TypeFor[uint16](),
	types.Int32: reflect.TypeFor[int32](), types.Uint32: reflect.TypeFor[uint32](),
	types.Int64: reflect.TypeFor[int64](), types.Uint64: reflect.TypeFor[uint64](),
	types.Float32: reflect.TypeFor[float32](), types.Float64: reflect.TypeFor[float64](),
	types.Complex64: reflect.TypeFor[complex64](), types.Complex128: reflect.TypeFor[complex128](),
	types.UnsafePointer: pointerShape, types.UntypedNil: pointerShape,
}

// yaegi treats funcs and interfaces specially, so these shapes hide them in structs.
var (
	pointerShape        = reflect.TypeFor[unsafe.Pointer]()
	sliceShape          = reflect.TypeFor[[]byte]()
	incomparableShape   = reflect.TypeFor[struct{ V func() }]()
	emptyInterfaceShape = reflect.TypeFor[struct{ V any }]()
	interfaceShape      = reflect.TypeFor[struct{ V error }]()
)

// Layout returns the layout of a type's values.
func (r *Registry) Layout(t types.Type) *vm.Layout {
	shape := r.shape(t)
	l := r.layouts[shape]
	if l == nil {
		l = vm.NewLayout(shape)
		r.layouts[shape] = l
	}
	return l
}

func (r *Registry) shape(t types.Type) reflect.Type {
	switch u := types.Default(t).Underlying().(type) {
	case *types.Basic:
		return basicTypes[u.Kind()]
	case *types.Slice:
		return sliceShape
	case *types.Map, *types.Signature:
		return incomparableShape
	case *types.Interface:
		if u.NumMethods() == 0 {
			return emptyInterfaceShape
		}
		return interfaceShape
	case *types.Array:
		return reflect.ArrayOf(int(u.Len()), r.shape(u.Elem()))
	case *types.Struct:
		key := r.ns.Key(t)
		if r.structs[key] == nil {
			var fields []reflect.Type
			for f := range u.Fields() {
				fields = append(fields, r.shape(f.Type()))
			}
			r.structs[key] = vm.StructShape(fields)
			if isTensorValue(t) {
				r.structs[key] = vm.TensorShape(fields)
			}
		}
		return r.structs[key]
	}
	return pointerShape
}

func isTensorValue(t types.Type) bool {
	value := reflect.TypeFor[ir.Value]()
	named, is := types.Unalias(t).(*types.Named)
	return is && named.Obj().Name() == value.Name() && named.Obj().Pkg().Path() == value.PkgPath()
}
