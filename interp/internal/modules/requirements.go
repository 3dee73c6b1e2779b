package modules

import (
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

// A requirement is the version of a module that was selected, and the line that asks for it.
type requirement struct {
	module.Version
	line string
}

// requirements returns the highest version that is asked of each module, as Go's minimal version selection does.
func (w *Workspace) requirements() map[string]requirement {
	if w.required != nil {
		return w.required
	}
	w.required = map[string]requirement{}
	s := selection{w, map[visit]bool{}}
	for _, m := range w.mains {
		s.addAll(m.file, true, !prunes(m.file))
	}
	for _, m := range w.gotten {
		s.follow(m, false)
	}
	// What %get asked for holds, even where another module asks for more.
	for _, m := range w.gotten {
		w.required[m.Path] = requirement{m, "%get"}
	}
	return w.required
}

// prunes reports whether a go.mod lists all that its packages need, so that no other needs reading for it.
func prunes(file *modfile.File) bool { return version.Compare(goVersion(file), "go1.17") >= 0 }

type selection struct {
	*Workspace
	visited map[visit]bool
}

type visit struct {
	module.Version
	deeply bool
}

func (s selection) addAll(file *modfile.File, follows, deeply bool) {
	for _, r := range file.Require {
		if s.isMain(r.Mod.Path) || s.excludes(r.Mod) {
			continue
		}
		if semver.Compare(r.Mod.Version, s.required[r.Mod.Path].Version.Version) > 0 {
			s.required[r.Mod.Path] = requirement{r.Mod, fmt.Sprintf("%s:%d", file.Syntax.Name, r.Syntax.Start.Line)}
		}
		if follows {
			s.follow(r.Mod, deeply)
		}
	}
}

// follow adds what m requires, if its go.mod is at hand.
func (s selection) follow(m module.Version, deeply bool) {
	if s.visited[visit{m, deeply}] {
		return
	}
	s.visited[visit{m, deeply}] = true
	if file := s.modFile(m); file != nil {
		deeply = deeply || !prunes(file)
		s.addAll(file, deeply, deeply)
	}
}

func (w *Workspace) excludes(m module.Version) bool {
	return slices.ContainsFunc(w.mains, func(main *mainModule) bool {
		return slices.ContainsFunc(main.file.Exclude, func(e *modfile.Exclude) bool { return e.Mod == m })
	})
}

// modFile returns the go.mod of a required module, or nil.
func (w *Workspace) modFile(m module.Version) *modfile.File {
	actual := w.replaced(m)
	names := []string{filepath.Join(actual.Path, "go.mod")}
	if actual.Version != "" {
		names = []string{filepath.Join(cachedDir(actual), "go.mod"), downloaded(actual, ".mod")}
	}
	for _, name := range names {
		if data, err := os.ReadFile(name); err == nil {
			file, _ := modfile.ParseLax(Shown(name), data, nil)
			return file
		}
	}
	return nil
}

// Required returns the version that the workspace asks of a module, or "".
func (w *Workspace) Required(modulePath string) string {
	return w.requirements()[modulePath].Version.Version
}
