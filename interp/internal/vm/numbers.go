package vm

import (
	"cmp"
	"reflect"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
)

type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// Convert converts between numeric types. Through reflect, yaegi would round
// some integers twice, and treat floats out of range unlike the compiler.
func Convert(result, x Var, at host.Site) Op {
	switch x.Shape.Kind() {
	case reflect.Int8:
		return convertFrom(result, load[int8](x))
	case reflect.Int16:
		return convertFrom(result, load[int16](x))
	case reflect.Int32:
		return convertFrom(result, load[int32](x))
	case reflect.Int, reflect.Int64:
		return convertFrom(result, load[int64](x))
	case reflect.Uint8:
		return convertFrom(result, load[uint8](x))
	case reflect.Uint16:
		return convertFrom(result, load[uint16](x))
	case reflect.Uint32:
		return convertFrom(result, load[uint32](x))
	case reflect.Float32:
		return convertFrom(result, load[float32](x))
	case reflect.Float64:
		return convertFrom(result, func(fr *Frame) float64 {
			if result.Shape.Kind() == reflect.Float32 {
				return fr.plainFloat(x, "a conversion to float32", "Keep the value a float64, or use a Float32 tensor.")
			}
			if value := *ref[float64](fr, x); !trace.Is(value) {
				return value
			}
			return trace.Truncate(fr.siteOr(at), *ref[float64](fr, x))
		})
	case reflect.Complex64, reflect.Complex128:
		if result.size < x.size {
			return narrowComplex(result, x)
		}
		return func(fr *Frame) { fr.value(result, result.Shape).SetComplex(fr.value(x, x.Shape).Complex()) }
	}
	return convertFrom(result, load[uint64](x))
}

func load[T any](v Var) func(*Frame) T { return func(fr *Frame) T { return *ref[T](fr, v) } }

func convertFrom[From number](result Var, x func(*Frame) From) Op {
	switch result.Shape.Kind() {
	case reflect.Int8:
		return convert[int8](result, x)
	case reflect.Int16:
		return convert[int16](result, x)
	case reflect.Int32:
		return convert[int32](result, x)
	case reflect.Int, reflect.Int64:
		return convert[int64](result, x)
	case reflect.Uint8:
		return convert[uint8](result, x)
	case reflect.Uint16:
		return convert[uint16](result, x)
	case reflect.Uint32:
		return convert[uint32](result, x)
	case reflect.Float32:
		return convert[float32](result, x)
	case reflect.Float64:
		return convert[float64](result, x)
	}
	return convert[uint64](result, x)
}

func convert[To, From number](result Var, x func(*Frame) From) Op {
	return func(fr *Frame) { *ref[To](fr, result) = To(x(fr)) }
}

// Complex is the builtin complex.
func Complex(result, re, im Var) Op {
	if re.Shape.Kind() == reflect.Float32 {
		return func(fr *Frame) { *ref[complex64](fr, result) = complex(*ref[float32](fr, re), *ref[float32](fr, im)) }
	}
	return func(fr *Frame) { *ref[complex128](fr, result) = complex(*ref[float64](fr, re), *ref[float64](fr, im)) }
}

// CheckShift panics if the count of a shift is negative.
func CheckShift(count Var) Op {
	return func(fr *Frame) {
		if fr.integer(count) < 0 {
			panic(runtimeError("runtime error: negative shift amount"))
		}
	}
}

// Extremum is the builtin min or max of two values.
func Extremum(result, x, y Var, isMax bool, at host.Site) Op {
	switch {
	case x.Shape.Kind() == reflect.Float64:
		traced := trace.Min
		if isMax {
			traced = trace.Max
		}
		plain := extremum[float64](result, x, y, isMax)
		return func(fr *Frame) {
			if a, b := *ref[float64](fr, x), *ref[float64](fr, y); trace.Is(a) || trace.Is(b) {
				*ref[float64](fr, result) = traced(fr.siteOr(at), a, b)
			} else {
				plain(fr)
			}
		}
	case x.Shape.Kind() == reflect.Float32:
		return extremum[float32](result, x, y, isMax)
	case x.Shape.Kind() == reflect.String:
		return extremum[string](result, x, y, isMax)
	}
	return func(fr *Frame) {
		a, b := fr.integer(x), fr.integer(y)
		less := a < b
		if x.unsigned() {
			less = uint(a) < uint(b)
		}
		chosen := y
		if less != isMax {
			chosen = x
		}
		result.move(fr.at(result), fr.at(chosen))
	}
}

func extremum[T cmp.Ordered](result, x, y Var, isMax bool) Op {
	if isMax {
		return func(fr *Frame) { *ref[T](fr, result) = max(*ref[T](fr, x), *ref[T](fr, y)) }
	}
	return func(fr *Frame) { *ref[T](fr, result) = min(*ref[T](fr, x), *ref[T](fr, y)) }
}

// MoveBits copies x to a result of the same size, as between uintptr and unsafe.Pointer.
func MoveBits(result, x Var) Op {
	if result.class == moveWord {
		return func(fr *Frame) { *ref[uint64](fr, result) = *ref[uint64](fr, x) }
	}
	return func(fr *Frame) { result.move(fr.at(result), fr.at(x)) }
}

// UnsafeAdd is unsafe.Add.
func UnsafeAdd(result, pointer, offset Var) Op {
	return func(fr *Frame) {
		*ref[unsafe.Pointer](fr, result) = unsafe.Add(*ref[unsafe.Pointer](fr, pointer), fr.integer(offset))
	}
}
