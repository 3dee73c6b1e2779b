package check

import (
	"context"

	"github.com/nabla-go/nabla/interp/internal/source"
)

// CheckAside checks statements that also see a function's variables. It defines nothing.
func (ns *Namespace) CheckAside(syntax *source.Syntax, locals map[string]*Definition) (*Cell, error) {
	if len(syntax.Imports)+len(syntax.Decls)+len(syntax.Magics) > 0 {
		return nil, source.Errors{{Message: "the debugger runs no imports, declarations or commands"}}
	}
	c := &cellChecker{ctx: context.Background(), ns: ns, syntax: syntax, locals: locals}
	defer ns.rollBack()
	c.run()
	if len(c.errors) > 0 {
		return nil, c.errors
	}
	return &c.Cell, nil
}
