package cli

import (
	"context"
	"errors"
	"fmt"
	"go/token"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/nabla-go/nabla/internal/base/about"
	"github.com/nabla-go/nabla/internal/base/atomicfile"
	"github.com/nabla-go/nabla/internal/base/memory"
	"github.com/nabla-go/nabla/internal/jupyter/notebook"
)

func (a *App) run(ctx context.Context, line *commandLine) error {
	out := line.StringP("output", "o", "", "write the notebook with its outputs to `OUT`, which may be NOTEBOOK itself")
	assignments := line.StringArrayP("parameter", "p", nil, "set `NAME=VALUE` after the cell tagged \"parameters\"")
	var timeout timeLimit
	line.Var(&timeout, "timeout", "stop the run if a cell takes longer than `TIME`, such as 90 (seconds) or 5m")
	if err := line.parse(1); err != nil {
		return err
	}
	if line.NArg() == 0 {
		return misuse{errors.New("no notebook")}
	}
	parameters, err := parseParameters(*assignments)
	if err != nil {
		return misuse{err}
	}
	path := line.Arg(0)
	book, err := notebook.Read(path)
	if err != nil {
		return err
	}
	book.Timeout = time.Duration(timeout)
	if len(parameters) > 0 {
		if err := book.SetParameters(parameters); err != nil {
			return fmt.Errorf("notebook %s: %w", path, err)
		}
	}
	if line.Changed("output") {
		if *out, err = destination(*out); err != nil {
			return err
		}
	}
	if language := book.Language(); language != "" && language != about.Language {
		fmt.Fprintf(a.Err, "nabla: notebook %s says that its language is %s; running it as Go\n", path, language)
	}
	// Cells name files from the notebook's folder, as they do in Jupyter.
	if err := os.Chdir(filepath.Dir(path)); err != nil {
		return err
	}

	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A reader that has had enough, such as head, must not end the run before OUT is written.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	memory.Confine()
	if err = book.Run(ctx, a.NewEvaluator(), a.Terminal); err != nil {
		err = fmt.Errorf("notebook %s: %w", path, err)
	}
	if *out != "" && !errors.Is(err, notebook.ErrParameters) {
		err = errors.Join(err, book.Write(*out))
	}
	return err
}

func parseParameters(assignments []string) (parameters []notebook.Parameter, err error) {
	given := map[string]bool{}
	for _, assignment := range assignments {
		name, value, found := strings.Cut(assignment, "=")
		name = strings.TrimSpace(name)
		switch {
		case !found || !token.IsIdentifier(name):
			return nil, fmt.Errorf("the parameter %q is not NAME=VALUE", assignment)
		case !utf8.ValidString(value):
			return nil, fmt.Errorf("the value of %s is not UTF-8", name)
		case given[name]:
			return nil, fmt.Errorf("the parameter %s is given twice", name)
		}
		given[name] = true
		parameters = append(parameters, notebook.Parameter{Name: name, Value: value})
	}
	return parameters, nil
}

// destination fails now, and not after a long run, if path cannot be written.
func destination(path string) (string, error) {
	if err := atomicfile.Check(path); err != nil {
		return "", err
	}
	return filepath.Abs(path)
}
