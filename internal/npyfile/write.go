package npyfile

import (
	"encoding/binary"
	"fmt"
	"io"
	"reflect"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/nabla-go/nabla/internal/array"
)

var descriptions = [array.NumDTypes]string{
	array.Float64: "<f8", array.Float32: "<f4", array.Complex128: "<c16", array.Complex64: "<c8",
	array.Int64: "<i8", array.Int32: "<i4", array.Uint32: "<u4", array.Bool: "|b1",
}

// Write writes a in C order. It does not go through npy.Write, which takes a
// shape only from nested Go slices, and drops every axis of length 0.
func Write(w io.Writer, a *array.Array) error {
	if _, err := w.Write(header(a.Type)); err != nil {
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

func header(t array.Type) []byte {
	const alignment = 64 // NumPy's, for mapping a file into memory
	var shape strings.Builder
	for _, length := range t.Shape {
		fmt.Fprintf(&shape, "%d,", length)
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descriptions[t.DType], &shape)
	start := append(npy.Magic[:], 1, 0)
	text += strings.Repeat(" ", alignment-1-(len(start)+2+len(text))%alignment) + "\n"
	return append(binary.LittleEndian.AppendUint16(start, uint16(len(text))), text...)
}
