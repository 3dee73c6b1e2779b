package gpu

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/autodiff"
	"github.com/nabla-go/nabla/gpu/internal/dynamic"
	"github.com/nabla-go/nabla/gpu/internal/engine"
	"github.com/nabla-go/nabla/gpu/internal/plan"
	"github.com/nabla-go/nabla/internal/program/irtest"
	"github.com/nabla-go/nabla/tensor"
)

// wrapVulkan has the devices that are opened from now on go through the loader of testdata, with one of its settings.
func wrapVulkan(t *testing.T, setting, value string) {
	folder := filepath.Join(os.Getenv("NABLA_CUDA_CACHE"), "vulkan")
	if os.Mkdir(folder, 0o700) == nil {
		loader, err := exec.Command("g++", "-print-file-name=libvulkan.so.1").Output()
		if err != nil {
			t.Fatal(err)
		}
		build(t, "testdata/libvulkan.cpp", filepath.Join(folder, "libvulkan.so.1"), fmt.Sprintf("-DREAL=%q", strings.TrimSpace(string(loader))))
	}
	t.Setenv("LD_LIBRARY_PATH", folder)
	t.Setenv(setting, value)
}

func TestWebGPUThatFlushesSubnormals(t *testing.T) {
	wrapVulkan(t, "FAKE_VULKAN_FLUSH", "yes")
	b := newBench(t, "webgpu", nil)
	if got := tensor.Mul(b.of(1e-30).To(b.device), 1e-10).Float64(); got != 0 {
		t.Fatalf("the card that is to flush gives %v", got)
	}
	t.Run("functions", b.functions)
	t.Run("conventions", b.conventions)
}

func TestALostWebGPUDevice(t *testing.T) {
	switchFile := filepath.Join(t.TempDir(), "loss")
	wrapVulkan(t, "FAKE_VULKAN_LOSS", switchFile)
	clear(opened.byName)
	defer clear(opened.byName)
	host := tensor.Of([]float32{1, 2})
	for _, c := range []struct {
		function string
		// noticed says that a use of the device finds the loss, and not Open.
		noticed bool
	}{{"vkQueueSubmit", true}, {"vkGetSemaphoreCounterValue", true}, {"vkGetSemaphoreCounterValue", false}} {
		device, err := Open("webgpu")
		if err != nil {
			t.Fatal(err)
		}
		x := tensor.Neg(host.To(device))
		if err := os.WriteFile(switchFile, []byte(c.function), 0o600); err != nil {
			t.Fatal(err)
		}
		if c.noticed {
			irtest.Refused(t, func() { tensor.Neg(x).Float64s() }, "webgpu:0 is lost", "gpu.Open")
		} else if again, err := Open("webgpu"); err == nil && again == device {
			t.Error("Open gives the device that is lost")
		}
		if err := os.Remove(switchFile); err != nil {
			t.Fatal(err)
		}
		irtest.Refused(t, func() { x.Float64s() }, "is lost")
		fresh, err := Open("webgpu")
		if err != nil || fresh == device {
			t.Fatalf("after a loss, Open gives %v and %v", fresh, err)
		}
		irtest.Refused(t, func() { tensor.Add(x, host.To(fresh)) }, "webgpu:0 (lost) and webgpu:0")
		if got := tensor.Neg(host.To(fresh)).At(1); got != -2 {
			t.Errorf("the new device gives %v", got)
		}
	}
}

func TestAFullWebGPUCard(t *testing.T) {
	const cardBytes, elements, steps = 256 << 20, 10 << 20, 12
	wrapVulkan(t, "FAKE_VULKAN_BYTES", fmt.Sprint(cardBytes))
	b := newBench(t, "webgpu", func(_ *plan.Target, bytes *int) { *bytes = engine.UnknownBytes })
	x := b.of(0).To(b.device).Broadcast(elements)
	for range steps {
		x = tensor.Add(x, 1)
	}
	var held []T
	irtest.Refused(t, func() {
		for range 100 {
			held = append(held, tensor.Neg(x))
		}
	}, "out of memory", "let go of tensors")
	// A full card still takes and gives numbers, and has room again once tensors go.
	b.agree(t, "a new tensor", b.normal(1, 1000).To(b.device), b.normal(1, 1000))
	clear(held)
	if got := tensor.Add(x, 1).At(elements - 1); got != steps+1 {
		t.Errorf("the sum is %v", got)
	}
}

