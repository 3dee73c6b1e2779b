// Nabla is a Jupyter kernel in which ordinary Go is differentiable.
// Run "nabla lab" to begin, or "nabla help" for the other commands.
package main

import (
	"context"
	"os"
	"runtime"

	"github.com/nabla-go/nabla/internal/cli"
	"github.com/nabla-go/nabla/internal/notebook"
	"github.com/nabla-go/nabla/interp"
	"github.com/nabla-go/nabla/kernel"
	"github.com/nabla-go/nabla/notebooks"
)

// ballast is the size of an allocation that is never touched, and so takes no real
// memory. The collector counts it, and does not run every few cells while the heap is small.
const ballast = 12 << 20

func main() {
	unused := make([]byte, ballast)
	app := cli.App{
		Terminal:     notebook.Terminal{In: os.Stdin, Out: os.Stdout, Err: os.Stderr},
		NewEvaluator: func() kernel.Evaluator { return interp.New() },
		Course:       notebooks.FS,
	}
	status := app.Main(context.Background(), os.Args[1:])
	runtime.KeepAlive(unused)
	os.Exit(status)
}
