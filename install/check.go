package install

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nabla-go/nabla/internal/base/atomicfile"
)

// checkPatience bounds each wait of Check.
const checkPatience = time.Minute

// A Finding is what Check learned about one part of the installation.
type Finding struct {
	Part, State string
	// Advice says what to do, if anything.
	Advice string
	// Broken is set for a fault. What is merely not set up yet is none.
	Broken bool
}

// Check looks at what Jupyter needs to start the kernel and to show its outputs. It changes nothing.
func Check(ctx context.Context) []Finding {
	ctx, cancel := context.WithTimeout(ctx, checkPatience)
	defer cancel()
	lab := findLab(ctx)
	folders := foldersOf(ctx, lab)
	findings := []Finding{checkKernel(ctx, folders.Data), checkCommand(), checkLab(lab)}
	if lab != nil {
		findings = append(findings, checkSliders(lab, folders.Data))
	}
	for _, dir := range folders.Runtime {
		findings = append(findings, checkRuntime(dir))
	}
	return append(findings, checkLoopback(ctx))
}

// jupyterFolders is what "jupyter --paths --json" prints. Data is in the order of search.
type jupyterFolders struct{ Data, Runtime []string }

// foldersOf asks Jupyter, which knows more places than the user's folder.
func foldersOf(ctx context.Context, lab *jupyterLab) (folders jupyterFolders) {
	jupyter := "jupyter"
	if lab != nil {
		jupyter = filepath.Join(filepath.Dir(lab.command[0]), executable(jupyter))
	}
	printed, _ := exec.CommandContext(ctx, jupyter, "--paths", "--json").Output()
	if json.Unmarshal(printed, &folders) == nil && len(folders.Data) > 0 {
		return folders
	}
	if dir, err := dataDir(""); err == nil {
		folders.Data, folders.Runtime = []string{dir}, []string{filepath.Join(dir, "runtime")}
	}
	return folders
}

func checkCommand() Finding {
	self, _ := os.Executable()
	found := Finding{Part: "command", State: self}
	switch onPath, err := exec.LookPath("nabla"); {
	case err != nil:
		found.State += " is not on PATH"
		found.Advice = `To run it as "nabla", move it to a folder on PATH, or add its folder to PATH.`
	case !isSelf(onPath):
		found.State = `"nabla" on PATH is another build, ` + onPath
		found.Advice = "Replace it with " + self + ", if that is the one you want."
	}
	return found
}

func checkLab(lab *jupyterLab) Finding {
	found := Finding{Part: "JupyterLab", State: "not found"}
	if lab != nil {
		found.State = lab.version + ", as " + strings.Join(lab.command, " ")
		if major, _, _ := strings.Cut(lab.version, "."); slices.Contains([]string{"0", "1", "2", "3"}, major) {
			found.Advice = "nabla is made for version 4. " + lab.howToInstall(`"jupyterlab>=4"`)
		}
		return found
	}
	found.Advice = `Install micromamba, conda, uv or python3, with which "nabla lab" can set one up.`
	tools := installers("")
	if i := slices.IndexFunc(tools, installer.present); i >= 0 {
		found.Advice = `"nabla lab" sets up a private one with ` + tools[i].program + "."
	}
	if path, err := exec.LookPath("jupyter-lab"); err == nil {
		found.State = path + " does not start"
		found.Advice = `"jupyter-lab --version" shows why: activate its environment, or install it again. Or else: ` + found.Advice
	}
	return found
}

func checkSliders(lab *jupyterLab, data []string) Finding {
	for _, dir := range data {
		if exists(filepath.Join(dir, "labextensions", "@jupyter-widgets", "jupyterlab-manager")) {
			return Finding{Part: "sliders", State: "jupyterlab_widgets is installed"}
		}
	}
	return Finding{Part: "sliders", State: "shown as text, since JupyterLab lacks jupyterlab_widgets", Advice: lab.howToInstall("jupyterlab_widgets")}
}

func (lab *jupyterLab) howToInstall(requirement string) string {
	return fmt.Sprintf("Run pip install %s, or the same with conda, in the environment of %s.", requirement, lab.command[0])
}

// checkRuntime finds what one run of Jupyter under sudo leaves behind.
func checkRuntime(dir string) Finding {
	nearest := dir
	for !exists(nearest) && nearest != filepath.Dir(nearest) {
		nearest = filepath.Dir(nearest)
	}
	if err := atomicfile.Check(filepath.Join(nearest, "kernel-connection.json")); err != nil {
		return Finding{Part: "runtime", State: err.Error(), Broken: true,
			Advice: "Jupyter starts no kernel without this folder. Make " + nearest + " a folder that you own, or set JUPYTER_RUNTIME_DIR to one."}
	}
	return Finding{Part: "runtime", State: "connection files go in " + dir}
}

func checkLoopback(ctx context.Context) Finding {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err == nil {
		defer listener.Close()
		var connection net.Conn
		if connection, err = net.DialTimeout("tcp", listener.Addr().String(), checkPatience); err == nil {
			defer connection.Close()
			return Finding{Part: "loopback", State: "127.0.0.1 takes connections"}
		}
	}
	return Finding{Part: "loopback", State: err.Error(), Broken: true,
		Advice: "Jupyter reaches its kernels on 127.0.0.1. Bring that interface up, and let nabla through the firewall."}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
