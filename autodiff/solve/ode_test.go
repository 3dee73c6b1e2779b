package solve_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/nabla-go/nabla/autodiff/solve"
)

func robertson(_ float64, y [3]float64) [3]float64 {
	a, b, c := 0.04*y[0], 1e4*y[1]*y[2], 3e7*y[1]*y[1]
	return [3]float64{b - a, a - b - c, c}
}

func hires(_ float64, y [8]float64) [8]float64 {
	binding := 280*y[5]*y[7] - 1.81*y[6]
	return [8]float64{
		-1.71*y[0] + 0.43*y[1] + 8.32*y[2] + 0.0007,
		1.71*y[0] - 8.75*y[1],
		-10.03*y[2] + 0.43*y[3] + 0.035*y[4],
		8.32*y[1] + 1.71*y[2] - 1.12*y[3],
		-1.745*y[4] + 0.43*y[5] + 0.43*y[6],
		-280*y[5]*y[7] + 0.69*y[3] + 1.71*y[4] - 0.43*y[5] + 0.69*y[6],
		binding,
		-binding,
	}
}

func vanDerPol(_ float64, y [2]float64) [2]float64 {
	return [2]float64{y[1], 1000*(1-y[0]*y[0])*y[1] - y[0]}
}

// The last states are SciPy's, by its Radau method at a tolerance of 1e-12.
func TestPublishedStiffProblems(t *testing.T) {
	for _, tolerance := range []float64{1e-3, 1e-6, 1e-9} {
		option := solve.Tolerance(tolerance)
		check := func(name string, states T, want ...float64) {
			for i, got := range states.Index(1).Float64s() {
				near(t, fmt.Sprint(name, " at ", tolerance), got, want[i], tolerance)
			}
		}
		check("Robertson", solve.ODE(robertson, [3]float64{1}, []float64{0, 1e11}, option),
			2.0833401497e-08, 8.33336077033e-14, 0.999999979167)
		check("HIRES", solve.ODE(hires, [8]float64{0: 1, 7: 0.0057}, []float64{0, 321.8122}, option),
			0.000737131257333, 0.000144248572632, 5.88872974097e-05, 0.00117565134328,
			0.00238635619883, 0.00623896825274, 0.00284999839519, 0.00285000160481)
		check("van der Pol", solve.ODE(vanDerPol, [2]float64{2}, []float64{0, 2000}, option),
			1.70616773217, -0.000892809701025)
	}
}

func TestEveryTimeIsAsAccurateAsTheLast(t *testing.T) {
	times := make([]float64, 1001)
	for i := range times {
		times[i] = float64(i) / 100
	}
	for _, rate := range []float64{1, 1e3, 1e9} {
		follows := func(t, y float64) float64 { return -rate*(y-2-math.Cos(t)) - math.Sin(t) }
		for i, got := range solve.ODE(follows, 3.0, times).Float64s() {
			near(t, fmt.Sprint("rate ", rate, ", time ", times[i]), got, 2+math.Cos(times[i]), 1e-9)
		}
	}
}

func TestODE(t *testing.T) {
	decay := func(_, y float64) float64 { return -y }
	for _, c := range []struct {
		name                  string
		f                     func(t, y float64) float64
		start, from, to, want float64
	}{
		{"a long decay", decay, 1, 0, 100, math.Exp(-100)},
		{"a decay past underflow", decay, 1, 0, 1e6, 0},
		{"backwards", decay, 1, 3, 1, math.Exp(2)},
		{"no time at all", decay, 3, 1, 1, 3},
		{"a tiny state", decay, 1e-200, 0, 10, 1e-200 * math.Exp(-10)},
		{"a tiny time", func(_, y float64) float64 { return -1e30 * y }, 1, 0, 1e-29, math.Exp(-10)},
		{"a late start", decay, 1, 1e9, 1e9 + 1, 1 / math.E},
		{"rest", decay, 0, 0, 1e9, 0},
		{"near a blow-up", func(_, y float64) float64 { return y * y }, 1, 0, 0.99, 100},
		{"a run of zeros", func(t, _ float64) float64 { return math.Pow(t, 30) }, 0, 0, 2, 0x1p31 / 31},
		{"a start at a root", func(t, _ float64) float64 { return math.Sqrt(t - 1) }, 0, 1, 5, 16. / 3},
		{"a tank that fills", func(_, h float64) float64 { return 1 - math.Sqrt(h) }, 0, 0, 2*math.Ln2 - 1, 0.25},
		{"a tank that drains", func(_, h float64) float64 { return -math.Sqrt(max(h, 0)) }, 1, 0, 3, 0},
		{"a jump", func(t, _ float64) float64 { return math.Floor(t) }, 0, 0, 2.7, 2.4},
	} {
		t.Run(c.name, func(t *testing.T) {
			near(t, "the end", solve.ODE(c.f, c.start, []float64{c.from, c.to}).At(1), c.want, 1e-8)
		})
	}
	beside := func(_ float64, y [2]float64) [2]float64 { return [2]float64{0, -y[1]} }
	near(t, "a small part beside a large one", solve.ODE(beside, [2]float64{1e30, 1}, []float64{0, 30}).At(1, 1), math.Exp(-30), 1e-8)
	rounding := func(_ float64, y [2]float64) [2]float64 { return [2]float64{-y[0], y[0]*0.1*10 - y[0]} }
	near(t, "a part that is only rounding", solve.ODE(rounding, [2]float64{1, 0}, []float64{0, 3}).At(1, 1), 0, 1e-14)
}

func TestAnODEThatHasNoSolution(t *testing.T) {
	of := func(f func(t, y float64) float64, times ...float64) func() {
		return func() { t.Log(solve.ODE(f, 1.0, times)) }
	}
	square := func(_, y float64) float64 { return y * y }
	refused(t, of(square, 0, 2), "blows up", "time 1")
	refused(t, of(square, 0, 1), "blows up")
	refused(t, of(func(_, y float64) float64 { return math.Exp(y) }, 0, 2), "time 0.36787")
	refused(t, of(func(_, y float64) float64 { return y }, 0, 1000), "blows up")
	refused(t, of(func(t, _ float64) float64 { return 1 / (1 - t) }, 0, 2), "time 1")
	refused(t, of(func(t, _ float64) float64 { return math.Sqrt(1 - t) }, 0, 2), "NaN", "time 1")
	refused(t, of(func(_, y float64) float64 { return math.Log(-y) }, 0, 2), "NaN", "time 0")
	refused(t, of(func(_, y float64) float64 { return math.Copysign(1, -y) }, 0, 2), "time 1")
	refused(t, of(square), "no times")
	refused(t, of(square, 0, 0.2, 0.1), "times[2] = 0.1")
	refused(t, of(square, 0, inf), "times[1] is +Inf")
}

func TestABallThatBouncesWithoutEnd(t *testing.T) {
	type ball = [2]float64
	fall := func(_ float64, y ball) ball { return ball{y[1], -2} }
	height := func(_ float64, y ball) float64 { return y[0] }
	// It lands at the times 1, 2, 2.5, 2.75, …, whether or not the event puts it on the ground.
	for _, ground := range []float64{0, 1} {
		bounce := solve.Event(height, func(_ float64, y ball) ball { return ball{ground * y[0], -y[1] / 2} })
		near(t, "the third arc", solve.ODE(fall, ball{1, 0}, []float64{0, 2.625}, bounce).At(1, 0), 1./64, 1e-9)
		refused(t, func() { t.Log(solve.ODE(fall, ball{1, 0}, []float64{0, 4}, bounce)) }, "events come without end", "time 3")
	}
}
