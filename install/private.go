package install

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	// readyFile marks an environment whose set-up ran to its end.
	readyFile = ".nabla-ready"
	lockPoll  = 500 * time.Millisecond
)

// An installer is a program that can make a Python environment, and the commands with which it does.
type installer struct {
	program string
	steps   [][]string
}

func installers(dir string) []installer {
	python := filepath.Join(programDir(dir), executable("python"))
	withPackages := func(command ...string) []string { return append(command, "jupyterlab>=4", "jupyterlab_widgets") }
	conda := func(program string) installer {
		return installer{program, [][]string{
			withPackages(program, "create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge"),
		}}
	}
	venv := func(program string) installer {
		return installer{program, [][]string{{program, "-m", "venv", dir}, withPackages(python, "-m", "pip", "install", "--quiet")}}
	}
	uv := installer{"uv", [][]string{{"uv", "venv", "--no-project", dir}, withPackages("uv", "pip", "install", "--python", python)}}
	system := "python3"
	if runtime.GOOS == "windows" {
		system = "python" // there, python3 is most often a link to the Store
	}
	return []installer{conda("micromamba"), conda("conda"), uv, venv(system)}
}

func (i installer) present() bool {
	_, err := exec.LookPath(i.program)
	return err == nil
}

func findPrivateLab(ctx context.Context) *jupyterLab {
	dir, err := privateLabDir()
	if err != nil {
		return nil
	}
	if _, err := os.Stat(filepath.Join(dir, readyFile)); err != nil {
		return nil
	}
	return probe(ctx, filepath.Join(programDir(dir), "jupyter-lab"))
}

// setUpPrivateLab tries each installer that is present, until one succeeds.
func setUpPrivateLab(ctx context.Context, progress io.Writer) (*jupyterLab, error) {
	dir, err := privateLabDir()
	if err != nil {
		return nil, err
	}
	lock, err := lockDir(ctx, dir, progress)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if lab := findPrivateLab(ctx); lab != nil {
		return lab, nil // the holder of the lock set it up
	}
	var failed []string
	for _, tool := range installers(dir) {
		if !tool.present() {
			continue
		}
		fmt.Fprintf(progress, "No JupyterLab was found. Setting up a private one in %s with %s. This is done once, and can take a few minutes.\n", dir, tool.program)
		lab, err := tool.install(ctx, dir, progress)
		if err == nil {
			return lab, nil
		}
		_ = os.RemoveAll(dir)
		if ctx.Err() != nil {
			return nil, errors.New("the set-up of JupyterLab was interrupted")
		}
		fmt.Fprintf(progress, "%s failed: %v\n", tool.program, err)
		failed = append(failed, tool.program)
	}
	if len(failed) == 0 {
		return nil, errors.New("found no JupyterLab, and nothing to set one up with: install micromamba, conda, uv or python3")
	}
	return nil, fmt.Errorf("could not set up JupyterLab with %s: check the network, or put a jupyter-lab on PATH", strings.Join(failed, " or "))
}

func lockDir(ctx context.Context, dir string, progress io.Writer) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(dir + ".lock")
	locked, err := lock.TryLock()
	if err == nil && !locked {
		fmt.Fprintln(progress, "Waiting for another nabla, which is setting up JupyterLab.")
		_, err = lock.TryLockContext(ctx, lockPoll)
	}
	return lock, err
}

func (i installer) install(ctx context.Context, dir string, progress io.Writer) (*jupyterLab, error) {
	if err := os.RemoveAll(dir); err != nil {
		return nil, err
	}
	for _, step := range i.steps {
		fmt.Fprintln(progress, " ", strings.Join(step, " "))
		command := exec.CommandContext(ctx, step[0], step[1:]...)
		command.Stdout, command.Stderr = progress, progress
		if err := command.Run(); err != nil {
			return nil, err
		}
	}
	if err := os.WriteFile(filepath.Join(dir, readyFile), nil, 0o644); err != nil {
		return nil, err
	}
	if lab := findPrivateLab(ctx); lab != nil {
		return lab, nil
	}
	return nil, errors.New("the JupyterLab that it installed does not start")
}
