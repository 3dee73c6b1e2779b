package bundle

import (
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strconv"
)

// Export data has the structs of one Go version on one system, and their private
// fields differ on others. So each struct is given the fields that the binary has.

var conformed = map[*types.Named]bool{}

// conformNew conforms the exported types that export data has added since the last call.
func conformNew() {
	for path, pkg := range compiled {
		if groupOf(path) == nil {
			continue
		}
		for _, name := range pkg.Scope().Names() {
			named, ok := pkg.Scope().Lookup(name).Type().(*types.Named)
			if !ok || conformed[named] || named.Obj().Name() != name || !token.IsExported(name) {
				continue
			}
			if _, isStruct := named.Underlying().(*types.Struct); !isStruct {
				continue
			}
			if symbol := reflect.ValueOf(symbols(path)[name]); symbol.Kind() == reflect.Pointer && symbol.IsNil() {
				conform(named, symbol.Type().Elem())
			}
		}
	}
}

// conform gives a named struct the layout of actual. A field that still fits keeps its name and type.
func conform(named *types.Named, actual reflect.Type) {
	declared, ok := named.Underlying().(*types.Struct)
	if !ok || actual.Kind() != reflect.Struct || conformed[named] || named.TypeArgs().Len() > 0 {
		return
	}
	conformed[named] = true
	old := slices.Collect(declared.Fields())
	var fields []*types.Var
	var tags []string
	for field := range actual.Fields() {
		fields = append(fields, fittingField(named.Obj().Pkg(), old, field))
		tags = append(tags, string(field.Tag))
	}
	if !slices.Equal(fields, old) {
		named.SetUnderlying(types.NewStruct(fields, tags))
	}
}

func fittingField(pkg *types.Package, declared []*types.Var, actual reflect.StructField) *types.Var {
	i := actual.Index[0]
	if i >= len(declared) || declared[i].Name() != actual.Name {
		i = slices.IndexFunc(declared, func(f *types.Var) bool { return f.Name() == actual.Name && f.Name() != "_" })
	}
	if i >= 0 && fits(declared[i].Type(), actual.Type) {
		return declared[i]
	}
	return types.NewField(token.NoPos, pkg, "hidden"+strconv.Itoa(actual.Index[0]), standIn(pkg, actual.Type), false)
}

// fits conforms the structs that t holds, and reports whether it then has the layout of actual.
func fits(t types.Type, actual reflect.Type) bool {
	if named, ok := types.Unalias(t).(*types.Named); ok {
		if actual.Name() != named.Obj().Name() && named.TypeArgs().Len() == 0 && !named.Obj().Exported() {
			return false
		}
		conform(named, actual)
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u.Kind() == basicKinds[actual.Kind()]
	case *types.Pointer:
		if named, ok := u.Elem().(*types.Named); ok && actual.Kind() == reflect.Pointer && actual.Elem().Name() == named.Obj().Name() {
			conform(named, actual.Elem()) // its fields may be promoted
		}
		return actual.Kind() == reflect.Pointer
	case *types.Array:
		return actual.Kind() == reflect.Array && int(u.Len()) == actual.Len() && fits(u.Elem(), actual.Elem())
	case *types.Struct:
		if actual.Kind() != reflect.Struct || u.NumFields() != actual.NumField() {
			return false
		}
		for i := range u.NumFields() {
			if !fits(u.Field(i).Type(), actual.Field(i).Type) {
				return false
			}
		}
		return true
	case *types.Interface:
		return actual.Kind() == reflect.Interface && u.Empty() == (actual.NumMethod() == 0)
	case *types.Slice:
		return actual.Kind() == reflect.Slice
	case *types.Map:
		return actual.Kind() == reflect.Map
	case *types.Chan:
		return actual.Kind() == reflect.Chan
	}
	return actual.Kind() == reflect.Func
}

var basicKinds = map[reflect.Kind]types.BasicKind{
	reflect.Bool: types.Bool, reflect.String: types.String, reflect.UnsafePointer: types.UnsafePointer,
	reflect.Int: types.Int, reflect.Uint: types.Uint, reflect.Uintptr: types.Uintptr,
	reflect.Int8: types.Int8, reflect.Int16: types.Int16, reflect.Int32: types.Int32, reflect.Int64: types.Int64,
	reflect.Uint8: types.Uint8, reflect.Uint16: types.Uint16, reflect.Uint32: types.Uint32, reflect.Uint64: types.Uint64,
	reflect.Float32: types.Float32, reflect.Float64: types.Float64,
	reflect.Complex64: types.Complex64, reflect.Complex128: types.Complex128,
}

// standIn returns a type with the layout of actual, which is comparable if that is.
func standIn(pkg *types.Package, actual reflect.Type) types.Type {
	switch actual.Kind() {
	case reflect.Pointer, reflect.Chan:
		return types.Typ[types.UnsafePointer]
	case reflect.Map, reflect.Func:
		return types.NewSignatureType(nil, nil, nil, nil, nil, false)
	case reflect.Slice:
		return types.NewSlice(types.Typ[types.Byte])
	case reflect.Array:
		return types.NewArray(standIn(pkg, actual.Elem()), int64(actual.Len()))
	case reflect.Interface:
		if actual.NumMethod() == 0 {
			return types.Universe.Lookup("any").Type()
		}
		return types.Universe.Lookup("error").Type()
	case reflect.Struct:
		var fields []*types.Var
		for field := range actual.Fields() {
			fields = append(fields, fittingField(pkg, nil, field))
		}
		return types.NewStruct(fields, nil)
	}
	return types.Typ[basicKinds[actual.Kind()]]
}
