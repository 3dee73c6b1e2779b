package webgpu

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/nabla-go/nabla/gpu/internal/engine"
	"github.com/nabla-go/nabla/gpu/internal/plan"
	"github.com/nabla-go/nabla/gpu/internal/shader"
)

// A device is an engine.Driver.
type device struct {
	*api
	listener
	id            uintptr
	handle, queue handle
	// words is the uniform buffer of every launch, and staging is where the host reads.
	words, staging handle
}

// transferBytes is how much goes to or from the device at a time.
const transferBytes = 8 << 20

var devices atomic.Uintptr

func openDevice(a *Adapter, wanted *limits) (d *device, err error) {
	d = &device{api: a.api, id: devices.Add(1)}
	listeners.Store(d.id, &d.listener)
	var pins runtime.Pinner
	defer pins.Unpin()
	d.RequestDevice(a.handle, &deviceDescriptor{
		requiredLimits: pinned(&pins, wanted), lost: d.callback(callbacks().lost), onError: callbacks().failed, errorUserdata: d.id,
	}, d.callback(callbacks().opened))
	reply := d.take(&d.reply)
	if reply.status != success {
		return nil, fmt.Errorf("%s does not open: %s", a.Model, oneLine(reply.message))
	}
	d.handle, d.queue = reply.object, d.Queue(reply.object)
	if d.words, err = d.buffer(usageUniform|usageCopyDst, 8*shader.MaxWords); err == nil {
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
		return fmt.Errorf("the device is lost, with its tensors: %s", oneLine(loss.message))
	}
	switch fault := d.take(&d.fault); fault.status {
	case 0:
		return nil
	case errorOutOfMemory:
		return engine.ErrFull
	default:
		return errors.New(oneLine(fault.message))
	}
}

func (d *device) Enter(f func()) error {
	err := d.failure()
	if err == nil {
		f()
	}
	return err
}

func (d *device) buffer(usage uint64, bytes int) (handle, error) {
	b := d.CreateBuffer(d.handle, &bufferDescriptor{usage: usage, size: uint64(bytes)})
	err := d.failure()
	if err != nil {
		d.ReleaseBuffer(b)
	}
	return b, err
}

func (d *device) Allocate(bytes int) (engine.Memory, error) {
	b, err := d.buffer(usageStorage|usageCopySrc|usageCopyDst, bytes)
	return engine.Memory(b), err
}

func (d *device) Free(m engine.Memory) { d.ReleaseBuffer(handle(m)) }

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

func (d *device) Wait() error {
	if err := d.failure(); err != nil {
		return err
	}
	d.Poll(d.handle, 1, 0)
	return d.failure()
}

func (d *device) Write(to engine.Memory, data []byte) (err error) {
	for at := 0; at < len(data) && err == nil; at += transferBytes {
		part := data[at:min(at+transferBytes, len(data))]
		d.WriteBuffer(d.queue, handle(to), uint64(at), unsafe.Pointer(&part[0]), uintptr(len(part)))
		// wgpu holds a copy of each part until it is done with it.
		if err = d.submit(func(handle) {}); err == nil && len(part) > transferBytes/8 {
			err = d.Wait()
		}
	}
	return err
}

func (d *device) Read(from engine.Memory, data []byte) error {
	for at := 0; at < len(data); at += transferBytes {
		n := min(transferBytes, len(data)-at)
		if err := d.submit(func(encoder handle) { d.CopyBuffer(encoder, handle(from), uint64(at), d.staging, 0, uint64(n)) }); err != nil {
			return err
		}
		d.MapBuffer(d.staging, mapRead, 0, uintptr(n), d.callback(callbacks().mapped))
		if err := d.Wait(); err != nil {
			return err
		}
		if reply := d.take(&d.reply); reply.status != success {
			return fmt.Errorf("its memory cannot be read: %s", oneLine(reply.message))
		}
		copy(data[at:], unsafe.Slice((*byte)(d.MappedRange(d.staging, 0, uintptr(n))), n))
		d.Unmap(d.staging)
	}
	return nil
}

func (d *device) Multiply(*plan.Product, engine.Memory, engine.Memory, engine.Memory) error {
	return errors.ErrUnsupported
}

type kernel struct {
	*device
	layout, pipeline handle
}

// Compile keeps nothing on disk: wgpu-native has no call for that, and the drivers beneath it have caches of their own.
func (d *device) Compile(source string, written []bool) (engine.Kernel, error) {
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
	k := &kernel{device: d}
	k.layout = d.CreateGroupLayout(d.handle, &groupLayoutDescriptor{count: uintptr(len(entries)), entries: pinned(&pins, &entries[0])})
	layout := d.CreatePipelineLayout(d.handle, &pipelineLayoutDescriptor{count: 1, layouts: pinned(&pins, new(k.layout))})
	defer d.ReleasePipelineLayout(layout)
	k.pipeline = d.CreatePipeline(d.handle, &pipelineDescriptor{layout: layout, module: module, entryPoint: text(shader.Entry)})
	if err := d.failure(); err != nil {
		k.Release()
		return nil, fmt.Errorf("a kernel does not compile: %w", err)
	}
	return k, nil
}

func (k *kernel) Release() {
	k.ReleasePipeline(k.pipeline)
	k.ReleaseGroupLayout(k.layout)
}

func (k *kernel) Launch(buffers []engine.Memory, words []uint64, groups int) error {
	var pins runtime.Pinner
	defer pins.Unpin()
	entries := []groupEntry{{buffer: k.words, size: wholeSize}}
	for i, b := range buffers {
		entries = append(entries, groupEntry{binding: uint32(i + 1), buffer: handle(b), size: wholeSize})
	}
	group := k.CreateGroup(k.handle, &groupDescriptor{layout: k.layout, count: uintptr(len(entries)), entries: pinned(&pins, &entries[0])})
	defer k.ReleaseGroup(group)
	// The queue orders this write after the launch before, and before this one.
	k.WriteBuffer(k.queue, k.words, 0, unsafe.Pointer(&words[0]), uintptr(8*len(words)))
	return k.submit(func(encoder handle) {
		pass := k.BeginPass(encoder, 0)
		k.SetPipeline(pass, k.pipeline)
		k.SetGroup(pass, 0, group, 0, 0)
		k.Dispatch(pass, uint32(groups), 1, 1)
		k.EndPass(pass)
		k.ReleasePass(pass)
	})
}
