// Package gpucheck tries a GPU, times some jobs on it beside JAX, and reports that for "nabla doctor --gpu".
package gpucheck

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"math"
	"os/exec"
	"strconv"
	"strings"

	"golang.org/x/tools/txtar"
)

//go:embed jobs.txtar
var archive []byte

// A Check is one run of the report.
type Check struct {
	// Device is a name for gpu.Open.
	Device string
	// Shrink divides the rows of each job.
	Shrink int
	// Seconds is how long each job is repeated.
	Seconds float64
	// Only, if set, is a part of the name of each job that is to run.
	Only string
	// Cell runs the next cell of one session, and returns what it prints.
	Cell func(source string) (string, error)
}

type job struct {
	name, aim, cell, python string
	rows                    int
}

// A timing is what a job prints.
type timing struct{ first, best, size float64 }

// Run writes the report as it goes. It fails if the device gave an error or a wrong number.
func (c Check) Run(ctx context.Context, out io.Writer) error {
	files := txtar.Parse(archive).Files
	prelude, check, pythonPrelude := c.filled(files[0], 0), c.filled(files[1], 0), c.filled(files[2], 0)
	if _, err := c.Cell(prelude); err != nil {
		return err
	}
	var failures []error
	if _, err := c.Cell(check); err != nil {
		failures = append(failures, fmt.Errorf("self-check: %w", err))
		fmt.Fprintf(out, "%-11s FAILED\n", "self-check")
	} else {
		fmt.Fprintf(out, "%-11s %s agrees with the CPU\n", "self-check", c.Device)
	}
	python, version := findJAX(ctx)
	fmt.Fprintf(out, "%-11s %s\n\n", "JAX", version)

	fmt.Fprintln(out, "| job | rows | first call | nabla | JAX | JAX / nabla | aim |\n|---|---|---|---|---|---|---|")
	for _, j := range c.jobs(files[3:]) {
		// Braces let go of the job's tensors when it ends.
		ours, err := parse(c.Cell("{\n" + j.cell + "}"))
		columns := []string{"FAILED", "", "", ""}
		if err == nil {
			columns[0], columns[1] = milliseconds(ours.first), milliseconds(ours.best)
		}
		if err == nil && python != "" {
			columns[2], columns[3], err = compare(ctx, python, pythonPrelude+j.python, ours)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", j.name, err))
		}
		fmt.Fprintf(out, "| %s | %d | %s | %s |\n", j.name, j.rows, strings.Join(columns, " | "), j.aim)
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return errors.Join(failures...)
}

func (c Check) filled(f txtar.File, rows int) string {
	return strings.NewReplacer("DEVICE", strconv.Quote(c.Device), "SECONDS", fmt.Sprint(c.Seconds), "ROWS", fmt.Sprint(rows)).
		Replace(string(f.Data))
}

// jobs reads pairs of files.
func (c Check) jobs(files []txtar.File) (jobs []job) {
	for ; len(files) > 0; files = files[2:] {
		title := strings.Split(files[0].Name, "; ")
		rows, _ := strconv.Atoi(title[1])
		rows = max(rows/c.Shrink, 1)
		if strings.Contains(title[0], c.Only) {
			jobs = append(jobs, job{title[0], title[2], c.filled(files[0], rows), c.filled(files[1], rows), rows})
		}
	}
	return jobs
}

func milliseconds(seconds float64) string { return fmt.Sprintf("%.4g ms", 1000*seconds) }

func parse(printed string, err error) (t timing, _ error) {
	if err == nil {
		lines := strings.Split(strings.TrimSpace(printed), "\n")
		_, err = fmt.Sscan(lines[len(lines)-1], &t.first, &t.best, &t.size)
	}
	return t, err
}

// runPython has JAX take only the memory that it needs, since nabla has the card too.
func runPython(ctx context.Context, python, program string) (string, error) {
	// A file in the present folder must not stand in for JAX.
	const setUp = "import os, sys; sys.path[:] = filter(None, sys.path); os.environ['XLA_PYTHON_CLIENT_PREALLOCATE'] = 'false'\n"
	command := exec.CommandContext(ctx, python, "-")
	command.Stdin = strings.NewReader(setUp + program)
	printed, err := command.Output()
	return string(printed), err
}

// findJAX returns the Python that has it, or "", and what to say of that.
func findJAX(ctx context.Context) (python, about string) {
	const probe = "import jax; print(jax.__version__, 'on', jax.devices()[0].device_kind)"
	for _, python := range []string{"python3", "python"} {
		if about, err := runPython(ctx, python, probe); err == nil {
			return python, strings.TrimSpace(about)
		}
	}
	return "", "no Python on PATH has it"
}

// compare returns JAX's time and the ratio. A failure of JAX is no fault of nabla's, but another result may be.
func compare(ctx context.Context, python, program string, ours timing) (time, ratio string, err error) {
	theirs, failure := parse(runPython(ctx, python, program))
	switch {
	case failure != nil:
		time = "failed"
	case !(math.Abs(ours.size-theirs.size) <= 1e-2*theirs.size):
		ratio, err = "DIFFERS", fmt.Errorf("its mean size is %g, and JAX's is %g", ours.size, theirs.size)
	default:
		time, ratio = milliseconds(theirs.best), fmt.Sprintf("%.2f", theirs.best/ours.best)
	}
	return time, ratio, err
}
