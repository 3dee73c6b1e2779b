package ir

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
)

// Several is the rules of an operation that has several results. They stand in
// for the rules of the same names in its Entry, and the operation needs an operand.
//
// In a program such an operation is one node, whose value is a tuple, and an
// OpResult for each result. Nothing else reads a tuple, and it is never an input
// or an output. While the node stays in a program, so do all its results.
//
// Only Eval is required. What is left out of the others is done through Lower.
type Several struct {
	// Shapes checks the operands' types and returns the results'. Without it, Params.Results gives them.
	Shapes func(in *Instr, x []Type) []Type
	// Eval computes the results from concrete operands. Unless the entry says that
	// a device plans it, Eval gets the operands wherever they are.
	Eval func(u *Use) []Value
	// Lower does the same by other operations. See Program.Inlined.
	Lower func(u *Use) []Value

	// JVP returns the results' tangents, of which any may be Absent. Some of dx may be Absent, but not all.
	JVP func(u *Use, dx []Value) []Value
	// VJP returns the cotangents of the operands that are wanted, and Absent for the others. Some of ct
	// may be Absent, but not all. Without a VJP, the operations that JVP applies are transposed.
	VJP func(u *Use, ct []Value, wanted []bool) []Value

	// Series gives the coefficients of one result, which is j.Y. Where it or its
	// answer is nil, they come from Lower, or failing that from JVP.
	Series func(j *Jet, result int) recurrence

	// Batch does the operation for each row, and gives every result a leading axis.
	// With neither it nor Lower, the operation is applied to one row after another.
	Batch func(u *Use, batched []bool, rows int) []Value
}

// A tuple is the Data of the value of an operation that has several results.
type tuple []Value

// tupleType has no elements. It is real, so that it passes on being varied.
var tupleType = Type{Shape: []int{0}}

// Tuple returns the concrete value that holds some results.
func Tuple(results []Value) Value {
	return Value{boxed: &array.Array{Type: tupleType, Data: tuple(results)}}
}

// AsTuple returns the tuple whose array has this Data, if it is one.
func AsTuple(data any) (Value, bool) {
	if results, is := data.(tuple); is {
		return Tuple(results), true
	}
	return Value{}, false
}

// OpResult takes result N out of a tuple. The passes that know of tuples
// transform it together with its operand, so it has no rules of its own.
var OpResult = newOp()

func init() {
	define(OpResult, Entry{
		Name: "result", Arity: 1, Device: planned,
		Shape: func(in *Instr, _ []Type) Type { return in.Type },
	})
}

// resultType returns the type of one result of the tuple v.
func (v Value) resultType(i int) Type {
	if v.symbolic() {
		return v.on.builder.Instr(v.ref).Params.Results[i]
	}
	return v.boxed.Data.(tuple)[i].Type()
}

// checkSeveral is the shape rule of an operation that has several results. It notes their types in the parameters.
func (in *Instr) checkSeveral(x []Type) Type {
	if shapes := table[in.Op].Several.Shapes; shapes != nil {
		var params Params
		if in.Params != nil {
			params = *in.Params
		}
		params.Results = shapes(in, x)
		in.Params = &params
	}
	return tupleType
}

func evaluateSeveral(in *Instr, x []Value) Value {
	e := &table[in.Op]
	u := &Use{Instr: *in, X: make([]Value, len(x))}
	for i, v := range x {
		u.X[i] = v.Concrete()
	}
	if e.Device.Planned && DeviceOf(x) != nil {
		return DeviceOf(x).Evaluate(&u.Instr, u.X)
	}
	return u.tupleOf(e.Several.Eval(u))
}

// tupleOf checks the results of the operation, and packs their numbers.
func (in *Instr) tupleOf(results []Value) Value {
	want := in.Params.Results
	in.require(len(results) == len(want), "it gave %d results, not %d", len(results), len(want))
	numbers := make([]Value, len(results))
	for i, v := range results {
		in.require(v.Type().Equal(want[i]), "result %d is %v, not %v", i, v.Type(), want[i])
		numbers[i] = v.Concrete()
	}
	return Tuple(numbers)
}

// ApplyAll is Apply for an operation that has several results.
func (in Instr) ApplyAll(x ...Value) []Value { return in.unpack(in.Apply(x...)) }

// RecordAll is ApplyAll where the results' numbers are known to be y, and need not be computed.
func (in Instr) RecordAll(x, y []Value) []Value {
	if slices.ContainsFunc(x, Value.symbolic) {
		return in.ApplyAll(x...)
	}
	x = slices.Clone(x)
	in.check(x)
	return in.unpack(in.recordAs(x, in.tupleOf(y)))
}

// unpack returns the results in the tuple that the operation gave.
func (in *Instr) unpack(all Value) []Value {
	var count int
	if all.symbolic() {
		count = len(all.on.builder.Instr(all.ref).Params.Results)
	} else {
		count = len(all.boxed.Data.(tuple))
	}
	results := make([]Value, count)
	for i := range results {
		results[i] = Instr{Op: OpResult, N: i, Mark: in.Mark}.Apply(all)
	}
	return results
}

// WithAll applies the same operation, which has several results, to other operands.
func (u *Use) WithAll(x ...Value) []Value {
	in := u.Instr
	in.Mark = Mark{}
	return in.ApplyAll(x...)
}

// HasResults reports whether the node is a tuple.
func (p *Program) HasResults(r Ref) bool { return table[p.Nodes[r].Op].Several != nil }

// Results returns the nodes that are the results of the tuple r. On a tape, later nodes may take them out again.
func (p *Program) Results(r Ref) []Ref {
	results := make([]Ref, len(p.Instr(r).Params.Results))
	// They follow it at once, unless another goroutine was recording too.
	for next, missing := r+1, len(results); missing > 0; next++ {
		if n := &p.Nodes[next]; n.Op == OpResult && p.Operands(next)[0] == r && results[n.attr] == 0 {
			results[n.attr] = next
			missing--
		}
	}
	return results
}

// BatchedAll is Batched for an operation that has several results.
func (u *Use) BatchedAll(batched []bool, rows int) []Value {
	if rule := table[u.Op].Several.Batch; rule != nil {
		return rule(u, batched, rows)
	}
	return u.RowByRow(batched, rows)
}

// RowByRow is BatchedAll by one operation for each row.
func (u *Use) RowByRow(batched []bool, rows int) []Value {
	columns := make([][]Value, len(u.Params.Results))
	for row := range rows {
		Pace(row << 6)
		x := slices.Clone(u.X)
		for i, is := range batched {
			if is {
				x[i] = x[i].Row(row)
			}
		}
		for i, v := range u.WithAll(x...) {
			columns[i] = append(columns[i], v)
		}
	}
	results := make([]Value, len(columns))
	for i, column := range columns {
		results[i] = Stack(column)
	}
	return results
}

// TypesOf returns the types of some values.
func TypesOf(values []Value) []Type {
	types := make([]Type, len(values))
	for i, v := range values {
		types[i] = v.Type()
	}
	return types
}
