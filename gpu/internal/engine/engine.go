// Package engine is the back end for every GPU. It keeps the plans, kernels and
// memory of one device, and leaves only the calls of its API to a Driver.
package engine

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"sync"
	"unsafe"

	"github.com/dustin/go-humanize"

	"github.com/nabla-go/nabla/gpu/internal/plan"
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Memory is a driver's name for a buffer.
type Memory uint64

// ErrFull is a driver's error when it has no room for a buffer.
var ErrFull = errors.New("out of memory")

// A Driver does what it is told in order, though perhaps later. Its methods
// are called by one goroutine at a time, and only within Enter.
type Driver interface {
	// Enter readies the calling goroutine's thread and calls f.
	Enter(f func()) error
	Allocate(bytes int) (Memory, error)
	Free(Memory)
	Write(to Memory, data []byte) error
	Read(from Memory, data []byte) error
	// Compile takes for each buffer of the kernel whether it is written.
	Compile(source string, written []bool) (Kernel, error)
	// Multiply is called only if the target has BLAS.
	Multiply(p *plan.Product, a, b, out Memory) error
	// Wait returns once all is done.
	Wait() error
}

// A Kernel is compiled code.
type Kernel interface {
	Launch(buffers []Memory, words []uint64, groups int) error
	Release()
}

// An Engine is a backend.Backend.
type Engine struct {
	target plan.Target
	plans  planCache

	mu      sync.Mutex
	driver  Driver
	pool    pool
	kernels map[string]Kernel
	// queued is the work that the device has been given since it was last waited for.
	queued int
	stats  Stats
}

// Stats counts what an engine has done.
type Stats struct {
	Compiled, Launched, Products, Allocated int
	// Bytes is the device memory that it holds now, in use or not.
	Bytes int
}

const limitSetting = "NABLA_GPU_MEMORY_LIMIT"

// New returns an engine that uses up to some bytes of its device, unless the environment says otherwise.
func New(driver Driver, target plan.Target, bytes int) (*Engine, error) {
	if text := os.Getenv(limitSetting); text != "" {
		limit, err := humanize.ParseBytes(text)
		if err != nil || int(limit) <= 0 {
			return nil, fmt.Errorf("%s=%q is not a size such as 2G or 500MB", limitSetting, text)
		}
		bytes = int(limit)
	}
	target.ScratchBytes = min(target.ScratchBytes, bytes/8)
	e := &Engine{target: target, driver: driver, kernels: map[string]Kernel{}}
	e.pool.start(e, bytes)
	return e, nil
}

// Name implements backend.Backend.
func (e *Engine) Name() string { return e.target.Name }

// Supports implements backend.Backend.
func (e *Engine) Supports(d array.DType) bool { return e.target.Supports(d) }

// Stats returns the counts so far.
func (e *Engine) Stats() Stats {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.stats
}

// exclusively gives f the device, and returns the fault that it panics with.
func (e *Engine) exclusively(f func()) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if failure := fault.Catch(func() { e.must(e.driver.Enter(f)) }); failure != nil {
		return failure
	}
	return nil
}

func (e *Engine) must(err error) {
	if err != nil {
		panic(fault.New("%s: %v", e.Name(), err))
	}
}

type buffer struct {
	typ ir.Type
	// block is nil for no elements.
	block *block
}

func (b buffer) Type() ir.Type { return b.typ }

// Upload implements backend.Backend.
func (e *Engine) Upload(a *array.Array) (backend.Buffer, error) {
	b := buffer{typ: a.Type}
	return &b, e.exclusively(func() {
		e.target.Require(a.Type)
		if a.Size() > 0 {
			data := bytesOf(array.Convert(a, stored(a.DType)))
			b.block = e.pool.keep(e.pool.take(len(data)))
			e.eachPage(b.block.pages, data, e.driver.Write)
		}
	})
}

// Download implements backend.Backend.
func (e *Engine) Download(from backend.Buffer) (a *array.Array, err error) {
	b := from.(*buffer)
	err = e.exclusively(func() {
		a = array.New(ir.Type{DType: stored(b.typ.DType), Shape: b.typ.Shape})
		if b.block != nil {
			e.wait()
			e.eachPage(b.block.pages, bytesOf(a), e.driver.Read)
		}
		a = array.Convert(a, b.typ.DType)
	})
	return a, err
}

func stored(d array.DType) array.DType {
	if d == array.Bool {
		return array.Uint32
	}
	return d
}

func bytesOf(a *array.Array) []byte {
	return unsafe.Slice((*byte)(reflect.ValueOf(a.Data).UnsafePointer()), a.Size()*a.DType.Bytes())
}

func (e *Engine) eachPage(pages []page, data []byte, transfer func(Memory, []byte) error) {
	for _, p := range pages {
		n := min(len(data), e.target.PageBytes)
		e.must(transfer(p.memory, data[:n]))
		data = data[n:]
	}
}
