package webgpu

import "unsafe"

// These mirror webgpu.h and wgpu.h of wgpu-native 27, field for field. A test
// compares their sizes and offsets, and the constants, with the headers.

// A handle is any of wgpu's objects.
type handle uintptr

type api struct {
	CreateInstance    func(*instanceDescriptor) handle                            `c:"wgpuCreateInstance"`
	EnumerateAdapters func(instance handle, options uintptr, out *handle) uintptr `c:"wgpuInstanceEnumerateAdapters"`
	AdapterInfo       func(handle, *adapterInfo) uint32                           `c:"wgpuAdapterGetInfo"`
	AdapterLimits     func(handle, *limits) uint32                                `c:"wgpuAdapterGetLimits"`
	RequestDevice     func(handle, *deviceDescriptor, callbackInfo) uint64        `c:"wgpuAdapterRequestDevice"`
	Queue             func(device handle) handle                                  `c:"wgpuDeviceGetQueue"`
	Poll              func(device handle, wait uint32, index uintptr) uint32      `c:"wgpuDevicePoll"`

	CreateBuffer  func(handle, *bufferDescriptor) handle                                        `c:"wgpuDeviceCreateBuffer"`
	WriteBuffer   func(queue, buffer handle, offset uint64, data unsafe.Pointer, size uintptr)  `c:"wgpuQueueWriteBuffer"`
	MapBuffer     func(buffer handle, mode uint64, offset, size uintptr, _ callbackInfo) uint64 `c:"wgpuBufferMapAsync"`
	MappedRange   func(buffer handle, offset, size uintptr) unsafe.Pointer                      `c:"wgpuBufferGetConstMappedRange"`
	Unmap         func(handle)                                                                  `c:"wgpuBufferUnmap"`
	ReleaseBuffer func(handle)                                                                  `c:"wgpuBufferRelease"`

	CreateModule          func(handle, *moduleDescriptor) handle         `c:"wgpuDeviceCreateShaderModule"`
	ReleaseModule         func(handle)                                   `c:"wgpuShaderModuleRelease"`
	CreateGroupLayout     func(handle, *groupLayoutDescriptor) handle    `c:"wgpuDeviceCreateBindGroupLayout"`
	ReleaseGroupLayout    func(handle)                                   `c:"wgpuBindGroupLayoutRelease"`
	CreatePipelineLayout  func(handle, *pipelineLayoutDescriptor) handle `c:"wgpuDeviceCreatePipelineLayout"`
	ReleasePipelineLayout func(handle)                                   `c:"wgpuPipelineLayoutRelease"`
	CreatePipeline        func(handle, *pipelineDescriptor) handle       `c:"wgpuDeviceCreateComputePipeline"`
	ReleasePipeline       func(handle)                                   `c:"wgpuComputePipelineRelease"`
	CreateGroup           func(handle, *groupDescriptor) handle          `c:"wgpuDeviceCreateBindGroup"`
	ReleaseGroup          func(handle)                                   `c:"wgpuBindGroupRelease"`

	CreateEncoder   func(device handle, descriptor uintptr) handle                              `c:"wgpuDeviceCreateCommandEncoder"`
	CopyBuffer      func(encoder, from handle, offset uint64, to handle, toOffset, size uint64) `c:"wgpuCommandEncoderCopyBufferToBuffer"`
	BeginPass       func(encoder handle, descriptor uintptr) handle                             `c:"wgpuCommandEncoderBeginComputePass"`
	SetPipeline     func(pass, pipeline handle)                                                 `c:"wgpuComputePassEncoderSetPipeline"`
	SetGroup        func(pass handle, index uint32, group handle, offsetCount, offsets uintptr) `c:"wgpuComputePassEncoderSetBindGroup"`
	Dispatch        func(pass handle, x, y, z uint32)                                           `c:"wgpuComputePassEncoderDispatchWorkgroups"`
	EndPass         func(handle)                                                                `c:"wgpuComputePassEncoderEnd"`
	ReleasePass     func(handle)                                                                `c:"wgpuComputePassEncoderRelease"`
	Finish          func(encoder handle, descriptor uintptr) handle                             `c:"wgpuCommandEncoderFinish"`
	ReleaseEncoder  func(handle)                                                                `c:"wgpuCommandEncoderRelease"`
	Submit          func(queue handle, count uintptr, commands *handle)                         `c:"wgpuQueueSubmit"`
	ReleaseCommands func(handle)                                                                `c:"wgpuCommandBufferRelease"`
}

