package backend

import (
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Buffer is an immutable array in a device's memory. The device frees it once it is unreachable.
type Buffer interface {
	Type() ir.Type
}

// A Backend is one device. It is safe from many goroutines.
type Backend interface {
	// Name is what a user calls the device, such as "cpu".
	Name() string
	// Supports reports whether the device computes in a dtype.
	Supports(array.DType) bool
	// Upload moves an array to the device. The array is not changed afterwards.
	Upload(*array.Array) (Buffer, error)
	// Download returns the elements of a buffer, which the caller does not change.
	Download(Buffer) (*array.Array, error)
	// Compile prepares a program, or says what in it the device cannot do.
	Compile(*ir.Program) (Executable, error)
}

// An Executable is a program that is ready to run, from many goroutines at once.
type Executable interface {
	// Run takes buffers of the types of the program's inputs. It fails if a
	// guard or an operation does.
	Run(inputs []Buffer) ([]Buffer, error)
}

// Call runs e on b, with the transfers there and back.
func Call(b Backend, e Executable, inputs []ir.Value) (outputs []ir.Value, err error) {
	buffers := make([]Buffer, len(inputs))
	for i, v := range inputs {
		if buffers[i], err = b.Upload(v.Array()); err != nil {
			return nil, err
		}
	}
	if buffers, err = e.Run(buffers); err != nil {
		return nil, err
	}
	outputs = make([]ir.Value, len(buffers))
	for i, buffer := range buffers {
		a, err := b.Download(buffer)
		if err != nil {
			return nil, err
		}
		outputs[i] = ir.FromArray(a)
	}
	return outputs, nil
}
