package simd

import (
	"errors"
	"math"

	"github.com/nabla-go/nabla/internal/machine/native"
	"github.com/nabla-go/nabla/internal/machine/x86"
)

// The general-purpose registers that instructions use.
const (
	spare    = x86.RAX
	position = x86.RCX // in bytes, along the slices of a loop
	liveBits = x86.R9  // which lanes count, where not all do
)

var (
	predicates = [...]x86.Predicate{
		Equal: x86.Equal, Unordered: x86.Unordered, NotEqual: x86.NotEqual,
		Less: x86.Less, AtMost: x86.AtMost, NotLess: x86.NotLess,
	}
	roundings = [...]x86.Rounding{ToEven: x86.ToEven, Down: x86.Down, Up: x86.Up, ToZero: x86.ToZero}
)

var errTooManyValues = errors.New("simd: the formula needs more scratch memory than a routine has")

const (
	never    = math.MaxInt32
	homeless = -1
	noReg    = x86.Vec(0xff)
)

// A usage says when an instruction's result, and each of its operands, is next needed after it.
type usage struct {
	result   int32
	operands [3]int32
}

// usages also finds the dead instructions, which are those with a result that is never needed.
func usages(list []instruction) []usage {
	uses, next := make([]usage, len(list)), make([]int32, len(list))
	for i := range next {
		next[i] = never
	}
	for i := len(list) - 1; i >= 0; i-- {
		if uses[i].result = next[i]; list[i].op >= opStore {
			uses[i].result = int32(i)
		}
		if uses[i].result == never {
			continue
		}
		for k, x := range list[i].x {
			uses[i].operands[k] = next[x]
		}
		for _, x := range list[i].x {
			next[x] = int32(i)
		}
	}
	return uses
}

// An emitter writes a list of instructions. When registers run out, it gives up the one that is needed last.
type emitter struct {
	*x86.Assembler
	list []instruction
	// address returns the memory of a load or store. It may emit code that changes spare.
	address func(in *instruction) x86.Operand
	// homes has, for some values, a place in the routine's arguments where they may be kept.
	homes    []int32
	routines []x86.Label // for opCall
	tail     bool        // only some lanes count

	first, end x86.Vec // the registers that it may use
	holds      [32]id
	pinned     uint32
	places     []place
	now        int32
	freeSlots  []int32
	slots      int32
}

// A place says where a value is.
type place struct {
	reg      x86.Vec
	atHome   bool
	slot     int32 // in the scratch memory, from 1
	nextNeed int32
}

func (e *emitter) emit() error {
	e.places = make([]place, len(e.list))
	for i, use := range usages(e.list) {
		e.places[i] = place{reg: noReg, nextNeed: use.result}
		if in := &e.list[i]; use.result != never && in.op > opUniform {
			e.now, e.pinned = int32(i), 0
			for k, x := range in.x {
				if e.pin(e.places[x].reg); x != 0 {
					e.places[x].nextNeed = use.operands[k]
				}
			}
			e.instruction(in)
			for _, x := range in.x {
				e.release(x)
			}
		}
	}
	if int(e.slots)*e.Bytes > native.ScratchBytes {
		return errTooManyValues
	}
	return nil
}

func (e *emitter) instruction(in *instruction) {
	x, y, z := in.x[0], in.x[1], in.x[2]
	switch in.op {
	case opArgument:
		e.define(x86.Vec(in.n))
	case opVector:
		op := x86.VectorOp(in.variant)
		if e.places[x].reg == noReg && commutes(op) {
			x, y = y, x
		}
		first, second := e.register(x), e.operand(y, op.Bitwise())
		e.Vector(op, e.result(x, y), first, second)
	case opCompare:
		first, second := e.register(x), e.operand(y, false)
		e.Compare(predicates[in.variant], e.result(x, y), first, second)
	case opMulAdd:
		e.mulAdd(x86.FMA(in.variant), x, y, z)
	case opSelect:
		mask, yes, no := e.register(x), e.register(y), e.register(z)
		e.Select(e.result(x), mask, yes, no)
	case opSqrt:
		from := e.register(x)
		e.Sqrt(e.result(x), from)
	case opRound:
		from := e.register(x)
		e.Round(roundings[in.variant], e.result(x), from)
	case opShift:
		from := e.register(x)
		e.Shift(e.result(x), from, int(in.n))
	case opCall:
		for k, argument := range in.x {
			if argument != 0 {
				e.fetch(x86.Vec(k), argument)
			}
		}
		e.Call(e.routines[in.n])
		e.Move(e.result(x, y, z), 0)
	case opReturn:
		e.fetch(0, x)
		e.Return()
	case opStore:
		e.store(in, x)
	case opDecline:
		e.SignBits(spare, e.register(x))
		if e.tail || e.Scalar {
			e.Integer(x86.AND, spare, liveBits.Operand())
		}
		e.Integer(x86.OR, native.Result, spare.Operand())
	}
}

func commutes(op x86.VectorOp) bool {
	return op == x86.Add || op == x86.Mul || (op.Bitwise() && op != x86.AndNot)
}

