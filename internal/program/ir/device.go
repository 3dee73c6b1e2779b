package ir

import (
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
)

// A Device holds arrays and computes on them. The nil Device is the host.
//
// An operation runs on the device of its operands, and any that are on the host
// go along as constants do. Its methods panic with a *fault.Error.
type Device interface {
	Name() string
	Put(*array.Array) *Remote
	Fetch(*Remote) *array.Array
	// Evaluate is this package's, for operands that are on the device or the host.
	Evaluate(in *Instr, x []Value) Value
}

// A Remote is the Data of an array that is on a device.
type Remote struct {
	Device Device
	buffer any // the device's own, or a recipe
}

// NewRemote returns the Data for a buffer of a device.
func NewRemote(d Device, buffer any) *Remote { return &Remote{d, buffer} }

// Buffer returns the device's buffer.
func (r *Remote) Buffer() any {
	if lost, is := r.buffer.(*recipe); is {
		return lost.array().Data.(*Remote).Buffer()
	}
	return r.buffer
}

// NameOf returns what a user calls a device.
func NameOf(d Device) string {
	if d == nil {
		return "cpu"
	}
	return d.Name()
}

// FromRemote returns a concrete value on a device. Even a scalar is boxed there.
func FromRemote(t Type, r *Remote) Value { return Value{boxed: &array.Array{Type: t, Data: r}} }

// Remote returns where the numbers of v are, or nil if that is not a device.
func (v Value) Remote() *Remote {
	if v.boxed == nil {
		return nil
	}
	r, _ := v.boxed.Data.(*Remote)
	return r
}

// Device returns where the numbers of v are.
func (v Value) Device() Device {
	if r := v.Remote(); r != nil {
		return r.Device
	}
	return nil
}

// DeviceOf returns the one device that some of the values are on, if any.
func DeviceOf(values []Value) (device Device) {
	for i := range values {
		if values[i].boxed != nil {
			device = Meet("an operation", device, values[i].Device())
		}
	}
	return device
}

// Meet returns the device on which operands from a and b are combined.
func Meet(op string, a, b Device) Device {
	switch {
	case a == nil:
		return b
	case b != nil && a != b:
		panic(twoDevices(op, a, b))
	}
	return a
}

// RequireOneDevice panics unless a user's tensors are all in one place. A scalar on the host goes anywhere.
func RequireOneDevice(op string, values ...Value) {
	at := slices.IndexFunc(values, func(v Value) bool { return v.Device() != nil })
	if at < 0 {
		return
	}
	for _, v := range values {
		if d := v.Device(); d != values[at].Device() && (d != nil || v.Rank() > 0) {
			panic(twoDevices(op, values[at].Device(), d))
		}
	}
}

func twoDevices(op string, a, b Device) error {
	return fault.New("%s: the tensors are on two devices, %s and %s", op, NameOf(a), NameOf(b)).
		Advise("Move one to the other's device with To.")
}

// Placed reports whether p has to do with a device, whatever its inputs.
func (p *Program) Placed() bool {
	return p.anyParams(func(q *Params) bool { return q.From != q.To }) ||
		slices.ContainsFunc(p.arrays, func(a *array.Array) bool { return Value{boxed: a}.Remote() != nil })
}
