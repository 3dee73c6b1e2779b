// Package cpu is the back end that runs programs on the host.
package cpu

import (
	"fmt"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Backend is the CPU. Its buffers are concrete values, so a transfer copies nothing.
var Backend backend.Backend = device{}

type device struct{}

func (device) Name() string { return "cpu" }

func (device) Supports(array.DType) bool { return true }

func (device) Upload(a *array.Array) (backend.Buffer, error) { return ir.FromArray(a), nil }

func (device) Download(b backend.Buffer) (*array.Array, error) { return b.(ir.Value).Array(), nil }

func (device) Compile(p *ir.Program) (backend.Executable, error) {
	return Compile(p, true), nil
}

// Run implements backend.Executable.
func (e *Executable) Run(inputs []backend.Buffer) (outputs []backend.Buffer, err error) {
	p := e.program
	if len(inputs) != len(p.Inputs) {
		return nil, fmt.Errorf("the program takes %d inputs, not %d", len(p.Inputs), len(inputs))
	}
	values := make([]ir.Value, len(inputs))
	for i, b := range inputs {
		if want := p.Type(p.Inputs[i]); !b.Type().Equal(want) {
			return nil, fmt.Errorf("input %d is %v, not %v", i, b.Type(), want)
		}
		values[i] = b.(ir.Value)
	}
	if failure := fault.Catch(func() { values = e.Apply(values) }); failure != nil {
		return nil, failure
	}
	for _, v := range values {
		outputs = append(outputs, v)
	}
	return outputs, nil
}
