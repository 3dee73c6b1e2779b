// Package engine is the back end for every GPU. It keeps the plans, kernels and
// memory of one device, and leaves only the calls of its API to a Driver.
package engine

import (
	"fmt"
	"math"
	"os"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/dustin/go-humanize"

	"github.com/nabla-go/nabla/gpu/internal/plan"
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Memory is a driver's name for a buffer.
type Memory uint64

// A Driver does what it is told in order, though perhaps later. Its methods
// are called by one goroutine at a time, and only within Enter. Their errors may be
// ErrFull or a *Loss.
type Driver interface {
	// Enter readies the calling goroutine's thread and calls f.
	Enter(f func()) error
	Allocate(bytes int) (Memory, error)
	Free(Memory)
	Write(to Memory, data []byte) error
	Read(from Memory, data []byte) error
	// Compile takes for each buffer of the kernel whether it is written.
	Compile(source string, written []bool) (Kernel, error)
	Release(Kernel)
	// Run queues some launches in their order, at the least cost that it can, and says how many it has queued.
	Run(launches []Launch) (done int, err error)
	// Multiply is called only if the target has BLAS.
	Multiply(p *plan.Product, a, b, out Memory) error
	// Factorise is called only if the target has a Solver.
	Factorise(r *plan.Routine, records Memory) error
	// Wait returns once all is done.
	Wait() error
}

// A Kernel is a driver's compiled code.
type Kernel any

// A Launch is a kernel, its arguments, and how many workgroups run it.
type Launch struct {
	Kernel  Kernel
	Buffers []Memory
	Words   []uint64
	Groups  int
}

// An Engine is a backend.Backend.
type Engine struct {
	target plan.Target
	plans  planCache
	loss   atomic.Pointer[Loss]

	mu      sync.Mutex
	driver  Driver
	pool    pool
	kernels map[string]Kernel
	settled map[*plan.Plan]settled
	// pending are the launches that the driver is yet to get, all at once.
	pending []Launch
	// queued is the work that the device has been given since it was last waited for.
	queued int
	stats  Stats
}

// Stats counts what an engine has done.
type Stats struct {
	Compiled, Launched, Products, Allocated int
	// Submitted counts the times that the driver was given launches.
	Submitted int
	// Moved counts the bytes of the arrays that kernels and products have read or written.
	Moved int
	// Bytes is the device memory that it holds now, in use or not.
	Bytes int
}

// UnknownBytes stands for the size of a device that does not tell it, but refuses a buffer when it is full.
const UnknownBytes = math.MaxInt / 2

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
	e := &Engine{target: target, driver: driver, kernels: map[string]Kernel{}, settled: map[*plan.Plan]settled{}}
	e.pool.start(e, bytes)
	return e, nil
}

// Name implements backend.Backend.
func (e *Engine) Name() string {
	if e.loss.Load() != nil {
		return e.target.Name + " (lost)"
	}
	return e.target.Name
}

// Supports implements backend.Backend.
func (e *Engine) Supports(d array.DType) bool { return e.target.Supports(d) }

// Stats returns the counts so far.
func (e *Engine) Stats() Stats {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.stats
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
			data := BytesOf(array.Convert(a, stored(a.DType)))
			b.block = e.pool.keep(e.pool.take(len(data), true))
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
			e.queued = 0 // a read waits for all that came before it
			e.eachPage(b.block.pages, BytesOf(a), e.driver.Read)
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

// BytesOf returns the memory of an array.
func BytesOf(a *array.Array) []byte {
	return unsafe.Slice((*byte)(reflect.ValueOf(a.Data).UnsafePointer()), a.Size()*a.DType.Bytes())
}

func (e *Engine) eachPage(pages []page, data []byte, transfer func(Memory, []byte) error) {
	e.submit()
	for _, p := range pages {
		n := min(len(data), e.target.PageBytes)
		e.insist(func() error { return transfer(p.memory, data[:n]) })
		data = data[n:]
	}
}
