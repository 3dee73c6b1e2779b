package vm

import (
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"
)

// A Dispatch is a call of a func value, or of a method of an interface value.
// It remembers what it has reached, so that machine code can expect the same.
type Dispatch struct {
	Callee Var
	// Signature is set for a func value, and the others for a method.
	Signature        *Type
	MethodID, Method string

	seen atomic.Pointer[seenTargets]
}

// A Target is what a Dispatch has reached: a Function, or else a Compiled.
type Target struct {
	Function *Function
	Compiled *Compiled
	// For a method, Tab is the first word of the interface value, which holds a Receiver.
	Tab      unsafe.Pointer
	Receiver reflect.Type
}

// seenTargets are the first few targets since the definitions last changed.
type seenTargets struct {
	epoch   uint64
	targets []Target
}

// MaxTargets is how many targets a Dispatch remembers.
const MaxTargets = 4

// Recent returns the targets that were seen with the present definitions.
func (d *Dispatch) Recent(m *Machine) []Target {
	if seen := d.seen.Load(); seen != nil && seen.epoch == m.epoch.Load() {
		return seen.targets
	}
	return nil
}

func (d *Dispatch) note(m *Machine, target Target) {
	if known := d.Recent(m); len(known) < MaxTargets && !slices.Contains(known, target) {
		d.seen.Store(&seenTargets{m.epoch.Load(), append(slices.Clip(known), target)})
	}
}

// Op returns the call with the given operands.
func (d *Dispatch) Op(c *Call) Op {
	if d.Signature != nil {
		return d.callValue(c)
	}
	return d.callMethod(c)
}

func (d *Dispatch) callValue(c *Call) Op {
	return func(fr *Frame) {
		funcValue := *ref[unsafe.Pointer](fr, d.Callee)
		if funcValue == nil {
			panicNil()
		}
		m := fr.thread.machine
		k := closureOf(funcValue)
		if k == nil {
			if fr.thread.callUnary(fr, funcValue, c) {
				return
			}
			value := fr.value(d.Callee, d.Signature.Reflect())
			m.compiledValue(value).callFrom(fr, value, c, nil)
			return
		}
		d.note(m, Target{Function: k.function, Compiled: k.compiled})
		if k.compiled != nil {
			k.compiled.callFrom(fr, k.compiled.fn, c, nil)
		} else {
			c.finish(fr, k.enter(fr.thread), 0)
		}
	}
}

func (d *Dispatch) callMethod(c *Call) Op {
	return func(fr *Frame) {
		box := ref[iface](fr, d.Callee)
		to := d.methodOf(fr.thread.machine, box)
		if to.Compiled != nil {
			to.Compiled.callFrom(fr, to.Compiled.fn, c, box.payload(to.Receiver))
			return
		}
		callee := fr.thread.enter(to.Function)
		self := callee.variant.body.Params[0]
		self.move(callee.at(self), box.payload(to.Receiver))
		c.finish(fr, callee, 1)
	}
}

func (d *Dispatch) methodOf(m *Machine, box *iface) Target {
	if box.tab == nil {
		panicNil()
	}
	for _, known := range d.Recent(m) {
		if known.Tab == box.tab {
			return known
		}
	}
	to := Target{Tab: box.tab, Receiver: box.dynamicType(false)}
	if t := m.typeOf(to.Receiver); t != nil {
		to.Function = t.current.Load().methods[d.MethodID]
	}
	if to.Function == nil {
		to.Function = m.privateUnderstudy(to.Receiver, d.Method)
	}
	if to.Function == nil {
		to.Compiled = m.Method(to.Receiver, d.Method)
	}
	d.note(m, to)
	return to
}
