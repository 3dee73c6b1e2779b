package bundle

import (
	"embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"io/fs"
	"path"
	"slices"
)

//go:embed generic/*/*.go
var genericSources embed.FS

// withBodies lists the packages that have a folder, by their name, in generic.
var withBodies = []string{
	"cmp", "database/sql", "errors", "iter", "maps", "math/rand/v2",
	"reflect", "slices", "sync", "sync/atomic", "unique",
}

type source struct {
	files []*ast.File
	info  *types.Info
}

var sources = map[*types.Package]source{}

// Generics returns the syntax of a package that was checked from source, as
// ssa's CreatePackage takes it, and nil for any other package. Such a package
// imports no view, and its variables start as zero.
func Generics(pkg *types.Package) (files []*ast.File, info *types.Info) {
	s := sources[pkg]
	return s.files, s.info
}

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

// genericObjects returns the objects with bodies that stand in for pkg's own.
func genericObjects(pkg *types.Package) ([]types.Object, error) {
	if !slices.Contains(withBodies, pkg.Path()) {
		return nil, nil
	}
	files, err := parseGenerics(pkg.Name())
	if err != nil {
		return nil, err
	}
	config := types.Config{Importer: importerFunc(func(path string) (*types.Package, error) {
		if path == pkg.Path() {
			return pkg, nil
		}
		return Import(path)
	})}
	info := NewInfo()
	ours, err := config.Check(pkg.Path(), Files, files, info)
	if err != nil {
		return nil, fmt.Errorf("checking the generics of %s: %w", pkg.Path(), err)
	}
	ours.SetImports(usedPackages(ours, files, info))
	sources[ours] = source{files, info}

	var objects []types.Object
	for _, name := range ours.Scope().Names() {
		if obj := ours.Scope().Lookup(name); obj.Exported() {
			objects = append(objects, obj)
		}
	}
	return objects, nil
}

func parseGenerics(name string) ([]*ast.File, error) {
	names, err := fs.Glob(genericSources, "generic/"+name+"/*.go")
	if err != nil {
		return nil, err
	}
	files := make([]*ast.File, len(names))
	for i, file := range names {
		text, err := genericSources.ReadFile(file)
		if err != nil {
			return nil, err
		}
		files[i], err = parser.ParseFile(Files, name+"/"+path.Base(file), text, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// usedPackages returns the owners of the objects that files name, which a view is not.
func usedPackages(self *types.Package, files []*ast.File, info *types.Info) []*types.Package {
	var used []*types.Package
	for _, file := range files {
		for node := range ast.Preorder(file) {
			id, ok := node.(*ast.Ident)
			if !ok || info.Uses[id] == nil {
				continue
			}
			if pkg := info.Uses[id].Pkg(); pkg != nil && pkg != self && !slices.Contains(used, pkg) {
				used = append(used, pkg)
			}
		}
	}
	return used
}

// NewInfo returns the tables that go/ssa needs the type checker to fill.
func NewInfo() *types.Info {
	return &types.Info{
		Types:        map[ast.Expr]types.TypeAndValue{},
		Instances:    map[*ast.Ident]types.Instance{},
		Defs:         map[*ast.Ident]types.Object{},
		Uses:         map[*ast.Ident]types.Object{},
		Implicits:    map[ast.Node]types.Object{},
		Selections:   map[*ast.SelectorExpr]*types.Selection{},
		Scopes:       map[ast.Node]*types.Scope{},
		FileVersions: map[*ast.File]string{},
	}
}
