package irtest

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Sample is a small program and a point at which it is smooth.
type Sample struct {
	Name    string
	Program *ir.Program
	X       []ir.Value
}

// Build returns the program of f, for inputs like x.
func Build(f func(x []ir.Value) ir.Value, x ...ir.Value) *ir.Program {
	b := ir.NewBuilder()
	inputs := make([]ir.Value, len(x))
	for i, v := range x {
		inputs[i] = b.Input(v.Type())
	}
	return b.Finish([]ir.Value{f(inputs)})
}

// Eval returns the outputs of p, an operation at a time.
func Eval(p *ir.Program, x []ir.Value) []ir.Value { return p.Replay(x).At(p.Outputs) }

// Samples returns uses of every operation but Call that is defined on a dtype, with operands of that dtype.
func Samples(r *rand.Rand, dtype array.DType) []Sample {
	s := sampler{random: r, dtype: dtype}
	s.elementwise()
	s.structural()
	if dtype != array.Bool {
		s.sums()
	}
	if dtype.Inexact() {
		s.add("sumproducts", ir.SumProducts, s.any(), s.any(), s.any(), s.any())
		s.add("sumproducts-broadcast", ir.SumProducts, s.any(2, 3), s.any(3), s.any(2, 1), s.any())
		s.linearAlgebra()
		s.signals()
	}
	return s.samples
}

type sampler struct {
	random  *rand.Rand
	dtype   array.DType
	samples []Sample
}

func (s *sampler) add(name string, f func(x []ir.Value) ir.Value, x ...ir.Value) {
	s.samples = append(s.samples, Sample{fmt.Sprint(name, "/", s.dtype), Build(f, x...), x})
}

func (s *sampler) within(lo, hi float64, shape ...int) ir.Value {
	switch t := (ir.Type{DType: s.dtype, Shape: shape}); s.dtype.Kind() {
	case array.Boolean:
		return s.truths(shape...)
	case array.Integer:
		return Uniform(s.random, t, 1, 8)
	default:
		return Uniform(s.random, t, lo, hi)
	}
}

func (s *sampler) any(shape ...int) ir.Value { return s.within(-1, 1, shape...) }

func (s *sampler) truths(shape ...int) ir.Value {
	return Uniform(s.random, ir.Type{Shape: shape}, -1, 1).Less(ir.Float(0))
}

func (s *sampler) indices(below int, shape ...int) ir.Value {
	return Uniform(s.random, ir.Type{DType: array.Int64, Shape: shape}, 0, float64(below))
}

func (s *sampler) elementwise() {
	for op := range ir.NumOps {
		e := op.Entry()
		if !e.Elementwise() || !e.Accepts(s.dtype) {
			continue
		}
		for name, shapes := range [][][]int{{nil, nil, nil}, {{2, 3}, {3}, {2, 1}}} {
			var x []ir.Value
			for _, shape := range shapes[:e.Arity] {
				x = append(x, s.operand(op, shape))
			}
			if op == ir.OpSelect {
				x[0] = s.truths(shapes[0]...)
			}
			s.add(e.Name+[]string{"", "-broadcast"}[name], func(x []ir.Value) ir.Value {
				if e.Whole > 0 {
					x[e.Whole-1] = ir.Lit(2)
				}
				if op == ir.OpRough {
					x[1] = ir.Lit(100) // beyond any order that is tested
				}
				return ir.Apply(op, x...)
			}, x...)
		}
	}
}

// operand returns numbers in the domain of an operation, of both signs if it has them.
func (s *sampler) operand(op ir.Op, shape []int) ir.Value {
	v := s.within(0.25, 0.75, shape...)
	switch {
	case !s.dtype.Inexact():
		return v
	case !definedAt(op, 0.5):
		return v.Add(ir.Lit(1))
	case !definedAt(op, -0.5):
		return v
	}
	return ir.Select(s.truths(shape...), v, v.Neg())
}

func definedAt(op ir.Op, x float64) bool {
	e, operands := op.Entry(), [3]float64{x, x, x}
	if e.Whole > 0 {
		operands[e.Whole-1] = 2
	}
	return e.Real == nil || !math.IsNaN(e.Real(operands[0], operands[1], operands[2]))
}

func (s *sampler) unary(name string, x ir.Value, f func(ir.Value) ir.Value) {
	s.add(name, func(x []ir.Value) ir.Value { return f(x[0]) }, x)
}

