package array

import (
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/simd"
	"github.com/nabla-go/nabla/internal/machine/vecmath"
)

// A Reducer is a way to make one number out of many. NaN wins in each.
type Reducer uint8

// The reducers.
const (
	Adding Reducer = iota
	Greatest
	Least
)

var reducers = [...]struct {
	op       simd.Reduction
	function *simd.Function
}{
	Adding:   {simd.Sum, vecmath.Binary(simd.Value.Add)},
	Greatest: {simd.Greatest, vecmath.Binary(vecmath.Max)},
	Least:    {simd.Least, vecmath.Binary(vecmath.Min)},
}

// foldPass reduces buffer 0 into some place in buffer 1.
func foldPass(d DType, by Reducer, l Lanes, at int) *Pass {
	size := l.Outer * l.N * l.Inner
	return (&Pass{Lane: d, Size: size, Loads: []Access{{0, Straight(0, size)}}, Folds: []Fold{{0, 1, at, by}}, Lanes: l}).Prepare()
}

// fold takes a tile, which starts at lo, into one result for each block.
func (s *sweep[W]) fold(by Reducer, dst, tile []W, lo int) {
	t := &s.tiling
	outer, row, column := lo/t.Inner/t.N, lo/t.Inner%t.N, lo%t.Inner
	if t.Inner == 1 {
		length := min(t.N, len(tile))
		s.foldRows(by, dst[outer*t.blocks+row/tileSize:][:len(tile)/length], tile)
		return
	}
	loop := reducers[by].function.Loop(s.path, s.Lane == Float32, 0)
	for len(tile) > 0 {
		n := min(t.Inner-column, len(tile))
		whole := min(len(tile)/t.Inner, blockRows-row%blockRows, t.N-row)
		switch into := dst[(outer*t.blocks+row/blockRows)*t.Inner+column:][:n]; {
		case row%blockRows == 0:
			copy(into, tile)
		case by == Adding && column == 0 && whole > 0 && simd.AddRows(s.path, into, tile[:whole*n]):
			tile = tile[(whole-1)*n:]
			row += whole - 1
		case loop != nil && n >= shortRun:
			operands := [4]unsafe.Pointer{unsafe.Pointer(&into[0]), unsafe.Pointer(&tile[0]), nil, unsafe.Pointer(&into[0])}
			loop.Run(operands[:], n)
		case by == Adding:
			addTo(into, tile)
		default:
			for i, x := range tile[:n] {
				into[i] = extreme(by, into[i], x)
			}
		}
		if tile, column, row = tile[n:], 0, row+1; row == t.N {
			outer, row = outer+1, 0
		}
	}
}

func extreme[W lane](by Reducer, x, y W) W {
	if by == Greatest {
		return max(x, y)
	}
	return min(x, y)
}

// foldRows reduces as many rows as dst has elements.
func (s *sweep[W]) foldRows(by Reducer, dst, rows []W) {
	length := len(rows) / len(dst)
	if by == Adding && sumShortRows(dst, rows, length) {
		return
	}
	f, ok := simd.FoldOf(s.path, s.Lane == Float32, reducers[by].op, length)
	if ok && !f.Run(unsafe.Pointer(&dst[0]), unsafe.Pointer(&rows[0]), len(dst)) {
		return
	}
	for i := range dst {
		row := rows[i*length:][:length]
		if dst[i] = row[0]; by == Adding {
			dst[i] = sumPairwise(row)
			continue
		}
		for _, x := range row[1:] {
			dst[i] = extreme(by, dst[i], x)
		}
	}
}

// sumShortRows adds up rows that are too short for a vector to gain, as the coordinates of points are.
func sumShortRows[W lane](dst, rows []W, length int) (done bool) {
	switch length {
	case 2:
		for i := range dst {
			x := (*[2]W)(rows[2*i:])
			dst[i] = x[0] + x[1]
		}
	case 3:
		for i := range dst {
			x := (*[3]W)(rows[3*i:])
			dst[i] = x[0] + x[1] + x[2]
		}
	default:
		return false
	}
	return true
}
