// Package dynamic loads C libraries at run time, with no cgo.
package dynamic

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"

	"github.com/ebitengine/purego"
)

// A Library is one that has been loaded. It is never unloaded.
type Library struct {
	Path   string
	handle uintptr
}

// ErrNotFound says that a library is in none of its places.
var ErrNotFound = errors.New("not found")

// Find loads the file that a variable of the environment names. If that is not
// set, it loads the first of the names that is in one of the folders, or else on the loader's path.
func Find(setting string, folders, names []string) (*Library, error) {
	if path := os.Getenv(setting); path != "" {
		l, err := Open(path)
		if err != nil {
			return nil, fmt.Errorf("%s=%s cannot be loaded: %w", setting, path, err)
		}
		return l, nil
	}
	failure := ErrNotFound
	for _, folder := range append(folders, "") {
		for _, name := range names {
			path := filepath.Join(folder, name)
			l, err := Open(path)
			if err == nil {
				return l, nil
			}
			if _, missing := os.Stat(path); folder != "" && missing == nil {
				failure = fmt.Errorf("%s cannot be loaded: %w", path, err)
			}
		}
	}
	return nil, failure
}

// Open loads one library.
func Open(path string) (*Library, error) {
	handle, err := open(path)
	return &Library{path, handle}, err
}

// Under returns the folders for libraries in the installation that a variable of the environment names.
func Under(setting string) (folders []string) {
	names := []string{"lib", "lib64"}
	if runtime.GOOS == "windows" {
		names = []string{`Library\bin`, `Library\bin\x64`, "bin", `bin\x64`}
	}
	if root := os.Getenv(setting); root != "" {
		for _, name := range names {
			folders = append(folders, filepath.Join(root, name))
		}
	}
	return folders
}

// Bind sets each field of the struct that api points to, a func, to the function that its tag "c" names.
func (l *Library) Bind(api any) error { return l.BindAs(api, "") }

// BindAs is Bind with some text in place of a question mark in the names.
func (l *Library) BindAs(api any, text string) error {
	v := reflect.ValueOf(api).Elem()
	for i := range v.NumField() {
		name := strings.Replace(v.Type().Field(i).Tag.Get("c"), "?", text, 1)
		address, err := lookUp(l.handle, name)
		if err != nil {
			return fmt.Errorf("%s has no function %s", l.Path, name)
		}
		purego.RegisterFunc(v.Field(i).Addr().Interface(), address)
	}
	return nil
}
