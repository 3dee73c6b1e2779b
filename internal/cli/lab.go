package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/nabla-go/nabla/install"
)

func (a *App) lab(ctx context.Context, line *commandLine) error {
	var jupyterFlags []string
	if dash := slices.Index(line.words, "--"); dash >= 0 {
		line.words, jupyterFlags = line.words[:dash], line.words[dash+1:]
	}
	dir, err := a.placeCourse(line)
	if err != nil {
		return err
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
