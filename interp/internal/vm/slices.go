package vm

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/memory"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/interp/internal/rtype"
)

// A slice is laid out as any slice is. A string is its first two fields.
type slice struct {
	data     unsafe.Pointer
	len, cap int
}

func (fr *Frame) sliceOrString(v Var) slice {
	if v.Shape.Kind() == reflect.String {
		s := *ref[string](fr, v)
		return slice{unsafe.Pointer(unsafe.StringData(s)), len(s), len(s)}
	}
	return *ref[slice](fr, v)
}

// MakeSlice is make for slices.
func MakeSlice(result Var, element *Layout, length, capacity Var) Op {
	sliceType := reflect.SliceOf(element.Shape)
	return func(fr *Frame) {
		n, c := fr.integer(length), fr.integer(capacity)
		if n < 0 {
			panic(runtimeError("runtime error: makeslice: len out of range"))
		} else if c < n {
			panic(runtimeError("runtime error: makeslice: cap out of range"))
		}
		checkAddressable(n, element.size, "runtime error: makeslice: len out of range")
		checkAddressable(c, element.size, "runtime error: makeslice: cap out of range")
		fr.thread.reserve(c, element.size)
		data := reflect.MakeSlice(sliceType, n, c).UnsafePointer()
		*ref[slice](fr, result) = slice{data, n, c}
		fr.allocated(data, uintptr(c)*element.size)
	}
}

// A Slicing is the expression x[Low:High:Max]. Array, if set, stands for X.
type Slicing struct {
	Result, X      Var
	Array          *Place
	Length         int // of Array
	Stride         uintptr
	Low, High, Max *Var
}

// Slice evaluates a slice expression on a slice, a string or an array.
func Slice(s *Slicing) Op {
	bound := func(fr *Frame, v *Var, otherwise int) int {
		if v == nil {
			return otherwise
		}
		return fr.integer(*v)
	}
	if s.Result.Shape.Kind() == reflect.String {
		return func(fr *Frame) {
			x := *ref[string](fr, s.X)
			*ref[string](fr, s.Result) = x[bound(fr, s.Low, 0):bound(fr, s.High, len(x))]
		}
	}
	return func(fr *Frame) {
		var x slice
		if s.Array != nil {
			x = slice{s.Array.address(fr), s.Length, s.Length}
		} else {
			x = *ref[slice](fr, s.X)
		}
		low, high, limit := bound(fr, s.Low, 0), bound(fr, s.High, x.len), bound(fr, s.Max, x.cap)
		if low < 0 || high < low || limit < high || x.cap < limit {
			s.panicBounds(x, low, high, limit)
		}
		if limit > low {
			x.data = unsafe.Add(x.data, uintptr(low)*s.Stride)
		}
		*ref[slice](fr, s.Result) = slice{x.data, high - low, limit - low}
	}
}

func (s *Slicing) panicBounds(x slice, low, high, limit int) {
	switch model := make([]struct{}, x.len, x.cap); {
	case s.Array != nil && s.Max != nil && limit > x.cap:
		panic(runtimeError(fmt.Sprintf("runtime error: slice bounds out of range [::%d] with length %d", limit, x.cap)))
	case s.Array != nil && s.Max == nil && high > x.cap:
		panic(runtimeError(fmt.Sprintf("runtime error: slice bounds out of range [:%d] with length %d", high, x.cap)))
	case s.Max != nil:
		_ = model[low:high:limit]
	default:
		_ = model[low:high]
	}
}

// SliceToArrayPointer converts a slice to a pointer to an array of the given length.
func SliceToArrayPointer(result, x Var, length int) Op {
	return func(fr *Frame) {
		s := ref[slice](fr, x)
		if s.len < length {
			panic(runtimeError(fmt.Sprintf("runtime error: cannot convert slice with length %d to array or pointer to array with length %d", s.len, length)))
		}
		*ref[unsafe.Pointer](fr, result) = s.data
	}
}

// Cap is cap for slices.
func Cap(result, x Var) Op {
	return func(fr *Frame) { *ref[int](fr, result) = ref[slice](fr, x).cap }
}

// An elements moves runs of one type of element.
type elements struct {
	*Layout
	sliceType reflect.Type
}

func elementsOf(l *Layout) elements { return elements{l, reflect.SliceOf(l.Shape)} }

