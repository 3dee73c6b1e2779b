package cli

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/nabla-go/nabla/internal/base/atomicfile"
)

const defaultFolder = "nabla-notebooks"

// ledgerFile holds the checksum that each notebook had when it was handed out.
// That tells a notebook that the user edited from one that is only out of date.
const ledgerFile = ".nabla-course.json"

func (a *App) notebooks(_ context.Context, line *commandLine) error {
	if err := line.parse(1); err != nil {
		return err
	}
	_, err := a.placeCourse(line.Arg(0))
	return err
}

func (a *App) class(_ context.Context, line *commandLine) error {
	if err := line.parse(1); err != nil {
		return err
	}
	dir, err := filepath.Abs(line.Arg(0))
	if err != nil {
		return err
	}
	edited, err := handOut(a.Class, dir)
	if err != nil {
		return fmt.Errorf("cannot start a class in %s: %w", dir, err)
	}
	a.reportKept(edited)
	fmt.Fprintf(a.Out, "The class is in %s. There, run: nbgrader generate_assignment derivatives\n", dir)
	return nil
}

func (a *App) reportKept(edited []string) {
	for _, name := range edited {
		fmt.Fprintf(a.Out, "Kept your %s. Rename or delete it to get a fresh one.\n", name)
	}
}

// placeCourse hands out the course in the given folder or else the usual one, and returns that.
func (a *App) placeCourse(given string) (dir string, err error) {
	if dir, err = workingFolder(given); err != nil {
		return "", err
	}
	edited, err := handOut(a.Course, dir)
	if err != nil {
		return "", fmt.Errorf("cannot put the notebooks in %s: %w", dir, err)
	}
	fmt.Fprintln(a.Out, "The notebooks are in", dir)
	a.reportKept(edited)
	return dir, nil
}

func workingFolder(given string) (string, error) {
	if given != "" {
		return filepath.Abs(given)
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, defaultFolder), err
}

// handOut brings the course in dir up to date, but for the files that were edited, which it returns.
func handOut(course fs.FS, dir string) (edited []string, err error) {
	ledgerPath := filepath.Join(dir, ledgerFile)
	var before map[string]string
	if text, err := os.ReadFile(ledgerPath); err == nil {
		_ = json.Unmarshal(text, &before) // without it, whatever differs counts as edited
	}
	after := map[string]string{}
	maps.Copy(after, before) // the lessons and a class may share a folder
	err = fs.WalkDir(course, ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return os.MkdirAll(path, 0o777)
		}
		fresh, err := fs.ReadFile(course, name)
		if err != nil {
			return err
		}
		after[name] = checksum(fresh)
		switch present, err := os.ReadFile(path); {
		case errors.Is(err, fs.ErrNotExist), err == nil && checksum(present) == before[name] && before[name] != after[name]:
			return atomicfile.Write(path, bytes.NewReader(fresh), 0o666)
		case !bytes.Equal(present, fresh):
			edited = append(edited, name)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(after)
	if err != nil {
		return nil, err
	}
	return edited, atomicfile.Write(ledgerPath, bytes.NewReader(text), 0o666)
}

func checksum(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }
