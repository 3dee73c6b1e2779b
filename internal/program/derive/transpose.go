package derive

import (
	"cmp"
	"slices"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// A cotangent is zero wherever its mask is false, whatever its value holds
// there. The mask is applied as late as it can be, so that a branch that is not
// taken, or an element that is left out, adds nothing, even if its derivative is NaN.
type cotangent struct {
	value, mask ir.Ref
	applied     bool // the value is already zero where the mask is false
	// leftOut means that the user's code left the others out, so that they may be missing data.
	// Only such a mask is worth taking through a product of matrices.
	leftOut bool
}

var noCotangent = cotangent{value: none, mask: none}

// A piece is the cotangent of one block of an array.
type piece struct {
	cotangent
	size, at int
}

// A transposer runs the linear nodes of a builder, from first on, backwards.
type transposer struct {
	*ir.Builder
	first  ir.Ref
	sums   []cotangent
	pieces map[ir.Ref][]piece
	heaps  map[ir.Ref]*heap
	// tuples has the cotangents of the results in each.
	tuples map[ir.Ref][]cotangent
	// exposed says for which nodes a mask matters: those whose tangent has been multiplied by something.
	exposed []bool
	windows map[ir.Ref][]window
}

// transpose adds to b the adjoint of the linear map from inputs to outputs,
// whose nodes lie from first up to end. It returns the inputs' cotangents.
func transpose(b *ir.Builder, first, end ir.Ref, inputs, outputs, seeds []ir.Value) []ir.Value {
	t := &transposer{Builder: b, first: first, pieces: map[ir.Ref][]piece{}, tuples: map[ir.Ref][]cotangent{}}
	t.sums = slices.Repeat([]cotangent{noCotangent}, int(end-first))
	t.windows, t.exposed = map[ir.Ref][]window{}, make([]bool, end)
	isExposed := func(x ir.Ref) bool { return t.exposed[x] }
	linear := make([]bool, end)
	for r := first; r < end; r++ {
		linear[r] = b.Nodes[r].Op == ir.OpInput || slices.ContainsFunc(b.Operands(r), func(x ir.Ref) bool { return linear[x] })
		if op := b.Nodes[r].Op; linear[r] && op != ir.OpInput {
			t.exposed[r] = !keepsZeros(op) || slices.ContainsFunc(b.Operands(r), isExposed)
		}
	}
	t.heaps = t.findHeaps(linear)
	for i, v := range outputs {
		if v.Present() && linear[v.Ref()] {
			t.addTo(v.Ref(), cotangent{value: seeds[i].Ref(), mask: none})
		}
	}
	var u ir.Use
	for r := end - 1; r >= first; r-- {
		ir.Pace(r)
		if !linear[r] || b.Nodes[r].Op == ir.OpInput {
			continue
		}
		if b.Nodes[r].Op == ir.OpResult {
			t.keepForTuple(r)
			continue
		}
		if b.HasResults(r) {
			t.passBackSeveral(r, linear)
			continue
		}
		use(b, r, &u)
		if ct := t.total(r); ct.value != none && !t.putAside(r, ct) {
			t.passBack(&u, ct, linear)
		}
	}
	results := make([]ir.Value, len(inputs))
	for i, v := range inputs {
		if results[i] = ir.Absent; v.Present() {
			results[i] = t.masked(t.total(v.Ref()))
		}
	}
	return results
}

// passBack hands the cotangent of u to its linear operands.
func (t *transposer) passBack(u *ir.Use, ct cotangent, linear []bool) {
	if u.Op == ir.OpBlock {
		x := u.X[0].Ref()
		t.pieces[x] = append(t.pieces[x], piece{ct, u.Type.Size(), u.N})
		return
	}
	e := u.Op.Entry()
	elementwise := e.Elementwise() || e.Pointwise
	uneven := t.uneven(ct)
	if t.leavesOut(u) {
		t.noteWindow(u, ct)
		uneven, ct.leftOut = true, true
	}
	if !elementwise && uneven {
		ct = t.apply(ct, u.Type.Shape)
	}
	follows := uneven && e.Uses != nil && (ct.leftOut || keepsZeros(u.Op))
	shielded := u
	if follows && e.Linear == ir.InEach {
		shielded = t.withoutUnused(u, ct, linear)
	}
	for i, x := range u.X {
		if !linear[x.Ref()] {
			continue
		}
		back := ct
		back.value = t.Lift(e.Transpose(shielded, i, t.Value(ct.value)))
		back.applied = ct.applied && keepsZeros(u.Op)
		switch {
		case elementwise:
			back = t.unbroadcast(t.throughSelect(u, i, back), x.Shape())
		case !uneven:
		case e.Moves:
			back.mask, back.applied = t.Lift(e.Transpose(u, i, t.Value(ct.mask))), true
		case follows:
			back.mask = t.Lift(e.Uses(u, i, t.Value(ct.mask)))
		default:
			back.mask = none
		}
		if back.applied && !t.exposed[x.Ref()] {
			back.mask = none
		}
		t.addTo(x.Ref(), back)
	}
}

// withoutUnused returns a product with zeros for the elements of its fixed factor that only unused results read.
func (t *transposer) withoutUnused(u *ir.Use, ct cotangent, linear []bool) *ir.Use {
	shielded := &ir.Use{Instr: u.Instr, X: slices.Clone(u.X)}
	for i, x := range u.X {
		if !linear[x.Ref()] {
			shielded.X[i] = only(u.Op.Entry().Uses(u, i, t.Value(ct.mask)), x)
		}
	}
	return shielded
}

// uneven reports whether ct has a mask that is not one truth value for all of it.
func (t *transposer) uneven(ct cotangent) bool { return ct.mask != none && t.Type(ct.mask).Rank() > 0 }

func (t *transposer) masked(ct cotangent) ir.Value {
	if ct.mask == none || ct.applied {
		return valueOf(t.Builder, ct.value)
	}
	return ir.Select(t.Value(ct.mask), t.Value(ct.value), ir.Lit(0))
}

// apply returns ct with its mask applied, and stretched to a shape.
func (t *transposer) apply(ct cotangent, shape []int) cotangent {
	value := t.Lift(t.masked(ct))
	if ct.mask == none {
		ct.mask = t.Lift(ir.Truth(true))
	}
	return cotangent{value, t.Lift(t.Value(ct.mask).Broadcast(shape...)), true, ct.leftOut}
}

func (t *transposer) throughSelect(u *ir.Use, i int, ct cotangent) cotangent {
	if u.Op != ir.OpSelect {
		return ct
	}
	taken := u.Op.Entry().Counts(u.X, i)
	if ct.mask != none {
		taken = taken.And(t.Value(ct.mask))
	}
	return cotangent{value: ct.value, mask: t.Lift(taken), leftOut: ct.leftOut || !t.Mark(u.X[0].Ref()).Derived}
}

func (t *transposer) unbroadcast(ct cotangent, shape []int) cotangent {
	from := t.Type(ct.value).Shape
	if slices.Equal(from, shape) {
		return ct
	}
	if t.uneven(ct) {
		ct = t.apply(ct, from)
		ct.mask = t.Lift(t.Value(ct.mask).SumTo(shape))
	}
	ct.value = t.Lift(t.Value(ct.value).SumTo(shape))
	return ct
}

func (t *transposer) addTo(r ir.Ref, ct cotangent) { t.sums[r-t.first] = t.plus(t.sums[r-t.first], ct) }

func (t *transposer) plus(a, b cotangent) cotangent {
	switch {
	case a.value == none:
		return b
	case a.mask == b.mask:
		return cotangent{t.Lift(t.Value(a.value).Add(t.Value(b.value))), a.mask, a.applied && b.applied, a.leftOut}
	}
	sum := cotangent{t.Lift(t.masked(a).Add(t.masked(b))), none, true, false}
	if a.mask != none && b.mask != none {
		sum.mask = t.Lift(t.Value(a.mask).Or(t.Value(b.mask)))
		sum.leftOut = a.leftOut || b.leftOut
	}
	return sum
}

// total returns the cotangent of a node, once all its uses have been passed.
func (t *transposer) total(r ir.Ref) cotangent {
	t.clearHeap(r)
	pieces, sum := t.pieces[r], t.sums[r-t.first]
	delete(t.pieces, r)
	if t.isCovered(r) {
		sum = cotangent{value: t.Lift(t.masked(sum)), mask: none}
	}
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Or(a.size-b.size, a.at-b.at) })
	for len(pieces) > 0 {
		n := 1
		for n < len(pieces) && pieces[n].size == pieces[0].size {
			n++
		}
		if pieces[0].size > 0 {
			sum = t.plus(sum, t.assemble(r, pieces[:n]))
		}
		pieces = pieces[n:]
	}
	return sum
}

