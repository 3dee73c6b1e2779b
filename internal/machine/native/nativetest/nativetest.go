// Package nativetest runs a test on every path that the machine supports.
package nativetest

import (
	"testing"

	"github.com/nabla-go/nabla/internal/machine/native"
)

// EachPath runs a subtest on each path. No other test may run meanwhile.
func EachPath(t *testing.T, test func(t *testing.T)) {
	for _, path := range native.Supported() {
		t.Run(path.String(), func(t *testing.T) {
			defer native.Use(native.Use(path))
			test(t)
		})
	}
}

// On calls f with a path in use.
func On(path native.Path, f func()) {
	defer native.Use(native.Use(path))
	f()
}
