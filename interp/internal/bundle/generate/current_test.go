package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"slices"
	"testing"

	"golang.org/x/tools/go/gcexportdata"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The archive is compared by its meaning, since its bytes vary with the toolchain.
func TestTablesOfThisModuleAreCurrent(t *testing.T) {
	const remedy = "run go generate ./interp/internal/bundle"
	pkgs := must(load("nabla"))
	source := bytes.ReplaceAll(must(os.ReadFile("../tables/nabla/symbols.go")), []byte("\r"), nil)
	if !bytes.Equal(source, must(symbolSource("nabla", pkgs))) {
		t.Fatal("the symbols are out of date:", remedy)
	}
	data := must(os.ReadFile("../tables/nabla/archive.zip"))
	stored := must(zip.NewReader(bytes.NewReader(data), int64(len(data))))
	for _, pkg := range pkgs {
		exported := bytes.NewReader(must(fs.ReadFile(stored, pkg.PkgPath+".types")))
		old := must(gcexportdata.Read(exported, token.NewFileSet(), map[string]*types.Package{}, pkg.PkgPath))
		if !slices.Equal(declarations(old), declarations(pkg.Types)) {
			t.Errorf("the types of %s are out of date: %s", pkg.Name, remedy)
		}
		var comments map[string]string
		if err := json.Unmarshal(must(fs.ReadFile(stored, pkg.PkgPath+".docs")), &comments); err != nil {
			t.Fatal(err)
		}
		if !maps.Equal(comments, must(docComments(pkg))) {
			t.Errorf("the doc comments of %s are out of date: %s", pkg.Name, remedy)
		}
	}
}

func declarations(pkg *types.Package) []string {
	var lines []string
	for _, name := range pkg.Scope().Names() {
		obj := pkg.Scope().Lookup(name)
		if !obj.Exported() {
			continue
		}
		lines = append(lines, obj.String())
		switch obj := obj.(type) {
		case *types.Const:
			lines = append(lines, obj.Val().ExactString())
		case *types.TypeName:
			lines = append(lines, obj.Type().Underlying().String(), types.NewMethodSet(types.NewPointer(obj.Type())).String())
		}
	}
	return lines
}

func TestUnderstudiesAreCurrent(t *testing.T) {
	t.Chdir("..")
	data := must(os.ReadFile("tables/gonum/archive.zip"))
	stored := must(zip.NewReader(bytes.NewReader(data), int64(len(data))))
	if !bytes.Equal(must(fs.ReadFile(stored, digestName)), must(rulesDigest())) {
		t.Error("gonum's understudies are out of date: run go generate ./interp/internal/bundle")
	}
}
