package bundle

import (
	"bytes"
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"

	"golang.org/x/tools/go/gcexportdata"
)

// Files holds the positions of the generic sources, and of the caller's own.
// Objects from export data have no position.
var Files = token.NewFileSet()

var (
	// compiled holds what export data declares. A package that is known only
	// through the types of others holds only those types.
	compiled = map[string]*types.Package{"unsafe": types.Unsafe}
	imported = map[string]*types.Package{"unsafe": types.Unsafe}
)

// Import returns the package at path. Where the package has generics with
// bodies, or constants that depend on the platform, the result is a view: its
// objects belong to other packages of the same path.
//
// A package that is not bundled can be imported once the types of an imported
// one mention it, and has just those types. Has tells the two kinds apart.
func Import(path string) (*types.Package, error) {
	if pkg := imported[path]; pkg != nil {
		return pkg, nil
	}
	pkg, err := importCompiled(path)
	if err != nil || !Has(path) {
		return pkg, err
	}
	replacements, err := genericObjects(pkg)
	if err != nil {
		return nil, err
	}
	replacements = append(replacements, platformConstants(pkg)...)
	if path == "testing" {
		if replacements, err = testingTypes(); err != nil {
			return nil, err
		}
	}
	if len(replacements) > 0 {
		pkg = view(pkg, replacements)
	}
	imported[path] = pkg
	return pkg, nil
}

// testingPath is the package whose T and TB cells see as those of package testing.
const testingPath = "github.com/nabla-go/nabla/interp/internal/testing"

func testingTypes() ([]types.Object, error) {
	pkg, err := importCompiled(testingPath)
	if err != nil {
		return nil, err
	}
	return []types.Object{pkg.Scope().Lookup("T"), pkg.Scope().Lookup("TB")}, nil
}

func importCompiled(path string) (*types.Package, error) {
	g, pkg := groupOf(path), compiled[path]
	switch {
	case g == nil && pkg == nil:
		return nil, fmt.Errorf("package %s is not bundled with nabla", path)
	case g == nil:
		pkg.MarkComplete()
		return pkg, nil
	case pkg != nil && pkg.Complete():
		return pkg, nil
	}
	data, err := g.read(path + ".types")
	if err != nil {
		return nil, err
	}
	defer conformNew()
	return gcexportdata.Read(bytes.NewReader(data), Files, compiled, path)
}

func view(pkg *types.Package, replacements []types.Object) *types.Package {
	v := types.NewPackage(pkg.Path(), pkg.Name())
	for _, obj := range replacements {
		v.Scope().Insert(obj)
	}
	for _, name := range pkg.Scope().Names() {
		v.Scope().Insert(pkg.Scope().Lookup(name)) // keeps a replacement
	}
	v.SetImports(pkg.Imports())
	v.MarkComplete()
	return v
}

// platformConstants returns the constants whose values the compiler put in the
// symbol table, since export data has those of one platform only.
func platformConstants(pkg *types.Package) []types.Object {
	var constants []types.Object
	for name, symbol := range symbols(pkg.Path()) {
		c, ok := pkg.Scope().Lookup(name).(*types.Const)
		if !ok {
			continue
		}
		var value constant.Value
		switch v := reflect.ValueOf(symbol); {
		case v.CanInt():
			value = constant.MakeInt64(v.Int())
		case v.CanUint():
			value = constant.MakeUint64(v.Uint())
		default:
			value = constant.MakeString(v.String())
		}
		constants = append(constants, types.NewConst(token.NoPos, pkg, name, c.Type(), value))
	}
	return constants
}
