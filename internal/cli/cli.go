// Package cli is the nabla command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/nabla-go/nabla/internal/base/about"
	"github.com/nabla-go/nabla/internal/base/memory"
	"github.com/nabla-go/nabla/internal/jupyter/notebook"
	"github.com/nabla-go/nabla/kernel"
)

// The exit statuses, beside 0.
const (
	statusFailed = 1
	statusMisuse = 2
)

// An App is what the commands work with.
type App struct {
	// Terminal keeps the process's own streams, which an evaluator takes over.
	notebook.Terminal
	NewEvaluator func() kernel.Evaluator
	// Course is the notebooks that "nabla lab" hands out.
	Course fs.FS
	// Class is the folder that "nabla class" starts a teacher with.
	Class fs.FS
}

type command struct {
	name, arguments, summary string
	// run declares its flags, and then calls parse.
	run func(a *App, ctx context.Context, line *commandLine) error
}

var commands = []command{
	{"lab", "[DIR | NOTEBOOK] [-- JUPYTER FLAGS]", "Install the kernel, and open the course in DIR, or NOTEBOOK, in JupyterLab", (*App).lab},
	{"notebooks", "[DIR]", "Put the notebooks in DIR, and keep those that were edited", (*App).notebooks},
	{"class", "[DIR]", "Put nbgrader's configuration and a sample assignment in DIR", (*App).class},
	{"install", "[--prefix DIR | --sys-prefix]", "Register the kernel with Jupyter", (*App).install},
	{"uninstall", "[--prefix DIR | --sys-prefix]", "Remove the kernel, and a JupyterLab that nabla set up", (*App).uninstall},
	{"run", "NOTEBOOK [-o OUT] [-p NAME=VALUE]... [--timeout TIME]", "Run a notebook without Jupyter, and print its outputs", (*App).run},
	{"kernel", "-f FILE", "Serve a connection file; this is what Jupyter starts", (*App).kernel},
	{"doctor", "", "Check the installation, and say how to mend it", (*App).doctor},
	{"version", "", "Print the version", (*App).version},
}

// Main runs the command that args name, and returns the exit status.
func (a *App) Main(ctx context.Context, args []string) int {
	spareAddresses()
	switch {
	case len(args) == 0:
		printCommands(a.Err)
		return statusMisuse
	case args[0] == "help" && len(args) > 1:
		args = []string{args[1], "--help"}
	case args[0] == "help", args[0] == "-h", args[0] == "--help":
		printCommands(a.Out)
		return 0
	case args[0] == "--version":
		args = []string{"version"}
	}
	i := slices.IndexFunc(commands, func(c command) bool { return c.name == args[0] })
	if i < 0 {
		fmt.Fprintf(a.Err, "nabla: unknown command %q; \"nabla help\" lists them\n", args[0])
		return statusMisuse
	}
	chosen, line := commands[i], newCommandLine(args[1:])
	err := chosen.run(a, ctx, line)
	_, isMisuse := errors.AsType[misuse](err)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, pflag.ErrHelp):
		fmt.Fprintf(a.Out, "Usage: %s\n\n%s.\n%s", chosen.usage(), chosen.summary, line.FlagUsages())
		return 0
	case isMisuse:
		fmt.Fprintf(a.Err, "nabla: %v; usage: %s\n", err, chosen.usage())
		return statusMisuse
	}
	fmt.Fprintf(a.Err, "nabla: %v\n", err)
	return statusFailed
}

func (c command) usage() string { return strings.TrimSpace("nabla " + c.name + " " + c.arguments) }

func printCommands(w io.Writer) {
	fmt.Fprint(w, "nabla is a Jupyter kernel in which ordinary Go is differentiable.\n\n")
	for _, c := range commands {
		fmt.Fprintf(w, "  %s\n      %s\n", c.usage(), c.summary)
	}
}

func (a *App) version(_ context.Context, line *commandLine) error {
	if err := line.parse(0); err != nil {
		return err
	}
	fmt.Fprintln(a.Out, "nabla", build())
	return nil
}

func build() string {
	return fmt.Sprintf("%s %s %s/%s", about.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func (a *App) kernel(ctx context.Context, line *commandLine) error {
	file := line.StringP("file", "f", "", "the connection `FILE` that Jupyter wrote")
	// Clients such as "jupyter run" pass their own arguments on to the kernel.
	line.ParseErrorsAllowlist.UnknownFlags = true
	if err := line.parse(len(line.words)); err != nil {
		return err
	}
	if *file == "" {
		return misuse{errors.New("no connection file")}
	}
	memory.Confine()
	return kernel.Serve(ctx, *file, a.NewEvaluator())
}