func (e *emitter) mulAdd(signs x86.FMA, x, y, addend id) {
	if e.spent(y) || (!e.spent(x) && e.places[x].reg == noReg) {
		x, y = y, x
	}
	switch {
	case e.spent(addend):
		first, second := e.register(x), e.operand(y, false)
		e.MulAdd(x86.XTimesYPlusDst+signs, e.result(addend), first, second)
	case e.spent(x) && e.places[y].reg == noReg:
		first, second := e.register(addend), e.operand(y, false)
		e.MulAdd(x86.DstTimesYPlusX+signs, e.result(x), first, second)
	case e.spent(x):
		first, second := e.register(y), e.operand(addend, false)
		e.MulAdd(x86.DstTimesXPlusY+signs, e.result(x), first, second)
	default:
		first, dst := e.register(x), e.result()
		e.fetch(dst, addend)
		e.MulAdd(x86.XTimesYPlusDst+signs, dst, first, e.operand(y, false))
	}
}

func (e *emitter) store(in *instruction, x id) {
	from := e.register(x)
	if e.tail {
		e.StoreTail(e.address(in), from)
		return
	}
	e.Store(e.address(in), from)
	if e.homes != nil && int64(e.homes[x]) == in.n {
		e.places[x].atHome = true
	}
}

// spent reports whether x is in a register that may be overwritten.
func (e *emitter) spent(x id) bool { return e.places[x].reg != noReg && e.places[x].nextNeed == never }

func (e *emitter) pin(r x86.Vec) { e.pinned |= 1 << r }

// result returns the register for the current instruction: if it can, that of one of these operands.
func (e *emitter) result(operands ...id) x86.Vec {
	for _, x := range operands {
		if e.spent(x) {
			r := e.places[x].reg
			e.places[x].reg = noReg
			return e.define(r)
		}
	}
	return e.define(e.vacant())
}

func (e *emitter) define(r x86.Vec) x86.Vec {
	e.holds[r], e.places[e.now].reg = id(e.now), r
	e.pin(r)
	return r
}

func (e *emitter) release(x id) {
	p := &e.places[x]
	if p.nextNeed != never {
		return
	}
	if p.reg != noReg {
		e.holds[p.reg], p.reg = 0, noReg
	}
	if p.slot != 0 {
		e.freeSlots, p.slot = append(e.freeSlots, p.slot), 0
	}
}

// vacant empties a register that the current instruction does not use.
func (e *emitter) vacant() x86.Vec {
	best, worth := noReg, int64(-1)
	for r := e.first; r < e.end; r++ {
		x := e.holds[r]
		if x == 0 {
			return r
		}
		distance := int64(e.places[x].nextNeed - e.now)
		if e.inMemory(x) {
			distance *= 4 // it costs no store
		}
		if e.pinned&(1<<r) == 0 && distance > worth {
			best, worth = r, distance
		}
	}
	x := e.holds[best]
	if !e.inMemory(x) {
		e.assignMemory(x)
		e.Store(e.memory(x), best)
	}
	e.holds[best], e.places[x].reg = 0, noReg
	return best
}

func (e *emitter) inMemory(x id) bool {
	return e.list[x].op <= opUniform || e.places[x].atHome || e.places[x].slot != 0
}

func (e *emitter) assignMemory(x id) {
	p := &e.places[x]
	if p.atHome = e.homes != nil && e.homes[x] != homeless; p.atHome {
		return
	}
	if last := len(e.freeSlots) - 1; last >= 0 {
		p.slot, e.freeSlots = e.freeSlots[last], e.freeSlots[:last]
	} else {
		e.slots++
		p.slot = e.slots
	}
}

func (e *emitter) memory(x id) x86.Operand {
	switch in := &e.list[x]; {
	case in.op == opNumber:
		return e.Number(uint64(in.n))
	case in.op <= opUniform:
		return e.address(in)
	case e.places[x].atHome:
		return e.address(&instruction{op: opLoad, n: int64(e.homes[x])})
	case e.first == 0:
		return native.Scratch.At(int(e.places[x].slot-1) * e.Bytes)
	}
	// The routines that this one calls have the low registers, and the start of the scratch memory.
	return native.Scratch.At(native.ScratchBytes - int(e.places[x].slot)*e.Bytes)
}

// fetch puts x in dst, and does not note that it is there.
func (e *emitter) fetch(dst x86.Vec, x id) {
	switch op := e.list[x].op; {
	case e.places[x].reg != noReg:
		e.Move(dst, e.places[x].reg)
	case op == opUniform || (op == opNumber && e.AVX512()):
		e.Broadcast(dst, e.memory(x))
	case op == opLoad && e.tail:
		e.LoadTail(dst, e.memory(x))
	default:
		e.Load(dst, e.memory(x))
	}
}

func (e *emitter) register(x id) x86.Vec {
	if e.places[x].reg == noReg {
		r := e.vacant()
		e.fetch(r, x)
		e.holds[r], e.places[x].reg = x, r
		e.pin(r)
	}
	return e.places[x].reg
}

// operand leaves x in memory if an instruction can read it there, and it is not soon needed again.
func (e *emitter) operand(x id, wholeRegister bool) x86.Operand {
	const soon = 16
	switch op := e.list[x].op; {
	case e.places[x].reg != noReg:
	case op == opNumber:
		return e.memory(x)
	case e.places[x].nextNeed-e.now < soon, e.Scalar && wholeRegister, op == opLoad && e.tail:
	case op != opUniform:
		return e.memory(x)
	case e.AVX512():
		return e.memory(x).EveryLane()
	}
	return e.register(x).Operand()
}
