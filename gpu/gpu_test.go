package gpu

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/tensor"
)

func opensWithError(t *testing.T, name string, parts ...string) {
	t.Helper()
	_, err := Open(name)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("Open(%q) gives %v, want an error with %q", name, err, part)
		}
	}
}

func TestNames(t *testing.T) {
	emulate(t)
	for _, name := range []string{"cpu", "CUDA", "cuda:", "cuda:-1", "cuda:x", "webgpu:99999999999999999999", ":0"} {
		opensWithError(t, name, name, `"cuda" or "webgpu"`)
	}
	opensWithError(t, "cuda:2", "the last is cuda:1")
	var devices []tensor.Device
	for _, name := range []string{"", "cuda", "cuda:0", "cuda:1", "webgpu"} {
		device, err := Open(name)
		if err != nil {
			t.Fatal(err)
		}
		devices = append(devices, device)
	}
	if len(slices.Compact(slices.Clone(devices))) != 3 || devices[3].String() != "cuda:1" {
		t.Errorf("the devices are %v, want cuda:0 three times, cuda:1 and webgpu:0", devices)
	}
	x := tensor.Of([]float32{1, 2})
	for _, device := range devices {
		if x = tensor.Neg(x.To(device)); x.Device() != device {
			t.Errorf("a tensor that went to %v is on %v", device, x.Device())
		}
	}
	if got := x.Float64s(); !slices.Equal(got, []float64{-1, -2}) {
		t.Errorf("a tensor came back as %v", got)
	}
	all := Devices()
	if all[1].String() != "cuda:1: Emulated card 1, 1.0 GiB" || !all[len(all)-1].Software {
		t.Errorf("the devices are %q, want two cards first and a software adapter last", all)
	}
}

const childMark = "NABLA_TEST_CHILD"

// inChild runs the calling test again in a process that has loaded no library, and reports whether this is that one.
func inChild(t *testing.T, environment ...string) bool {
	if os.Getenv(childMark) != "" {
		return true
	}
	command := exec.Command(os.Args[0], "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$", "-test.v")
	command.Env = slices.Concat(os.Environ(), []string{childMark + "=1"}, environment)
	if output, err := command.CombinedOutput(); err != nil || !bytes.Contains(output, []byte("--- PASS: "+t.Name())) {
		t.Errorf("%v\n%s", err, output)
	}
	return false
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	var driver string
	if os.Getenv(childMark) == "" {
		driver = emulate(t)
	}
	for name, c := range map[string]struct {
		device, setting string
		parts           []string
	}{
		"no driver":     {"cuda", "NABLA_CUDA_LIB=/no/such.so", []string{"NABLA_CUDA_LIB", "cannot be loaded"}},
		"an old driver": {"cuda", "FAKE_CUDA_VERSION=11080", []string{"CUDA 11.8", "525"}},
		"no NVRTC":      {"cuda", "NABLA_NVRTC_LIB=/no/such.so", []string{"cannot be loaded", "cuda-nvrtc cuda-version=12"}},
		"a bad limit":   {"cuda", "NABLA_GPU_MEMORY_LIMIT=lots", []string{"NABLA_GPU_MEMORY_LIMIT", "not a size"}},
		"no wgpu":       {"webgpu", "NABLA_WGPU_LIB=/no/such.so", []string{"cannot be loaded", "wgpu-native=27"}},
		"not wgpu":      {"webgpu", "NABLA_WGPU_LIB=" + driver, []string{"wgpuGetVersion", "wgpu-native=27"}},
		"no adapter":    {"webgpu", "VK_ICD_FILENAMES=/no/such.json", []string{"no adapter", "mesa-vulkan-drivers"}},
	} {
		t.Run(name, func(t *testing.T) {
			if inChild(t, c.setting) {
				opensWithError(t, c.device, c.parts...)
			}
		})
	}
}

func TestLibrariesAreFoundInACondaEnvironment(t *testing.T) {
	emulate(t)
	prefix := filepath.Dir(filepath.Dir(os.Getenv("NABLA_WGPU_LIB")))
	// A driver for CUDA 13 takes the code of NVRTC 12 too.
	if inChild(t, "CONDA_PREFIX="+prefix, "NABLA_WGPU_LIB=", "NABLA_NVRTC_LIB=", "FAKE_CUDA_VERSION=13000") {
		for _, device := range Devices() {
			if device.Missing != "" {
				t.Error(device)
			}
		}
	}
}

func TestTheBinaryForRealCardsIsSmallAndStandsAlone(t *testing.T) {
	emulate(t)
	binary := filepath.Join(t.TempDir(), "gpu.test")
	if output, err := exec.Command("../scripts/build-gpu-test", binary).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if info, err := os.Stat(binary); err != nil || info.Size() > 30e6 {
		t.Fatalf("the binary is %v, %v", info, err)
	}
	run := func(environment ...string) ([]byte, error) {
		command := exec.Command(binary, "-test.run=RealGPU/float32/series", "-test.v")
		command.Dir, command.Env = t.TempDir(), append(os.Environ(), environment...)
		return command.CombinedOutput()
	}
	if output, err := run(); err != nil || !bytes.Contains(output, []byte("PASS: TestCUDAOnARealGPU/float32/series")) {
		t.Errorf("%v\n%s", err, output)
	}
	if output, err := run("NABLA_CUDA_LIB=/no/such.so"); err == nil {
		t.Errorf("it passes with no GPU:\n%s", output)
	}
}
