package array

import (
	"math"

	"github.com/nabla-go/nabla/internal/machine/simd"
	"github.com/nabla-go/nabla/internal/machine/vecmath"
)

// A Kernel is the value of an elementwise operation of up to three operands.
// Each function serves every width of its kind, and is nil where the
// operation is not defined. A truth value is 0 or 1.
type Kernel struct {
	Real    func(a, b, c float64) float64
	Int     func(a, b, c int64) int64
	Complex func(a, b, c complex128) complex128
	// Loop, if set, is Real over slices of one length, without a call for each element.
	Loop func(out, a, b, c []float64)
	// Vector, if set, is Real as a formula for machine code.
	Vector *simd.Function
	// Fixed has quicker real kernels for when the last operand is one of some numbers throughout.
	Fixed map[float64]*Kernel
}

// For returns the kernel to use if the last operand is one number throughout.
func (k *Kernel) For(last float64) *Kernel {
	if fixed := k.Fixed[last]; fixed != nil {
		return fixed
	}
	return k
}

// Identity is the kernel of a conversion that a pass has made in loading.
var Identity = &Kernel{
	Real:   func(x, _, _ float64) float64 { return x },
	Loop:   func(out, x, _, _ []float64) { copy(out, x) },
	Vector: vecmath.Unary(func(x simd.Value) simd.Value { return x }),
}

// NonZero is the kernel of a conversion to Bool.
var NonZero = &Kernel{
	Real: func(x, _, _ float64) float64 {
		if x != 0 {
			return 1
		}
		return 0
	},
	Vector: vecmath.Unary(func(x simd.Value) simd.Value { return x.NonZero().Truth() }),
}

// chunk is how many elements are widened and computed at a time, to stay in the cache.
const chunk = 512

// Map applies k's function for a kind to the operands, which it broadcasts.
func Map(k *Kernel, kind Kind, t Type, operands ...*Array) *Array {
	switch last := operands[len(operands)-1]; {
	case kind == Real && k.Fixed != nil && last.Size() == 1:
		return mapReal(k.For(last.Float64s()[0]), t, last.DType, operands)
	case kind == Real:
		return mapReal(k, t, last.DType, operands)
	case kind == Boolean && k.Vector != nil:
		return mapReal(k, t, Float32, operands)
	}
	out := Blank(t)
	if kind == Complex {
		mapChunks(out, operands, loopOf(k.Complex), loadComplex, storeComplex)
	} else {
		mapChunks(out, operands, loopOf(k.Int), load[int64], store[int64])
	}
	return out
}

// Convert casts a to a dtype. A cast to integers truncates and saturates, and
// turns NaN into 0. A cast from complex to real drops the imaginary part.
func Convert(a *Array, to DType) *Array {
	t := Type{to, a.Shape}
	switch kind := a.DType.Kind(); {
	case a.DType == to:
		return a
	case kind == Real && to == Bool:
		return mapReal(NonZero, t, a.DType, []*Array{a})
	case kind != Complex && to.Kind() == Real && a.Size() > worthAPass:
		return mapReal(nil, t, to, []*Array{a})
	case kind == Real:
		out := New(t)
		mapChunks(out, []*Array{a}, Identity.Loop, load[float64], storeReal)
		return out
	}
	lo, hi := int64(math.MinInt64), int64(math.MaxInt64)
	switch to {
	case Int32:
		lo, hi = math.MinInt32, math.MaxInt32
	case Uint32:
		lo, hi = 0, math.MaxUint32
	}
	return Map(&Kernel{
		Int:     func(a, _, _ int64) int64 { return min(max(a, lo), hi) },
		Complex: func(a, _, _ complex128) complex128 { return a },
	}, a.DType.Kind(), t, a)
}

func loopOf[W element](f func(a, b, c W) W) func(out, a, b, c []W) {
	return func(out, a, b, c []W) {
		a, b, c = a[:len(out)], b[:len(out)], c[:len(out)]
		for i := range out {
			out[i] = f(a[i], b[i], c[i])
		}
	}
}

// A reader gives chunks of one operand, widened to W and broadcast.
type reader[W element] struct {
	data     any
	whole    []W // the operand itself, if it needs neither
	buffer   []W
	view     View
	constant bool
}

func (r *reader[W]) open(a *Array, out Type, load func([]W, any, run)) {
	if whole, ok := a.Data.([]W); ok && len(whole) == out.Size() {
		r.whole = whole
		return
	}
	r.data, r.buffer, r.constant = a.Data, make([]W, min(out.Size(), chunk)), a.Size() == 1
	if r.constant {
		load(r.buffer, a.Data, run{})
	} else {
		r.view = broadcastView(a.Shape, out.Shape)
	}
}