const (
	shaderSourceWGSL = 2
	instanceExtras   = 0x30006

	backendsPrimary = 1<<0 | 1<<2 | 1<<3 | 1<<5
	// A flag other than the default turns off the checks that a debug build of wgpu-native would add.
	discardLabels = 1 << 2

	discreteGPU = 1
	softwareGPU = 3

	usageMapRead = 0x01
	usageCopySrc = 0x04
	usageCopyDst = 0x08
	usageUniform = 0x40
	usageStorage = 0x80

	bindingUniform  = 2
	bindingStorage  = 3
	bindingReadOnly = 4

	stageCompute     = 4
	mapRead          = 1
	allowSpontaneous = 3
	success          = 1
	errorOutOfMemory = 3
	wholeSize        = 1<<64 - 1
)

// A stringView's data is no Go pointer: that of an empty string is 1, which the runtime would die of.
type stringView struct{ data, length uintptr }

// at returns what lies at an address in wgpu's memory.
func at[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }

// text returns a copy.
func (v stringView) text() string {
	if v.data == 0 || int(v.length) <= 0 {
		return ""
	}
	return string(unsafe.Slice(at[byte](v.data), v.length))
}

type chain struct {
	next  uintptr
	sType uint32
}

type instanceDescriptor struct {
	extras *extras
	_      [3]uintptr
}

type extras struct {
	chain
	backends, flags uint64
	_               [7]uintptr
}

type adapterInfo struct {
	next                                      uintptr
	vendor, architecture, device, description stringView
	backendType, adapterType                  uint32
	_                                         [2]uint32
}

type limits struct {
	next                             uintptr
	_                                [11]uint32
	maxStorageBuffersPerShaderStage  uint32
	_                                [2]uint32
	_                                uint64
	maxStorageBufferBindingSize      uint64
	_                                [3]uint32
	maxBufferSize                    uint64
	_                                [10]uint32
	maxComputeWorkgroupsPerDimension uint32
}

// A callbackInfo is passed by value, so its padding is spelled out.
type callbackInfo struct {
	Next                           uintptr
	Mode, Padding                  uint32
	Callback, Userdata1, Userdata2 uintptr
}

type deviceDescriptor struct {
	next           uintptr
	label          stringView
	_              [2]uintptr
	requiredLimits *limits
	_              [3]uintptr
	lost           callbackInfo
	_              uintptr
	onError        uintptr
	errorUserdata  uintptr
	_              uintptr
}

type bufferDescriptor struct {
	next        uintptr
	label       stringView
	usage, size uint64
	_           uint32
}

type moduleDescriptor struct {
	source *wgslSource
	label  stringView
}

type wgslSource struct {
	chain
	code stringView
}

type groupLayoutEntry struct {
	next       uintptr
	binding    uint32
	visibility uint64
	_          uintptr
	bufferType uint32
	_          uint32
	_          [9]uintptr
}

type groupLayoutDescriptor struct {
	next    uintptr
	label   stringView
	count   uintptr
	entries *groupLayoutEntry
}

type pipelineLayoutDescriptor struct {
	next    uintptr
	label   stringView
	count   uintptr
	layouts *handle
}

type pipelineDescriptor struct {
	next       uintptr
	label      stringView
	layout     handle
	_          uintptr
	module     handle
	entryPoint stringView
	_          [2]uintptr
}

type groupEntry struct {
	next         uintptr
	binding      uint32
	buffer       handle
	offset, size uint64
	_            [2]handle
}

type groupDescriptor struct {
	next    uintptr
	label   stringView
	layout  handle
	count   uintptr
	entries *groupEntry
}
