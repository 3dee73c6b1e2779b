// Package named gives each array in a Go value a name, such as "Layers.0.W", and fills a value from
// arrays that have such names. Its errors give the cause alone.
//
// An array is a tensor, a number, or nested slices or arrays of numbers. Structs, maps and other
// slices add a part to the name, and pointers and interfaces add none.
package named

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/ir"
)

const (
	separator = "."
	// maxDepth stops the descent into a value that holds itself.
	maxDepth = 100
)

func join(prefix, part string) string {
	if prefix == "" {
		return part
	}
	return prefix + separator + part
}

// isArray reports whether a value of type t is stored as one array.
func isArray(t reflect.Type) bool {
	element, _ := elementOf(t)
	_, isNumber := tree.DTypeOf(element.Kind())
	return isNumber || tree.IsTensor(t)
}

// elementOf returns what nested slices or arrays hold, and how deep.
func elementOf(t reflect.Type) (element reflect.Type, rank int) {
	for rank < maxDepth && (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) {
		t = t.Elem()
		rank++
	}
	return t, rank
}

// Collect returns the arrays in a struct or map by name.
func Collect(v reflect.Value) (map[string]ir.Value, error) {
	values := collection{}
	if !v.IsValid() {
		return nil, errors.New("nil is not a struct or map of tensors")
	}
	return values, values.add("", v, 0)
}

type collection map[string]ir.Value

func (c collection) add(name string, v reflect.Value, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("%.40s… is nested more than %d deep, or holds itself", name, maxDepth)
	}
	if isArray(v.Type()) {
		return c.addArray(name, v)
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if v.IsNil() && name == "" {
			return fmt.Errorf("a nil %s holds no tensors", v.Type())
		}
		if v.IsNil() {
			return nil
		}
		return c.add(name, v.Elem(), depth+1)
	case reflect.Struct:
		return c.addFields(name, v, depth)
	case reflect.Map:
		return c.addEntries(name, v, depth)
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			if err := c.add(join(name, strconv.Itoa(i)), v.Index(i), depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	return cannotHold(name, v.Type())
}

func cannotHold(name string, t reflect.Type) error {
	if name == "" {
		return fmt.Errorf("a %s is not a struct or map of tensors", t)
	}
	return fmt.Errorf("%s is a %s, and an archive holds only tensors and numbers: "+
		"tag the field `npz:\"-\"` to leave it out",
		name, t)
}

// isLeftOut holds for the fields that are neither saved nor loaded.
func isLeftOut(field reflect.StructField) bool {
	return field.Name == "_" || field.Tag.Get("npz") == "-"
}

func (c collection) addArray(name string, v reflect.Value) error {
	if name == "" {
		return fmt.Errorf("one %s needs no archive: use Save, or put it in a struct or map", v.Type())
	}
	if _, taken := c[name]; taken {
		return fmt.Errorf("two of its arrays would be named %q", name)
	}
	if err := fault.Catch(func() { c[name] = tree.Literal(name, v.Interface()) }); err != nil {
		return err
	}
	return nil
}

func (c collection) addFields(name string, v reflect.Value, depth int) error {
	held := reflect.New(v.Type()).Elem() // a private field can be read only through its address
	held.Set(v)
	for i := range held.NumField() {
		field := held.Type().Field(i)
		if isLeftOut(field) {
			continue
		}
		if err := c.add(join(name, field.Name), tree.Field(held, i), depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (c collection) addEntries(name string, v reflect.Value, depth int) error {
	for key, value := range v.Seq2() {
		var part string
		switch {
		case key.Kind() == reflect.String:
			part = key.String()
		case key.CanInt():
			part = strconv.FormatInt(key.Int(), 10)
		default:
			return fmt.Errorf("the keys of a %s are neither strings nor ints", v.Type())
		}
		if part == "" || strings.ContainsAny(part, "\x00\\") {
			return fmt.Errorf("the key %q cannot name an array in an archive", part)
		}
		if strings.Contains(part, separator) && !takesWholeName(v.Type().Elem()) {
			return fmt.Errorf("the key %q has a %q, which in an archive sets off what the entry holds", part, separator)
		}
		if err := c.add(join(name, part), value, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// takesWholeName reports whether all the rest of a name is the key, in a map of this type.
func takesWholeName(element reflect.Type) bool {
	return isArray(element) || element.Kind() == reflect.Interface
}
