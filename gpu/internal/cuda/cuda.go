// Package cuda drives an NVIDIA GPU through its driver's API, for CUDA 12 and later.
package cuda

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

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

func requireVersion(v int) error {
	if v >= 12000 {
		return nil
	}
	return fmt.Errorf("the NVIDIA driver has CUDA %d.%d; update it to 525 or later, which has CUDA 12", v/1000, v%1000/10)
}

// toolkits returns where NVRTC and cuBLAS may be, beside the loader's path.
func toolkits() []string {
	return slices.Concat(
		dynamic.Under("CONDA_PREFIX"), dynamic.Under("CUDA_HOME"), dynamic.Under("CUDA_PATH"),
		fromPip(os.Getenv("CONDA_PREFIX"), runtime.GOOS), fromPip(os.Getenv("VIRTUAL_ENV"), runtime.GOOS),
		[]string{"/usr/local/cuda/lib64", "/opt/cuda/lib64"})
}

// fromPip returns the folders of NVIDIA's packages in a Python environment, if there is one.
func fromPip(root, system string) (folders []string) {
	patterns := []string{"lib/python*/site-packages/nvidia/*/lib"}
	if system == "windows" {
		// The packages of CUDA 13 share one folder, with a further one for the processor.
		patterns = []string{"Lib/site-packages/nvidia/*/bin", "Lib/site-packages/nvidia/*/bin/x86_64"}
	}
	for _, pattern := range patterns {
		// The root's own name is no pattern, whatever is in it.
		found, _ := fs.Glob(os.DirFS(root), pattern)
		for _, folder := range found {
			folders = append(folders, filepath.Join(root, folder))
		}
	}
	return folders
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
	solver      func() *cusolver
	sequences   map[string]*sequence // by their kernels
}

// Open returns the driver and target of the card, and how much memory it has.
func (c Card) Open(name string) (_ engine.Driver, target plan.Target, bytes int, err error) {
	d := &device{binding: c.binding, sequences: map[string]*sequence{}}
	if d.compiler, err = c.Compiler(); err == nil {
		d.makeCurrent, err = c.binding.retain(c.ordinal)
	}
	if loss, is := errors.AsType[*engine.Loss](err); is {
		err = fmt.Errorf("%w. %s", loss, loss.Advice)
	}
	d.blas = sync.OnceValue(func() *cublas { return loadBLAS(c.major()) })
	d.solver = sync.OnceValue(func() *cusolver { return loadSolver(c.major()) })
	target = Target(name, func() bool { return d.blas() != nil })
	target.Solver = func() bool { return d.solver() != nil }
	return d, target, c.Bytes, err
}

// Target returns that of any card, given what tells whether there is a cuBLAS.
func Target(name string, hasBLAS func() bool) plan.Target {
	return plan.Target{
		Name: name, Dialect: shader.CUDA, PageBytes: 1 << 62, Groups: math.MaxInt32,
		// With the words, the arguments of a kernel stay within 4 KB.
		Buffers: 128,
		Work:    1 << 38, Unrolled: 6000, ScratchBytes: 1 << 30, WideFrom: 1 << 31,
		BLAS: hasBLAS,
	}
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

func (d *device) Release(k engine.Kernel) {
	d.forgetSequences()
	_ = k.(*function).unload()
}
