package imports

import (
	"fmt"
	"go/ast"
	"go/parser"

	"github.com/nabla-go/nabla/interp/internal/bundle"
)

// Understudy returns the source that stands in for a compiled package when traced values reach it, or nil if it has
// none. Its types and exported variables are the compiled ones, and it calls other packages as a cell does.
func (l *Library) Understudy(path string) (*Package, error) {
	if p, known := l.understudies[path]; known {
		return p, nil
	}
	text := bundle.Understudy(path)
	if text == "" {
		l.understudies[path] = nil
		return nil, nil
	}
	file, err := parser.ParseFile(bundle.Files, path, text, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	internal := map[string]*Package{}
	for _, spec := range file.Imports {
		if imported := pathOf(spec); !bundle.Has(imported) {
			p, err := l.Understudy(imported)
			if err != nil {
				return nil, err
			}
			if p != nil {
				internal[imported] = p
			}
		}
	}
	p, mistakes := checkFiles(path, []*ast.File{file}, bundle.Language, internal)
	if len(mistakes) > 0 {
		return nil, fmt.Errorf("%v: %s", bundle.Files.Position(mistakes[0].Pos), mistakes[0].Message)
	}
	p.IsUnderstudy = true
	l.understudies[path] = p
	return p, nil
}
