package render

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/nabla-go/nabla/internal/calculus/trace"
)

// maxText is the size, in bytes, at which plain text is cut.
const maxText = 32_000

// Text returns v as fmt's %v would, but with strings quoted, functions as
// their types and traced floats as their numbers. Unlike fmt, it stops at
// maxText and at a cycle, and lets a method's panic pass.
func Text(v any) string {
	p := printer{open: map[reference]bool{}}
	p.print(reflect.ValueOf(v), place{top: true})
	return cut(p.String())
}

func cut(text string) string {
	if len(text) <= maxText {
		return strings.ToValidUTF8(text, "\uFFFD")
	}
	return fmt.Sprintf("%s… (cut at %d kB)", strings.ToValidUTF8(text[:maxText], ""), maxText/1000)
}

type printer struct {
	strings.Builder
	open map[reference]bool // the maps and slices being printed
}

type reference struct {
	address uintptr
	length  int
	typ     reflect.Type
}

// A place is where a value stands in the whole.
type place struct {
	top        bool
	unexported bool // fmt calls no methods there
}

// A printer is the fmt.State of a plain %v.
func (*printer) Width() (int, bool)     { return 0, false }
func (*printer) Precision() (int, bool) { return 0, false }
func (*printer) Flag(int) bool          { return false }

func (p *printer) print(v reflect.Value, at place) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() {
		p.WriteString("<nil>")
		return
	}
	if p.printByMethod(v, at) {
		return
	}
	inside := place{unexported: at.unexported}
	switch v.Kind() {
	case reflect.String:
		p.WriteString(strconv.Quote(v.String()[:min(v.Len(), maxText)]))
	case reflect.Float64:
		fmt.Fprint(p, trace.Number(v.Float()))
	case reflect.Func:
		p.printFunc(v)
	case reflect.Pointer:
		p.printPointer(v, at)
	case reflect.Struct:
		p.printStruct(v, inside)
	case reflect.Array:
		p.printElements(v, inside)
	case reflect.Slice, reflect.Map:
		p.printUnlessOpen(v, inside)
	default:
		fmt.Fprint(p, withoutMethods(v))
	}
}

func (p *printer) printByMethod(v reflect.Value, at place) bool {
	// A tensor prints as one anywhere, since a cell's fields are mostly unexported.
	if v.NumMethod() == 0 || at.unexported && !isTensor(v.Type()) {
		return false
	}
	var write func()
	switch value := v.Interface().(type) {
	case reflect.Value:
		write = func() { fmt.Fprint(p, value) }
	case fmt.Formatter:
		write = func() { value.Format(p, 'v') }
	case error:
		write = func() { p.WriteString(value.Error()) }
	case fmt.Stringer:
		write = func() { p.WriteString(value.String()) }
	default:
		return false
	}
	if isNilPointer(v) {
		fmt.Fprint(p, v.Interface()) // <nil>, unless the method copes
	} else {
		write()
	}
	return true
}

func withoutMethods(v reflect.Value) any {
	switch {
	case v.CanInt():
		return v.Int()
	case v.CanUint():
		return v.Uint()
	case v.CanFloat():
		return float32(v.Float())
	case v.Kind() == reflect.Complex64:
		return complex64(v.Complex())
	case v.CanComplex():
		return v.Complex()
	case v.Kind() == reflect.Bool:
		return v.Bool()
	}
	return v.UnsafePointer()
}

func (p *printer) printFunc(v reflect.Value) {
	if v.IsNil() {
		p.WriteString("<nil>")
	} else {
		p.WriteString(v.Type().String())
	}
}

func (p *printer) printPointer(v reflect.Value, at place) {
	composite := []reflect.Kind{reflect.Array, reflect.Slice, reflect.Struct, reflect.Map}
	if at.top && slices.Contains(composite, v.Elem().Kind()) {
		p.WriteByte('&')
		p.print(v.Elem(), place{})
	} else {
		fmt.Fprint(p, v.UnsafePointer())
	}
}

// list prints count items between brackets, while there is room.
func (p *printer) list(opening string, count int, item func(i int), closing string) {
	p.WriteString(opening)
	for i := 0; i < count && p.Len() <= maxText; i++ {
		if i > 0 {
			p.WriteByte(' ')
		}
		item(i)
	}
	p.WriteString(closing)
}

func (p *printer) printStruct(v reflect.Value, at place) {
	p.list("{", v.NumField(), func(i int) {
		f := v.Type().Field(i)
		p.print(field(v, i), place{unexported: at.unexported || !f.IsExported() && !f.Anonymous})
	}, "}")
}

func (p *printer) printElements(v reflect.Value, at place) {
	p.list("[", v.Len(), func(i int) { p.print(v.Index(i), at) }, "]")
}

func (p *printer) printUnlessOpen(v reflect.Value, at place) {
	key := reference{v.Pointer(), v.Len(), v.Type()}
	if p.open[key] {
		p.WriteString("<cycle>")
		return
	}
	p.open[key] = true
	defer delete(p.open, key)
	if v.Kind() == reflect.Slice {
		p.printElements(v, at)
		return
	}
	entries := leastEntries(v, maxText/len(" 0:0")+1)
	p.list("map[", len(entries), func(i int) {
		p.print(entries[i].key, at)
		p.WriteByte(':')
		p.print(entries[i].value, at)
	}, "]")
}
