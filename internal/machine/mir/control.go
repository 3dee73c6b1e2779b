package mir

import (
	"reflect"
	"unsafe"
)

// A test is a comparison, or its negation.
type test struct {
	relation Relation
	negated  bool
}

// A Relation is what a Condition asks of two values. A NaN is neither Equal, Less nor AtMost.
type Relation uint8

// Below and BelowOrEqual take integers to be unsigned.
const (
	Equal Relation = iota
	Less
	AtMost
	Below
	BelowOrEqual
	// Unordered holds if either of two floats is NaN.
	Unordered
	preempted
)

// A Condition is a comparison that has not been made yet. The instruction that uses it makes it.
type Condition struct {
	test
	x, y *Value
}

// Is returns the condition that x stands in a relation to y.
func Is(x *Value, r Relation, y *Value) Condition {
	// A bool that was made from a condition is that condition again.
	if r == Equal && y.kind == Int && y.is(0) && x.op == opSelect && x.args[2].is(1) && x.args[3].is(0) {
		return Condition{x.test, x.args[0], x.args[1]}.Not()
	}
	return Condition{test{relation: r}, x, y}
}

// Not returns the opposite of c.
func (c Condition) Not() Condition {
	c.negated = !c.negated
	return c
}

// NonZero returns the condition that an integer or a pointer is not 0.
func (f *Func) NonZero(x *Value) Condition { return Is(x, Equal, f.Int(0)).Not() }

// Preempted holds when Go wants the goroutine to make a call, at which it can be
// stopped: for the collector, and in any case after 10 to 20 ms.
func (f *Func) Preempted() Condition { return Condition{test: test{relation: preempted}} }

// Known returns the outcome of c, if that is certain.
func (c Condition) Known() (holds, ok bool) {
	if c.relation == preempted || c.x.op != opConstant || c.y.op != opConstant {
		return false, false
	}
	x, y := c.x.number, c.y.number
	switch {
	case c.x.kind.isFloat():
		a, b := c.x.float(), c.y.float()
		holds = [...]bool{Equal: a == b, Less: a < b, AtMost: a <= b, Unordered: !(a <= b || a > b)}[c.relation]
	case c.relation >= Below:
		holds = uint64(x) < uint64(y) || c.relation == BelowOrEqual && x == y
	default:
		holds = [...]bool{Equal: x == y, Less: x < y, AtMost: x <= y}[c.relation]
	}
	return holds != c.negated, true
}

// Block returns a new block, which is cold if the present one is.
func (f *Func) Block() *Block { return &Block{cold: f.current != nil && f.current.cold} }

// HotBlock returns a new block on the usual path.
func (f *Func) HotBlock() *Block { return &Block{} }

// ColdBlock returns a new block that seldom runs.
func (f *Func) ColdBlock() *Block { return &Block{cold: true} }

// Start has instructions go to b. Every way into b must exist by now, but for the way back of a loop.
func (f *Func) Start(b *Block) {
	b.started = true
	b.loopDepth = f.LoopDepth
	if b.dominator != nil {
		b.depth = b.dominator.depth + 1
	}
	f.blocks = append(f.blocks, b)
	f.current = b
	f.memory = b.memory
}

// StartAside is Start for a block that may run often, but is not the way that is expected.
func (f *Func) StartAside(b *Block) {
	b.aside = true
	f.Start(b)
}

// StartAlone is Start for the target of an Exit, or for any block that is to reuse nothing from before it.
func (f *Func) StartAlone(b *Block) {
	b.dominator = nil
	f.Start(b)
	f.changeMemory()
}

// Cold reports whether the present block seldom runs.
func (f *Func) Cold() bool { return f.current.cold }

// Suspend returns the present block, which has not ended, for a later Resume.
func (f *Func) Suspend() *Block {
	f.current.memory = f.memory
	return f.current
}

// Resume has instructions go to a suspended block again.
func (f *Func) Resume(b *Block) {
	f.current = b
	f.memory = b.memory
}

// Available reports whether v has surely been computed by now.
func (f *Func) Available(v *Value) bool { return v.op == opConstant || dominates(v.block, f.current) }

// StartLoop is Start for a block that later ones jump back to.
func (f *Func) StartLoop(b *Block) {
	f.Start(b)
	f.changeMemory()
}

func (f *Func) newVersion() int {
	f.lastVersion++
	return f.lastVersion
}

func (f *Func) changeMemory() { f.memory = versions{f.newVersion(), f.newVersion()} }

func (f *Func) version(p Place) *int {
	if p.Apart {
		return &f.memory.apart
	}
	return &f.memory.ordinary
}

