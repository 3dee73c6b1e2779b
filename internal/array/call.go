package array

import (
	"sync"
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/native"
)

// A call is one real kernel and its three operands, each of which is a run of elements or, if it is uniform, one.
type call struct {
	kernel   *Kernel
	path     native.Path
	operands [4]unsafe.Pointer // the last is for the result
	uniform  uint8
}

func (c *call) set(i int, operand unsafe.Pointer, uniform bool) {
	if c.operands[i] = operand; uniform {
		c.uniform |= 1 << i
	}
}

// operandOf returns up to n elements of the i-th operand, from the at-th on.
func operandOf[W lane](c *call, i, at, n int) []W {
	if c.uniform>>i&1 != 0 {
		return unsafe.Slice((*W)(c.operands[i]), 1)
	}
	return unsafe.Slice((*W)(c.operands[i]), at+n)[at:]
}

// Apply computes a real kernel on slices of one length that is not 0, into memory apart from them.
func (k *Kernel) Apply(out, a, b, c []float64) {
	operands := [4]unsafe.Pointer{unsafe.Pointer(&a[0]), unsafe.Pointer(&b[0]), unsafe.Pointer(&c[0])}
	apply(&call{kernel: k, path: native.Current(), operands: operands}, out)
}

// apply computes the call's elements, into memory apart from its operands.
func apply[W lane](c *call, out []W) {
	single, k := unsafe.Sizeof(W(0)) == 4, c.kernel
	loop := k.Vector.Loop(c.path, single, c.uniform)
	if loop == nil {
		applyWidened(c, out, single && k.Vector.Serves(c.path, false))
		return
	}
	if c.operands[3] = unsafe.Pointer(&out[0]); !loop.Run(c.operands[:], len(out)) {
		return
	}
	rare := k.Vector.Rare
	if rare == nil {
		rare = k.Real
	}
	for at, y := range out {
		if isNaN(y) {
			operand := func(i int) float64 { return float64(operandOf[W](c, i, at, 1)[0]) }
			out[at] = W(rare(operand(0), operand(1), operand(2)))
		}
	}
}

type wideRoom [4][chunk]float64

var wideRooms = sync.Pool{New: func() any { return new(wideRoom) }}

// applyWidened computes in float64: by the kernel's formula for that, or in Go.
func applyWidened[W lane](c *call, out []W, byFormula bool) {
	room := wideRooms.Get().(*wideRoom)
	var x [3][]float64
	for at := 0; at < len(out); at += chunk {
		n := min(chunk, len(out)-at)
		for i := range x {
			own := operandOf[W](c, i, at, n)
			switch wide, is := any(own).([]float64); {
			case is && len(own) == n:
				x[i] = wide
			case i > 0 && c.operands[i] == c.operands[i-1] && c.uniform>>i&1 == c.uniform>>(i-1)&1:
				x[i] = x[i-1]
			case len(own) == n:
				x[i] = room[i][:n]
				cast(x[i], own, run{0, 1})
			default:
				x[i] = room[i][:n]
				fill(x[i], float64(own[0]))
			}
		}
		result, direct := any(out[at:][:n]).([]float64)
		if !direct {
			result = room[3][:n]
		}
		switch k := c.kernel; {
		case byFormula:
			apply(&call{k, c.path, [4]unsafe.Pointer{unsafe.Pointer(&x[0][0]), unsafe.Pointer(&x[1][0]), unsafe.Pointer(&x[2][0])}, 0}, result)
		case k.Loop != nil:
			k.Loop(result, x[0], x[1], x[2])
		default:
			for i := range result {
				result[i] = k.Real(x[0][i], x[1][i], x[2][i])
			}
		}
		if !direct {
			cast(out[at:][:n], result, run{0, 1})
		}
	}
	wideRooms.Put(room)
}

// mapReal is Map for operands and a result that are real or Bool, or with no kernel a conversion of one.
func mapReal(k *Kernel, t Type, lane DType, operands []*Array) *Array {
	out := Blank(t)
	switch {
	case t.Size() == 0:
	case k != nil && t.DType == Float64 && mapSmall[float64](k, out, operands):
	case k != nil && t.DType == Float32 && mapSmall[float32](k, out, operands):
	case k == nil:
		runSteps(out, lane, operands, nil)
	default:
		last := len(operands) - 1
		runSteps(out, lane, operands, []Step{{k, [3]int{0, min(1, last), last}}})
	}
	return out
}

// runSteps broadcasts the operands, and fills out with the last value.
func runSteps(out *Array, lane DType, operands []*Array, steps []Step) {
	n := len(operands)
	p, buffers := &Pass{Lane: lane, Size: out.Size(), Loads: make([]Access, n), Steps: steps}, make([]any, n+1)
	for i, a := range operands {
		if p.Loads[i], buffers[i] = (Access{i, Straight(0, p.Size)}), a.Data; a.Size() != p.Size {
			p.Loads[i].View = broadcastView(a.Shape, out.Shape)
		}
	}
	p.Stores, buffers[n] = []Store{{Value: n + len(steps) - 1, Access: Access{n, Straight(0, p.Size)}}}, out.Data
	p.Prepare().Run(buffers)
}

// mapSmall spares a short array the planning of a pass, if no operand needs converting or gathering.
func mapSmall[W lane](k *Kernel, out *Array, operands []*Array) (done bool) {
	c, result := call{kernel: k, path: native.Current()}, out.Data.([]W)
	if len(result) > 16*tileSize || (len(result) > tileSize && !k.Vector.Serves(c.path, out.DType == Float32)) {
		return false
	}
	for i := range 3 {
		data, ok := operands[min(i, len(operands)-1)].Data.([]W)
		if !ok || (len(data) != 1 && len(data) != len(result)) {
			return false
		}
		c.set(i, unsafe.Pointer(&data[0]), len(data) < len(result))
	}
	apply(&c, result)
	return true
}

// copyReal copies a view of a real array into a view of another.
func copyReal(dst *Array, to View, src *Array, from View, n int) {
	p := &Pass{Lane: dst.DType, Size: n, Loads: []Access{{0, from}}, Stores: []Store{{Access: Access{1, to}}}}
	p.Prepare().Run([]any{src.Data, dst.Data})
}
