package solver

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/calculus/flat"
	"github.com/nabla-go/nabla/internal/calculus/method/linear"
	"github.com/nabla-go/nabla/internal/calculus/piece"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/polynomial"
)

// This file is how ODE and Integral handle switches. The argument u of their function is the time, or
// the variable of integration, and then the state if there is one. They follow u through stretches
// on each of which the function is smooth, with a crossing from each to the next.

// A smoothPiece is a path with its choices held.
type smoothPiece struct {
	piece.Split
	choose *flat.Func
	// value takes u, the parameters and the choices.
	value *flat.Func
	watch *piece.Watch // may be nil
	// sweep is its slope, if it is a differential equation.
	sweep *field
}

// A stretch is a piece with its choices. The zero one is that of a function that cannot be traced.
type stretch struct {
	*smoothPiece
	choices []float64
}

func (p *path) smooth() *smoothPiece {
	if p.split == nil {
		split := piece.Of(p.program, 1)
		p.split = &smoothPiece{Split: split, watch: split.Watch()}
		// The choices must be rounded as the margins are, and so are computed the same way.
		p.split.choose = flat.CompileToEnclose(split.Choose, 1)
		p.split.value = flat.Compile(p.split.values(), 1)
	}
	return p.split
}

// values returns the smooth program without its margins.
func (p *smoothPiece) values() *ir.Program {
	values := *p.Smooth
	values.Outputs = values.Outputs[:1]
	return values.Unchecked()
}

// enter returns the stretch that starts at u, ready to be evaluated and watched.
func (m *model) enter(u []float64) stretch {
	var s stretch
	holds := func(p *path) bool {
		s = stretch{smoothPiece: p.smooth()}
		s.choices = make([]float64, s.choose.Results())
		s.choose.Fix(m.parameters)
		copy(s.choose.In[0], u)
		return s.choose.Run(s.choices)
	}
	first := !m.called
	p, y := m.find(u, holds)
	if p != nil && p.diverted {
		m.untraceable = fault.New("%s: the result has no derivative, since f calls SolveODE or goes on after a failure",
			m.op).
			Advise("Call solve.ODE there instead.")
		m.paths, p = nil, nil
	}
	if p == nil {
		m.plain(u)
		return stretch{}
	}
	if first && p.effects && !slices.EqualFunc(y, m.again(u), sameBits) {
		panic(fault.New("%s: f gives different values for the same argument", m.op).
			Advise("Draw random numbers beforehand, and keep whatever changes in the state."))
	}
	if y != nil {
		holds(p)
	}
	s.value.Fix(m.parameters, s.choices)
	if s.watch != nil {
		s.watch.Fix(m.parameters, s.choices)
	}
	return s
}

func (m *model) again(u []float64) []float64 { return m.f(vector(u)).Array().Float64s() }

func sameBits(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) || a == b }

// along writes f(u) as the stretch has it. Past the stretch's end that may have no value, and then f itself is asked.
func (m *model) along(s stretch, u, dst []float64) {
	if s.smoothPiece == nil {
		copy(dst, m.plain(u))
		return
	}
	copy(s.value.In[0], u)
	ran := s.value.Run(dst)
	sum := 0.0
	for _, y := range dst {
		sum += y
	}
	if !ran || (!(math.Abs(sum) <= math.MaxFloat64) && s.Margins > 0 && linear.Finite(u)) {
		m.try(u, dst)
	}
}

// A crossing is where a stretch ends at a switch.
type crossing struct {
	// u is just past the switch.
	u []float64
	// doubts say how far each element of u may be off.
	doubts []float64
	// jumps says that the function or the state does, and not only some derivative.
	jumps bool
	// atStart says that nothing lies before it.
	atStart bool
}

// motion returns the program that gives the rate of change of u, and then the margins' above and below.
func (p *smoothPiece) motion() *ir.Program {
	lengths := inputLengths(p.Smooth)
	return programOf(lengths, func(in []ir.Value) []ir.Value {
		outputs := replay(p.Smooth, in...)
		outputs[0] = ir.Concat(0, vector([]float64{1}), part(outputs[0], 0, lengths[0]-1))
		return outputs[:3]
	})
}

