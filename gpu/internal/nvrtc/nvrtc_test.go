package nvrtc

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/gpu/internal/shader"
)

const source = `extern "C" __global__ void ` + shader.Entry + `(float *x) { *x = 1; }`

func find(t *testing.T, capability int) *Compiler {
	t.Helper()
	t.Setenv(cacheSetting, t.TempDir())
	c, err := Find(nil, 13, capability)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.rest)
	return c
}

func compile(t *testing.T, c *Compiler, source string) (image []byte, name string) {
	t.Helper()
	image, name, err := c.Compile(source)
	if err != nil || !bytes.Contains(image, []byte(name)) {
		t.Fatalf("%s has %d bytes: %v", name, len(image), err)
	}
	return image, name
}

func TestKernelsComeFromTheDiskUnlessDamaged(t *testing.T) {
	c := find(t, 90)
	image, name := compile(t, c, source)
	c.rest()
	if again, _ := compile(t, c, source); c.child != nil || !bytes.Equal(again, image) {
		t.Error("a kernel was compiled twice")
	}
	if err := os.Truncate(filepath.Join(string(c.cache), name+".bin"), 100); err != nil {
		t.Fatal(err)
	}
	if again, _ := compile(t, c, source); !bytes.Equal(again, image) {
		t.Error("a damaged kernel was used")
	}
	c.cache.prune(int64(len(image)))
	if c.cache.get(name) != nil {
		t.Error("the cache is over its size")
	}
}

func TestTheCompilerOutlivesItsProcessAndItsErrors(t *testing.T) {
	c := find(t, 90)
	c.child.Stop()
	if _, _, err := c.Compile("nonsense"); err == nil || !strings.Contains(err.Error(), "kernel.cu(1)") {
		t.Errorf("the error is %v, want NVRTC's log", err)
	}
	compile(t, c, source)
}

func TestCardsOfOtherAges(t *testing.T) {
	if image, _ := compile(t, find(t, 990), source); !bytes.Contains(image, []byte(".target sm_")) || image[len(image)-1] != 0 {
		t.Errorf("a card newer than NVRTC gets %q, want PTX", image)
	}
	if _, err := Find(nil, 12, 20); err == nil || !strings.Contains(err.Error(), "compute capability 2.0") {
		t.Errorf("an old card gives %v", err)
	}
}

func TestAnOldCardIsSentToNVRTC12(t *testing.T) {
	t.Setenv(Setting, "/no/such.so")
	for capability, want := range map[int]string{61: "cuda-version=12", 70: "cuda-version=12", 75: "cuda-version=13"} {
		if _, err := Find(nil, 13, capability); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("capability %d gives %v, want %s", capability, err, want)
		}
	}
}

// pip's NVRTC has no search path of its own. A copy whose path leads nowhere stands in for it.
func TestTheBuiltinsAreFoundBesideNVRTC(t *testing.T) {
	library, folder := os.Getenv(Setting), t.TempDir()
	code, err := os.ReadFile(library)
	if err != nil {
		t.Fatal(err)
	}
	builtins, _ := filepath.Glob(filepath.Join(filepath.Dir(library), "libnvrtc-builtins.so.*"))
	for _, path := range builtins {
		if err := os.Symlink(path, filepath.Join(folder, filepath.Base(path))); err != nil {
			t.Fatal(err)
		}
	}
	library = filepath.Join(folder, "libnvrtc.so.12")
	if err := os.WriteFile(library, bytes.ReplaceAll(code, []byte("$ORIGIN"), []byte("/absent")), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv(Setting, library)
	compile(t, find(t, 90), source)
}
