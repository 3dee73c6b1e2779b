package npyfile

import (
	"encoding/binary"
	"io"
	"reflect"

	"github.com/nabla-go/nabla/internal/array"
)

var descriptions = [array.NumDTypes]string{
	array.Float64: "<f8", array.Float32: "<f4", array.Complex128: "<c16", array.Complex64: "<c8",
	array.Int64: "<i8", array.Int32: "<i4", array.Uint32: "<u4", array.Bool: "|b1",
}

// Write writes a in C order. It does not go through npy.Write, which takes a
// shape only from nested Go slices, and drops every axis of length 0.
func Write(w io.Writer, a *array.Array) error {
	if _, err := w.Write(header{dtype: descriptions[a.DType], shape: a.Shape}.bytes()); err != nil {
		return err
	}
	data := reflect.ValueOf(a.Data)
	for from := 0; from < data.Len(); from += chunk {
		if err := binary.Write(w, binary.LittleEndian, data.Slice(from, min(from+chunk, data.Len())).Interface()); err != nil {
			return err
		}
	}
	return nil
}
