package cli

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/nabla-go/nabla/install"
	"github.com/nabla-go/nabla/internal/base/about"
)

func (a *App) install(ctx context.Context, line *commandLine) error {
	prefix, err := parsePrefix(ctx, line)
	if err != nil {
		return err
	}
	return a.installKernel(prefix)
}

func (a *App) installKernel(prefix string) error {
	dir, err := install.Kernel(prefix)
	if err != nil {
		return fmt.Errorf("cannot install the kernel: %w", err)
	}
	fmt.Fprintf(a.Out, "Installed the kernel %q in %s\n", about.DisplayName, dir)
	return nil
}

func (a *App) uninstall(ctx context.Context, line *commandLine) error {
	prefix, err := parsePrefix(ctx, line)
	if err != nil {
		return err
	}
	removed, err := install.Remove(prefix)
	for _, dir := range removed {
		fmt.Fprintln(a.Out, "Removed", dir)
	}
	if err == nil && len(removed) == 0 {
		fmt.Fprintln(a.Out, "Nothing to remove: the kernel is not installed there.")
	}
	return err
}

// parsePrefix returns "" for the user's own Jupyter folder.
func parsePrefix(ctx context.Context, line *commandLine) (string, error) {
	prefix := line.String("prefix", "", "work in `DIR`/share/jupyter, in place of the user's Jupyter folder")
	inPython := line.Bool("sys-prefix", false, "work in the environment of the Python on PATH")
	switch err := line.parse(0); {
	case err != nil:
		return "", err
	case *inPython && line.Changed("prefix"):
		return "", misuse{errors.New("--prefix and --sys-prefix exclude each other")}
	case line.Changed("prefix") && *prefix == "":
		return "", misuse{errors.New("--prefix is empty")}
	case *inPython:
		return sysPrefix(ctx)
	}
	return *prefix, nil
}

func sysPrefix(ctx context.Context) (string, error) {
	for _, python := range []string{"python3", "python"} {
		printed, err := exec.CommandContext(ctx, python, "-c", "import sys; print(sys.prefix)").Output()
		if prefix := strings.TrimSpace(string(printed)); err == nil && prefix != "" {
			return prefix, nil
		}
	}
	return "", errors.New("--sys-prefix needs a python3 or python on PATH")
}
