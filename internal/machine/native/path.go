// Package native chooses the instructions that numerical code is made of, and
// runs machine code. Memory is never writable and executable at once.
package native

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/nabla-go/nabla/internal/machine/isa"
	"github.com/nabla-go/nabla/internal/machine/neon"
	"github.com/nabla-go/nabla/internal/machine/x86"
)

// A Path is a set of instructions.
type Path uint8

// The paths.
const (
	Portable Path = iota // Go alone
	AVX2
	AVX512
	NEON
	NumPaths
)

var paths = [NumPaths]struct {
	name      string
	bytes     int // of a vector
	assembler func(isa.Format) isa.Assembler
}{
	Portable: {name: "portable"},
	AVX2:     {"avx2", 32, x86.New},
	AVX512:   {"avx512", 64, x86.New},
	NEON:     {"neon", 16, neon.New},
}

func (p Path) String() string { return paths[p].name }

// Format returns the vectors of a path that is not Portable.
func (p Path) Format(single bool) isa.Format {
	return isa.Format{Bytes: paths[p].bytes, Single: single}
}

// Assembler returns a new one, for a path that is not Portable.
func (p Path) Assembler(f isa.Format) isa.Assembler { return paths[p].assembler(f) }

// Registers returns how many vector registers a routine has, on a path that is not Portable.
func (p Path) Registers() int { return registers()[p] }

var registers = sync.OnceValue(func() (of [NumPaths]int) {
	for p := Portable + 1; p < NumPaths; p++ {
		of[p] = p.Assembler(p.Format(false)).Traits().Registers
	}
	return of
})

// Setting is the environment variable that names a path.
const Setting = "NABLA_CPU"

// Supported returns the paths that this machine can run, the fastest last.
var Supported = sync.OnceValue(func() []Path {
	supported := []Path{Portable}
	if _, forbidden := Load(make([]byte, 4)); forbidden != nil {
		return supported
	}
	if runtime.GOARCH == "arm64" {
		return append(supported, NEON)
	}
	has := &cpu.X86
	if runtime.GOARCH != "amd64" || !has.HasAVX2 || !has.HasFMA || !has.HasBMI2 {
		return supported
	}
	if has.HasAVX512F && has.HasAVX512DQ {
		return append(supported, AVX2, AVX512)
	}
	return append(supported, AVX2)
})

var current = sync.OnceValue(func() *atomic.Uint32 {
	path, err := choose(os.Getenv(Setting), Supported())
	if err != nil {
		fmt.Fprintln(os.Stderr, "nabla:", err)
	}
	var chosen atomic.Uint32
	chosen.Store(uint32(path))
	return &chosen
})

// choose returns the fastest path, with an error, if name is not that of a supported one.
func choose(name string, supported []Path) (Path, error) {
	fastest := supported[len(supported)-1]
	if i := slices.IndexFunc(supported, func(p Path) bool { return p.String() == name }); i >= 0 {
		return supported[i], nil
	}
	if name == "" {
		return fastest, nil
	}
	return fastest, fmt.Errorf("%s=%q is not one of this machine's paths, %v; using %s", Setting, name, supported, fastest)
}

// Current returns the path in use: the one that Setting names, or else the fastest.
func Current() Path { return Path(current().Load()) }

// Use switches to a supported path, for what is computed or compiled from now on, and returns the one before.
func Use(p Path) Path { return Path(current().Swap(uint32(p))) }
