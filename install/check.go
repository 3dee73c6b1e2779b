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
	"strings"
)

// A Finding is what Check learned about one part of the installation.
type Finding struct {
	Part, State string
	// Broken is set for a fault. What is merely not set up yet is none.
	Broken bool
}

// Check looks at the kernelspec and at JupyterLab, and changes nothing.
func Check(ctx context.Context) []Finding {
	lab := findLab(ctx)
	state, err := checkKernel(ctx, lab)
	if err != nil {
		state = err.Error() + `; run "nabla install"`
	}
	return []Finding{{Part: "kernel", State: state, Broken: err != nil}, {Part: "JupyterLab", State: describeLab(lab)}}
}

func checkKernel(ctx context.Context, lab *jupyterLab) (string, error) {
	dir := specSeenBy(ctx, lab)
	if dir == "" {
		var err error
		if dir, err = specDir(""); err != nil {
			return "", err
		}
	}
	path := filepath.Join(dir, specFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return `not installed; "nabla lab" or "nabla install" does that`, nil
	}
	var installed spec
	if err != nil || json.Unmarshal(text, &installed) != nil || len(installed.Argv) == 0 {
		return "", fmt.Errorf("%s is unreadable or malformed", path)
	}
	program, err := exec.LookPath(installed.Argv[0])
	if err != nil {
		return "", fmt.Errorf("%s names %s, which cannot be run", path, installed.Argv[0])
	}
	if !isSelf(program) {
		return "installed in " + dir + `, from another build; "nabla install" replaces it`, nil
	}
	return "installed in " + dir, nil
}

// specSeenBy asks Jupyter, which knows more places than the user's folder. It returns "" for none.
func specSeenBy(ctx context.Context, lab *jupyterLab) string {
	if lab == nil {
		return ""
	}
	jupyter := filepath.Join(filepath.Dir(lab.command[0]), executable("jupyter"))
	listing, _ := exec.CommandContext(ctx, jupyter, "kernelspec", "list", "--json").Output()
	var found struct {
		Kernelspecs struct {
			Nabla struct {
				Dir string `json:"resource_dir"`
			}
		}
	}
	_ = json.Unmarshal(listing, &found)
	return found.Kernelspecs.Nabla.Dir
}

func describeLab(lab *jupyterLab) string {
	if lab != nil {
		return lab.version + ", as " + strings.Join(lab.command, " ")
	}
	tools := installers("")
	if i := slices.IndexFunc(tools, installer.present); i >= 0 {
		return `not found; "nabla lab" sets up a private one with ` + tools[i].program
	}
	return `not found; "nabla lab" needs micromamba, conda, uv or python3 to set one up`
}
