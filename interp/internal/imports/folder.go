package imports

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/version"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/nabla-go/nabla/interp/internal/bundle"
	"github.com/nabla-go/nabla/interp/internal/modules"
)

// A folder is the files of a package as they are on disk.
type folder struct {
	modules.Location
	texts    map[string]string // of the Go files that count, by name
	embedded map[string]embedding
}

// A variety says which of a folder's files are wanted.
type variety int

const (
	library variety = iota
	withTests
	externalTests
)

func (v variety) of(p *build.Package) (files, patterns []string) {
	switch v {
	case withTests:
		return slices.Concat(p.GoFiles, p.TestGoFiles), slices.Concat(p.EmbedPatterns, p.TestEmbedPatterns)
	case externalTests:
		return p.XTestGoFiles, p.XTestEmbedPatterns
	}
	return p.GoFiles, p.EmbedPatterns
}

// portable returns the build constraints of this system, with the usual tags for code without assembly.
func portable() build.Context {
	c := build.Default
	c.CgoEnabled = false
	c.BuildTags = []string{"purego", "noasm", "nabla"}
	c.ToolTags = nil
	c.ReleaseTags = slices.DeleteFunc(slices.Clone(c.ReleaseTags), func(tag string) bool {
		return version.Compare(tag, bundle.Language) > 0
	})
	return c
}

// plainArchitecture has the sizes and byte order of ours, and few packages have assembly for it.
const plainArchitecture = "mips64le"

const cgoAdvice = "Give the package a fallback in Go, in a file that starts with //go:build !cgo."

func (l *loader) readFolder(location modules.Location, kind variety, at token.Pos) (*folder, error) {
	constraints := portable()
	chosen, err := constraints.ImportDir(location.Dir, 0)
	if err := l.refuseCgo(chosen); err != nil {
		return nil, err
	}
	if len(chosen.SFiles) > 0 {
		constraints.GOARCH = plainArchitecture
		other, otherErr := constraints.ImportDir(location.Dir, 0)
		if otherErr == nil && slices.ContainsFunc(other.GoFiles, isNotIn(chosen.GoFiles)) {
			chosen = other
		}
	}
	names, patterns := kind.of(chosen)
	if err != nil {
		return nil, l.unreadable(chosen, err, at)
	}
	if chosen.Name == "main" && kind == library {
		return nil, failure(at, modules.Shown(location.Dir)+" is a program, not an importable package",
			"Move the code that the notebook needs into a package in a folder of its own.")
	}

	f := &folder{Location: location, texts: map[string]string{}, embedded: map[string]embedding{}}
	for _, name := range names {
		text, err := os.ReadFile(filepath.Join(f.Dir, name))
		if err != nil {
			return nil, failure(at, err.Error(), "")
		}
		f.texts[name] = string(text)
	}
	for _, pattern := range patterns {
		f.embedded[pattern] = readPattern(f.Dir, pattern)
	}
	return f, nil
}

func isNotIn(names []string) func(string) bool {
	return func(name string) bool { return !slices.Contains(names, name) }
}

// refuseCgo fails if p has files for cgo, and none that stand in for them.
func (l *loader) refuseCgo(p *build.Package) error {
	if len(p.IgnoredGoFiles) == 0 {
		return nil
	}
	constraints := portable()
	constraints.CgoEnabled = true
	withCgo, _ := constraints.ImportDir(p.Dir, 0) // it lists what it could read
	if len(withCgo.CgoFiles) == 0 || slices.ContainsFunc(p.GoFiles, isNotIn(withCgo.GoFiles)) {
		return nil
	}
	file, err := l.parseFromDisk(p.Dir, withCgo.CgoFiles[0])
	if err != nil {
		return err
	}
	i := slices.IndexFunc(file.Imports, func(spec *ast.ImportSpec) bool { return pathOf(spec) == "C" })
	_, err = l.imported("C", file.Imports[i].Path.Pos(), nil)
	return err
}

// unreadable puts go/build's error at its line, if it has one.
func (l *loader) unreadable(p *build.Package, err error, at token.Pos) error {
	for _, name := range p.InvalidGoFiles {
		file, parseErr := l.parseFromDisk(p.Dir, name)
		if parseErr != nil {
			return parseErr
		}
		at = file.Name.Pos()
	}
	if _, isEmpty := errors.AsType[*build.NoGoError](err); isEmpty {
		return failure(at, "build constraints exclude all Go files in "+modules.Shown(p.Dir),
			"nabla builds for this system, without cgo, and with the tags purego, noasm and nabla.")
	}
	return failure(at, err.Error(), mendAdvice)
}

func (l *loader) parseFromDisk(dir, name string) (*ast.File, error) {
	text, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return nil, failure(token.NoPos, err.Error(), "")
	}
	return l.parseFile(dir, name, string(text))
}

func (l *loader) parseFile(dir, name, text string) (*ast.File, error) {
	file, mistakes := l.sources.ParseFile(modules.Shown(filepath.Join(dir, name)), text, parser.ParseComments)
	if len(mistakes) > 0 {
		return nil, failure(mistakes[0].Pos, mistakes[0].Message, mendAdvice)
	}
	return file, nil
}

// parse returns the files in the order of their names, which is that of their init functions.
func (l *loader) parse(f *folder) (files []*ast.File, err error) {
	for _, name := range slices.Sorted(maps.Keys(f.texts)) {
		file, err := l.parseFile(f.Dir, name, f.texts[name])
		if err != nil {
			return nil, err
		}
		for _, decl := range file.Decls {
			if function, ok := decl.(*ast.FuncDecl); ok && function.Body == nil {
				return nil, failure(function.Name.Pos(),
					function.Name.Name+" has no body in Go, and nabla cannot run assembly or follow //go:linkname",
					"Give it a fallback in a file that starts with //go:build purego, and put !purego on this one.")
			}
		}
		files = append(files, file)
	}
	return files, nil
}

// digest changes whenever the package may have.
func (f *folder) digest() string {
	hash := sha256.New()
	add := func(files map[string]string) {
		for _, name := range slices.Sorted(maps.Keys(files)) {
			fmt.Fprintf(hash, "%q %d %s", name, len(files[name]), files[name])
		}
	}
	fmt.Fprintf(hash, "%q %s", f.Dir, f.GoVersion)
	add(f.texts)
	for _, pattern := range slices.Sorted(maps.Keys(f.embedded)) {
		add(f.embedded[pattern].files)
	}
	return string(hash.Sum(nil))
}
