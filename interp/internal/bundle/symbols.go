package bundle

import "reflect"

// A table holds a function as itself, a variable as its address, a type as a
// nil pointer to it, and a constant that depends on the platform as its value.
var tables = map[string]map[string]any{}

func symbols(path string) map[string]any {
	if g := groupOf(path); g != nil && tables[path] == nil {
		tables[path] = g.symbols(path)
		unexplored = append(unexplored, path)
	}
	return tables[path]
}

// Value returns a compiled function, or an addressable variable.
func Value(path, name string) (reflect.Value, bool) {
	switch v := reflect.ValueOf(symbols(path)[name]); {
	case v.Kind() == reflect.Func:
		return v, true
	case v.Kind() == reflect.Pointer && !v.IsNil():
		return v.Elem(), true
	}
	return reflect.Value{}, false
}

// Type returns a compiled type: one that a bundled package exports, or one
// that the symbols of an imported package lead to, though it be unexported or
// internal. An instance goes by reflect's name for it, such as "Seq[string]".
func Type(path, name string) (reflect.Type, bool) {
	if v := reflect.ValueOf(symbols(path)[name]); v.Kind() == reflect.Pointer && v.IsNil() {
		return v.Type().Elem(), true
	}
	key := typeName{path, name}
	for reached[key] == nil && len(unexplored) > 0 {
		last := len(unexplored) - 1
		for _, symbol := range tables[unexplored[last]] {
			explore(reflect.TypeOf(symbol))
		}
		unexplored = unexplored[:last]
	}
	t, ok := reached[key]
	return t, ok
}

type typeName struct{ path, name string }

var (
	reached    = map[typeName]reflect.Type{}
	explored   = map[reflect.Type]bool{}
	unexplored []string // tables that explore has not seen
)

// explore adds to reached every named type that t leads to.
func explore(t reflect.Type) {
	if t == nil || explored[t] {
		return
	}
	explored[t] = true
	if t.Name() != "" {
		reached[typeName{t.PkgPath(), t.Name()}] = t
		explore(reflect.PointerTo(t))
	}
	for method := range t.Methods() {
		explore(method.Type)
	}
	switch t.Kind() {
	case reflect.Map:
		explore(t.Key())
		explore(t.Elem())
	case reflect.Array, reflect.Chan, reflect.Pointer, reflect.Slice:
		explore(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			explore(field.Type)
		}
	case reflect.Func:
		for in := range t.Ins() {
			explore(in)
		}
		for out := range t.Outs() {
			explore(out)
		}
	}
}
