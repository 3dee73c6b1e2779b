package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/nabla-go/nabla/install"
)

const defaultFolder = "nabla-notebooks"

func (a *App) lab(ctx context.Context, line *commandLine) error {
	var jupyterFlags []string
	if dash := slices.Index(line.words, "--"); dash >= 0 {
		line.words, jupyterFlags = line.words[:dash], line.words[dash+1:]
	}
	if err := line.parse(1); err != nil {
		return err
	}
	dir, err := workingFolder(line.Arg(0))
	if err != nil {
		return err
	}
	edited, err := handOut(a.Course, dir)
	if err != nil {
		return fmt.Errorf("cannot put the notebooks in %s: %w", dir, err)
	}
	fmt.Fprintln(a.Out, "The notebooks are in", dir)
	for _, name := range edited {
		fmt.Fprintf(a.Out, "Kept your %s. Rename or delete it to get a fresh one.\n", name)
	}
	if err := a.installKernel(""); err != nil {
		return err
	}

	setUp, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	jupyter, err := install.Lab(setUp, dir, jupyterFlags, a.Err)
	stop()
	if err != nil {
		return err
	}
	fmt.Fprintln(a.Out, "Starting JupyterLab. Press Ctrl-C twice to stop it.")
	return become(jupyter)
}

func workingFolder(given string) (string, error) {
	if given != "" {
		return filepath.Abs(given)
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, defaultFolder), err
}
