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
	if err := c.child.command.Process.Kill(); err != nil {
		t.Fatal(err)
	}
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
