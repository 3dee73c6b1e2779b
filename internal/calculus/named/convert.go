package named

import (
	"fmt"
	"math"
	"reflect"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/memory"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// convert returns an array as a tensor, a number, or nested slices or arrays of numbers.
func convert(a *array.Array, t, tensorType reflect.Type) (reflect.Value, error) {
	if t.Kind() == reflect.Interface {
		t = tensorType
	}
	if tree.IsTensor(t) {
		return tree.Tensor(t, ir.FromArray(a)), nil
	}
	element, rank := elementOf(t)
	dtype, _ := tree.DTypeOf(element.Kind())
	if rank != a.Rank() || a.DType.Kind() == array.Complex && dtype.Kind() != array.Complex {
		return reflect.Value{}, fmt.Errorf("a %s does not fit in a %s", a.Type, t)
	}
	if err := reserveLists(a.Shape, element); err != nil {
		return reflect.Value{}, err
	}
	if dtype.Inexact() {
		a = array.Convert(a, dtype)
	}
	v := reflect.New(t).Elem()
	reader := numberReader{data: reflect.ValueOf(a.Data)}
	if err := reader.read(v, a.Shape); err != nil {
		return reflect.Value{}, fmt.Errorf("a %s does not fit in a %s: %w", a.Type, t, err)
	}
	return v, nil
}

// reserveLists also counts the slices, of which a shape such as [1e12 0] has many for no numbers.
func reserveLists(shape []int, element reflect.Type) error {
	sliceSize := int(reflect.TypeFor[[]byte]().Size())
	for rank := 1; rank < len(shape); rank++ {
		if err := memory.Reserve(array.Count(shape[:rank]), sliceSize); err != nil {
			return err
		}
	}
	return memory.Reserve(array.Count(shape), int(element.Size()))
}

type numberReader struct {
	data reflect.Value
	next int
}

func (r *numberReader) read(v reflect.Value, shape []int) error {
	if len(shape) == 0 {
		ir.Pace(r.next)
		r.next++
		return setNumber(v, r.data.Index(r.next-1))
	}
	if v.Kind() == reflect.Slice {
		v.Set(reflect.MakeSlice(v.Type(), shape[0], shape[0]))
	}
	if v.Len() != shape[0] {
		return fmt.Errorf("the lengths %d and %d differ", shape[0], v.Len())
	}
	for i := range v.Len() {
		if err := r.read(v.Index(i), shape[1:]); err != nil {
			return err
		}
	}
	return nil
}

// setNumber sets an integer or a truth value only to a number that it holds exactly.
func setNumber(v, x reflect.Value) error {
	if v.CanFloat() || v.CanComplex() {
		v.Set(x.Convert(v.Type()))
		return nil
	}
	isWhole := !x.CanFloat() || x.Float() == math.Trunc(x.Float()) && math.Abs(x.Float()) < 0x1p63
	n := x.Convert(reflect.TypeFor[int64]()).Int()
	switch {
	case isWhole && v.CanInt() && !v.OverflowInt(n):
		v.SetInt(n)
	case isWhole && v.CanUint() && n >= 0 && !v.OverflowUint(uint64(n)):
		v.SetUint(uint64(n))
	case isWhole && v.Kind() == reflect.Bool && (n == 0 || n == 1):
		v.SetBool(n == 1)
	default:
		return fmt.Errorf("it holds %v", x)
	}
	return nil
}
