// Package about holds what nabla tells Jupyter and the user about itself.
package about

import (
	"runtime"
	"runtime/debug"
	"strings"
)

// The kernelspec's names.
const (
	KernelName  = "nabla"
	DisplayName = "Go (nabla)"
	Language    = "go"
)

// Protocol is the version of the Jupyter protocol.
const Protocol = "5.5"

// Version returns the module version that the go command recorded in this binary.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// LanguageInfo returns the language_info of a kernel_info_reply and of a notebook.
func LanguageInfo() map[string]any {
	return map[string]any{
		"name":            Language,
		"version":         strings.TrimPrefix(runtime.Version(), "go"),
		"mimetype":        "text/x-go",
		"file_extension":  ".go",
		"pygments_lexer":  "go",
		"codemirror_mode": "go",
	}
}
