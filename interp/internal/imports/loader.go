package imports

import (
	"context"
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"maps"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/interp/internal/bundle"
	"github.com/nabla-go/nabla/interp/internal/bundle/leftout"
	"github.com/nabla-go/nabla/interp/internal/modules"
	"github.com/nabla-go/nabla/interp/internal/pasted"
	"github.com/nabla-go/nabla/interp/internal/source"
)

// A loader reads each package once, and checks those that have changed.
type loader struct {
	*Library
	ctx       context.Context
	workspace *modules.Workspace // read when first needed
	tested    string             // the path of the package whose test files count

	done    map[string]*Package
	order   []*Package
	stack   []string             // the paths that are being loaded
	bundled map[string]token.Pos // where bundled packages are imported
}

func (l *Library) newLoader(ctx context.Context) *loader {
	return &loader{Library: l, ctx: ctx, done: map[string]*Package{}, bundled: map[string]token.Pos{}}
}

func (l *loader) modules() *modules.Workspace {
	if l.workspace == nil {
		l.workspace = l.Modules.Workspace()
	}
	return l.workspace
}

func failure(at token.Pos, message, advice string) error {
	return source.Errors{{Pos: at, Message: message, Advice: advice}}
}

// imported follows an import by the package with the path from, or by a cell if that is nil.
// The result is nil for a bundled package.
func (l *loader) imported(path string, at token.Pos, from []string) (*Package, error) {
	switch {
	case bundle.Has(path):
		l.bundled[path] = at
		return nil, nil
	case path == "C":
		return nil, failure(at, "cgo is not supported: nabla runs Go source, and has no C compiler", cgoAdvice)
	case slices.Contains(leftout.Paths, path):
		return nil, failure(at, "package "+path+" is not bundled with nabla",
			"Keep the code that needs it in a package that the notebook does not import.")
	}
	if owner, isInternal := internalTo(path); isInternal {
		if from == nil {
			from = l.modules().Inside()
		}
		if !slices.ContainsFunc(from, func(importer string) bool { return strings.HasPrefix(importer+"/", owner+"/") }) {
			return nil, failure(at, "use of internal package "+path+" not allowed", "Only code in and under "+owner+" may import it.")
		}
	}
	return l.load(path, at)
}

// internalTo returns the path under which an internal package may be imported.
func internalTo(path string) (owner string, isInternal bool) {
	i := strings.LastIndex(path+"/", "/internal/")
	return path[:max(i, 0)], i >= 0
}

func (l *loader) load(path string, at token.Pos) (*Package, error) {
	if p := l.done[path]; p != nil {
		return p, nil
	}
	if i := slices.Index(l.stack, path); i >= 0 {
		return nil, failure(at, "import cycle not allowed: "+strings.Join(l.stack[i:], " imports ")+" imports "+path,
			"Move what they share into a package of its own.")
	}
	if l.ctx.Err() != nil {
		return nil, l.ctx.Err()
	}
	l.stack = append(l.stack, path)
	defer func() { l.stack = l.stack[:len(l.stack)-1] }()

	folder, err := l.read(path, at)
	if err != nil {
		return nil, err
	}
	p := l.present[path]
	if p == nil || p.digest != folder.digest() || !l.importsAreUnchanged(p) {
		if p, err = l.check(path, folder); err != nil {
			return nil, err
		}
	}
	l.done[path] = p
	l.order = append(l.order, p)
	return p, nil
}

func (l *loader) read(path string, at token.Pos) (*folder, error) {
	kind := library
	switch {
	case l.tested == "":
	case path == l.tested:
		kind = withTests
	case path == l.tested+testSuffix:
		kind = externalTests
		path = l.tested
	}
	location, err := l.modules().Find(path)
	if fault, ok := errors.AsType[*modules.Error](err); ok {
		return nil, failure(at, fault.Message, fault.Advice)
	}
	return l.readFolder(location, kind, at)
}

