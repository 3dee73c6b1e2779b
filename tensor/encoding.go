package tensor

import (
	"bytes"
	"fmt"

	"github.com/nabla-go/nabla/internal/array/arrayjson"
	"github.com/nabla-go/nabla/internal/array/npyfile"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// MarshalJSON writes t as {"dtype":"float64","shape":[2],"data":[1.5,"NaN"]}, in row-major order
// and with every digit. NaN, +Inf and -Inf are strings, and a complex element is [re, im].
func (t Tensor) MarshalJSON() ([]byte, error) {
	return arrayjson.Encode(stored("MarshalJSON", t.ir())), nil
}

// UnmarshalJSON reads what MarshalJSON writes.
func (t *Tensor) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	a, err := arrayjson.Decode(text)
	if err != nil {
		return fmt.Errorf("cannot decode a tensor: %w", err)
	}
	*t = wrap(ir.FromArray(a))
	return nil
}

// MarshalBinary returns t as the bytes of a .npy file. It is what encoding/gob sends.
func (t Tensor) MarshalBinary() ([]byte, error) {
	var file bytes.Buffer
	err := npyfile.Write(&file, stored("MarshalBinary", t.ir()))
	return file.Bytes(), err
}

// UnmarshalBinary reads the bytes of a .npy file.
func (t *Tensor) UnmarshalBinary(file []byte) error {
	a, err := npyfile.Read(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return fmt.Errorf("cannot decode a tensor: %w", err)
	}
	*t = wrap(ir.FromArray(a))
	return nil
}
