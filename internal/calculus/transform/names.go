package transform

import (
	"slices"

	"github.com/nabla-go/nabla/internal/calculus/tree"
	"github.com/nabla-go/nabla/internal/inspect/naming"
)

// inputNames calls run, which calls f, and names the leaves of f's argument after its parameters.
func (f *function) inputNames(run func()) []naming.Leaf {
	parameters := f.host.Parameters(run)
	if slices.Contains(parameters, "_") || slices.Contains(parameters, "") {
		parameters = nil
	}
	if len(parameters) == 1 {
		return leafNames(f.in, parameters[0])
	}
	names := leafNames(f.in, "x")
	if len(names) == 1 && slices.Equal(f.in.Leaves[0].Shape, []int{len(parameters)}) {
		names[0].Elements = parameters
	}
	return names
}

func leafNames(t *tree.Tree, root string) (leaves []naming.Leaf) {
	for _, name := range t.LeafNames(root) {
		leaves = append(leaves, naming.Leaf{Name: name})
	}
	return leaves
}

// Named returns the nodes with the user's names for them.
func (p *Program) Named() *naming.Program {
	if p == nil {
		return naming.Of(p.IR(), nil)
	}
	return naming.Of(p.IR().Unpacked(), p.names)
}
