package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/transform"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/show/diagram"
)

// A program that needs more boxes or arrows than these is summarised.
const (
	maxBoxes  = 60
	maxArrows = 150
	// maxListing is the most nodes whose listing is the plain text.
	maxListing = 400
)

func programDraft(program *transform.Program) Draft {
	p := program.Named()
	if len(p.Nodes) == 0 {
		return nil
	}
	g, whole := wholeGraph(p)
	if !whole {
		g = summaryGraph(p)
	}
	drawing, err := g.Layout()
	if err != nil {
		return withText(fmt.Sprintf("(%v)\n%s", err, p.Program), part{data: forms{}})
	}
	text := ""
	if len(p.Nodes) > maxListing {
		text = census(p)
	}
	draft := withText(text, drawn(drawing.Whole(legend(g)...).Picture(), ""))
	if !whole {
		draft = append(draft, prose(quiet(census(p)), census(p)))
	}
	return draft
}

var styleNames = []string{
	diagram.Input: "input", diagram.Step: "function", diagram.Derived: "derivative", diagram.Guard: "branch taken", diagram.Output: "output",
}

func legend(g diagram.Graph) (keys []diagram.Key) {
	for _, style := range []diagram.Style{diagram.Input, diagram.Step, diagram.Derived, diagram.Guard, diagram.Output} {
		if slices.ContainsFunc(g.Nodes, func(n diagram.Node) bool { return n.Style == style }) {
			keys = append(keys, diagram.Key{Colour: style.Fill(), Meaning: styleNames[style]})
		}
	}
	return keys
}

// boxed returns the nodes that get a box. A scalar constant is written where it
// is used, and an input that is only taken apart is shown as its elements.
func boxed(p *naming.Program) (nodes []ir.Ref) {
	apart, whole := make([]bool, len(p.Nodes)), make([]bool, len(p.Nodes))
	for r := range ir.Ref(len(p.Nodes)) {
		ir.Pace(r)
		for _, x := range p.Operands(r) {
			apart[x], whole[x] = apart[x] || p.IsElement(r), whole[x] || !p.IsElement(r)
		}
	}
	for _, r := range p.Outputs {
		whole[r] = true
	}
	for r := range ir.Ref(len(p.Nodes)) {
		if (p.Nodes[r].Op != ir.OpConst || p.Type(r).Rank() > 0) && (whole[r] || !apart[r]) && !p.HasResults(r) {
			nodes = append(nodes, r)
		}
	}
	return nodes
}

func styleOf(p *naming.Program, r ir.Ref) diagram.Style {
	switch op := p.Nodes[r].Op; {
	case op == ir.OpInput || p.IsElement(r):
		return diagram.Input
	case op == ir.OpConst:
		return diagram.Constant
	case op == ir.OpGuard:
		return diagram.Guard
	case p.Mark(r).Derived:
		return diagram.Derived
	}
	return diagram.Step
}

func typeNotes(t ir.Type) []diagram.Note {
	if t.Rank() == 0 && (t.Equal(ir.Type{}) || !t.DType.Inexact()) {
		return nil
	}
	return []diagram.Note{{Text: t.String(), Tone: diagram.Quiet}}
}

func wholeGraph(p *naming.Program) (g diagram.Graph, fits bool) {
	nodes := boxed(p)
	if len(nodes)+len(p.Outputs) > maxBoxes {
		return g, false
	}
	names := p.Distinct(slices.DeleteFunc(slices.Clone(nodes), func(r ir.Ref) bool { return p.Nodes[r].Op == ir.OpGuard }))
	add := func(node diagram.Node, operands ...ir.Ref) {
		for i, x := range operands {
			if from := slices.Index(nodes, x); from >= 0 && !slices.Contains(operands[:i], x) {
				g.Edges = append(g.Edges, diagram.Edge{From: from, To: len(g.Nodes)})
			}
		}
		g.Nodes = append(g.Nodes, node)
	}
	for _, r := range nodes {
		node := diagram.Node{Title: names.Name(r), Notes: typeNotes(p.Type(r)), Style: styleOf(p, r)}
		switch node.Style {
		case diagram.Input:
		case diagram.Constant:
			node.Title += " = " + naming.Clip(p.Label(r), 24)
		case diagram.Guard:
			node.Title = fmt.Sprintf("%s is %t", names.Name(p.Operands(r)[0]), p.Instr(r).N != 0)
		default:
			node.Title += " = " + p.Expression(r, names.Name)
		}
		add(node, p.Reads(r)...)
	}
	for i, r := range p.Outputs {
		node := diagram.Node{Title: "result", Style: diagram.Output}
		if len(p.Outputs) > 1 {
			node.Title = fmt.Sprint("result ", i)
		}
		if !slices.Contains(nodes, r) {
			node.Title += " = " + names.Name(r)
		}
		add(node, r)
	}
	return g, len(g.Edges) <= maxArrows
}

