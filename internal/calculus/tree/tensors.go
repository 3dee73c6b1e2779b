package tree

// Tensors reports for each leaf whether it is a tensor, and not plain float64s.
func (t *Tree) Tensors() (tensors []bool) {
	for _, n := range t.nodes {
		if n.class.isLeaf() {
			tensors = append(tensors, n.class == tensor)
		}
	}
	return tensors
}
