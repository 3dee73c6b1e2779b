package webgpu

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/nabla-go/nabla/gpu/internal/engine"
	"github.com/nabla-go/nabla/gpu/internal/shader"
)

// A device is one that this process has opened.
type device struct {
	*api
	listener
	id            uintptr
	handle, queue handle
	// words is the uniform buffer of every launch, and staging is where the host reads.
	words, staging handle
	// unproven counts the bytes allocated since the card was last seen to have room to spare.
	unproven int
}

const (
	// transferBytes is how much goes to or from the device at a time.
	transferBytes = 8 << 20
	// mostLaunches is how many one command buffer has. Each has its own part of the words.
	mostLaunches = 256
	wordsBytes   = 8 * shader.MaxWords
)

var devices atomic.Uintptr

func openDevice(a adapter) (d *device, err error) {
	d = &device{api: a.api, id: devices.Add(1)}
	listeners.Store(d.id, &d.listener)
	var pins runtime.Pinner
	defer pins.Unpin()
	d.RequestDevice(a.handle, &deviceDescriptor{
		requiredLimits: pinned(&pins, &a.limits), lost: d.callback(callbacks().lost), onError: callbacks().failed, errorUserdata: d.id,
	}, d.callback(callbacks().opened))
	reply := d.take(&d.reply)
	if reply.status != success {
		return nil, fmt.Errorf("%s does not open: %s", a.Model, oneLine(reply.message))
	}
	d.handle, d.queue = reply.object, d.Queue(reply.object)
	if d.words, err = d.buffer(usageUniform|usageCopyDst, mostLaunches*wordsBytes); err == nil {
		d.staging, err = d.buffer(usageMapRead|usageCopyDst, transferBytes)
	}
	return d, err
}

func (d *device) callback(function uintptr) callbackInfo {
	return callbackInfo{Mode: allowSpontaneous, Callback: function, Userdata1: d.id}
}

func oneLine(message string) string { return strings.Join(strings.Fields(message), " ") }

// failure returns the first error since it was last called.
func (d *device) failure() error {
	if loss := d.take(&d.loss); loss.status != 0 {
		return &engine.Loss{Cause: oneLine(loss.message)}
	}
	switch fault := d.take(&d.fault); {
	case fault.status == 0:
		return nil
	// wgpu-native 27 reports a full card as a mistake of the caller's.
	case fault.status == errorOutOfMemory || strings.Contains(fault.message, "Not enough memory left"):
		return engine.ErrFull
	case strings.Contains(fault.message, "device is lost"):
		return &engine.Loss{Cause: oneLine(fault.message)}
	default:
		return errors.New(oneLine(fault.message))
	}
}

func (d *device) buffer(usage uint64, bytes int) (handle, error) {
	b := d.CreateBuffer(d.handle, &bufferDescriptor{usage: usage, size: uint64(bytes)})
	err := d.failure()
	if err != nil {
		d.ReleaseBuffer(b)
	}
	return b, err
}

// allocate never fills the card. wgpu needs memory of its own for each write and launch, and loses the device without it.
func (d *device) allocate(bytes int) (handle, error) {
	const spareBytes, provenEvery = 64 << 20, 4 << 20
	b, err := d.buffer(usageStorage|usageCopySrc|usageCopyDst, bytes)
	if err != nil {
		return 0, err
	}
	d.unproven += bytes
	if d.unproven >= provenEvery {
		spare, err := d.buffer(usageStorage, spareBytes)
		if err != nil {
			d.ReleaseBuffer(b)
			return 0, err
		}
		d.ReleaseBuffer(spare)
		d.unproven = 0
	}
	return b, nil
}

// submit queues what record encodes. wgpu-native aborts the process if it is given commands that have failed.
func (d *device) submit(record func(encoder handle)) error {
	if err := d.failure(); err != nil {
		return err
	}
	encoder := d.CreateEncoder(d.handle, 0)
	defer d.ReleaseEncoder(encoder)
	record(encoder)
	commands := d.Finish(encoder, 0)
	defer d.ReleaseCommands(commands)
	if err := d.failure(); err != nil {
		return err
	}
	d.Submit(d.queue, 1, &commands)
	return d.failure()
}

func (d *device) wait() error {
	if err := d.failure(); err != nil {
		return err
	}
	d.Poll(d.handle, 1, 0)
	return d.failure()
}

