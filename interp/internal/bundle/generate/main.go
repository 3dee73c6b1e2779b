// Generate writes the folders of tables: for each group of packages, their
// symbols as Go source, and their export data and doc comments as an archive.
//
// Its arguments name the groups to write: std, gonum or nabla. None means all.
package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"log"
	"os"
	"path/filepath"

	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

func main() {
	log.SetFlags(0)
	wanted := os.Args[1:]
	if len(wanted) == 0 {
		wanted = []string{"std", "gonum", "nabla"}
	}
	for _, group := range wanted {
		if err := write(group); err != nil {
			log.Fatalf("generating the %s tables: %v", group, err)
		}
	}
}

func write(group string) error {
	pkgs, err := load(group)
	if err != nil {
		return err
	}
	source, err := symbolSource(group, pkgs)
	if err != nil {
		return err
	}
	data, err := archive(group, pkgs)
	if err != nil {
		return err
	}
	dir := filepath.Join("tables", group)
	return errors.Join(
		os.MkdirAll(dir, 0o755),
		os.WriteFile(filepath.Join(dir, "archive.zip"), data, 0o644),
		os.WriteFile(filepath.Join(dir, "symbols.go"), source, 0o644),
	)
}

func archive(group string, pkgs []*packages.Package) ([]byte, error) {
	var data bytes.Buffer
	z := zip.NewWriter(&data)
	for _, pkg := range pkgs {
		w, err := z.Create(pkg.PkgPath + ".types")
		if err != nil {
			return nil, err
		}
		// Positions would name this machine's folders, and are slow to import.
		if err := gcexportdata.Write(w, nil, pkg.Types); err != nil {
			return nil, err
		}
		comments, err := docComments(pkg)
		if err != nil {
			return nil, err
		}
		if w, err = z.Create(pkg.PkgPath + ".docs"); err != nil {
			return nil, err
		}
		if err := json.NewEncoder(w).Encode(comments); err != nil {
			return nil, err
		}
	}
	if group == "gonum" {
		if err := writeUnderstudies(z); err != nil {
			return nil, err
		}
	}
	err := z.Close()
	return data.Bytes(), err
}

func add(z *zip.Writer, name string, data []byte) error {
	w, err := z.Create(name)
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}
