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

// A purity says whether a call of a compiled function can stand for later ones.
type purity uint8

const (
	opaque    purity = iota // it may read anything, and has no known effect
	pure                    // it reads only its arguments, and writes nothing
	mutates                 // as pure, but it may write to what its arguments refer to
	effectful               // it changes the world, or differs from call to call
)

func purityOf(pkgPath, name string) purity {
	isMethod := strings.HasPrefix(name, "(*")
	switch pkgPath {
	case "math", "math/bits", "math/cmplx", "unicode", "unicode/utf8", "errors", "strconv", "strings":
		if isMethod {
			return mutates
		}
		return pure
	case "sort", "container/heap", "container/list":
		if hasPrefix(name, "sort.Search", "sort.Find") {
			return pure
		}
		return mutates
	case "fmt":
		if hasPrefix(name, "fmt.Sprint", "fmt.Errorf") {
			return pure
		}
		return effectful
	case "math/rand", "math/rand/v2", "crypto/rand", "os", "log", "log/slog", "sync", "sync/atomic", "bufio", "io",
		"gonum.org/v1/gonum/stat/distuv", modulePrefix + "display":
		if pkgPath == "gonum.org/v1/gonum/stat/distuv" && !strings.HasSuffix(name, ".Rand") {
			return opaque
		}
		return effectful
	case "time":
		if hasPrefix(name, "time.Now", "time.Since", "time.Until", "time.Sleep", "time.After", "time.New", "time.Tick") {
			return effectful
		}
	case modulePrefix + "tensor":
		switch {
		case strings.HasSuffix(name, ".Save"), name == "tensor.SaveAll", name == "tensor.LoadAll":
			return effectful
		case name == "tensor.Load", name == "tensor.LoadColumns":
			return opaque
		case isMethod: // a generator of random numbers
			return mutates
		}
	}
	if strings.HasPrefix(pkgPath, modulePrefix) {
		return pure
	}
	if strings.Contains(name, ").Set") {
		return mutates
	}
	return opaque
}
