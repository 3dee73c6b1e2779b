package host

import "sync"

var interpreted sync.Map // of package paths

// MarkInterpreted notes that the host runs a package from its source.
func MarkInterpreted(pkgPath string) { interpreted.Store(pkgPath, true) }

// IsInterpreted reports whether a package's code is like a cell's, and so can meet traced values.
func IsInterpreted(pkgPath string) bool {
	_, marked := interpreted.Load(pkgPath)
	return marked || pkgPath == "main"
}