// series returns the Taylor coefficients in time of u and of the margins, from a given u on.
func (s stretch) series(u, parameters ir.Value, order int) (curve, margins []ir.Value) {
	p := s.motion()
	values := p.Replay(fitted(p, []ir.Value{u, parameters, vector(s.choices)}))
	taylor := derive.Taylor{Program: p, Value: func(r ir.Ref) ir.Value { return values[r] }, Order: order}
	all, _ := taylor.Flow(1, 1)
	coefficient := func(i, k int) ir.Value {
		if v := all[i].At(k); v.Present() {
			return v
		}
		return ir.Zeros(all[i].At(0).Type())
	}
	for k := range order + 1 {
		curve = append(curve, coefficient(0, k))
		margins = append(margins, coefficient(1, k).Sub(coefficient(2, k)))
	}
	return curve, margins
}

// shifted returns u after a time whose number is 0, and which only has derivatives.
func (s stretch) shifted(u, time ir.Value, n *nearby) ir.Value {
	if ir.AllConcrete([]ir.Value{time}) {
		return u
	}
	curve, _ := s.series(u, n.parameters, n.order)
	return polynomial.Eval(curve, time)
}

// delay returns how much later than now the stretch ends, as the parameters and u at this time move.
func (m *model) delay(s stretch, c crossing, u ir.Value, n *nearby) ir.Value {
	turned, rates, abrupt := m.turned(s, c)
	if len(turned) == 0 {
		if c.atStart || (!c.jumps && (n.order == 1 || !abrupt)) {
			return ir.Float(0)
		}
		panic(m.noDerivative(c, "what it compares only grazes 0, or has no slope"))
	}
	_, margins := s.series(u, n.parameters, n.order)
	delays := make([]ir.Value, len(turned))
	for j, i := range turned {
		coeffs := make([]ir.Value, len(margins))
		for k, margin := range margins {
			coeffs[k] = margin.Block(i, nil)
		}
		coeffs[0] = coeffs[0].Sub(coeffs[0].StopGrad())
		delays[j] = ir.Float(0)
		for range n.order {
			delays[j] = delays[j].Sub(polynomial.Eval(coeffs, delays[j]).Div(ir.Float(rates[i])))
		}
		if j > 0 && (c.jumps || n.order > 1) {
			otherwise := m.noDerivative(c, "two switches that move apart fall together")
			n.ties = append(n.ties, tie{delays[0], delays[j], otherwise})
		}
	}
	return delays[0]
}

// turned returns the margins that have passed cleanly through 0 at a crossing, and the rates of all.
// It also reports whether one has leapt.
func (m *model) turned(s stretch, c crossing) (turned []int, rates []float64, abrupt bool) {
	s.watch.Fix(m.parameters, s.choices)
	margins, doubts := s.watch.Margins(c.u)
	for i, doubt := range c.doubts {
		off := slices.Clone(c.u)
		off[i] += doubt
		if doubt > 0 && i < 64 {
			moved, _ := s.watch.Margins(off)
			for k := range doubts {
				doubts[k] += math.Abs(moved[k] - margins[k])
			}
		}
	}
	_, series := s.series(vector(c.u), vector(m.parameters), 2)
	rates, bends := series[1].Array().Float64s(), series[2].Array().Float64s()
	for i, margin := range margins {
		// A parabola that dips below 0 by less than the doubt may as well not reach it.
		if margin < 0 && rates[i]*rates[i] > 64*math.Abs(bends[i])*(doubts[i]-margin) && !math.IsInf(rates[i], 0) {
			turned = append(turned, i)
		}
		abrupt = abrupt || (margin < 0 && rates[i] == 0 && bends[i] == 0)
	}
	return turned, rates, abrupt
}

func (m *model) noDerivative(c crossing, where string) *fault.Error {
	return fault.New("%s: the result has no derivative: there is a switch or an event at %.9g, where %s",
		m.op, c.u[0], where).
		Advise("Take the derivative at other numbers, or make the switch smooth.")
}
