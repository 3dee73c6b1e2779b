package ir

import (
	"slices"
	"sync/atomic"
	"weak"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
)

// A tape whose program is to be run again does not keep large arrays alive. In place of
// each it has a recipe, so an array is freed as soon as the traced function drops it.
// What a derivative reads later is computed anew, as a part of that derivative.

// A recipe is the Data of an array whose numbers can be computed again.
type recipe struct {
	in       Instr
	operands []Value // concrete, and perhaps recipes too
	original weak.Pointer[array.Array]
	remade   atomic.Pointer[array.Array]
}

// largeBytes is the size from which an array is worth a recipe.
const largeBytes = 16 << 10

func bytesOf(t Type) int { return t.Size() * t.DType.Bytes() }

// droppable reports whether the result of an operation is large, and cheap and safe to compute again.
func (in *Instr) droppable() bool {
	if in.Type.Rank() == 0 || bytesOf(in.Type) < largeBytes || in.MayFail() {
		return false
	}
	e := &table[in.Op]
	linear := e.Transpose != nil && !e.Factorises && in.Op != OpMove
	return linear || e.Elementwise() || e.Pointwise
}

// recipeFor returns a concrete value that stands for the result of an operation, and is where its operands are. original may be nil.
func recipeFor(in *Instr, operands []Value, original *array.Array) Value {
	r := &recipe{in: *in, operands: operands, original: weak.Make(original)}
	if device := DeviceOf(operands); device != nil {
		return FromRemote(in.Type, NewRemote(device, r))
	}
	return Value{boxed: &array.Array{Type: in.Type, Data: r}}
}

func (v Value) recipe() *recipe {
	if v.boxed == nil {
		return nil
	}
	data := v.boxed.Data
	if remote, is := data.(*Remote); is {
		data = remote.buffer
	}
	r, _ := data.(*recipe)
	return r
}

// atHand returns the array, or nil if it would have to be computed.
func (r *recipe) atHand() *array.Array {
	if a := r.original.Value(); a != nil {
		return a
	}
	return r.remade.Load()
}

// array keeps what it has to compute, so that no order of reading does any operation twice.
func (r *recipe) array() *array.Array {
	a := r.atHand()
	if a == nil {
		a = Evaluate(&r.in, r.operands).boxed
		r.remade.Store(a)
	}
	return a
}

// withNumbers returns v, but with its array in place of a recipe.
func (v Value) withNumbers() Value {
	if r := v.recipe(); r != nil {
		v.boxed = r.array()
	}
	return v
}

// toKeep returns what the frame is to have for the result y of an operation on some nodes.
func (t *Tape) toKeep(in *Instr, operands []Ref, y Value) Value {
	if y.boxed == nil || !t.rerun.Load() || y.recipe() != nil || !in.droppable() {
		return y
	}
	x := make([]Value, len(operands))
	for i, r := range operands {
		x[i] = t.frame.Get(&t.Program, r)
	}
	return recipeFor(in, x, y.boxed)
}