func (s *sampler) structural() {
	s.unary("reshape", s.any(2, 3), func(v ir.Value) ir.Value { return v.Reshape(3, 1, 2) })
	s.unary("broadcast", s.any(2, 1), func(v ir.Value) ir.Value { return v.Broadcast(3, 2, 4) })
	s.unary("broadcast-empty", s.any(2, 1), func(v ir.Value) ir.Value { return v.Broadcast(2, 0) })
	s.unary("transpose", s.any(2, 3, 4), func(v ir.Value) ir.Value { return v.Transpose(2, 0, 1) })
	s.unary("slice", s.any(5, 4), func(v ir.Value) ir.Value { return v.Slice([]int{2, 3}, []int{1, 3}, []int{2, -1}) })
	s.unary("pad", s.any(2, 3), func(v ir.Value) ir.Value { return v.Pad([]int{5, 4}, []int{1, 1}, []int{2, 1}) })
	s.unary("blocks", s.any(3, 2), func(v ir.Value) ir.Value {
		return ir.Concat(0, v.Row(2), v.Block(1, []int{1}), v.Block(1, nil).Reshape(1), v.Row(2))
	})
	s.add("concat", func(x []ir.Value) ir.Value { return ir.Concat(1, x...) }, s.any(2, 1), s.any(2, 0), s.any(2, 3))
	s.add("assemble", func(x []ir.Value) ir.Value { return ir.Assemble([]int{2, 4}, []int{3, 0}, x) }, s.any(2), s.any(2))
	s.add("guard", func(x []ir.Value) ir.Value { x[1].Require(true, ir.Mark{}); return x[0] }, s.any(2), ir.Truth(true))
	s.add("gather", func(x []ir.Value) ir.Value { return x[0].Gather(x[1].Checked("index", 4)) }, s.any(4, 2), s.indices(4, 2, 3))
	for to := range array.NumDTypes {
		if narrows := to.RealPart() == array.Float32 && s.dtype.RealPart() == array.Float64; to != s.dtype && !narrows {
			s.unary("convert-"+to.String(), s.within(0.25, 0.75, 3), func(v ir.Value) ir.Value { return v.As(to) })
		}
	}
	if s.dtype.Kind() != array.Complex {
		s.unary("sort", s.any(2, 3), ir.Value.Sorted)
		for _, op := range []ir.Op{ir.OpReduceMax, ir.OpReduceMin, ir.OpArgMax, ir.OpArgMin} {
			s.unary(op.String(), s.any(2, 3, 2), func(v ir.Value) ir.Value { return v.Along(op, 1) })
		}
	}
}

func (s *sampler) sums() {
	s.unary("stopgrad", s.any(2), func(v ir.Value) ir.Value { return v.Add(v.StopGrad().Mul(ir.Lit(0))) })
	s.unary("sum", s.any(2, 3, 2), func(v ir.Value) ir.Value { return v.Sum(0, 2) })
	s.unary("sum-all", s.any(70), func(v ir.Value) ir.Value { return v.Sum(0) })
	s.unary("sum-empty", s.any(0, 2), func(v ir.Value) ir.Value { return v.Sum(0) })
	s.unary("cumsum", s.any(2, 4), func(v ir.Value) ir.Value { return v.Along(ir.OpCumSum, 1) })
	s.add("scatter", func(x []ir.Value) ir.Value { return x[0].Scatter(x[1], 4) }, s.any(2, 3, 2), s.indices(4, 2, 3))
	for flips := range 4 {
		a, b := s.any(2, 3, 4), s.any(2, 4, 5)
		if flips&1 != 0 {
			a = a.T()
		}
		if flips&2 != 0 {
			b = b.T()
		}
		s.add(fmt.Sprint("matmul-", flips), func(x []ir.Value) ir.Value { return ir.Instr{Op: ir.OpMatMul, N: flips}.Apply(x...) }, a, b)
	}
	s.add("matmul-large", func(x []ir.Value) ir.Value { return x[0].MatMul(x[1]) }, s.any(40, 30), s.any(30, 1))
}

func (s *sampler) signals() {
	convolve := func(x []ir.Value) ir.Value { return ir.Conv(x[0], x[1], []int{2, 1}, []int{1, 0}) }
	x, w := s.any(2, 2, 2, 4, 3), s.any(2, 3, 2, 2, 2)
	s.add("conv", convolve, x, w)
	s.unary("fft", s.any(2, 3, 2), func(v ir.Value) ir.Value { return v.FFT(1) })
	s.unary("ifft", s.any(2, 6), func(v ir.Value) ir.Value { return v.IFFT(1) })
	if s.dtype.Kind() == array.Complex {
		return
	}
	y, params := s.any(2, 2, 3, 3, 2), &ir.Params{Step: []int{2, 1}, Start: []int{1, 0}}
	for i, op := range []ir.Op{ir.OpConvInputs, ir.OpConvFilters} {
		operands := []ir.Value{x, w}
		in := ir.Instr{Op: op, Type: operands[i].Type(), Params: params}
		s.add(op.String(), func(x []ir.Value) ir.Value { return in.Apply(x...) }, operands[1-i], y)
	}
}

