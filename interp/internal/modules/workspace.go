package modules

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

// A Workspace is the modules in sight at one moment.
type Workspace struct {
	mains        []*mainModule
	replacements []replacement // the first that fits counts
	gotten       []module.Version
	vendor       string // the vendor folder, if one is used
	// fault is why some go.mod or go.work could not be read. It affects only the imports that nothing else provides.
	fault error

	required map[string]requirement // by module path; filled when first needed
}

type replacement struct {
	*modfile.Replace
	base string // the folder of the file that has it
}

// Workspace reads the go.work and go.mod files around the working folder, and those of the added modules.
func (s *Set) Workspace() *Workspace {
	w := &Workspace{gotten: s.gotten}
	here, _ := os.Getwd()
	root := ""
	dirs := slices.Clone(s.used)
	slices.Reverse(dirs) // the latest wins
	if file := findAbove(here, "go.mod"); file != "" {
		root = filepath.Dir(file)
		dirs = append(dirs, root)
	}
	if file := workFile(here); file != "" {
		root = filepath.Dir(file)
		dirs = append(dirs, w.readWork(file)...)
	}
	for _, dir := range dirs {
		w.addMain(dir)
	}
	vendor := filepath.Join(root, "vendor")
	if root != "" && isFile(filepath.Join(vendor, "modules.txt")) && !strings.Contains(setting("GOFLAGS"), "-mod=mod") {
		w.vendor = vendor
	}
	return w
}

func workFile(here string) string {
	switch chosen := setting("GOWORK"); chosen {
	case "", "auto":
		return findAbove(here, "go.work")
	case "off":
		return ""
	default:
		return chosen
	}
}

// readWork takes the replacements of a go.work, and returns the folders of its modules.
func (w *Workspace) readWork(name string) (dirs []string) {
	data, err := os.ReadFile(name)
	if err != nil {
		w.fault = broken(name, err)
		return nil
	}
	file, err := modfile.ParseWork(Shown(name), data, nil)
	if err != nil {
		w.fault = broken(name, err)
		return nil
	}
	w.addReplacements(file.Replace, filepath.Dir(name))
	for _, use := range file.Use {
		dirs = append(dirs, within(filepath.Dir(name), use.Path))
	}
	return dirs
}

func (w *Workspace) addMain(dir string) {
	m, err := readMain(dir)
	if err != nil {
		w.fault = err
		return
	}
	if !w.isMain(m.path()) {
		w.mains = append(w.mains, m)
		w.addReplacements(m.file.Replace, dir)
	}
}

func (w *Workspace) isMain(modulePath string) bool {
	return slices.ContainsFunc(w.mains, func(m *mainModule) bool { return m.path() == modulePath })
}

// addReplacements puts those of one version before those of all.
func (w *Workspace) addReplacements(list []*modfile.Replace, base string) {
	for _, ofAll := range []bool{false, true} {
		for _, r := range list {
			if (r.Old.Version == "") == ofAll {
				w.replacements = append(w.replacements, replacement{r, base})
			}
		}
	}
}

// replaced returns what stands for m: another module, or a folder, which has no version.
func (w *Workspace) replaced(m module.Version) module.Version {
	for _, r := range w.replacements {
		if r.Old.Path != m.Path || r.Old.Version != "" && r.Old.Version != m.Version {
			continue
		}
		if r.New.Version == "" {
			return module.Version{Path: within(r.base, r.New.Path)}
		}
		return r.New
	}
	return m
}

func within(base, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(base, name)
}
