package tensor_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/tensor"
)

type savedLayer struct {
	W    tensor.Tensor
	bias []float64
}

type savedModel struct {
	Name   string `npz:"-"`
	Layers []*savedLayer
	Rate   float64
	Steps  int
	Extra  map[string]tensor.Tensor
	Next   *savedModel
}

func described(t tensor.Tensor) string { return fmt.Sprint(t.DType(), t.Shape(), t) }

func TestArchivesAgainstNumPy(t *testing.T) {
	folder := t.TempDir()
	saved := savedModel{
		Layers: []*savedLayer{{tensor.Of([][]float32{{1, 2}, {3, float32(math.NaN())}}), []float64{0.5, -1}}},
		Rate:   0.1,
		Steps:  7,
		Extra:  map[string]tensor.Tensor{"größe": tensor.Of([]bool{true})},
	}
	if err := tensor.SaveAll(filepath.Join(folder, "go.npz"), saved); err != nil {
		t.Fatal(err)
	}
	back := savedModel{Name: "kept"}
	if err := tensor.LoadAll(filepath.Join(folder, "go.npz"), &back); err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(back.Name, described(back.Layers[0].W), back.Layers[0].bias, back.Rate, back.Steps, back.Extra, back.Next)
	if want := "kept float32 [2 2] [[1 2] [3 NaN]] [0.5 -1] 0.1 7 map[größe:[true]] <nil>\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
	all := map[string]tensor.Tensor{}
	if err := tensor.LoadAll(filepath.Join(folder, "go.npz"), all); err != nil || all["Layers.0.bias"].Size() != 2 {
		t.Error(all, err)
	}

	if out, err := exec.CommandContext(t.Context(), "python3", "testdata/archives.py", folder).CombinedOutput(); err != nil {
		t.Fatalf("this needs a python3 with NumPy on PATH: %v\n%s", err, out)
	}
	for _, name := range []string{"plain.npz", "packed.npz"} {
		var theirs struct {
			W     [2][]float64
			Steps int
		}
		err := tensor.LoadAll(filepath.Join(folder, name), &theirs)
		if got := fmt.Sprint(theirs, err); got != "{[[0 1 2] [3 4 5]] 7} <nil>" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

// zipOf returns an archive whose members have these headers, and no data.
func zipOf(headers ...string) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for i, header := range headers {
		member, _ := archive.Create(fmt.Sprint(i, ".npy"))
		fmt.Fprintf(member, "\x93NUMPY\x01\x00%c\x00%s", len(header), header)
	}
	_ = archive.Close()
	return file.Bytes()
}

func TestBadArchivesAreRefusedWithTheCause(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := tensor.SaveAll("a.npz", map[string]any{"x": 2.5, "y": []float64{1, 12345}}); err != nil {
		t.Fatal(err)
	}
	good, _ := os.ReadFile("a.npz")
	const huge = "{'descr': '|i1', 'fortran_order': False, 'shape': (100000000,), }"
	for name, content := range map[string][]byte{
		"cut.npz":     good[:len(good)/2],
		"flipped.npz": bytes.Replace(good, []byte("\x1c\xc8\x40"), []byte("\x1d\xc8\x40"), 1),
		"huge.npz":    zipOf(strings.Fields(strings.Repeat(strings.ReplaceAll(huge, " ", "")+" ", 5000))...),
		"short.npz":   zipOf("{'descr': '<f8', 'fortran_order': False, 'shape': (3,), }"),
		"object.npz":  zipOf("{'descr': '|O', 'fortran_order': False, 'shape': (3,), }"),
	} {
		if err := os.WriteFile(name, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	all := map[string]tensor.Tensor{}
	untouched := struct {
		Y []float64
		X int
	}{}
	loop := &savedModel{}
	loop.Next = loop
	_, errLoad := tensor.Load("a.npz")
	for want, err := range map[string]error{
		"cannot load cut.npz: it is not a .npz":   tensor.LoadAll("cut.npz", &all),
		`array "y": it is damaged`:                tensor.LoadAll("flipped.npz", &all),
		"out of memory: this needs 2.0 TB":        tensor.LoadAll("huge.npz", &all),
		`array "0": it is cut short`:              tensor.LoadAll("short.npz", &all),
		"dtype |O":                                tensor.LoadAll("object.npz", &all),
		`no array "Z": its arrays are ["x" "y"]`:  tensor.LoadAll("a.npz", &struct{ Z tensor.Tensor }{}),
		"does not fit in a int: it holds 2.5":     tensor.LoadAll("a.npz", &untouched),
		"a float64[2] does not fit in a float64":  tensor.LoadAll("a.npz", &struct{ Y float64 }{}),
		"the lengths 2 and 3 differ":              tensor.LoadAll("a.npz", &struct{ Y [3]float64 }{}),
		"give it a pointer":                       tensor.LoadAll("a.npz", savedModel{}),
		"use LoadAll":                             errLoad,
		"must end in .npz":                        tensor.SaveAll("a.csv", all),
		"Name is a string":                        tensor.SaveAll("a.npz", struct{ Name string }{}),
		"holds itself":                            tensor.SaveAll("a.npz", loop),
		"needs no archive":                        tensor.SaveAll("a.npz", tensor.Ones(2)),
		"rows: the row at [1] has length 1":       tensor.SaveAll("a.npz", map[string][][]int{"rows": {{1, 2}, {3}}}),
		`two of its arrays would be named "a.b"`:  tensor.SaveAll("a.npz", map[string]any{"a.b": 1, "a": map[string]int{"b": 2}}),
		"a .npy file has no names for its column": tensor.Ones(2).Save("a.npy", "x"),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if now, _ := os.ReadFile("a.npz"); !bytes.Equal(now, good) || len(all) > 0 || untouched.Y != nil {
		t.Errorf("a failure changed the file, or left %v and %v", all, untouched)
	}
}
