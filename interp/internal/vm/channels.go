package vm

import (
	"reflect"
	"unsafe"

	"github.com/nabla-go/nabla/internal/calculus/trace"
)

// A Channel is a variable that holds a channel.
type Channel struct {
	Var
	element *Layout
	typ     reflect.Type
}

// ChannelOf returns v as a channel of the given elements.
func ChannelOf(v Var, element *Layout) Channel {
	return Channel{v, element, reflect.ChanOf(reflect.BothDir, element.Shape)}
}

func (c Channel) value(fr *Frame) reflect.Value {
	fr.effect("uses a channel")
	return fr.value(c.Var, c.typ)
}

// MakeChannel is make for channels.
func MakeChannel(c Channel, size Var) Op {
	return func(fr *Frame) {
		n := fr.integer(size)
		if n < 0 {
			panic(runtimeError("makechan: size out of range"))
		}
		checkAddressable(n, c.element.size, "makechan: size out of range")
		fr.thread.reserve(n, c.element.size)
		*ref[unsafe.Pointer](fr, c.Var) = reflect.MakeChan(c.typ, n).UnsafePointer()
	}
}

// Close is the builtin close.
func Close(c Channel) Op { return func(fr *Frame) { c.value(fr).Close() } }

// ChannelLen is len for channels.
func ChannelLen(result Var, c Channel) Op {
	return func(fr *Frame) { *ref[int](fr, result) = c.value(fr).Len() }
}

// ChannelCap is cap for channels.
func ChannelCap(result Var, c Channel) Op {
	return func(fr *Frame) { *ref[int](fr, result) = c.value(fr).Cap() }
}

// A Case sends Value on a channel, or receives into it.
type Case struct {
	Channel
	Sends bool
	Value Var
}

// Select carries out one of the cases, and stores which, or -1 if it would
// have to wait and may not. A lone send or receive is a select too.
func Select(chosen, ok Var, cases []Case, waits bool) Op {
	return func(fr *Frame) {
		list := make([]reflect.SelectCase, len(cases)+1)
		for i, c := range cases {
			list[i] = reflect.SelectCase{Dir: reflect.SelectRecv, Chan: c.value(fr)}
			if c.Sends {
				list[i].Dir = reflect.SelectSend
				list[i].Send = fr.value(c.Value, c.element.Shape)
				c.eachTracer(fr, fr.sending)
			}
		}
		list[len(cases)].Dir = reflect.SelectDefault
		if waits {
			list[len(cases)] = reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(fr.thread.run.stopping)}
		}
		index, received, open := reflect.Select(list)
		for i, c := range cases {
			if c.Sends && i != index {
				c.eachTracer(fr, fr.received) // it was not sent after all
			}
		}
		if index == len(cases) {
			fr.thread.poll()
			index = -1
		} else if c := cases[index]; !c.Sends {
			fr.set(c.Value, received)
			fr.renewReceived(c.Value)
			c.eachTracer(fr, fr.received)
		}
		*ref[int](fr, chosen) = index
		*ref[bool](fr, ok) = open
	}
}

func (c Case) eachTracer(fr *Frame, visit func(*float64)) {
	if c.element.mayHoldTracer(fr.at(c.Value), 1) {
		eachTracer(c.element.Shape, fr.at(c.Value), visit)
	}
}

// sending precedes the send of a tracer: the end of a trace cannot reach into a channel.
func (fr *Frame) sending(p *float64) {
	settle(p)
	trace.Send(*p)
	fr.retainIfShared(*p)
}

func (fr *Frame) received(p *float64) {
	fr.retainIfShared(*p)
	*p = trace.Received(*p)
}

// retainIfShared sees to it that another goroutine can use x after its trace has ended.
func (fr *Frame) retainIfShared(x float64) {
	if fr.thread.machine.threadCount.Load() > 1 {
		trace.Retain(x)
	}
}
