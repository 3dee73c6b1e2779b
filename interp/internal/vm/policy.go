package vm

import (
	"slices"
	"strings"
)

// modulePrefix starts the paths of nabla's own packages.
const modulePrefix = "github.com/nabla-go/nabla/"

// A trust says what a compiled function may do with traced values.
type trust uint8

const (
	refused trust = iota // it may compute with them, so none may reach it
	prints               // it gets their numbers
	carries              // it only stores or moves them
	aware                // it is nabla's own
)

func hasPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(name, p) })
}

func trustOf(pkgPath, name string) trust {
	switch pkgPath {
	case "fmt":
		if name == "fmt.Errorf" {
			return carries
		}
		if !strings.Contains(strings.ToLower(name), "scan") {
			return prints
		}
	case "log", "log/slog":
		return prints
	case "strconv":
		if hasPrefix(name, "strconv.FormatFloat", "strconv.AppendFloat") {
			return prints
		}
	case "sync", "sync/atomic":
		if !strings.Contains(name, ").CompareAnd") {
			return carries
		}
	case "container/heap", "container/list", "container/ring", "context", "errors", "sort":
		return carries
	case "reflect":
		if name == "reflect.TypeOf" {
			return carries
		}
	}
	if strings.HasPrefix(pkgPath, modulePrefix) {
		return aware
	}
	return refused
}
