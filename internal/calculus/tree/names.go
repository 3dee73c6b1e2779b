package tree

// LeafNames returns the Go expression of each leaf, for a value that is called root.
func (t *Tree) LeafNames(root string) []string {
	names := make([]string, 0, len(t.Leaves))
	var visit func(at int, to path)
	visit = func(at int, to path) {
		n := &t.nodes[at]
		if n.class.isLeaf() {
			names = append(names, to.String())
			return
		}
		for i, part := 0, at+1; n.hasLeaves && i < n.parts; i, part = i+1, t.nodes[part].end {
			switch n.class {
			case record:
				visit(part, append(to, fieldStep{n.typ, i}))
			case list:
				visit(part, append(to, i))
			case box, pointer:
				visit(part, to)
			default:
				visit(part, append(to, n.fixed.Index(i)))
			}
		}
	}
	visit(0, path{root})
	return names
}
