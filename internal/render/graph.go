package render

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/diagram"
	"github.com/nabla-go/nabla/internal/ir"
	"github.com/nabla-go/nabla/internal/transform"
)

// Of a program of more than maxBoxes nodes, only the start and the end are drawn.
const (
	maxBoxes   = 80
	firstBoxes = 12
	lastBoxes  = 12
)

// programOf returns what an *autodiff.Program holds, and nil for any other value.
func programOf(v reflect.Value) *ir.Program {
	if under := reflect.TypeFor[*transform.Program](); v.CanConvert(under) {
		return v.Convert(under).Interface().(*transform.Program).IR()
	}
	return nil
}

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
		g.Nodes = append(g.Nodes, diagram.Node{Title: fmt.Sprint("y", i), Style: diagram.Output, From: []int{boxOf(r)}})
	}
	if more := len(p.Outputs) - lastBoxes; more > 0 {
		g.Caption = fmt.Sprintf("%d more outputs are not drawn", more)
	}
	return g
}

func describeNode(p *ir.Program, r ir.Ref) diagram.Node {
	const maxDetail = 24
	in := p.Instr(r)
	node := diagram.Node{Title: titleOf(p, r)}
	_, parameters, _ := strings.Cut(p.Label(r), " ")
	switch {
	case in.Op == ir.OpInput:
		node.Style = diagram.Input
	case in.Op == ir.OpConst:
		node.Style, parameters = diagram.Constant, ""
	case in.Derived:
		node.Style = diagram.Derived
	}
	if len(parameters) > maxDetail {
		parameters = parameters[:maxDetail] + "…"
	}
	if parameters != "" {
		node.Details = append(node.Details, parameters)
	}
	if !p.Nodes[r].Unboxed() {
		node.Details = append(node.Details, in.Type.String())
	}
	if operands := p.Operands(r); len(operands) > 1 && len(operands) <= 3 && !slices.Contains(symmetric, in.Op) {
		var names []string
		for _, operand := range operands {
			names = append(names, titleOf(p, operand))
		}
		node.Details = append(node.Details, strings.Join(names, ", "))
	}
	return node
}

// symmetric lists the common operations whose operands can change places. The
// box of any other names its operands, since arrows do not show their order.
var symmetric = []ir.Op{ir.OpAdd, ir.OpMul, ir.OpMax, ir.OpMin, ir.OpEqual, ir.OpNotEqual, ir.OpAnd, ir.OpOr}

func titleOf(p *ir.Program, r ir.Ref) string {
	switch op := p.Nodes[r].Op; {
	case op == ir.OpInput:
		return p.Label(r)
	case op == ir.OpConst && p.Type(r).Rank() == 0:
		return rounded(element(p.Const(r).Array(), 0))
	default:
		return op.String()
	}
}
