// Package webgpu drives a GPU through wgpu-native, which it loads at run time.
//
// wgpu-native aborts its process when a device is lost. So each device lives in a
// child process, and its loss is an error here. This file is the parent's side.
package webgpu

import (
	"errors"
	"fmt"
	"math/bits"
	"os"
	"runtime"
	"sync"

	"github.com/nabla-go/nabla/gpu/internal/child"
	"github.com/nabla-go/nabla/gpu/internal/engine"
	"github.com/nabla-go/nabla/gpu/internal/plan"
	"github.com/nabla-go/nabla/gpu/internal/shader"
	"github.com/nabla-go/nabla/internal/base/memory"
)

// An Adapter is a device that has not been opened.
type Adapter struct {
	Model              string
	Software, Discrete bool
	// The limits of one buffer, and of one kernel.
	BufferBytes     uint64
	Buffers, Groups int
}

// A remote is the engine.Driver of a device in a child.
type remote struct{ process *child.Process }

// start returns a new child, and the adapters that it finds.
func start() (*remote, []Adapter, error) {
	var environment []string
	// Mesa's layer that reorders adapters fails where there is no desktop.
	if _, set := os.LookupEnv("NODEVICE_SELECT"); !set {
		environment = append(environment, "NODEVICE_SELECT=1")
	}
	process, err := child.Start(role, environment...)
	if err != nil {
		return nil, nil, err
	}
	r := &remote{process}
	runtime.AddCleanup(r, func(stop func()) { stop() }, process.Stop)
	var found reply
	if err := process.Ask(request{Kind: list}, &found); err != nil {
		return nil, nil, fmt.Errorf("wgpu-native fails as it starts: %w", err)
	}
	if found.Error != "" {
		process.Stop()
		return nil, nil, errors.New(found.Error)
	}
	return r, found.Adapters, nil
}

var known struct {
	sync.Mutex
	adapters []Adapter
}

// Adapters returns them with the best first. Until it has found some, it looks again at each call.
func Adapters() ([]Adapter, error) {
	known.Lock()
	defer known.Unlock()
	if known.adapters == nil {
		r, adapters, err := start()
		if err != nil {
			return nil, err
		}
		r.process.Stop()
		known.adapters = adapters
	}
	return known.adapters, nil
}

// Open returns the driver and target of a new device, and how much memory it may use.
// Of several adapters that are alike, it takes the one that has some before it.
func (a Adapter) Open(name string, alikeBefore int) (engine.Driver, plan.Target, int, error) {
	r, _, err := start()
	if err == nil {
		_, err = r.ask(request{Kind: open, Adapter: a, Number: alikeBefore})
	}
	target := plan.Target{
		Name: name, Dialect: shader.WGSL,
		PageBytes: 1 << (bits.Len64(min(a.BufferBytes, 1<<30)) - 1),
		// Metal counts the words, and a table of sizes that wgpu adds, among a kernel's buffers.
		Buffers: min(max(a.Buffers-2, 8), 64),
		Groups:  a.Groups,
		Work:    1 << 33, Unrolled: 2500, ScratchBytes: 256 << 20, WideFrom: 1 << 62,
	}
	if a.Software {
		target.Work = 1 << 27
	}
	// WebGPU does not tell a device's memory. A card of its own refuses a buffer
	// when it is full, but any other would take the memory of the whole machine.
	if a.Discrete {
		return r, target, engine.UnknownBytes, err
	}
	return r, target, int(memory.Limit() / 2), err
}

func (r *remote) ask(question request) (answer reply, err error) {
	if err := r.process.Ask(question, &answer); err != nil {
		return answer, lost(err.Error())
	}
	switch {
	case answer.Lost:
		r.process.Stop()
		return answer, lost(answer.Error)
	case answer.Full:
		return answer, engine.ErrFull
	case answer.Error != "":
		return answer, errors.New(answer.Error)
	}
	return answer, nil
}

func lost(cause string) error {
	return &engine.Loss{Cause: cause, Advice: "Open it again with gpu.Open, and move your tensors to what that returns."}
}

func (r *remote) Enter(f func()) error {
	f()
	return nil
}

func (r *remote) Allocate(bytes int) (engine.Memory, error) {
	answer, err := r.ask(request{Kind: allocate, Number: bytes})
	return engine.Memory(answer.Handle), err
}

// Free fails only for a device that is lost, which the next call reports.
func (r *remote) Free(m engine.Memory) { _, _ = r.ask(request{Kind: free, Handle: handle(m)}) }

func (r *remote) Write(to engine.Memory, data []byte) (err error) {
	for at := 0; at < len(data) && err == nil; at += transferBytes {
		part := data[at:min(at+transferBytes, len(data))]
		_, err = r.ask(request{Kind: write, Handle: handle(to), At: at, Data: part})
	}
	return err
}

func (r *remote) Read(from engine.Memory, data []byte) error {
	for at := 0; at < len(data); at += transferBytes {
		answer, err := r.ask(request{Kind: read, Handle: handle(from), At: at, Number: min(transferBytes, len(data)-at)})
		if err != nil {
			return err
		}
		copy(data[at:], answer.Data)
	}
	return nil
}

func (r *remote) Wait() error {
	_, err := r.ask(request{Kind: wait})
	return err
}

func (r *remote) Multiply(*plan.Product, engine.Memory, engine.Memory, engine.Memory) error {
	return errors.ErrUnsupported
}

func (r *remote) Factorise(*plan.Routine, engine.Memory) error { return errors.ErrUnsupported }

// Compile keeps nothing on disk: wgpu-native has no call for that, and the drivers beneath it have caches of their own.
func (r *remote) Compile(source string, written []bool) (engine.Kernel, error) {
	answer, err := r.ask(request{Kind: compile, Source: source, Written: written})
	return answer.Kernel, err
}

func (r *remote) Release(k engine.Kernel) { _, _ = r.ask(request{Kind: release, Kernel: k.(kernel)}) }

func (r *remote) Run(launches []engine.Launch) (done int, err error) {
	for done < len(launches) {
		question := request{Kind: run}
		for _, l := range launches[done:min(done+mostLaunches, len(launches))] {
			question.Launches = append(question.Launches, launch{l.Kernel.(kernel), l.Buffers, l.Words, l.Groups})
		}
		if _, err := r.ask(question); err != nil {
			return done, err
		}
		done += len(question.Launches)
	}
	return done, nil
}
