package nested

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/program/derive"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// mostPeeled is how many first steps may get a derivative of their own.
const mostPeeled = 4

// push is the JVP. While a tangent is spreading through the state, it takes single steps:
// a loop would have to start from zeros in its place, and 0·Inf is NaN.
func (l Loop) push(x, dx []ir.Value) []ir.Value {
	active, peeled := derive.Given(dx), 0
	for peeled < min(mostPeeled, l.Steps-1) {
		next := reached(l.Body, derive.Forward, active, derive.All(len(l.Body.Outputs)))[:l.State]
		if slices.Equal(next, active[:l.State]) {
			break
		}
		copy(active, next)
		peeled++
	}
	var made [][]ir.Value
	for _, steps := range append(slices.Repeat([]int{1}, peeled), l.Steps-peeled) {
		first, rest := l.split(steps)
		y, dy := first.pushAtOnce(first.head(l, x), first.head(l, dx))
		made = append(made, orZeros(dy[l.State:], ir.TypesOf(y[l.State:])))
		x, dx = rest.tail(l, x, y), rest.tail(l, dx, dy)
		if rest.Steps == 0 && peeled == 0 {
			return dy
		}
		l = rest
	}
	return slices.Concat(dx[:l.State], l.joined(made...))
}

// pushAtOnce returns the results and their tangents, from one loop that carries both.
func (l Loop) pushAtOnce(x, dx []ir.Value) (y, dy []ir.Value) {
	active := derive.Given(dx)
	var moved []bool
	for grew := true; grew; {
		moved = slices.Clone(reached(l.Body, derive.Forward, active, derive.All(len(l.Body.Outputs))))
		grew = l.Steps > 1 && include(active[:l.State], moved[:l.State])
	}
	arrives := slices.Clone(moved)
	carried := slices.Clone(active[:l.State])
	include(carried, moved[:l.State])

	inputs, outputs := l.Body.Types(l.Body.Inputs), l.Body.Types(l.Body.Outputs)
	held := slices.Concat(carried, active[l.State:])
	both := Loop{Steps: l.Steps, Backward: l.Backward}
	both.State = l.State + count(carried)
	both.Fixed = l.Fixed + count(active[l.State:][:l.Fixed])
	both.Body = bodyOf(withTangents(l, inputs, inputs, held), func(v []ir.Value) []ir.Value {
		x, dx := apart(l, v, held)
		for i, is := range active {
			if !is {
				dx[i] = ir.Absent
			}
		}
		y, dy := derive.Push(unchecked(l.Body), x, dx)
		dy = orZeros(dy, outputs)
		return slices.Concat(y[:l.State], pick(dy[:l.State], carried), y[l.State:], pick(dy[l.State:], moved[l.State:]))
	})
	results := both.apply(withTangents(l, x, orZeros(dx, ir.TypesOf(x)), held))

	made := len(outputs) - l.State
	y = slices.Concat(results[:l.State], results[both.State:][:made])
	dy = slices.Concat(spread(results[l.State:both.State], carried), spread(results[both.State+made:], moved[l.State:]))
	for i, is := range arrives {
		if !is {
			dy[i] = ir.Absent
		}
	}
	return y, dy
}

// withTangents lists each kind of operand, followed by the tangents of that kind that are held.
func withTangents[T any](l Loop, x, dx []T, held []bool) []T {
	state, fixed, stacks := parts(l, x)
	dState, dFixed, dStacks := parts(l, dx)
	inState, inFixed, inStacks := parts(l, held)
	return slices.Concat(state, pick(dState, inState), fixed, pick(dFixed, inFixed), stacks, pick(dStacks, inStacks))
}

// apart undoes withTangents.
func apart(l Loop, both []ir.Value, held []bool) (x, dx []ir.Value) {
	inState, inFixed, inStacks := parts(l, held)
	for _, marked := range [][]bool{inState, inFixed, inStacks} {
		x = append(x, both[:len(marked)]...)
		dx = append(dx, spread(both[len(marked):], marked)...)
		both = both[len(marked)+count(marked):]
	}
	return x, dx
}

// Reverse mode keeps the state before each step if those take no more than keptBytes, or are no more than keptStates.
var keptBytes, keptStates = 32 << 20, 16

// pull is the VJP. It goes forward to collect the states, and then back through them. A long loop is
// first made a loop of loops, of which only one inner one has its states kept at a time.
func (l Loop) pull(x, ct, masks []ir.Value, wanted []bool) []ir.Value {
	bytes := 0
	for _, v := range x[:l.State] {
		bytes += v.Size() * v.DType().Bytes()
	}
	if l.Steps <= keptStates || bytes <= keptBytes/l.Steps {
		return l.pullAtOnce(x, ct, masks, wanted)
	}
	p := withMasks(bodyOf(ir.TypesOf(x), l.inTwoLevels).Program, derive.Given(masks))
	_, dx := derive.Pull(p, slices.Concat(x, present(masks)), ct, wanted)
	return dx[:len(x)]
}

