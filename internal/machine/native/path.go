// Package native chooses the instructions that numerical code is made of, and
// runs machine code. Memory is never writable and executable at once.
package native

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/nabla-go/nabla/internal/machine/x86"
)

// A Path is a set of instructions. Each includes those before it.
type Path uint8

// The paths.
const (
	Portable Path = iota // Go alone
	AVX2
	AVX512
	NumPaths
)

var names = [NumPaths]string{"portable", "avx2", "avx512"}

func (p Path) String() string { return names[p] }

// Format returns the registers of a path that is not Portable.
func (p Path) Format(single bool) x86.Format { return x86.Format{Bytes: 16 << p, Single: single} }

// Setting is the environment variable that names a path.
const Setting = "NABLA_CPU"

// Supported returns the paths that this machine can run, the fastest last.
var Supported = sync.OnceValue(func() []Path {
	has := &cpu.X86
	if !canCall || !has.HasAVX2 || !has.HasFMA || !has.HasBMI2 {
		return []Path{Portable}
	}
	var probe x86.Assembler
	probe.Return()
	if _, forbidden := Load(probe.Finish()); forbidden != nil {
		return []Path{Portable}
	}
	if has.HasAVX512F && has.HasAVX512DQ {
		return []Path{Portable, AVX2, AVX512}
	}
	return []Path{Portable, AVX2}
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
