package interp

import (
	"errors"
	"strings"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/interp/internal/bundle"
	"github.com/nabla-go/nabla/interp/internal/imports"
	"github.com/nabla-go/nabla/interp/internal/modules"
	"github.com/nabla-go/nabla/interp/internal/source"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// locked runs f with the namespace and the linker to itself.
func (e *execution) locked(f func() error) (err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	defer vm.Catch(&err)
	err = f()
	if err != nil && e.ctx.Err() != nil {
		return vm.Interruption()
	}
	return err
}

// addModules carries out a cell's %use and %get, which come before its imports wherever they stand.
func (e *execution) addModules(magics []source.Magic) error {
	for _, m := range magics {
		var err error
		switch argument := strings.Trim(m.Argument, `"`); m.Name {
		case "%use":
			err = e.locked(func() error {
				_, err := e.names.Library.Modules.Use(argument)
				return err
			})
		case "%get":
			err = e.get(argument)
		}
		if fault, ok := errors.AsType[*modules.Error](err); ok {
			return source.Errors{{Pos: m.Pos, Message: fault.Message, Advice: fault.Advice}}
		} else if err != nil {
			return err
		}
	}
	return nil
}

// get holds no lock while it downloads, so that completion and earlier goroutines go on.
func (e *execution) get(query string) error {
	if path, _, _ := strings.Cut(query, "@"); bundle.HasUnder(path) {
		e.out.Stream("stdout", path+" is bundled with nabla, and cells always use that version.\n")
		return nil
	}
	set := &e.names.Library.Modules
	fetched, err := set.Fetch(e.ctx, query, bundle.Has)
	return e.locked(func() error {
		if err == nil {
			set.Add(fetched)
			e.out.Stream("stdout", "Cells can now import "+fetched.String()+".\n")
		}
		return err
	})
}

// load has read change the library, and initialises the packages that are new. If that fails, nothing has changed.
func (e *execution) load(read func(*imports.Library) (*imports.Change, error)) (change *imports.Change, err error) {
	var initialisers []*vm.Function
	err = e.locked(func() (err error) {
		if change, err = read(e.names.Library); err != nil {
			return err
		}
		if change.Replaces {
			e.linker.Reimported()
		}
		for _, pkg := range change.Pending {
			initialisers = append(initialisers, e.linker.Initialiser(pkg))
		}
		return nil
	})
	for i := 0; err == nil && i < len(initialisers); i++ {
		if err = e.run(initialisers[i]); err == nil {
			err = e.locked(func() error {
				change.Pending[i].Ready = true
				return nil
			})
		}
	}
	if err != nil {
		e.undo(change)
		return nil, err
	}
	for _, note := range change.Notes {
		environment{e.Session}.Warn(host.Site(note.Pos), note.Message)
	}
	return change, nil
}

func (e *execution) undo(change *imports.Change) {
	if change == nil {
		return
	}
	_ = e.locked(func() error { // the failure that led here is the one to tell
		change.Undo()
		if change.Replaces {
			e.linker.Reimported()
		}
		return nil
	})
}
