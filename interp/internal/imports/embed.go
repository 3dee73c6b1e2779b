package imports

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/base/memory"
)

// An Embed is a variable with a go:embed directive, and the contents of its files by their names.
type Embed struct {
	Variable *types.Var
	Files    map[string]string
}

// An embedding is what one pattern matched.
type embedding struct {
	files map[string]string
	err   error
}

// readPattern reads only regular files within dir, as the go command does.
func readPattern(dir, pattern string) embedding {
	glob, all := strings.CutPrefix(pattern, "all:")
	e := embedding{files: map[string]string{}}
	if glob == "." || !fs.ValidPath(glob) {
		return embedding{err: errors.New("invalid pattern syntax")}
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return embedding{err: err}
	}
	defer root.Close()
	tree := root.FS()
	matches, err := fs.Glob(tree, glob)
	for _, match := range matches {
		err = errors.Join(err, fs.WalkDir(tree, match, func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			isHidden := name != match && !all && strings.ContainsAny(entry.Name()[:1], "._")
			if entry.IsDir() {
				if _, err := fs.Stat(tree, path.Join(name, "go.mod")); isHidden || err == nil || entry.Name() == ".git" {
					return fs.SkipDir
				}
			}
			if isHidden || !entry.Type().IsRegular() {
				return nil
			}
			return e.read(tree, name, entry)
		}))
	}
	if err == nil && len(e.files) == 0 {
		err = errors.New("no matching files found")
	}
	e.err = err
	return e
}

func (e embedding) read(tree fs.FS, name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	if err := memory.Reserve(int(info.Size()), 2); err != nil {
		return err
	}
	data, err := fs.ReadFile(tree, name)
	e.files[name] = string(data)
	return err
}

// embeds returns the variables of p that go:embed fills.
func (f *folder) embeds(p *Package) (embeds []Embed, err error) {
	for _, file := range p.Files {
		for i, decl := range file.Decls {
			group, ok := decl.(*ast.GenDecl)
			if !ok {
				continue
			}
			// Blank lines and other comments may stand between a directive and its variable.
			after := file.Name.End()
			if i > 0 {
				after = file.Decls[i-1].End()
			}
			for _, spec := range group.Specs {
				directives := embedDirectives(file, after, spec.Pos())
				after = spec.End()
				if len(directives) == 0 {
					continue
				}
				embed, err := f.embed(p, spec, directives)
				if err != nil {
					return nil, failure(directives[0].Pos(), "go:embed: "+err.Error(), mendAdvice)
				}
				embeds = append(embeds, embed)
			}
		}
	}
	return embeds, nil
}

func embedDirectives(file *ast.File, from, to token.Pos) (directives []ast.Directive) {
	first, _ := slices.BinarySearchFunc(file.Comments, from, func(g *ast.CommentGroup, pos token.Pos) int { return int(g.Pos() - pos) })
	for _, group := range file.Comments[first:] {
		if group.Pos() > to {
			break
		}
		for _, comment := range group.List {
			if d, ok := ast.ParseDirective(comment.Slash, comment.Text); ok && d.Tool == "go" && d.Name == "embed" {
				directives = append(directives, d)
			}
		}
	}
	return directives
}

func (f *folder) embed(p *Package, spec ast.Spec, directives []ast.Directive) (Embed, error) {
	value, ok := spec.(*ast.ValueSpec)
	if !ok || len(value.Names) != 1 || len(value.Values) > 0 {
		return Embed{}, errors.New("it must come before one variable with no initial value")
	}
	embed := Embed{Variable: p.Info.Defs[value.Names[0]].(*types.Var), Files: map[string]string{}}
	for _, d := range directives {
		patterns, err := d.ParseArgs()
		if err != nil {
			return embed, err
		}
		for _, pattern := range patterns {
			found, wasRead := f.embedded[pattern.Arg]
			if !wasRead {
				return embed, errors.New(`it is only allowed in files that import "embed"`)
			}
			if found.err != nil {
				return embed, fmt.Errorf("pattern %s: %w", pattern.Arg, found.err)
			}
			maps.Copy(embed.Files, found.files)
		}
	}
	t := types.Unalias(embed.Variable.Type())
	isText := t.Underlying() == types.Typ[types.String] || types.Identical(t.Underlying(), types.NewSlice(types.Typ[types.Byte]))
	if t.String() != "embed.FS" && (!isText || len(embed.Files) != 1) {
		return embed, fmt.Errorf("a %v cannot hold its %d files: use an embed.FS, or a string for one file", t, len(embed.Files))
	}
	return embed, nil
}
