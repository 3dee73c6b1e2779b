// Package install registers nabla with Jupyter, and finds or sets up JupyterLab.
package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/nabla-go/nabla/internal/base/about"
	"github.com/nabla-go/nabla/internal/base/atomicfile"
)

const specFile = "kernel.json"

type spec struct {
	Argv          []string       `json:"argv"`
	DisplayName   string         `json:"display_name"`
	Language      string         `json:"language"`
	InterruptMode string         `json:"interrupt_mode"`
	Protocol      string         `json:"kernel_protocol_version"`
	Metadata      map[string]any `json:"metadata"`
}

// Kernel registers the running program as the kernel "nabla", and returns the
// folder of its kernelspec. That is under prefix/share/jupyter, or in the
// user's Jupyter folder if prefix is "". The program is copied there, so the
// kernel outlives a binary that "go run" made.
func Kernel(prefix string) (dir string, err error) {
	if dir, err = specDir(prefix); err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	program := filepath.Join(dir, executable("nabla"))
	if err := copySelf(program); err != nil {
		return "", err
	}
	for name, logo := range logos() {
		if err := atomicfile.Write(filepath.Join(dir, name), bytes.NewReader(logo), 0o644); err != nil {
			return "", err
		}
	}
	// A signal also reaches the programs that a cell started, but Windows has none.
	interruptMode := "signal"
	if runtime.GOOS == "windows" {
		interruptMode = "message"
	}
	text, err := json.MarshalIndent(spec{
		Argv:        []string{program, "kernel", "-f", "{connection_file}"},
		DisplayName: about.DisplayName, Language: about.Language, InterruptMode: interruptMode, Protocol: about.Protocol,
		Metadata: map[string]any{"debugger": true},
	}, "", " ")
	if err != nil {
		return "", err
	}
	// This is last, since it is what makes Jupyter offer the kernel.
	return dir, atomicfile.Write(filepath.Join(dir, specFile), bytes.NewReader(append(text, '\n')), 0o644)
}

// Remove undoes Kernel, and returns the folders that it deleted. If prefix is
// "", they include a JupyterLab that Lab set up. Notebooks are never touched.
func Remove(prefix string) (removed []string, err error) {
	dir, err := specDir(prefix)
	if err != nil {
		return nil, err
	}
	dirs := []string{dir}
	if lab, err := privateLabDir(); err == nil && prefix == "" {
		dirs = append(dirs, lab)
	}
	for _, dir := range dirs {
		if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := os.RemoveAll(dir); err != nil {
			return removed, err
		}
		removed = append(removed, dir)
	}
	return removed, nil
}
