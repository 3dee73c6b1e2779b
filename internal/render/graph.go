package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/diagram"
	"github.com/nabla-go/nabla/internal/ir"
)

// Of a program of more than maxBoxes nodes, only the start and the end are drawn.
const (
	maxBoxes   = 80
	firstBoxes = 24
	lastBoxes  = 12
)

func programForms(p *ir.Program) map[string]any {
	data := map[string]any{}
	addSVG(data, graphOf(p).SVG(), fmt.Sprintf("graph of a program of %d nodes", len(p.Nodes)))
	return data
}

func graphOf(p *ir.Program) diagram.Graph {
	// Nodes from gapStart up to gapEnd share one box.
	gapStart, gapEnd := len(p.Nodes), len(p.Nodes)
	if len(p.Nodes) > maxBoxes {
		gapStart, gapEnd = firstBoxes, len(p.Nodes)-lastBoxes
	}
	boxOf := func(r ir.Ref) int {
		if int(r) < gapEnd {
			return min(int(r), gapStart)
		}
		return gapStart + 1 + int(r) - gapEnd
	}
	var g diagram.Graph
	for r := range ir.Ref(len(p.Nodes)) {
		ir.Pace(r)
		box := boxOf(r)
		switch {
		case box != gapStart:
			g.Nodes = append(g.Nodes, describeNode(p, r))
		case int(r) == gapStart:
			g.Nodes = append(g.Nodes, diagram.Node{Title: fmt.Sprintf("%d more nodes", gapEnd-gapStart), Style: diagram.Omission})
		}
		node := &g.Nodes[box]
		for _, operand := range p.Operands(r) {
			if from := boxOf(operand); from != box && !slices.Contains(node.From, from) {
				node.From = append(node.From, from)
			}
		}
	}
	for i, r := range p.Outputs[:min(len(p.Outputs), lastBoxes)] {
		g.Nodes = append(g.Nodes, diagram.Node{Title: numbered("output", i, len(p.Outputs)), Style: diagram.Output, From: []int{boxOf(r)}})
	}
	if more := len(p.Outputs) - lastBoxes; more > 0 {
		g.Caption = fmt.Sprintf("%d more outputs are not drawn", more)
	}
	return g
}

func describeNode(p *ir.Program, r ir.Ref) diagram.Node {
	in := p.Instr(r)
	node := diagram.Node{Title: in.Op.String()}
	switch {
	case in.Op == ir.OpInput:
		node.Title, node.Style = numbered("input", slices.Index(p.Inputs, r), len(p.Inputs)), diagram.Input
	case in.Op == ir.OpConst:
		if node.Style = diagram.Constant; in.Type.Rank() == 0 {
			node.Title = rounded(element(p.Const(r).Array(), 0))
		}
	case in.Derived:
		node.Style = diagram.Derived
	}
	if line := formula(p, r); line != "" {
		node.Details = append(node.Details, line)
	}
	if !p.Nodes[r].Unboxed() {
		node.Details = append(node.Details, in.Type.String())
	}
	return node
}

func numbered(what string, i, count int) string {
	if count == 1 {
		return what
	}
	return fmt.Sprint(what, " ", i)
}

// formula names the node and its operands, since arrows do not show their order.
func formula(p *ir.Program, r ir.Ref) string {
	const maxNamed = 3
	var names []string
	for i, operand := range p.Operands(r) {
		if i == maxNamed {
			names = append(names, "…")
			break
		}
		names = append(names, nameOf(operand))
	}
	if len(names) == 0 {
		return nameOf(r)
	}
	return nameOf(r) + " ← " + strings.Join(names, ", ")
}

func nameOf(r ir.Ref) string { return fmt.Sprint("v", r) }
