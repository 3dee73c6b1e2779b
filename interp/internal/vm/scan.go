package vm

import (
	"reflect"
	"unsafe"

	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/interp/internal/rtype"
)

// longSlice is the length from which asking the tracer beats scanning.
const longSlice = 256

// A scanner finds the traced values that are in sight.
type scanner struct {
	references
	// float is called on each tracer, or the remains of one. What it changes in a map's element is lost.
	float func(*float64)
	// tensor, if set, is called on each traced tensor.
	tensor func(ir.Value)
}

var reachesTraced = reaches(func(t reflect.Type) bool { return isTraceable(t.Kind()) || tree.IsTensor(t) })

func (s *scanner) scan(v reflect.Value, w view) {
	if w.sight != nil && reachesTraced(v.Type()) {
		s.descend(func() { s.step(addressable(v), w) })
	}
}

func (s *scanner) step(v reflect.Value, w view) {
	if !reachesTraced(v.Type()) {
		return
	}
	if isTraceable(v.Kind()) {
		s.floats(floatsIn(v))
		return
	}
	if tree.IsTensor(v.Type()) {
		if value := tree.TensorValue(v); s.tensor != nil && value.Traced() {
			s.tensor(value)
		}
		return
	}
	w, inSight := w.enter(v)
	if !inSight {
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		w.eachField(v, s.step)
	case reflect.Array:
		s.elements(v, w)
	case reflect.Interface:
		box := (*iface)(addressOf(v))
		dynamic := box.dynamicType(v.NumMethod() == 0)
		s.descend(func() { s.step(rtype.At(dynamic, box.payload(dynamic)), w) })
	default:
		if s.firstTime(referenceTo(v)) {
			s.descend(func() { s.follow(v, w) })
		}
	}
}

func (s *scanner) follow(v reflect.Value, w view) {
	switch {
	case v.Kind() == reflect.Pointer:
		s.step(rtype.At(v.Type().Elem(), v.UnsafePointer()), w)
	case v.Kind() == reflect.Map:
		for _, part := range partsOf(v) {
			s.step(part, w)
		}
	case !isTraceable(v.Type().Elem().Kind()):
		s.elements(v, w)
	default:
		xs := unsafe.Slice((*float64)(v.UnsafePointer()), uintptr(v.Len())*v.Type().Elem().Size()/8)
		if len(xs) < longSlice || trace.MayHold(xs) {
			s.floats(xs)
		}
	}
}

func (s *scanner) elements(v reflect.Value, w view) {
	for i := range v.Len() {
		s.step(v.Index(i), w)
	}
}

func (s *scanner) floats(xs []float64) {
	for i, x := range xs {
		if trace.Is(x) || trace.Mangled(x) {
			s.float(&xs[i])
		}
	}
}

// withNumbers returns a copy of v, as deep as it is in sight, in which traced values are numbers.
func (w view) withNumbers(v reflect.Value) reflect.Value { return numberer{}.converted(v, w) }

// A numberer remembers its copies of pointers, slices and maps, for cycles.
type numberer map[reference]reflect.Value

func (n numberer) converted(v reflect.Value, w view) reflect.Value {
	result := reflect.New(v.Type()).Elem()
	result.Set(v)
	n.convert(result, w)
	return result
}

// convert changes v, and points it at changed copies of what it refers to.
func (n numberer) convert(v reflect.Value, w view) {
	if !reachesFloat(v.Type()) {
		return
	}
	if xs := floatsIn(v); xs != nil {
		for i, x := range xs {
			xs[i] = trace.Number(x)
		}
		return
	}
	w, inSight := w.enter(v)
	switch {
	case !inSight:
	case v.Kind() == reflect.Struct:
		w.eachField(v, n.convert)
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			n.convert(v.Index(i), w)
		}
	case v.Kind() == reflect.Interface:
		v.Set(n.converted(v.Elem(), w))
	case !v.IsNil():
		v.Set(n.copyOf(v, w))
	}
}

func (n numberer) copyOf(v reflect.Value, w view) reflect.Value {
	key := referenceTo(v)
	if done, ok := n[key]; ok {
		return done
	}
	switch v.Kind() {
	case reflect.Pointer:
		n[key] = reflect.New(v.Type().Elem())
		n[key].Elem().Set(v.Elem())
		n.convert(n[key].Elem(), w)
	case reflect.Slice:
		n[key] = reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		reflect.Copy(n[key], v)
		for i := range v.Len() {
			n.convert(n[key].Index(i), w)
		}
	default:
		n[key] = reflect.MakeMap(v.Type())
		parts := partsOf(v)
		for i := 0; i < len(parts); i += 2 {
			n[key].SetMapIndex(parts[i], n.converted(parts[i+1], w))
		}
	}
	return n[key]
}
