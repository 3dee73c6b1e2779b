package fuse

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A product that has one reader waits for it, since some readers can be had for nothing. A
// transposition only swaps the factors. A sum of products, as the gradient of a weight that
// a loop uses is, is added up in place, with no buffer for each term and on all cores.

// A waiting is a sum of products that has not yet been scheduled.
type waiting struct {
	terms []Term
	// to has the sum of the terms before these, if there were any.
	to   *source
	held int // the bytes of the factors
}

func (f *fuser) multiply(r ir.Ref, in *ir.Instr, x []ir.Ref) {
	var term Term
	w := &waiting{}
	for i, operand := range x {
		v, t := f.valueOf(operand), f.Type(operand)
		if !v.view.IsStack(t.Shape) {
			v = f.copied(operand)
		}
		factor := array.Factor{Shape: t.Shape, Flipped: in.N>>i&1 != 0}
		if i == 1 && factor.Flipped && in.Type.Shape[in.Type.Rank()-2] > 1 {
			v = f.turnedIfCommon(operand, v, t.Shape)
		}
		at := f.inMemory(v)
		factor.View = at.View
		term.Factors[i], term.From[i] = factor, at.Buffer
		w.held += t.Size() * t.DType.Bytes()
	}
	w.terms = []Term{term}
	f.wait(r, w)
}

// turnedIfCommon returns a right factor that is read transposed. Each product would turn that
// round, so one that many read, as the weight in a loop is, gets a copy that is turned already.
// Its view still has the axes in their old order.
func (f *fuser) turnedIfCommon(r ir.Ref, v value, shape []int) value {
	const common = 4
	f.flips[r]++
	if len(shape) != 2 || f.flips[r] < common || min(shape[0], shape[1]) == 1 {
		return v
	}
	if f.turned[r] == nil {
		f.turned[r] = f.newSource(f.Type(r).DType, v.size)
		f.write(v, f.turned[r], columnMajor(shape))
	}
	return value{f.turned[r], columnMajor(shape), v.size}
}

func columnMajor(shape []int) array.View { return array.NewView(0, shape, []int{1, shape[0]}) }

// wait leaves a sum of products to its one reader, if that may take it over, and otherwise schedules it.
func (f *fuser) wait(r ir.Ref, w *waiting) {
	f.waiting[r] = w
	reader := f.onlyReader(r)
	if reader < 0 || (f.Nodes[reader].Op != ir.OpAdd && f.Nodes[reader].Op != ir.OpTranspose) {
		f.valueOf(r)
	} else if w.held > maxHeldBytes {
		f.schedule(r, w)
	}
}

// onlyReader returns the node that reads r, if nothing else does and r is no output, and otherwise -1.
func (f *fuser) onlyReader(r ir.Ref) ir.Ref {
	if f.lastUses == nil {
		f.lastUses = f.LastUses(nil)
		f.readings = make([]uint8, len(f.Nodes))
		for reader := range ir.Ref(len(f.Nodes)) {
			for _, x := range f.Operands(reader) {
				f.readings[x] = min(f.readings[x]+1, 2)
			}
		}
	}
	if last := f.lastUses[r]; f.readings[r] == 1 && int(last) < len(f.Nodes) {
		return last
	}
	return -1
}

// schedule adds a step for the terms that wait.
func (f *fuser) schedule(r ir.Ref, w *waiting) {
	adds := w.to != nil
	if !adds {
		w.to = f.newSource(f.Type(r).DType, f.Type(r).Size())
	}
	if len(w.terms) > 0 {
		f.Steps = append(f.Steps, Step{Work: &Product{Terms: w.terms, To: w.to.place.Buffer, Adds: adds}})
	}
	w.terms, w.held = nil, 0
}

// single returns the one product that waits at a node, if that is all there is.
func (f *fuser) single(r ir.Ref) (Term, bool) {
	if w := f.waiting[r]; w != nil && w.to == nil && len(w.terms) == 1 {
		return w.terms[0], true
	}
	return Term{}, false
}

// takesOver has an Add or a Transpose become part of the products that wait for it, where that changes no bit.
func (f *fuser) takesOver(r ir.Ref, in *ir.Instr, x []ir.Ref) bool {
	sum, last := x[0], x[len(x)-1]
	if f.waiting[sum] == nil || f.waiting[last] == nil {
		return false
	}
	term, ok := f.single(last)
	if !ok {
		sum, last = last, sum
		term, ok = f.single(last)
	}
	w := f.waiting[sum]
	switch a, b := term.Factors[0], term.Factors[1]; {
	case !ok:
		return false
	case in.Op == ir.OpAdd && f.Type(sum).Equal(f.Type(last)) && array.SumsAtOnce(a):
		w.terms = append(w.terms, term)
		w.held += f.waiting[last].held
	case in.Op == ir.OpTranspose && swapsLastTwo(in.Params.Axes) && !array.Thin(a, b):
		a.Flipped, b.Flipped = !a.Flipped, !b.Flipped
		w.terms[0] = Term{[2]array.Factor{b, a}, [2]int{term.From[1], term.From[0]}}
	default:
		return false
	}
	delete(f.waiting, sum)
	delete(f.waiting, last)
	f.wait(r, w)
	return true
}

func swapsLastTwo(order []int) bool {
	n := len(order)
	return order[n-1] == n-2 && slices.Equal(order[:n-2], ir.Axes(n-2))
}
