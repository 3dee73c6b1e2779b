package transform

import (
	"slices"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// leastBundled is how many captured scalars of one trace are worth a vector.
const leastBundled = 32

// A bundleKey is the same for scalars whose derivatives are present or absent together.
type bundleKey struct {
	tape   *ir.Tape
	varied bool
}

// bundled returns a body whose last inputs are some captured values, with a vector in place of each crowd of scalars.
//
// A step that multiplies a captured number in a loop of its own captures every product, since the
// enclosing trace records those. One by one they would cost more to hand over than the step does to run.
func bundled(p *ir.Body, captured []ir.Value) (*ir.Body, []ir.Value) {
	first := len(p.Inputs) - len(captured)
	crowds := crowdsOf(p.Program, captured)
	if len(crowds) == 0 {
		return p, captured
	}
	inCrowd := make([]bool, len(captured))
	var operands []ir.Value
	for _, crowd := range crowds {
		scalars := make([]ir.Value, len(crowd))
		for k, i := range crowd {
			scalars[k] = captured[i]
			inCrowd[i] = true
		}
		operands = append(operands, ir.Stack(scalars))
	}
	for i, v := range captured {
		if !inCrowd[i] {
			operands = append(operands, v)
		}
	}

	types := slices.Concat(p.Types(p.Inputs[:first]), typesOf(operands))
	return ir.NewBody(ir.ProgramOf(types, func(x []ir.Value) []ir.Value {
		vectors, others := x[first:][:len(crowds)], x[first+len(crowds):]
		apart := make([]ir.Value, len(captured))
		for c, crowd := range crowds {
			for k, i := range crowd {
				apart[i] = vectors[c].Row(k)
			}
		}
		for i := range apart {
			if !inCrowd[i] {
				apart[i], others = others[0], others[1:]
			}
		}
		return p.Apply(slices.Concat(x[:first], apart))
	})), operands
}

// crowdsOf returns the places among captured of each large group of scalars that p's results depend on.
// One that only a branch reads stays apart, so that it gets no cotangent, not even 0.
func crowdsOf(p *ir.Program, captured []ir.Value) [][]int {
	if len(captured) < leastBundled {
		return nil
	}
	inputs := p.Inputs[len(p.Inputs)-len(captured):]
	needed := p.Needed()
	var groups [][]int
	places := map[bundleKey]int{}
	for i, v := range captured {
		_, tape := v.Resolve()
		if tape == nil || !v.Type().Equal(ir.Type{}) || v.Device() != nil || !needed[inputs[i]] {
			continue
		}
		key := bundleKey{tape, v.Varied()}
		if _, known := places[key]; !known {
			places[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], i)
	}
	return slices.DeleteFunc(groups, func(group []int) bool { return len(group) < leastBundled })
}