// A fakeCUDA steers the driver of testdata.
type fakeCUDA struct {
	Fail  func(function string, status, times int32) `c:"fake_failure"`
	Calls func(function string) int32                `c:"fake_calls"`
}

func steer(t *testing.T) (fake fakeCUDA) {
	library, err := dynamic.Open(emulate(t))
	if err == nil {
		err = library.Bind(&fake)
	}
	if err != nil {
		t.Fatal(err)
	}
	return fake
}

func TestCUDAThatIsOutOfMemory(t *testing.T) {
	fake := steer(t)
	const outOfMemory, blasCannotStart, blasCannotAllocate = 2, 1, 3
	for function, status := range map[string]int32{
		"cuModuleLoadData": outOfMemory, "cuLaunchKernel": outOfMemory, "cuMemcpyHtoD_v2": outOfMemory,
		"cublasCreate_v2": blasCannotStart, "cublasSgemmStridedBatched": blasCannotAllocate,
	} {
		f := autodiff.Compile(func(x T) T { return tensor.Neg(x.MatMul(tensor.Sin(x))).Sum(0) })
		b := newBench(t, "cuda", nil)
		x := b.normal(1, 170, 170)
		fake.Fail(function, status, 2)
		irtest.Refused(t, func() { f(x.To(b.device)) }, "cuda:0 is out of memory", "let go of tensors")
		fake.Fail(function, status, 1)
		b.agree(t, "a second try of "+function, f(x.To(b.device)), f(x))
	}
}

func TestCUDAThatIsBroken(t *testing.T) {
	emulate(t)
	for _, status := range []int32{700, 702} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			if !inChild(t) {
				return
			}
			device, err := Open("cuda")
			if err != nil {
				t.Fatal(err)
			}
			x := tensor.Ones(3).To(device)
			steer(t).Fail("cuLaunchKernel", status, 1)
			irtest.Refused(t, func() { tensor.Neg(x) }, "cuda:0 is lost", fmt.Sprint(status), "restart the kernel")
			irtest.Refused(t, func() { x.Float64s() }, "is lost", "restart the kernel")
			opensWithError(t, "cuda", "is lost", "restart the kernel")
		})
	}
}

func TestACompiledStepIsOneGraph(t *testing.T) {
	fake, b := steer(t), newBench(t, "cuda", nil)
	loss := func(x T) func(w []T) T {
		return func(w []T) T { return tensor.Tanh(tensor.Tanh(x.MatMul(w[0])).MatMul(w[1])).SumSquares() }
	}
	x, host := b.normal(1, 64, 8), []T{b.normal(2, 8, 8), b.normal(3, 8, 8)}
	gradient := autodiff.Compile(autodiff.Grad(loss(x.To(b.device))))
	for turn := range 5 {
		host[0] = tensor.Mul(host[0], 0.9)
		w := []T{host[0].To(b.device), host[1].To(b.device)}
		launches, graphs, updates := fake.Calls("cuLaunchKernel"), fake.Calls("cuGraphLaunch"), fake.Calls("cuGraphExecKernelNodeSetParams_v2")
		var got []T
		did := b.during(func() { got = gradient(w) })
		launches = fake.Calls("cuLaunchKernel") - launches
		graphs = fake.Calls("cuGraphLaunch") - graphs
		updates = fake.Calls("cuGraphExecKernelNodeSetParams_v2") - updates
		if turn >= 3 && (launches != 0 || graphs != 1 || int(updates) >= did.Launched) {
			t.Errorf("turn %d has %d launches, %d graphs and %d updates, for %d kernels", turn, launches, graphs, updates, did.Launched)
		}
		b.agree(t, "the gradient", got[0], autodiff.Grad(loss(x))(host)[0])
	}
}
