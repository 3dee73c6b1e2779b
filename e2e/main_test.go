//go:build unix

// Package e2e tests the built program through real Jupyter clients.
// scripts/test installs them.
package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

var (
	// program is the copy of nabla beside its kernelspec. The one that was built is gone.
	program string
	// pythonDir holds Python and Jupyter. It is the tests' whole PATH, so they find no Go.
	pythonDir string
	home      string
)

func TestMain(m *testing.M) {
	var err error
	if home, err = os.MkdirTemp("", "nabla-e2e"); err == nil {
		defer os.RemoveAll(home)
		err = install(context.Background())
	}
	if err != nil {
		log.Panic(err)
	}
	m.Run()
}

func install(ctx context.Context) error {
	lab, err := exec.LookPath("jupyter-lab")
	if err != nil {
		return errors.New("these tests need Jupyter on PATH: run scripts/test")
	}
	pythonDir = filepath.Dir(lab)
	built := filepath.Join(home, "built")
	defer os.Remove(built)
	build := exec.CommandContext(ctx, "go", "build", "-o", built, "..")
	build.Env = append(build.Environ(), "CGO_ENABLED=0")
	for _, step := range []*exec.Cmd{build, command(ctx, built, "install")} {
		if printed, err := step.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", step, err, printed)
		}
	}
	program = filepath.Join(home, "jupyter", "kernels", "nabla", "nabla")
	return nil
}

// command runs in an environment with nothing of the user's.
func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	c := exec.CommandContext(ctx, name, args...)
	c.Env = []string{
		"HOME=" + home, "PATH=" + pythonDir, "LANG=C.UTF-8", "PYTHONDONTWRITEBYTECODE=1", "NABLA=" + program,
		"JUPYTER_DATA_DIR=" + filepath.Join(home, "jupyter"), "JUPYTER_PATH=" + filepath.Join(home, "jupyter"),
		"NABLA_MEMORY_LIMIT=1G", "NABLA_TEST_CLASS=" + os.Getenv("NABLA_TEST_CLASS"),
		"NABLA_TEST_WGPU_LIB=" + os.Getenv("NABLA_WGPU_LIB"), // only a test that wants a GPU passes it on
	}
	return c
}

// TestClients runs each file of clients/, whose tests need Python.
func TestClients(t *testing.T) {
	files, _ := filepath.Glob("clients/test_*.py")
	if len(files) == 0 {
		t.Fatal("no files")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) { runClient(t, filepath.Base(file)) })
	}
}

func runClient(t *testing.T, file string, env ...string) {
	t.Helper()
	python := command(t.Context(), filepath.Join(pythonDir, "python"), "-m", "unittest", "--verbose", file)
	python.Dir, python.Env = "clients", append(python.Env, env...)
	printed, err := python.CombinedOutput()
	// After a skip, the last line is "OK (skipped=1)".
	if err != nil || !bytes.HasSuffix(printed, []byte("\nOK\n")) {
		t.Errorf("%v\n%s", err, printed)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
