package vm

import (
	"bytes"
	"reflect"
	"slices"
	"unsafe"

	"github.com/nabla-go/nabla/internal/calculus/trace"
)

// For Batch, a branch on traced values whose arms are pure becomes a select:
// both arms are run, and what they hand on is merged.

// A Branch is an if on a comparison of float64s, whose arms have no loop and no
// effect but through calls, and end at one block or both return.
type Branch struct {
	Test       Arithmetic
	Then, Else string // labels
	// Outputs are the phis of the block where the arms meet, or the results.
	Outputs []Var
	// The code at that block returns while the int in StopAt is Join.
	StopAt Var
	Join   int
	// Merged is set if the branch was done here.
	Merged Var
}

type speculation struct {
	depth, budget int
}

// speculationBudget bounds the calls and branches within one branch's arms,
// which may be recursive, or double at each level.
const speculationBudget = 256

// giveUp is the panic that ends speculation. The branch is then taken as usual.
type giveUp struct{}

func (s *speculation) spend(allowed bool) {
	if s.depth == 0 {
		return
	}
	if s.budget--; s.budget < 0 || !allowed {
		panic(giveUp{})
	}
}

func (s *speculation) checkSpeculative(body *Body)      { s.spend(body.Pure) }
func (s *speculation) checkSpeculativeCall(c *Compiled) { s.spend(c.rule.IsValid()) }

// Speculate tries to do a branch as a select.
func Speculate(b *Branch) Op {
	return func(fr *Frame) {
		o := fr.thread.observer
		x, y := *ref[float64](fr, b.Test.X), *ref[float64](fr, b.Test.Y)
		*ref[bool](fr, b.Merged) = false
		if o == nil || !o.selects || !trace.Is(x) && !trace.Is(y) {
			return
		}
		if o.spend(true); o.depth == 0 {
			o.budget = speculationBudget
		}
		before, stopAt, step := b.save(fr), *ref[int](fr, b.StopAt), fr.step
		var then, otherwise []unsafe.Pointer
		o.depth++
		*ref[int](fr, b.StopAt) = b.Join
		failed := fr.thread.try(func() {
			fr.run(fr.variant.code.At(b.Then))
			then = b.save(fr)
			b.restore(fr, before)
			fr.run(fr.variant.code.At(b.Else))
			otherwise = b.save(fr)
		})
		o.depth--
		*ref[int](fr, b.StopAt), fr.step = stopAt, step
		merged := failed == nil && b.merge(fr, x, y, then, otherwise)
		if *ref[bool](fr, b.Merged) = merged; !merged {
			b.restore(fr, before)
			o.spend(false) // a guard has no place in an arm that may not be taken
		}
	}
}

func (b *Branch) save(fr *Frame) []unsafe.Pointer {
	saved := make([]unsafe.Pointer, len(b.Outputs))
	for i, v := range b.Outputs {
		saved[i] = v.allocate()
		v.move(saved[i], fr.at(v))
	}
	return saved
}

func (b *Branch) restore(fr *Frame, saved []unsafe.Pointer) {
	for i, v := range b.Outputs {
		v.move(fr.at(v), saved[i])
	}
}

// merge sets the outputs, unless the arms differ in something that is no float64.
func (b *Branch) merge(fr *Frame, x, y float64, then, otherwise []unsafe.Pointer) bool {
	var differing []int
	for i, v := range b.Outputs {
		if !bytes.Equal(bytesAt(then[i], v.size), bytesAt(otherwise[i], v.size)) {
			differing = append(differing, i)
		}
	}
	if slices.ContainsFunc(differing, func(i int) bool { return b.Outputs[i].Shape.Kind() != reflect.Float64 }) {
		return false
	}
	at := fr.siteOr(b.Test.Site)
	condition := trace.Test(at, b.Test.Op, x, y)
	for _, i := range differing {
		*ref[float64](fr, b.Outputs[i]) = trace.Select(at, condition, *(*float64)(then[i]), *(*float64)(otherwise[i]))
	}
	return true
}