// spread returns a stack of matrices whose singular values and eigenvalues lie well apart.
func (s *sampler) spread(m, n int) ir.Value {
	diagonal := ir.Diagonals(m, n).Equal(ir.Int(0))
	steps := ir.Iota(n).Add(ir.Int(1)).As(s.dtype).Mul(ir.Lit(2))
	return s.within(-0.4, 0.4, 2, m, n).Add(ir.Select(diagonal, steps, ir.Lit(0)))
}

func (s *sampler) linearAlgebra() {
	symmetric := func(v ir.Value) ir.Value { return v.Add(v.H()).Mul(ir.Lit(0.5)) }
	s.add("solve", func(x []ir.Value) ir.Value { return ir.Solve("Solve", x[0], x[1]) }, s.spread(3, 3), s.any(2, 3, 2))
	s.unary("cholesky", s.spread(3, 3), func(v ir.Value) ir.Value { return ir.Apply(ir.OpCholesky, symmetric(v)) })
	for rank := 1; rank <= 4; rank++ {
		a := s.any(2, 4, rank).MatMul(s.any(2, rank, 4))
		s.unary(fmt.Sprint("det-rank-", rank), a, func(v ir.Value) ir.Value { return ir.Apply(ir.OpDet, v) })
	}
	s.unary("sumlessone", s.any(2, 3, 2), func(v ir.Value) ir.Value { return v.SumLessOne(0, 2) })
	if s.dtype.Kind() == array.Real {
		s.unary("peak", s.any(2, 3, 2), func(v ir.Value) ir.Value { return v.Along(ir.OpPeak, 0, 2) })
		s.unary("norm", s.any(2, 3, 2), func(v ir.Value) ir.Value { return v.Along(ir.OpNorm, 0, 2) })
	}
	for _, lower := range []bool{true, false} {
		s.add(fmt.Sprint("solvetriangular-", lower), func(x []ir.Value) ir.Value {
			a := ir.Select(ir.Diagonals(3, 3).Less(ir.Int(1)), x[0], ir.Lit(0))
			if !lower {
				a = a.T()
			}
			return ir.SolveTriangular("SolveTriangular", a, x[1], lower)
		}, s.spread(3, 3), s.any(2, 3, 2))
	}
	s.unary("logdet", s.spread(3, 3), func(v ir.Value) ir.Value { return ir.Apply(ir.OpLogDet, v) })
	s.unary("expm", s.any(2, 2, 2), func(v ir.Value) ir.Value { return ir.Apply(ir.OpExpm, v) })
	s.add("expmslope", func(x []ir.Value) ir.Value { return ir.Apply(ir.OpExpmSlope, x...) }, s.any(2, 2), s.any(2, 2))
	s.unary("regulardet", s.spread(3, 3), func(v ir.Value) ir.Value { return ir.Apply(ir.OpRegularDet, v) })
	s.unary("eliminators", s.spread(3, 3), func(v ir.Value) ir.Value {
		// They have no derivative, and the determinant does not depend on them.
		both := ir.Apply(ir.OpEliminators, v)
		return ir.Apply(ir.OpDet, both.SliceAxis(1, 0, 3, 1).MatMul(v).MatMul(both.SliceAxis(1, 3, 3, 1)))
	})
	s.add("cofactor", func(x []ir.Value) ir.Value { return ir.Apply(ir.OpCofactor, x...) }, s.any(4, 4), s.any(4, 4))
	for k := range 2 {
		s.unary(fmt.Sprint("eigh-", k), s.spread(3, 3), func(v ir.Value) ir.Value {
			return ir.Instr{Op: ir.OpEigh}.ApplyAll(symmetric(v))[k]
		})
	}
	for _, m := range []int{3, 5} {
		for i, op := range []ir.Op{ir.OpQR, ir.OpSVD} {
			for k := range 2 + i {
				s.unary(fmt.Sprint(op, "-", k, "-", m), s.spread(m, 3), func(v ir.Value) ir.Value {
					return ir.Instr{Op: op}.ApplyAll(v)[k]
				})
			}
		}
	}
}
