package fft

import (
	"sync"
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/native"
	"github.com/nabla-go/nabla/internal/machine/simd"
)

// A stage splits each transform of radix·count elements into radix shorter ones. One of radix 1 only multiplies.
type stage[F float] struct {
	radix, count int
	// turns has the factors of each butterfly: one for radix 1, if any, and otherwise for all results but the first.
	turns []pair[F]
}

// A kind of butterfly has a loop in machine code.
type kind struct {
	path         native.Path
	radix, turns int
	single       bool
	ends
	// byElement means that there is a second input, of a factor for each element.
	byElement bool
}

// ends says whether a stage is the first to work on a tile, and whether the last. In between,
// machine code has a vector of real parts and one of imaginary parts in the place of their numbers.
type ends struct{ first, last bool }

// scales are factors for the imaginary parts that a stage reads, and for both parts of what it writes.
type scales[F float] struct {
	sign   F
	result pair[F]
}

func unscaled[F float]() scales[F] { return scales[F]{1, pair[F]{1, 1}} }

// Only the stages at the ends take notice of their scales, and those that do nothing but multiply.
func (k kind) scalesInputs() bool  { return k.first || k.radix == 1 }
func (k kind) scalesOutputs() bool { return k.last || k.radix == 1 }

// scaledButterfly is all the arithmetic of a kind of stage. It spoils x.
func scaledButterfly[V arithmetic[V]](k kind, y, x, turns []number[V], sign V, result number[V]) {
	for i := 0; i < len(x) && k.scalesInputs(); i++ {
		x[i].im = x[i].im.Mul(sign)
	}
	butterfly(y, x, turns)
	for i := 0; i < len(y) && k.scalesOutputs(); i++ {
		y[i] = number[V]{y[i].re.Mul(result.re), y[i].im.Mul(result.im)}
	}
}

// loops has the code for each path and radix, by the flags of its kind.
var loops [native.NumPaths][maxRadix + 1][32]struct {
	once sync.Once
	loop *simd.PairLoop
}

// loop returns nil if there is no machine code.
func (k kind) loop() *simd.PairLoop {
	if k.path == native.Portable {
		return nil
	}
	flags := 0
	for bit, set := range [...]bool{k.turns > 0, k.single, k.first, k.last, k.byElement} {
		if set {
			flags |= 1 << bit
		}
	}
	kept := &loops[k.path][k.radix][flags]
	kept.once.Do(func() {
		inputs := k.radix
		if k.byElement {
			inputs++
		}
		kept.loop, _ = simd.NewPairLoop(k.path, k.single, inputs, 2*k.turns, 3, k.formula)
	})
	return kept.loop
}

func (k kind) formula(parts []simd.Value) (results []simd.Value) {
	parts, scales := parts[:len(parts)-3], parts[len(parts)-3:]
	var x []number[simd.Value]
	for i := 0; i < len(parts); i += 2 {
		z := number[simd.Value]{parts[i], parts[i+1]}
		if (len(x) < k.radix && k.first) || (len(x) == k.radix && k.byElement) {
			z.re, z.im = simd.Split(z.re, z.im)
		}
		x = append(x, z)
	}
	y := make([]number[simd.Value], k.radix)
	scaledButterfly(k, y, x[:k.radix], x[k.radix:], scales[0], number[simd.Value]{scales[1], scales[2]})
	for _, z := range y {
		if k.last {
			z.re, z.im = simd.Join(z.re, z.im)
		}
		results = append(results, z.re, z.im)
	}
	return results
}

// apply does a stage in Stockham's order, which leaves nothing to be sorted. Each butterfly works along a run of lanes.
func (t *tile[F]) apply(s stage[F], run int, at ends, by scales[F]) {
	k := kind{path: t.path, radix: s.radix, single: isSingle[F](), ends: at}
	first := 0
	if s.radix > 1 {
		t.butterflies(k, s, run, 0, 1, by) // the first turns by nothing
		first++
	}
	if first < s.count {
		k.turns = len(s.turns) / s.count
		t.butterflies(k, s, run, first, s.count, by)
	}
	t.now, t.spare = t.spare, t.now
}

// turnEach is a last stage, which multiplies n rows by those of t.factors.
func (t *tile[F]) turnEach(n int) {
	k := kind{path: t.path, radix: 1, single: isSingle[F](), ends: ends{last: true}, byElement: true}
	t.butterflies(k, stage[F]{radix: 1, count: 1}, n*t.width, 0, 1, unscaled[F]())
	t.now, t.spare = t.spare, t.now
}

func (t *tile[F]) butterflies(k kind, s stage[F], run, first, end int, by scales[F]) {
	loop := k.loop()
	if loop == nil {
		// The stages of a tile must agree on where its parts are.
		t.failed = t.path != native.Portable
		t.butterfliesInGo(k, s, run, first, end, by)
		return
	}
	rows := &t.rows
	rows.Count, rows.Bytes = end-first, run*pairBytes[F]()
	rows.OutputsApart = s.radix * rows.Bytes
	t.scales = by
	rows.Scales = unsafe.Pointer(&t.scales)
	if k.turns > 0 {
		rows.Factors = unsafe.Pointer(&s.turns[first*k.turns])
	}
	operands := rows.Operands[:0]
	for i := range s.radix {
		operands = append(operands, unsafe.Pointer(&t.now[(first+i*s.count)*run]))
	}
	if k.byElement {
		operands = append(operands, unsafe.Pointer(&t.factors[0]))
	}
	for i := range s.radix {
		operands = append(operands, unsafe.Pointer(&t.spare[(first*s.radix+i)*run]))
	}
	loop.Run(rows)
}

func (t *tile[F]) butterfliesInGo(k kind, s stage[F], run, first, end int, by scales[F]) {
	var room [3][maxRadix]number[scalar[F]]
	x, y, turns := room[0][:s.radix], room[1][:s.radix], room[2][:k.turns]
	if k.byElement {
		turns = room[2][:1]
	}
	for j := first; j < end; j++ {
		for i, turn := range s.turns[j*k.turns:][:k.turns] {
			turns[i] = turn.number()
		}
		for lane := range run {
			for i := range x {
				x[i] = t.now[(j+i*s.count)*run+lane].number()
			}
			if k.byElement {
				turns[0] = t.factors[lane].number()
			}
			scaledButterfly(k, y, x, turns, scalar[F]{by.sign}, by.result.number())
			for i, z := range y {
				t.spare[(j*s.radix+i)*run+lane] = pair[F]{z.re.x, z.im.x}
			}
		}
	}
}
