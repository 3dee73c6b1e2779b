package named

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/calculus/tree"
)

// A Source has named arrays.
type Source interface {
	Names() []string
	Read(names []string) ([]*array.Array, error)
}

// Fill fills a map, or what a pointer points to. An interface gets a value of tensorType. It reads
// only the arrays that it needs, and changes nothing unless all of them fit their places.
func Fill(target reflect.Value, source Source, tensorType reflect.Type) error {
	f := &filler{all: source.Names()}
	root := &branch{}
	for _, name := range f.all {
		root.insert(name)
	}
	if target.Kind() == reflect.Pointer {
		target = target.Elem()
	}
	if isArray(target.Type()) || target.Kind() == reflect.Interface {
		return fmt.Errorf("LoadAll cannot fill a %s: give it a struct or a map[string]tensor.Tensor", target.Type())
	}
	if err := f.plan("", target, root, 0); err != nil {
		return err
	}
	arrays, err := source.Read(f.names)
	if err != nil {
		return err
	}
	values := make([]reflect.Value, len(arrays))
	for i, a := range arrays {
		if values[i], err = convert(a, f.places[i].Type(), tensorType); err != nil {
			return fmt.Errorf("array %q: %w", f.names[i], err)
		}
	}
	for i, place := range f.places {
		place.Set(values[i])
	}
	for _, link := range f.links {
		link()
	}
	return nil
}

// A branch is the names that start with the same parts.
type branch struct {
	// name is that of the array which has just these parts, if there is one.
	name     string
	branches map[string]*branch
}

func (b *branch) insert(name string) {
	for _, part := range strings.SplitN(name, separator, maxDepth) {
		if b.branches == nil {
			b.branches = map[string]*branch{}
		}
		if b.branches[part] == nil {
			b.branches[part] = &branch{}
		}
		b = b.branches[part]
	}
	b.name = name
}

// field returns the branch that has a field's name, or failing that, the only one that has it in
// another letter case. It gives an empty branch if there is none.
func (b *branch) field(name string, of reflect.Type) *branch {
	if exact := b.branches[name]; exact != nil {
		return exact
	}
	var similar []*branch
	for part, other := range b.branches {
		if _, isOthers := of.FieldByName(part); strings.EqualFold(part, name) && !isOthers {
			similar = append(similar, other)
		}
	}
	if len(similar) != 1 {
		return &branch{}
	}
	return similar[0]
}

// leaves adds each array under b, by the rest of its name.
func (b *branch) leaves(prefix string, into map[string]*branch) {
	for part, other := range b.branches {
		if other.name != "" {
			into[prefix+part] = other
		}
		other.leaves(prefix+part+separator, into)
	}
}

// A filler plans all the writes before it makes any.
type filler struct {
	all []string
	// places take the arrays that have these names.
	names  []string
	places []reflect.Value
	// links then put new slices, entries and pointers in place, the innermost first.
	links []func()
}

func (f *filler) plan(path string, place reflect.Value, b *branch, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("%.40s… is nested more than %d deep, or holds itself", path, maxDepth)
	}
	isAbsent := b.name == "" && len(b.branches) == 0
	switch kind := place.Kind(); {
	case kind == reflect.Interface && isAbsent && place.IsNil():
		return nil
	case isArray(place.Type()), kind == reflect.Interface && place.NumMethod() == 0:
		if b.name == "" {
			return f.missing(path)
		}
		f.names = append(f.names, b.name)
		f.places = append(f.places, place)
		return nil
	case kind == reflect.Interface:
		if place.IsNil() || place.Elem().Kind() != reflect.Pointer {
			return fmt.Errorf("%s is a %s, and an archive does not say of what type: put a pointer in it first",
				path, place.Type())
		}
		return f.plan(path, place.Elem(), b, depth+1)
	case kind == reflect.Pointer:
		return f.planPointer(path, place, b, depth)
	case b.name != "" && len(b.branches) == 0:
		return fmt.Errorf("its %q is one array, and cannot fill a %s", b.name, place.Type())
	case kind == reflect.Struct:
		return f.planFields(path, place, b, depth)
	case kind == reflect.Map:
		return f.planEntries(path, place, b, depth)
	case kind == reflect.Slice, kind == reflect.Array:
		return f.planElements(path, place, b, depth)
	}
	return cannotHold(path, place.Type())
}

