package transform

import (
	"reflect"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A group is some rows of a batch that have one structure.
type group struct {
	in     *tree.Tree
	leaves []ir.Value // with a leading axis
	places []int      // of its rows in the batch
}

// rowsOf takes apart the argument of a batched function of an x. It reports
// whether that was all Float32, and widened only since plain Go computes in float64.
func rowsOf(op string, x reflect.Type, rows reflect.Value) (groups []group, narrow bool) {
	fault.Unless(rows.IsValid(), "%s: the rows are nil", op)
	if rows.Kind() == reflect.Slice && rows.Type().Elem() == x && x.Kind() != reflect.Float64 {
		return groupsOf(op, rows), false
	}
	r := rowReader{op: op, count: -1}
	row, whole := reflect.New(x).Elem(), reflect.New(rows.Type()).Elem()
	whole.Set(rows)
	r.read(row, whole)
	fault.Unless(r.count >= 0, "%s: the rows, a %s, hold no tensor", op, rows.Type())
	in, _ := tree.Flatten(op, "x", row)
	if ir.RequireOneDevice(op, r.leaves...); ir.DeviceOf(r.leaves) != nil {
		return []group{{in, r.leaves, nil}}, false // a deviceBatch needs no list of its rows
	}
	return []group{{in, r.leaves, ir.Axes(r.count)}}, r.widened && !r.wide
}

func groupsOf(op string, rows reflect.Value) (groups []group) {
	var members [][][]ir.Value // by group, leaf and row
	for i := range rows.Len() {
		ir.Pace(i)
		in, leaves := tree.Flatten(op, "a row", rows.Index(i))
		g := slices.IndexFunc(groups[:min(len(groups), maxPaths)], func(g group) bool { return !in.Opaque && g.in.Equal(in) })
		if g < 0 {
			g, groups, members = len(groups), append(groups, group{in: in}), append(members, make([][]ir.Value, len(leaves)))
		}
		groups[g].places = append(groups[g].places, i)
		for k, v := range leaves {
			members[g][k] = append(members[g][k], v)
		}
	}
	for g := range groups {
		for _, column := range members[g] {
			groups[g].leaves = append(groups[g].leaves, ir.Stack(column))
		}
	}
	return groups
}

// A rowReader shapes one row after the tensors of a batch, and collects a batch for each of its leaves.
type rowReader struct {
	op            string
	count         int
	leaves        []ir.Value
	widened, wide bool
	depth         int
}

// maxNesting ends the walk through pointers that go round in a circle.
const maxNesting = 1000

func (r *rowReader) read(row, rows reflect.Value) {
	r.depth++
	defer func() { r.depth-- }()
	fault.Unless(r.depth < maxNesting, "%s: the rows are nested more than %d deep", r.op, maxNesting)
	switch kind := row.Kind(); {
	case tree.IsTensor(rows.Type()) || (rows.Type() != row.Type() && holdsNumbers(rows.Type())):
		r.readTensor(row, tree.Literal(r.op, rows.Interface()))
	case kind == reflect.Struct && rows.Kind() == kind && rows.NumField() == row.NumField() && !isConstant(r.op, rows):
		for i := range row.NumField() {
			r.read(tree.Field(row, i), tree.Field(rows, i))
		}
	case rows.Type() == row.Type() && isConstant(r.op, rows):
		row.Set(rows)
	case kind == reflect.Pointer:
		row.Set(reflect.New(row.Type().Elem()))
		r.read(row.Elem(), reflect.Indirect(rows))
	case (kind == reflect.Slice || kind == reflect.Array) && rows.Type() == row.Type() && !holdsNumbers(rows.Type()):
		if kind == reflect.Slice {
			row.Set(reflect.MakeSlice(row.Type(), rows.Len(), rows.Len()))
		}
		for i := range rows.Len() {
			r.read(row.Index(i), rows.Index(i))
		}
	default:
		panic(fault.New("%s: a %s does not hold rows of type %s", r.op, rows.Type(), row.Type()).
			Advise("Give a tensor, a slice of the function's arguments, or a struct of tensors with one more leading axis each."))
	}
}

func isConstant(op string, v reflect.Value) bool {
	_, leaves := tree.Flatten(op, "rows", v)
	return len(leaves) == 0
}

// holdsNumbers reports whether t is a slice or array, at any depth, of numbers.
func holdsNumbers(t reflect.Type) bool {
	depth := 0
	for ; (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && depth < maxNesting; depth++ {
		t = t.Elem()
	}
	_, is := tree.DTypeOf(t.Kind())
	return is && depth > 0
}

func (r *rowReader) readTensor(row reflect.Value, rows ir.Value) {
	fault.Unless(rows.Rank() > 0, "%s: a scalar has no rows", r.op)
	n, shape := rows.Shape()[0], rows.Shape()[1:]
	fault.Unless(r.count < 0 || r.count == n, "%s: one tensor has %d rows, but another, of shape %v, has %d", r.op, r.count, rows.Shape(), n)
	r.count = n
	if tree.IsTensor(row.Type()) {
		row.Set(tree.Tensor(row.Type(), filled(rows.Type().WithShape(shape...), 0)))
		r.leaves, r.wide = append(r.leaves, rows), r.wide || rows.DType() != array.Float32
		return
	}
	if row.Kind() == reflect.Complex128 && len(shape) == 0 {
		r.leaves, r.wide = append(r.leaves, rows.As(array.Complex128)), true
		return
	}
	fault.Unless(!rows.IsComplex(), "%s: the rows are %s, but the function takes a %s", r.op, rows.DType(), row.Type())
	r.widened, r.wide = true, r.wide || rows.DType() != array.Float32
	if shapeFloats(row, shape) {
		in, _ := tree.Flatten(r.op, "x", row)
		got := in.Shape(everything)
		if slices.Equal(got, shape) || (array.Count(got) == 0 && array.Count(shape) == 0) {
			types := slices.Clone(in.Leaves)
			for i := 0; i < len(types) && rows.Device() != nil && rows.DType() == array.Float32; i++ {
				types[i].DType = array.Float32
			}
			r.leaves = append(r.leaves, split(rows.Reshape(n, array.Count(shape)), types)...)
			return
		}
	}
	panic(fault.New("%s: a tensor of shape %v has rows of shape %v, but the function takes a %s", r.op, rows.Shape(), shape, row.Type()))
}

// shapeFloats gives the slices in a zero v the lengths of a shape. It fails if v holds anything but float64s.
func shapeFloats(v reflect.Value, shape []int) (ok bool) {
	switch v.Kind() {
	case reflect.Float64:
		return true
	case reflect.Struct:
		for i := range v.NumField() {
			if !shapeFloats(tree.Field(v, i), []int{0}) {
				return false
			}
		}
		return !tree.IsTensor(v.Type())
	case reflect.Slice, reflect.Array:
		if len(shape) == 0 {
			return false
		}
		if v.Kind() == reflect.Slice {
			array.Reserve(shape[0], int(v.Type().Elem().Size()))
			v.Set(reflect.MakeSlice(v.Type(), shape[0], shape[0]))
		}
		for i := range v.Len() {
			if !shapeFloats(v.Index(i), shape[1:]) {
				return false
			}
		}
		return true
	}
	return false
}
