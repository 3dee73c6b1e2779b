// Package setting reads a parameter's text as a value of the type that its variable has.
package setting

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/constant"
	"go/token"
	"io"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nabla-go/nabla/interp/internal/rtype"
	"github.com/nabla-go/nabla/tensor"
)

// Assign sets a variable from text, which may be in JSON's quotes. After an error the variable is as it was.
func Assign(variable reflect.Value, text string) error {
	if strings.HasPrefix(text, `"`) && json.Unmarshal([]byte(text), &text) != nil {
		return errors.New("its quotes are not as JSON writes them")
	}
	fresh := reflect.New(variable.Type()).Elem()
	fresh.Set(variable)
	if err := assign(fresh, text); err != nil {
		return err
	}
	variable.Set(fresh)
	return nil
}

// assign takes text, or what decode returns.
func assign(v reflect.Value, given any) error {
	isTensor := v.Type() == reflect.TypeFor[tensor.Tensor]()
	switch kind := v.Kind(); {
	case given == nil:
		return errors.New("null is no value")
	case !isTensor && kind != reflect.Slice && kind != reflect.Array && kind != reflect.Map && kind != reflect.Struct:
		return assignText(v, given)
	}
	if text, ok := given.(string); ok {
		var err error
		if given, err = decode(text); err != nil {
			return err
		}
	}
	if isTensor {
		return assignTensor(v, given)
	}
	if v.Kind() == reflect.Slice || v.Kind() == reflect.Array {
		return assignList(v, given)
	}
	object, ok := given.(map[string]any)
	if !ok {
		return errors.New(`it takes a JSON object, such as {"Rate": 0.5}`)
	}
	if v.Kind() == reflect.Map {
		return assignMap(v, object)
	}
	return assignFields(v, object)
}

func decode(text string) (value any, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil || !errors.Is(decoder.Decode(new(any)), io.EOF) {
		return nil, fmt.Errorf(`%.60q is not JSON, such as [1, 2] or {"Rate": 0.5}`, text)
	}
	return value, nil
}

func assignText(v reflect.Value, given any) error {
	switch given.(type) {
	case []any, map[string]any:
		return fmt.Errorf("a list or an object is no %v", v.Type())
	}
	text := fmt.Sprint(given)
	unfit := fmt.Errorf("%.60q does not fit %v", text, v.Type())
	switch {
	case v.Type() == reflect.TypeFor[time.Duration]():
		duration, err := time.ParseDuration(text)
		if err != nil {
			return fmt.Errorf("%w, which has a unit, as in 1.5s", unfit)
		}
		v.SetInt(int64(duration))
	case v.Kind() == reflect.String:
		v.SetString(text)
	case v.Kind() == reflect.Bool:
		truth, err := strconv.ParseBool(text)
		if err != nil {
			return unfit
		}
		v.SetBool(truth)
	case v.CanInt() || v.CanUint():
		if !assignWhole(v, text) {
			return unfit
		}
	case v.CanFloat():
		x, err := strconv.ParseFloat(text, v.Type().Bits())
		if err != nil {
			return unfit
		}
		v.SetFloat(x)
	case v.CanComplex():
		z, err := strconv.ParseComplex(text, v.Type().Bits())
		if err != nil {
			return unfit
		}
		v.SetComplex(z)
	default:
		return fmt.Errorf("no text stands for a value of type %v", v.Type())
	}
	return nil
}

// assignWhole takes 1e6 and 21.0 too, and reads 010 as ten.
func assignWhole(v reflect.Value, text string) (fits bool) {
	if x, err := strconv.ParseFloat(text, 64); err != nil || !(math.Abs(x) <= math.MaxUint64) {
		return false
	}
	whole := constant.ToInt(constant.MakeFromLiteral(text, token.FLOAT, 0))
	if v.CanInt() {
		n, exact := constant.Int64Val(whole)
		v.SetInt(n)
		return exact && !v.OverflowInt(n)
	}
	n, exact := constant.Uint64Val(whole)
	v.SetUint(n)
	return exact && !v.OverflowUint(n)
}

func assignList(v reflect.Value, given any) error {
	list, ok := given.([]any)
	switch {
	case !ok:
		return errors.New("it takes a JSON list, such as [1, 2]")
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), len(list), len(list)))
	case v.Len() != len(list):
		return fmt.Errorf("%v takes %d elements, and not %d", v.Type(), v.Len(), len(list))
	}
	for i, element := range list {
		if err := assign(v.Index(i), element); err != nil {
			return err
		}
	}
	return nil
}

func assignMap(v reflect.Value, object map[string]any) error {
	v.Set(reflect.MakeMap(v.Type()))
	for _, name := range slices.Sorted(maps.Keys(object)) {
		key := reflect.New(v.Type().Key()).Elem()
		element := reflect.New(v.Type().Elem()).Elem()
		if err := errors.Join(assign(key, name), assign(element, object[name])); err != nil {
			return err
		}
		v.SetMapIndex(key, element)
	}
	return nil
}

// assignFields leaves the fields that are not named as they are.
func assignFields(v reflect.Value, object map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(object)) {
		field, ok := v.Type().FieldByName(name)
		if !ok || len(field.Index) > 1 {
			return fmt.Errorf("%v has no field %s", v.Type(), name)
		}
		place := rtype.At(field.Type, v.Field(field.Index[0]).Addr().UnsafePointer())
		if err := assign(place, object[name]); err != nil {
			return err
		}
	}
	return nil
}

var elementTypes = map[tensor.DType]any{
	tensor.Float64: float64(0), tensor.Float32: float32(0),
	tensor.Complex128: complex128(0), tensor.Complex64: complex64(0),
	tensor.Int64: int64(0), tensor.Int32: int32(0), tensor.Uint32: uint32(0), tensor.Bool: false,
}

// assignTensor keeps the dtype and the device, and takes the shape of the lists.
func assignTensor(v reflect.Value, given any) (err error) {
	defer func() {
		if refusal := recover(); refusal != nil { // of lists that differ in length
			err = fmt.Errorf("%v", refusal)
		}
	}()
	old := v.Interface().(tensor.Tensor)
	nested := reflect.TypeOf(elementTypes[old.DType()])
	for list, ok := given.([]any); ok; list, ok = list[0].([]any) {
		nested = reflect.SliceOf(nested)
		if len(list) == 0 {
			break
		}
	}
	numbers := reflect.New(nested).Elem()
	if err := assign(numbers, given); err != nil {
		return err
	}
	v.Set(reflect.ValueOf(tensor.Of(numbers.Interface()).To(old.Device())))
	return nil
}
