// Package atomicfile replaces files so that no reader ever finds half of one.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write puts content at path. A file already there keeps its permissions, and
// a symbolic link keeps pointing at it; a new file gets perm.
func Write(path string, content io.Reader, perm fs.FileMode) error {
	return explain(path, replace(path, content, perm))
}

// Check reports whether Write has a place to write path, and changes nothing.
func Check(path string) error {
	old, err := os.Stat(path)
	switch {
	case path == "", err == nil && old.IsDir():
		return fmt.Errorf("cannot write %q: it is not the name of a file", path)
	case err == nil && !old.Mode().IsRegular():
		return nil
	}
	draft, err := createDraft(followLinks(path), 0o600)
	if err == nil {
		err = errors.Join(draft.Close(), os.Remove(draft.Name()))
	}
	return explain(path, err)
}

func explain(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // its path is the draft's, which means nothing to the user
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

func replace(path string, content io.Reader, perm fs.FileMode) error {
	old, err := os.Stat(path)
	exists := err == nil
	if exists && !old.Mode().IsRegular() {
		return writeThrough(path, content)
	}
	path = followLinks(path)
	draft, err := createDraft(path, perm)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if exists {
		_ = draft.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	_, err = io.Copy(draft, content)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

func followLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// createDraft makes a file beside path, since a rename cannot cross file systems.
func createDraft(path string, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(filepath.Join(filepath.Dir(path), ".nabla-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
}

// writeThrough serves a pipe or a device, which a rename would destroy.
func writeThrough(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