// importsAreUnchanged is false after an error too, which checking p again reports at its import.
func (l *loader) importsAreUnchanged(p *Package) bool {
	for _, was := range p.imports {
		if now, err := l.load(was.Path(), token.NoPos); err != nil || now != was {
			return false
		}
	}
	return true
}

func (l *loader) check(path string, folder *folder) (*Package, error) {
	files, err := l.parse(folder)
	if err != nil {
		return nil, err
	}
	needed := map[string]*Package{}
	for _, file := range files {
		for _, spec := range file.Imports {
			p, err := l.imported(pathOf(spec), spec.Path.Pos(), []string{strings.TrimSuffix(path, testSuffix)})
			if err != nil {
				return nil, err
			}
			if p != nil {
				needed[p.Path()] = p
			}
		}
	}
	p, mistakes := checkFiles(path, files, folder.GoVersion, needed)
	if len(mistakes) > 0 {
		return nil, mistakes
	}
	host.MarkInterpreted(path)
	p.Dir = folder.Dir
	p.digest = folder.digest()
	p.Embeds, err = folder.embeds(p)
	return p, err
}

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

// checkFiles type-checks a package, which imports needed and otherwise only what is bundled.
func checkFiles(path string, files []*ast.File, language string, needed map[string]*Package) (*Package, source.Errors) {
	if version.Compare(language, bundle.Language) > 0 {
		language = bundle.Language
	} else if version.Compare(language, "go1.18") < 0 {
		language = "go1.18" // which gives older code the same meaning, and has the generics that pasted uses
	}
	var mistakes source.Errors
	config := &types.Config{
		GoVersion: language,
		Importer: importerFunc(func(path string) (*types.Package, error) {
			if p := needed[path]; p != nil {
				return p.Types, nil
			}
			return bundle.Import(path)
		}),
		Error: func(err error) {
			e, _ := errors.AsType[types.Error](err)
			mistakes = append(mistakes, source.Error{Pos: e.Pos, Message: pasted.Restore(strings.TrimSpace(e.Msg))})
		},
	}
	var checked *types.Package
	check := func() *types.Info {
		mistakes = nil
		checked = types.NewPackage(path, "")
		for _, helper := range pasted.Helpers(types.NewPackage(source.Mark, source.Mark)) {
			checked.Scope().Insert(helper)
		}
		info := bundle.NewInfo()
		_ = types.NewChecker(config, bundle.Files, checked, info).Files(files) // mistakes has the errors
		return info
	}
	pasted.Stripper{}.Strip(files, path, true, check)
	info := check()
	if len(mistakes) > 0 {
		slices.SortStableFunc(mistakes, func(a, b source.Error) int { return int(a.Pos - b.Pos) })
		mistakes[0].Advice = mendAdvice
		return nil, mistakes
	}
	p := newPackage(checked, files, info)
	for _, path := range slices.Sorted(maps.Keys(needed)) {
		p.imports = append(p.imports, needed[path])
	}
	return p, nil
}

const mendAdvice = "Mend the file, and run the import again."

// versionNotes tells, once, of each bundled module that the workspace asks another version of.
func (l *loader) versionNotes() (notes source.Errors) {
	built, ok := debug.ReadBuildInfo()
	if !ok {
		return nil
	}
	for _, m := range built.Deps {
		for _, path := range slices.Sorted(maps.Keys(l.bundled)) {
			if !strings.HasPrefix(path+"/", m.Path+"/") {
				continue
			}
			wanted := l.modules().Required(m.Path)
			if wanted != "" && wanted != m.Version && !l.noted[m.Path+"@"+wanted] {
				l.noted[m.Path+"@"+wanted] = true
				notes = append(notes, source.Error{
					Pos:     l.bundled[path],
					Message: "nabla uses its bundled " + m.Path + " " + m.Version + ", and not the " + wanted + " that is required",
				})
			}
		}
	}
	return notes
}
