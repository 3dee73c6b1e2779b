package check

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"github.com/nabla-go/nabla/interp/internal/source"
)

// trusted are the names of nabla's that tests and exercises take for granted.
var trusted = []string{"Grad", "ValueAndGrad", "Jacobian", "Hessian", "JVP", "VJP", "HVP", "Check", "CheckGrad", "display"}

// shadowed warns of each name of the cell that hides a builtin or a trusted one from all later cells.
func (c *cellChecker) shadowed() (warnings source.Errors) {
	places := map[string]token.Pos{}
	for name, id := range c.declared {
		places[name] = id.Pos()
	}
	for name, variable := range c.variables {
		places[name] = variable.Object.Pos()
	}
	for name, at := range places {
		whose := "Go's"
		if slices.Contains(trusted, name) {
			whose = "nabla's"
		} else if types.Universe.Lookup(name) == nil {
			continue
		}
		if d := c.lookup(name); d != nil {
			if _, isImport := d.Object.(*types.PkgName); isImport {
				continue
			}
		}
		message := fmt.Sprintf("this hides %s own %s from every cell until %%reset; give it another name", whose, name)
		warnings = append(warnings, source.Error{Pos: at, Message: message})
	}
	slices.SortFunc(warnings, func(a, b source.Error) int { return cmp.Compare(a.Pos, b.Pos) })
	return warnings
}