func (e elements) value(s *slice) reflect.Value { return rtype.At(e.sliceType, unsafe.Pointer(s)) }

func (e elements) copy(fr *Frame, dst, src unsafe.Pointer, n int) {
	fr.read(e.Layout, src, n)
	fr.write(e.Layout, dst, n)
	tracing := trace.Live()
	switch {
	case n == 1:
		e.move(dst, src)
	case !rtype.HasPointers(e.Shape):
		copy(bytesAt(dst, uintptr(n)*e.size), bytesAt(src, uintptr(n)*e.size))
	default:
		reflect.Copy(e.value(&slice{dst, n, n}), e.value(&slice{src, n, n}))
	}
	// A few elements may come from a frame, where a value can outlive its trace.
	if tracing || n < longSlice || trace.Live() {
		fr.storedMany(e.Layout, dst, n)
	}
}

// Copy is the builtin copy.
func Copy(result Var, element *Layout, dst, src Var) Op {
	e := elementsOf(element)
	return func(fr *Frame) {
		to, from := *ref[slice](fr, dst), fr.sliceOrString(src)
		n := min(to.len, from.len)
		e.copy(fr, to.data, from.data, n)
		*ref[int](fr, result) = n
	}
}

// Append is append(x, more...).
func Append(result Var, element *Layout, x, more Var) Op {
	e := elementsOf(element)
	return func(fr *Frame) {
		s, extra := *ref[slice](fr, x), fr.sliceOrString(more)
		if extra.len > s.cap-s.len {
			s = e.grow(fr, s, extra.len)
		}
		if extra.len > 0 {
			e.copy(fr, unsafe.Add(s.data, uintptr(s.len)*e.size), extra.data, extra.len)
		}
		*ref[slice](fr, result) = slice{s.data, s.len + extra.len, s.cap}
	}
}

// An endless loop that appends or concatenates should end within seconds, and
// long before the machine swaps: each growth leaves an old copy behind.
const (
	maxGrowth     = 1 << 30    // bytes
	growthShare   = 8          // of the memory limit, if that is less
	maxAppendedTo = 50_000_000 // elements, a few at a time
	fewElements   = 64
	growthAdvice  = "Check that the loop ends. If it does, make the value with its full size at once."
)

func (t *Thread) reserveGrowth(what string, count int, size uintptr) {
	bytes := uint64(count) * uint64(size)
	if bytes < 1<<20 {
		return
	}
	if limit := min(maxGrowth, memory.Limit()/growthShare); bytes > limit {
		t.abort(OutOfMemory, fmt.Sprintf("out of memory: %s has grown past the limit of %d MB", what, limit>>20), growthAdvice)
	}
	t.reserve(count, size)
}

func (e elements) grow(fr *Frame, s slice, extra int) slice {
	if s.len > maxAppendedTo && extra < fewElements && e.size > 0 {
		fr.thread.abort(OutOfMemory, fmt.Sprintf("out of memory: a slice has grown past the limit of %d million elements", maxAppendedTo/1_000_000), growthAdvice)
	}
	if extra > s.len { // a copy, and no step of a loop
		fr.thread.reserve(s.len+extra, e.size)
	} else {
		fr.thread.reserveGrowth("a slice", s.len+extra, e.size)
	}
	fr.read(e.Layout, s.data, s.len)
	tracing := trace.Live()
	grown := &slice{s.data, s.len, s.cap}
	e.value(grown).Grow(extra)
	// Grow copies all of the old capacity, and append only the length.
	e.value(grown).Slice(s.len, s.cap).Clear()
	fr.allocated(grown.data, uintptr(grown.cap)*e.size)
	if tracing {
		fr.storedMany(e.Layout, grown.data, s.len)
	}
	return *grown
}

// ClearSlice is the builtin clear for slices.
func ClearSlice(element *Layout, x Var) Op {
	e := elementsOf(element)
	return func(fr *Frame) {
		s := ref[slice](fr, x)
		fr.write(e.Layout, s.data, s.len)
		e.value(s).Clear()
	}
}

// UnsafeSlice is unsafe.Slice, or unsafe.String if the result is a string.
func UnsafeSlice(result, pointer, length Var) Op {
	return func(fr *Frame) {
		s := unsafe.Slice(*ref[*byte](fr, pointer), fr.integer(length))
		result.move(fr.at(result), unsafe.Pointer(&s))
	}
}
