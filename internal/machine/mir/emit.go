package mir

import "slices"

// This file is the part of encoding that is the same on both architectures.

// An operand is where a value is at hand: in a register, in the frame, or else known.
type operand struct {
	kind     Kind
	register register
	offset   int // from the stack pointer, or 0
	bits     int64
}

func inRegister(kind Kind, r register) operand { return operand{kind: kind, register: r} }
func inFrame(kind Kind, offset int) operand {
	return operand{kind: kind, register: noRegister, offset: offset}
}
func immediate(kind Kind, bits int64) operand {
	return operand{kind: kind, register: noRegister, bits: bits}
}

func (o operand) isRegister() bool { return o.register != noRegister }
func (o operand) isConstant() bool { return !o.isRegister() && o.offset == 0 }

func (o operand) sharesPlace(other operand) bool {
	if o.isRegister() {
		return o.register == other.register && o.kind.isFloat() == other.kind.isFloat()
	}
	return !o.isConstant() && o.offset == other.offset
}

// An address is a Place whose parts are at hand. With no base, offset counts from the stack pointer.
type address struct {
	base, index   *operand
	scale, offset int
}

// A label is a place in the code, as an index into assembly.labels.
type label int

// conventions are how an architecture's registers are used.
type conventions struct {
	ints, floats []register // that values may live in
	// intArguments are Go's. Floats are passed from register 0 on, and a result comes back as a first argument goes.
	intArguments []register
	closure      register
	// spareInt and spareFloat can hold a value while others are moved.
	spareInt, spareFloat register
}

// An encoder writes the instructions of one architecture. A result may share its place with an operand.
type encoder interface {
	conventions() *conventions
	newLabel() label
	bind(label)
	finish() ([]byte, error)

	move(to, from operand)
	clear(offset, words int)
	binary(op Op, to, x, y operand)
	unary(op Op, to, x operand)
	extend(cell Cell, to, x operand)
	convert(to, x operand)
	load(cell Cell, to operand, from address)
	store(cell Cell, to address, x operand)
	// compare returns the code of the condition under which the relation holds. Its lowest bit negates it.
	compare(r Relation, x, y operand) (code byte)
	choose(code byte, to, x, y operand)
	jumpIf(code byte, to label)
	jump(to label)
	jumpTo(entry operand)
	// yield returns to the stub. If resume is set, the stub comes back to what follows.
	yield(resume bool)
}

func newEncoder(architecture string) encoder {
	if architecture == "arm64" {
		return &arm64{}
	}
	return &x86{}
}

type emitter struct {
	encoder
	use *conventions
	*allocation
	fn    *Func
	class frameClass
	// tails are bits of code that go after all blocks.
	tails []func()
}

func (f *Func) encode(to encoder) (text []byte, class int, err error) {
	e := &emitter{encoder: to, use: to.conventions(), fn: f}
	e.allocation = f.allocate(e.use.ints, e.use.floats)
	if class, err = f.frameClass(e.allocation); err != nil {
		return nil, 0, err
	}
	e.class = frameClasses[class]
	blocks := slices.DeleteFunc(slices.Clone(f.blocks), func(b *Block) bool { return e.destination(b) != b })
	for _, b := range blocks {
		b.label = e.newLabel()
	}
	if slices.ContainsFunc(f.blocks, func(b *Block) bool { return slices.ContainsFunc(b.values, (*Value).isCall) }) {
		e.clear(e.class.pointersOffset(), e.class.pointers) // the collector will read them all
	}
	for i, b := range blocks {
		var next *Block
		if i+1 < len(blocks) {
			next = blocks[i+1]
		}
		e.block(b, next)
	}
	for _, tail := range e.tails {
		tail()
	}
	text, err = e.finish()
	return text, class, err
}

