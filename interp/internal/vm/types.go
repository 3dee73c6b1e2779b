package vm

import (
	"reflect"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/nabla-go/nabla/internal/base/host"
)

// A Type is a Go type as cell code knows it at run time. When a later cell
// changes a method set, the types concerned get new descriptors, since the
// runtime caches for good which interfaces a descriptor implements.
type Type struct {
	*Layout
	current atomic.Pointer[typeVersion]
}

type typeVersion struct {
	reflected reflect.Type
	earlier   []reflect.Type
	methods   map[string]*Function // by types.Id; only of a cell's own types
}

// Reflect returns the type's present descriptor.
func (t *Type) Reflect() reflect.Type { return t.current.Load().reflected }

// SetDescriptor gives t a descriptor and its methods.
func (m *Machine) SetDescriptor(t *Type, reflected reflect.Type, methods map[string]*Function) {
	version := &typeVersion{reflected: reflected, methods: methods}
	if last := t.current.Load(); last != nil {
		version.earlier = append(slices.Clip(last.earlier), last.reflected)
	}
	t.current.Store(version)
	m.types.Store(reflected, t)
}

// typeOf returns the Type that has or once had the descriptor r, or nil.
func (m *Machine) typeOf(r reflect.Type) *Type {
	t, _ := m.types.Load(r)
	known, _ := t.(*Type)
	return known
}

// latest returns the present descriptor of the type that r describes.
func (m *Machine) latest(r reflect.Type) reflect.Type {
	if t := m.typeOf(r); t != nil {
		return t.Reflect()
	}
	return r
}

// StructShape returns the shape of a struct whose fields are called F0, F1 and so on.
func StructShape(fields []reflect.Type) reflect.Type {
	list := make([]reflect.StructField, len(fields))
	for i, t := range fields {
		list[i] = reflect.StructField{Name: "F" + strconv.Itoa(i), Type: t}
	}
	return reflect.StructOf(list)
}

// tensorTag marks the shape of the struct that holds a tensor's value. Its fields mean nothing apart.
const tensorTag = `nabla:"tensor"`

// TensorShape is StructShape for that struct.
func TensorShape(fields []reflect.Type) reflect.Type {
	list := slices.Collect(StructShape(fields).Fields())
	list[0].Tag = tensorTag
	return reflect.StructOf(list)
}

// IsTensorShape reports whether TensorShape made a shape.
func IsTensorShape(shape reflect.Type) bool {
	return shape.Kind() == reflect.Struct && shape.NumField() > 0 && shape.Field(0).Tag == tensorTag
}

// typeFacts caches what reflect is slow to tell.
type typeFacts struct {
	fields []fieldFacts
}

type fieldFacts struct {
	name   string
	typ    reflect.Type
	offset uintptr
	blank  bool
	// private marks an unexported field that is not embedded.
	private bool
	// foreign marks an unexported field of compiled code.
	foreign bool
}

var knownFacts sync.Map // reflect.Type to *typeFacts

func factsOf(t reflect.Type) *typeFacts {
	if facts, ok := knownFacts.Load(t); ok {
		return facts.(*typeFacts)
	}
	facts := &typeFacts{}
	for f := range t.Fields() {
		facts.fields = append(facts.fields, fieldFacts{
			name:    f.Name,
			typ:     f.Type,
			offset:  f.Offset,
			blank:   f.Name == "_",
			private: !f.IsExported() && !f.Anonymous,
			foreign: f.PkgPath != "" && !host.IsInterpreted(f.PkgPath),
		})
	}
	knownFacts.Store(t, facts)
	return facts
}
