//go:build !cu

package cuda

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"unsafe"

	"github.com/nabla-go/nabla/gpu/internal/dynamic"
	"github.com/nabla-go/nabla/gpu/internal/shader"
)

// The constants of cuda.h.
const (
	capabilityMajor = 75
	capabilityMinor = 76
)

// Where cuda.h gives a function the suffix _v2, the bare name is one for 32-bit sizes.
type direct struct {
	Init        func(flags uint32) int32                            `c:"cuInit"`
	Version     func(*int32) int32                                  `c:"cuDriverGetVersion"`
	ErrorString func(status int32, text **byte) int32               `c:"cuGetErrorString"`
	Count       func(*int32) int32                                  `c:"cuDeviceGetCount"`
	Device      func(device *int32, ordinal int32) int32            `c:"cuDeviceGet"`
	Name        func(name *byte, length, device int32) int32        `c:"cuDeviceGetName"`
	Memory      func(bytes *uintptr, device int32) int32            `c:"cuDeviceTotalMem_v2"`
	Attribute   func(value *int32, which, device int32) int32       `c:"cuDeviceGetAttribute"`
	Retain      func(context *uintptr, device int32) int32          `c:"cuDevicePrimaryCtxRetain"`
	SetCurrent  func(context uintptr) int32                         `c:"cuCtxSetCurrent"`
	Synchronize func() int32                                        `c:"cuCtxSynchronize"`
	Allocate    func(address *uint64, bytes uintptr) int32          `c:"cuMemAlloc_v2"`
	Free        func(address uint64) int32                          `c:"cuMemFree_v2"`
	Write       func(to uint64, from *byte, bytes uintptr) int32    `c:"cuMemcpyHtoD_v2"`
	Read        func(to *byte, from uint64, bytes uintptr) int32    `c:"cuMemcpyDtoH_v2"`
	Load        func(module *uintptr, image *byte) int32            `c:"cuModuleLoadData"`
	Unload      func(module uintptr) int32                          `c:"cuModuleUnload"`
	Function    func(f *uintptr, module uintptr, name string) int32 `c:"cuModuleGetFunction"`

	Launch func(f uintptr, gridX, gridY, gridZ, blockX, blockY, blockZ, shared uint32, stream uintptr, arguments *unsafe.Pointer, extra uintptr) int32 `c:"cuLaunchKernel"`

	NewGraph          func(graph *uintptr, flags uint32) int32                                               `c:"cuGraphCreate"`
	AddKernel         func(node *uintptr, graph uintptr, after *uintptr, count uintptr, _ *kernelNode) int32 `c:"cuGraphAddKernelNode_v2"`
	Instantiate       func(executable *uintptr, graph uintptr, flags uint64) int32                           `c:"cuGraphInstantiateWithFlags"`
	SetKernel         func(executable, node uintptr, _ *kernelNode) int32                                    `c:"cuGraphExecKernelNodeSetParams_v2"`
	LaunchGraph       func(executable, stream uintptr) int32                                                 `c:"cuGraphLaunch"`
	DestroyExecutable func(executable uintptr) int32                                                         `c:"cuGraphExecDestroy"`
	DestroyGraph      func(graph uintptr) int32                                                              `c:"cuGraphDestroy"`
}

func bind() (binding, error) {
	name := "libcuda.so.1"
	if runtime.GOOS == "windows" {
		name = "nvcuda.dll"
	}
	library, err := dynamic.Find("NABLA_CUDA_LIB", nil, []string{name})
	if errors.Is(err, dynamic.ErrNotFound) {
		return nil, fmt.Errorf("there is no NVIDIA driver (%s); it needs an NVIDIA GPU, with driver 525 or later, on Linux or Windows", name)
	}
	// An old driver lacks some of the functions, and is better told that it is old.
	var old struct {
		Version func(*int32) int32 `c:"cuDriverGetVersion"`
	}
	var version int32
	if err == nil && library.Bind(&old) == nil && old.Version(&version) == 0 {
		err = requireVersion(int(version))
	}
	d := new(direct)
	if err == nil {
		err = library.Bind(d)
	}
	if err != nil {
		return nil, err
	}
	if err := d.check(d.Init(0)); err != nil {
		return nil, fmt.Errorf("the NVIDIA driver does not start: %w; see what nvidia-smi says", err)
	}
	return d, nil
}

func (d *direct) check(status int32) error {
	if status == 0 {
		return nil
	}
	var text *byte
	if d.ErrorString(status, &text); text == nil {
		return classified(int(status), fmt.Errorf("CUDA error %d", status))
	}
	return classified(int(status), fmt.Errorf("%s (CUDA error %d)", cString(text), status))
}

func cString(p *byte) string {
	var text strings.Builder
	for ; *p != 0; p = (*byte)(unsafe.Add(unsafe.Pointer(p), 1)) {
		text.WriteByte(*p)
	}
	return text.String()
}

func (d *direct) version() int {
	var version int32
	d.Version(&version)
	return int(version)
}

func (d *direct) count() (int, error) {
	var count int32
	err := d.check(d.Count(&count))
	return int(count), err
}

func (d *direct) describe(ordinal int) (Card, error) {
	var device, major, minor int32
	var bytes uintptr
	name := make([]byte, 256)
	if err := d.check(d.Device(&device, int32(ordinal))); err != nil {
		return Card{}, err
	}
	err := errors.Join(
		d.check(d.Name(&name[0], int32(len(name)-1), device)), d.check(d.Memory(&bytes, device)),
		d.check(d.Attribute(&major, capabilityMajor, device)), d.check(d.Attribute(&minor, capabilityMinor, device)))
	return Card{Model: cString(&name[0]), Bytes: int(bytes), capability: int(10*major + minor)}, err
}

func (d *direct) retain(ordinal int) (func() error, error) {
	var device int32
	var context uintptr
	err := d.check(d.Device(&device, int32(ordinal)))
	if err == nil {
		err = d.check(d.Retain(&context, device))
	}
	return func() error { return d.check(d.SetCurrent(context)) }, err
}

func (d *direct) allocate(bytes int) (address uint64, err error) {
	err = d.check(d.Allocate(&address, uintptr(bytes)))
	return address, err
}

func (d *direct) free(address uint64) error { return d.check(d.Free(address)) }

func (d *direct) write(to uint64, data []byte) error {
	return d.check(d.Write(to, &data[0], uintptr(len(data))))
}

func (d *direct) read(from uint64, data []byte) error {
	return d.check(d.Read(&data[0], from, uintptr(len(data))))
}

func (d *direct) synchronize() error { return d.check(d.Synchronize()) }

func (d *direct) load(image []byte, name string) (*function, error) {
	var module, f uintptr
	if err := d.check(d.Load(&module, &image[0])); err != nil {
		return nil, err
	}
	if err := d.check(d.Function(&f, module, name)); err != nil {
		d.Unload(module)
		return nil, err
	}
	return &function{
		handle: f,
		launch: func(blocks int, arguments []unsafe.Pointer) error {
			return d.check(d.Launch(f, uint32(blocks), 1, 1, shader.GroupSize, 1, 1, 0, 0, &arguments[0], 0))
		},
		unload: func() error { return d.check(d.Unload(module)) },
	}, nil
}
