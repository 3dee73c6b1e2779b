// Package webgpu drives a GPU through wgpu-native, which it loads at run time.
package webgpu

import (
	"errors"
	"fmt"
	"math/bits"
	"os"
	"runtime"
	"slices"
	"sync"

	"github.com/nabla-go/nabla/gpu/internal/dynamic"
	"github.com/nabla-go/nabla/gpu/internal/engine"
	"github.com/nabla-go/nabla/gpu/internal/plan"
	"github.com/nabla-go/nabla/gpu/internal/shader"
	"github.com/nabla-go/nabla/internal/base/memory"
)

const (
	setting      = "NABLA_WGPU_LIB"
	noReordering = "NODEVICE_SELECT"
	// version is the one release series whose structs api.go mirrors.
	version = 27
)

var howToGet = fmt.Sprintf("get it with \"conda install -c conda-forge wgpu-native=%d\", or set %s to that library", version, setting)

func load() (*api, error) {
	name := map[string]string{"darwin": "libwgpu_native.dylib", "windows": "wgpu_native.dll"}[runtime.GOOS]
	if name == "" {
		name = "libwgpu_native.so"
	}
	library, err := dynamic.Find(setting, dynamic.Under("CONDA_PREFIX"), []string{name})
	if errors.Is(err, dynamic.ErrNotFound) {
		err = errors.New("wgpu-native is not installed")
	}
	var about struct {
		Version func() uint32 `c:"wgpuGetVersion"`
	}
	if err == nil {
		err = library.Bind(&about)
	}
	if err == nil && about.Version()>>24 != version {
		err = fmt.Errorf("%s is wgpu-native %d, and nabla needs %d", library.Path, about.Version()>>24, version)
	}
	var functions api
	if err == nil {
		err = library.Bind(&functions)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, howToGet)
	}
	return &functions, nil
}

// An Adapter is a device that has not been opened.
type Adapter struct {
	Model    string
	Software bool

	api      *api
	handle   handle
	discrete bool
}

var found struct {
	sync.Mutex
	adapters []*Adapter
}

// Adapters returns them with the best first. Until it has found some, it looks again at each call.
func Adapters() ([]*Adapter, error) {
	found.Lock()
	defer found.Unlock()
	if found.adapters != nil {
		return found.adapters, nil
	}
	w, err := load()
	if err != nil {
		return nil, err
	}
	// Mesa's layer that reorders adapters complains on standard error where there is no desktop.
	if _, set := os.LookupEnv(noReordering); !set && runtime.GOOS == "linux" && os.Setenv(noReordering, "1") == nil {
		defer os.Unsetenv(noReordering)
	}
	var pins runtime.Pinner
	defer pins.Unpin()
	instance := w.CreateInstance(&instanceDescriptor{
		extras: pinned(&pins, &extras{chain: chain{sType: instanceExtras}, backends: backendsPrimary, flags: discardLabels}),
	})
	handles := make([]handle, w.EnumerateAdapters(instance, 0, nil))
	if len(handles) == 0 {
		return nil, errors.New("wgpu-native finds no adapter; install the GPU's Vulkan driver, as with \"apt install mesa-vulkan-drivers libvulkan1\"")
	}
	w.EnumerateAdapters(instance, 0, &handles[0])
	kinds := map[*Adapter]uint32{}
	for _, h := range handles {
		var info adapterInfo
		w.AdapterInfo(h, &info)
		a := &Adapter{info.device.text(), info.adapterType == softwareGPU, w, h, info.adapterType == discreteGPU}
		if through := map[uint32]string{4: "Direct3D 12", 5: "Metal", 6: "Vulkan"}[info.backendType]; through != "" {
			a.Model += ", through " + through
		}
		if kinds[a] = info.adapterType; a.Software {
			kinds[a] = 1 << 16
		}
		found.adapters = append(found.adapters, a)
	}
	slices.SortStableFunc(found.adapters, func(a, b *Adapter) int { return int(kinds[a]) - int(kinds[b]) })
	return found.adapters, nil
}

// pinned keeps in place what C reaches through another pointer.
func pinned[T any](pins *runtime.Pinner, p *T) *T {
	pins.Pin(p)
	return p
}

// Open returns the driver and target of a new device, and how much memory it may use.
func (a *Adapter) Open(name string) (engine.Driver, plan.Target, int, error) {
	var most limits
	a.api.AdapterLimits(a.handle, &most)
	d, err := openDevice(a, &most)
	target := plan.Target{
		Name: name, Dialect: shader.WGSL,
		PageBytes: 1 << (bits.Len64(min(most.maxStorageBufferBindingSize, most.maxBufferSize, 1<<30)) - 1),
		// Metal counts the words, and a table of sizes that wgpu adds, among a kernel's buffers.
		Buffers: int(min(max(most.maxStorageBuffersPerShaderStage-2, 8), 64)),
		Groups:  int(most.maxComputeWorkgroupsPerDimension),
		Work:    1 << 33, Unrolled: 2500, ScratchBytes: 256 << 20, WideFrom: 1 << 62,
	}
	if a.Software {
		target.Work = 1 << 27
	}
	// WebGPU does not tell a device's memory. A card of its own refuses a buffer
	// when it is full, but any other would take the memory of the whole machine.
	bytes := int(memory.Limit() / 2)
	if a.discrete {
		bytes = 32 << 30
	}
	return d, target, bytes, err
}
