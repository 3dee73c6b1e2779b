package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nabla-go/nabla/gpu"
	"github.com/nabla-go/nabla/internal/cli/gpucheck"
	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/internal/jupyter/outcome"
)

// checkGPU prints a report that can be pasted into a bug.
func (a *App) checkGPU(ctx context.Context, check gpucheck.Check) error {
	if check.Shrink < 0 {
		return errors.New("--shrink must be at least 1")
	}
	fmt.Fprintf(a.Out, "%-11s %s\n", "nabla", build())
	devices := gpu.Devices()
	for _, info := range devices {
		fmt.Fprintf(a.Out, "%-11s %s\n", info.Name, strings.TrimPrefix(info.String(), info.Name+": "))
	}
	device, err := gpu.Open(check.Device)
	if err != nil {
		return err
	}
	check.Device = device.String()
	for _, info := range devices {
		if check.Shrink == 0 && info.Name == check.Device && info.Software {
			check.Shrink = 1000
		}
	}
	check.Shrink = max(check.Shrink, 1)

	evaluator := a.NewEvaluator()
	check.Cell = func(source string) (string, error) {
		var output printed
		_, err := outcome.Protect(func() (*frontend.Bundle, error) {
			return evaluator.Execute(ctx, frontend.Cell{Source: source}, &output)
		})
		return output.text.String(), err
	}
	return check.Run(ctx, a.Out)
}

// printed keeps what a cell prints, and drops its displays.
type printed struct {
	outcome.Discard
	text strings.Builder
}

func (p *printed) Stream(name, text string) {
	if name == "stdout" {
		p.text.WriteString(text)
	}
}
