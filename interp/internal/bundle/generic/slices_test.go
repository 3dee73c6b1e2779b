package generic_test

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	ourcmp "github.com/nabla-go/nabla/interp/internal/bundle/generic/cmp"
	ourmaps "github.com/nabla-go/nabla/interp/internal/bundle/generic/maps"
	ours "github.com/nabla-go/nabla/interp/internal/bundle/generic/slices"
)

// pick chooses between a standard function and ours, which must have one type.
func pick[F any](standard bool, theirs, our F) F {
	if standard {
		return theirs
	}
	return our
}

// outcome prints what f returns, or its panic.
func outcome(f func() any) (text string) {
	defer func() {
		if p := recover(); p != nil {
			text = fmt.Sprintf("panic %T %v", p, p)
		}
	}()
	result := f()
	if s, ok := result.(list); ok {
		return fmt.Sprintf("%#v of capacity %d", s, cap(s))
	}
	return fmt.Sprintf("%#v", result)
}

func both[A, B any](a A, b B) any { return [2]any{a, b} }

type (
	list  = []float64
	table = map[float64]float64
)

// An input is a random call. v may lie inside s.
type input struct {
	s, v list
	i, j int
	x    float64
}

func newInput(seed uint64) input {
	r := rand.New(rand.NewPCG(seed, 1))
	values := list{0, math.Copysign(0, -1), 1, 1.25, 1.5, 2, 2.5, -3, math.Inf(1), math.NaN()}
	values = values[:2+r.IntN(len(values)-1)]
	fill := func() list {
		if r.IntN(10) == 0 {
			return nil
		}
		s := make(list, r.IntN([]int{3, 8, 90}[r.IntN(3)]))
		for i := range s {
			s[i] = values[r.IntN(len(values))]
		}
		return s[:len(s)-r.IntN(len(s)/2+1)]
	}
	in := input{s: fill(), v: fill(), x: values[r.IntN(len(values))]}
	if r.IntN(3) == 0 {
		end := r.IntN(cap(in.s) + 1)
		in.v = in.s[r.IntN(end+1):end]
	}
	in.i, in.j = r.IntN(len(in.s)+3)-1, r.IntN(len(in.s)+3)-1
	return in
}

func (in input) below(x float64) bool { return x < in.x }
func coarse(a, b float64) int         { return cmp.Compare(math.Floor(a), math.Floor(b)) }
func near(a, b float64) bool          { return a-b < 1 }

// some collects at most n pairs.
func some[K, V any](seq iter.Seq2[K, V], n int) (pairs []any) {
	for k, v := range seq {
		if pairs = append(pairs, k, v); len(pairs) >= 2*n {
			break
		}
	}
	return pairs
}

// tableOf maps each of s but NaN to its last index.
func tableOf(s list) table {
	if s == nil {
		return nil
	}
	m := table{}
	for i, x := range s {
		if !math.IsNaN(x) {
			m[math.Abs(x)] = float64(i % 2)
		}
	}
	return m
}

