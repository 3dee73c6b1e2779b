package answer

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/tensor"
)

// maxDepth stops the descent into a list that holds itself.
const maxDepth = 1000

// A piece is an array of numbers in a value, or a constant such as a string.
type piece struct {
	path    string
	shape   []int
	numbers []complex128
	epsilon float64

	isConstant, isZero bool
	constant           string
}

// piecesOf takes a value apart. Slices, tensors and matrices of one shape give equal pieces.
func piecesOf(v any) ([]piece, *Miss) {
	w := walker{seen: map[any]bool{}}
	w.walk(reflect.ValueOf(v), "", 0)
	return w.pieces, w.miss
}

type walker struct {
	pieces []piece
	seen   map[any]bool
	miss   *Miss
}

func (w *walker) walk(v reflect.Value, path string, depth int) {
	host.Poll()
	switch {
	case w.miss != nil:
	case !v.IsValid():
		w.pieces = append(w.pieces, piece{path: path, isConstant: true, isZero: true, constant: "nil"})
	case depth > maxDepth:
		w.miss = &Miss{form: fmt.Sprintf("is nested more than %d deep", maxDepth)}
	case v.Kind() == reflect.Interface:
		w.walk(v.Elem(), path, depth)
	case w.addNumbers(v, path):
	case v.Kind() == reflect.Pointer:
		// A pointer that leads back up is left out, but one that two parts share is not.
		if key := v.Interface(); !w.seen[key] {
			w.seen[key] = true
			w.walk(v.Elem(), path, depth+1)
			delete(w.seen, key)
		}
	case v.Kind() == reflect.Struct:
		w.walkFields(v, path, depth+1)
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		for i := range v.Len() {
			w.walk(v.Index(i), fmt.Sprintf("%s[%d]", path, i), depth+1)
		}
	case v.Kind() == reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		for _, key := range keys {
			w.walk(v.MapIndex(key), fmt.Sprintf("%s[%v]", path, key), depth+1)
		}
	case v.Kind() == reflect.Func || v.Kind() == reflect.Chan:
		if path == "" {
			w.miss = &Miss{form: "is a " + v.Type().String() + ", which cannot be compared"}
		}
	default:
		w.addConstant(v, path)
	}
}

func (w *walker) addConstant(v reflect.Value, path string) {
	w.pieces = append(w.pieces, piece{path: path, isConstant: true, isZero: v.IsZero(), constant: fmt.Sprintf("%#v", v)})
}

func (w *walker) walkFields(v reflect.Value, path string, depth int) {
	record := reflect.New(v.Type()).Elem()
	record.Set(v)
	for i := range record.NumField() {
		field := tree.Field(record, i)
		name := path + "." + v.Type().Field(i).Name
		if field.CanInt() || field.CanUint() || field.Kind() == reflect.Bool {
			w.addConstant(field, name)
		} else {
			w.walk(field, name, depth)
		}
	}
}

// addNumbers reports whether v is what tensor.Of takes. Rows of several lengths are not.
func (w *walker) addNumbers(v reflect.Value, path string) bool {
	var t tensor.Tensor
	if err := fault.Catch(func() { t = tensor.Of(v.Interface()) }); fault.IsShortage(err) {
		panic(err)
	} else if err != nil {
		return false
	}
	p := piece{path: path, shape: t.Shape(), numbers: ir.Handle(t).Value().Peek().Complex128s(), epsilon: 0x1p-52}
	if t.DType() == tensor.Float32 || t.DType() == tensor.Complex64 {
		p.epsilon = 0x1p-23
	}
	w.pieces = append(w.pieces, p)
	return true
}

// raggedness describes pieces that would be the rows of an array, but for their lengths.
func raggedness(rows []piece) string {
	for _, row := range rows {
		if row.isConstant || len(row.path) == 0 || row.path[0] != '[' {
			return ""
		}
		if !slices.Equal(row.shape, rows[0].shape) {
			return fmt.Sprintf("has rows that differ: %s has shape %v, but %s has %v", rows[0].path, rows[0].shape, row.path, row.shape)
		}
	}
	return ""
}
