package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/nabla-go/nabla/internal/jupyter/notebook"
	"github.com/nabla-go/nabla/internal/jupyter/script"
	"github.com/nabla-go/nabla/kernel"
)

func nabla(t *testing.T, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	app := App{Terminal: notebook.Terminal{Out: &out, Err: &errs}, NewEvaluator: func() kernel.Evaluator { return script.Evaluator{} }}
	return app.Main(t.Context(), args), out.String(), errs.String()
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func read(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func TestMistakesGetOneLine(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a.ipynb", `{"nbformat":4,"cells":[{"cell_type":"code","source":"stdout ran"}]}`)
	for _, c := range []struct {
		args   string
		status int
		says   string
	}{
		{"lba", 2, `unknown command "lba"`},
		{"lab a b", 2, `unexpected argument "b"`},
		{"lab --port=1", 2, "[-- JUPYTER FLAGS]"},
		{"install --prefix a --sys-prefix", 2, "exclude each other"},
		{"uninstall --prefix=", 2, "--prefix is empty"},
		{"install --prefix a.ipynb", 1, "not a directory"},
		{"run", 2, "no notebook"},
		{"run b.ipynb", 1, "notebook b.ipynb: no such file"},
		{"run .", 1, "notebook .: is a directory"},
		{"run a.ipynb -o nowhere/b.ipynb", 1, "cannot write nowhere/b.ipynb: no such file"},
		{"run a.ipynb -o .", 1, "not the name of a file"},
		{"run a.ipynb -p k", 2, `"k" is not NAME=VALUE`},
		{"run a.ipynb -p k=1 -p k=2", 2, "k is given twice"},
		{"run a.ipynb -p k=1", 1, `no code cell has the tag "parameters"`},
		{"run a.ipynb --timeout soon", 2, "not a time above zero"},
		{"run a.ipynb --timeout 0", 2, "not a time above zero"},
		{"lab b.ipynb", 1, "notebook b.ipynb: no such file"},
		{"kernel", 2, "no connection file"},
		{"kernel -f k.json --foreign extra", 1, "connection file k.json: no such file"},
	} {
		status, stdout, stderr := nabla(t, strings.Fields(c.args)...)
		if status != c.status || stdout != "" || !strings.Contains(stderr, c.says) || strings.Count(stderr, "\n") != 1 {
			t.Errorf("nabla %s: status %d, %q and %q", c.args, status, stdout, stderr)
		}
	}
}

func TestEveryCommandHasHelp(t *testing.T) {
	_, overview, _ := nabla(t, "--help")
	for _, c := range commands {
		status, help, _ := nabla(t, "help", c.name)
		if status != 0 || !strings.Contains(help, c.usage()) || !strings.Contains(overview, c.usage()) {
			t.Errorf("%s: status %d, %q", c.name, status, help)
		}
	}
}

func TestRunWritesOnlyWhereItIsTold(t *testing.T) {
	root := t.TempDir()
	const content = `{"nbformat":4,"cells":[{"cell_type":"code","source":"stdout ran\noops failed"}]}`
	in := filepath.Join(t.TempDir(), "a.ipynb")
	write(t, in, content)
	t.Chdir(root)
	if status, stdout, _ := nabla(t, "run", in, "-o", "out.ipynb"); status != 1 || stdout != "ran\n" {
		t.Errorf("status %d, %q", status, stdout)
	}
	nabla(t, "run", in)
	if !strings.Contains(read(filepath.Join(root, "out.ipynb")), `"evalue": "failed"`) || read(in) != content {
		t.Error("OUT lacks the failure, or the notebook changed")
	}
}

func TestHandOutUpdatesAllButEditedNotebooks(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	course := func(content string) fstest.MapFS {
		file := &fstest.MapFile{Data: []byte(content)}
		return fstest.MapFS{"edited": file, "data/untouched": file, "deleted": file}
	}
	if edited, err := handOut(course("old"), dir); err != nil || edited != nil {
		t.Fatal(edited, err)
	}
	write(t, filepath.Join(dir, "edited"), "mine")
	if err := os.Remove(filepath.Join(dir, "deleted")); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if edited, err := handOut(course("new"), dir); err != nil || !slices.Equal(edited, []string{"edited"}) {
			t.Fatal(edited, err)
		}
	}
	for name, want := range map[string]string{"edited": "mine", "data/untouched": "new", "deleted": "new"} {
		if got := read(filepath.Join(dir, name)); got != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
}

func TestATimeoutEndsTheRunAndKeepsItsOutputs(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a.ipynb", `{"nbformat":4,"cells":[{"cell_type":"code","source":"stdout ran\nwait",
		"metadata":{"tags":["raises-exception"]}}, {"cell_type":"code","source":"stdout never"}]}`)
	status, stdout, stderr := nabla(t, "run", "a.ipynb", "--timeout", "0.05", "-o", "b.ipynb")
	if status != 1 || stdout != "ran\n" || !strings.Contains(stderr, "cell 1, In[1], which ran longer than 50ms") {
		t.Errorf("status %d, %q and %q", status, stdout, stderr)
	}
	if !strings.Contains(read("b.ipynb"), `"ran\n"`) {
		t.Error("OUT lacks the output")
	}
}
