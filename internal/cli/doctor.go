package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/nabla-go/nabla/gpu"
	"github.com/nabla-go/nabla/install"
	"github.com/nabla-go/nabla/internal/base/memory"
	"github.com/nabla-go/nabla/internal/cli/gpucheck"
	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/internal/jupyter/outcome"
	"github.com/nabla-go/nabla/internal/machine/mir"
)

const (
	trialCell   = "Grad(func(x float64) float64 { return x * x })(3)"
	trialAnswer = "6"
)

func (a *App) doctor(ctx context.Context, line *commandLine) error {
	onGPU := line.Bool("gpu", false, "check a GPU, and time some jobs on it, in place of the installation")
	check := gpucheck.Check{Seconds: 1}
	line.StringVar(&check.Device, "device", "", "with --gpu: the `NAME` for gpu.Open; by default the best present")
	line.StringVar(&check.Only, "only", "", "with --gpu: run only the jobs that have `TEXT` in their names")
	line.IntVar(&check.Shrink, "shrink", 0, "with --gpu: divide the rows by `N`; by default 1, or 1000 on a software adapter")
	if err := line.parse(0); err != nil {
		return err
	}
	if *onGPU {
		return a.checkGPU(ctx, check)
	}
	if check.Device != "" || check.Only != "" || check.Shrink != 0 {
		return errors.New("--device, --only and --shrink go with --gpu")
	}
	findings := slices.Concat([]install.Finding{
		{Part: "nabla", State: build()},
		checkMemory(memory.InForce()),
		checkMachineCode(),
	}, install.Check(ctx))
	findings = append(findings, a.tryCell(ctx))
	for _, device := range gpu.Devices() {
		findings = append(findings, install.Finding{Part: device.Name, State: strings.TrimPrefix(device.String(), device.Name+": ")})
	}
	var err error
	for _, finding := range findings {
		if finding.Broken {
			finding.State = "BROKEN: " + finding.State
			err = errors.New("the installation needs repair")
		}
		fmt.Fprintf(a.Out, "%-11s %s\n", finding.Part, finding.State)
		if finding.Advice != "" {
			fmt.Fprintf(a.Out, "%-11s %s\n", "", finding.Advice)
		}
	}
	return err
}

func checkMachineCode() install.Finding {
	finding := install.Finding{Part: "loops", State: "hot ones become machine code"}
	const slow = "interpreted, and so about a hundred times slower, since "
	if mir.SwitchedOff() {
		finding.State = slow + mir.Setting + " is off"
	} else if err := mir.Unavailable(); err != nil {
		finding.State = slow + err.Error()
	}
	return finding
}

func checkMemory(budget memory.Budget) install.Finding {
	if budget.Fault != nil {
		return install.Finding{Part: "memory", State: budget.Fault.Error(), Broken: true, Advice: "Give it a size with a unit, or unset it."}
	}
	return install.Finding{Part: "memory", State: "cells may use " + humanize.Bytes(budget.Bytes) + ", " + budget.Reason}
}

func (a *App) tryCell(ctx context.Context) install.Finding {
	value, err := outcome.Protect(func() (*frontend.Bundle, error) {
		return a.NewEvaluator().Execute(ctx, frontend.Cell{Source: trialCell}, outcome.Discard{})
	})
	switch {
	case err != nil:
		return install.Finding{Part: "cells", State: fmt.Sprintf("%s failed: %v", trialCell, err), Broken: true}
	case value == nil || value.Data["text/plain"] != trialAnswer:
		return install.Finding{Part: "cells", State: trialCell + " does not give " + trialAnswer, Broken: true}
	}
	return install.Finding{Part: "cells", State: trialCell + " gives " + trialAnswer}
}
