package nvrtc

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/nabla-go/nabla/gpu/internal/dynamic"
)

// childMark is set for the copy of the program that compiles.
const childMark = "NABLA_NVRTC_CHILD"

func init() {
	if os.Getenv(childMark) != "" {
		serve()
		os.Exit(0)
	}
}

// A search is the first request. It says where to look for the library.
type search struct{ Folders, Names []string }

// An about answers a search.
type about struct {
	Major, Minor  int32
	Architectures []int32
	Missing       bool
	Error         string
}

type request struct{ Source, Architecture string }

type reply struct {
	Image []byte
	Error string
}

type api struct {
	Version           func(major, minor *int32) int32                                                  `c:"nvrtcVersion"`
	ArchitectureCount func(*int32) int32                                                               `c:"nvrtcGetNumSupportedArchs"`
	Architectures     func(*int32) int32                                                               `c:"nvrtcGetSupportedArchs"`
	Create            func(_ *uintptr, source, name string, count int32, headers, names uintptr) int32 `c:"nvrtcCreateProgram"`
	Compile           func(_ uintptr, count int32, options **byte) int32                               `c:"nvrtcCompileProgram"`
	Destroy           func(*uintptr) int32                                                             `c:"nvrtcDestroyProgram"`
	ErrorString       func(int32) string                                                               `c:"nvrtcGetErrorString"`
	LogSize           func(uintptr, *uintptr) int32                                                    `c:"nvrtcGetProgramLogSize"`
	Log               func(uintptr, *byte) int32                                                       `c:"nvrtcGetProgramLog"`
	CubinSize         func(uintptr, *uintptr) int32                                                    `c:"nvrtcGetCUBINSize"`
	Cubin             func(uintptr, *byte) int32                                                       `c:"nvrtcGetCUBIN"`
	PTXSize           func(uintptr, *uintptr) int32                                                    `c:"nvrtcGetPTXSize"`
	PTX               func(uintptr, *byte) int32                                                       `c:"nvrtcGetPTX"`
}

// serve answers on standard output until standard input ends.
func serve() {
	in, out := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	var where search
	if in.Decode(&where) != nil {
		return
	}
	var n api
	if found := n.load(where); out.Encode(found) != nil || found.Error != "" {
		return
	}
	for {
		var r request
		if in.Decode(&r) != nil || out.Encode(n.compile(r)) != nil {
			return
		}
	}
}

func (n *api) load(where search) (a about) {
	library, err := dynamic.Find(Setting, where.Folders, where.Names)
	if err == nil {
		err = library.Bind(n)
	}
	if err != nil {
		return about{Missing: errors.Is(err, dynamic.ErrNotFound), Error: err.Error()}
	}
	var count int32
	n.Version(&a.Major, &a.Minor)
	if n.ArchitectureCount(&count); count > 0 {
		a.Architectures = make([]int32, count)
		n.Architectures(&a.Architectures[0])
	}
	return a
}

func (n *api) compile(r request) reply {
	var program uintptr
	if status := n.Create(&program, r.Source, "kernel.cu", 0, 0, 0); status != 0 {
		return reply{Error: n.ErrorString(status)}
	}
	defer n.Destroy(&program)
	fetch := func(size func(uintptr, *uintptr) int32, get func(uintptr, *byte) int32) []byte {
		var length uintptr
		size(program, &length)
		data := make([]byte, length+1) // text ends in a zero
		get(program, &data[0])
		return data
	}
	// The defaults keep subnormal numbers, and divide and take roots exactly.
	names := []string{"--gpu-architecture=" + r.Architecture, "--std=c++17"}
	var major, minor int32
	if n.Version(&major, &minor); major > 12 || minor >= 4 {
		names = append(names, "--minimal") // leaves out textures and the like, and a quarter of the time
	}
	var options []*byte
	for _, option := range names {
		options = append(options, &[]byte(option + "\x00")[0])
	}
	if status := n.Compile(program, int32(len(options)), &options[0]); status != 0 {
		return reply{Error: fmt.Sprintf("%s: %s", n.ErrorString(status), strings.Trim(string(fetch(n.LogSize, n.Log)), "\x00\n"))}
	}
	if strings.HasPrefix(r.Architecture, "sm_") {
		return reply{Image: fetch(n.CubinSize, n.Cubin)}
	}
	return reply{Image: fetch(n.PTXSize, n.PTX)}
}
