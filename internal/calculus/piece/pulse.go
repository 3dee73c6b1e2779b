package piece

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A narrow pulse comes from a steep function, or from a divisor that dips.
//
// A steep function is flat, or simply exponential, where its argument is further than steepZone from 0.
// Within that, samples follow it while the argument moves by steepStride. They follow a divisor that dips by deepDip.
const steepZone, steepStride, deepDip = 50, 12, 100

// powersIn returns the logarithms of the high powers in a program, which are steep arguments, and its moving divisors.
func powersIn(b *ir.Builder) (exponents, divisors ir.Value) {
	var logarithms, under []ir.Value
	var moves []bool
	for r := range ir.Ref(len(b.Nodes)) {
		op, x := b.Nodes[r].Op, b.Operands(r)
		if (op != ir.OpDiv && op != ir.OpPow && op != ir.OpRsqrt) || b.Type(r).DType != array.Float64 {
			continue
		}
		if moves == nil {
			moves = derive.Dependents(&b.Program, []bool{true})
		}
		if op != ir.OpPow {
			if last := x[len(x)-1]; moves[last] {
				under = append(under, b.Value(last))
			}
			continue
		}
		power := math.NaN()
		if n := &b.Nodes[x[1]]; n.Op == ir.OpConst && n.Unboxed() {
			power = n.Number()
		}
		if moves[r] && !(math.Abs(power) <= steepStride) {
			logarithms = append(logarithms, ir.Apply(ir.OpLog, ir.Apply(ir.OpAbs, b.Value(x[0]))).Mul(b.Value(x[1])))
		}
		if moves[x[0]] && !(power >= 0) {
			under = append(under, b.Value(x[0]))
		}
	}
	return Vector(logarithms), Vector(under)
}

// Steep reports whether there is anything for Resolves to look at.
func (w *Watch) Steep() bool { return len(w.values) > 2*w.margins && w.f.Encloses() }

// Resolves reports whether samples from a to b would show every pulse.
func (w *Watch) Resolves(curve Curve, a, b float64) bool {
	if !w.Steep() {
		return true
	}
	w.curve = curve
	w.enclose(a, b)
	var suspects []int
	for i := 2 * w.margins; i < len(w.values); i++ {
		if least, most := w.bounds(i); !(most-least <= w.allowed(i)) {
			suspects = append(suspects, i)
		}
	}
	if len(suspects) == 0 {
		return true
	}
	var seen [3][]float64
	for k := range seen {
		w.visit(a + (b-a)*float64(k)/2)
		seen[k] = slices.Clone(w.values)
	}
	// A bound may be loose, so it takes a point to prove it. A few searches speak for many suspects.
	searches := 0
	for _, i := range suspects {
		if w.PassesZeros && i >= w.divisors && (seen[0][i] < 0) != (seen[2][i] < 0) {
			continue
		}
		first, middle, last := w.level(i, seen[0][i]), w.level(i, seen[1][i]), w.level(i, seen[2][i])
		least, most := min(first, middle, last), max(first, middle, last)
		if i >= w.divisors {
			// A divisor that only falls towards an end hides nothing.
			least, most = min(first, last)-w.allowed(i), math.Inf(1)
		} else {
			least, most = most-w.allowed(i), least+w.allowed(i)
		}
		if min(first, middle, last) < least || max(first, middle, last) > most {
			return false
		}
		if searches++; searches <= 8 && !math.IsNaN(least) && w.leaves(i, a, b, least, most) {
			return false
		}
	}
	return true
}

// level puts a value of an output on the scale on which its changes count.
func (w *Watch) level(i int, x float64) float64 {
	if i >= w.divisors {
		return math.Log(math.Abs(x))
	}
	return min(max(x, -steepZone), steepZone)
}

func (w *Watch) allowed(i int) float64 {
	if i >= w.divisors {
		return math.Log(deepDip)
	}
	return steepStride
}

// bounds returns those of an output's level, from the last enclosure.
func (w *Watch) bounds(i int) (least, most float64) {
	a, b := w.level(i, w.least[i]), w.level(i, w.most[i])
	if i >= w.divisors && w.least[i] <= 0 && w.most[i] >= 0 {
		return math.Inf(-1), max(a, b)
	}
	return min(a, b), max(a, b)
}

// leaves looks for a point at which an output's level is outside a range, in the halves whose bounds are.
func (w *Watch) leaves(i int, a, b, least, most float64) bool {
	stack := [][2]float64{{a, b}}
	for budget := 40 + 2*w.patience; len(stack) > 0 && budget > 0; budget-- {
		a, b := stack[len(stack)-1][0], stack[len(stack)-1][1]
		stack = stack[:len(stack)-1]
		w.enclose(a, b)
		middle := a + (b-a)/2
		if lo, hi := w.bounds(i); !(lo < least || hi > most) || middle == a || middle == b {
			continue
		}
		w.visit(middle)
		if level := w.level(i, w.values[i]); level < least || level > most {
			return true
		}
		stack = append(stack, [2]float64{middle, b}, [2]float64{a, middle})
	}
	return false
}
