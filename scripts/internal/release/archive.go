package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"debug/buildinfo"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// An archive is a packed release. Its bytes depend on nothing but its entries and their time.
type archive struct {
	name    string
	content []byte
}

// A folder holds the content of files, by their paths.
type folder map[string][]byte

// add copies the wanted files of from into dir. Hidden folders and test data are never wanted.
func (f folder) add(from fs.FS, dir string, wanted func(name string) bool) error {
	return fs.WalkDir(from, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case !entry.IsDir() && wanted(name):
			f[path.Join(dir, name)], err = fs.ReadFile(from, name)
		}
		return err
	})
}

type entry struct {
	name    string
	mode    fs.FileMode
	content []byte
}

// entries lists the files in order. Only program may be run.
func (f folder) entries(program string) (list []entry) {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		mode := fs.FileMode(0o644)
		if name == program {
			mode = 0o755
		}
		list = append(list, entry{name, mode, f[name]})
	}
	return list
}

func commitTime(info *buildinfo.BuildInfo) time.Time {
	for _, setting := range info.Settings {
		if when, err := time.Parse(time.RFC3339, setting.Value); err == nil && setting.Key == "vcs.time" {
			return when
		}
	}
	return time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC) // the earliest that zip can hold
}

func packTar(root string, entries []entry, when time.Time) (archive, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	w := tar.NewWriter(compressor)
	for _, e := range entries {
		err := w.WriteHeader(&tar.Header{Name: path.Join(root, e.name), Mode: int64(e.mode), Size: int64(len(e.content)), ModTime: when})
		if err == nil {
			_, err = w.Write(e.content)
		}
		if err != nil {
			return archive{}, err
		}
	}
	err := errors.Join(w.Close(), compressor.Close())
	return archive{root + ".tar.gz", packed.Bytes()}, err
}

func packZip(root string, entries []entry, when time.Time) (archive, error) {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for _, e := range entries {
		header := &zip.FileHeader{Name: path.Join(root, e.name), Method: zip.Deflate, Modified: when}
		header.SetMode(e.mode)
		file, err := w.CreateHeader(header)
		if err == nil {
			_, err = file.Write(e.content)
		}
		if err != nil {
			return archive{}, err
		}
	}
	err := w.Close()
	return archive{root + ".zip", packed.Bytes()}, err
}
