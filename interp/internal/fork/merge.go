package fork

import (
	"bytes"
	"reflect"
	"slices"
	"unsafe"

	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/interp/internal/rtype"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// A part is a piece of a value that is compared or merged as a whole.
type part struct {
	offset, size uintptr
	shape        reflect.Type
	kind         partKind
}

type partKind uint8

const (
	// fixed is all that no select can choose.
	fixed partKind = iota
	float
	tensor
)

// appendParts adds the parts of a value that lies at an offset. A complex128 is its two float64s.
func appendParts(list []part, shape reflect.Type, offset uintptr) []part {
	switch kind := shape.Kind(); {
	case shape.Size() == 0:
	case vm.IsTensorShape(shape):
		list = append(list, part{offset, shape.Size(), shape, tensor})
	case kind == reflect.Float64:
		list = append(list, part{offset, shape.Size(), shape, float})
	case kind == reflect.Complex128:
		list = appendParts(list, reflect.TypeFor[[2]float64](), offset)
	case kind == reflect.Array:
		for i := range uintptr(shape.Len()) {
			list = appendParts(list, shape.Elem(), offset+i*shape.Elem().Size())
		}
	case kind == reflect.Struct:
		for field := range shape.Fields() {
			list = appendParts(list, field.Type, offset+field.Offset)
		}
	default:
		list = append(list, part{offset, shape.Size(), shape, fixed})
	}
	return list
}

// mayPoint reports whether the part may lead to memory that cell code writes.
func (p part) mayPoint() bool { return p.kind == fixed && rtype.HasPointers(p.shape) }

func (p *part) same(a, b unsafe.Pointer) bool {
	if p.kind == tensor {
		return (*ir.Value)(a).Identical(*(*ir.Value)(b))
	}
	return bytes.Equal(unsafe.Slice((*byte)(a), p.size), unsafe.Slice((*byte)(b), p.size))
}

func (p *part) canMerge(a, b unsafe.Pointer) bool {
	if p.kind == tensor {
		x, y := *(*ir.Value)(a), *(*ir.Value)(b)
		return x.Type().Equal(y.Type()) && x.Device() == y.Device()
	}
	return p.kind == float || p.same(a, b)
}

// merge has a take in b.
func (p *part) merge(a, b unsafe.Pointer, choose func(ofA, ofB ir.Value) ir.Value) {
	if p.kind == tensor {
		*(*ir.Value)(a) = choose(*(*ir.Value)(a), *(*ir.Value)(b))
		return
	}
	*(*float64)(a) = trace.Float(choose(trace.Value(*(*float64)(a)), trace.Value(*(*float64)(b))))
}

// merge makes the present way a part of one that waits at the same stop, and reports whether it could.
func (c *call) merge(waiting, present *way, at int) bool {
	c.spend(1 + len(waiting.view.cells)/cellsOfStep)
	if !c.allLive(waiting, at, (*part).canMerge) {
		return false
	}
	both, choose := union(waiting.when, present.when)
	c.allLive(waiting, at, func(p *part, kept, now unsafe.Pointer) bool {
		if !p.same(kept, now) {
			c.spend(1)
			p.merge(kept, now, choose)
		}
		return true
	})
	waiting.when, waiting.taken = both, waiting.taken || present.taken
	return true
}

// cellsOfStep is about how many cells are compared in the time of one step.
const cellsOfStep = 32

// allLive reports whether a test holds wherever a way that waits at a stop may differ from the present one, and it matters.
func (c *call) allLive(w *way, at int, test func(p *part, kept, now unsafe.Pointer) bool) bool {
	live := c.plan.liveAt(at)
	for i := range live {
		if p := &live[i]; !test(p, unsafe.Add(w.variables, p.offset), unsafe.Add(c.frame.Memory(), p.offset)) {
			return false
		}
	}
	ownIsDead := at == c.plan.returnStop() && !c.published && !slices.ContainsFunc(live, part.mayPoint)
	for i := range w.view.cells {
		kept := &w.view.cells[i]
		if isDead := ownIsDead && kept.born >= c.began; !isDead && !test(&kept.part, kept.value, kept.address) {
			return false
		}
	}
	return true
}
