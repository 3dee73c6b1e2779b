package native

import (
	"strings"
	"testing"
)

func TestChoosingAPath(t *testing.T) {
	supported := []Path{Portable, AVX2}
	for name, want := range map[string]Path{"": AVX2, "avx2": AVX2, "portable": Portable} {
		if got, err := choose(name, supported); got != want || err != nil {
			t.Errorf("%q gives %v and %v, want %v", name, got, err, want)
		}
	}
	for _, name := range []string{"avx512", "fast"} {
		if got, err := choose(name, supported); got != AVX2 || err == nil || !strings.Contains(err.Error(), "[portable avx2]") {
			t.Errorf("%q gives %v and %v, want avx2 and an error that lists the paths", name, got, err)
		}
	}
}
