package install

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/nabla-go/nabla/internal/base/atomicfile"
)

// retired begins the name of a program that was replaced while it ran.
const retired = ".retired-"

// copySelf puts the running program at target. Kernels that run from there go on with the old one.
func copySelf(target string) error {
	if _, err := exec.LookPath(target); err == nil && isSelf(target) {
		return nil
	}
	self, err := readSelf()
	if err != nil {
		return fmt.Errorf("cannot find the running program: %w", err)
	}
	if runtime.GOOS == "windows" {
		return replaceByRetiring(target, bytes.NewReader(self))
	}
	if err := atomicfile.Write(target, bytes.NewReader(self), 0o755); err != nil {
		return err
	}
	return os.Chmod(target, 0o755) // the file that it replaced may have lost its mode
}

// replaceByRetiring serves Windows, where a running program can be renamed, but not replaced or deleted.
func replaceByRetiring(target string, program io.Reader) error {
	dir := filepath.Dir(target)
	aside := filepath.Join(dir, retired+rand.Text())
	_ = os.Rename(target, aside) // if this fails and matters, so does the write
	if err := atomicfile.Write(target, program, 0o755); err != nil {
		_ = os.Rename(aside, target)
		return err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), retired) {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // one that still runs waits for the next time
		}
	}
	return err
}

func readSelf() ([]byte, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// isSelf reports whether the file at path is a copy of the running program.
func isSelf(path string) bool {
	ours, ourErr := readSelf()
	theirs, theirErr := os.ReadFile(path)
	return ourErr == nil && theirErr == nil && bytes.Equal(ours, theirs)
}
