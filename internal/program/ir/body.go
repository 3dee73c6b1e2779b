package ir

import (
	"runtime"
	"slices"
	"sync"
	"weak"
)

// A Body is a program that is a parameter of an operation, as a step is of a loop.
//
// Equal programs share one Body, so bodies are compared by pointer, and what is
// made of one is made once. Its scalar constants are part of its identity.
type Body struct {
	*Program
	hash uint64
	made sync.Map
}

// bodies has those that are in use, by their hashes.
var bodies = struct {
	sync.Mutex
	byHash map[uint64][]weak.Pointer[Body]
}{byHash: map[uint64][]weak.Pointer[Body]{}}

// NewBody returns the body that is p. A cache of derivatives may keep it, so
// a program that has large constants should go through Closed first.
func NewBody(p *Program) *Body {
	hash := mix(p.Hash(), p.hashConstants())
	bodies.Lock()
	defer bodies.Unlock()
	for _, pointer := range bodies.byHash[hash] {
		if known := pointer.Value(); known != nil && known.SameStructure(p) && known.sameConstants(p) {
			return known
		}
	}
	b := &Body{Program: p, hash: hash}
	bodies.byHash[hash] = append(bodies.byHash[hash], weak.Make(b))
	runtime.AddCleanup(b, forgetBodies, hash)
	return b
}

func forgetBodies(hash uint64) {
	bodies.Lock()
	defer bodies.Unlock()
	gone := func(pointer weak.Pointer[Body]) bool { return pointer.Value() == nil }
	bodies.byHash[hash] = slices.DeleteFunc(bodies.byHash[hash], gone)
	if len(bodies.byHash[hash]) == 0 {
		delete(bodies.byHash, hash)
	}
}

// Made returns what build gave when it was first called for this body and key, such as a plan
// or a derivative. The key must be comparable. Goroutines that race only repeat the work.
func Made[T any](b *Body, key any, build func() T) T {
	made, known := b.made.Load(key)
	if !known {
		made, _ = b.made.LoadOrStore(key, build())
	}
	return made.(T)
}

// ProgramOf returns the simplified program of f, for inputs of some types. f may use no value of another builder.
func ProgramOf(types []Type, f func(x []Value) []Value) *Program {
	b := NewBuilder()
	x := make([]Value, len(types))
	for i, t := range types {
		x[i] = b.Input(t)
	}
	return b.Finish(f(x)).Simplify()
}

// Apply applies the operations of p to some inputs, one at a time, and returns the outputs.
func (p *Program) Apply(inputs []Value) []Value { return p.Replay(inputs).At(p.Outputs) }

// Types returns the types of some nodes.
func (p *Program) Types(refs []Ref) []Type {
	types := make([]Type, len(refs))
	for i, r := range refs {
		types[i] = p.Type(r)
	}
	return types
}

// Closed returns p, simplified, with an input for each constant that is an array or on
// a device. The constants are for those further inputs.
func (p *Program) Closed() (closed *Program, constants []Value) {
	b, values := NewBuilder(), make(Values, len(p.Nodes))
	for _, r := range p.Inputs {
		values[r] = b.Input(p.Type(r))
	}
	var x []Value
	for r := range Ref(len(p.Nodes)) {
		Pace(r)
		switch p.Nodes[r].Op {
		case OpInput:
		case OpConst:
			v := p.Const(r)
			if v.Rank() > 0 || v.Remote() != nil {
				values[r] = b.Input(v.Type())
				constants = append(constants, v)
			} else {
				values[r] = b.Value(b.Lift(v))
			}
		default:
			x = values.AppendAt(x[:0], p.Operands(r))
			values[r] = p.Instr(r).Apply(x...)
		}
	}
	return b.Finish(values.At(p.Outputs)).Simplify(), constants
}

// anyParams reports whether the parameters of some operation, in p or in a body within it, pass a test.
func (p *Program) anyParams(test func(*Params) bool) bool {
	inBody := func(b *Body) bool { return b.anyParams(test) }
	return slices.ContainsFunc(p.params, func(q *Params) bool { return test(q) || slices.ContainsFunc(q.Bodies, inBody) })
}

// BodiesHave reports whether an operation that passes a test is in a body of p, or in a body within that.
func (p *Program) BodiesHave(test func(Op) bool) bool {
	has := func(b *Body) bool { return slices.ContainsFunc(b.Nodes, func(n Node) bool { return test(n.Op) }) }
	return p.anyParams(func(q *Params) bool { return slices.ContainsFunc(q.Bodies, has) })
}

// Particular reports whether p holds something that was made for one call: a custom function, or a Params.State.
func (p *Program) Particular() bool { return p.ParticularBut(func(any) bool { return false }) }

// ParticularBut is Particular, but for the States that pass a test.
func (p *Program) ParticularBut(harmless func(state any) bool) bool {
	return p.anyParams(func(q *Params) bool { return q.Custom != nil || q.State != nil && !harmless(q.State) })
}
