package plan

import "github.com/nabla-go/nabla/internal/array"

// A view is elements of a slot.
type view struct {
	slot *Slot
	array.Layout
}

func (v view) with(l array.Layout) view { return view{v.slot, l} }

func (v view) dtype() array.DType { return v.slot.DType }
