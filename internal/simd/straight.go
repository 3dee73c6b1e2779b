package simd

import (
	"slices"
	"unsafe"

	"github.com/nabla-go/nabla/internal/native"
	"github.com/nabla-go/nabla/internal/x86"
)

// A Straight collects a run of scalar float64 arithmetic on the cells of a slice.
type Straight struct {
	b     *builder
	homes map[id]int
	heavy []*Function
}

var scalarFormat = x86.Format{Bytes: 16, Scalar: true}

// routineRegisters belong to the heavy functions. Each is written once, and called.
const routineRegisters = 7

// NewStraight returns an empty run.
func NewStraight() *Straight { return &Straight{b: newBuilder(scalarFormat), homes: map[id]int{}} }

// Load returns the value of a cell that the run does not write.
func (s *Straight) Load(cell int) Value { return s.b.add(instruction{op: opLoad, n: int64(cell)}) }

// Apply returns f(x, y, z), for which it may use a cell. With store, it is sure to leave the value there.
func (s *Straight) Apply(f *Function, x, y, z Value, cell int, store bool) (v Value) {
	before := id(len(s.b.list))
	if f.Heavy {
		if !slices.Contains(s.heavy, f) {
			s.heavy = append(s.heavy, f)
		}
		v = s.b.add(instruction{op: opCall, x: [3]id{x.id, y.id, z.id}, n: int64(slices.Index(s.heavy, f))})
	} else {
		v = f.Build(x, y, z)
	}
	if v.id >= before {
		s.homes[v.id] = cell
	}
	if store {
		s.b.add(instruction{op: opStore, x: [3]id{v.id}, n: int64(cell)})
	}
	return v
}

// A Run is the machine code of a Straight.
type Run struct{ code *native.Code }

// On runs the code on its cells, and reports whether a function declined its operands.
func (r Run) On(cells []float64) (declined bool) {
	return r.code.Call(unsafe.Pointer(unsafe.SliceData(cells)), 0) != 0
}

// Compile returns the machine code, for any path but the portable one.
func (s *Straight) Compile() (Run, error) {
	a := &x86.Assembler{Format: scalarFormat}
	main := emitter{Assembler: a, list: s.b.list, homes: s.homes, end: 16}
	main.address = func(in *instruction) x86.Operand { return native.Arguments.At(8 * int(in.n)) }
	for range s.heavy {
		main.routines, main.first = append(main.routines, a.NewLabel()), routineRegisters
	}
	a.Immediate(x86.MOV, liveBits, 1)
	if err := main.emit(); err != nil {
		return Run{}, err
	}
	a.Return()
	for i, f := range s.heavy {
		b := newBuilder(scalarFormat)
		argument := func(k int64) Value { return b.add(instruction{op: opArgument, n: k}) }
		f.Build(argument(0), argument(1), argument(2)).with(opReturn, 0)
		a.Mark(main.routines[i])
		routine := emitter{Assembler: a, list: b.list, end: routineRegisters}
		if err := routine.emit(); err != nil {
			return Run{}, err
		}
		if int(routine.slots+main.slots)*a.Bytes > native.ScratchBytes {
			return Run{}, errTooManyValues
		}
	}
	code, err := native.Load(a.Finish())
	return Run{code}, err
}
