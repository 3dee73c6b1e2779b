package tensor_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/tensor"
)

func TestSaveThenLoad(t *testing.T) {
	matrix := tensor.Of([][]float64{{1.5, -2}, {1e-300, 1.0 / 3}})
	for _, c := range []struct {
		name        string
		saved, want tensor.Tensor
	}{
		{"a.npy", matrix, matrix},
		{"a.CSV", matrix, matrix},
		{"a.tsv", matrix, matrix},
		{"scalar.npy", tensor.Of(true), tensor.Of(true)},
		{"complex.npy", tensor.Of([]complex64{1i}), tensor.Of([]complex64{1i})},
		{"empty.npy", tensor.Zeros(2, 0, 3), tensor.Zeros(2, 0, 3)},
		{"column.csv", tensor.Of([]int{1, 2}), tensor.Of([][]float64{{1}, {2}})},
		{"truth.csv", tensor.Of(true), tensor.Ones(1, 1)},
	} {
		path := filepath.Join(t.TempDir(), c.name)
		if err := c.saved.Save(path); err != nil {
			t.Fatal(err)
		}
		got, err := tensor.Load(path)
		if err != nil || fmt.Sprint(got.DType(), got.Shape(), got) != fmt.Sprint(c.want.DType(), c.want.Shape(), c.want) {
			t.Errorf("%s came back as %v %v %v, %v", c.name, got.DType(), got.Shape(), got, err)
		}
	}
}

func TestLoadNamesTheFileAndTheCause(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.WriteFile("bad.csv", []byte("1,x\n"), 0o600), os.WriteFile("text.npy", []byte("1\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"bad.csv":  `cannot load bad.csv: row 1, column 2: "x" is not a number`,
		"text.npy": "cannot load text.npy: it is not a .npy file",
		".":        "cannot load .: ",
	} {
		if _, err := tensor.Load(path); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := tensor.Load("missing.csv"); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
}

// A stopper interrupts at its third poll.
type stopper struct {
	host.None
	polls int
}

func (s *stopper) Poll() {
	if s.polls++; s.polls == 3 {
		panic("interrupted")
	}
}

func TestAFailedSaveLeavesTheOldFile(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := tensor.Of(7.0).Save("kept.csv"); err != nil {
		t.Fatal(err)
	}
	for want, err := range map[string]error{
		"shape [1 1 1]":       tensor.Zeros(1, 1, 1).Save("kept.csv"),
		"complex128":          tensor.Of(1i).Save("kept.csv"),
		"empty shape [0]":     tensor.Zeros(0).Save("kept.csv"),
		".npy, .csv or .tsv":  tensor.Zeros(1).Save("kept.xlsx"),
		"write nowhere/a.npy": tensor.Zeros(1).Save("nowhere/a.npy"),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	large := tensor.Zeros(100_000)
	func() {
		defer func() { _ = recover() }()
		defer host.Use(&stopper{})()
		t.Error("Save was not interrupted, and gave", large.Save("kept.csv"))
	}()
	files, _ := os.ReadDir(".")
	if text, _ := os.ReadFile("kept.csv"); string(text) != "7\n" || len(files) != 1 {
		t.Errorf("the file holds %.20q, among %v", text, files)
	}
}