// inTwoLevels applies the loop as about √Steps loops of as many steps, after the steps that are left over.
func (l Loop) inTwoLevels(x []ir.Value) []ir.Value {
	inner, outer := l, l
	inner.Steps = int(math.Ceil(math.Sqrt(float64(l.Steps))))
	outer.Steps = l.Steps / inner.Steps
	var made [][]ir.Value
	if first, rest := l.split(l.Steps % inner.Steps); first.Steps > 0 {
		y := first.apply(first.head(l, x))
		x, made = rest.tail(l, x, y), append(made, y[l.State:])
	}
	state, fixed, stacks := parts(l, x)
	stacks = each(stacks, func(v ir.Value) ir.Value {
		return v.Reshape(slices.Concat([]int{outer.Steps, inner.Steps}, v.Shape()[1:])...)
	})
	types := ir.TypesOf(slices.Concat(state, fixed, stacks))
	for i := l.State + l.Fixed; i < len(types); i++ {
		types[i].Shape = types[i].Shape[1:]
	}
	outer.Body = bodyOf(types, func(x []ir.Value) []ir.Value { return inner.apply(x) })
	y := outer.apply(state, fixed, stacks)
	made = append(made, each(y[l.State:], func(v ir.Value) ir.Value {
		return v.Reshape(slices.Concat([]int{outer.Steps * inner.Steps}, v.Shape()[2:])...)
	}))
	return slices.Concat(y[:l.State], l.joined(made...))
}

func (l Loop) pullAtOnce(x, ct, masks []ir.Value, wanted []bool) []ir.Value {
	// A part of the state carries a cotangent if what is wanted reaches it, and it reaches what has one.
	active, seeded := slices.Clone(wanted), derive.Given(ct)
	for grew := true; grew; {
		grew = include(active[:l.State], reached(l.Body, derive.Forward, active, derive.All(len(ct)))[:l.State])
	}
	for i := range l.State {
		seeded[i] = seeded[i] && active[i]
	}
	var moved []bool
	for grew := true; grew; {
		moved = slices.Clone(reached(l.Body, derive.Reverse, active, seeded))
		grew = include(seeded[:l.State], moved[:l.State])
	}
	if count(moved) == 0 {
		return absent(len(x))
	}
	arrives := slices.Clone(moved)
	copy(moved, seeded[:l.State])
	masked := slices.Concat(make([]bool, l.State), derive.Given(masks[l.State:]))

	// The backward loop carries those cotangents, and the sums for what is fixed.
	state, fixed, stacks := parts(l, x)
	inState, inFixed, _ := parts(l, moved)
	carried := pick(orZeros(ct[:l.State], ir.TypesOf(state)), inState)
	sums := pick(orZeros(absent(l.Fixed), ir.TypesOf(fixed)), inFixed)
	rows := slices.Concat(l.states(x), stacks, present(ct[l.State:]), present(masks[l.State:]))
	back := Loop{Steps: l.Steps, State: len(carried) + len(sums), Fixed: l.Fixed, Backward: !l.Backward}
	types := ir.TypesOf(slices.Concat(carried, sums, fixed))
	for _, v := range rows {
		types = append(types, v.Type().WithShape(v.Shape()[1:]...))
	}
	back.Body = bodyOf(types, func(v []ir.Value) []ir.Value {
		running, fixed, rows := parts(back, v)
		state, given, seeds := rows[:l.State], rows[l.State:][:len(stacks)], rows[l.State+len(stacks):]
		dx := pulled(l.Body, seeded, masked, moved).Apply(slices.Concat(state, fixed, given, running[:len(carried)], seeds))
		for i := len(carried); i < back.State; i++ {
			dx[i] = running[i].Add(dx[i])
		}
		return dx
	})
	dx := spread(back.apply(carried, sums, fixed, rows), moved)
	for i := range dx {
		if !wanted[i] || !arrives[i] {
			dx[i] = ir.Absent
		}
	}
	return dx
}

// states returns the state before each step, stacked.
func (l Loop) states(x []ir.Value) []ir.Value {
	step := unchecked(l.Body)
	l.Body = bodyOf(step.Types(step.Inputs), func(x []ir.Value) []ir.Value {
		return slices.Concat(step.Apply(x)[:l.State], x[:l.State])
	})
	return l.apply(x)[l.State:]
}

// split returns the loop of the first steps that l takes, and that of the others.
func (l Loop) split(steps int) (first, rest Loop) {
	first, rest = l, l
	first.Steps, rest.Steps = steps, l.Steps-steps
	return first, rest
}

// head returns the operands of l, which is the first steps of a whole that takes x.
func (l Loop) head(whole Loop, x []ir.Value) []ir.Value {
	return l.withRows(x, x[:l.State], l.Backward, whole.Steps)
}

// tail returns the operands of l, which is the last steps of a whole that takes x, after steps that gave y.
func (l Loop) tail(whole Loop, x, y []ir.Value) []ir.Value {
	return l.withRows(x, y[:l.State], !l.Backward, whole.Steps)
}

// withRows returns x with another state, and with as many rows as l takes from one end of each stack.
func (l Loop) withRows(x, state []ir.Value, atEnd bool, rows int) []ir.Value {
	_, fixed, stacks := parts(l, x)
	start := 0
	if atEnd {
		start = rows - l.Steps
	}
	if l.Steps > 0 {
		stacks = each(stacks, func(v ir.Value) ir.Value { return v.SliceAxis(0, start, l.Steps, 1) })
	}
	return slices.Concat(state, fixed, stacks)
}

// joined returns the stacks of the whole loop, from those of its parts in the order in which they ran.
func (l Loop) joined(made ...[]ir.Value) []ir.Value {
	if l.Backward {
		slices.Reverse(made)
	}
	stacks := make([]ir.Value, len(made[0]))
	for k := range stacks {
		pieces := make([]ir.Value, len(made))
		for i := range made {
			pieces[i] = made[i][k]
		}
		stacks[k] = ir.Concat(0, pieces...)
	}
	return stacks
}
