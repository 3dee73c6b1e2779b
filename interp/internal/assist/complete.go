package assist

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/interp/internal/bundle"
	"github.com/nabla-go/nabla/interp/internal/check"
	"github.com/nabla-go/nabla/interp/internal/source"
)

var (
	startedMagic  = regexp.MustCompile(`(?:^|\n)[ \t]*(%%?\w*)$`)
	startedImport = regexp.MustCompile(`\bimport\s*(?:\([^)]*|\s[\w.]*\s*)?"([\w./-]*)$`)
)

// placeholder finishes a name, so that the cell parses even where none has been started.
const placeholder = "x" + source.Mark

// Complete returns the ways to finish the name that ends at offset.
func Complete(ns *check.Namespace, src string, offset int, magics []string) frontend.Completion {
	start, kind, words := nameStart(src, offset), "", []string(nil)
	if m := startedMagic.FindStringSubmatchIndex(src[:offset]); m != nil {
		start, kind, words = m[2], "magic", magics
	} else if m := startedImport.FindStringSubmatchIndex(src[:offset]); m != nil {
		start, kind, words = m[2], "module", append(bundle.Paths(), ns.Library.Modules.Workspace().Paths()...)
	}
	c := &completer{ns: ns, prefix: src[start:offset], matches: map[string]frontend.Match{}}
	for _, word := range words {
		c.add(frontend.Match{Text: word, Kind: kind})
	}
	if text := src[:offset] + placeholder + src[offset:]; words == nil && startsName(text, start) {
		probe(ns, text, start, offset+len(placeholder), c.at)
		if len(c.matches) == 0 && !strings.HasSuffix(src[:start], ".") {
			c.globals()
		}
	}
	completion := frontend.Completion{Start: start, End: offset}
	for _, name := range slices.Sorted(maps.Keys(c.matches)) {
		completion.Matches = append(completion.Matches, c.matches[name])
	}
	return completion
}

// startsName is false within a comment, a string or a number.
func startsName(text string, offset int) bool {
	tokens, _ := source.Scan(text)
	return slices.ContainsFunc(tokens, func(t source.Token) bool { return t.Kind == token.IDENT && t.Start == offset })
}

type completer struct {
	ns      *check.Namespace
	prefix  string
	matches map[string]frontend.Match
}

// add offers a match, unless a nearer one has its name.
func (c *completer) add(m frontend.Match) {
	if _, hidden := c.matches[m.Text]; !hidden && strings.HasPrefix(m.Text, c.prefix) && !strings.Contains(m.Text, source.Mark) && m.Text != "_" {
		c.matches[m.Text] = m
	}
}

func (c *completer) object(obj types.Object) {
	if strings.HasPrefix(obj.Name(), c.prefix) && (obj.Exported() || obj.Pkg() == nil || check.IsOurs(obj)) {
		c.add(frontend.Match{Text: obj.Name(), Kind: kindOf(obj), Signature: Summary(obj)})
	}
}

func kindOf(obj types.Object) string {
	switch obj := obj.(type) {
	case *types.Func, *types.Builtin:
		return "function"
	case *types.TypeName:
		return "type"
	case *types.PkgName:
		return "module"
	case *types.Const:
		return "constant"
	case *types.Var:
		if obj.IsField() {
			return "field"
		}
	}
	return "variable"
}

func (c *completer) at(s spot) bool {
	if x, ok := s.parent().(*ast.SelectorExpr); ok && x.Sel == s.ident {
		return c.members(s.unit, x.X)
	}
	if literal, ok := s.parent().(*ast.CompositeLit); ok && s.unit.Info.TypeOf(literal) != nil {
		if fields, ok := s.unit.Info.TypeOf(literal).Underlying().(*types.Struct); ok {
			for f := range fields.Fields() {
				c.object(f)
			}
		}
	}
	for _, n := range slices.Backward(s.path[1:]) {
		switch f := n.(type) {
		case *ast.FuncDecl:
			n = f.Type
		case *ast.FuncLit:
			n = f.Type
		}
		if scope := s.unit.Info.Scopes[n]; scope != nil {
			for _, name := range scope.Names() {
				if _, obj := scope.LookupParent(name, s.ident.Pos()); obj == scope.Lookup(name) {
					c.object(obj)
				}
			}
		}
	}
	c.globals()
	return true
}

func (c *completer) globals() {
	for name := range c.ns.Names() {
		c.object(c.ns.Lookup(name).Object)
	}
	for _, name := range bundle.Defaults() {
		path, _ := bundle.Default(name)
		c.add(frontend.Match{Text: name, Kind: "module", Signature: path})
	}
	if pkg, err := bundle.Import(check.AutodiffPath); err == nil {
		for _, name := range pkg.Scope().Names() {
			if f := check.Unprefixed(name); f != nil {
				c.object(f)
			}
		}
	}
	for _, name := range types.Universe.Names() {
		c.object(types.Universe.Lookup(name))
	}
	for keyword := token.BREAK; keyword.IsKeyword(); keyword++ {
		c.add(frontend.Match{Text: keyword.String(), Kind: "keyword"})
	}
}

// members offers what can follow x and a dot.
func (c *completer) members(u *check.Unit, x ast.Expr) bool {
	if id, ok := x.(*ast.Ident); ok {
		if imported, ok := u.Info.Uses[id].(*types.PkgName); ok {
			scope := imported.Imported().Scope()
			for _, name := range scope.Names() {
				c.object(scope.Lookup(name))
			}
			return true
		}
	}
	t := u.Info.TypeOf(x)
	if t == nil || t == types.Typ[types.Invalid] {
		return false
	}
	for _, t := range []types.Type{t, types.NewPointer(t)} {
		for m := range types.NewMethodSet(t).Methods() {
			c.object(m.Obj())
		}
	}
	if !u.Info.Types[x].IsType() {
		c.fields(t)
	}
	return true
}

// fields offers a struct's fields, and then those of what it embeds.
func (c *completer) fields(t types.Type) {
	seen := map[types.Type]bool{}
	for queue := []types.Type{t}; len(queue) > 0; queue = queue[1:] {
		t := queue[0].Underlying()
		if pointer, ok := t.(*types.Pointer); ok {
			t = pointer.Elem().Underlying()
		}
		if s, ok := t.(*types.Struct); ok && !seen[s] {
			seen[s] = true
			for f := range s.Fields() {
				if c.object(f); f.Embedded() {
					queue = append(queue, f.Type())
				}
			}
		}
	}
}
