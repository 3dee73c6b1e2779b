// Package trace follows ordinary float64s through a function.
//
// A traced float64, or tracer, is a signalling NaN whose payload is an index,
// which stands for a node on the tape of the trace that owns it. Types do not
// change, so slices, structs, maps and closures carry it unaided. The interpreter
// calls this package wherever a float64 is consumed. Every function here also
// takes plain numbers, and is safe from many goroutines.
package trace

import (
	"math"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Site is a place in a cell.
type Site = host.Site

// A tracer's bits, from the top: sign 0, exponent all ones, quiet bit 0, a tag
// of 6 bits, and the index.
const (
	TagShift     = indexBits
	Tag          = 0x7ff<<7 | 0b101101
	signAndQuiet = 1<<18 | 1<<6
)

// Is reports whether x is a tracer, live or dead.
func Is(x float64) bool { return math.Float64bits(x)>>TagShift == Tag }

// Mangled reports whether x was a tracer that compiled code has computed with.
func Mangled(x float64) bool { return tagged(x) && !Is(x) }

func tagged(x float64) bool { return math.Float64bits(x)>>TagShift&^signAndQuiet == Tag }

func indexOf(x float64) index { return index(math.Float64bits(x) & (1<<indexBits - 1)) }

func tracerOf(i index) float64 { return math.Float64frombits(Tag<<TagShift | uint64(i)) }

// Value returns the float64 scalar that x stands for.
func Value(x float64) ir.Value {
	if !tagged(x) {
		return ir.Float(x)
	}
	if Mangled(x) {
		if t := running(x); t != nil {
			t.Refuse(fault.New("a traced value went through compiled code, which has no derivative rule").
				Advise("Write that code in a cell, or give it a rule with autodiff.Custom."))
		}
		return ir.Float(math.NaN())
	}
	if v, ok := lookUp(x); ok {
		return v
	}
	panic(fault.New("a traced value was used after its derivative had been taken").
		Advise("Have the function wait for the goroutines that it starts, and return what it computes."))
}

func lookUp(x float64) (v ir.Value, ok bool) {
	for Is(x) {
		if t, r := locate(x); t != nil {
			v, ok = t.tape.At(r)
			return v, ok && v.Type().Equal(ir.Type{})
		}
		if l, slot := logOf(x); l != nil && !l.trace.isNested() { // its trace is just ending
			return ir.Float(l.Number(slot)), true
		}
		i := indexOf(x)
		x, ok = waiting.find(i)
		if !ok {
			x, ok = retired.find(i)
		}
		if !ok || Is(x) && indexOf(x) == i {
			return v, false
		}
	}
	return ir.Float(x), true
}

// Float returns a float64 scalar as a number, or as a tracer if it is traced.
func Float(v ir.Value) float64 {
	v, tape := v.Resolve()
	if tape == nil {
		return v.Number()
	}
	t := tape.Owner.(*Trace)
	if !t.host.RunsCells() {
		t.Refuse(fault.New("a compiled program cannot differentiate plain float64 code").
			Advise("Make the function take and return tensor.Tensor and use tensor operations throughout, or run it in a nabla cell."))
	}
	return t.tracer(v.Ref())
}

// Fill writes the elements of a Float64 value to memory that the user will see.
func Fill(dst []float64, v ir.Value) {
	t := On(v)
	if t == nil {
		copy(dst, v.Array().Float64s())
		return
	}
	if t.fillFromLog(dst, v) {
		return
	}
	element := ir.Instr{Op: ir.OpBlock, Mark: ir.Mark{Site: t.host.Site()}}
	for element.N = t.fillQuickly(dst, v, element.Site); element.N < len(dst); element.N++ {
		ir.Pace(element.N)
		if v.Rank() == 0 {
			dst[0] = Float(v)
		} else {
			dst[element.N] = Float(element.Apply(v))
		}
	}
	LeftSlice(dst)
}

// fillQuickly writes the tracers of a traced array's elements, and returns how many it could.
func (t *Trace) fillQuickly(dst []float64, v ir.Value, at Site) (done int) {
	const atOnce = 1 << 14
	v, tape := v.Resolve()
	for ; done < len(dst) && tape == t.tape && t.host.RunsCells(); t.host.Poll() {
		n := min(atOnce, len(dst)-done)
		first, ok := tape.RecordElements(at, v, done, done+n)
		if !ok {
			break
		}
		for r := first; r < first+ir.Ref(n); r, done = r+1, done+1 {
			dst[done] = t.tracer(r)
		}
	}
	return done
}

// Gather returns the value of a shape whose elements xs stand for. It keeps xs.
func Gather(xs []float64, shape ...int) ir.Value {
	for _, x := range xs {
		if tagged(x) {
			if v, ok := gatherFromLog(xs, shape); ok {
				return v
			}
			parts := make([]ir.Value, len(xs))
			for i, x := range xs {
				parts[i] = Value(x)
			}
			if len(shape) == 0 {
				return parts[0]
			}
			return ir.Assemble(shape, ir.Axes(len(xs)), parts)
		}
	}
	return ir.FromArray(&array.Array{Type: ir.Type{Shape: shape}, Data: xs})
}

// Number returns the number of x, for printing. It records no guard, so x's
// trace stands for no other call. It is NaN for a tracer whose number is gone.
func Number(x float64) float64 {
	if !Is(x) {
		return x
	}
	if l, slot := logOf(x); l != nil {
		return l.Number(slot)
	}
	if v, ok := lookUp(x); ok {
		return v.Peek().Float64s()[0]
	}
	return math.NaN()
}

// Settle returns a number or a live tracer as it is. A dead tracer that was
// kept becomes its number, or the enclosing trace's tracer; any other panics.
func Settle(x float64) float64 {
	if !Is(x) {
		return x
	}
	if t := running(x); t != nil && t.tape.Recording() {
		return x
	}
	return Float(Value(x))
}
