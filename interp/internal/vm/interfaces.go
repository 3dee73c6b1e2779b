package vm

import (
	"fmt"
	"reflect"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/nabla-go/nabla/interp/internal/rtype"
)

// An iface is an interface value. In an empty interface tab is the dynamic
// type; in any other it is an itab.
type iface struct{ tab, data unsafe.Pointer }

func (i *iface) typeWord(empty bool) unsafe.Pointer {
	if empty || i.tab == nil {
		return i.tab
	}
	return rtype.Tab(i.tab).Dynamic
}

func (i *iface) dynamicType(empty bool) reflect.Type { return rtype.FromWord(i.typeWord(empty)) }

// payload returns the address of the value that i holds.
func (i *iface) payload(dynamic reflect.Type) unsafe.Pointer {
	if rtype.Direct(dynamic) {
		return unsafe.Pointer(&i.data)
	}
	return i.data
}

// tabFor returns the tab of a target that holds a dynamic, or nil if none can.
func tabFor(target, dynamic reflect.Type) unsafe.Pointer {
	if !dynamic.Implements(target) {
		return nil
	}
	var box iface
	rtype.At(target, unsafe.Pointer(&box)).Set(reflect.Zero(dynamic))
	return box.tab
}

// A tabCache remembers the last answer of tabFor at one place in the code.
type tabCache struct{ last atomic.Pointer[tabAnswer] }

type tabAnswer struct {
	target, dynamic reflect.Type
	tab             unsafe.Pointer
}

func (c *tabCache) tab(m *Machine, target, dynamic reflect.Type) unsafe.Pointer {
	answer := c.last.Load()
	if answer == nil || answer.target != target || answer.dynamic != dynamic {
		key := [2]reflect.Type{target, m.latest(dynamic)}
		known, ok := m.tabs.Load(key)
		if !ok {
			tab := tabFor(key[0], key[1])
			if tab == nil {
				m.refuseLookalike(key[0], key[1])
			}
			known = &tabAnswer{key[0], key[1], tab}
			m.tabs.Store(key, known)
		}
		answer = known.(*tabAnswer)
		c.last.Store(answer)
	}
	return answer.tab
}

// refuseLookalike panics if a compiled type misses an interface only because cells have their own
// instances of the library's generic types. Go would say that it has the methods, so false would be wrong.
func (m *Machine) refuseLookalike(target, dynamic reflect.Type) {
	if target.Kind() != reflect.Interface || m.interprets(dynamic) {
		return
	}
	differing := ""
	for want := range target.Methods() {
		have := reflect.Zero(dynamic).MethodByName(want.Name)
		if !have.IsValid() || have.Type().String() != want.Type.String() {
			return
		}
		if have.Type() != want.Type && strings.Contains(want.Type.String(), "iter.Seq") {
			differing = want.Name
		}
	}
	if differing != "" {
		panic(&mistake{
			fmt.Sprintf("the compiled type %v cannot be used as a %v, since its method %s names a generic type", dynamic, target, differing),
			"Declare a struct type that embeds it, and use that.",
		})
	}
}

// MakeInterface puts x, of type from, in an interface of type to.
func MakeInterface(result Var, to *Type, x Var, from *Type) Op {
	var cache tabCache
	return func(fr *Frame) {
		dynamic := from.Reflect()
		box := iface{tab: cache.tab(fr.thread.machine, to.Reflect(), dynamic)}
		if box.tab == nil {
			panic(lostMethod(dynamic, to.Reflect()))
		}
		if rtype.Direct(dynamic) {
			box.data = *ref[unsafe.Pointer](fr, x)
		} else {
			box.data = x.allocate()
			x.move(box.data, fr.at(x))
			fr.allocated(box.data, x.size)
			fr.stored(x.Layout, box.data)
		}
		*ref[iface](fr, result) = box
		fr.thread.machine.redirectStdin(result, fr, to.Reflect(), dynamic)
	}
}

func lostMethod(dynamic, target reflect.Type) error {
	return &mistake{fmt.Sprintf("%v no longer implements %v: its method %s was redefined", dynamic, target, missingMethod(dynamic, target)),
		"Run the cell that converts it again."}
}

// An Assertion is x.(To), or a conversion between interfaces.
type Assertion struct {
	Result, X Var
	OK        *Var // if nil, a failure panics
	From, To  *Type
	// Converts lets a nil X pass.
	Converts bool
}

// Assert evaluates an assertion.
func Assert(a *Assertion) Op {
	var cache tabCache
	fromEmpty := a.From.Reflect().NumMethod() == 0
	toInterface := a.To.Reflect().Kind() == reflect.Interface
	return func(fr *Frame) {
		m, box, to := fr.thread.machine, *ref[iface](fr, a.X), a.To.Reflect()
		dynamic, ok := box.dynamicType(fromEmpty), false
		switch {
		case dynamic == nil:
		case toInterface:
			box.tab = cache.tab(m, to, dynamic)
			ok = box.tab != nil
			*ref[iface](fr, a.Result) = box
		case dynamic == to || m.redescribed.Load() && m.latest(dynamic) == to:
			ok = true
			a.Result.move(fr.at(a.Result), ref[iface](fr, a.X).payload(dynamic))
		}
		if !ok {
			a.Result.clear(fr.at(a.Result))
		}
		if a.OK != nil {
			*ref[bool](fr, *a.OK) = ok
		} else if !ok && (dynamic != nil || !a.Converts) {
			panic(a.failure(dynamic))
		}
	}
}

func (a *Assertion) failure(dynamic reflect.Type) error {
	from, to := a.From.Reflect().String(), a.To.Reflect()
	var text string
	switch {
	case to.Kind() != reflect.Interface && dynamic == nil:
		text = fmt.Sprintf("%s is nil, not %v", from, to)
	case dynamic == nil:
		text = fmt.Sprintf("interface is nil, not %v", to)
	case to.Kind() == reflect.Interface:
		text = fmt.Sprintf("%v is not %v: missing method %s", dynamic, to, missingMethod(dynamic, to))
	case dynamic.String() == to.String():
		text = fmt.Sprintf("%s is %v, not %v (types from different scopes)", from, dynamic, to)
	default:
		text = fmt.Sprintf("%s is %v, not %v", from, dynamic, to)
	}
	return runtimeError("interface conversion: " + text)
}

func missingMethod(dynamic, target reflect.Type) string {
	name := ""
	for want := range target.Methods() {
		name = want.Name
		if have := reflect.Zero(dynamic).MethodByName(name); want.IsExported() && (!have.IsValid() || have.Type() != want.Type) {
			break
		}
	}
	return name
}
