// Package modules finds the folder of an import path as the go command would,
// from go.work, go.mod, vendor folders and the module cache. It needs no toolchain.
package modules

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

// A Set holds the modules that a session has added to those around its folder.
type Set struct {
	used   []string // folders
	gotten []module.Version
}

// An Error says why a module or a package cannot be had, and what to do.
type Error struct{ Message, Advice string }

func (e *Error) Error() string { return e.Message }

// Use adds the module that dir is in, and returns its path.
func (s *Set) Use(dir string) (string, error) {
	if rest, inHome := strings.CutPrefix(dir, "~/"); inHome {
		home, _ := os.UserHomeDir()
		dir = filepath.Join(home, rest)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if !isDir(dir) {
		return "", &Error{dir + " is not a folder", "Name the folder that holds the module's go.mod."}
	}
	file := findAbove(dir, "go.mod")
	if file == "" {
		return "", &Error{dir + " has no go.mod", "Write one with the lines `module NAME` and `go 1.26`."}
	}
	m, err := readMain(filepath.Dir(file))
	if err != nil {
		return "", err
	}
	s.used = slices.DeleteFunc(s.used, func(other string) bool { return other == m.dir })
	s.used = append(s.used, m.dir)
	return m.path(), nil
}

// A mainModule is one that is worked on in a folder, and whose replacements count.
type mainModule struct {
	dir  string
	file *modfile.File
}

func (m *mainModule) path() string { return m.file.Module.Mod.Path }

func readMain(dir string) (*mainModule, error) {
	name := filepath.Join(dir, "go.mod")
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, &Error{err.Error(), "A module's folder must hold a go.mod."}
	}
	file, err := modfile.Parse(Shown(name), data, nil)
	if err != nil {
		return nil, broken(name, err)
	}
	if file.Module == nil {
		return nil, &Error{Shown(name) + ":1: it names no module", "Start it with the line `module NAME`."}
	}
	return &mainModule{dir, file}, nil
}

func broken(name string, err error) error {
	if list, ok := errors.AsType[modfile.ErrorList](err); ok {
		err = &list[0]
	}
	return &Error{err.Error(), fmt.Sprintf("Mend %s, and run the cell again.", Shown(name))}
}

func goVersion(file *modfile.File) string {
	if file == nil || file.Go == nil {
		return oldestVersion
	}
	return "go" + file.Go.Version
}

// oldestVersion is the language version of a module that states none.
const oldestVersion = "go1.16"

// Shown returns a file's name as errors give it: within the module cache or from the working folder, if it is near.
func Shown(name string) string {
	if inCache, ok := strings.CutPrefix(name, cacheDir()+string(filepath.Separator)); ok {
		return filepath.ToSlash(inCache)
	}
	here, _ := os.Getwd()
	if relative, err := filepath.Rel(here, name); err == nil && len(relative) < len(name) {
		return filepath.ToSlash(relative)
	}
	return name
}

// findAbove returns the nearest file of a name in dir or above it, or "".
func findAbove(dir, name string) string {
	for {
		file := filepath.Join(dir, name)
		if isFile(file) {
			return file
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

func isDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}