// destination returns the first block from b on that does more than jump.
func (e *emitter) destination(b *Block) *Block {
	for passed := 0; b != e.fn.blocks[0] && len(b.values) == 1 && b.values[0].op == opJump; passed++ {
		jump := b.values[0]
		savesEarly := slices.ContainsFunc(b.parameters, func(v *Value) bool { return v.home.savedEarly })
		if savesEarly || len(e.movesOf(jump)) > 0 || passed > len(e.fn.blocks) {
			break
		}
		b = jump.targets[0]
	}
	return b
}

func (e *emitter) slot(h *home) operand {
	if h.kind == Pointer && !e.fn.Shared {
		return inFrame(h.kind, e.class.pointersOffset()+h.slot*wordBytes)
	}
	return inFrame(h.kind, localsOffset+e.fn.localBytes+h.slot*wordBytes)
}

func (e *emitter) at(v *Value) operand {
	switch {
	case v == nil:
		return immediate(Int, 0)
	case v.op == opConstant:
		return immediate(v.kind, v.number)
	case v.home.register != noRegister:
		return inRegister(v.kind, v.home.register)
	}
	return e.slot(v.home)
}

func (e *emitter) address(v *Value) address {
	a := address{scale: v.scale, offset: int(v.number)}
	if base := v.args[0]; base != nil {
		a.base = new(e.at(base))
	} else {
		a.offset += localsOffset
	}
	if index := v.args[1]; index != nil {
		a.index = new(e.at(index))
	}
	return a
}

func (e *emitter) block(b, next *Block) {
	e.bind(b.label)
	for _, parameter := range b.parameters {
		e.saveEarly(parameter)
	}
	for _, v := range b.values {
		if v.op >= opKeep {
			e.control(v, next)
		} else {
			e.instruction(v)
			e.saveEarly(v)
		}
	}
}

func (e *emitter) saveEarly(v *Value) {
	if v.home != nil && v.home.savedEarly {
		e.move(e.slot(v.home), e.at(v))
	}
}

func (e *emitter) instruction(v *Value) {
	arg := func(i int) operand { return e.at(v.args[i]) }
	switch v.op {
	case opContext:
		e.move(e.at(v), inFrame(Pointer, e.class.contextOffset()))
	case opExtend:
		e.extend(v.cell, e.at(v), arg(0))
	case opConvert:
		e.convert(e.at(v), arg(0))
	case opReinterpret:
		e.reinterpret(e.at(v), arg(0))
	case opSelect:
		e.choose(e.test(v), e.at(v), arg(2), arg(3))
	case opLoad:
		e.load(v.cell, e.at(v), e.address(v))
	case opStore:
		e.store(v.cell, e.address(v), arg(2))
	case opCall, opCallRoutine:
		e.call(v)
	default:
		if len(v.args) == 1 {
			e.unary(v.op, e.at(v), arg(0))
		} else {
			e.binary(v.op, e.at(v), arg(0), arg(1))
		}
	}
}

func (e *emitter) reinterpret(to, x operand) {
	if x.kind != Single {
		e.move(to, x)
		return
	}
	// The upper half of a Single's register or slot may hold anything.
	spare := inRegister(Int, e.use.spareInt)
	e.move(spare, x)
	e.extend(Uint32, to, spare)
}

func (e *emitter) test(v *Value) (code byte) {
	code = e.compare(v.test.relation, e.at(v.args[0]), e.at(v.args[1]))
	if v.test.negated {
		code ^= 1
	}
	return code
}

func (e *emitter) control(v *Value, next *Block) {
	target := func(i int) *Block { return e.destination(v.targets[i]) }
	goTo := func(b *Block) {
		if b != next {
			e.jump(b.label)
		}
	}
	switch v.op {
	case opExit:
		e.jumpIf(e.test(v), target(0).label)
	case opExitIfTagged:
		e.exitIfTagged(v, target(0).label)
	case opJump:
		e.moveAll(e.movesOf(v))
		goTo(target(0))
	case opBranch:
		code := e.test(v)
		then, otherwise := target(0), target(1)
		if then == next || otherwise != next && then.weight() < otherwise.weight() {
			code ^= 1
			then, otherwise = otherwise, then
		}
		e.jumpIf(code, then.label)
		goTo(otherwise)
	case opContinue:
		e.jumpTo(e.at(v.args[0]))
	case opReturn:
		e.move(inRegister(Int, e.use.closure), immediate(Int, 0))
		e.yield(false)
	}
}

