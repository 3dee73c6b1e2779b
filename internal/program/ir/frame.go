package ir

import "github.com/nabla-go/nabla/internal/array"

// A Frame holds the numbers of a program's nodes, at eight bytes for a scalar.
type Frame struct {
	// Numbers has the number of each unboxed node, and for every other its place in arrays.
	Numbers []float64
	arrays  []*array.Array
}

// Get returns the concrete value of a node.
func (f *Frame) Get(p *Program, r Ref) Value {
	if n := &p.Nodes[r]; n.Unboxed() {
		return Value{num: f.Numbers[r], dtype: array.DType(n.typ)}
	}
	return Value{boxed: f.arrays[int(f.Numbers[r])]}
}

// Set stores the numbers of v for a node.
func (f *Frame) Set(r Ref, v Value) {
	if v.boxed == nil {
		f.Numbers[r] = v.num
		return
	}
	f.Numbers[r] = float64(len(f.arrays))
	f.arrays = append(f.arrays, v.boxed)
}
