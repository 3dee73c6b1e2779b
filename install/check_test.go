//go:build unix

package install

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// jupyter stands for one that looks in its environment first, and then in the user's folder.
const jupyter = `echo "{\"data\": [\"$HOME/my env/share/jupyter\", \"$HOME/user\"], \"runtime\": [\"$HOME/run/time\"]}"`

func TestCheckNamesEachFaultAndItsCure(t *testing.T) {
	const program, spec = "user/kernels/nabla/nabla", "user/kernels/nabla/kernel.json"
	script := func(path, body string) func() error {
		return func() error { return os.WriteFile(path, []byte("#!/bin/sh\n"+body), 0o700) }
	}
	olderInEnvironment := func() error {
		dir, err := Kernel("my env")
		return errors.Join(err, script(filepath.Join(dir, "nabla"), "")())
	}
	for _, c := range []struct {
		spoil         func() error
		state, advice string
		broken        bool
	}{
		{script(program, ""), "from another build", `"nabla install"`, false},
		{script(program, "exit 1"), "cannot be run: exit status 1", `"nabla install"`, true},
		{func() error { return os.Remove(program) }, "cannot be run: no such file", `"nabla install"`, true},
		{func() error { return os.Chmod(program, 0o644) }, "cannot be run: permission denied", "chmod", true},
		{func() error { return os.WriteFile(program, []byte("foreign"), 0) }, "exec format error", `"nabla install"`, true},
		{script(spec, ""), "kernel.json is malformed", `"nabla install"`, true},
		{olderInEnvironment, "it hides this build", `/my env" to replace it`, true},
		{script("jupyter", strings.Replace(jupyter, "/user", "/system", 1)), "where this Jupyter does not look", "--sys-prefix", true},
		{script("run", ""), "not a directory", "JUPYTER_RUNTIME_DIR", true},
		{script("nabla", ""), "on PATH is another build", "Replace it", false},
		{func() error { return os.Remove("nabla") }, "is not on PATH", "add its folder", false},
		{script("jupyter-lab", "echo 3.6.1"), "3.6.1", "jupyterlab>=4", false},
		{func() error { return errors.Join(script("jupyter-lab", "exit 1")(), os.Remove("jupyter")) }, "does not start", "activate", false},
		{func() error { return os.RemoveAll("my env") }, "shown as text", "install jupyterlab_widgets", false},
	} {
		t.Run(c.state, func(t *testing.T) {
			soundMachine(t)
			check(t, c.spoil())
			advised := withAdvice(Check(t.Context()))
			if len(advised) != 1 || !strings.Contains(advised[0].State, c.state) || !strings.Contains(advised[0].Advice, c.advice) || advised[0].Broken != c.broken {
				t.Fatalf("got %+v", advised)
			}
			if strings.HasPrefix(advised[0].Advice, `Run "nabla install"`) {
				_, err := Kernel("")
				if left := withAdvice(Check(t.Context())); err != nil || len(left) > 0 {
					t.Errorf("the cure gave %v, and left %+v", err, left)
				}
			}
		})
	}
}

// soundMachine installs everything in a new home, which becomes the working folder.
func soundMachine(t *testing.T) {
	t.Helper()
	emptyMachine(t, map[string]string{"jupyter": jupyter, "jupyter-lab": "echo 4.0"})
	home := os.Getenv("HOME")
	t.Chdir(home)
	t.Setenv("JUPYTER_DATA_DIR", filepath.Join(home, "user"))
	_, err := Kernel("")
	check(t, errors.Join(err, os.MkdirAll("my env/share/jupyter/labextensions/@jupyter-widgets/jupyterlab-manager", 0o700), copySelf("nabla")))
}

func withAdvice(findings []Finding) []Finding {
	return slices.DeleteFunc(findings, func(f Finding) bool { return f.Advice == "" && !f.Broken })
}