// assemble joins sorted pieces of one size.
func (t *transposer) assemble(r ir.Ref, pieces []piece) cotangent {
	shape, block := t.Type(r).Shape, t.Type(pieces[0].value).Shape
	var at []int
	var parts []cotangent
	for i, p := range pieces {
		if own := t.Type(p.value).Shape; !slices.Equal(own, block) {
			p.value = t.Lift(t.Value(p.value).Reshape(block...))
			if t.uneven(p.cotangent) {
				p.mask = t.Lift(t.Value(p.mask).Broadcast(own...).Reshape(block...))
			}
		}
		if i == 0 || p.at != pieces[i-1].at {
			at, parts = append(at, p.at), append(parts, noCotangent)
		}
		parts[len(parts)-1] = t.plus(parts[len(parts)-1], p.cotangent)
	}
	values := make([]ir.Value, len(parts))
	for i, part := range parts {
		values[i] = t.masked(part)
	}
	whole := cotangent{t.Lift(ir.Assemble(shape, at, values)), none, true, false}
	hasGaps := len(parts)*pieces[0].size < t.Type(r).Size()
	if t.exposed[r] && (hasGaps || slices.ContainsFunc(parts, func(part cotangent) bool { return part.mask != none })) {
		whole.leftOut = hasGaps || slices.ContainsFunc(parts, func(part cotangent) bool { return part.leftOut })
		all := t.Lift(ir.Truth(true))
		for i, part := range parts {
			if part.mask == none {
				part.mask = all
			}
			values[i] = t.Value(part.mask).Broadcast(block...)
		}
		whole.mask = t.Lift(ir.Assemble(shape, at, values))
	}
	return whole
}
