//go:build cu

package cuda

import (
	"errors"
	"reflect"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/nabla-go/nabla/gpu/internal/shader"
)

// gorgonia uses the plain calls of package cu, and not its Ctx, which overwrites earlier errors.
type gorgonia struct{}

// bind cannot fail: package cu has started the driver, or else ended the program.
func bind() (binding, error) { return gorgonia{}, requireVersion(cu.Version()) }

// checked classifies an error of package cu, whose type is the driver's status and is not exported.
func checked(err error) error {
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		if status := reflect.ValueOf(cause); status.CanInt() {
			return classified(int(status.Int()), err)
		}
	}
	return err
}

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
	return func() error { return checked(cu.SetCurrentContext(context)) }, checked(err)
}

func (gorgonia) allocate(bytes int) (uint64, error) {
	address, err := cu.MemAlloc(int64(bytes))
	return uint64(address), checked(err)
}

func (gorgonia) free(address uint64) error { return cu.MemFree(cu.DevicePtr(address)) }

func (gorgonia) write(to uint64, data []byte) error {
	return checked(cu.MemcpyHtoD(cu.DevicePtr(to), unsafe.Pointer(&data[0]), int64(len(data))))
}

func (gorgonia) read(from uint64, data []byte) error {
	return checked(cu.MemcpyDtoH(unsafe.Pointer(&data[0]), cu.DevicePtr(from), int64(len(data))))
}

func (gorgonia) synchronize() error { return checked(cu.Synchronize()) }

func (gorgonia) load(image []byte, name string) (*function, error) {
	module, err := cu.LoadData(string(image))
	if err != nil {
		return nil, checked(err)
	}
	f, err := module.Function(name)
	return &function{
		launch: func(blocks int, arguments []unsafe.Pointer) error {
			return checked(f.Launch(blocks, 1, 1, shader.GroupSize, 1, 1, 0, cu.Stream{}, arguments))
		},
		unload: module.Unload,
	}, checked(err)
}
