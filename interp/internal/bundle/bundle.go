// Package bundle holds the packages that cells can import: their types, their
// compiled symbols and their documentation. Nothing is loaded until it is
// asked for. It is not safe for concurrent use.
package bundle

//go:generate go run ./generate

import (
	"archive/zip"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/nabla-go/nabla/interp/internal/bundle/tables/gonum"
	"github.com/nabla-go/nabla/interp/internal/bundle/tables/nabla"
	"github.com/nabla-go/nabla/interp/internal/bundle/tables/std"
)

// Language is the version of Go that cells are written in, and that the tables were made from.
const Language = "go1.26"

// A group is the generated form of some packages.
type group struct {
	paths   []string // sorted
	symbols func(path string) map[string]any
	archive func() (*zip.Reader, error) // PATH.types and PATH.docs
}

var gonumGroup = &group{gonum.Paths, gonum.Symbols, opener(gonum.Archive)}

var groups = []*group{
	{std.Paths, std.Symbols, opener(std.Archive)},
	gonumGroup,
	{nabla.Paths, nabla.Symbols, opener(nabla.Archive)},
}

func opener(archive string) func() (*zip.Reader, error) {
	return sync.OnceValues(func() (*zip.Reader, error) {
		return zip.NewReader(strings.NewReader(archive), int64(len(archive)))
	})
}

func groupOf(path string) *group {
	for _, g := range groups {
		if _, found := slices.BinarySearch(g.paths, path); found {
			return g
		}
	}
	return nil
}

func (g *group) read(name string) ([]byte, error) {
	archive, err := g.archive()
	if err != nil {
		return nil, err
	}
	return fs.ReadFile(archive, name)
}

// Has reports whether a cell may import path.
func Has(path string) bool {
	return path == "unsafe" || groupOf(path) != nil && !strings.Contains(path, "/internal/")
}

// Paths returns, in order, every path that a cell may import.
func Paths() []string {
	paths := []string{"unsafe"}
	for _, g := range groups {
		paths = append(paths, g.paths...)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(paths, func(path string) bool { return !Has(path) })
}

var defaults = sync.OnceValue(func() map[string]string {
	// These are the names that several packages share.
	byName := map[string]string{
		"draw":     "gonum.org/v1/plot/vg/draw",
		"palette":  "gonum.org/v1/plot/palette",
		"rand":     "math/rand/v2",
		"scanner":  "text/scanner",
		"template": "text/template",
	}
	// The standard library comes first, and nabla's own packages before gonum's.
	for _, p := range slices.Concat([]string{"unsafe"}, std.Paths, nabla.Paths, gonum.Paths) {
		if name := packageName(p); byName[name] == "" && Has(p) {
			byName[name] = p
		}
	}
	return byName
})

func packageName(importPath string) string {
	return path.Base(strings.TrimSuffix(importPath, "/v2"))
}

// Default returns the package that name means in a cell that does not import it.
func Default(name string) (path string, ok bool) {
	path, ok = defaults()[name]
	return path, ok
}

// Defaults returns, in order, the names that Default knows.
func Defaults() []string { return slices.Sorted(maps.Keys(defaults())) }

// HasUnder reports whether a path is that of a bundled package, or of a module that has one.
func HasUnder(path string) bool {
	return slices.ContainsFunc(Paths(), func(p string) bool { return strings.HasPrefix(p+"/", path+"/") })
}
