package tablefile

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"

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

// CheckHeader returns an error unless the names would read back as the header of a table of this type.
func CheckHeader(t array.Type, names []string) error {
	if len(names) != widthOf(t) {
		return fmt.Errorf("the shape %v has %d columns, but there are %d names", t.Shape, widthOf(t), len(names))
	}
	taken := map[string]bool{}
	trimmed := make([]string, len(names))
	for i, name := range names {
		trimmed[i] = strings.TrimSpace(name)
		switch {
		case trimmed[i] == "":
			return fmt.Errorf("the name of column %d is empty", i+1)
		case taken[trimmed[i]]:
			return fmt.Errorf("two columns are named %q", name)
		case isNumber(trimmed[i]):
			return fmt.Errorf("the name %q would read back as a number: put a word before it", name)
		}
		taken[trimmed[i]] = true
	}
	if !(row{cells: trimmed}).isHeading() {
		return fmt.Errorf("the names %q would read back as a row of data: start one with a word", names)
	}
	return nil
}

func widthOf(t array.Type) int {
	if t.Rank() == 2 {
		return t.Shape[1]
	}
	return 1
}

// Write writes an array that a table Holds, with a vector as one column, under a header if there
// are names. Each number has the fewest digits that tell it from others of its dtype.
func Write(w io.Writer, a *array.Array, separator byte, names ...string) error {
	out := bufio.NewWriter(w)
	if len(names) > 0 {
		header := csv.NewWriter(out)
		header.Comma = rune(separator)
		if err := header.WriteAll([][]string{names}); err != nil {
			return err
		}
	}
	columns := widthOf(a.Type)
	data := reflect.ValueOf(a.Data)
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
