package ir

import (
	"math"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/host"
)

// These record what plain Go does most, as Apply would and at a fraction of its cost.

// A Scalar is a float64 operand: a node of the tape, or if Ref is negative a number.
type Scalar struct {
	Ref    Ref
	Number float64
}

// Recording reports whether the tape has yet to end.
func (t *Tape) Recording() bool { return t.scope.tape.Load() != nil }

// RecordScalar records an elementwise operation from one or two float64s to a float64. It fails if the tape has ended.
func (t *Tape) RecordScalar(site host.Site, op Op, a, b Scalar) (r Ref, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended || int(max(a.Ref, b.Ref)) >= len(t.Nodes) {
		return 0, false
	}
	t.makeRoom(3)
	return t.plain(site, op, a, b), true
}

// RecordBranch records a comparison and its guard. It fails if the tape has ended, or at a tie, which deserves a warning.
func (t *Tape) RecordBranch(site host.Site, op Op, a, b Scalar) (holds, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended || int(max(a.Ref, b.Ref)) >= len(t.Nodes) || t.number(a) == t.number(b) {
		return false, false
	}
	t.makeRoom(4)
	r := t.plain(site, op, a, b)
	t.Nodes[r].typ = int32(array.Bool)
	truth := t.frame.Numbers[r]
	t.operands = append(t.operands, r)
	t.push(Node{Op: OpGuard, site: site, typ: int32(array.Bool), attr: int64(truth)})
	t.keepNumber(truth)
	return truth != 0, true
}

// RecordElements records the taking of some elements of a Float64 array on the
// host, as nodes that follow each other. It fails if the tape has ended.
func (t *Tape) RecordElements(site host.Site, v Value, from, to int) (first Ref, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended || v.on != t.scope || v.boxed == nil {
		return 0, false
	}
	numbers, ok := v.withNumbers().boxed.Data.([]float64)
	if !ok {
		return 0, false
	}
	t.makeRoom(to - from)
	first = Ref(len(t.Nodes))
	for i := from; i < to; i++ {
		t.operands = append(t.operands, v.ref)
		t.push(Node{Op: OpBlock, flags: t.Nodes[v.ref].flags & flagVaried, site: site, attr: int64(i)})
		t.keepNumber(numbers[i])
	}
	return first, true
}

func (t *Tape) plain(site host.Site, op Op, a, b Scalar) Ref {
	e := &table[op]
	first := t.scalar(a)
	second := first
	if e.Arity == 2 {
		second = t.scalar(b)
		t.operands = append(t.operands, first, second)
	} else {
		t.operands = append(t.operands, first)
	}
	flags := uint8(flagPlain)
	if !e.Flat {
		flags |= (t.Nodes[first].flags | t.Nodes[second].flags) & flagVaried
	}
	r := t.push(Node{Op: op, flags: flags, site: site})
	t.keepNumber(e.Real(t.frame.Numbers[first], t.frame.Numbers[second], 0))
	return r
}

func (t *Tape) number(s Scalar) float64 {
	if s.Ref >= 0 {
		return t.frame.Numbers[s.Ref]
	}
	return s.Number
}

func (t *Tape) scalar(s Scalar) Ref {
	if s.Ref >= 0 {
		return s.Ref
	}
	r := t.push(Node{Op: OpConst, attr: int64(math.Float64bits(s.Number))})
	t.keepNumber(s.Number)
	return r
}
