package vm

import (
	"cmp"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/host"
)

// A function that is being differentiated has a copy of its argument, so the
// pointers in that differ from the caller's. Where a comparison or a lookup
// would come out otherwise than in the plain call, this file makes it an error.

// copies are the copied arguments of the calls in progress.
type copies struct {
	count atomic.Int32 // spares the lock
	mu    sync.RWMutex
	calls []*copiedCall // the latest last
}

type copiedCall struct {
	// sorted gives the blocks by address. Most calls compare no pointers, and never need that.
	sorted func() []host.Copy
}

// Copied implements host.Host.
func (m *Machine) Copied(blocks []host.Copy) (done func()) { return m.copies.add(blocks) }

func (c *copies) add(blocks []host.Copy) (done func()) {
	call := &copiedCall{sync.OnceValue(func() []host.Copy {
		slices.SortFunc(blocks, func(a, b host.Copy) int { return cmp.Compare(uintptr(a.Start), uintptr(b.Start)) })
		return blocks
	})}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls = append(c.calls, call)
	c.count.Add(1)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.calls = slices.DeleteFunc(c.calls, func(other *copiedCall) bool { return other == call })
		c.count.Add(-1)
	}
}

// original returns the pointer that the plain call would have in place of p.
func (c *copies) original(p unsafe.Pointer) unsafe.Pointer {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, call := range slices.Backward(c.calls) {
		blocks := call.sorted()
		at, found := slices.BinarySearchFunc(blocks, uintptr(p), func(b host.Copy, p uintptr) int {
			if p-uintptr(b.Start) < b.Size {
				return 0
			}
			return cmp.Compare(uintptr(b.Start), p)
		})
		if found {
			p = unsafe.Add(blocks[at].Original, uintptr(p)-uintptr(blocks[at].Start))
		}
	}
	return p
}

// samePointer is x == y.
func (fr *Frame) samePointer(x, y unsafe.Pointer) bool {
	c := &fr.thread.machine.copies
	if x == y || x == nil || y == nil || c.count.Load() == 0 {
		return x == y
	}
	ofX, ofY := c.original(x), c.original(y)
	if ofX == ofY {
		panic(copiedPointer("this compares a pointer in the argument with the caller's"))
	}
	if ofX != x && ofY == y {
		fr.metCopy(y)
	}
	if ofY != y && ofX == x {
		fr.metCopy(x)
	}
	return false
}

// metCopy notes that a copied pointer was compared with p, or looked up in it. Another argument may be p itself.
func (fr *Frame) metCopy(p unsafe.Pointer) {
	for o := fr.thread.observer; o != nil && !o.owned.has(p); o = o.outer {
		o.noteEffect("depends on the address of a pointer in its argument")
	}
}

// checkKey precedes the use of a key in a table.
func (fr *Frame) checkKey(key reflect.Value, table unsafe.Pointer, has func(key reflect.Value) bool) {
	c := &fr.thread.machine.copies
	if c.count.Load() == 0 || !reachesPointer(key.Type()) {
		return
	}
	original, differs := c.withOriginals(key)
	if !differs {
		return
	}
	if !has(key) && has(original) {
		panic(copiedPointer("the table has this key under the caller's pointer"))
	}
	fr.metCopy(table)
}

var reachesPointer = reaches(func(t reflect.Type) bool { return t.Kind() == reflect.Pointer })

// withOriginals returns a comparable value as the plain call would have it.
func (c *copies) withOriginals(v reflect.Value) (original reflect.Value, differs bool) {
	original = reflect.New(v.Type()).Elem()
	original.Set(v)
	walk(original, func(part reflect.Value) bool {
		switch part.Kind() {
		case reflect.Pointer:
			p := (*unsafe.Pointer)(addressOf(part))
			was := *p
			*p = c.original(was)
			differs = differs || *p != was
		case reflect.Interface:
			if part.IsNil() {
				break
			}
			if held, changed := c.withOriginals(part.Elem()); changed {
				part.Set(held)
				differs = true
			}
		}
		return part.Kind() == reflect.Struct || part.Kind() == reflect.Array
	})
	return original, differs
}

// checkCompared precedes compiled code that compares v with what nabla cannot see.
func (fr *Frame) checkCompared(by string, v reflect.Value) {
	if c := &fr.thread.machine.copies; c.count.Load() > 0 {
		if _, differs := c.withOriginals(v); differs {
			panic(copiedPointer(by + " would compare it with the caller's"))
		}
	}
}

func copiedPointer(what string) error {
	return &mistake{
		"a pointer that leads to numbers is a copy inside a function that is traced, but " + what,
		"Tell such values apart by a name or an index, or keep their numbers out of the argument.",
	}
}
