package simd

import (
	"sync"

	"github.com/nabla-go/nabla/internal/machine/native"
)

// A Function is an elementwise function of up to three operands, as a formula.
type Function struct {
	Build func(x, y, z Value) Value
	// Heavy means that the formula is a long approximation, whose last bit may differ from package math's.
	Heavy bool
	// DoubleOnly means that the formula does not serve float32 lanes.
	DoubleOnly bool
	// Rare, if set, gives the values that the formula declines, where package math's would not do.
	Rare func(x, y, z float64) float64

	loops [native.NumPaths][2][8]struct {
		once sync.Once
		loop *Loop
	}
}

// Serves reports whether there is a formula for a path and a width. f may be nil.
func (f *Function) Serves(path native.Path, single bool) bool {
	return f != nil && path != native.Portable && (!single || !f.DoubleOnly)
}

// Loop returns the function alone as a loop of three inputs, or nil if there is
// none to be had. Bit i of uniform says that input i is.
func (f *Function) Loop(path native.Path, single bool, uniform uint8) *Loop {
	if !f.Serves(path, single) {
		return nil
	}
	kept := &f.loops[path][width(single)][uniform]
	kept.once.Do(func() {
		kept.loop, _ = NewLoop(path, single, []bool{uniform&1 != 0, uniform&2 != 0, uniform&4 != 0},
			func(x []Value) []Value { return []Value{f.Build(x[0], x[1], x[2])} })
	})
	return kept.loop
}

func width(single bool) int {
	if single {
		return 1
	}
	return 0
}
