package interp

import (
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/interp/internal/check"
	"github.com/nabla-go/nabla/interp/internal/setting"
	"github.com/nabla-go/nabla/interp/internal/source"
)

// set runs "%set NAME VALUE", by which nabla run and papermill give a notebook its parameters.
func (e *execution) set(m source.Magic) error {
	refuse := func(message, advice string) error {
		return source.Errors{{Pos: m.Pos, Message: message, Advice: advice}}
	}
	// The value may hold //, which is no comment here.
	at, _ := e.sources.Locate(m.Pos)
	_, line := at.Line()
	name, text, hasValue := strings.Cut(strings.TrimSpace(strings.TrimPrefix(line, m.Name)), " ")
	if !hasValue {
		return refuse("%set needs a name and a value", "Write it as %set rate 0.5.")
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	variable, ok := e.linker.Variable(name)
	if !ok {
		if d := e.names.Lookup(name); d != nil && check.IsOurs(d.Object) {
			return refuse("cannot set "+name+": it is not a variable", "Declare it with var or :=.")
		}
		return refuse("cannot set "+name+": there is no such variable", listVariables(e.variableNames()))
	}
	if err := setting.Assign(variable, strings.TrimSpace(text)); err != nil {
		return refuse(fmt.Sprintf("cannot set %s: %v", name, err), "")
	}
	return nil
}

// variableNames returns the names of the cells' variables, in order. Its caller holds the lock.
func (s *Session) variableNames() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.names.Names())), func(name string) bool {
		variable, ok := s.names.Lookup(name).Object.(*types.Var)
		return !ok || !check.IsOurs(variable)
	})
}

func listVariables(names []string) string {
	if len(names) == 0 {
		return "No cell has declared one yet."
	}
	return "The variables are " + strings.Join(names, ", ") + "."
}
