package gpu

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/nabla-go/nabla/gpu/internal/engine"
	"github.com/nabla-go/nabla/gpu/internal/plan"
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend"
	"github.com/nabla-go/nabla/internal/backend/backendtest"
	"github.com/nabla-go/nabla/internal/oracletest"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/tensor"
)

var (
	programs = flag.Int("programs", 24, "how many random programs to try in each setting")
	// onHardware is set when the test binary for a real card is linked.
	onHardware string
)

func TestMain(m *testing.M) {
	flag.Parse()
	if onHardware != "" && flag.Lookup("test.run").Value.String() == "" {
		_ = flag.Set("test.run", "TestCUDAOnARealGPU")
	}
	os.Exit(withEmptyCache(m))
}

// withEmptyCache makes sure that NVRTC sees every kernel.
func withEmptyCache(m *testing.M) int {
	if os.Getenv("NABLA_CUDA_CACHE") == "" {
		cache, err := os.MkdirTemp("", "nabla-kernels")
		if err == nil {
			err = os.Setenv("NABLA_CUDA_CACHE", cache)
		}
		if err != nil {
			fmt.Println(err)
			return 1
		}
		defer os.RemoveAll(cache)
	}
	return m.Run()
}

func TestWebGPU(t *testing.T) { suite(t, "webgpu") }

func TestCUDAOnARealGPU(t *testing.T) {
	if _, err := choose("cuda"); err != nil && onHardware == "" {
		t.Skip(err)
	}
	suite(t, "cuda")
}

func TestEmulatedCUDA(t *testing.T) {
	emulate(t)
	suite(t, "cuda")
}

// The kernels are in the cache by now, so this takes little more than its build.
func TestEmulatedCUDAThroughGorgonia(t *testing.T) {
	command := exec.Command("go", "test", "-tags=cu", "-count=1", "-run=^TestEmulatedCUDA$", ".")
	command.Env = append(os.Environ(), "CGO_ENABLED=1", "LD_LIBRARY_PATH="+filepath.Dir(emulate(t)),
		"CGO_CFLAGS=-I"+toolkit(t, "include"), "CGO_LDFLAGS=-Wl,-z,lazy -L"+toolkit(t, "lib", "stubs"))
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// toolkit returns a path in the CUDA toolkit that scripts/test installs.
func toolkit(t *testing.T, path ...string) string {
	root := os.Getenv("NABLA_TEST_CUDA")
	if root == "" {
		t.Fatal("NABLA_TEST_CUDA does not name a CUDA 12 toolkit; run the tests with scripts/test")
	}
	return filepath.Join(append([]string{root}, path...)...)
}

// emulate puts the driver and cuBLAS of testdata in place of the real ones, and returns their path.
func emulate(t *testing.T) string {
	library := filepath.Join(os.Getenv("NABLA_CUDA_CACHE"), "libcuda.so.1")
	if _, err := os.Stat(library); err != nil {
		emulation, _ := filepath.Abs("testdata/emulation.cpp")
		build(t, "testdata/libcuda.cpp", library, "-I"+toolkit(t, "include"), fmt.Sprintf("-DEMULATION=%q", emulation))
	}
	t.Setenv("NABLA_CUDA_LIB", library)
	t.Setenv("NABLA_CUBLAS_LIB", library)
	t.Setenv("NABLA_CUSOLVER_LIB", library)
	return library
}

// build makes a library of a file of C++.
func build(t *testing.T, source, library string, flags ...string) {
	flags = append(flags, "-std=c++17", "-O1", "-Wall", "-Werror", "-shared", "-fPIC", "-pthread", source, "-o", library, "-ldl")
	if output, err := exec.Command("g++", flags...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// A bench is a device, and one of its real dtypes.
type bench struct {
	*engine.Engine
	kind   string
	device tensor.Device
	dtype  array.DType
}

// newBench opens a device of its own, whose limits may be changed first.
func newBench(t *testing.T, kind string, change func(target *plan.Target, bytes *int)) bench {
	t.Helper()
	c, err := choose(kind)
	if err != nil {
		t.Fatal(err)
	}
	driver, target, bytes, err := c.open(c.Name)
	if err != nil {
		t.Fatal(err)
	}
	if change != nil {
		change(&target, &bytes)
	}
	e, err := engine.New(driver, target, bytes)
	if err != nil {
		t.Fatal(err)
	}
	return bench{e, kind, tensor.Device(backend.HandleOf(&backend.Accelerator{Backend: e})), array.Float32}
}

func suite(t *testing.T, kind string) {
	b := newBench(t, kind, nil)
	t.Run("conformance", func(t *testing.T) { backendtest.Run(t, b.Engine) })
	for _, b.dtype = range []array.DType{array.Float32, array.Float64} {
		if !b.Supports(b.dtype) {
			continue
		}
		t.Run(b.dtype.String(), func(t *testing.T) {
			t.Run("oracles", oracletest.Setting{Device: b.device, Float32: b.dtype == array.Float32}.Operations)
			t.Run("series", b.series)
			t.Run("functions", b.functions)
			t.Run("conventions", b.conventions)
			t.Run("sizes", b.sizes)
			t.Run("products", b.products)
			t.Run("factorisations", b.factorisations)
			t.Run("large factorisations", b.largeFactorisations)
		})
	}
	b.dtype = array.Float32
	t.Run("integers", b.integers)
	t.Run("casts", b.casts)
	t.Run("random programs", b.randomPrograms)
	t.Run("fusion", b.fusion)
	t.Run("rows", b.rows)
	t.Run("loops", b.loops)
	t.Run("iterations", b.iterations)
	t.Run("finished loops", b.finishedLoops)
	t.Run("scatters", b.scatters)
	t.Run("aliases", b.aliases)
	t.Run("long programs", b.longPrograms)
	t.Run("transformations", b.transformations)
	t.Run("refusals", b.refusals)
	t.Run("memory", b.memory)
	t.Run("interrupt", b.interrupt)
}

func (b bench) tolerance() float64 {
	if b.dtype == array.Float32 {
		return 2e-5
	}
	return 1e-12
}

func (b bench) where() ir.Device { return backend.Handle(b.device).Device() }

// of returns numbers in the bench's dtype, on the CPU.
func (b bench) of(v any) tensor.Tensor { return tensor.Of(v).As(tensor.DType(b.dtype)) }

func (b bench) normal(seed uint64, shape ...int) tensor.Tensor {
	return b.of(tensor.Rand(seed).Normal(shape...))
}

func valueOf(t tensor.Tensor) ir.Value { return ir.Handle(t).Value() }
