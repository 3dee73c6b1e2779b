package install

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"

	"github.com/nabla-go/nabla/internal/about"
)

// dataDir returns the folder in which Jupyter looks for kernels/.
func dataDir(prefix string) (string, error) {
	if prefix != "" {
		return filepath.Abs(filepath.Join(prefix, "share", "jupyter"))
	}
	if dir := os.Getenv("JUPYTER_DATA_DIR"); dir != "" {
		return filepath.Abs(dir)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	switch runtime.GOOS {
	case "darwin":
		return filepath.Join(home, "Library", "Jupyter"), nil
	case "windows":
		return filepath.Join(os.Getenv("APPDATA"), "jupyter"), nil
	}
	return filepath.Abs(filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "jupyter"))
}

func specDir(prefix string) (string, error) {
	data, err := dataDir(prefix)
	return filepath.Join(data, "kernels", about.KernelName), err
}

func privateLabDir() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "nabla", "lab"), err
}

// programDir returns where a Python environment keeps its commands.
func programDir(environment string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(environment, "Scripts")
	}
	return filepath.Join(environment, "bin")
}

func executable(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}
