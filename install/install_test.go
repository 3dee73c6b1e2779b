//go:build unix

package install

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// TestMain lets the installed copy of the test stand in for nabla, which Check starts.
func TestMain(m *testing.M) {
	if !slices.Contains(os.Args[1:], "version") {
		m.Run()
	}
}

// emptyMachine gives the test a new home, and a PATH with only these shell scripts.
func emptyMachine(t *testing.T, programs map[string]string) {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PATH", home)
	for _, name := range []string{"JUPYTER_DATA_DIR", "JUPYTER_PATH", "XDG_DATA_HOME", "XDG_CACHE_HOME", "JUPYTER_PLATFORM_DIRS", "JUPYTER_CONFIG_DIR", "APPDATA", "LOCALAPPDATA"} {
		t.Setenv(name, "")
		check(t, os.Unsetenv(name))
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
	for _, side := range []int{32, 64} {
		file, err := os.ReadFile(filepath.Join(dir, fmt.Sprintf("logo-%dx%[1]d.png", side)))
		check(t, err)
		logo, err := png.Decode(bytes.NewReader(file))
		check(t, err)
		_, _, _, bar := logo.At(side/2, side/6).RGBA()
		_, _, _, hole := logo.At(side/2, side/3).RGBA()
		if logo.Bounds().Dx() != side || bar == 0 || hole != 0 {
			t.Errorf("the logo of side %d is no ∇", side)
		}
	}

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

func TestTheUsersFolderIsJupytersOnEachSystem(t *testing.T) {
	for _, c := range []struct{ system, settings, want string }{
		{"linux", "", "/u/.local/share/jupyter"},
		{"linux", "XDG_DATA_HOME=/x", "/x/jupyter"},
		{"darwin", "XDG_DATA_HOME=/x", "/u/Library/Jupyter"},
		{"darwin", "JUPYTER_PLATFORM_DIRS=Off", "/u/Library/Jupyter"},
		{"darwin", "JUPYTER_PLATFORM_DIRS=1", "/u/Library/Application Support/Jupyter"},
		{"windows", "APPDATA=/a LOCALAPPDATA=/l", "/a/jupyter"},
		{"windows", "APPDATA=/a LOCALAPPDATA=/l JUPYTER_PLATFORM_DIRS=1", "/l/Jupyter"},
		{"windows", "", "/u/.jupyter/data"},
	} {
		emptyMachine(t, nil)
		for setting := range strings.FieldsSeq(c.settings) {
			name, value, _ := strings.Cut(setting, "=")
			t.Setenv(name, value)
		}
		if got := userDataDir(c.system, "/u"); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestRetiringAProgramLeavesOneWholeProgram(t *testing.T) {
	dir := t.TempDir()
	target := filepath.Join(dir, "nabla.exe")
	check(t, os.WriteFile(filepath.Join(dir, retired+"earlier"), nil, 0o600))
	check(t, replaceByRetiring(target, strings.NewReader("first")))
	check(t, replaceByRetiring(target, strings.NewReader("second")))
	failure := replaceByRetiring(target, iotest.ErrReader(io.ErrUnexpectedEOF))
	left, _ := os.ReadDir(dir)
	if content, _ := os.ReadFile(target); failure == nil || string(content) != "second" || len(left) != 1 {
		t.Errorf("after the failure %v, the program is %q, among %v", failure, content, left)
	}
}
