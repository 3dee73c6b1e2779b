package internal

import (
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/nabla-go/nabla/"

// floors are in order: each may import only itself and those before it.
var floors = []string{"base", "jupyter", "machine", "array", "program", "backend", "inspect", "calculus", "show"}

// clients are no floors. They use the public packages, and no floor uses them.
var clients = []string{"cli", "oracletest"}

// instructionSets are the packages that only the machine floor may import.
var instructionSets = []string{"isa", "x86", "neon"}

// eachImport visits what the packages under a folder import from this module, tests aside, on any system.
func eachImport(t *testing.T, folder string, visit func(from, to string)) {
	context := build.Default
	context.UseAllFiles = true
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if entry.Name() == "testdata" {
			return fs.SkipDir
		}
		// A folder with no package has no imports, which is all that its error would say.
		p, _ := context.ImportDir(path, 0)
		for _, imported := range p.Imports {
			if own, ok := strings.CutPrefix(imported, module); ok {
				visit(filepath.ToSlash(path), own)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestEachFloorImportsOnlyThoseBelow(t *testing.T) {
	for i, floor := range floors {
		eachImport(t, floor, func(from, to string) {
			path := strings.Split(to, "/")
			switch {
			case path[0] != "internal":
				t.Errorf("%s imports %s, which is outside the floors", from, to)
			case !slices.Contains(floors[:i+1], path[1]):
				t.Errorf("%s imports %s, which is above it", from, to)
			case floor != "machine" && path[1] == "machine" && slices.Contains(instructionSets, path[2]):
				t.Errorf("%s imports %s, but only the machine floor names an instruction set", from, to)
			}
		})
	}
}

func TestEachFolderIsAFloorThatStatesItsInvariants(t *testing.T) {
	entries, err := os.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if name := entry.Name(); entry.IsDir() && !slices.Contains(floors, name) && !slices.Contains(clients, name) {
			t.Errorf("%s is not among the floors", name)
		}
	}
	for _, floor := range floors {
		if _, err := os.Stat(filepath.Join(floor, "doc.go")); err != nil {
			t.Error(err)
		}
	}
}
