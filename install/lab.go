package install

import (
	"context"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/base/about"
)

// A jupyterLab is a JupyterLab that answered when it was asked for its version.
type jupyterLab struct {
	command []string
	version string
}

// Lab returns the command that starts JupyterLab on loopback, with the kernel
// that Kernel("") registered. path is its folder, or a notebook to open there.
// flags go to JupyterLab, and win over its defaults here. Where there is no
// JupyterLab, Lab first sets up a private one and tells progress what it is doing.
func Lab(ctx context.Context, path string, flags []string, progress io.Writer) (*exec.Cmd, error) {
	data, err := dataDir("")
	if err != nil {
		return nil, err
	}
	lab := findLab(ctx)
	if lab == nil {
		if lab, err = setUpPrivateLab(ctx, progress); err != nil {
			return nil, err
		}
	}
	// JupyterLab outlives ctx, which only bounds the set-up.
	command := exec.CommandContext(context.WithoutCancel(ctx), lab.command[0], slices.Concat(lab.command[1:], withDefaults(flags, path))...)
	// Jupyter prefers its environment's kernels to the user's, and an older nabla may be there.
	searched := append([]string{data}, filepath.SplitList(os.Getenv("JUPYTER_PATH"))...)
	command.Env = append(os.Environ(), "JUPYTER_PATH="+strings.Join(searched, string(filepath.ListSeparator)))
	return command, nil
}

// withDefaults leaves out a default that flags also set, since Jupyter refuses a setting given twice.
func withDefaults(flags []string, path string) []string {
	var defaults []string
	add := func(value string, names ...string) (added bool) {
		given := func(flag string) bool {
			name, _, _ := strings.Cut(flag, "=")
			return slices.Contains(names, name)
		}
		if slices.ContainsFunc(flags, given) {
			return false
		}
		defaults = append(defaults, names[0]+"="+value)
		return true
	}
	add("127.0.0.1", "--ip", "--ServerApp.ip")
	dir, notebook := path, ""
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		dir, notebook = filepath.Dir(path), filepath.Base(path)
	}
	if add(dir, "--ServerApp.root_dir", "--notebook-dir") && notebook != "" {
		add("/lab/tree/"+url.PathEscape(notebook), "--LabApp.default_url", "--ServerApp.default_url")
	}
	add(about.KernelName, "--MultiKernelManager.default_kernel_name")
	if os.Geteuid() == 0 {
		defaults = append(defaults, "--allow-root") // as in a container
	}
	return append(defaults, flags...)
}

// findLab returns the user's JupyterLab, or else the private one, or nil.
func findLab(ctx context.Context) *jupyterLab {
	for _, command := range [][]string{{"jupyter-lab"}, {"jupyter", "lab"}} {
		if lab := probe(ctx, command...); lab != nil {
			return lab
		}
	}
	return findPrivateLab(ctx)
}

// probe runs a command, since a version manager leaves shims on PATH that lead nowhere.
func probe(ctx context.Context, command ...string) *jupyterLab {
	path, err := exec.LookPath(command[0])
	if err != nil {
		return nil
	}
	version, err := exec.CommandContext(ctx, path, slices.Concat(command[1:], []string{"--version"})...).Output()
	if err != nil {
		return nil
	}
	return &jupyterLab{command: append([]string{path}, command[1:]...), version: strings.TrimSpace(string(version))}
}
