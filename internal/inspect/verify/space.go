package verify

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/inspect/explain"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A space lays the real and complex leaves of a value out as one vector of real
// coordinates. A complex number is two.
type space struct {
	leaves []ir.Value
	names  []naming.Leaf
	starts []int // of each leaf, and then the end
}

func newSpace(leaves []ir.Value, names []naming.Leaf) space {
	s := space{leaves, names, []int{0}}
	for i, v := range leaves {
		s.starts = append(s.starts, s.starts[i]+v.Size()*parts(v))
	}
	return s
}

// parts is how many coordinates an element has.
func parts(v ir.Value) int {
	switch v.DType().Kind() {
	case array.Real:
		return 1
	case array.Complex:
		return 2
	}
	return 0
}

func (s space) size() int { return s.starts[len(s.leaves)] }

func (s space) leafOf(i int) int {
	after, _ := slices.BinarySearch(s.starts, i+1)
	return after - 1
}

// vector takes an Absent leaf for zeros.
func (s space) vector(leaves []ir.Value) []float64 {
	x := make([]float64, s.size())
	for i, v := range leaves {
		switch into := x[s.starts[i]:s.starts[i+1]]; {
		case !v.Present() || len(into) == 0:
		case parts(s.leaves[i]) == 1:
			copy(into, v.Array().Float64s())
		default:
			for k, z := range v.As(array.Complex128).Array().Data.([]complex128) {
				into[2*k], into[2*k+1] = real(z), imag(z)
			}
		}
	}
	return x
}

func (s space) values(x []float64) []ir.Value {
	leaves := slices.Clone(s.leaves)
	for i, like := range leaves {
		from, a := x[s.starts[i]:s.starts[i+1]], &array.Array{Type: array.Type{Shape: like.Shape()}}
		switch parts(like) {
		case 0:
			continue
		case 1:
			a.Data = slices.Clone(from)
		default:
			numbers := make([]complex128, like.Size())
			for k := range numbers {
				numbers[k] = complex(from[2*k], from[2*k+1])
			}
			a.DType, a.Data = array.Complex128, numbers
		}
		leaves[i] = ir.FromArray(a).As(like.DType())
	}
	return leaves
}

// An axis is a coordinate, or with weights a combination of all of them.
type axis struct {
	index   int
	weights []float64
}

func (a axis) of(x []float64) (sum float64) {
	if a.weights == nil {
		return x[a.index]
	}
	for i, w := range a.weights {
		sum += w * x[i]
	}
	return sum
}

// ofRows is of for each column of a matrix, which may be nil.
func (a axis) ofRows(rows [][]float64) []float64 {
	switch {
	case rows == nil:
		return nil
	case a.weights == nil:
		return rows[a.index]
	}
	sums := make([]float64, len(rows[0]))
	for i, w := range a.weights {
		for k, x := range rows[i] {
			sums[k] += w * x
		}
	}
	return sums
}

func (s space) along(a axis) []ir.Value {
	if a.weights != nil {
		return s.values(a.weights)
	}
	unit := make([]float64, s.size())
	unit[a.index] = 1
	return s.values(unit)
}

func (s space) name(a axis) string {
	if a.weights != nil {
		return "(a random mix)"
	}
	leaf := s.leafOf(a.index)
	v, at := s.leaves[leaf], a.index-s.starts[leaf]
	name := naming.Clip(s.names[leaf].Element(v.Shape(), at/parts(v)), 40)
	if parts(v) == 2 {
		return []string{"Re ", "Im "}[at%2] + name
	}
	return name
}

// epsilon is the coarsest last place along an axis.
func (s space) epsilon(a axis) (epsilon float64) {
	leaves := s.leaves
	if a.weights == nil {
		leaves = leaves[s.leafOf(a.index):][:1]
	}
	for _, v := range leaves {
		epsilon = max(epsilon, explain.Epsilon(v.DType()))
	}
	return epsilon
}

// axes returns every coordinate if there are at most count. Otherwise it returns the
// wanted ones, both ends, a seeded sample, and a mix of all in proportion to their scales.
func (s space) axes(count int, wanted []int, scale func(i int) float64) (axes []axis) {
	n, random := s.size(), rand.New(rand.NewPCG(1, 2))
	chosen := ir.Axes(min(n, count))
	if n > count {
		chosen = append(slices.Clone(wanted), 0, n-1)
		for len(chosen) < count {
			chosen = append(chosen, random.IntN(n))
		}
		slices.Sort(chosen)
	}
	for _, i := range slices.Compact(chosen) {
		axes = append(axes, axis{index: i})
	}
	if n > count {
		weights := make([]float64, n)
		for i := range weights {
			weights[i] = math.Copysign(0.5+random.Float64()/2, random.Float64()-0.5) * scale(i)
		}
		axes = append(axes, axis{weights: s.vector(s.values(weights))})
	}
	return axes
}