func (r *reader[W]) chunk(lo, hi int, load func([]W, any, run)) []W {
	if r.whole != nil {
		return r.whole[lo:hi]
	}
	if !r.constant {
		r.view.walk(lo, hi, func(position int, from run, n int) { load(r.buffer[position-lo:][:n], r.data, from) })
	}
	return r.buffer[:hi-lo]
}

func mapChunks[W element](out *Array, operands []*Array, loop func(out, a, b, c []W), load func([]W, any, run), store func(any, int, []W)) {
	size := out.Size()
	if size == 0 {
		return
	}
	var readers [3]reader[W]
	for i, a := range operands {
		readers[i].open(a, out.Type, load)
	}
	result, direct := out.Data.([]W)
	if !direct {
		result = make([]W, min(size, chunk))
	}
	var pace pacer
	for lo := 0; lo < size; lo += chunk {
		hi := min(lo+chunk, size)
		var in [3][]W
		for i := range in {
			if in[i] = in[0]; i < len(operands) {
				in[i] = readers[i].chunk(lo, hi, load)
			}
		}
		if direct {
			loop(result[lo:hi], in[0], in[1], in[2])
		} else {
			loop(result[:hi-lo], in[0], in[1], in[2])
			store(out.Data, lo, result[:hi-lo])
		}
		pace.did(chunk)
	}
}

func cast[D, S ordered](dst []D, src []S, from run) {
	for i := range dst {
		dst[i] = D(src[from.at+i*from.step])
	}
}

func load[W float64 | int64](dst []W, data any, from run) {
	switch src := data.(type) {
	case []float64:
		cast(dst, src, from)
	case []float32:
		cast(dst, src, from)
	case []int64:
		cast(dst, src, from)
	case []int32:
		cast(dst, src, from)
	case []uint32:
		cast(dst, src, from)
	case []uint8:
		cast(dst, src, from)
	}
}

func loadComplex(dst []complex128, data any, from run) {
	for i := range dst {
		switch at := from.at + i*from.step; src := data.(type) {
		case []complex128:
			dst[i] = src[at]
		case []complex64:
			dst[i] = complex128(src[at])
		case []uint8:
			dst[i] = complex(float64(src[at]), 0)
		}
	}
}

// store narrows as a Go conversion does, so integer arithmetic wraps.
func store[W float64 | int64](data any, at int, src []W) {
	end, all := at+len(src), run{0, 1}
	switch dst := data.(type) {
	case []float64:
		cast(dst[at:end], src, all)
	case []float32:
		cast(dst[at:end], src, all)
	case []int64:
		cast(dst[at:end], src, all)
	case []int32:
		cast(dst[at:end], src, all)
	case []uint32:
		cast(dst[at:end], src, all)
	case []uint8:
		storeTruth(dst[at:end], src)
	case []complex128:
		for i, x := range src {
			dst[at+i] = complex(float64(x), 0)
		}
	case []complex64:
		for i, x := range src {
			dst[at+i] = complex(float32(x), 0)
		}
	}
}

func storeTruth[W element](dst []uint8, src []W) {
	for i, x := range src {
		var truth uint8
		if x != 0 {
			truth = 1
		}
		dst[i] = truth
	}
}

func storeReal(data any, at int, src []float64) {
	switch dst := data.(type) {
	case []int64:
		saturate(dst[at:], src, math.MinInt64, math.MaxInt64)
	case []int32:
		saturate(dst[at:], src, math.MinInt32, math.MaxInt32)
	case []uint32:
		saturate(dst[at:], src, 0, math.MaxUint32)
	default:
		store(data, at, src)
	}
}

func saturate[D int64 | int32 | uint32](dst []D, src []float64, lo, hi D) {
	for i, x := range src {
		switch {
		case x <= float64(lo):
			dst[i] = lo
		case x >= float64(hi):
			dst[i] = hi
		case math.IsNaN(x):
			dst[i] = 0
		default:
			dst[i] = D(x)
		}
	}
}

func storeComplex(data any, at int, src []complex128) {
	switch dst := data.(type) {
	case []complex128:
		copy(dst[at:], src)
	case []complex64:
		for i, z := range src {
			dst[at+i] = complex64(z)
		}
	case []uint8:
		storeTruth(dst[at:], src)
	default:
		var parts [chunk]float64
		for i, z := range src {
			parts[i] = real(z)
		}
		storeReal(data, at, parts[:len(src)])
	}
}
