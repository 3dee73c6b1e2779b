package debugger

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/tensor"
)

// A variable is a row of a client's tree.
type variable struct {
	name, text, typeName string
	// path is an expression for it, or "".
	path string
	// parts is nil if it does not open.
	parts func() []variable
}

// A viewer looks at values, and calls none of the cells' methods.
type viewer struct {
	// opensMaps is false while a goroutine may write to one, since reading it then would end the kernel.
	opensMaps bool
}

const (
	// rangeLength is the most rows that one variable opens to.
	rangeLength = 100
	maxEntries  = 100_000
)

func unboxed(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Interface && !v.IsNil() {
		return v.Elem()
	}
	return v
}

func (w viewer) view(name, path string, v reflect.Value) variable {
	v = unboxed(v)
	return variable{name, w.text(v, briefly), typeName(v.Type()), path, w.partsOf(path, v)}
}

// extend returns the path of a part, if the whole has one.
func extend(path, step string) string {
	if path == "" {
		return ""
	}
	return path + step
}

func (w viewer) partsOf(path string, v reflect.Value) func() []variable {
	switch kind := v.Kind(); {
	case isTensor(v):
		t, traced := numbers(v)
		return rowsOf(path, t, traced)
	case kind == reflect.Pointer && !v.IsNil() && v.Elem().Kind() == reflect.Struct:
		return w.partsOf(path, v.Elem())
	case kind == reflect.Pointer && !v.IsNil():
		return func() []variable { return []variable{w.view("*", "", v.Elem())} }
	case kind == reflect.Struct && len(fields(v.Type())) > 0:
		return func() (list []variable) {
			whole := addressable(v)
			for _, i := range fields(v.Type()) {
				name := v.Type().Field(i).Name
				list = append(list, w.view(name, extend(path, "."+name), field(whole, i)))
			}
			return list
		}
	case (kind == reflect.Slice || kind == reflect.Array) && v.Len() > 0:
		return func() []variable {
			return inRanges(0, v.Len(), func(i int) variable {
				index := "[" + strconv.Itoa(i) + "]"
				return w.view(index, extend(path, index), v.Index(i))
			})
		}
	case kind == reflect.Map && v.Len() > 0:
		return func() []variable { return w.entriesOf(v) }
	}
	return nil
}

func rowsOf(path string, t tensor.Tensor, traced *ir.Value) func() []variable {
	if len(t.Shape()) == 0 || t.Size() == 0 {
		return nil
	}
	return func() []variable {
		return inRanges(0, t.Shape()[0], func(i int) variable {
			row := t.Index(i)
			rowPath := extend(path, fmt.Sprintf(".Index(%d)", i))
			text := tensorText(row, briefly) + remark(traced)
			return variable{fmt.Sprintf("[%d]", i), text, "tensor.Tensor", rowPath, rowsOf(rowPath, row, traced)}
		})
	}
}

// inRanges returns the elements from one index to another, or if they are many, ranges that open to them.
func inRanges(from, to int, element func(i int) variable) (list []variable) {
	stride := 1
	for (to-from-1)/stride >= rangeLength {
		stride *= rangeLength
	}
	for start := from; start < to; start += stride {
		if stride == 1 {
			list = append(list, element(start))
			continue
		}
		end := min(start+stride, to)
		parts := func() []variable { return inRanges(start, end, element) }
		list = append(list, variable{name: fmt.Sprintf("[%d:%d]", start, end), text: "…", parts: parts})
	}
	return list
}

type entry struct{ key, value reflect.Value }

// sortedEntries returns up to limit entries of a map.
func (w viewer) sortedEntries(m reflect.Value, limit int) (entries []entry) {
	for next := m.MapRange(); len(entries) < limit && next.Next(); {
		entries = append(entries, entry{next.Key(), next.Value()})
	}
	slices.SortFunc(entries, func(a, b entry) int {
		switch {
		case a.key.CanInt():
			return cmp.Compare(a.key.Int(), b.key.Int())
		case a.key.CanUint():
			return cmp.Compare(a.key.Uint(), b.key.Uint())
		case a.key.CanFloat():
			return cmp.Compare(a.key.Float(), b.key.Float())
		case a.key.Kind() == reflect.String:
			return cmp.Compare(a.key.String(), b.key.String())
		}
		return 0
	})
	return entries
}

func (w viewer) entriesOf(m reflect.Value) []variable {
	if !w.opensMaps {
		return []variable{{name: "(closed)", text: "a goroutine that is not paused may be writing to this map"}}
	}
	entries := w.sortedEntries(m, maxEntries)
	list := inRanges(0, len(entries), func(i int) variable {
		return w.view("["+w.text(entries[i].key, briefly)+"]", "", entries[i].value)
	})
	if more := m.Len() - len(entries); more > 0 {
		list = append(list, variable{name: "…", text: fmt.Sprint(more, " more")})
	}
	return list
}
