package debugger

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/interp/internal/bundle"
	"github.com/nabla-go/nabla/tensor"
)

// These are about how many bytes the text of a value takes.
const (
	briefly = 80
	fully   = 2000
)

// text returns a value on one line, and says if it is traced.
func (w viewer) text(v reflect.Value, room int) string {
	text, traced := w.summary(v, room)
	return text + remark(traced)
}

func remark(traced *ir.Value) string {
	switch {
	case traced == nil:
		return ""
	case trace.MayDifferentiate(*traced):
		return " (differentiated)"
	}
	return " (traced)"
}

func (w viewer) summary(v reflect.Value, room int) (_ string, traced *ir.Value) {
	s := &summary{viewer: w, room: room}
	s.value(v, true)
	return s.String(), s.traced
}

// A summary ends when its room is used up, and so does a value that holds itself.
type summary struct {
	viewer
	strings.Builder
	room int
	// traced is one of the traced values that it shows.
	traced *ir.Value
}

func typeName(t reflect.Type) string {
	return strings.NewReplacer("main.", "", "interface {}", "any").Replace(t.String())
}

func (s *summary) note(traced *ir.Value) {
	if traced != nil && (s.traced == nil || trace.MayDifferentiate(*traced)) {
		s.traced = traced
	}
}

func (s *summary) number(x float64) float64 {
	x, traced := number(x)
	s.note(traced)
	return x
}

// isLost holds for a tracer whose derivative has ended, as it has after a panic's deferred calls.
func isLost(x float64) bool { return trace.Is(x) && trace.Of(x) == nil && math.IsNaN(trace.Number(x)) }

func (s *summary) value(v reflect.Value, withType bool) {
	v = unboxed(v)
	switch kind := v.Kind(); {
	case s.Len() > s.room:
		s.WriteString("…")
	case isNil(v):
		s.WriteString("nil")
	case isTensor(v):
		t, traced := numbers(v)
		s.note(traced)
		s.WriteString(tensorText(t, s.room))
	case describesItself(v):
		s.WriteString(s.cut(strings.Join(strings.Fields(fmt.Sprint(v.Interface())), " ")))
	case kind == reflect.Bool:
		fmt.Fprint(s, v.Bool())
	case v.CanInt():
		fmt.Fprint(s, v.Int())
	case v.CanUint():
		fmt.Fprint(s, v.Uint())
	case kind == reflect.Float64 && isLost(v.Float()):
		s.WriteString("unknown")
	case v.CanFloat():
		s.WriteString(strconv.FormatFloat(s.number(v.Float()), 'g', -1, v.Type().Bits()))
	case v.CanComplex():
		z := complex(s.number(real(v.Complex())), s.number(imag(v.Complex())))
		s.WriteString(strconv.FormatComplex(z, 'g', -1, v.Type().Bits()))
	case kind == reflect.String:
		s.WriteString(strconv.Quote(s.cut(v.String())))
	case kind == reflect.Pointer:
		s.WriteString("&")
		s.value(v.Elem(), withType)
	case kind == reflect.Chan:
		fmt.Fprintf(s, "%s with %d of %d", typeName(v.Type()), v.Len(), v.Cap())
	case kind == reflect.Func || kind == reflect.UnsafePointer:
		s.WriteString(typeName(v.Type()))
	default:
		if withType {
			s.WriteString(typeName(v.Type()))
		}
		s.composite(v)
	}
}

func isNil(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer, reflect.Slice, reflect.Map, reflect.Chan, reflect.Func:
		return v.IsNil()
	}
	return false
}

// describesItself holds for such values as times, big numbers and errors, whose fields would say nothing.
func describesItself(v reflect.Value) bool {
	t := v.Type()
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch t.PkgPath() {
	case "time", "math/big":
		return v.Type().Implements(reflect.TypeFor[fmt.Stringer]())
	}
	return bundle.Has(t.PkgPath()) && v.Type().Implements(reflect.TypeFor[error]())
}

func (s *summary) cut(text string) string {
	if len(text) <= s.room {
		return text
	}
	return strings.ToValidUTF8(text[:s.room], "") + "…"
}

func (s *summary) composite(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		v = addressable(v)
		shown := fields(v.Type())
		s.elements(len(shown), len(shown), func(i int) {
			s.WriteString(v.Type().Field(shown[i]).Name + ": ")
			s.value(field(v, shown[i]), false)
		})
	case reflect.Map:
		var entries []entry
		if s.opensMaps && v.Len() <= rangeLength {
			entries = s.sortedEntries(v, rangeLength)
		}
		s.elements(len(entries), v.Len(), func(i int) {
			s.value(entries[i].key, false)
			s.WriteString(": ")
			s.value(entries[i].value, false)
		})
	default:
		s.elements(v.Len(), v.Len(), func(i int) { s.value(v.Index(i), false) })
	}
}

// elements writes as many of those that are at hand as have room.
func (s *summary) elements(atHand, all int, write func(i int)) {
	s.WriteString("{")
	for i := range all {
		if i > 0 {
			s.WriteString(", ")
		}
		if i == atHand || s.Len() > s.room {
			fmt.Fprintf(s, "… %d more", all-i)
			break
		}
		write(i)
	}
	s.WriteString("}")
}

func tensorText(t tensor.Tensor, room int) string {
	const bytesPerElement = 8
	if t.Size() > room/bytesPerElement {
		return fmt.Sprintf("%v tensor of shape %v", t.DType(), t.Shape())
	}
	return strings.Join(strings.Fields(fmt.Sprint(t)), " ")
}