func (f *filler) missing(path string) error {
	const maxListed = 50
	listed := fmt.Sprintf("%q", f.all[:min(len(f.all), maxListed)])
	if len(f.all) > maxListed {
		listed += fmt.Sprintf(" and %d more", len(f.all)-maxListed)
	}
	return fmt.Errorf("it has no array %q: its arrays are %s", path, listed)
}

// planPointer leaves a nil pointer as it is if nothing was saved for it.
func (f *filler) planPointer(path string, place reflect.Value, b *branch, depth int) error {
	if !place.IsNil() {
		return f.plan(path, place.Elem(), b, depth+1)
	}
	if b.name == "" && len(b.branches) == 0 {
		return nil
	}
	pointer := reflect.New(place.Type().Elem())
	err := f.plan(path, pointer.Elem(), b, depth+1)
	f.links = append(f.links, func() { place.Set(pointer) })
	return err
}

func (f *filler) planFields(path string, place reflect.Value, b *branch, depth int) error {
	for i := range place.NumField() {
		field := place.Type().Field(i)
		if isLeftOut(field) {
			continue
		}
		err := f.plan(join(path, field.Name), tree.Field(place, i), b.field(field.Name, place.Type()), depth+1)
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *filler) planEntries(path string, place reflect.Value, b *branch, depth int) error {
	t := place.Type()
	entries := b.branches
	if takesWholeName(t.Elem()) {
		entries = map[string]*branch{}
		b.leaves("", entries)
	}
	if len(entries) == 0 && path != "" && place.Len() > 0 {
		return f.missing(join(path, "…"))
	}
	for _, part := range slices.Sorted(maps.Keys(entries)) {
		key, ok := keyOf(part, t.Key())
		if !ok {
			return fmt.Errorf("%q cannot be a key of a %s", part, t)
		}
		value := reflect.New(t.Elem()).Elem()
		if err := f.plan(join(path, part), value, entries[part], depth+1); err != nil {
			return err
		}
		f.links = append(f.links, func() {
			if place.IsNil() {
				place.Set(reflect.MakeMap(t))
			}
			place.SetMapIndex(key, value)
		})
	}
	return nil
}

func keyOf(part string, t reflect.Type) (key reflect.Value, ok bool) {
	key = reflect.New(t).Elem()
	if t.Kind() == reflect.String {
		key.SetString(part)
		return key, true
	}
	n, err := strconv.ParseInt(part, 10, 64)
	if err != nil || !key.CanInt() || key.OverflowInt(n) {
		return key, false
	}
	key.SetInt(n)
	return key, true
}

// planElements gives a slice as many elements as were saved, and keeps what is left out of those that it had.
func (f *filler) planElements(path string, place reflect.Value, b *branch, depth int) error {
	count := len(b.branches)
	switch {
	case count == 0 && place.Len() > 0:
		return f.missing(join(path, "0"))
	case count == 0:
		return nil
	case place.Kind() == reflect.Array && count != place.Len():
		return fmt.Errorf("%s has %d elements, and the archive has %d", path, place.Len(), count)
	}
	list := place
	if place.Kind() == reflect.Slice {
		list = reflect.MakeSlice(place.Type(), count, count)
		reflect.Copy(list, place)
	}
	for i := range count {
		index := strconv.Itoa(i)
		if b.branches[index] == nil {
			return f.missing(join(path, index))
		}
		if err := f.plan(join(path, index), list.Index(i), b.branches[index], depth+1); err != nil {
			return err
		}
	}
	f.links = append(f.links, func() { place.Set(list) })
	return nil
}
