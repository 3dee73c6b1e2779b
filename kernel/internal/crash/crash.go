// Package crash carries the reason for a fatal error, which Go cannot recover
// from, to the kernel that Jupyter starts in its place.
//
// The record lies beside the connection file, whose name Jupyter keeps across
// restarts. It holds the name of the running cell, in a field of fixed width,
// and then whatever the runtime wrote as it died.
package crash

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
)

const (
	suffix    = ".nabla-crash"
	cellWidth = 24
	// maxReport is enough for the stack of the goroutine that failed, which comes first.
	maxReport = 64 << 10
)

// A Record receives this process's fatal error. Without a writable folder it does nothing.
type Record struct{ file *os.File }

// Open starts a Record. It also returns what to tell the user about the
// previous kernel on this connection, or "" if that did not crash.
func Open(connectionFile string) (record *Record, notice string) {
	path, err := filepath.Abs(connectionFile + suffix) // a cell may change directory
	if err != nil {
		return &Record{}, ""
	}
	notice = explain(readPrevious(path))
	_ = os.Remove(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return &Record{}, notice
	}
	_, _ = file.WriteString(strings.Repeat(" ", cellWidth))
	_ = debug.SetCrashOutput(file, debug.CrashOptions{})
	go sweep(filepath.Dir(path))
	return &Record{file}, notice
}

func readPrevious(path string) (cell, report string) {
	file, err := os.Open(path)
	if err != nil {
		return "", ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, maxReport))
	if len(text) < cellWidth {
		return "", ""
	}
	return strings.TrimSpace(string(text[:cellWidth])), strings.TrimSpace(string(text[cellWidth:]))
}

// Running notes which cell runs, or "" for none.
func (r *Record) Running(cell string) {
	if r.file != nil {
		_, _ = r.file.WriteAt(fmt.Appendf(nil, "%-*.*s", cellWidth, cellWidth, cell), 0)
	}
}

// Close removes the record of a kernel that ends in good order.
func (r *Record) Close() {
	if r.file != nil {
		_ = debug.SetCrashOutput(nil, debug.CrashOptions{})
		_ = r.file.Close()
		_ = os.Remove(r.file.Name())
	}
}

// sweep removes the records of kernels that were killed and not restarted.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if connection, isRecord := strings.CutSuffix(entry.Name(), suffix); isRecord {
			if _, err := os.Stat(filepath.Join(dir, connection)); os.IsNotExist(err) {
				_ = os.Remove(filepath.Join(dir, entry.Name()))
			}
		}
	}
}
