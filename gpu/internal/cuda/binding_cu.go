//go:build cu

package cuda

import (
	"errors"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/nabla-go/nabla/gpu/internal/engine"
)

// gorgonia uses the plain calls of package cu, and not its Ctx, which overwrites earlier errors.
type gorgonia struct{}

// bind cannot fail: package cu has started the driver, or else ended the program.
func bind() (binding, error) { return gorgonia{}, nil }

func (gorgonia) version() int { return cu.Version() }

func (gorgonia) count() (int, error) { return cu.NumDevices() }

func (gorgonia) describe(ordinal int) (Card, error) {
	device, err := cu.GetDevice(ordinal)
	if err != nil {
		return Card{}, err
	}
	name, nameErr := device.Name()
	bytes, bytesErr := device.TotalMem()
	major, majorErr := device.Attribute(cu.ComputeCapabilityMajor)
	minor, minorErr := device.Attribute(cu.ComputeCapabilityMinor)
	return Card{Model: name, Bytes: int(bytes), capability: 10*major + minor}, errors.Join(nameErr, bytesErr, majorErr, minorErr)
}

func (gorgonia) retain(ordinal int) (func() error, error) {
	device, err := cu.GetDevice(ordinal)
	if err != nil {
		return nil, err
	}
	context, err := device.RetainPrimaryCtx()
	return func() error { return cu.SetCurrentContext(context) }, err
}

func (gorgonia) allocate(bytes int) (uint64, error) {
	address, err := cu.MemAlloc(int64(bytes))
	if errors.Is(err, cu.OutOfMemory) {
		err = engine.ErrFull
	}
	return uint64(address), err
}

func (gorgonia) free(address uint64) error { return cu.MemFree(cu.DevicePtr(address)) }

func (gorgonia) write(to uint64, data []byte) error {
	return cu.MemcpyHtoD(cu.DevicePtr(to), unsafe.Pointer(&data[0]), int64(len(data)))
}

func (gorgonia) read(from uint64, data []byte) error {
	return cu.MemcpyDtoH(unsafe.Pointer(&data[0]), cu.DevicePtr(from), int64(len(data)))
}

func (gorgonia) synchronize() error { return cu.Synchronize() }

func (gorgonia) load(image []byte, name string) (function, error) {
	module, err := cu.LoadData(string(image))
	if err != nil {
		return function{}, err
	}
	f, err := module.Function(name)
	return function{
		launch: func(blocks, threads int, arguments []unsafe.Pointer) error {
			return f.Launch(blocks, 1, 1, threads, 1, 1, 0, cu.Stream{}, arguments)
		},
		unload: module.Unload,
	}, err
}