// Record applies p to traced inputs, and returns its outputs, as Replay would. But where p has large arrays,
// it has run compute them all in one go, and records recipes. run takes a program with no inputs, and may decline.
func (p *Program) Record(inputs []Value, run func(*Program) (outputs []Value, ok bool)) []Value {
	if !p.gainsByRecipes(inputs) {
		return p.Replay(inputs).At(p.Outputs)
	}
	wanted := p.wantedOfRun()
	var results []Value
	var ok bool
	// Whatever fails is left to Replay, which records all that comes before the failure.
	if fault.Catch(func() { results, ok = run(p.closed(inputs, wanted)) }) != nil || !ok {
		return p.Replay(inputs).At(p.Outputs)
	}

	values := make(Values, len(p.Nodes))
	for i, r := range p.Inputs {
		values[r] = inputs[i]
	}
	for r := range Ref(len(p.Nodes)) {
		Pace(r)
		in, x := p.Instr(r), values.At(p.Operands(r))
		switch {
		case in.Op == OpInput:
		case in.Op == OpConst:
			values[r] = p.Const(r)
		case p.HasResults(r):
			var parts []Value
			for _, result := range p.Results(r) {
				at, _ := slices.BinarySearch(wanted, result)
				parts = append(parts, results[at])
			}
			values[r] = in.recordAs(x, Tuple(parts))
		case len(wanted) > 0 && wanted[0] == r:
			bringAlong(x)
			values[r] = in.recordAs(x, results[0])
			wanted, results = wanted[1:], results[1:]
		case in.droppable() && !AllConcrete(x):
			bringAlong(x)
			values[r] = in.recordAs(x, recipeFor(&in, concrete(x), nil))
		default:
			values[r] = in.Apply(x...)
		}
	}
	return values.At(p.Outputs)
}

// recordAs records a checked operation whose result is known.
func (in *Instr) recordAs(x []Value, y Value) Value {
	in.markHere()
	return record(in, x, y)
}

func concrete(values []Value) []Value {
	numbers := make([]Value, len(values))
	for i, v := range values {
		numbers[i] = v.Concrete()
	}
	return numbers
}

// gainsByRecipes reports whether p will be recorded on a tape that takes recipes, and has enough large arrays.
func (p *Program) gainsByRecipes(inputs []Value) bool {
	const fewestBytes, fewestForEachNode = 1 << 20, 256
	if slices.ContainsFunc(inputs, Value.symbolic) || !slices.ContainsFunc(inputs, Value.MayChange) {
		return false
	}
	bytes := 0
	for r := range Ref(len(p.Nodes)) {
		if !p.Nodes[r].Unboxed() {
			bytes += bytesOf(p.Type(r))
		}
	}
	return bytes >= max(fewestBytes, fewestForEachNode*len(p.Nodes)) && !p.Has(OpCall)
}

// wantedOfRun returns, in order, the nodes whose numbers are kept and come from large arrays.
func (p *Program) wantedOfRun() (wanted []Ref) {
	isOutput := make([]bool, len(p.Nodes))
	for _, r := range p.Outputs {
		isOutput[r] = true
	}
	// A move depends on where its operand proves to be, so it is done by itself.
	for r := range Ref(len(p.Nodes)) {
		if p.Nodes[r].Op == OpMove {
			isOutput[p.Operands(r)[0]] = true
		}
	}
	large := func(r Ref) bool { return bytesOf(p.Type(r)) >= largeBytes }
	for r := range Ref(len(p.Nodes)) {
		in := p.Instr(r)
		if in.droppable() {
			if isOutput[r] {
				wanted = append(wanted, r)
			}
		} else if in.Op == OpResult || (in.Op != OpMove && !p.HasResults(r) && slices.ContainsFunc(p.Operands(r), large)) {
			wanted = append(wanted, r)
		}
	}
	return wanted
}

// closed returns the program with no inputs that gives some nodes of p. It follows the recipes among the inputs.
func (p *Program) closed(inputs []Value, wanted []Ref) *Program {
	b := NewBuilder()
	followed := map[*recipe]Value{}
	var follow func(v Value) Value
	follow = func(v Value) Value {
		r := v.recipe()
		if r == nil {
			return b.Value(b.Lift(v))
		}
		if node, seen := followed[r]; seen {
			return node
		}
		if a := r.atHand(); a != nil {
			followed[r] = follow(FromArray(a))
			return followed[r]
		}
		x := make([]Value, len(r.operands))
		for i, operand := range r.operands {
			x[i] = follow(operand)
		}
		followed[r] = r.in.Apply(x...)
		return followed[r]
	}
	given := concrete(inputs)
	for i, v := range given {
		given[i] = follow(v)
	}
	return b.Finish(p.Replay(given).At(wanted))
}
