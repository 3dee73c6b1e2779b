package ir

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/host"
)

// Apply performs an operation that has no parameters.
func Apply(op Op, x ...Value) Value { return Instr{Op: op}.Apply(x...) }

// Apply checks the operands and performs the operation where they are: on a
// builder if one is symbolic, else at once, and on the newest of their tapes.
func (in Instr) Apply(operands ...Value) Value {
	var few [3]Value
	x := append(few[:0], operands...)
	if !in.checkPlain(x) {
		// The copies keep the arguments of the plain case off the heap.
		checked, converted := in, slices.Clone(x)
		checked.check(converted)
		in = checked
		copy(x, converted)
	}
	for i := range x {
		if x[i].symbolic() {
			return x[i].on.builder.apply(&in, x)
		}
	}
	if in.Op == OpMove {
		// The program that this comes from may have had its operand elsewhere.
		if x[0].Device() == in.Params.To {
			return x[0]
		}
		in.Params = &Params{From: x[0].Device(), To: in.Params.To}
	}
	if AllConcrete(x) {
		return Evaluate(&in, x)
	}
	if e := &table[in.Op]; in.Op != OpMove && (e.Several == nil || e.Device.Planned) {
		bringAlong(x)
	}
	in.markHere()
	return record(&in, x, evaluateTraced(&in, x))
}

// markHere gives an operation that has no mark the place of the innermost call in a cell.
func (in *Instr) markHere() {
	if in.Mark == (Mark{}) {
		in.Site = host.Current().Site()
	}
}

// checkPlain is the shape rule for the commonest case, arithmetic on float64 scalars.
func (in *Instr) checkPlain(x []Value) bool {
	e := &table[in.Op]
	if e.Real == nil || len(x) != e.Arity || in.Op == OpSelect {
		return false
	}
	for i := range x {
		if !x[i].unboxed() || x[i].DType() != array.Float64 {
			return false
		}
	}
	in.Type = Type{DType: e.resultDType(array.Float64)}
	return true
}

func (in *Instr) check(x []Value) {
	if table[in.Op].Elementwise() {
		castLiterals(x)
	}
	if in.Op == OpResult {
		in.Type = x[0].resultType(in.N)
	}
	types := make([]Type, len(x))
	for i := range x {
		types[i] = x[i].Type()
	}
	in.Type = table[in.Op].resultType(in, types)
}

func castLiterals(x []Value) {
	dtype := array.Float64
	for i := range x {
		if x[i].state != literal && x[i].DType() != array.Bool {
			dtype = x[i].DType()
		}
	}
	for i := range x {
		if x[i].state == literal && dtype != array.Float64 {
			x[i] = FromArray(array.Convert(x[i].Array(), dtype))
		}
	}
}

// Evaluate computes a checked operation on the numbers of its operands, and records nothing.
func Evaluate(in *Instr, x []Value) Value {
	e := &table[in.Op]
	switch {
	case e.Real != nil && allUnboxed(x):
		return Value{num: e.Real(x[0].num, x[min(1, len(x)-1)].num, x[len(x)-1].num), dtype: in.Type.DType}
	case e.Several != nil:
		// The copies keep the arguments of the plain case off the heap.
		several := *in
		return evaluateSeveral(&several, slices.Clone(x))
	case in.Op == OpResult:
		return x[0].boxed.Data.(tuple)[in.N]
	case in.Op != OpMove && DeviceOf(x) != nil:
		placed := *in
		return DeviceOf(x).Evaluate(&placed, slices.Clone(x))
	case in.Op == OpBlock && in.Type.Equal(Type{}) && x[0].boxed != nil:
		return Float(x[0].Array().Data.([]float64)[in.N])
	case in.Op == OpGuard:
		return checkGuard(in, x[0])
	case e.Elementwise():
		return FromArray(array.Map(&e.Kernel, x[len(x)-1].DType().Kind(), in.Type, arraysOf(x)...))
	}
	return FromArray(e.Eval(&Use{Instr: *in, X: slices.Clone(x)}))
}

// evaluateTraced notes a failure on the operands' tapes, since f may recover
// from it and so take a path that no guard describes.
func evaluateTraced(in *Instr, x []Value) Value {
	failed := true
	defer func() {
		if failed {
			for i := range x {
				if _, t := x[i].Resolve(); t != nil {
					t.Note(Diverted)
				}
			}
		}
	}()
	y := Evaluate(in, x)
	failed = false
	return y
}

func allUnboxed(x []Value) bool {
	for i := range x {
		if x[i].boxed != nil {
			return false
		}
	}
	return true
}

func arraysOf(x []Value) []*array.Array {
	arrays := make([]*array.Array, len(x))
	for i := range x {
		arrays[i] = x[i].Array()
	}
	return arrays
}

// Replay applies every operation of p to the inputs, and returns the value of each node.
func (p *Program) Replay(inputs []Value) Values {
	array.Reserve(len(p.Nodes), valueBytes)
	values := make(Values, len(p.Nodes))
	for i, r := range p.Inputs {
		values[r] = inputs[i]
	}
	var x []Value
	for i := range p.Nodes {
		Pace(i)
		switch r := Ref(i); p.Nodes[i].Op {
		case OpInput:
		case OpConst:
			values[i] = p.Const(r)
		default:
			x = values.AppendAt(x[:0], p.Operands(r))
			values[i] = p.Instr(r).Apply(x...)
		}
	}
	return values
}

const valueBytes = 32

// Values holds a value for each node of a program.
type Values []Value

// At returns the values of some nodes.
func (v Values) At(refs []Ref) []Value { return v.AppendAt(make([]Value, 0, len(refs)), refs) }

// AppendAt appends the values of some nodes to dst.
func (v Values) AppendAt(dst []Value, refs []Ref) []Value {
	for _, r := range refs {
		dst = append(dst, v[r])
	}
	return dst
}
