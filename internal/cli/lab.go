package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/nabla-go/nabla/install"
)

func (a *App) lab(ctx context.Context, line *commandLine) error {
	var jupyterFlags []string
	if dash := slices.Index(line.words, "--"); dash >= 0 {
		line.words, jupyterFlags = line.words[:dash], line.words[dash+1:]
	}
	if err := line.parse(1); err != nil {
		return err
	}
	first, err := a.firstNotebook(line.Arg(0))
	if err != nil {
		return err
	}
	if err := a.installKernel(""); err != nil {
		return err
	}

	setUp, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	jupyter, err := install.Lab(setUp, first, jupyterFlags, a.Err)
	stop()
	if err != nil {
		return err
	}
	fmt.Fprintln(a.Out, "Starting JupyterLab. Press Ctrl-C twice to stop it.")
	return become(jupyter)
}

const tour = "01-tour.ipynb"

// firstNotebook returns the notebook that was given, or else hands out the course and returns its tour.
func (a *App) firstNotebook(given string) (string, error) {
	info, err := os.Stat(given)
	isNotebook := strings.EqualFold(filepath.Ext(given), ".ipynb")
	switch {
	case isNotebook && err != nil:
		return "", fmt.Errorf("notebook %s: %w", given, errors.Unwrap(err))
	case err != nil || info.IsDir():
		dir, err := a.placeCourse(given)
		return filepath.Join(dir, tour), err
	case !isNotebook:
		return "", fmt.Errorf("%s is neither a folder nor a notebook, whose name ends in .ipynb", given)
	}
	return filepath.Abs(given)
}
