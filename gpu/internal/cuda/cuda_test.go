package cuda

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestPipPackagesAreFound(t *testing.T) {
	for _, c := range []struct{ system, folder string }{
		{"linux", "lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib"},
		{"windows", "Lib/site-packages/nvidia/cuda_nvrtc/bin"},
		{"windows", "Lib/site-packages/nvidia/cu13/bin/x86_64"},
	} {
		root := filepath.Join(t.TempDir(), "env [1]")
		want := filepath.Join(root, c.folder)
		if err := os.MkdirAll(want, 0o700); err != nil {
			t.Fatal(err)
		}
		if got := fromPip(root, c.system); !slices.Contains(got, want) {
			t.Errorf("on %s the folders are %q, without %s", c.system, got, want)
		}
	}
	if got := fromPip("", "linux"); got != nil {
		t.Errorf("no environment has the folders %q", got)
	}
}
