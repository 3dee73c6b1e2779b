package modules

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"
)

// A Location is where a package's files are.
type Location struct {
	Dir string
	// GoVersion is the language version of its module, such as "go1.22".
	GoVersion string
}

// Find returns the location of a package. Its error is an *Error.
func (w *Workspace) Find(importPath string) (Location, error) {
	if err := module.CheckImportPath(importPath); err != nil {
		return Location{}, &Error{err.Error(), "An import path starts with the module's name, as its go.mod gives it."}
	}
	var reason error
	// The longest module path that has the package provides it.
	for prefix := importPath; prefix != "."; prefix = path.Dir(prefix) {
		at, err := w.findIn(prefix, importPath)
		if at.Dir != "" {
			return at, nil
		}
		if _, isAbsent := err.(*notCached); isAbsent {
			return at, err
		}
		if reason == nil {
			reason = err
		}
	}
	switch {
	case reason != nil:
		return Location{}, reason
	case w.fault != nil:
		return Location{}, w.fault
	}
	return Location{}, w.unknown(importPath)
}

// findIn returns neither a location nor an error if no module has the path.
func (w *Workspace) findIn(modulePath, importPath string) (Location, error) {
	for _, m := range w.mains {
		if m.path() == modulePath {
			return packageIn(m.dir, goVersion(m.file), modulePath, importPath)
		}
	}
	required, ok := w.requirements()[modulePath]
	if !ok {
		return Location{}, nil
	}
	if dir := filepath.Join(w.vendor, importPath); w.vendor != "" && required.line != "%get" && hasGoFiles(dir) {
		return Location{dir, w.vendoredVersion(modulePath)}, nil
	}
	actual := w.replaced(required.Version)
	root := actual.Path
	switch {
	case actual.Version == "" && !isFile(filepath.Join(root, "go.mod")):
		return Location{}, &Error{
			fmt.Sprintf("%s: %s is replaced by %s, which has no go.mod", required.line, modulePath, Shown(root)),
			"Mend the replace line.",
		}
	case actual.Version != "" && !isCached(actual):
		return Location{}, &notCached{actual, required.line}
	case actual.Version != "":
		root = cachedDir(actual)
	}
	return packageIn(root, goVersion(w.modFile(required.Version)), modulePath, importPath)
}

// notCached is the error of a module that is required, and has yet to be downloaded.
type notCached struct {
	module module.Version
	line   string
}

func (e *notCached) Error() string { return e.Unwrap().Error() }

func (e *notCached) Unwrap() error {
	return &Error{
		fmt.Sprintf("%s requires %v, which is not in the module cache", e.line, e.module),
		fmt.Sprintf("Fetch it with %%get %v, or with go mod download.", e.module),
	}
}

func packageIn(root, language, modulePath, importPath string) (Location, error) {
	dir := filepath.Join(root, strings.TrimPrefix(importPath, modulePath))
	if !hasGoFiles(dir) {
		return Location{}, &Error{
			fmt.Sprintf("the module %s has no package %s: there are no Go files in %s", modulePath, importPath, Shown(dir)),
			"Check the path's spelling. It is the module's name, followed by the package's folder.",
		}
	}
	if nearest := findAbove(dir, "go.mod"); len(filepath.Dir(nearest)) > len(root) {
		return Location{}, &Error{
			fmt.Sprintf("%s belongs to another module than %s, the one of %s", Shown(dir), modulePath, Shown(nearest)),
			fmt.Sprintf("Add that with %%use %s.", Shown(filepath.Dir(nearest))),
		}
	}
	return Location{dir, language}, nil
}

func hasGoFiles(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() && path.Ext(e.Name()) == ".go" })
}

// vendoredVersion reads a module's language version from lines such as "# m v1.0.0" and "## explicit; go 1.21".
func (w *Workspace) vendoredVersion(modulePath string) string {
	listing, _ := os.ReadFile(filepath.Join(w.vendor, "modules.txt"))
	_, entry, _ := strings.Cut("\n"+string(listing), "\n# "+modulePath+" ")
	_, rest, _ := strings.Cut(entry, "\n")
	marks, _, _ := strings.Cut(rest, "\n")
	if _, number, ok := strings.Cut(marks, " go "); ok && strings.HasPrefix(marks, "##") {
		return "go" + strings.TrimSpace(number)
	}
	return oldestVersion
}

func (w *Workspace) unknown(importPath string) error {
	host, _, _ := strings.Cut(importPath, "/")
	advice := "If it is in a module on disk, add that with %use FOLDER."
	if strings.Contains(host, ".") {
		advice = fmt.Sprintf("Fetch it with %%get %s, or add a module on disk with %%use FOLDER.", importPath)
	}
	if len(w.mains) == 0 {
		return &Error{"package " + importPath + " is not bundled with nabla, and the notebook's folder is in no module", advice}
	}
	file := w.mains[len(w.mains)-1].file.Syntax.Name
	return &Error{fmt.Sprintf("package %s is not bundled with nabla, and %s requires no module that has it", importPath, file), advice}
}

// mostFolders bounds the search for packages, since a module may be a whole home folder.
const mostFolders = 2000

// Paths returns the import paths of the main modules' packages, and the paths of the other modules.
func (w *Workspace) Paths() (paths []string) {
	left := mostFolders
	for _, m := range w.mains {
		_ = fs.WalkDir(os.DirFS(m.dir), ".", func(name string, entry fs.DirEntry, err error) error { // it returns no error
			switch {
			case err != nil || !entry.IsDir():
				return nil
			case left == 0:
				return fs.SkipAll
			case name != "." && (isPassedOver(entry.Name()) || isFile(filepath.Join(m.dir, name, "go.mod"))):
				return fs.SkipDir
			}
			left--
			if hasGoFiles(filepath.Join(m.dir, name)) {
				paths = append(paths, path.Join(m.path(), name))
			}
			return nil
		})
		for _, r := range m.file.Require {
			paths = append(paths, r.Mod.Path)
		}
	}
	for _, m := range w.gotten {
		paths = append(paths, m.Path)
	}
	return paths
}

// isPassedOver reports whether patterns such as ./... leave out a folder.
func isPassedOver(name string) bool {
	return name == "testdata" || name == "vendor" || name[0] == '.' || name[0] == '_'
}

// Inside returns the import path that the working folder has in each main module that holds it.
// A module that %use added counts as if the notebook were at its root.
func (w *Workspace) Inside() (paths []string) {
	here, _ := os.Getwd()
	for _, m := range w.mains {
		relative, err := filepath.Rel(m.dir, here)
		if err != nil || !filepath.IsLocal(relative) {
			relative = "."
		}
		paths = append(paths, path.Join(m.path(), filepath.ToSlash(relative)))
	}
	return paths
}
