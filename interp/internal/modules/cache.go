package modules

import (
	"cmp"
	"go/build"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/module"
)

// setting returns a variable of the go command, from the environment or from what `go env -w` wrote.
func setting(name string) string {
	if value := os.Getenv(name); value != "" {
		return value
	}
	config, _ := os.UserConfigDir()
	written, _ := os.ReadFile(cmp.Or(os.Getenv("GOENV"), filepath.Join(config, "go", "env")))
	for line := range strings.Lines(string(written)) {
		if value, ok := strings.CutPrefix(line, name+"="); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func cacheDir() string {
	roots := filepath.SplitList(cmp.Or(setting("GOPATH"), build.Default.GOPATH, "."))
	return cmp.Or(setting("GOMODCACHE"), filepath.Join(roots[0], "pkg", "mod"))
}

// escaped returns the path and version of m as file names and addresses have them.
// They are empty for a malformed one, so that it is found nowhere.
func escaped(m module.Version) (path, version string) {
	path, _ = module.EscapePath(m.Path)
	version, _ = module.EscapeVersion(m.Version)
	return path, version
}

// cachedDir returns where the module cache has the files of m.
func cachedDir(m module.Version) string {
	path, version := escaped(m)
	return filepath.Join(cacheDir(), path+"@"+version)
}

// downloaded returns where the module cache has what a proxy served of m.
func downloaded(m module.Version, extension string) string {
	path, version := escaped(m)
	return filepath.Join(cacheDir(), "cache", "download", path, "@v", version+extension)
}

// isCached is false of a module whose unpacking was cut short.
func isCached(m module.Version) bool {
	return isDir(cachedDir(m)) && !isFile(downloaded(m, ".partial"))
}
