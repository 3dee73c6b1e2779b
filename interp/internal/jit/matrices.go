package jit

import (
	"reflect"

	"gonum.org/v1/gonum/mat"

	"github.com/nabla-go/nabla/internal/machine/mir"
	"github.com/nabla-go/nabla/interp/internal/code"
)

// This file reads and writes the elements of gonum's matrices in place, as if they were slices.
// For an index out of range the vm calls the method, which panics in its own words.

var accessors = map[string]libraryCall{
	"(*mat.Dense).At":              getter(denseElement),
	"(*mat.Dense).Set":             setter(denseElement),
	"(*mat.Dense).Dims":            sizes[mat.Dense]("Rows", "Cols"),
	"(*mat.VecDense).AtVec":        getter(vectorElement),
	"(*mat.VecDense).SetVec":       setter(vectorElement),
	"(*mat.VecDense).Len":          sizes[mat.VecDense]("N"),
	"(*mat.SymDense).At":           getter(symmetricElement),
	"(*mat.SymDense).SetSym":       setter(symmetricElement),
	"(*mat.SymDense).SymmetricDim": sizes[mat.SymDense]("N"),
}

// A matrix is one of gonum's, which each keep a struct of package blas64 in their field mat.
type matrix struct {
	*builder
	raw    mir.Place
	fields reflect.Type
}

func matrixAt[M any](b *builder, pointer *value) matrix {
	b.giveUpIf(b.NonZero(pointer.bits).Not())
	raw, _ := reflect.TypeFor[M]().FieldByName("mat")
	return matrix{b, mir.Place{Base: pointer.bits, Offset: int(raw.Offset)}, raw.Type}
}

func (m matrix) field(name string) mir.Place {
	field, found := m.fields.FieldByName(name)
	if !found {
		panic("jit: gonum's matrix has no field " + name)
	}
	return m.raw.Plus(int(field.Offset))
}

func (m matrix) size(name string) *mir.Value { return m.Load(mir.Int64, m.field(name)) }

// below returns an index, which must be less than a field.
func (m matrix) below(name string, index *value) *mir.Value {
	m.giveUpIf(mir.Is(index.bits, mir.Below, m.size(name)).Not())
	return index.bits
}

// at returns the element of the data at row·step + column.
func (m matrix) at(row *mir.Value, step string, column *mir.Value) location {
	const floatBytes, lengthOffset = 8, 8
	index := m.Binary(mir.Add, m.Binary(mir.Mul, row, m.size(step)), column)
	data := m.Load(mir.Address, m.field("Data"))
	length := m.Load(mir.Int64, m.field("Data").Plus(lengthOffset))
	m.giveUpIf(mir.Is(index, mir.Below, length).Not())
	whole := func() (_, _ *mir.Value) { return data, m.Binary(mir.Mul, length, m.Int(floatBytes)) }
	return location{m.element(mir.Place{Base: data}, index, floatBytes), whole}
}

// A locator finds an element from a receiver and some indices.
type locator func(b *builder, arguments []*value) location

func denseElement(b *builder, arguments []*value) location {
	m := matrixAt[mat.Dense](b, arguments[0])
	return m.at(m.below("Rows", arguments[1]), "Stride", m.below("Cols", arguments[2]))
}

func vectorElement(b *builder, arguments []*value) location {
	m := matrixAt[mat.VecDense](b, arguments[0])
	return m.at(m.below("N", arguments[1]), "Inc", b.Int(0))
}

// symmetricElement is in the upper triangle.
func symmetricElement(b *builder, arguments []*value) location {
	m := matrixAt[mat.SymDense](b, arguments[0])
	i, j := m.below("N", arguments[1]), m.below("N", arguments[2])
	upper := mir.Is(i, mir.Less, j)
	return m.at(b.Select(upper, i, j), "Stride", b.Select(upper, j, i))
}

func getter(locate locator) libraryCall {
	return func(b *builder, i *code.Call, arguments []*value) {
		b.set(i.Results[0], b.loadLeaf(locate(b, arguments).Place, mir.Float64, 0))
	}
}

func setter(locate locator) libraryCall {
	return func(b *builder, i *code.Call, arguments []*value) {
		to := locate(b, arguments)
		b.storeOnHeap(to, i.Args[len(i.Args)-1].Layout, b.forHeap(arguments[len(arguments)-1:]))
	}
}

func sizes[M any](fields ...string) libraryCall {
	return func(b *builder, i *code.Call, arguments []*value) {
		m := matrixAt[M](b, arguments[0])
		for k, name := range fields {
			b.setWords(i.Results[k], m.size(name))
		}
	}
}
