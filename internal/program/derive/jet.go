package derive

import "github.com/nabla-go/nabla/internal/program/ir"

// Jet returns the program that takes the Taylor coefficients of curves, up to an order, to those of
// p's outputs. The inputs that move and all outputs are vectors, with one coefficient after another.
func Jet(p *ir.Program, moves []bool, order int) *ir.Program {
	b := ir.NewBuilder()
	curves, starts := make([][]ir.Value, len(p.Inputs)), make([]ir.Value, len(p.Inputs))
	for i, r := range p.Inputs {
		t := p.Type(r)
		if !moves[i] {
			starts[i] = b.Input(t)
			continue
		}
		whole := b.Input(t.WithShape((order + 1) * t.Size()))
		for k := range order + 1 {
			curves[i] = append(curves[i], whole.SliceAxis(0, k*t.Size(), t.Size(), 1))
		}
		starts[i] = curves[i][0]
	}
	values := p.Replay(starts)
	var images []*ir.Series
	if order == 1 {
		images = tangentLines(p, values, curves)
	} else {
		images = imagesOf(p, values, curves, order)
	}
	outputs := make([]ir.Value, len(images))
	for i, image := range images {
		coeffs := make([]ir.Value, order+1)
		for k := range coeffs {
			if coeffs[k] = image.At(k); !coeffs[k].Present() {
				coeffs[k] = ir.Zeros(coeffs[0].Type())
			}
		}
		outputs[i] = ir.Concat(0, coeffs...)
	}
	if order == 1 {
		return b.Finish(outputs).Simplify()
	}
	// With no numbers to go by, a series takes the path that serves every case, and its guard says only that.
	return b.Finish(outputs).Unchecked()
}

func tangentLines(p *ir.Program, values ir.Values, curves [][]ir.Value) []*ir.Series {
	seeds := make([]ir.Value, len(curves))
	for i, curve := range curves {
		if seeds[i] = ir.Absent; curve != nil {
			seeds[i] = curve[1]
		}
	}
	l := Of(p, Forward, Given(seeds), All(len(p.Outputs)))
	lines := make([]*ir.Series, len(p.Outputs))
	for i, tangent := range l.Replay(values.At(l.Residuals), seeds) {
		lines[i] = ir.Line(values[p.Outputs[i]], tangent)
	}
	return lines
}

func imagesOf(p *ir.Program, values ir.Values, curves [][]ir.Value, order int) []*ir.Series {
	t := Taylor{Program: p, Value: func(r ir.Ref) ir.Value { return values[r] }, Order: order}
	series := make([]*ir.Series, len(curves))
	for i, curve := range curves {
		if curve != nil {
			series[i] = ir.NewSeries(curve[0], func(k int) ir.Value { return curve[k] })
			series[i].Truncate(order)
		}
	}
	return t.Through(series)
}
