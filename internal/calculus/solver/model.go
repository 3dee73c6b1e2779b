package solver

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/piece"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Function is the user's, between Float64 vectors.
type Function func(x ir.Value) ir.Value

// A session is one call of a solver, and all that later repeats it on other numbers.
type session struct {
	op string
	// captured are the traced values that the functions have used, and parameters their present numbers.
	captured   []ir.Value
	places     map[capture]int
	parameters []float64
	// version counts the changes of the parameters.
	version int
	// over says that the call has returned. The functions would now see stale values, and are not called again.
	over bool
	// repeating says that the same problem is being solved again, so that any path that was traced for it will do.
	repeating bool
	// untraceable is why a function can only be called on plain numbers.
	untraceable error
	progress
}

type capture struct {
	tape *ir.Tape
	ref  ir.Ref
}

// A model is a function, with the paths through it that have been traced.
type model struct {
	*session
	f       Function
	results int
	paths   []*path // the last used first
	// former has all that were traced, if the model remembers them for a repetition.
	former     []*path
	nextFormer int
	remembers  bool
	called     bool
	misused    bool // f is at fault, and not just the point
	// patience is how many scalar operations are unrolled, or 0 for all. A longer f is recorded anew at each point.
	patience int
}

// pointModel returns the model for a method that needs f only at points, and not the switches between them.
func pointModel(op string, f Function) *model {
	m := &model{session: &session{op: op}, f: f, patience: 1 << 16}
	if trace.Inside() && trace.MakesProgram() { // as Compile and Batch do, which need f's
		m.patience = 1 << 19
	}
	return m
}

// A path is the function for the arguments that pass its guards.
type path struct {
	form
	// The call may have had effects, or have gone ways that no guard describes.
	effects, diverted bool
	// once says that the program stands only for the call that made it.
	once  bool
	split *smoothPiece
}

// mostPaths are kept. While f can be traced again, it is quicker to do so than to try more than a few.
const mostPaths, pathsToTry = 256, 8

// find returns a path that holds at x, as a test of it tells, or nil if f can only be called on plain numbers.
// With the path, it returns f(x) if it had to trace.
func (m *model) find(x []float64, holds func(*path) bool) (p *path, y []float64) {
	for i, p := range m.paths {
		if i == pathsToTry && !m.over {
			break
		}
		if holds(p) {
			copy(m.paths[1:i+1], m.paths[:i])
			m.paths[0] = p
			return p, nil
		}
	}
	if m.repeating {
		for i := range m.former {
			// They are wanted in the order in which they were traced.
			if p := m.former[(m.nextFormer+i)%len(m.former)]; holds(p) {
				m.nextFormer += i
				return p, nil
			}
		}
	}
	if m.over {
		panic(fault.New("%s: a guard failed: with these inputs, the function takes a branch that was not traced", m.op).
			Advise("Trace the function at these inputs, or use Compile, which traces again when it has to."))
	}
	if m.untraceable != nil {
		return nil, nil
	}
	p, y = m.trace(x)
	if p != nil && m.remembers && len(m.former) < mostSwitches {
		m.former = append(m.former, p)
	}
	if p != nil && !p.once {
		m.paths = slices.Insert(m.paths[:min(len(m.paths), mostPaths-1)], 0, p)
	}
	return p, y
}

func (m *model) trace(x []float64) (*path, []float64) {
	var tape *ir.Tape
	// The second stands for the parameters, so that a tape which captures none is the program as it is.
	inputs := []ir.Value{vector(x), vector(nil)}
	gaveWay := func() bool { return false }
	effect := host.Current().EffectOf(func() {
		tape, m.untraceable = trace.Attempt(trace.ToKeep, inputs, func(x []ir.Value) []ir.Value {
			if m.patience > 0 {
				gaveWay = trace.MayGiveWay(x[0], m.patience)
			}
			return []ir.Value{m.f(x[0])}
		})
	})
	if m.untraceable != nil {
		return nil, nil
	}
	y := m.numbers(tape.Result(tape.Outputs[0]))
	p := &path{form: form{session: m.session, program: m.withParameters(tape)}}
	p.effects = effect != "" || tape.Lapses()&ir.Peeked != 0
	p.diverted = tape.Lapses()&ir.Diverted != 0
	// The rule of a Custom function is traced for one argument.
	p.once = p.effects || p.diverted || p.program.Has(ir.OpCall)
	if gaveWay() {
		const whenKnownLong = 256
		p.once, m.patience = true, whenKnownLong
	}
	return p, y
}

