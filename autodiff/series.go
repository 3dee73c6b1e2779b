package autodiff

import (
	"iter"
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/calculus/transform"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/polynomial"
	"github.com/nabla-go/nabla/tensor"
)

// A Series is a power series in t, up to an order.
type Series struct {
	// Coeffs has the coefficient of t^(Lowest+k) at k along its first axis.
	Coeffs tensor.Tensor
	// Lowest is 0, or at a pole of [Laurent] the negative power of the first coefficient.
	Lowest int

	origin transform.Origin // transform.OriginOf reads the last field
}

func seriesOf(s transform.Series) Series {
	return Series{Coeffs: tensorOf(s.Coeffs), Lowest: s.Lowest, origin: s.Origin}
}

// String gives the coefficients.
func (s Series) String() string { return s.Coeffs.String() }

// coeffs returns the coefficients as real or complex numbers.
func (s Series) coeffs(op string) ir.Value {
	shape := s.Coeffs.Shape()
	fault.Unless(len(shape) > 0 && shape[0] > 0, "%s: the series has no coefficients: Coeffs has shape %v", op, shape)
	v := ir.Handle(s.Coeffs).Value()
	if !v.DType().Inexact() {
		return v.As(array.Float64)
	}
	return v
}

func rowsOf(v ir.Value) []ir.Value {
	rows := make([]ir.Value, v.Shape()[0])
	for k := range rows {
		rows[k] = v.Row(k)
	}
	return rows
}

// Derivatives returns each coefficient times k!, in the shape of Coeffs. Where a
// coefficient has underflowed, as those of math.Exp do past order 170, it gives
// NaN. [Partial] goes further.
func (s Series) Derivatives() tensor.Tensor {
	return tensor.Tensor(ir.Stack(polynomial.Derivatives(rowsOf(s.powerSeries("Derivatives")))).Handle())
}

// Eval returns the polynomial at t, a number or a tensor of them. The result
// has the axes of t, and then those of a coefficient.
//
//	Taylor(math.Exp, 0, 1, 2).Eval(0.1) // 1.105
func (s Series) Eval(t any) tensor.Tensor {
	coeffs := s.coeffs("Eval")
	// Adding zero gives t the dtype in which it meets the coefficients.
	at := ir.Handle(tensor.Add(t, tensor.Tensor(ir.Float(0).As(coeffs.DType()).Handle()))).Value()
	y := polynomial.Eval(rowsOf(coeffs.As(at.DType())), at.Expand(at.Rank(), coeffs.Rank()-1))
	if s.Lowest != 0 {
		y = y.Mul(ir.Apply(ir.OpPow, at.Expand(at.Rank(), coeffs.Rank()-1), ir.Lit(float64(s.Lowest))))
	}
	return tensor.Tensor(y.Broadcast(slices.Concat(at.Shape(), coeffs.Shape()[1:])...).Handle())
}

// Radius estimates the radius of convergence in t from the later coefficients:
// the least of all elements'. For a small function it takes the series to order
// 60 first. It is +Inf for a function that is made of entire ones, or where the coefficients
// fall as fast as those of math.Exp, and NaN if they do not tell. It is a guide and no bound, and
// has no derivative.
func (s Series) Radius() float64 {
	coeffs, tiny := s.coeffs("Radius"), 0x1p-969
	if coeffs.DType().RealPart() == array.Float32 {
		tiny = 0x1p-102
	}
	if coeffs.Varied() {
		trace.Refuse(coeffs, fault.New("Radius: it is an estimate, and has no derivative").
			Advise("Take it of a series at StopGrad(x)."))
	}
	const termsPerPoll = 1 << 14
	least := func(series iter.Seq[[]float64]) float64 {
		radius, terms := math.Inf(1), 0
		for element := range series {
			if radius = min(radius, polynomial.Radius(element, tiny)); math.IsNaN(radius) {
				break
			}
			if terms += len(element); terms > termsPerPoll {
				terms = 0
				host.Poll()
			}
		}
		return radius
	}
	if s.origin.Longer != nil {
		if series := s.origin.Longer(coeffs); series != nil {
			return least(slices.Values(series))
		}
	}
	n := coeffs.Shape()[0]
	if coeffs = coeffs.Pin(ir.Mark{}); coeffs.IsComplex() {
		coeffs = ir.Apply(ir.OpAbs, coeffs)
	}
	return least(slices.Chunk(coeffs.MoveAxis(0, coeffs.Rank()-1).Array().Float64s(), n))
}
