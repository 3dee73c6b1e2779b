package interp

import (
	"context"
	"errors"
	"fmt"
	"strings"

	_ "github.com/nabla-go/nabla/display" // sets frontend.Render
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/interp/internal/check"
	"github.com/nabla-go/nabla/interp/internal/imports"
	"github.com/nabla-go/nabla/interp/internal/source"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// An execution is one cell being run.
type execution struct {
	*Session
	ctx      context.Context
	out      frontend.Frontend
	endInput func()
	wasReset func() // or nil

	// These are set by the cell's goroutine, and read once that has ended.
	result  *frontend.Bundle
	failure *vm.Failure
}

func (e *execution) cell(name, text string) (err error) {
	if script, ok := source.ShellScript(text); ok {
		return e.shell(script)
	}
	syntax, err := e.sources.Parse(name, text)
	defer func(intended []string) {
		if err != nil {
			e.mu.Lock()
			defer e.mu.Unlock()
			e.names.NoteFailure(name, intended)
		}
	}(check.Intended(syntax))
	if err := checkMagics(syntax.Magics); err != nil {
		return err
	}
	if err != nil {
		return err
	}
	if err := e.runMagics(syntax.Magics, true); err != nil {
		return err
	}
	if err := e.addModules(syntax.Magics); err != nil {
		return err
	}
	change, err := e.load(func(l *imports.Library) (*imports.Change, error) { return l.Load(e.ctx, syntax.Imports) })
	if err != nil {
		return err
	}
	main, err := e.compile(syntax)
	if err != nil {
		e.undo(change)
		return err
	}
	if err := e.runTimed(main, syntax.Magics); err != nil {
		return err
	}
	if err := e.runTests(syntax.Magics); err != nil {
		return err
	}
	return e.runMagics(syntax.Magics, false)
}

func (e *execution) compile(syntax *source.Syntax) (_ *vm.Function, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	defer vm.Catch(&err)
	cell, err := e.names.Check(e.ctx, syntax)
	if err != nil && errors.Is(err, e.ctx.Err()) {
		return nil, vm.Interruption()
	}
	if err != nil {
		return nil, err
	}
	for _, w := range cell.Warnings[:min(len(cell.Warnings), maxErrors)] {
		environment{e.Session}.Warn(host.Site(w.Pos), w.Message)
	}
	if cell.Constant != "" {
		e.result = plainText(cell.Constant)
	}
	return e.linker.Cell(cell, map[string]any{
		check.ShowName:        e.show,
		check.ShowOrFailName:  func(values ...any) { e.show(e.withoutError(values)...) },
		check.DropName:        func(...any) {},
		check.DropOrFailName:  func(values ...any) { e.withoutError(values) },
		check.UnreadName:      e.warnOfUnread,
		source.TimeitName:     e.timeit,
		check.ShowWorkingName: e.showWorking,
	}), nil
}

func (e *execution) run(main *vm.Function) error {
	if e.ctx.Err() != nil {
		return vm.Interruption()
	}
	run := e.machine.Start(main)
	select {
	case <-run.Finished():
	case <-run.Stopping():
	case <-e.ctx.Done():
		run.Stop(vm.Interruption())
	}
	e.machine.Finish()
	e.machine.TakeWorking()
	select {
	case <-run.Stopping():
		e.endInput()
		return e.settle(run)
	default:
	}
	if failure := run.Failure(); failure != nil {
		return failure
	}
	if e.failure != nil {
		return e.failure
	}
	return nil
}

// settle waits for a stopped run, and returns its failure with what was left undone.
func (e *execution) settle(run *vm.Run) error {
	wereCut := run.Settle(frontend.SecondInterrupt(e.ctx))
	failure := *run.Failure()
	advice := lines(failure.Advice)
	if wereCut {
		advice = append(advice, fmt.Sprintf(
			"Its deferred calls were cut short. They may take %v, or until a second interrupt.", vm.CleanupLimit))
	}
	if name := run.Stuck(); name != "" {
		advice = append(advice, name+" is compiled code, which cannot be stopped. "+
			"It was left running in the background, and the rest of the cell will not run.")
	}
	failure.Advice = strings.Join(advice, "\n")
	return &failure
}

func (e *execution) show(values ...any) {
	switch len(values) {
	case 0:
	case 1:
		if b := frontend.Render.Value(values[0]); b.Data != nil {
			e.result = &b
		}
	default:
		texts, separator := make([]string, len(values)), " "
		for i, v := range values {
			if texts[i] = frontend.Render.Text(v); strings.Contains(texts[i], "\n") {
				separator = "\n"
			}
		}
		e.result = plainText(strings.Join(texts, separator))
	}
}

// showWorking shows the values, and after them how the call came by them.
func (e *execution) showWorking(values ...any) {
	e.show(values...)
	if working := e.machine.TakeWorking(); working != nil {
		first := frontend.Render.Value(working)
		rest := first.After
		first.After = nil
		e.result.After = append(append(e.result.After, first), rest...)
	}
}

// withoutError returns the values before the last, or fails the cell if the last is not nil.
func (e *execution) withoutError(values []any) []any {
	last := len(values) - 1
	if err, ok := values[last].(error); ok {
		e.failure = &vm.Failure{Kind: vm.Mistaken, Message: frontend.Render.Text(err), Stack: []vm.StackEntry{{Site: e.machine.Site(), Count: 1}}}
		return nil
	}
	return values[:last]
}

// warnOfUnread takes the name and the value of an error that the cell does not look at.
func (e *execution) warnOfUnread(values ...any) {
	if name, err := values[0], values[1]; err != nil {
		message := fmt.Sprintf("%s is not nil, and this cell never looks at it: %s", name, frontend.Render.Text(err))
		e.machine.Warn(e.machine.Site(), message)
	}
}

func plainText(text string) *frontend.Bundle {
	return &frontend.Bundle{Data: map[string]any{"text/plain": text}}
}
