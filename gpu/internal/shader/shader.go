// Package shader turns a kernel into source text for CUDA or WebGPU.
//
// Kernels and their library are written once, in the part of WGSL that a few
// macros make valid C++: let, var, if, for, switch, select and casts such as
// f32(x). A kernel's body has these beside the library's functions:
//
//	group, lane, id     its workgroup, its place there, and group*GroupSize + lane
//	idx                 the unsigned type of those and of all indices
//	load3(i), store3(i, v)  the elements of operand 3
//	#5, $5              word 5 of the launch, as it is and as an idx
//	barrier()           waits for the whole workgroup
//
// Shapes and constants are words and not text, so one compiled kernel serves many programs.
package shader

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/nabla-go/nabla/internal/array"
)

const (
	// GroupSize is the number of threads in a workgroup.
	GroupSize = 256
	// MaxWords is how many 64-bit words a launch has at most. Word 0 is its first workgroup.
	MaxWords = 256
	// Entry is the name of the kernel's function.
	Entry = "nabla_kernel"
)

// A Dialect is a language of kernels.
type Dialect uint8

// The dialects.
const (
	CUDA Dialect = iota
	WGSL
)

// An Operand is an array that a kernel reads or writes.
type Operand struct {
	DType   array.DType
	Written bool
	// Pages is how many buffers hold it, of PageBytes each. On CUDA it is 1.
	Pages int
}

// A Kernel is what every thread of a launch does.
type Kernel struct {
	Operands  []Operand
	PageBytes int
	Words     int
	// Wide gives idx 64 bits, on CUDA.
	Wide   bool
	Arrays []Array
	Body   string
}

// An Array is one that the threads of a workgroup share.
type Array struct {
	Name  string
	DType array.DType
	Size  int
}

// TypeName returns the type that holds a dtype. A Bool is a u32 that is 0 or 1.
func TypeName(d array.DType) string {
	return [array.NumDTypes]string{
		array.Float64: "f64", array.Float32: "f32", array.Int64: "i64", array.Int32: "i32", array.Uint32: "u32", array.Bool: "u32",
	}[d]
}

// Bytes returns the size of an element in device memory.
func Bytes(d array.DType) int { return max(d.Bytes(), 4) }

// For puts the type of a dtype in place of T, alone or as part of a name.
func For(d array.DType, text string) string { return instantiate(text, TypeName(d)) }

var (
	wordMark = regexp.MustCompile(`[$#]\d+`)
	// WGSL keeps this name for a type that it does not have.
	reserved = regexp.MustCompile(`\bi64\b`)
)

// Source returns the whole text of a kernel.
func (d Dialect) Source(k *Kernel) string {
	body := wordMark.ReplaceAllStringFunc(k.Body, func(mark string) string {
		word := "w" + mark[1:]
		if n, _ := strconv.Atoi(mark[1:]); d == WGSL {
			word = fmt.Sprintf("words[%d].%s", n/2, [2]string{"xy", "zw"}[n%2])
		}
		if mark[0] == '$' {
			return "word_idx(" + word + ")"
		}
		return word
	})
	var text strings.Builder
	if d == WGSL {
		writeWGSL(&text, k, body)
		return reserved.ReplaceAllString(text.String(), "halves")
	}
	writeCUDA(&text, k, body)
	return text.String()
}
