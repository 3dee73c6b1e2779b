package pasted

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"reflect"
	"unsafe"

	"github.com/nabla-go/nabla/interp/internal/rtype"
)

// Fill puts what Strip returned into v, the addressable value of what was left.
// It tells allocated of each piece of memory that it adds.
func Fill(v reflect.Value, text string, allocated func(unsafe.Pointer, uintptr)) {
	data, err := base64.RawStdEncoding.DecodeString(text)
	if err != nil {
		panic(err)
	}
	d := &decoder{data, allocated}
	if v.Kind() != reflect.Map {
		d.patch(v)
	}
	for len(d.data) > 0 {
		d.entry(v)
	}
}

type decoder struct {
	data      []byte
	allocated func(unsafe.Pointer, uintptr)
}

func (d *decoder) unsigned() uint64 {
	n, size := binary.Uvarint(d.data)
	d.data = d.data[size:]
	return n
}

func (d *decoder) count() int { return int(d.unsigned()) }

func (d *decoder) take(n int) []byte {
	taken := d.data[:n]
	d.data = d.data[n:]
	return taken
}

func (d *decoder) float() float64 { return math.Float64frombits(binary.LittleEndian.Uint64(d.take(8))) }

func (d *decoder) patch(v reflect.Value) {
	i := 0
	for mark := d.count(); mark != end; mark = d.count() {
		i += d.count()
		if mark == partly {
			d.patch(v.Index(i))
		} else {
			d.value(v.Index(i))
		}
	}
}

func (d *decoder) entry(table reflect.Value) {
	key := reflect.New(table.Type().Key()).Elem()
	element := reflect.New(table.Type().Elem()).Elem()
	d.value(key)
	d.value(element)
	table.SetMapIndex(key, element)
}

func (d *decoder) value(v reflect.Value) {
	switch {
	case v.CanInt():
		n, size := binary.Varint(d.data)
		d.take(size)
		v.SetInt(n)
	case v.CanUint():
		v.SetUint(d.unsigned())
	case v.CanFloat():
		v.SetFloat(d.float())
	case v.CanComplex():
		re := d.float()
		v.SetComplex(complex(re, d.float()))
	default:
		d.counted(v, d.count())
	}
}

// counted reads a value whose encoding starts with the count n.
func (d *decoder) counted(v reflect.Value, n int) {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		v.SetBool(n == 1)
	case kind == reflect.String:
		v.SetString(string(d.take(n)))
	case kind == reflect.Array:
		for i := range n {
			d.value(v.Index(i))
		}
	case kind == reflect.Struct:
		for range n {
			field := v.Field(d.count())
			d.value(rtype.At(field.Type(), field.Addr().UnsafePointer())) // it may be unexported
		}
	case n == 0: // nil
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.allocated(v.UnsafePointer(), v.Type().Elem().Size())
		d.value(v.Elem())
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), n-1, n-1))
		d.allocated(v.UnsafePointer(), uintptr(v.Len())*v.Type().Elem().Size())
		for i := range v.Len() {
			d.value(v.Index(i))
		}
	case kind == reflect.Map:
		v.Set(reflect.MakeMapWithSize(v.Type(), n-1))
		d.allocated(v.UnsafePointer(), 1)
		for range n - 1 {
			d.entry(v)
		}
	}
}
