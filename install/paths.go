package install

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/base/about"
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
	return filepath.Abs(userDataDir(runtime.GOOS, home))
}

// userDataDir follows jupyter_core's jupyter_data_dir.
func userDataDir(system, home string) string {
	setting, isSet := os.LookupEnv("JUPYTER_PLATFORM_DIRS")
	platformDirs := isSet && !slices.Contains([]string{"no", "n", "false", "off", "0", "0.0"}, strings.ToLower(setting))
	switch {
	case system == "darwin" && platformDirs:
		return filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, "Library", "Application Support")), "Jupyter")
	case system == "darwin":
		return filepath.Join(home, "Library", "Jupyter")
	case system == "windows" && platformDirs:
		return filepath.Join(cmp.Or(os.Getenv("LOCALAPPDATA"), filepath.Join(home, "AppData", "Local")), "Jupyter")
	case system == "windows" && os.Getenv("APPDATA") != "":
		return filepath.Join(os.Getenv("APPDATA"), "jupyter")
	case system == "windows":
		return filepath.Join(cmp.Or(os.Getenv("JUPYTER_CONFIG_DIR"), filepath.Join(home, ".jupyter")), "data")
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "jupyter")
}

func specDir(prefix string) (string, error) {
	data, err := dataDir(prefix)
	return specIn(data), err
}

func specIn(data string) string { return filepath.Join(data, "kernels", about.KernelName) }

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
