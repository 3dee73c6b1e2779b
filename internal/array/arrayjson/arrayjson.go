// Package arrayjson writes an array as a JSON object of its dtype, shape and data, and reads it back exactly.
package arrayjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/base/memory"
)

// pollEvery is how many elements go between polls for an interrupt.
const pollEvery = 1 << 14

// Encode returns a as JSON.
func Encode(a *array.Array) []byte {
	const usualLength = 20 // of a float64 with all its digits
	array.Reserve(a.Size(), usualLength)
	shape, _ := json.Marshal(append([]int{}, a.Shape...))
	text := fmt.Appendf(nil, `{"dtype":"%s","shape":%s,"data":[`, a.DType, shape)
	data := reflect.ValueOf(a.Data)
	for i := range data.Len() {
		if i%pollEvery == 0 {
			host.Poll()
		}
		if i > 0 {
			text = append(text, ',')
		}
		text = appendElement(text, a.DType, data.Index(i))
	}
	return append(text, "]}"...)
}

func appendElement(text []byte, dtype array.DType, x reflect.Value) []byte {
	switch {
	case dtype == array.Bool:
		return strconv.AppendBool(text, x.Uint() != 0)
	case x.CanInt():
		return strconv.AppendInt(text, x.Int(), 10)
	case x.CanUint():
		return strconv.AppendUint(text, x.Uint(), 10)
	case x.CanFloat():
		return appendFloat(text, x.Float(), x.Type().Bits())
	}
	bits := x.Type().Bits() / 2
	text = appendFloat(append(text, '['), real(x.Complex()), bits)
	text = appendFloat(append(text, ','), imag(x.Complex()), bits)
	return append(text, ']')
}

// appendFloat quotes what JSON has no number for.
func appendFloat(text []byte, x float64, bits int) []byte {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return fmt.Appendf(text, `"%v"`, x)
	}
	return strconv.AppendFloat(text, x, 'g', -1, bits)
}

// Decode reads what Encode writes. Its errors give the cause alone.
func Decode(text []byte) (*array.Array, error) {
	var object struct {
		DType string
		Shape []int
		Data  json.RawMessage
	}
	if json.Unmarshal(text, &object) != nil || object.Shape == nil || !bytes.HasPrefix(object.Data, []byte("[")) {
		return nil, errors.New(`it is not an object such as {"dtype":"float64","shape":[2],"data":[1,2]}`)
	}
	t := array.Type{Shape: object.Shape}
	for t.DType < array.NumDTypes && t.DType.String() != object.DType {
		t.DType++
	}
	switch {
	case t.DType == array.NumDTypes:
		return nil, fmt.Errorf("there is no dtype %.40q", object.DType)
	case slices.ContainsFunc(t.Shape, func(n int) bool { return n < 0 }):
		return nil, fmt.Errorf("the shape %v has a negative length", t.Shape)
	case t.Size() > len(object.Data):
		return nil, wrongCount(t, "fewer")
	}
	if err := memory.Reserve(t.Size(), t.DType.Bytes()); err != nil {
		return nil, err
	}
	a := array.New(t)
	return a, decodeData(a, object.Data)
}

func wrongCount(t array.Type, how string) error {
	return fmt.Errorf("the shape %v takes %d elements, and the data has %s", t.Shape, t.Size(), how)
}

// decodeData fills a from a list that is valid JSON, an element at a time.
func decodeData(a *array.Array, list []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(list))
	_, _ = decoder.Token() // the opening bracket
	data := reflect.ValueOf(a.Data)
	var element json.RawMessage
	for i := range data.Len() {
		if i%pollEvery == 0 {
			host.Poll()
		}
		if !decoder.More() {
			return wrongCount(a.Type, "fewer")
		}
		if decoder.Decode(&element) != nil || !setElement(data.Index(i), a.DType, element) {
			return fmt.Errorf("element %d is %.40s, which is no %s", i, element, a.DType)
		}
	}
	if decoder.More() {
		return wrongCount(a.Type, "more")
	}
	return nil
}

func setElement(x reflect.Value, dtype array.DType, text []byte) (ok bool) {
	switch {
	case dtype == array.Bool:
		if string(text) == "true" {
			x.SetUint(1)
		}
		return string(text) == "true" || string(text) == "false"
	case x.CanInt():
		n, err := strconv.ParseInt(string(text), 10, x.Type().Bits())
		x.SetInt(n)
		return err == nil
	case x.CanUint():
		n, err := strconv.ParseUint(string(text), 10, x.Type().Bits())
		x.SetUint(n)
		return err == nil
	case x.CanFloat():
		f, err := parseFloat(text, x.Type().Bits())
		x.SetFloat(f)
		return err == nil
	}
	var parts []json.RawMessage
	if json.Unmarshal(text, &parts) != nil || len(parts) != 2 {
		return false
	}
	re, errRe := parseFloat(parts[0], x.Type().Bits()/2)
	im, errIm := parseFloat(parts[1], x.Type().Bits()/2)
	x.SetComplex(complex(re, im))
	return errRe == nil && errIm == nil
}

func parseFloat(text []byte, bits int) (float64, error) {
	return strconv.ParseFloat(string(bytes.Trim(text, `"`)), bits)
}