func (e *emitter) exitIfTagged(v *Value, exit label) {
	x := e.at(v.args[0])
	isNaN := e.newLabel()
	onward := e.newLabel()
	e.jumpIf(e.compare(Unordered, x, x), isNaN)
	e.bind(onward)
	e.tails = append(e.tails, func() {
		bits := inRegister(Int, e.use.spareInt)
		e.bind(isNaN)
		e.move(bits, x)
		e.binary(ShiftRight, bits, bits, immediate(Int, int64(v.scale)))
		e.jumpIf(e.compare(Equal, bits, immediate(Int, v.number)), exit)
		e.jump(onward)
	})
}

func (e *emitter) call(v *Value) {
	for _, h := range e.across[v] {
		if h.register != noRegister && !h.savedEarly {
			e.move(e.slot(h), inRegister(h.kind, h.register))
		}
	}
	if v.op == opCallRoutine {
		e.move(inFrame(Pointer, argumentsOffset), e.at(v.args[1]))
		e.move(inFrame(Pointer, argumentsOffset+wordBytes), e.at(v.args[0]))
	} else {
		e.passArguments(v.args[1:])
	}
	e.move(inRegister(Pointer, e.use.closure), e.at(v.args[0]))
	e.yield(true)
	switch {
	case v.kind.isFloat():
		e.move(e.at(v), inRegister(v.kind, 0))
	case v.kind != Void:
		e.move(e.at(v), inRegister(v.kind, e.use.intArguments[0]))
	}
	for _, h := range e.across[v] {
		if h.register != noRegister {
			e.move(inRegister(h.kind, h.register), e.slot(h))
		}
	}
}

func (e *emitter) passArguments(arguments []*Value) {
	var moves []transfer
	ints, floats := 0, 0
	for _, argument := range arguments {
		to := inRegister(argument.kind, register(floats))
		if argument.kind.isFloat() {
			floats++
		} else {
			to.register = e.use.intArguments[ints]
			ints++
		}
		moves = append(moves, transfer{to, e.at(argument)})
	}
	e.moveAll(moves)
}

type transfer struct{ to, from operand }

func (t transfer) idle() bool { return t.to.sharesPlace(t.from) }

func (e *emitter) movesOf(jump *Value) (moves []transfer) {
	for i, parameter := range jump.targets[0].parameters {
		if move := (transfer{e.at(parameter), e.at(jump.args[i])}); !move.idle() {
			moves = append(moves, move)
		}
	}
	return moves
}

// moveAll makes some moves as if at once.
func (e *emitter) moveAll(moves []transfer) {
	for moves = slices.DeleteFunc(moves, transfer.idle); len(moves) > 0; {
		free := slices.IndexFunc(moves, func(m transfer) bool {
			return !slices.ContainsFunc(moves, func(other transfer) bool { return m.to.sharesPlace(other.from) })
		})
		if free >= 0 {
			e.move(moves[free].to, moves[free].from)
			moves = slices.Delete(moves, free, free+1)
			continue
		}
		// What is left are cycles. Setting one value aside opens one.
		blocked := moves[0].from
		spare := inRegister(blocked.kind, e.use.spareInt)
		if blocked.kind.isFloat() {
			spare.register = e.use.spareFloat
		}
		e.move(spare, blocked)
		for i := range moves {
			if moves[i].from.sharesPlace(blocked) {
				moves[i].from = spare
			}
		}
	}
}
