package transform

import (
	"reflect"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A feed is the rows of Scan, in order. The nil feed, which is Iterate's, has rows with nothing in them.
type feed struct {
	groups []group
	count  int
	narrow bool
	// seats says where each row is, if there are several groups.
	seats []seat
	// stacks has each leaf of all rows, unless those are uneven: of more than one type.
	stacks []ir.Value
	uneven bool
}

type seat struct{ group, row int }

func feedOf(op string, x reflect.Type, rows reflect.Value) *feed {
	f := &feed{}
	f.groups, f.narrow = rowsOf(op, x, rows)
	for _, g := range f.groups {
		for i, isTensor := range g.in.Tensors() {
			if !isTensor {
				g.leaves[i] = g.leaves[i].To(nil).As(array.Float64) // plain Go computes on the host
			}
		}
		f.count += len(g.places)
		f.uneven = f.uneven || !slices.EqualFunc(g.in.Leaves, f.groups[0].in.Leaves, ir.Type.Equal)
	}
	switch {
	case len(f.groups) > 1:
		f.merge()
	case len(f.groups) == 1 && len(f.groups[0].leaves) > 0:
		f.stacks = f.groups[0].leaves
		f.count = f.stacks[0].Shape()[0]
	}
	return f
}

func (f *feed) merge() {
	f.seats = make([]seat, f.count)
	var places []int
	for i, g := range f.groups {
		for row, place := range g.places {
			f.seats[place] = seat{i, row}
		}
		places = append(places, g.places...)
	}
	if f.uneven {
		return
	}
	order := indices(ir.Inverse(places))
	for k := range f.groups[0].leaves {
		parts := make([]ir.Value, len(f.groups))
		for i, g := range f.groups {
			parts[i] = g.leaves[k]
		}
		f.stacks = append(f.stacks, ir.Concat(0, parts...).Gather(order))
	}
}

func (f *feed) seatOf(i int) seat {
	if f.seats == nil {
		return seat{0, i}
	}
	return f.seats[i]
}

func (f *feed) shapeAt(i int) *tree.Tree {
	if f == nil {
		return nil
	}
	return f.groups[f.seatOf(i).group].in
}

// at returns the structure and the leaves of a row.
func (f *feed) at(i int) (*tree.Tree, []ir.Value) {
	if f == nil {
		return nil, nil
	}
	s := f.seatOf(i)
	return f.shapeAt(i), rowAt(f.groups[s.group].leaves, s.row)
}

// from returns the stacks of the rows from one on.
func (f *feed) from(first int) (stacks []ir.Value) {
	if f == nil {
		return nil
	}
	for _, stack := range f.stacks {
		stacks = append(stacks, stack.SliceAxis(0, first, f.count-first, 1))
	}
	return stacks
}
