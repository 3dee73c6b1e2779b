package nested

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// pick returns the items that are marked.
func pick[T any](items []T, marked []bool) (some []T) {
	for i, item := range items {
		if marked[i] {
			some = append(some, item)
		}
	}
	return some
}

// spread undoes pick, with Absent for what is not marked.
func spread(some []ir.Value, marked []bool) []ir.Value {
	all := absent(len(marked))
	for i, is := range marked {
		if is {
			all[i], some = some[0], some[1:]
		}
	}
	return all
}

func absent(n int) []ir.Value { return slices.Repeat([]ir.Value{ir.Absent}, n) }

func present(values []ir.Value) []ir.Value {
	return slices.DeleteFunc(slices.Clone(values), func(v ir.Value) bool { return !v.Present() })
}

// orZeros returns the values, with zeros of the given types for those that are Absent.
func orZeros(values []ir.Value, types []ir.Type) []ir.Value {
	values = slices.Clone(values)
	for i, v := range values {
		if !v.Present() {
			values[i] = ir.Float(0).As(types[i].DType).Broadcast(types[i].Shape...)
		}
	}
	return values
}

// include marks in a whatever b marks, and reports whether that was more.
func include(a, b []bool) (grew bool) {
	for i, is := range b {
		grew = grew || (is && !a[i])
		a[i] = a[i] || is
	}
	return grew
}

func count(marked []bool) int { return len(pick(marked, marked)) }

func truth(like ir.Type) ir.Type { return ir.Type{DType: array.Bool, Shape: like.Shape} }

func truths(like []ir.Type) []ir.Type {
	types := make([]ir.Type, len(like))
	for i, t := range like {
		types[i] = truth(t)
	}
	return types
}

// each returns f of every value. Absent stays Absent.
func each(values []ir.Value, f func(ir.Value) ir.Value) []ir.Value {
	values = slices.Clone(values)
	for i, v := range values {
		if v.Present() {
			values[i] = f(v)
		}
	}
	return values
}
