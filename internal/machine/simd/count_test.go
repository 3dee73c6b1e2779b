package simd_test

import (
	"testing"

	"github.com/nabla-go/nabla/internal/machine/native"
	"github.com/nabla-go/nabla/internal/machine/simd"
	"github.com/nabla-go/nabla/internal/machine/vecmath"
)

// TestInstructionsOfNEONLoops stands in for timing, which an emulator cannot do. It runs on any processor.
func TestInstructionsOfNEONLoops(t *testing.T) {
	const instructionBytes = 4
	for _, c := range []struct {
		name   string
		inputs int
		build  func(x, y, z simd.Value) simd.Value
		// most bounds the instructions for one float64.
		most float64
	}{
		{"x*y + z", 3, func(x, y, z simd.Value) simd.Value { return x.Mul(y).Add(z) }, 5},
		{"Exp", 1, vecmath.Exp.Build, 35},
		{"Log", 1, vecmath.Log.Build, 48},
		{"Sin", 1, vecmath.Sin.Build, 45},
		{"Tanh", 1, vecmath.Tanh.Build, 44},
	} {
		var each [2]float64
		for i, single := range []bool{false, true} {
			bytes, elements, err := simd.Round(native.NEON, single, c.inputs, func(x []simd.Value) []simd.Value {
				return []simd.Value{c.build(x[0], x[len(x)/2], x[len(x)-1])}
			})
			if err != nil {
				t.Fatal(err)
			}
			each[i] = float64(bytes) / instructionBytes / float64(elements)
		}
		t.Logf("%s: %.1f instructions for a float64, %.1f for a float32", c.name, each[0], each[1])
		if each[0] > c.most || each[1] > c.most/2 {
			t.Errorf("%s takes more than %v", c.name, c.most)
		}
	}
}
