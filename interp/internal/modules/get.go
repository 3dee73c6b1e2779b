package modules

import (
	"context"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/module"
)

// A fetcher downloads a module into the module cache. The version may be a query, such as "latest".
type fetcher func(ctx context.Context, m module.Version) (module.Version, error)

// Fetch downloads the module that has a package, as in "example.com/m/p@v1.2.0", and those
// that its packages import, but for the packages that have reports true of. The set is not changed.
func (s Set) Fetch(ctx context.Context, query string, have func(importPath string) bool) (module.Version, error) {
	importPath, version, given := strings.Cut(query, "@")
	if !given {
		version = "latest"
	}
	if module.CheckPath(importPath) != nil || version == "" {
		return module.Version{}, &Error{query + " is not a module's path and version", "Write it as %get example.com/module@v1.2.3."}
	}
	fetch := fetcher(fetchFromProxy)
	if _, err := exec.LookPath("go"); err == nil {
		fetch = fetchWithGo
	}
	m, err := fetchProvider(ctx, fetch, importPath, version)
	if err != nil {
		return m, err
	}
	s.Add(m)
	return m, fetchImports(ctx, fetch, s.Workspace, m, have)
}

// Add makes a module that was fetched count, in place of its other versions.
func (s *Set) Add(m module.Version) {
	others := slices.DeleteFunc(slices.Clone(s.gotten), func(other module.Version) bool { return other.Path == m.Path })
	s.gotten = append(others, m)
}

// fetchProvider tries the path as a module, and then each of its parents.
func fetchProvider(ctx context.Context, fetch fetcher, importPath, version string) (module.Version, error) {
	var first error
	for prefix := importPath; prefix == importPath || strings.Contains(prefix, "/"); prefix = path.Dir(prefix) {
		wanted := module.Version{Path: prefix, Version: version}
		if module.CanonicalVersion(version) == version && isCached(wanted) {
			return wanted, nil
		}
		m, err := fetch(ctx, wanted)
		if err == nil && isDir(cachedDir(m)+strings.TrimPrefix(importPath, prefix)) {
			return m, nil
		}
		if first == nil {
			first = err
		}
		if ctx.Err() != nil {
			break
		}
	}
	return module.Version{}, cannotGet(importPath+"@"+version, first)
}

func cannotGet(what string, err error) error {
	return &Error{fmt.Sprintf("cannot get %s: %v", what, err), "Check the path and the version, the network, and GOPROXY and GOPRIVATE."}
}

// fetchImports downloads what the packages of m need. Their tests and commands may need more.
func fetchImports(ctx context.Context, fetch fetcher, open func() *Workspace, m module.Version, have func(string) bool) error {
	w := open()
	queue := importsUnder(cachedDir(m))
	seen := map[string]bool{}
	for len(queue) > 0 {
		importPath := queue[0]
		at, err := w.Find(importPath)
		if absent, ok := errors.AsType[*notCached](err); ok && !have(importPath) {
			if _, err := fetch(ctx, absent.module); err != nil || !isCached(absent.module) {
				return cannotGet(fmt.Sprintf("%v, which %s needs", absent.module, m.Path), err)
			}
			w = open() // its go.mod may ask for more
			continue
		}
		queue = queue[1:]
		// Any other fault is told by the import that meets it.
		if err == nil && !seen[importPath] && !have(importPath) {
			seen[importPath] = true
			queue = append(queue, importsIn(os.DirFS(at.Dir), ".")...)
		}
	}
	return nil
}

func importsUnder(root string) (paths []string) {
	files := os.DirFS(root)
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error { // it returns no error
		switch {
		case err != nil || !entry.IsDir():
		case name != "." && isPassedOver(entry.Name()):
			return fs.SkipDir
		default:
			paths = append(paths, importsIn(files, name)...)
		}
		return nil
	})
	return paths
}

// importsIn returns what the library in one folder imports, on any system.
func importsIn(files fs.FS, dir string) (paths []string) {
	entries, _ := fs.ReadDir(files, dir)
	for _, entry := range entries {
		if path.Ext(entry.Name()) != ".go" || strings.HasSuffix(entry.Name(), "_test.go") {
			continue
		}
		text, _ := fs.ReadFile(files, path.Join(dir, entry.Name()))
		file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.ImportsOnly)
		if err != nil || file.Name.Name == "main" {
			continue
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			paths = append(paths, imported)
		}
	}
	return paths
}
