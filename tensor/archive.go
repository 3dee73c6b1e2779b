package tensor

import (
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/array/npyfile"
	"github.com/nabla-go/nabla/internal/calculus/named"
)

// SaveAll writes a struct or map of tensors as a NumPy .npz archive, with an array for each field
// or key. Numbers and slices of numbers are arrays too. What is nested gets a name such as
// "Layers.0.W". If it fails or is interrupted, a file that was at the path stays as it was.
func SaveAll(path string, v any) error {
	if extension(path) != ".npz" {
		return fmt.Errorf("cannot write %s: its name must end in .npz", path)
	}
	values, err := named.Collect(reflect.ValueOf(v))
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	arrays := make(map[string]*array.Array, len(values))
	for name, value := range values {
		arrays[name] = stored("SaveAll", value)
	}
	return writeFile(path, func(w io.Writer) error { return npyfile.WriteArchive(w, arrays) })
}

// LoadAll reads a .npz archive, from SaveAll or from NumPy, into a map or through a pointer to a
// struct or map. Each field takes the array of its name, in any letter case, and it is an error if
// there is none. A map takes every array. After an error, into is as it was.
func LoadAll(path string, into any) error {
	return explainLoad(path, loadAll(path, into))
}

func loadAll(path string, into any) error {
	target := reflect.ValueOf(into)
	if kind := target.Kind(); kind != reflect.Pointer && kind != reflect.Map || target.IsNil() {
		return fmt.Errorf("LoadAll cannot fill a %T: give it a pointer, such as &model", into)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	start := make([]byte, 8)
	if _, err := file.ReadAt(start, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if npyfile.Begins(start) {
		return errors.New("it is a .npy file, with one array: use Load")
	}
	archive, err := npyfile.OpenArchive(file, info.Size())
	if err != nil {
		return err
	}
	return named.Fill(target, archive, reflect.TypeFor[Tensor]())
}
