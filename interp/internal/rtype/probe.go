package rtype

import (
	"fmt"
	"reflect"
	"runtime"
	"unsafe"
)

// These have one kind each, and one method, whose count follows the kind's part of the descriptor.
type (
	probedNumber float64
	probedSlice  []int
	probedArray  [2]int
	probedMap    map[int]int
	probedChan   chan int
	probedFunc   func()
	probedStruct struct{ A, B int }
)

func (probedNumber) Error() string { return "" }
func (probedSlice) Error() string  { return "" }
func (probedArray) Error() string  { return "" }
func (probedMap) Error() string    { return "" }
func (probedChan) Error() string   { return "" }
func (probedFunc) Error() string   { return "" }
func (probedStruct) Error() string { return "" }

// Probe reports whether the running Go lays out its types as this package
// expects. It only reads what the compiler made, so it is safe on any Go.
func Probe() error {
	if fault := probe(); fault != "" {
		return fmt.Errorf("this nabla was built with %s, which lays out %s in a way that it does not know", runtime.Version(), fault)
	}
	return nil
}

func probe() (fault string) {
	samples := []error{
		probedNumber(0), probedSlice{}, probedArray{}, probedMap{}, probedChan(nil), probedFunc(nil),
		probedStruct{}, &probedStruct{},
	}
	for _, sample := range samples {
		t := reflect.TypeOf(sample)
		if !isDescribed(t) {
			return "the descriptor of a " + t.Kind().String()
		}
		if Tab(*(*unsafe.Pointer)(unsafe.Pointer(&sample))) != (Itab{Word(reflect.TypeFor[error]()), Word(t)}) {
			return "interface values"
		}
	}
	fields := (*structType)(Word(reflect.TypeFor[probedStruct]())).fields
	if len(fields) != 2 || fields[1].offset != wordSize || fields[1].name == nil || *fields[1].name != *encodeName("B", "", "", false) {
		return "the fields of a struct"
	}
	n := 0
	at := At(reflect.TypeFor[int](), unsafe.Pointer(&n))
	if want := reflect.ValueOf(&n).Elem(); *(*[3]uintptr)(unsafe.Pointer(&at)) != *(*[3]uintptr)(unsafe.Pointer(&want)) {
		return "a reflect.Value"
	}
	if madeFuncCode == 0 {
		return "the functions that reflect makes"
	}
	return ""
}

// isDescribed reports whether the descriptor of a type with one method reads as reflect reads it.
func isDescribed(t reflect.Type) bool {
	h := headerOf(t)
	if h.size != t.Size() || reflect.Kind(h.kind) != t.Kind() || h.flags&flagUncommon == 0 {
		return false
	}
	kind := t.Kind()
	isWord := kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Chan || kind == reflect.Func
	isNamed := h.flags&flagNamed != 0
	methods := h.uncommon()
	return Direct(t) == isWord && isNamed == (t.Name() != "") && methods.count == 1 && methods.exported == 1
}
