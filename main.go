// Nabla is a Jupyter kernel in which ordinary Go is differentiable.
// Run "nabla lab" to begin, or "nabla help" for the other commands.
package main

import (
	"context"
	"os"

	"github.com/nabla-go/nabla/internal/base/memory"
	"github.com/nabla-go/nabla/internal/cli"
	"github.com/nabla-go/nabla/internal/jupyter/notebook"
	"github.com/nabla-go/nabla/interp"
	"github.com/nabla-go/nabla/kernel"
	"github.com/nabla-go/nabla/notebooks"
)

func main() {
	memory.KeepHeadroom()
	app := cli.App{
		Terminal:     notebook.Terminal{In: os.Stdin, Out: os.Stdout, Err: os.Stderr},
		NewEvaluator: func() kernel.Evaluator { return interp.New() },
		Course:       notebooks.FS,
		Class:        notebooks.Class(),
	}
	os.Exit(app.Main(context.Background(), os.Args[1:]))
}
