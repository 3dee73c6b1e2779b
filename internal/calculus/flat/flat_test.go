package flat_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/calculus/flat"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/irtest"
)

func numbersOf(values []ir.Value) (all []float64) {
	for _, v := range values {
		all = append(all, v.Array().Float64s()...)
	}
	return all
}

func agree(t *testing.T, what string, got, want []float64) {
	t.Helper()
	near := func(a, b float64) bool {
		return a == b || math.IsNaN(a) && math.IsNaN(b) || math.Abs(a-b) <= 1e-12*max(math.Abs(b), 1)
	}
	if !slices.EqualFunc(got, want, near) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestEverySampleAgreesWithItsProgram(t *testing.T) {
	random, scalar := rand.New(rand.NewPCG(1, 2)), 0
	like := func(values []ir.Value) (seeds []ir.Value) {
		for _, v := range values {
			a := array.New(ir.Type{Shape: v.Shape()})
			for i := range a.Size() {
				a.Data.([]float64)[i] = random.NormFloat64()
			}
			seeds = append(seeds, ir.FromArray(a))
		}
		return seeds
	}
	other := func(v ir.Value) bool { return v.DType() != array.Float64 }
	for _, s := range irtest.Samples(irtest.Seeded(1), array.Float64) {
		y := s.Program.Apply(s.X)
		if slices.ContainsFunc(s.X, other) || slices.ContainsFunc(y, other) {
			continue
		}
		f := flat.CompileToEnclose(s.Program, len(s.X))
		for i, x := range s.X {
			copy(f.In[i], x.Array().Float64s())
		}
		f.Fix()
		got := make([]float64, f.Results())
		if !f.Run(got) {
			t.Fatalf("%s fails: %v", s.Name, f.Failure)
		}
		agree(t, s.Name, got, numbersOf(y))

		l := f.Linear()
		if l == nil {
			continue
		}
		scalar++
		l.Update()
		v, w := like(s.X), like(y)
		if _, dy := derive.Push(s.Program, s.X, v); !slices.ContainsFunc(dy, absent) {
			l.Push(numbersOf(v), got)
			agree(t, s.Name+", forward", got, numbersOf(dy))
		}
		sameByColumns(t, s.Name, l, len(numbersOf(v)), len(got))
		if _, dx := derive.Pull(s.Program, s.X, w, derive.All(len(s.X))); !slices.ContainsFunc(dx, absent) {
			back := numbersOf(s.X)
			l.Pull(numbersOf(w), back)
			agree(t, s.Name+", in reverse", back, numbersOf(dx))
		}
	}
	if scalar < 50 {
		t.Errorf("only %d samples became scalar operations", scalar)
	}
}

func sameByColumns(t *testing.T, what string, l *flat.Linear, columns, rows int) {
	t.Helper()
	want := make([]float64, rows*columns)
	for j := range columns {
		unit := make([]float64, columns)
		unit[j] = 1
		l.Push(unit, want[j*rows:][:rows])
	}
	agree(t, what+", as a matrix", l.Jacobian(), want)
}

// The outputs of these programs share cells, repeat, feed each other, and are inputs or constants.
func TestAJacobianAgreesWithItsColumns(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 300 {
		columns, rows := 1+random.IntN(5), 1+random.IntN(8)
		p := ir.ProgramOf([]ir.Type{{Shape: []int{columns}}}, func(x []ir.Value) (y []ir.Value) {
			pool := []ir.Value{ir.Float(0.5)}
			for j := range columns {
				pool = append(pool, x[0].Row(j))
			}
			pick := func() ir.Value { return pool[random.IntN(len(pool))] }
			for range random.IntN(20) {
				op := []ir.Op{ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpAtan2, ir.OpSin, ir.OpFloor}[random.IntN(6)]
				pool = append(pool, ir.Apply(op, []ir.Value{pick().Add(ir.Float(0.1)), pick()}[:op.Entry().Arity]...))
			}
			for range rows {
				y = append(y, pick())
			}
			return y
		})
		f := flat.Compile(p, 1)
		f.Fix()
		l := f.Linear()
		for range 2 {
			for j := range columns {
				f.In[0][j] = random.NormFloat64()
			}
			f.Run(make([]float64, rows))
			l.Update()
			sameByColumns(t, "a random program", l, columns, rows)
		}
	}
}

func absent(v ir.Value) bool { return !v.Present() }

func TestBoundsHoldEveryValue(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	held := []ir.Op{ir.OpMod, ir.OpRemainder, ir.OpAtan2, ir.OpCopysign} // a piece has none of these on what moves
	for op := range ir.NumOps {
		e := op.Entry()
		if e.Real == nil || e.Arity > 2 || e.Flat || e.Whole > 0 || slices.Contains(held, op) {
			continue
		}
		p := ir.ProgramOf([]ir.Type{{Shape: []int{2}}}, func(x []ir.Value) []ir.Value {
			return []ir.Value{ir.Apply(op, []ir.Value{x[0].Row(0), x[0].Row(1)}[:e.Arity]...)}
		})
		f := flat.CompileToEnclose(p, 1)
		f.Fix()
		var least, most, y [1]float64
		for range 100 {
			lo := []float64{3 * random.NormFloat64(), 3 * random.NormFloat64()}
			hi := []float64{lo[0] + 2*random.ExpFloat64(), lo[1] + random.ExpFloat64()}
			f.Enclose(lo, hi, least[:], most[:])
			for i := range lo {
				f.In[0][i] = lo[i] + random.Float64()*(hi[i]-lo[i])
			}
			f.Run(y[:])
			if slack := 1e-13 * math.Abs(y[0]); y[0] < least[0]-slack || y[0] > most[0]+slack {
				t.Errorf("%s of %v is %v, but its bounds from %v to %v are %v and %v", op, f.In[0], y[0], lo, hi, least[0], most[0])
				break
			}
		}
	}
}

func TestBatchesGiveWhatSingleOperationsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for op := range ir.NumOps {
		e := op.Entry()
		if e.Real == nil || e.Tests() || e.Booleans && e.Arity != 2 || e.Whole > 0 || op == ir.OpSelect {
			continue
		}
		// Some turns are left out of a step, and a sum runs through them all.
		turns := 5 + random.IntN(1000)
		p := ir.ProgramOf([]ir.Type{{Shape: []int{3}}}, func(x []ir.Value) (y []ir.Value) {
			sum := ir.Float(0)
			for range turns {
				u := x[0].Row(0).Mul(ir.Float(random.Float64()))
				if random.IntN(4) > 0 {
					u = u.Div(x[0].Row(1)).Neg().Add(ir.Float(0.9))
				}
				v := ir.Apply(op, []ir.Value{u, x[0].Row(2).Sub(u), u.Mul(u)}[:e.Arity]...)
				sum = sum.Add(u)
				y = append(y, v.As(array.Float64), sum)
			}
			return y
		})
		var values, slopes [2][]float64
		for i, f := range []*flat.Func{flat.Compile(p, 1), flat.CompileToEnclose(p, 1)} {
			f.Fix()
			copy(f.In[0], []float64{0.7, 1.3, 2.1})
			values[i], slopes[i] = make([]float64, 2*turns), make([]float64, 2*turns)
			f.Run(values[i])
			l := f.Linear()
			l.Update()
			l.Push([]float64{1, 2, 3}, slopes[i])
		}
		agree(t, op.String(), values[0], values[1])
		agree(t, op.String()+", forward", slopes[0], slopes[1])
	}
}
