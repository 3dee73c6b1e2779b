package npyfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/internal/array"
)

func read(file []byte) (*array.Array, error) {
	return Read(bytes.NewReader(file), int64(len(file)))
}

func numpy(t *testing.T, step, folder string) {
	t.Helper()
	if out, err := exec.CommandContext(t.Context(), "python3", "testdata/numpy_side.py", step, folder).CombinedOutput(); err != nil {
		t.Fatalf("this needs a python3 with NumPy on PATH: %v\n%s", err, out)
	}
}

func TestAgainstNumPy(t *testing.T) {
	folder := t.TempDir()
	numpy(t, "save", folder)
	paths, _ := filepath.Glob(filepath.Join(folder, "*.npy"))
	for _, path := range paths {
		file, _ := os.ReadFile(path)
		a, err := read(file)
		if err != nil {
			t.Fatalf("%s: %v", filepath.Base(path), err)
		}
		// A mistake that reading and writing share would survive the round trip.
		if strings.Contains(path, "counting") && fmt.Sprint(a.Shape, a.Data) != "[2 3] [0 1 2 3 4 5]" {
			t.Errorf("%s holds %v", filepath.Base(path), a)
		}
		var again bytes.Buffer
		if err := Write(&again, a); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path+".again", again.Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	numpy(t, "compare", folder)
}

func fileWith(descr, shape string, data ...byte) []byte {
	return fileOf(fmt.Sprintf("{'descr': %s, 'fortran_order': False, 'shape': %s, }\n", descr, shape), data...)
}

func fileOf(header string, data ...byte) []byte {
	file := binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header)))
	return append(append(file, header...), data...)
}

func TestHeadersOfOtherWriters(t *testing.T) {
	for _, header := range []string{
		"{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3)}\n",
		"{'descr': '|u1', 'fortran_order': True, 'shape': (2,3,)}   \n",
		"{'descr': '|u1', 'fortran_order': True, 'shape': (2L, 3L), }\n",
		"{'shape':(2,3),'fortran_order':True,'descr':'<u1'}\n",
		`{"descr": "|u1", "fortran_order": True, "shape": (2, 3)}`,
	} {
		a, err := read(fileOf(header, 0, 1, 2, 3, 4, 5))
		if err != nil {
			t.Errorf("%s: %v", header, err)
		} else if got := fmt.Sprint(a.Shape, a.Data); got != "[2 3] [0 2 4 1 3 5]" {
			t.Errorf("%s: got %s", header, got)
		}
	}
}

func TestBadFilesAreRefusedWithTheCause(t *testing.T) {
	for _, c := range []struct {
		file []byte
		want string
	}{
		{nil, "not a .npy file"},
		{[]byte("1,2\n3,4\n"), "not a .npy file"},
		{[]byte("\x93NUMPY\x02\x00\xff\xff\xff\xff"), "damaged"},
		{[]byte("\x93NUMPY\x09\x00\xff\xff\xff\xff"), "version 9"},
		{fileWith("'<f8'", "(2,)")[:30], "damaged"},
		{fileWith("'<f8'", "(-1,)"), "damaged"},
		{fileWith("'<f8'", "(99999999999999999999,)"), "damaged"},
		{fileWith("'<f8'", "(2,)", make([]byte, 15)...), "cut short"},
		{fileWith("'<f8'", "(1000000, 1000000)"), "[1000000 1000000]: out of memory"},
		{fileWith("'<f8'", "(4294967296, 4294967296)"), "out of memory"},
		{fileWith("'|O'", "(1,)"), "dtype |O"},
		{fileWith("'<U3'", "(1,)"), "dtype <U3"},
		{fileWith("[('a', '<f8')]", "(1,)"), "dtype [('a', '<f8')]"},
		{fileWith("'<u8'", "()", 0, 0, 0, 0, 0, 0, 0, 0x80), "9223372036854775808, which is too large"},
	} {
		for _, size := range []int{len(c.file), -1} {
			if _, err := Read(bytes.NewReader(c.file), int64(size)); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%q: got %v, want %s", c.file, err, c.want)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(fileWith("'>i2'", "(1, 2)", 0, 1, 0, 2))
	f.Fuzz(func(t *testing.T, file []byte) {
		if a, err := read(file); err == nil && a.Size() > len(file) {
			t.Errorf("%d bytes gave the shape %v", len(file), a.Shape)
		}
	})
}
