package interp

import (
	"encoding/json"
	"go/types"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/interp/internal/check"
	"github.com/nabla-go/nabla/interp/internal/debugger"
	"github.com/nabla-go/nabla/interp/internal/lower"
	"github.com/nabla-go/nabla/interp/internal/source"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// Debug answers a request of Jupyter's debugger, also while a cell runs, and sends later events to emit.
// Both are messages of the Debug Adapter Protocol, to be written as JSON.
func (s *Session) Debug(request json.RawMessage, emit func(event any)) (response any) {
	return s.debugger.Answer(request, emit)
}

// A debuggee is a session as its debugger sees it.
type debuggee struct{ *Session }

func (s debuggee) Locate(at host.Site) (source.Position, bool) { return s.locate(at) }

func (s debuggee) Relink(withStops bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.linker.Relink(withStops)
}

func (s debuggee) Globals() (globals []debugger.Binding) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range s.variableNames() {
		if memory, ok := s.linker.Variable(name); ok {
			globals = append(globals, debugger.Binding{Name: name, Memory: memory})
		}
	}
	return globals
}

func (s debuggee) Files() map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	paths := map[string]string{}
	for pkg := range s.names.Library.All() {
		for _, file := range pkg.Files {
			name := s.sources.CellOf(file.FileStart)
			paths[name] = filepath.Join(pkg.Dir, filepath.Base(name))
		}
	}
	return paths
}

func (s debuggee) StopLines(text string) (lines []int, parses bool) {
	syntax, err := s.sources.Parse("", text)
	defer syntax.Forget()
	if err != nil {
		return nil, false
	}
	for _, pos := range lower.StopsIn(append(slices.Clip(syntax.Decls), syntax.Main), s.sources.Files) {
		lines = append(lines, s.sources.Files.Position(pos).Line)
	}
	slices.Sort(lines)
	return lines, true
}

func (s debuggee) Compile(text string, locals []debugger.Binding, show func(...any)) (_ *vm.Function, err error) {
	syntax, err := s.sources.Parse("the debugger", text)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	defer vm.Catch(&err)
	definitions := map[string]*check.Definition{}
	memory := map[*check.Definition]reflect.Value{}
	owner := types.NewPackage("main", "main")
	for _, local := range locals {
		d := &check.Definition{Name: local.Name, Object: types.NewVar(0, owner, local.Name, local.Type)}
		definitions[local.Name] = d
		memory[d] = local.Memory
	}
	cell, err := s.names.CheckAside(syntax, definitions)
	if err != nil {
		return nil, err
	}
	if cell.Constant != "" {
		return nil, vm.NewMistake(cell.Constant+" fits no type", "")
	}
	return s.linker.Aside(cell, memory, map[string]any{
		check.ShowName:       show,
		check.ShowOrFailName: show,
		check.DropName:       func(...any) {},
		check.DropOrFailName: func(...any) {},
	}), nil
}
