package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// checkKernel judges the kernelspec that Jupyter takes, which is the first in its data folders.
func checkKernel(ctx context.Context, data []string) Finding {
	data = slices.DeleteFunc(slices.Clone(data), func(dir string) bool {
		_, err := os.Lstat(filepath.Join(specIn(dir), specFile))
		return !exists(specIn(dir)) || errors.Is(err, fs.ErrNotExist)
	})
	found := Finding{Part: "kernel"}
	if len(data) == 0 {
		found.State, found.Advice = "not installed", `"nabla lab" or "nabla install" does that.`
		if dir, err := specDir(""); err == nil && exists(filepath.Join(dir, specFile)) {
			found.State, found.Broken = "installed in "+dir+", where this Jupyter does not look", true
			found.Advice = `In Jupyter's environment, run "nabla install --sys-prefix".`
		}
		return found
	}
	dir := specIn(data[0])
	found.State = "installed in " + dir
	program, err := programOf(ctx, filepath.Join(dir, specFile))
	if err == nil && isSelf(program) {
		return found
	}
	found.State += ", from another build"
	if err != nil {
		found.State, found.Broken = err.Error(), true
	}
	found.Advice = howToReplace(data[0])
	if errors.Is(err, fs.ErrPermission) {
		found.Advice = "Everyone must be able to read and run what is in " + dir + ": its owner can run chmod -R a+rx on it. " +
			`If its disk is mounted noexec, install elsewhere with "nabla install --prefix DIR".`
	}
	if i := slices.IndexFunc(data, func(dir string) bool { return isSelf(filepath.Join(specIn(dir), executable("nabla"))) }); i > 0 {
		found.State, found.Broken = found.State+"; it hides this build, in "+specIn(data[i]), true
	}
	return found
}

// programOf returns the program that a kernelspec names, once it has seen it start.
func programOf(ctx context.Context, path string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	var installed spec
	if json.Unmarshal(text, &installed) != nil || len(installed.Argv) == 0 {
		return "", fmt.Errorf("%s is malformed", path)
	}
	trial := exec.CommandContext(ctx, installed.Argv[0], "version")
	if err := trial.Run(); err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return "", fmt.Errorf("%s names %s, which cannot be run: %w", path, installed.Argv[0], err)
	}
	return trial.Path, nil
}

// howToReplace gives the command that writes to one of Jupyter's data folders.
func howToReplace(data string) string {
	if own, err := dataDir(""); err == nil && sameFolder(own, data) {
		return `Run "nabla install" to replace it.`
	}
	prefix := filepath.Dir(filepath.Dir(data))
	if under, err := dataDir(prefix); err == nil && sameFolder(under, data) {
		return `Run nabla install --prefix "` + prefix + `" to replace it.`
	}
	return "Delete " + specIn(data) + `, and run "nabla install".`
}

func sameFolder(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