func (d *device) write(to handle, at int, data []byte) error {
	d.WriteBuffer(d.queue, to, uint64(at), unsafe.Pointer(&data[0]), uintptr(len(data)))
	err := d.submit(func(handle) {})
	// wgpu holds a copy of the data until it is done with it.
	if err == nil && len(data) > transferBytes/8 {
		err = d.wait()
	}
	return err
}

func (d *device) read(from handle, at, bytes int) ([]byte, error) {
	err := d.submit(func(encoder handle) { d.CopyBuffer(encoder, from, uint64(at), d.staging, 0, uint64(bytes)) })
	if err != nil {
		return nil, err
	}
	d.MapBuffer(d.staging, mapRead, 0, uintptr(bytes), d.callback(callbacks().mapped))
	if err := d.wait(); err != nil {
		return nil, err
	}
	if reply := d.take(&d.reply); reply.status != success {
		return nil, fmt.Errorf("its memory cannot be read: %s", oneLine(reply.message))
	}
	defer d.Unmap(d.staging)
	return slices.Clone(unsafe.Slice((*byte)(d.MappedRange(d.staging, 0, uintptr(bytes))), bytes)), nil
}

type kernel struct{ Layout, Pipeline handle }

func (d *device) compile(source string, written []bool) (k kernel, err error) {
	var pins runtime.Pinner
	defer pins.Unpin()
	text := func(s string) stringView {
		return stringView{uintptr(unsafe.Pointer(pinned(&pins, unsafe.StringData(s)))), uintptr(len(s))}
	}
	entries := []groupLayoutEntry{{visibility: stageCompute, bufferType: bindingUniform}}
	for i, writes := range written {
		entries = append(entries, groupLayoutEntry{binding: uint32(i + 1), visibility: stageCompute, bufferType: bindingReadOnly})
		if writes {
			entries[i+1].bufferType = bindingStorage
		}
	}
	module := d.CreateModule(d.handle, &moduleDescriptor{source: pinned(&pins, &wgslSource{chain{sType: shaderSourceWGSL}, text(source)})})
	defer d.ReleaseModule(module)
	k.Layout = d.CreateGroupLayout(d.handle, &groupLayoutDescriptor{count: uintptr(len(entries)), entries: pinned(&pins, &entries[0])})
	layout := d.CreatePipelineLayout(d.handle, &pipelineLayoutDescriptor{count: 1, layouts: pinned(&pins, new(k.Layout))})
	defer d.ReleasePipelineLayout(layout)
	k.Pipeline = d.CreatePipeline(d.handle, &pipelineDescriptor{layout: layout, module: module, entryPoint: text(shader.Entry)})
	if err := d.failure(); err != nil {
		d.release(k)
		return kernel{}, fmt.Errorf("a kernel does not compile: %w", err)
	}
	return k, nil
}

func (d *device) release(k kernel) {
	d.ReleasePipeline(k.Pipeline)
	d.ReleaseGroupLayout(k.Layout)
}

type launch struct {
	Kernel  kernel
	Buffers []engine.Memory
	Words   []uint64
	Groups  int
}

// run submits at most mostLaunches as one command buffer.
func (d *device) run(launches []launch) error {
	words := make([]uint64, len(launches)*shader.MaxWords)
	for i, l := range launches {
		copy(words[i*shader.MaxWords:], l.Words)
	}
	// The queue orders this write after the launches before, and before these.
	d.WriteBuffer(d.queue, d.words, 0, unsafe.Pointer(&words[0]), uintptr(8*len(words)))
	var groups []handle
	defer func() {
		for _, group := range groups {
			d.ReleaseGroup(group)
		}
	}()
	return d.submit(func(encoder handle) {
		pass := d.BeginPass(encoder, 0)
		for i, l := range launches {
			groups = append(groups, d.bind(l, i*wordsBytes))
			d.SetPipeline(pass, l.Kernel.Pipeline)
			d.SetGroup(pass, 0, groups[i], 0, 0)
			d.Dispatch(pass, uint32(l.Groups), 1, 1)
		}
		d.EndPass(pass)
		d.ReleasePass(pass)
	})
}

func (d *device) bind(l launch, wordsAt int) handle {
	var pins runtime.Pinner
	defer pins.Unpin()
	entries := []groupEntry{{buffer: d.words, offset: uint64(wordsAt), size: wordsBytes}}
	for i, b := range l.Buffers {
		entries = append(entries, groupEntry{binding: uint32(i + 1), buffer: handle(b), size: wholeSize})
	}
	descriptor := groupDescriptor{layout: l.Kernel.Layout, count: uintptr(len(entries)), entries: pinned(&pins, &entries[0])}
	return d.CreateGroup(d.handle, &descriptor)
}
