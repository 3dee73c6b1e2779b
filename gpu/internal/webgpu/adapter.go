package webgpu

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/nabla-go/nabla/gpu/internal/dynamic"
)

const (
	setting = "NABLA_WGPU_LIB"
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

// An adapter is an Adapter as the child has it.
type adapter struct {
	Adapter
	api    *api
	handle handle
	limits limits
	rank   uint32
}

// findAdapters returns them with the best first.
func findAdapters() (adapters []adapter, err error) {
	w, err := load()
	if err != nil {
		return nil, err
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
	for _, h := range handles {
		adapters = append(adapters, describe(w, h))
	}
	slices.SortStableFunc(adapters, func(a, b adapter) int { return cmp.Compare(a.rank, b.rank) })
	return adapters, nil
}

func describe(w *api, h handle) adapter {
	var info adapterInfo
	w.AdapterInfo(h, &info)
	a := adapter{api: w, handle: h, rank: info.adapterType}
	w.AdapterLimits(h, &a.limits)
	a.Adapter = Adapter{
		Model:       info.device.text(),
		Software:    info.adapterType == softwareGPU,
		Discrete:    info.adapterType == discreteGPU,
		BufferBytes: min(a.limits.maxStorageBufferBindingSize, a.limits.maxBufferSize),
		Buffers:     int(a.limits.maxStorageBuffersPerShaderStage),
		Groups:      int(a.limits.maxComputeWorkgroupsPerDimension),
	}
	if through := map[uint32]string{4: "Direct3D 12", 5: "Metal", 6: "Vulkan"}[info.backendType]; through != "" {
		a.Model += ", through " + through
	}
	if a.Software {
		a.rank = 1 << 16
	}
	return a
}

// pinned keeps in place what C reaches through another pointer.
func pinned[T any](pins *runtime.Pinner, p *T) *T {
	pins.Pin(p)
	return p
}
