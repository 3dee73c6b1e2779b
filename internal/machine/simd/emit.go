package simd

import (
	"errors"
	"math"

	"github.com/nabla-go/nabla/internal/machine/isa"
	"github.com/nabla-go/nabla/internal/machine/native"
)

// position counts bytes along the slices of a loop.
const position = isa.R5

var errTooManyValues = errors.New("simd: the formula needs more scratch memory than a routine has")

const (
	never    = math.MaxInt32
	homeless = -1
	noReg    = isa.Vec(0xff)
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
	isa.Assembler
	list []instruction
	// address returns the memory of a load or store. It may emit code that changes isa.Spare.
	address func(in *instruction) isa.Operand
	// homes has, for some values, a place in the routine's arguments where they may be kept.
	homes    []int32
	routines []isa.Label // for opCall
	tail     bool        // only some lanes count

	first, end isa.Vec // the registers that it may use
	holds      [32]id
	pinned     uint32
	places     []place
	now        int32
	freeSlots  []int32
	slots      int32
}

// A place says where a value is.
type place struct {
	reg      isa.Vec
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
	if int(e.slots)*e.Format().Bytes > native.ScratchBytes {
		return errTooManyValues
	}
	return nil
}

func (e *emitter) instruction(in *instruction) {
	x, y, z := in.x[0], in.x[1], in.x[2]
	switch in.op {
	case opArgument:
		e.define(isa.Vec(in.n))
	case opVector:
		op := isa.Op(in.variant)
		if e.places[x].reg == noReg && op.Commutes() {
			x, y = y, x
		}
		first, second := e.register(x), e.operand(y, op.Bitwise())
		e.Vector(op, e.result(x, y), first, second)
	case opCompare:
		first, second := e.register(x), e.operand(y, false)
		e.Compare(Predicate(in.variant), e.result(x, y), first, second)
	case opMulAdd:
		e.mulAdd(isa.Signs(in.variant), x, y, z)
	case opSelect:
		mask, yes, no := e.register(x), e.register(y), e.register(z)
		e.Select(e.result(x), mask, yes, no)
	case opSqrt:
		from := e.register(x)
		e.Sqrt(e.result(x), from)
	case opRound:
		from := e.register(x)
		e.Round(Rounding(in.variant), e.result(x), from)
	case opShift:
		from := e.register(x)
		e.Shift(e.result(x), from, int(in.n))
	case opCall:
		for k, argument := range in.x {
			if argument != 0 {
				e.fetch(isa.Vec(k), argument)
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
		e.Report(e.register(x), e.tail)
	}
}

func (e *emitter) mulAdd(signs isa.Signs, x, y, addend id) {
	if e.spent(y) || (!e.spent(x) && e.places[x].reg == noReg) {
		x, y = y, x
	}
	overwritesFactor := e.spent(x) && e.Traits().AnyFMA
	switch {
	case e.spent(addend):
		first, second := e.register(x), e.operand(y, false)
		e.MulAdd(isa.XTimesYPlusDst, signs, e.result(addend), first, second)
	case overwritesFactor && e.places[y].reg == noReg:
		first, second := e.register(addend), e.operand(y, false)
		e.MulAdd(isa.DstTimesYPlusX, signs, e.result(x), first, second)
	case overwritesFactor:
		first, second := e.register(y), e.operand(addend, false)
		e.MulAdd(isa.DstTimesXPlusY, signs, e.result(x), first, second)
	default:
		first, dst := e.register(x), e.result()
		e.fetch(dst, addend)
		e.MulAdd(isa.XTimesYPlusDst, signs, dst, first, e.operand(y, false))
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

func (e *emitter) pin(r isa.Vec) { e.pinned |= 1 << r }

// result returns the register for the current instruction: if it can, that of one of these operands.
func (e *emitter) result(operands ...id) isa.Vec {
	for _, x := range operands {
		if e.spent(x) {
			r := e.places[x].reg
			e.places[x].reg = noReg
			return e.define(r)
		}
	}
	return e.define(e.vacant())
}

func (e *emitter) define(r isa.Vec) isa.Vec {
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
func (e *emitter) vacant() isa.Vec {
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

func (e *emitter) memory(x id) isa.Operand {
	switch in := &e.list[x]; {
	case in.op == opNumber:
		return e.Number(uint64(in.n))
	case in.op <= opUniform:
		return e.address(in)
	case e.places[x].atHome:
		return e.address(&instruction{op: opLoad, n: int64(e.homes[x])})
	case e.first == 0:
		return isa.Scratch.At(int(e.places[x].slot-1) * e.Format().Bytes)
	}
	// The routines that this one calls have the low registers, and the start of the scratch memory.
	return isa.Scratch.At(native.ScratchBytes - int(e.places[x].slot)*e.Format().Bytes)
}

// fetch puts x in dst, and does not note that it is there.
func (e *emitter) fetch(dst isa.Vec, x id) {
	switch op := e.list[x].op; {
	case e.places[x].reg != noReg:
		e.Move(dst, e.places[x].reg)
	case op == opUniform || (op == opNumber && e.Traits().EveryLane):
		e.Broadcast(dst, e.memory(x))
	case op == opLoad && e.tail:
		e.LoadTail(dst, e.memory(x))
	default:
		e.Load(dst, e.memory(x))
	}
}

func (e *emitter) register(x id) isa.Vec {
	if e.places[x].reg == noReg {
		r := e.vacant()
		e.fetch(r, x)
		e.holds[r], e.places[x].reg = x, r
		e.pin(r)
	}
	return e.places[x].reg
}

// operand leaves x in memory if an instruction can read it there, and it is not soon needed again.
func (e *emitter) operand(x id, wholeRegister bool) isa.Operand {
	const soon = 16
	switch op := e.list[x].op; {
	case e.places[x].reg != noReg:
	case op == opNumber:
		return e.memory(x)
	case e.places[x].nextNeed-e.now < soon, e.Format().Scalar && wholeRegister, op == opLoad && e.tail:
	case op != opUniform:
		return e.memory(x)
	case e.Traits().EveryLane:
		one := e.memory(x)
		one.EveryLane = true
		return one
	}
	return e.register(x).Operand()
}
