package main

import (
	"cmp"
	"errors"
	"os"
	"regexp"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/nabla-go/nabla/interp/internal/bundle/leftout"
)

const module = "github.com/nabla-go/nabla/"

var patterns = map[string][]string{
	"std": {"std"},
	"gonum": {
		"gonum.org/v1/gonum/...",
		"gonum.org/v1/plot",
		"gonum.org/v1/plot/font",
		"gonum.org/v1/plot/palette",
		"gonum.org/v1/plot/palette/moreland",
		"gonum.org/v1/plot/plotter",
		"gonum.org/v1/plot/plotutil",
		"gonum.org/v1/plot/text",
		"gonum.org/v1/plot/vg",
		"gonum.org/v1/plot/vg/draw",
		"gonum.org/v1/plot/vg/vgimg",
		"gonum.org/v1/plot/vg/vgsvg",
	},
	"nabla": {
		module + "autodiff", module + "autodiff/solve", module + "display", module + "gpu", module + "tensor",
		module + "interp/internal/testing", module + "interp/internal/traced",
	},
}

// private also matches the packages that only serve gonum's own tests.
var private = regexp.MustCompile(`(^|/)(internal|vendor|testblas|testlapack|testgraph)(/|$)`)

// platformDependent lists the packages that have constants whose values differ
// between the systems that nabla runs on.
var platformDependent = []string{"os", "path/filepath", "runtime"}

// load returns a group's packages, in order, as one fixed platform sees them.
func load(group string) ([]*packages.Package, error) {
	if patterns[group] == nil {
		return nil, errors.New("no such group")
	}
	pkgs, err := packages.Load(&packages.Config{
		Mode: packages.NeedName | packages.NeedFiles | packages.NeedTypes,
		Env:  platform(),
	}, patterns[group]...)
	if err != nil {
		return nil, err
	}
	pkgs = slices.DeleteFunc(pkgs, func(p *packages.Package) bool {
		isNamed := slices.Contains(patterns[group], p.PkgPath)
		// The type checker has unsafe built in.
		return !isNamed && private.MatchString(p.PkgPath) || p.Name == "main" || slices.Contains(leftout.Paths, p.PkgPath) || p.PkgPath == "unsafe"
	})
	if packages.PrintErrors(pkgs) > 0 {
		return nil, errors.New("its packages do not compile")
	}
	slices.SortFunc(pkgs, byPath)
	return pkgs, nil
}

func platform() []string { return append(os.Environ(), "GOOS=linux", "GOARCH=amd64", "CGO_ENABLED=0") }

func byPath(a, b *packages.Package) int { return cmp.Compare(a.PkgPath, b.PkgPath) }
