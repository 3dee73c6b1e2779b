package transform

import (
	"slices"

	"github.com/nabla-go/nabla/internal/program/ir"
)

func devicesOf(values []ir.Value) []ir.Device {
	var devices []ir.Device
	for i, v := range values {
		if d := v.Device(); d != nil {
			devices = append(append(devices, make([]ir.Device, i-len(devices))...), d)
		}
	}
	return devices
}

// placed moves derivatives to the devices of what they belong to. The list may stop early.
func placed(values []ir.Value, devices []ir.Device) []ir.Value {
	if len(devices) > 0 {
		values = slices.Clone(values)
	}
	for i, d := range devices[:min(len(devices), len(values))] {
		if d != nil {
			values[i] = values[i].To(d)
		}
	}
	return values
}

// beside returns a user's tangents or cotangents, which must be on the devices of their values.
func beside(op string, derivatives, values []ir.Value) []ir.Value {
	for i, v := range derivatives {
		if v.Device() != values[i].Device() {
			ir.RequireOneDevice(op, values[i], v)
		}
	}
	return derivatives
}
