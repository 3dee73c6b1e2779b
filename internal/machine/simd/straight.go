package simd

import (
	"slices"
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/isa"
	"github.com/nabla-go/nabla/internal/machine/native"
)

// A Straight collects scalar float64 arithmetic on the cells of a slice, in parts
// that are called one by one. Each cell is written at most once.
type Straight struct {
	a     isa.Assembler
	b     *builder
	cells []known
	part  int32
	homes []int32
	// Each heavy function is written once, and called.
	heavy    []*Function
	routines []isa.Label
	slots    int32
	err      error
}

// known has the value of a cell, if a part has met it.
type known struct {
	part int32
	id   id
}

var scalarFormat = isa.Format{Bytes: 16, Scalar: true}

// routineRegisters belong to the heavy functions.
const routineRegisters = 7

// NewStraight returns an empty run on so many cells, for a path that is not portable.
func NewStraight(path native.Path, cells int) *Straight {
	a := path.Assembler(scalarFormat)
	return &Straight{a: a, b: newBuilder(a), cells: make([]known, cells), part: 1}
}

func (s *Straight) value(cell int) Value {
	if s.cells[cell].part != s.part {
		s.cells[cell] = known{s.part, s.b.add(instruction{op: opLoad, n: int64(cell)}).id}
	}
	return Value{s.b, s.cells[cell].id}
}

// Apply computes a cell from some of three others. Without store, the value may be known only within the part.
func (s *Straight) Apply(f *Function, cell int, operands [3]int, arity int, store bool) {
	x, y, z := s.value(operands[0]), s.value(operands[1]), s.value(operands[2])
	before := id(len(s.b.list))
	var v Value
	if f.Heavy {
		if !slices.Contains(s.heavy, f) {
			s.heavy, s.routines = append(s.heavy, f), append(s.routines, s.a.NewLabel())
		}
		call := instruction{op: opCall, n: int64(slices.Index(s.heavy, f))}
		copy(call.x[:arity], []id{x.id, y.id, z.id})
		v = s.b.add(call)
	} else {
		v = f.Build(x, y, z)
	}
	if s.cells[cell] = (known{s.part, v.id}); store {
		s.b.add(instruction{op: opStore, x: [3]id{v.id}, n: int64(cell)})
	}
	for len(s.homes) < len(s.b.list) {
		s.homes = append(s.homes, homeless)
	}
	if v.id >= before {
		s.homes[v.id] = int32(cell)
	}
}

// An Entry is where a part starts.
type Entry int

// EndPart ends a part that is not empty.
func (s *Straight) EndPart() Entry {
	entry := Entry(s.a.Len())
	e := emitter{Assembler: s.a, list: s.b.list, homes: s.homes, routines: s.routines, end: isa.Vec(s.b.Registers)}
	e.address = func(in *instruction) isa.Operand { return isa.Arguments.At(8 * int(in.n)) }
	if slices.ContainsFunc(e.list, func(in instruction) bool { return in.op == opCall }) {
		e.first = routineRegisters
	}
	s.a.Enter()
	if err := e.emit(); err != nil {
		s.err = err
	}
	s.a.Return()
	s.slots, s.part, s.b.list, s.homes = max(s.slots, e.slots), s.part+1, s.b.list[:1], s.homes[:0]
	clear(s.b.known)
	return entry
}

// A Run is the machine code of a Straight.
type Run struct{ code *native.Code }

// Run does a part, and reports whether a function declined its operands.
func (r *Run) Run(part Entry, cells []float64) (declined bool) {
	return r.code.CallAt(int(part), unsafe.Pointer(unsafe.SliceData(cells)), 0) != 0
}

// Compile returns the machine code.
func (s *Straight) Compile() (*Run, error) {
	for i, f := range s.heavy {
		b := newBuilder(s.a)
		argument := func(k int64) Value { return b.add(instruction{op: opArgument, n: k}) }
		b.Scalar = false // which has it share subexpressions
		f.Build(argument(0), argument(1), argument(2)).with(opReturn, 0)
		s.a.Mark(s.routines[i])
		routine := emitter{Assembler: s.a, list: b.list, end: routineRegisters}
		if routine.emit() != nil || int(routine.slots+s.slots)*scalarFormat.Bytes > native.ScratchBytes {
			s.err = errTooManyValues
		}
	}
	if s.err != nil {
		return nil, s.err
	}
	code, err := native.Assemble(s.a)
	if err != nil {
		return nil, err
	}
	return &Run{code}, nil
}
