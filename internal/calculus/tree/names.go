package tree

import (
	"fmt"
	"slices"
	"strings"
)

// maxSteps bounds a path. The start of a longer one is left out.
const maxSteps = 24

// path returns the Go expression of a node, for a value that is called root.
func (t *Tree) path(root string, at int) string {
	var steps []string
	for n := &t.nodes[at]; n.parent >= 0; n = &t.nodes[n.parent] {
		if len(steps) == maxSteps {
			root += "…"
			break
		}
		switch parent := &t.nodes[n.parent]; parent.class {
		case record:
			steps = append(steps, "."+parent.typ.Field(n.index).Name)
		case list:
			steps = append(steps, fmt.Sprintf("[%d]", n.index))
		case table:
			steps = append(steps, fmt.Sprintf("[%v]", parent.fixed.Index(n.index)))
		}
	}
	slices.Reverse(steps)
	return root + strings.Join(steps, "")
}

// LeafNames returns the Go expression of each leaf, for a value that is called root.
func (t *Tree) LeafNames(root string) []string {
	names := make([]string, 0, len(t.Leaves))
	for at := range t.nodes {
		if t.nodes[at].class.isLeaf() {
			names = append(names, t.path(root, at))
		}
	}
	return names
}

// Difference names the first thing that keeps two trees from being Equal, or is "".
func (t *Tree) Difference(u *Tree, root string) string {
	at := t.firstDifference(u)
	switch {
	case at < 0:
	case t.nodes[at].kept.IsValid():
		return "the pointer " + t.path(root, at)
	case t.nodes[at].parts > 0:
		return "the structure of " + t.path(root, at)
	default:
		return t.path(root, at)
	}
	for i, leaf := range t.Leaves {
		if !leaf.Equal(u.Leaves[i]) {
			return "the shape or dtype of " + t.LeafNames(root)[i]
		}
	}
	return ""
}

// OpaquePart names the first thing that makes the tree Opaque, with its type.
func (t *Tree) OpaquePart(root string) string {
	at := slices.IndexFunc(t.nodes, func(n node) bool { return n.class == opaque && !n.isNil })
	return fmt.Sprintf("%s, a %s", t.path(root, at), t.nodes[at].typ)
}
