package vm

import (
	"encoding"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/nabla-go/nabla/interp/internal/rtype"
)

// The border looks into an argument only as far as the compiled function could.
// What that function reads, the user must have locked. What it reaches only
// through a cell's methods, other goroutines may be writing at this moment.

// A sight is how a package looks into values of types that it does not know.
type sight struct {
	// describers are the interfaces whose methods it calls, in place of looking.
	describers []reflect.Type
	// exportedOnly means that it leaves out the unexported fields of a cell's structs.
	exportedOnly bool
	// shallow means that it follows a pointer only if that is the operand itself.
	shallow bool
}

var (
	textMarshaler = reflect.TypeFor[encoding.TextMarshaler]()
	jsonMarshaler = reflect.TypeFor[interface{ MarshalJSON() ([]byte, error) }]()
	gobEncoder    = reflect.TypeFor[interface{ GobEncode() ([]byte, error) }]()
	formatter     = reflect.TypeFor[fmt.Formatter]()
	describers    = []reflect.Type{formatter, reflect.TypeFor[fmt.Stringer](), reflect.TypeFor[error]()}

	fullSight = &sight{}
	// fmt has one sight for the verbs that take a string, and one for the others.
	textSight   = &sight{describers: describers, shallow: true}
	numberSight = &sight{describers: []reflect.Type{formatter}, shallow: true}

	sights = map[string]*sight{
		"fmt": textSight,
		"log": textSight,
		"log/slog": {
			describers: append([]reflect.Type{reflect.TypeFor[slog.LogValuer](), textMarshaler, jsonMarshaler}, describers...),
		},
		"encoding/json": {describers: []reflect.Type{jsonMarshaler, textMarshaler}, exportedOnly: true},
		"encoding/xml":  {describers: []reflect.Type{textMarshaler}, exportedOnly: true},
		"encoding/gob": {
			describers:   []reflect.Type{gobEncoder, reflect.TypeFor[encoding.BinaryMarshaler]()},
			exportedOnly: true,
		},
		"text/template": {exportedOnly: true},
		"html/template": {exportedOnly: true},
	}
)

// A view is a sight at one place in a value.
type view struct {
	*sight
	machine *Machine
	// nested is set below the operand itself.
	nested bool
	// private is set in an unexported field, whose methods reflect cannot call.
	private bool
	// foreign is set in compiled code's private fields.
	foreign bool
	// sealed is set where what the value refers to may be under a lock of its own.
	sealed bool
}

// view returns how c looks at its arguments.
func (c *Compiled) view() view {
	if s := sights[c.pkgPath]; s != nil {
		return view{sight: s, machine: c.machine}
	}
	return view{sight: fullSight, machine: c.machine}
}

// enter returns the view of v's parts, and false if they are out of sight.
func (w view) enter(v reflect.Value) (view, bool) {
	t := v.Type()
	if !w.private && t.Kind() != reflect.Interface && w.describes(t) {
		w.sealed = true
	}
	switch t.Kind() {
	case reflect.Interface:
		// Code that asks for methods uses the value through them.
		return w, !v.IsNil() && (t.NumMethod() == 0 || w.shallow || !w.machine.interprets(v.Elem().Type()))
	case reflect.Pointer:
		if w.shallow && w.nested {
			return w, false
		}
	case reflect.Map:
		if w.foreign {
			return w, false
		}
	case reflect.Struct, reflect.Array:
		w.nested = true
		return w, true
	}
	w.nested = true
	return w, !w.sealed
}

func (w view) describes(t reflect.Type) bool {
	return t.NumMethod() > 0 && slices.ContainsFunc(w.describers, t.Implements) && w.machine.interprets(t)
}

// interprets reports whether t has methods that are cell code.
func (m *Machine) interprets(t reflect.Type) bool {
	known := m.typeOf(t)
	return known != nil && len(known.current.Load().methods) > 0
}

// eachField visits the fields of an addressable struct that are in sight.
func (w view) eachField(v reflect.Value, visit func(reflect.Value, view)) {
	fields := factsOf(v.Type()).fields
	locked := slices.ContainsFunc(fields, fieldFacts.isForeignLock)
	for _, f := range fields {
		if w.exportedOnly && f.private && !f.foreign {
			continue
		}
		inner := w
		inner.private = w.private || f.private
		inner.foreign = f.foreign
		inner.sealed = w.sealed || locked
		visit(rtype.At(f.typ, unsafe.Add(addressOf(v), f.offset)), inner)
	}
}

func (f fieldFacts) isForeignLock() bool {
	return f.foreign && (f.typ == reflect.TypeFor[sync.Mutex]() || f.typ == reflect.TypeFor[sync.RWMutex]())
}

// operandViews returns how a function of fmt or log looks at each of its last
// arguments. The sight is nil for one that it does not look into at all.
func (c *Compiled) operandViews(args []reflect.Value) []view {
	operands := args[len(args)-1].Interface().([]any)
	views := slices.Repeat([]view{c.view()}, len(operands))
	if !strings.HasSuffix(c.name, "f") {
		return views
	}
	// fmt itself tells which verb goes with which operand.
	probes := slices.Clone(operands)
	for i, operand := range operands {
		if v := reflect.ValueOf(operand); !v.CanInt() && !v.CanUint() { // an integer may be a width
			views[i].sight = nil
			probes[i] = verbProbe{&views[i]}
		}
	}
	_ = fmt.Errorf(args[len(args)-2].String(), probes...)
	return views
}

// A verbProbe stands for an operand, and notes the sight of its verbs.
type verbProbe struct{ view *view }

func (verbProbe) Error() string { return "" } // for %w

func (p verbProbe) Format(state fmt.State, verb rune) {
	switch {
	case !strings.ContainsRune("vsqxX", verb) || verb == 'v' && state.Flag('#'):
		p.view.sight = numberSight
	case p.view.sight == nil:
		p.view.sight = textSight
	}
}

// formats reports whether c is a function of fmt or log that formats its last arguments.
func (c *Compiled) formats() bool {
	if c.pkgPath != "fmt" && c.pkgPath != "log" || !c.fn.IsValid() {
		return false
	}
	return c.fn.Type().IsVariadic() && !strings.Contains(strings.ToLower(c.name), "scan")
}
