package nvrtc

import (
	"encoding/gob"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/nabla-go/nabla/gpu/internal/child"
	"github.com/nabla-go/nabla/gpu/internal/dynamic"
)

const role = "NVRTC"

func init() { child.Serve(role, serve) }

// A search is the first request. It says where to look for the library.
type search struct{ Folders, Names []string }

// An about answers a search.
type about struct {
	Major, Minor  int32
	Architectures []int32
	Missing       bool
	Error         string
}

type request struct {
	Source, Architecture string
	// Report asks for the assembler's report on registers.
	Report bool
}

type reply struct {
	Image      []byte
	Log, Error string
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

func serve(in *gob.Decoder, out *gob.Encoder) {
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
	preloadBuiltins(filepath.Dir(library.Path), a.Major, a.Minor)
	if n.ArchitectureCount(&count); count > 0 {
		a.Architectures = make([]int32, count)
		n.Architectures(&a.Architectures[0])
	}
	return a
}

// preloadBuiltins loads NVRTC's other half from beside it. NVRTC asks for that
// by its bare name, which is found only on the loader's path or among what is loaded.
func preloadBuiltins(folder string, major, minor int32) {
	name := fmt.Sprintf("libnvrtc-builtins.so.%d.%d", major, minor)
	if runtime.GOOS == "windows" {
		name = fmt.Sprintf("nvrtc-builtins64_%d%d.dll", major, minor)
	}
	_, _ = dynamic.Open(filepath.Join(folder, name)) // if it is nowhere, NVRTC says so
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
	if r.Report {
		names = append(names, "--ptxas-options=-v")
	}
	var options []*byte
	for _, option := range names {
		options = append(options, &[]byte(option + "\x00")[0])
	}
	if status := n.Compile(program, int32(len(options)), &options[0]); status != 0 {
		return reply{Error: fmt.Sprintf("%s: %s", n.ErrorString(status), strings.Trim(string(fetch(n.LogSize, n.Log)), "\x00\n"))}
	}
	if strings.HasPrefix(r.Architecture, "sm_") {
		return reply{Image: fetch(n.CubinSize, n.Cubin), Log: string(fetch(n.LogSize, n.Log))}
	}
	return reply{Image: fetch(n.PTXSize, n.PTX)}
}