// reach notes a way from the present block into b.
func (f *Func) reach(b *Block) {
	if !b.entered {
		b.entered = true
		b.dominator = f.current
		b.memory = f.memory
		return
	}
	if b.started { // the way back of a loop
		return
	}
	if b.memory.ordinary != f.memory.ordinary {
		b.memory.ordinary = f.newVersion()
	}
	if b.memory.apart != f.memory.apart {
		b.memory.apart = f.newVersion()
	}
	for b.dominator != nil && !dominates(b.dominator, f.current) {
		b.dominator = b.dominator.dominator
	}
}

func dominates(a, b *Block) bool {
	for b != nil && b.depth > a.depth {
		b = b.dominator
	}
	return a == b
}

// Jump ends the block. It gives the target's parameters their values.
func (f *Func) Jump(to *Block, arguments ...*Value) {
	f.reach(to)
	to.jumps = append(to.jumps, f.append(&Value{op: opJump, args: arguments, targets: []*Block{to}, effect: true}))
}

// Branch ends the block. Its targets have no parameters.
func (f *Func) Branch(c Condition, then, otherwise *Block) {
	f.reach(then)
	f.reach(otherwise)
	f.append(&Value{op: opBranch, args: []*Value{c.x, c.y}, test: c.test, targets: []*Block{then, otherwise}, effect: true})
}

// Seldom does some work if c holds, off the usual path.
func (f *Func) Seldom(c Condition, work func()) {
	if holds, known := c.Known(); known && !holds {
		return
	}
	aside := f.ColdBlock()
	onward := f.Block()
	f.Branch(c, aside, onward)
	f.Start(aside)
	work()
	f.Jump(onward)
	f.Start(onward)
}

// Exit leaves in the middle of a block if c holds, for the block that to returns.
// That has no parameters, is begun with StartAlone, and does not come back.
func (f *Func) Exit(c Condition, to func() *Block) {
	if holds, known := c.Known(); known && !holds {
		return
	}
	f.exit(&Value{op: opExit, args: []*Value{c.x, c.y}, test: c.test}, to)
}

// ExitIfTagged is Exit if x is a NaN whose bits, shifted right, equal tag.
func (f *Func) ExitIfTagged(x *Value, shift int, tag int32, to func() *Block) {
	f.exit(&Value{op: opExitIfTagged, args: []*Value{x}, scale: shift, number: int64(tag)}, to)
}

func (f *Func) exit(v *Value, to func() *Block) {
	v.effect = true
	if f.reuse(v, 0) == v { // or else an earlier exit has made the same test
		v.targets = []*Block{to()}
	}
}

// Return ends the block and the routine.
func (f *Func) Return() { f.append(&Value{op: opReturn, effect: true}) }

// Continue ends the block, and goes on at the Entry of another routine. Both must be Shared.
func (f *Func) Continue(entry *Value) {
	f.append(&Value{op: opContinue, args: []*Value{entry}, effect: true})
}

// maxArguments is as many as Go passes in registers on every architecture, and has room to spill.
const maxArguments = 8

// Call calls a Go function of words and floats that has at most one result.
// A result of under 64 bits must be extended.
func (f *Func) Call(function any, result Kind, arguments ...*Value) *Value {
	f.changeMemory()
	return f.CallApart(function, result, arguments...)
}

// CallApart is Call of a function that writes only to places that are Apart.
func (f *Func) CallApart(function any, result Kind, arguments ...*Value) *Value {
	v := f.newCall(function, result, arguments)
	v.effect = true
	f.memory.apart = f.newVersion()
	return f.append(v)
}

// CallPure is Call of a function that only computes with at most three arguments.
func (f *Func) CallPure(function any, result Kind, arguments ...*Value) *Value {
	return f.reuse(f.newCall(function, result, arguments), 0)
}

func (f *Func) newCall(function any, result Kind, arguments []*Value) *Value {
	if t := reflect.TypeOf(function); t.NumIn() != len(arguments) || len(arguments) > maxArguments || t.NumOut() > 1 {
		panic("mir: cannot call a " + t.String())
	}
	closure := (*[2]unsafe.Pointer)(unsafe.Pointer(&function))[1]
	return &Value{op: opCall, kind: result, args: append([]*Value{f.Pointer(closure)}, arguments...)}
}

// CallRoutine runs a *Routine with the same context.
func (f *Func) CallRoutine(routine *Value) {
	f.changeMemory()
	f.append(&Value{op: opCallRoutine, args: []*Value{routine, f.context}, effect: true})
}

// Keep has the collector see some pointers until here, as runtime.KeepAlive does.
func (f *Func) Keep(pointers ...*Value) {
	if len(pointers) > 0 {
		f.append(&Value{op: opKeep, args: pointers, effect: true})
	}
}

func (v *Value) isCall() bool { return v.op == opCall || v.op == opCallRoutine }
