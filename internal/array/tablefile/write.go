package tablefile

import (
	"bufio"
	"fmt"
	"io"
	"reflect"
	"strconv"

	"github.com/nabla-go/nabla/internal/array"
)

// Holds returns an error if a table cannot hold an array of this type.
func Holds(t array.Type) error {
	switch {
	case t.Rank() > 2:
		return fmt.Errorf("a table cannot hold the shape %v: use a .npy file, or reshape the tensor to two axes", t.Shape)
	case t.DType.Kind() == array.Complex:
		return fmt.Errorf("a table cannot hold %v: use a .npy file", t.DType)
	case t.Size() == 0:
		return fmt.Errorf("a table cannot hold the empty shape %v: use a .npy file", t.Shape)
	}
	return nil
}

// Write writes an array that a table Holds, with no header and a vector as one
// column. Each number has the fewest digits that tell it from others of its dtype.
func Write(w io.Writer, a *array.Array, separator byte) error {
	columns := 1
	if a.Rank() == 2 {
		columns = a.Shape[1]
	}
	out, data := bufio.NewWriter(w), reflect.ValueOf(a.Data)
	for i := range data.Len() {
		cell := out.AvailableBuffer()
		switch x := data.Index(i); {
		case x.CanFloat():
			cell = strconv.AppendFloat(cell, x.Float(), 'g', -1, x.Type().Bits())
		case x.CanInt():
			cell = strconv.AppendInt(cell, x.Int(), 10)
		default:
			cell = strconv.AppendUint(cell, x.Uint(), 10)
		}
		end := separator
		if (i+1)%columns == 0 {
			end = '\n'
		}
		if _, err := out.Write(append(cell, end)); err != nil {
			return err
		}
	}
	return out.Flush()
}
