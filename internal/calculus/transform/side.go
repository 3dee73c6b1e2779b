package transform

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A side is the inputs or the outputs, and which of them count. The elements of those are its coordinates.
type side struct {
	types   []ir.Type
	counted func(ir.Type) bool
}

func (s side) size() (n int) {
	for _, t := range s.types {
		if s.counted(t) {
			n += t.Size()
		}
	}
	return n
}

// units returns a range of the unit vectors of a side, as leaves with a leading axis.
func (s side) units(start, count int) []ir.Value {
	return s.unitsAt(count, func(row int) int { return start + row })
}

// unitsAt returns some unit vectors, of the coordinate given for each row.
func (s side) unitsAt(count int, coordinate func(row int) int) []ir.Value {
	leaves, offset := make([]ir.Value, len(s.types)), 0
	for i, t := range s.types {
		if leaves[i] = ir.Absent; !s.counted(t) {
			continue
		}
		a, size := array.New(ir.Type{Shape: append([]int{count}, t.Shape...)}), t.Size()
		for row := range count {
			if k := coordinate(row) - offset; k >= 0 && k < size {
				a.Data.([]float64)[row*size+k] = 1
			}
		}
		leaves[i], offset = ir.FromArray(a).As(t.DType), offset+size
	}
	return leaves
}

// unit returns one unit vector, in which the other leaves are Absent.
func (s side) unit(coordinate int) []ir.Value {
	leaves := slices.Repeat([]ir.Value{ir.Absent}, len(s.types))
	for i, t := range s.types {
		if !s.counted(t) {
			continue
		}
		if coordinate >= 0 && coordinate < t.Size() {
			a := array.New(ir.Type{Shape: t.Shape})
			a.Data.([]float64)[coordinate] = 1
			leaves[i] = ir.FromArray(a).As(t.DType)
		}
		coordinate -= t.Size()
	}
	return leaves
}

// join returns the coordinates of some leaves as a vector.
func (s side) join(leaves []ir.Value) ir.Value {
	var parts []ir.Value
	for i, t := range s.types {
		if s.counted(t) {
			parts = append(parts, leaves[i])
		}
	}
	return join(parts)
}

// split undoes join along the last axis. The leaves that do not count are Absent.
func (s side) split(v ir.Value) []ir.Value {
	parts := split(v, slices.DeleteFunc(slices.Clone(s.types), func(t ir.Type) bool { return !s.counted(t) }))
	leaves := slices.Repeat([]ir.Value{ir.Absent}, len(s.types))
	for i, t := range s.types {
		if s.counted(t) {
			leaves[i], parts = parts[0], parts[1:]
		}
	}
	return leaves
}
