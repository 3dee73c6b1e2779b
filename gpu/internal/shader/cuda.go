package shader

import (
	"fmt"
	"regexp"
	"strings"
)

const cudaPrelude = `typedef float f32;
typedef double f64;
typedef int i32;
typedef unsigned int u32;
typedef long long i64;
typedef unsigned long long u64;
typedef u64 word;
typedef %s idx;
#define let const auto
#define var auto
#define barrier() __syncthreads()
template <class T> __device__ inline T select(T no, T yes, bool c) { return c ? yes : no; }
`

func writeCUDA(text *strings.Builder, k *Kernel, body string) {
	index := "u32"
	if k.Wide {
		index = "u64"
	}
	fmt.Fprintf(text, cudaPrelude, index)
	for _, f := range CUDA.needed(body + "word_idx(") {
		text.WriteString(cppHeader(f.text))
	}
	var parameters []string
	for i, o := range k.Operands {
		qualifier := "const "
		if o.Written {
			qualifier = ""
			fmt.Fprintf(text, "#define store%d(i, v) b%[1]d[i] = (v)\n", i)
		}
		fmt.Fprintf(text, "#define load%d(i) b%[1]d[i]\n", i)
		parameters = append(parameters, fmt.Sprintf("%s%s *__restrict__ b%d", qualifier, TypeName(o.DType), i))
	}
	for i := range k.Words {
		parameters = append(parameters, fmt.Sprint("word w", i))
	}
	fmt.Fprintf(text, "extern \"C\" __global__ void __launch_bounds__(%d) %s(%s) {\n", GroupSize, Entry, strings.Join(parameters, ", "))
	for _, a := range k.Arrays {
		fmt.Fprintf(text, "__shared__ %s %s[%d];\n", TypeName(a.DType), a.Name, a.Size)
	}
	fmt.Fprintf(text, "let group = word_idx(w0) + blockIdx.x;\nlet lane = idx(threadIdx.x);\nlet id = group * %du + lane;\n%s}\n", GroupSize, body)
}

var (
	header    = regexp.MustCompile(`^fn (\w+)\((.*?)\) -> (\w+) \{`)
	parameter = regexp.MustCompile(`(\w+): (\w+)`)
)

// cppHeader rewrites the one part of a library function that no macro can.
func cppHeader(function string) string {
	m := header.FindStringSubmatch(function)
	return fmt.Sprintf("__device__ inline %s %s(%s) {%s", m[3], m[1], parameter.ReplaceAllString(m[2], "$2 $1"), function[len(m[0]):])
}
