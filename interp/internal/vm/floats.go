package vm

import (
	"go/token"
	"math"
	"reflect"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
)

// A traced float64 is a NaN, and arithmetic passes a NaN on. So yaegi computes
// as if nothing were traced, and where a result is NaN, the twin of that
// arithmetic does it again through the tracer. Any code can therefore meet a
// traced value at any time, in any goroutine.

// An Arithmetic is an operation on float64s. A negation has the Op token.XOR.
type Arithmetic struct {
	Op           token.Token
	Site         host.Site
	Result, X, Y Var
}

// Twin repeats a run of arithmetic through the tracer if any of its final results is NaN.
func Twin(run []Arithmetic, results []Var) Op {
	repeat := func(fr *Frame) {
		for i := range run {
			a := &run[i]
			at, x, y := fr.siteOr(a.Site), *ref[float64](fr, a.X), *ref[float64](fr, a.Y)
			result := ref[float64](fr, a.Result)
			switch a.Op {
			case token.ADD:
				*result = trace.Add(at, x, y)
			case token.SUB:
				*result = trace.Sub(at, x, y)
			case token.MUL:
				*result = trace.Mul(at, x, y)
			case token.QUO:
				*result = trace.Div(at, x, y)
			default:
				*result = trace.Neg(at, x)
			}
		}
	}
	return func(fr *Frame) {
		for _, v := range results {
			if math.IsNaN(*ref[float64](fr, v)) {
				repeat(fr)
				return
			}
		}
	}
}

// CompareTwin repeats a comparison through the tracer if an operand is traced.
func CompareTwin(a Arithmetic) Op {
	return func(fr *Frame) {
		if x, y := *ref[float64](fr, a.X), *ref[float64](fr, a.Y); trace.Is(x) || trace.Is(y) {
			*ref[bool](fr, a.Result) = trace.Compare(fr.siteOr(a.Site), a.Op, x, y)
		}
	}
}

// eachTracer calls f on each traced value in the t at p itself.
func eachTracer(t reflect.Type, p unsafe.Pointer, f func(*float64)) {
	switch t.Kind() {
	case reflect.Float64:
		if trace.Is(*(*float64)(p)) {
			f((*float64)(p))
		}
	case reflect.Complex128:
		eachTracerIn(reflect.TypeFor[float64](), p, 2, f)
	case reflect.Array:
		eachTracerIn(t.Elem(), p, t.Len(), f)
	case reflect.Struct:
		for _, field := range factsOf(t).fields {
			eachTracer(field.typ, unsafe.Add(p, field.offset), f)
		}
	}
}

func eachTracerIn(element reflect.Type, p unsafe.Pointer, n int, f func(*float64)) {
	if size := element.Size(); hasInlineFloat(element) {
		for i := range uintptr(n) {
			eachTracer(element, unsafe.Add(p, i*size), f)
		}
	}
}

// mayHoldTracer is a quick test of the n values at p, which takes every word for a float64.
func (l *Layout) mayHoldTracer(p unsafe.Pointer, n int) bool {
	if !l.floats {
		return false
	}
	for _, x := range unsafe.Slice((*float64)(p), uintptr(n)*l.size/8) {
		if trace.Is(x) {
			return true
		}
	}
	return false
}

// settle replaces a value whose trace has ended, as it can in a goroutine that outlives it.
func settle(p *float64) { *p = trace.Settle(*p) }

func retainTracers(l *Layout, p unsafe.Pointer) {
	if l.mayHoldTracer(p, 1) {
		eachTracer(l.Shape, p, func(p *float64) {
			settle(p)
			trace.Retain(*p)
		})
	}
}

// left has the traced value at p turned back into a number when its trace ends.
func (m *Machine) left(p *float64) {
	if settle(p); !trace.Is(*p) {
		return
	}
	if m.threadCount.Load() > 1 {
		trace.Retain(*p) // another goroutine may load it and use it late
	}
	trace.Left(p)
}

// leftSlice is left for a whole slice, which is noted once.
func (m *Machine) leftSlice(xs []float64) {
	shared := m.threadCount.Load() > 1
	for i := range xs {
		if !trace.Is(xs[i]) {
			continue
		}
		if settle(&xs[i]); shared {
			trace.Retain(xs[i])
		}
	}
	trace.LeftSlice(xs)
}

// stored follows every write of a value with floats to the heap.
func (fr *Frame) stored(l *Layout, p unsafe.Pointer) { fr.storedMany(l, p, 1) }

func (fr *Frame) storedMany(l *Layout, p unsafe.Pointer, n int) { fr.thread.Stored(l, p, n) }

// Stored follows yaegi's store of value in place.
func Stored(place *Place, value Var) Op {
	return func(fr *Frame) {
		if value.mayHoldTracer(fr.at(value), 1) {
			fr.stored(value.Layout, place.address(fr))
		}
	}
}

// plainFloat returns the float64 in v for an operation that has no derivative rule.
func (fr *Frame) plainFloat(v Var, operation, advice string) float64 {
	x := *ref[float64](fr, v)
	if trace.Is(x) {
		if fr.thread.printing() {
			return trace.Number(x)
		}
		if x = trace.Settle(x); trace.Is(x) {
			escaped(x, fr.site(), operation, "only float64 values are traced", advice)
		}
	}
	return x
}

// CheckUnsafe precedes the conversion of a pointer to an unsafe.Pointer, through
// which a traced value could be read as bits.
func CheckUnsafe(pointer Var, target *Layout) Op {
	return func(fr *Frame) {
		if p := *ref[unsafe.Pointer](fr, pointer); p != nil {
			eachTracer(target.Shape, p, func(x *float64) {
				escaped(*x, fr.site(), "unsafe.Pointer", "bits have no derivative", customAdvice)
			})
		}
	}
}
