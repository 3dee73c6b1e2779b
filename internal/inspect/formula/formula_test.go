package formula

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/irtest"
)

var xy = []naming.Leaf{{Name: "x"}, {Name: "y"}}

// slope returns the program of the derivative in the first input, or nil if there is none.
func slope(p *ir.Program) *ir.Program {
	b, l := ir.Extend(p), derive.Of(p, derive.Reverse, []bool{true}, derive.All(1))
	var reads []ir.Value
	for _, r := range l.Residuals {
		reads = append(reads, b.Value(r))
	}
	if d := l.Replay(reads, []ir.Value{ir.Float(1)})[0]; d.Present() {
		return b.Finish([]ir.Value{d}).Simplify()
	}
	return nil
}

func randomProgram(random *rand.Rand) *ir.Program {
	unary := []ir.Op{
		ir.OpNeg, ir.OpSin, ir.OpCos, ir.OpTan, ir.OpExp, ir.OpExp2, ir.OpExpm1, ir.OpLog, ir.OpLog2, ir.OpLog1p, ir.OpSqrt, ir.OpSqrt,
		ir.OpTanh, ir.OpAtan, ir.OpAsin, ir.OpAbs, ir.OpErf, ir.OpSigmoid, ir.OpSoftplus,
	}
	binary := []ir.Op{ir.OpAdd, ir.OpAdd, ir.OpSub, ir.OpSub, ir.OpMul, ir.OpMul, ir.OpMul, ir.OpDiv, ir.OpDiv, ir.OpPow}
	numbers := []float64{1, 2, 3, -1, -2, 0.5, 0.1, 1.0 / 3, 1.5, math.Pi, 0.123456789, 1e-3}
	return irtest.Build(func(x []ir.Value) ir.Value {
		for range 1 + random.IntN(9) {
			a, b := x[len(x)-1], x[random.IntN(len(x))]
			if random.IntN(4) == 0 {
				b = ir.Float(numbers[random.IntN(len(numbers))])
			}
			if random.IntN(2) == 0 {
				a, b = b, a
			}
			if random.IntN(3) == 0 {
				x = append(x, ir.Apply(unary[random.IntN(len(unary))], x[len(x)-1]))
			} else {
				x = append(x, ir.Apply(binary[random.IntN(len(binary))], a, b))
			}
		}
		return x[len(x)-1]
	}, ir.Float(0), ir.Float(0))
}

func TestAFormulaReadsAsItsProgramRuns(t *testing.T) {
	random, compared := irtest.Seeded(1), 0
	for range 1500 {
		p := randomProgram(random)
		for order := 0; order < 3 && p != nil; order, p = order+1, slope(p) {
			formula := Program(naming.Of(p, xy))
			for range 3 {
				x, y := 3*random.Float64()-1, 3*random.Float64()-1
				values := p.Replay([]ir.Value{ir.Float(x), ir.Float(y)})
				// Far from 1, and where the program cancels to 0, rounding decides.
				tame := true
				for _, v := range values {
					size := math.Abs(v.Number())
					tame = tame && size < 1e3 && size > 1e-4
				}
				if !tame {
					continue
				}
				compared++
				if got, want := evaluate(formula, x, y), values[p.Outputs[0]].Number(); !(math.Abs(got-want) <= 1e-6*max(1, math.Abs(want))) {
					t.Fatalf("at %v, %v, %s\nis %v, but this gives %v:\n%v", x, y, formula, got, want, p)
				}
			}
		}
	}
	if compared < 3000 {
		t.Errorf("only %d values were compared", compared)
	}
}

func TestDerivativesAreAsATextbookHasThem(t *testing.T) {
	one := ir.Float(1)
	for want, f := range map[string]func(x ir.Value) ir.Value{
		`x \cos(x) + \sin(x)`: func(x ir.Value) ir.Value { return x.Mul(ir.Apply(ir.OpSin, x)) },
		`3 x^{2}`:             func(x ir.Value) ir.Value { return x.Mul(x).Mul(x) },
		`(x + 1) e^{x}`:       func(x ir.Value) ir.Value { return x.Mul(ir.Apply(ir.OpExp, x)) },
		`\frac{1 - x^{2}}{\left(x^{2} + 1\right)^{2}}`: func(x ir.Value) ir.Value { return x.Div(one.Add(x.Mul(x))) },
		`\frac{1}{2 \sqrt{x}}`:                         func(x ir.Value) ir.Value { return ir.Apply(ir.OpSqrt, x) },
		`\ln(x) + 1`:                                   func(x ir.Value) ir.Value { return x.Mul(ir.Apply(ir.OpLog, x)) },
		`\frac{2 e^{-x^{2}}}{\sqrt{\pi}}`:              func(x ir.Value) ir.Value { return ir.Apply(ir.OpErf, x) },
		`\frac{x}{\sqrt{x^{2}}}`:                       func(x ir.Value) ir.Value { return ir.Apply(ir.OpSqrt, x.Mul(x)) },
		`2 x \quad \text{if } 1 \le x`: func(x ir.Value) ir.Value {
			x.Less(one).Require(false, ir.Mark{})
			return x.Mul(x)
		},
	} {
		if got := Program(naming.Of(slope(irtest.Build(func(x []ir.Value) ir.Value { return f(x[0]) }, one)), xy)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestEveryOperationHasAFormula(t *testing.T) {
	for dtype := range array.NumDTypes {
		for _, s := range irtest.Samples(irtest.Seeded(2), dtype) {
			if got := Program(naming.Of(s.Program, xy)); got == "" || strings.Contains(got, "%!") || strings.Count(got, "{") != strings.Count(got, "}") {
				t.Errorf("%s is %s", s.Name, got)
			}
		}
	}
}

func TestARecurrenceStaysShort(t *testing.T) {
	p := slope(irtest.Build(func(x []ir.Value) ir.Value {
		y := x[0]
		for range 200 {
			y = ir.Float(2.5).Mul(y).Mul(ir.Float(1).Sub(y)).Add(ir.Apply(ir.OpSin, y).Mul(ir.Float(0.01)))
		}
		return y
	}, ir.Float(0)))
	if formula := Program(naming.Of(p, xy)); len(formula) > 200_000 {
		t.Errorf("the formula has %d bytes", len(formula))
	}
}

func TestNamesStayText(t *testing.T) {
	for name, want := range map[string]string{
		"theta": `\theta`, "x2": "x_{2}", "w[0, 1]": "w_{0,1}", "p.my_rate": `\mathrm{p.my\_rate}`, `m[$\def<b>}]`: `\mathrm{m[??def?b?\}]}`,
	} {
		if got := variable(name); got != want {
			t.Errorf("%s is %s, not %s", name, got, want)
		}
	}
}

func TestFractionsAreFoundAndNotMadeUp(t *testing.T) {
	for _, c := range [][2]float64{{1, 3}, {-17, 315}, {1382, 155925}, {1, 6227020800}, {-429, 32768}, {7, 1}} {
		if p, q, ok := Fraction(c[0] / c[1]); !ok || p != c[0] || q != c[1] {
			t.Errorf("%v is %v/%v, %v", c, p, q, ok)
		}
	}
	random := irtest.Seeded(3)
	for range 100_000 {
		x := random.Float64() * math.Pow10(random.IntN(22)-16)
		if p, q, ok := Fraction(x); ok {
			t.Errorf("%v is taken for %v/%v", x, p, q)
		}
	}
}
