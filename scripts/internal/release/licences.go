package main

import (
	"context"
	"debug/buildinfo"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
)

const licenceDir = "third-party"

// embedded holds the terms of Graphviz and, by module, those of code that a module carries without them.
//
//go:embed embedded
var embedded embed.FS

// licenceName matches a licence, a notice, or a file in a folder of them.
var licenceName = regexp.MustCompile(`(?i)(^|/)(licen[cs]e|copying|notice|patents)[^/]*$|licen[cs]es/|^font/gofont/ttfs/README$`)

// licences returns the terms of Go and of each module that the linker put in a program, with an index.
func licences(ctx context.Context, info *buildinfo.BuildInfo) (folder, error) {
	files := folder{}
	root, err := goCommand(ctx, nil, "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	isGoTerms := func(name string) bool { return name == "LICENSE" || name == "PATENTS" }
	if err := files.addTerms("go", os.DirFS(root), isGoTerms); err != nil {
		return nil, err
	}
	index := "This program contains the following. The terms of each are in the folder of its name.\n\ngo " + info.GoVersion + "\n"
	graphviz, err := fs.Sub(embedded, "embedded/graphviz")
	if err != nil {
		return nil, err
	}
	if err := files.add(graphviz, path.Join(licenceDir, "graphviz"), isTerms); err != nil {
		return nil, err
	}
	index += "graphviz\n"
	for _, module := range info.Deps {
		dir, err := goCommand(ctx, nil, "list", "-m", "-f", "{{.Dir}}", module.Path)
		if err != nil {
			return nil, err
		}
		if err := files.addTerms(module.Path, os.DirFS(dir), isTerms); err != nil {
			return nil, err
		}
		index += module.Path + " " + module.Version + "\n"
	}
	files[path.Join(licenceDir, "README")] = []byte(index)
	return files, nil
}

func isTerms(name string) bool {
	return licenceName.MatchString(name) && !strings.HasSuffix(name, ".go")
}

func (f folder) addTerms(module string, source fs.FS, wanted func(string) bool) error {
	dir, before := path.Join(licenceDir, module), len(f)
	if err := f.add(source, dir, wanted); err != nil {
		return err
	}
	if len(f) == before {
		return fmt.Errorf("%s has no licence file", module)
	}
	if _, err := fs.Stat(embedded, path.Join("embedded", module)); err != nil {
		return nil
	}
	extra, err := fs.Sub(embedded, path.Join("embedded", module))
	if err != nil {
		return err
	}
	return f.add(extra, dir, isTerms)
}
