//go:build unix

package install

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// emptyMachine gives the test a new home, and a PATH with only these shell scripts.
func emptyMachine(t *testing.T, programs map[string]string) {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PATH", home)
	for _, name := range []string{"JUPYTER_DATA_DIR", "JUPYTER_PATH", "XDG_DATA_HOME", "XDG_CACHE_HOME"} {
		t.Setenv(name, "")
	}
	for name, body := range programs {
		check(t, os.WriteFile(filepath.Join(home, name), []byte("#!/bin/sh\nPATH=/bin:/usr/bin\n"+body), 0o700))
	}
}

// makesEnvironment stands for any installer: it puts programs in the folder that it is given.
const makesEnvironment = `for dir; do case $dir in */nabla/lab)
	mkdir -p "$dir/bin"
	printf '#!/bin/sh\necho 4.0\n' | tee "$dir/bin/jupyter-lab" >"$dir/bin/python"
	chmod +x "$dir"/bin/*
esac; done`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestKernelIsInstalledCheckedAndRemoved(t *testing.T) {
	emptyMachine(t, nil)
	wantState := func(text string, broken bool) {
		t.Helper()
		if got := Check(t.Context())[0]; !strings.Contains(got.State, text) || got.Broken != broken {
			t.Errorf("got %+v, want %q", got, text)
		}
	}
	wantState("not installed", false)
	dir, err := Kernel("")
	check(t, err)
	wantState("installed in "+dir, false)

	text, err := os.ReadFile(filepath.Join(dir, specFile))
	check(t, err)
	var written spec
	check(t, json.Unmarshal(text, &written))
	program := filepath.Join(dir, "nabla")
	if written.Argv[0] != program || !isSelf(program) {
		t.Errorf("the kernelspec is %s", text)
	}
	check(t, os.WriteFile(program, []byte("older"), 0o700))
	wantState("another build", false)
	check(t, os.Remove(program))
	wantState("cannot be run", true)

	for _, want := range [][]string{{dir}, nil} {
		if removed, err := Remove(""); err != nil || !slices.Equal(removed, want) {
			t.Errorf("removed %v, %v; want %v", removed, err, want)
		}
	}
}

func TestEachInstallerSetsUpLabOnce(t *testing.T) {
	for _, tool := range []string{"micromamba", "conda", "uv", "python3"} {
		emptyMachine(t, map[string]string{tool: makesEnvironment, "jupyter-lab": "exit 127"})
		private, _ := privateLabDir()
		for _, first := range []bool{true, false} {
			var said strings.Builder
			command, err := Lab(t.Context(), "/work", nil, &said)
			check(t, err)
			setUp := strings.Contains(said.String(), "with "+tool) && strings.Contains(said.String(), "jupyterlab_widgets")
			if setUp != first || command.Path != filepath.Join(private, "bin", "jupyter-lab") {
				t.Errorf("%s: starts %s, having said %q", tool, command.Path, said.String())
			}
		}
	}
}

func TestAFailedSetUpLeavesNothingAndTriesTheNextInstaller(t *testing.T) {
	halfway := makesEnvironment + "\nexit 1"
	for says, programs := range map[string]map[string]string{
		"install micromamba, conda, uv or python3":  nil,
		"could not set up JupyterLab with conda or": {"conda": halfway, "uv": halfway},
	} {
		emptyMachine(t, programs)
		_, err := Lab(t.Context(), "/work", nil, io.Discard)
		if removed, _ := Remove(""); err == nil || !strings.Contains(err.Error(), says) || removed != nil {
			t.Errorf("got %v and left %v, want %q", err, removed, says)
		}
	}
	emptyMachine(t, map[string]string{"micromamba": halfway, "uv": makesEnvironment})
	_, err := Lab(t.Context(), "/work", nil, io.Discard)
	check(t, err)
}

func TestFlagsReplaceDefaults(t *testing.T) {
	emptyMachine(t, map[string]string{"jupyter": "echo 4.0"})
	for flags, loopback := range map[string]bool{"--port=1": true, "--ip ::1": false, "--ServerApp.ip=::1": false} {
		command, err := Lab(t.Context(), "/work", strings.Fields(flags), io.Discard)
		check(t, err)
		line := strings.Join(command.Args, " ")
		if !strings.Contains(line, "jupyter lab ") || !strings.HasSuffix(line, flags) || strings.Contains(line, "--ip=127.0.0.1") != loopback {
			t.Error(line)
		}
	}
}