func calls(std bool, in input) map[string]func() any {
	s, v, i, j, x := in.s, in.v, in.i, in.j, in.x
	m, n := tableOf(s), tableOf(v)
	return map[string]func() any{
		"Index":        func() any { return pick(std, slices.Index[list], ours.Index)(s, x) },
		"IndexFunc":    func() any { return pick(std, slices.IndexFunc[list], ours.IndexFunc)(s, in.below) },
		"Contains":     func() any { return pick(std, slices.Contains[list], ours.Contains)(s, x) },
		"ContainsFunc": func() any { return pick(std, slices.ContainsFunc[list], ours.ContainsFunc)(s, in.below) },
		"Equal":        func() any { return pick(std, slices.Equal[list], ours.Equal)(s, v) },
		"EqualFunc":    func() any { return pick(std, slices.EqualFunc[list, list], ours.EqualFunc)(s, v, near) },
		"Compare":      func() any { return pick(std, slices.Compare[list], ours.Compare)(s, v) },
		"CompareFunc":  func() any { return pick(std, slices.CompareFunc[list, list], ours.CompareFunc)(s, v, coarse) },
		"BinarySearch": func() any { return both(pick(std, slices.BinarySearch[list], ours.BinarySearch)(s, x)) },
		"BinarySearchFunc": func() any {
			return both(pick(std, slices.BinarySearchFunc[list, float64, float64], ours.BinarySearchFunc)(s, x, coarse))
		},
		"Min":            func() any { return pick(std, slices.Min[list], ours.Min)(s) },
		"Max":            func() any { return pick(std, slices.Max[list], ours.Max)(s) },
		"MinFunc":        func() any { return pick(std, slices.MinFunc[list], ours.MinFunc)(s, coarse) },
		"MaxFunc":        func() any { return pick(std, slices.MaxFunc[list], ours.MaxFunc)(s, coarse) },
		"Clone":          func() any { return pick(std, slices.Clone[list], ours.Clone)(s) },
		"Clip":           func() any { return pick(std, slices.Clip[list], ours.Clip)(s) },
		"Grow":           func() any { return pick(std, slices.Grow[list], ours.Grow)(s, i) },
		"Concat":         func() any { return pick(std, slices.Concat[list], ours.Concat)(s, v, s) },
		"Repeat":         func() any { return pick(std, slices.Repeat[list], ours.Repeat)(v, i) },
		"Repeat huge":    func() any { return pick(std, slices.Repeat[list], ours.Repeat)(v, math.MaxInt/2) },
		"Insert":         func() any { return pick(std, slices.Insert[list], ours.Insert)(s, i, v...) },
		"Delete":         func() any { return pick(std, slices.Delete[list], ours.Delete)(s, i, j) },
		"Replace":        func() any { return pick(std, slices.Replace[list], ours.Replace)(s, i, j, v...) },
		"DeleteFunc":     func() any { return pick(std, slices.DeleteFunc[list], ours.DeleteFunc)(s, in.below) },
		"Compact":        func() any { return pick(std, slices.Compact[list], ours.Compact)(s) },
		"CompactFunc":    func() any { return pick(std, slices.CompactFunc[list], ours.CompactFunc)(s, near) },
		"Reverse":        func() any { pick(std, slices.Reverse[list], ours.Reverse)(s); return s },
		"Sort":           func() any { pick(std, slices.Sort[list], ours.Sort)(s); return s },
		"SortFunc":       func() any { pick(std, slices.SortFunc[list], ours.SortFunc)(s, coarse); return s },
		"SortStableFunc": func() any { pick(std, slices.SortStableFunc[list], ours.SortStableFunc)(s, coarse); return s },
		"IsSorted":       func() any { return pick(std, slices.IsSorted[list], ours.IsSorted)(s) },
		"IsSortedFunc":   func() any { return pick(std, slices.IsSortedFunc[list], ours.IsSortedFunc)(s, coarse) },
		"All":            func() any { return some(pick(std, slices.All[list], ours.All)(s), i) },
		"Backward":       func() any { return some(pick(std, slices.Backward[list], ours.Backward)(s), i) },
		"Values":         func() any { return slices.Collect(pick(std, slices.Values[list], ours.Values)(s)) },
		"Chunk":          func() any { return slices.Collect(pick(std, slices.Chunk[list], ours.Chunk)(s, i)) },
		"AppendSeq":      func() any { return pick(std, slices.AppendSeq[list], ours.AppendSeq)(s, slices.Values(v)) },
		"Collect":        func() any { return pick(std, slices.Collect[float64], ours.Collect)(slices.Values(s)) },
		"Sorted":         func() any { return pick(std, slices.Sorted[float64], ours.Sorted)(slices.Values(s)) },
		"Sorted ints":    func() any { return pick(std, slices.Sorted[int], ours.Sorted)(slices.Values([]int{i, j, 2})) },
		"SortedFunc":     func() any { return pick(std, slices.SortedFunc[float64], ours.SortedFunc)(slices.Values(s), coarse) },
		"SortedStableFunc": func() any {
			return pick(std, slices.SortedStableFunc[float64], ours.SortedStableFunc)(slices.Values(s), coarse)
		},

		"cmp.Less":    func() any { return pick(std, cmp.Less[float64], ourcmp.Less)(x, s[i]) },
		"cmp.Compare": func() any { return pick(std, cmp.Compare[float64], ourcmp.Compare)(x, s[i]) },
		"cmp.Or":      func() any { return pick(std, cmp.Or[float64], ourcmp.Or)(s...) },

		"maps.All":       func() any { return maps.Collect(pick(std, maps.All[table], ourmaps.All)(m)) },
		"maps.All some":  func() any { return len(some(pick(std, maps.All[table], ourmaps.All)(m), i)) },
		"maps.Keys":      func() any { return slices.Sorted(pick(std, maps.Keys[table], ourmaps.Keys)(m)) },
		"maps.Values":    func() any { return slices.Sorted(pick(std, maps.Values[table], ourmaps.Values)(m)) },
		"maps.Collect":   func() any { return pick(std, maps.Collect[float64, float64], ourmaps.Collect)(maps.All(m)) },
		"maps.Insert":    func() any { pick(std, maps.Insert[table], ourmaps.Insert)(m, maps.All(n)); return m },
		"maps.Copy":      func() any { pick(std, maps.Copy[table, table], ourmaps.Copy)(m, n); return m },
		"maps.Clone":     func() any { return pick(std, maps.Clone[table], ourmaps.Clone)(m) },
		"maps.Delete":    func() any { pick(std, maps.DeleteFunc[table], ourmaps.DeleteFunc)(m, near); return m },
		"maps.Equal":     func() any { return pick(std, maps.Equal[table, table], ourmaps.Equal)(m, n) },
		"maps.EqualFunc": func() any { return pick(std, maps.EqualFunc[table, table], ourmaps.EqualFunc)(m, n, near) },
	}
}

func TestSlicesMapsAndCmpAgreeWithTheStandardOnes(t *testing.T) {
	for name := range calls(true, input{}) {
		for seed := range uint64(1000) {
			var results [2]string
			for side := range results {
				in := newInput(seed)
				results[side] = fmt.Sprint(outcome(calls(side == 0, in)[name]), ", leaving ", in.s[:cap(in.s)])
			}
			if results[0] != results[1] {
				t.Errorf("%s on %+v:\nwant %s\n got %s", name, newInput(seed), results[0], results[1])
				break
			}
		}
	}
}