// numbers returns those of a result, which must be as long as all others.
func (m *model) numbers(y ir.Value) []float64 {
	if m.called && y.Size() != m.results {
		m.misused = true
		panic(fault.New("%s: the function gives %d numbers at one point and %d at another", m.op, m.results, y.Size()))
	}
	m.results, m.called = y.Size(), true
	return y.Array().Float64s()
}

// withParameters returns the program of a tape, with one vector in place of all that it has captured.
func (s *session) withParameters(tape *ir.Tape) *ir.Program {
	sources := tape.Sources()
	const given = 2
	if len(sources) == given {
		return tape.Recorded()
	}
	starts := make([]int, len(sources))
	for i := given; i < len(sources); i++ {
		starts[i] = s.place(sources[i])
	}
	return programOf([]int{sources[0].Size(), len(s.parameters)}, func(in []ir.Value) []ir.Value {
		inputs := []ir.Value{in[0], vector(nil)}
		for i := given; i < len(sources); i++ {
			inputs = append(inputs, piece.Part(in[1], starts[i], sources[i].Type()).To(sources[i].Device()))
		}
		return replay(tape.Recorded(), inputs...)
	})
}

// place returns where a captured value starts among the parameters, which only ever grow.
func (s *session) place(v ir.Value) int {
	v, tape := v.Resolve()
	key := capture{tape, v.Ref()}
	start, known := s.places[key]
	if !known || tape == nil {
		if s.places == nil {
			s.places = map[capture]int{}
		}
		start, s.places[key] = len(s.parameters), len(s.parameters)
		s.captured = append(s.captured, v)
		s.parameters = append(s.parameters, piece.Vector([]ir.Value{v.Concrete()}).Array().Float64s()...)
	}
	return start
}

// plain calls f on numbers.
func (m *model) plain(x []float64) []float64 {
	y := m.f(vector(x))
	if trace.MayDifferentiate(y) {
		trace.Refuse(y, m.untraceable)
	}
	if _, tape := y.Resolve(); tape != nil {
		tape.Note(ir.Diverted)
	}
	return m.numbers(y)
}

// at writes f(x), and returns the path that it takes there, or nil.
func (m *model) at(x, dst []float64) *path {
	p, y := m.find(x, func(p *path) bool { return p.evaluate(x, dst) })
	if p == nil {
		y = m.plain(x)
	}
	copy(dst, y)
	return p
}

// try is at for a point that a method is only trying. Where f fails, as a solver inside it may, it is NaN.
func (m *model) try(x, dst []float64) (p *path) {
	if m.over {
		return m.at(x, dst)
	}
	if err := fault.Catch(func() { p = m.at(x, dst) }); err != nil {
		if m.misused {
			panic(err)
		}
		fill(dst, math.NaN())
	}
	return p
}

func fill(dst []float64, x float64) {
	for i := range dst {
		dst[i] = x
	}
}

// vector returns a copy of some numbers.
func vector(x []float64) ir.Value {
	return ir.FromArray(&array.Array{Type: ir.Type{Shape: []int{len(x)}}, Data: append([]float64{}, x...)})
}

// programOf returns the program of a function of vectors of the given lengths.
func programOf(lengths []int, body func(inputs []ir.Value) []ir.Value) *ir.Program {
	types := make([]ir.Type, len(lengths))
	for i, n := range lengths {
		types[i].Shape = []int{n}
	}
	return ir.ProgramOf(types, body)
}

// replay applies p. A vector may be longer than its input, as the parameters are for a
// path that was traced before others.
func replay(p *ir.Program, inputs ...ir.Value) []ir.Value {
	return p.Apply(fitted(p, inputs))
}

func fitted(p *ir.Program, inputs []ir.Value) []ir.Value {
	inputs = slices.Clone(inputs)
	for i, r := range p.Inputs {
		if t := p.Type(r); t.Rank() == 1 && inputs[i].Size() > t.Size() {
			inputs[i] = part(inputs[i], 0, t.Size())
		}
	}
	return inputs
}

func part(v ir.Value, start, length int) ir.Value { return v.SliceAxis(0, start, length, 1) }

func inputLengths(p *ir.Program) []int {
	lengths := make([]int, len(p.Inputs))
	for i, r := range p.Inputs {
		lengths[i] = p.Type(r).Size()
	}
	return lengths
}
