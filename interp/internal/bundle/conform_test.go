package bundle

import (
	"go/token"
	"go/types"
	"reflect"
	"runtime"
	"testing"
)

func sameLayout(declared *types.Struct, actual reflect.Type) bool {
	sizes := types.SizesFor("gc", runtime.GOARCH)
	if declared.NumFields() != actual.NumField() || sizes.Sizeof(declared) != int64(actual.Size()) {
		return false
	}
	var fields []*types.Var
	for f := range declared.Fields() {
		fields = append(fields, f)
	}
	for i, offset := range sizes.Offsetsof(fields) {
		if offset != int64(actual.Field(i).Offset) {
			return false
		}
	}
	return types.Comparable(declared) == actual.Comparable()
}

func TestEveryStructHasTheLayoutOfTheBinary(t *testing.T) {
	checked := 0
	for _, path := range Paths() {
		pkg, err := Import(path)
		if err != nil {
			t.Fatal(err)
		}
		for name, symbol := range symbols(path) {
			typeName, ok := pkg.Scope().Lookup(name).(*types.TypeName)
			if !ok {
				continue
			}
			declared, ok := typeName.Type().Underlying().(*types.Struct)
			if !ok {
				continue
			}
			checked++
			if typeName.Pkg().Path() == path && !sameLayout(declared, reflect.TypeOf(symbol).Elem()) {
				t.Errorf("%s.%s is declared as %v", path, name, declared)
			}
		}
	}
	if checked < 500 {
		t.Errorf("only %d structs were checked", checked)
	}
}

func TestAStructWhosePrivateFieldsHaveChangedKeepsItsPublicOnes(t *testing.T) {
	pkg := types.NewPackage("p", "p")
	public := types.NewField(token.NoPos, pkg, "Offset", types.Typ[types.Int64], false)
	private := types.NewField(token.NoPos, pkg, "state", types.Typ[types.Int32], false)
	name := types.NewTypeName(token.NoPos, pkg, "T", nil)
	named := types.NewNamed(name, types.NewStruct([]*types.Var{private, public}, nil), nil)
	actual := reflect.TypeOf(struct {
		added  [2]struct{ text string }
		Offset int64
		state  map[int]any
	}{})
	conform(named, actual)
	declared := named.Underlying().(*types.Struct)
	if !sameLayout(declared, actual) || declared.Field(1) != public {
		t.Errorf("it became %v", declared)
	}
}
