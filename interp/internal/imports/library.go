package imports

import (
	"context"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"maps"
	"slices"
	"strconv"

	"github.com/nabla-go/nabla/interp/internal/modules"
	"github.com/nabla-go/nabla/interp/internal/source"
)

// A Library is the packages that a session has loaded.
type Library struct {
	Modules modules.Set
	// Generation counts the times that packages which had run were replaced or dropped.
	Generation int

	sources *source.Set
	state
	understudies map[string]*Package // nil for a package that has none
	noted        map[string]bool     // the modules and versions that a note has told of
}

type state struct {
	present map[string]*Package
	// faults holds why a package was dropped, when one that it imports had changed.
	faults map[string]error
}

// NewLibrary returns an empty library, whose files go into sources.
func NewLibrary(sources *source.Set) *Library {
	l := &Library{sources: sources, understudies: map[string]*Package{}, noted: map[string]bool{}}
	l.Reset()
	return l
}

// Reset forgets every package, and keeps the modules that were added.
func (l *Library) Reset() {
	l.state = state{map[string]*Package{}, map[string]error{}}
	l.Generation++
}

// Present returns the version of a package that is in force, or nil.
func (l *Library) Present(path string) *Package { return l.present[path] }

// All returns the packages that are in force.
func (l *Library) All() iter.Seq[*Package] { return maps.Values(l.present) }

// Fault returns why a package that was loaded no longer is, or nil.
func (l *Library) Fault(path string) error { return l.faults[path] }

// Successor returns what has the name of a package's top-level object in the present version, or nil.
func (l *Library) Successor(obj types.Object) types.Object {
	if now := l.present[obj.Pkg().Path()]; now != nil && obj.Parent() == obj.Pkg().Scope() {
		return now.Types.Scope().Lookup(obj.Name())
	}
	return nil
}

// A Change is what a load did.
type Change struct {
	// Pending holds the packages that have yet to be initialised, each after those that it imports.
	Pending []*Package
	// Replaces is set if a package that had run is no longer in force.
	Replaces bool
	Notes    source.Errors

	library *Library
	before  state
}

// Undo brings back the packages that were replaced. New ones stay if they are ready, so that none is initialised twice.
func (c *Change) Undo() {
	if c.Replaces {
		c.library.state = c.before
		c.library.Generation++
	}
	for _, p := range c.Pending {
		if !p.Ready && c.library.present[p.Path()] == p {
			delete(c.library.present, p.Path())
		}
	}
}

// Load puts in force the packages that a cell imports, as they are on disk now. If
// there is an error, which is a source.Errors or that of ctx, nothing has changed.
func (l *Library) Load(ctx context.Context, specs []*ast.ImportSpec) (*Change, error) {
	loading := l.newLoader(ctx)
	for _, spec := range specs {
		if _, err := loading.imported(pathOf(spec), spec.Path.Pos(), nil); err != nil {
			return nil, err
		}
	}
	return loading.finish()
}

// Peek loads what a cell that is being typed imports, as far as it can. It replaces nothing.
func (l *Library) Peek(specs []*ast.ImportSpec) {
	for _, spec := range specs {
		loading := l.newLoader(context.Background())
		maps.Copy(loading.done, l.present)
		_, _ = loading.imported(pathOf(spec), token.NoPos, nil) // running the cell tells what is wrong
		maps.Copy(l.present, loading.done)
	}
}

// LoadTests is Load for one package with its test files. It returns the packages that hold its tests.
func (l *Library) LoadTests(ctx context.Context, path string, at token.Pos) (*Change, []*Package, error) {
	loading := l.newLoader(ctx)
	loading.tested = path
	own, err := loading.load(path, at)
	if err != nil {
		return nil, nil, err
	}
	external, err := loading.load(path+testSuffix, at)
	if err != nil {
		return nil, nil, err
	}
	change, err := loading.finish()
	if err != nil {
		return nil, nil, err
	}
	change.Replaces = true // so that Undo drops them
	return change, []*Package{own, external}, nil
}

// testSuffix ends the path of the package that tests another from outside.
const testSuffix = "_test"

func pathOf(spec *ast.ImportSpec) string {
	path, _ := strconv.Unquote(spec.Path.Value)
	return path
}

// finish loads again whatever imports a package that has changed, and puts it all in force.
func (l *loader) finish() (*Change, error) {
	change := &Change{library: l.Library, before: l.state}
	after := state{maps.Clone(l.present), maps.Clone(l.faults)}
	for again := true; again; {
		again = false
		maps.Copy(after.present, l.done)
		for _, path := range slices.Sorted(maps.Keys(after.present)) {
			p := after.present[path]
			if !slices.ContainsFunc(p.imports, func(q *Package) bool { return after.present[q.Path()] != q }) {
				continue
			}
			again = true
			delete(after.present, path)
			if !p.Ready {
				continue
			}
			if _, err := l.load(path, token.NoPos); err != nil {
				after.faults[path] = l.outdated(path, err)
			}
			maps.Copy(after.present, l.done)
		}
	}
	if l.ctx.Err() != nil {
		return nil, l.ctx.Err()
	}
	maps.DeleteFunc(after.faults, func(path string, _ error) bool { return after.present[path] != nil })
	for path, p := range l.present {
		change.Replaces = change.Replaces || p.Ready && after.present[path] != p
	}
	if change.Replaces || len(after.faults) < len(l.faults) {
		l.Generation++
	}
	l.state = after
	change.Pending = slices.DeleteFunc(l.order, func(p *Package) bool { return p.Ready })
	change.Notes = l.versionNotes()
	return change, nil
}

func (l *Library) outdated(path string, err error) error {
	why := err.Error()
	if list, ok := err.(source.Errors); ok { //nolint:errorlint // the loader wraps none
		if at, located := l.sources.Locate(list[0].Pos); located {
			why = at.String() + ": " + why
		}
	}
	return fmt.Errorf("package %s no longer compiles, since one that it imports has changed: %s", path, why)
}
