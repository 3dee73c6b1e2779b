package vm

import (
	"bytes"
	"reflect"
	"slices"
	"unsafe"

	"github.com/nabla-go/nabla/interp/internal/rtype"
)

// Compiled code has no observed variant. What it reads and writes is told from its purity and its arguments.

// A region is some memory that a value refers to.
type region struct {
	start unsafe.Pointer
	size  uintptr
}

// regions calls f on each run of memory that the values refer to, and inMap on each map.
func regions(values []reflect.Value, f func(t reflect.Type, p unsafe.Pointer, n int), inMap func(reflect.Value)) {
	for _, v := range values {
		if t := v.Type(); !rtype.HasPointers(t) || isLibraryType(t) {
			continue
		}
		walk(addressable(v), func(v reflect.Value) bool {
			switch t := v.Type(); {
			case !rtype.HasPointers(t) || isLibraryType(t) || t.Kind() == reflect.Func:
				return false
			case t.Kind() == reflect.Pointer && !v.IsNil():
				f(t.Elem(), v.UnsafePointer(), 1)
			case t.Kind() == reflect.Slice:
				f(t.Elem(), v.UnsafePointer(), v.Len())
				return rtype.HasPointers(t.Elem())
			case t.Kind() == reflect.Map:
				inMap(v)
			}
			return true
		})
	}
}

// target returns the memory that a function writes to through v. Of a slice it takes the room to append too.
func target(v reflect.Value) region {
	switch {
	case v.Kind() == reflect.Slice:
		return region{v.UnsafePointer(), uintptr(v.Cap()) * v.Type().Elem().Size()}
	case v.Kind() == reflect.Interface && !v.IsNil():
		return target(v.Elem())
	case v.Kind() != reflect.Pointer || v.IsNil():
		return region{}
	case v.Type() == reversedType:
		return target(v.Elem().Field(0))
	}
	return region{v.UnsafePointer(), v.Type().Elem().Size()}
}

// own marks what a library has just made for cell code.
func (o *observer) own(values []reflect.Value) {
	add := func(p unsafe.Pointer, size uintptr) {
		for o := o; o != nil; o = o.outer {
			if !o.seen.has(p) {
				o.owned.add(p, size)
			}
		}
	}
	regions(values,
		func(t reflect.Type, p unsafe.Pointer, n int) { add(p, uintptr(n)*t.Size()) },
		func(m reflect.Value) {
			if _, outside := o.maps[m.UnsafePointer()]; !outside {
				add(m.UnsafePointer(), 1)
			}
		})
}

// A sample is the start of some memory from outside, as it was before an opaque call.
type sample struct {
	start unsafe.Pointer
	was   []byte
}

// sampleBytes bounds what an opaque call costs.
const sampleBytes = 1 << 10

func sampleOf(r region) sample {
	return sample{r.start, slices.Clone(bytesAt(r.start, min(r.size, sampleBytes)))}
}

// beforeCompiled returns what afterCompiled needs.
func (o *observer) beforeCompiled(c *Compiled, args []reflect.Value) []sample {
	o.checkSpeculativeCall(c)
	switch c.purity.kind {
	case effectful:
		o.effects("calls " + c.name)
	case opaque:
		o.thread.writesUnseen()
		o.noteOpaque(c.name)
		return o.sample(args)
	case pure:
		if c.purity.writes != 0 {
			o.thread.writesUnseen()
		}
		for i, arg := range args {
			written := target(arg)
			switch {
			case c.purity.writes>>i&1 == 0:
				regions(args[i:i+1], o.read, o.readMap)
			case arg.Kind() != reflect.Interface || arg.NumMethod() == 0 || !c.machine.interprets(arg.Elem().Type()):
				o.write(written.start, written.size)
			}
		}
	}
	return nil
}

func (o *observer) sample(args []reflect.Value) (samples []sample) {
	for _, arg := range args {
		outer := target(arg)
		if outer.size == 0 || o.owned.has(outer.start) || o.returned.has(outer.start) {
			continue
		}
		samples = append(samples, sampleOf(outer))
		if data, is := matrixData(arg); is {
			samples = append(samples, sampleOf(target(data)))
		}
	}
	return samples
}

// matrixData returns the elements of a pointer to one of gonum's dense matrices.
func matrixData(v reflect.Value) (data reflect.Value, is bool) {
	if v.Kind() != reflect.Pointer || v.IsNil() || v.Type().Elem().PkgPath() != "gonum.org/v1/gonum/mat" {
		return data, false
	}
	if matrix := v.Elem(); matrix.Kind() == reflect.Struct && matrix.FieldByName("mat").Kind() == reflect.Struct {
		data = matrix.FieldByName("mat").FieldByName("Data")
	}
	return data, data.IsValid()
}

func (o *observer) afterCompiled(c *Compiled, samples []sample, results []reflect.Value) {
	for _, s := range samples {
		if !bytes.Equal(s.was, bytesAt(s.start, uintptr(len(s.was)))) {
			o.noteEffect("has " + c.name + " write to a variable outside itself")
		}
	}
	switch c.purity.kind {
	case pure:
		o.own(results)
	case opaque:
		o.noteReturned(results, samples)
	}
}

// noteReturned takes the results of an opaque call for new, but for what was given to it from outside.
func (o *observer) noteReturned(results []reflect.Value, given []sample) {
	for _, result := range results {
		r := target(result)
		if !slices.ContainsFunc(given, func(s sample) bool { return s.start == r.start }) {
			o.returned.add(r.start, min(r.size, 1))
		}
	}
}