// A group is the nodes that share a box in a summary.
type group struct {
	style diagram.Style
	site  host.Site
	input string
}

// summaryGraph has a box for each expression in the source, however often a
// loop ran it. If that is still too much, it has one for each kind of node.
func summaryGraph(p *naming.Program) diagram.Graph {
	g, fits := groupedGraph(p, func(r ir.Ref) group {
		switch style := styleOf(p, r); {
		case style != diagram.Input:
			return group{style: style, site: p.Mark(r).Site}
		case p.IsElement(r):
			r = p.Operands(r)[0]
		}
		return group{style: diagram.Input, input: p.Variable(r)}
	})
	if !fits {
		g, _ = groupedGraph(p, func(r ir.Ref) group { return group{style: styleOf(p, r)} })
	}
	return g
}

func groupedGraph(p *naming.Program, groupOf func(ir.Ref) group) (g diagram.Graph, fits bool) {
	boxes, boxOf, counts := map[group]int{}, make([]int, len(p.Nodes)), []int{}
	arrows := map[diagram.Edge]bool{}
	join := func(x ir.Ref, to int) {
		if e := (diagram.Edge{From: boxOf[x], To: to}); p.Nodes[x].Op != ir.OpConst && e.From != to && !arrows[e] {
			arrows[e], g.Edges = true, append(g.Edges, e)
		}
	}
	for r := range ir.Ref(len(p.Nodes)) {
		if ir.Pace(r); p.Nodes[r].Op == ir.OpConst {
			continue
		}
		key := groupOf(r)
		box, known := boxes[key]
		if !known {
			box, boxes[key] = len(counts), len(counts)
			g.Nodes, counts = append(g.Nodes, groupBox(p, r, key)), append(counts, 0)
		}
		boxOf[r] = box
		counts[box]++
		for _, x := range p.Operands(r) {
			join(x, box)
		}
		if len(g.Nodes) > maxBoxes || len(g.Edges) > maxArrows {
			return g, false
		}
	}
	for box, count := range counts {
		if n := &g.Nodes[box]; count > 1 && n.Style != diagram.Input {
			n.Notes = append(n.Notes, diagram.Note{Text: fmt.Sprint(count, " operations"), Tone: diagram.Quiet})
		}
	}
	for _, r := range p.Outputs {
		join(r, len(g.Nodes))
	}
	g.Nodes = append(g.Nodes, diagram.Node{Title: "result", Style: diagram.Output})
	return g, true
}

func groupBox(p *naming.Program, first ir.Ref, key group) diagram.Node {
	source := naming.Source(key.site)
	node := diagram.Node{Title: naming.Clip(cmp.Or(key.input, source.Text, styleNames[key.style]), 32), Style: key.style}
	switch {
	case key.input != "":
		node.Notes = typeNotes(p.Type(first))
	case source.Text != "" && key.style == diagram.Derived:
		node.Title = "∂ of " + node.Title
	case source.Variable != "" && !strings.HasPrefix(source.Text, source.Variable+" "):
		node.Title = naming.Clip(source.Variable, 16) + " = " + node.Title
	}
	return node
}

// census counts the operations of a program by kind.
func census(p *naming.Program) string {
	const listed = 10
	counts, total, derived := map[ir.Op]int{}, 0, 0
	for r := range ir.Ref(len(p.Nodes)) {
		if op := p.Nodes[r].Op; op != ir.OpConst && op != ir.OpInput && op != ir.OpResult {
			counts[op]++
			if total++; p.Mark(r).Derived {
				derived++
			}
		}
	}
	var kinds []string
	for i, op := range slices.SortedFunc(maps.Keys(counts), func(a, b ir.Op) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }) {
		if i == listed {
			kinds = append(kinds, "…")
			break
		}
		kinds = append(kinds, fmt.Sprint(counts[op], " ", op))
	}
	return fmt.Sprintf("Summary of a program of %d operations, %d of them from derivative rules: %s. Its String method lists them all.",
		total, derived, strings.Join(kinds, ", "))
}
