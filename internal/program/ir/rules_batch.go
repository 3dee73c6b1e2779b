package ir

// Batched does the operation for each row; see Entry.Batch.
func (u *Use) Batched(batched []bool, rows int) Value {
	if e := &table[u.Op]; !e.Elementwise() {
		return e.Batch(u, batched, rows)
	}
	return batchPointwise(u, batched, rows)
}

func batchPointwise(u *Use, batched []bool, _ int) Value {
	x := make([]Value, len(u.X))
	for i, v := range u.X {
		if x[i] = v; batched[i] {
			x[i] = v.Expand(1, u.Type.Rank()+1-v.Rank())
		}
	}
	return u.With(x...)
}

// allBatched returns the operands, with a leading axis on those that had none.
func (u *Use) allBatched(batched []bool, rows int) []Value {
	x := make([]Value, len(u.X))
	for i, v := range u.X {
		if x[i] = v; !batched[i] {
			x[i] = v.Broadcast(prepend(rows, v.Shape())...)
		}
	}
	return x
}

// batchLeading is the Batch of an operation that already works on any leading axes.
func batchLeading(u *Use, batched []bool, rows int) Value {
	return u.With(u.allBatched(batched, rows)...)
}

// batchLeadingAll is batchLeading for an operation that has several results.
func batchLeadingAll(u *Use, batched []bool, rows int) []Value {
	return u.WithAll(u.allBatched(batched, rows)...)
}

func prepend(first int, rest []int) []int { return append([]int{first}, rest...) }

// shifted renumbers axes for one more in front.
func shifted(axes []int) []int {
	out := make([]int, len(axes))
	for i, axis := range axes {
		out[i] = axis + 1
	}
	return out
}
