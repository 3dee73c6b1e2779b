package proggen

import (
	"fmt"
	"slices"
)

type kind int

const (
	integerKind kind = iota
	floatKind
	complexKind
	boolKind
	stringKind
	anyKind // holds only plain values
	arrayKind
	structKind
	sliceKind
	mapKind
	pointerKind
	funcKind
	interfaceKind
)

// A typ is a Go type. Two are the same if their names are.
type typ struct {
	name     string
	kind     kind
	base     *typ // the predeclared type under a defined scalar
	bits     int
	signed   bool
	key      *typ // also a function's parameter
	elem     *typ // also a function's result
	length   int
	fields   []field
	methods  []*routine
	concrete []*typ // the types that implement an interface
}

type field struct {
	name     string
	typ      *typ
	embedded bool
}

var (
	intType     = &typ{name: "int", kind: integerKind, bits: 64, signed: true}
	runeType    = &typ{name: "int32", kind: integerKind, bits: 32, signed: true}
	byteType    = &typ{name: "uint8", kind: integerKind, bits: 8}
	float64Type = &typ{name: "float64", kind: floatKind, bits: 64}
	float32Type = &typ{name: "float32", kind: floatKind, bits: 32}
	boolType    = &typ{name: "bool", kind: boolKind}
	stringType  = &typ{name: "string", kind: stringKind}
	anyType     = &typ{name: "any", kind: anyKind}

	rareTypes = []*typ{
		runeType, byteType, float32Type,
		{name: "int8", kind: integerKind, bits: 8, signed: true},
		{name: "int16", kind: integerKind, bits: 16, signed: true},
		{name: "int64", kind: integerKind, bits: 64, signed: true},
		{name: "uint", kind: integerKind, bits: 64},
		{name: "uint16", kind: integerKind, bits: 16},
		{name: "uint32", kind: integerKind, bits: 32},
		{name: "uint64", kind: integerKind, bits: 64},
		{name: "complex64", kind: complexKind, bits: 64},
		{name: "complex128", kind: complexKind, bits: 128},
	}
)

func sliceOf(t *typ) *typ   { return &typ{name: "[]" + t.name, kind: sliceKind, elem: t} }
func pointerTo(t *typ) *typ { return &typ{name: "*" + t.name, kind: pointerKind, elem: t} }

func arrayOf(length int, t *typ) *typ {
	return &typ{name: fmt.Sprintf("[%d]%s", length, t), kind: arrayKind, length: length, elem: t}
}

func mapOf(key, elem *typ) *typ {
	return &typ{name: fmt.Sprintf("map[%s]%s", key, elem), kind: mapKind, key: key, elem: elem}
}

func funcOf(parameter, result *typ) *typ {
	return &typ{name: fmt.Sprintf("func(%s) %s", parameter, result), kind: funcKind, key: parameter, elem: result}
}

func (t *typ) String() string { return t.name }

func (t *typ) is(u *typ) bool { return t.name == u.name }

func (t *typ) integer() bool { return t.kind == integerKind }
func (t *typ) real() bool    { return t.kind <= floatKind }
func (t *typ) numeric() bool { return t.kind <= complexKind }
func (t *typ) scalar() bool  { return t.kind <= stringKind }
func (t *typ) ordered() bool { return t.real() || t.kind == stringKind }
func (*typ) whatever() bool  { return true }

// madeOf reports whether t and all its parts are of the given kinds.
func (t *typ) madeOf(allowed func(kind) bool) bool {
	if !allowed(t.kind) || t.elem != nil && !t.elem.madeOf(allowed) {
		return false
	}
	return !slices.ContainsFunc(t.fields, func(f field) bool { return !f.typ.madeOf(allowed) })
}

// plain types are comparable and printable, and their zero value is safe to use.
func (t *typ) plain() bool { return t.madeOf(func(k kind) bool { return k <= structKind }) }

// boxable types may go into an any. They hold none, so values cannot nest without end.
func (t *typ) boxable() bool {
	return t.madeOf(func(k kind) bool { return k <= structKind && k != anyKind })
}

// keyable types sort in one way when a map is printed.
func (t *typ) keyable() bool {
	return t.boxable() && t.madeOf(func(k kind) bool { return k != floatKind && k != complexKind })
}

func (t *typ) printable() bool { return t.madeOf(func(k kind) bool { return k <= mapKind }) }

func (t *typ) comparable() bool {
	return t.plain() || t.kind == pointerKind || t.kind == interfaceKind
}

// size is about how many scalars a literal of t holds.
func (t *typ) size() int {
	n := 1
	if t.elem != nil {
		n += max(t.length, 1) * t.elem.size()
	}
	for _, f := range t.fields {
		n += f.typ.size()
	}
	return n
}

// someType draws one of the program's types, or int if none fits.
func (g *generator) someType(fits func(*typ) bool) *typ {
	for range 20 {
		if t := choose(g, g.types...); fits(t) {
			return t
		}
	}
	return intType
}

func (g *generator) smallType() *typ { return g.someType(func(t *typ) bool { return t.size() <= 5 }) }

func (g *generator) compositeType() *typ {
	switch g.IntN(6) {
	case 0:
		return arrayOf(1+g.IntN(3), g.smallType())
	case 1:
		return mapOf(g.someType((*typ).keyable), g.someType((*typ).plain))
	case 2:
		return pointerTo(g.someType((*typ).whatever))
	case 3:
		return funcOf(g.someType((*typ).scalar), g.smallType())
	}
	return sliceOf(g.smallType())
}
