// Package cuda drives an NVIDIA GPU through its driver's API, for CUDA 12 and later.
package cuda

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/nabla-go/nabla/gpu/internal/dynamic"
	"github.com/nabla-go/nabla/gpu/internal/engine"
	"github.com/nabla-go/nabla/gpu/internal/nvrtc"
	"github.com/nabla-go/nabla/gpu/internal/plan"
	"github.com/nabla-go/nabla/gpu/internal/shader"
)

// A Card is a device that has not been opened.
type Card struct {
	Model string
	Bytes int

	binding             binding
	ordinal, capability int
}

// Cards returns them in the driver's order.
func Cards() (cards []Card, err error) {
	b, err := bind()
	if err != nil {
		return nil, err
	}
	if v := b.version(); v < 12000 {
		return nil, fmt.Errorf("the NVIDIA driver has CUDA %d.%d; update it to 525 or later, which has CUDA 12", v/1000, v%1000/10)
	}
	count, err := b.count()
	if err == nil && count == 0 {
		err = errors.New("the NVIDIA driver finds no GPU; see what nvidia-smi says")
	}
	for i := 0; err == nil && i < count; i++ {
		var card Card
		card, err = b.describe(i)
		card.binding, card.ordinal = b, i
		cards = append(cards, card)
	}
	return cards, err
}

// toolkits returns where NVRTC and cuBLAS may be, beside the loader's path.
func toolkits() []string {
	folders := slices.Concat(dynamic.Under("CONDA_PREFIX"), dynamic.Under("CUDA_HOME"), dynamic.Under("CUDA_PATH"))
	for _, setting := range []string{"CONDA_PREFIX", "VIRTUAL_ENV"} {
		if root := os.Getenv(setting); root != "" {
			fromPip, _ := filepath.Glob(filepath.Join(root, "lib/python*/site-packages/nvidia/*/lib"))
			folders = append(folders, fromPip...)
		}
	}
	return append(folders, "/usr/local/cuda/lib64", "/opt/cuda/lib64")
}

func (c Card) major() int { return c.binding.version() / 1000 }

// compilers has one for each compute capability.
var compilers struct {
	sync.Mutex
	found map[int]*nvrtc.Compiler
}

// Compiler returns the card's, or says how to get one.
func (c Card) Compiler() (*nvrtc.Compiler, error) {
	compilers.Lock()
	defer compilers.Unlock()
	if compilers.found == nil {
		compilers.found = map[int]*nvrtc.Compiler{}
	}
	var err error
	if compilers.found[c.capability] == nil {
		compilers.found[c.capability], err = nvrtc.Find(toolkits(), c.major(), c.capability)
	}
	return compilers.found[c.capability], err
}

// A device is an engine.Driver. All its work goes on the default stream, in order.
type device struct {
	binding
	makeCurrent func() error
	compiler    *nvrtc.Compiler
	blas        func() *cublas
}

// Open returns the driver and target of the card, and how much memory it has.
func (c Card) Open(name string) (_ engine.Driver, target plan.Target, bytes int, err error) {
	d := &device{binding: c.binding}
	if d.compiler, err = c.Compiler(); err == nil {
		d.makeCurrent, err = c.binding.retain(c.ordinal)
	}
	d.blas = sync.OnceValue(func() *cublas { return openBLAS(d, c.major()) })
	return d, plan.Target{
		Name: name, Dialect: shader.CUDA, PageBytes: 1 << 62, Groups: math.MaxInt32,
		// With the words, the arguments of a kernel stay within 4 KB.
		Buffers: 128,
		Work:    1 << 38, Unrolled: 6000, ScratchBytes: 1 << 30, WideFrom: 1 << 31,
		BLAS: func() bool { return d.blas() != nil },
	}, c.Bytes, err
}

// Enter keeps to one thread, since a context is current for a thread.
func (d *device) Enter(f func()) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := d.makeCurrent()
	if err == nil {
		f()
	}
	return err
}

func (d *device) Allocate(bytes int) (engine.Memory, error) {
	address, err := d.allocate(bytes)
	return engine.Memory(address), err
}

// Free fails only in a context that is broken, which the next call reports.
func (d *device) Free(m engine.Memory) { _ = d.free(uint64(m)) }

func (d *device) Write(to engine.Memory, data []byte) error { return d.write(uint64(to), data) }

func (d *device) Read(from engine.Memory, data []byte) error { return d.read(uint64(from), data) }

func (d *device) Wait() error { return d.synchronize() }

func (d *device) Compile(source string, _ []bool) (engine.Kernel, error) {
	image, name, err := d.compiler.Compile(source)
	if err != nil {
		return nil, err
	}
	return d.load(image, name)
}

func (f function) Launch(buffers []engine.Memory, words []uint64, groups int) error {
	var pins runtime.Pinner
	defer pins.Unpin()
	values, arguments := make([]uint64, 0, len(buffers)+len(words)), make([]unsafe.Pointer, len(buffers)+len(words))
	for _, b := range buffers {
		values = append(values, uint64(b))
	}
	values = append(values, words...)
	pins.Pin(&values[0])
	for i := range values {
		arguments[i] = unsafe.Pointer(&values[i])
	}
	return f.launch(groups, shader.GroupSize, arguments)
}

func (f function) Release() { _ = f.unload() }
