package ir

import (
	"fmt"
	"slices"
	"strings"
)

// shownElements is the size of the largest constant that is written out.
const shownElements = 6

// Label names a node without its operands: "x0", "2", "sin" or "sum axes=[0]".
func (p *Program) Label(r Ref) string {
	switch in := p.Instr(r); in.Op {
	case OpInput:
		at, _ := slices.BinarySearch(p.Inputs, r)
		return fmt.Sprint("x", at)
	case OpConst:
		if in.Type.Size() > shownElements {
			return "const"
		}
		return p.Const(r).Array().Text("%v")
	default:
		return strings.TrimSpace(in.Op.String() + " " + in.parameters())
	}
}

func (in *Instr) parameters() string {
	switch p := in.Params; in.Op {
	case OpGuard:
		return fmt.Sprint("is=", in.N != 0)
	case OpResult:
		return fmt.Sprint(in.N)
	case OpBlock:
		return fmt.Sprint("at=", in.N)
	case OpAssemble:
		if !slices.Equal(p.Start, Axes(len(p.Start))) {
			return fmt.Sprint("at=", p.Start)
		}
	case OpCheckIndex:
		return fmt.Sprint("below=", p.Start[0])
	case OpSlice, OpPad:
		return fmt.Sprint("start=", p.Start, " step=", p.Step)
	case OpMatMul:
		return []string{"", "transposed=left", "transposed=right", "transposed=both"}[in.N]
	default:
		if describe := table[in.Op].Parameters; describe != nil {
			return describe(in)
		}
		if p != nil && p.Axes != nil {
			return fmt.Sprint("axes=", p.Axes)
		}
	}
	return ""
}

// String lists the program, an operation to a line. A body follows its operation, and has names of its own.
func (p *Program) String() string {
	names, count := make([]string, len(p.Nodes)), 0
	list := func(refs []Ref) string {
		words := make([]string, len(refs))
		for i, r := range refs {
			words[i] = names[r]
		}
		return strings.Join(words, ", ")
	}
	var inputs []string
	var body strings.Builder
	for i := range p.Nodes {
		Pace(i)
		r := Ref(i)
		switch in := p.Instr(r); {
		case in.Op == OpInput:
			names[r] = p.Label(r)
			inputs = append(inputs, fmt.Sprint(names[r], " ", in.Type))
		case in.Op == OpConst && in.Type.Rank() == 0:
			names[r] = p.Label(r)
		case in.Op == OpResult:
			names[r] = names[p.Results(p.Operands(r)[0])[in.N]]
		case p.HasResults(r):
			var results []string
			for _, result := range p.Results(r) {
				names[result] = fmt.Sprint("v", count)
				count++
				results = append(results, fmt.Sprint(names[result], " ", p.Type(result)))
			}
			call := strings.TrimSpace(fmt.Sprintf("%s(%s) %s", in.Op, list(p.Operands(r)), in.parameters()))
			fmt.Fprintf(&body, "\t%s = %s", strings.Join(results, ", "), call)
			for _, nested := range in.Params.Bodies {
				body.WriteString(" " + strings.ReplaceAll(nested.String(), "\n", "\n\t"))
			}
			body.WriteString("\n")
		case in.Op == OpGuard:
			fmt.Fprintf(&body, "\tguard %s is %t\n", list(p.Operands(r)), in.N != 0)
		default:
			names[r] = fmt.Sprint("v", count)
			count++
			value := p.Label(r)
			if in.Op != OpConst {
				value = strings.TrimSpace(fmt.Sprintf("%s(%s) %s", in.Op, list(p.Operands(r)), in.parameters()))
			}
			fmt.Fprintf(&body, "\t%s %s = %s\n", names[r], in.Type, value)
		}
	}
	return fmt.Sprintf("program(%s) {\n%s\treturn %s\n}", strings.Join(inputs, ", "), &body, list(p.Outputs))
}
