package plan

import (
	"math"

	"github.com/nabla-go/nabla/gpu/internal/shader"
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// A Product is Count row-major matrix products of M×K by K×N, for a BLAS library.
type Product struct {
	A, B           Matrices
	Out            *Slot
	M, N, K, Count int
}

// Matrices are row-major, or column-major if Transposed. Distances count elements.
type Matrices struct {
	Slot                  *Slot
	Offset, Leading, Next int
	Transposed            bool
}

const (
	// A workgroup computes a square tile of the result, and each of its threads a square patch.
	tile, patch = 64, 4
	// tileDepth is how many terms of each sum the workgroup loads at a time.
	tileDepth = 16
	// A longer sum than these is split among threads, and its parts are reduced.
	tiledTerms, plainTerms = 2048, 128
	fewestTiledTerms       = 64
	// blasFrom is the number of multiplications from which a library is worth its call, which ends a graph.
	blasFrom = 1 << 22
)

// A stack is the operands of a product, which have been transposed as it asks.
type stack struct {
	a, b           view
	count, m, n, k int
	// terms is how many of each sum one thread adds.
	terms int
}

func (l *lowering) matMul(in *ir.Instr, a, b view) view {
	rank := len(a.Shape)
	x := []view{l.stored(a), l.stored(b)}
	for i, v := range x {
		if in.N>>i&1 != 0 {
			x[i] = v.with(v.Axes(append(ir.Axes(rank-2), rank-1, rank-2)))
		}
	}
	shape := in.Type.Shape
	s := stack{x[0], x[1], array.Count(shape[:rank-2]), shape[rank-2], shape[rank-1], x[0].Shape[rank-1], plainTerms}
	if in.Type.DType.Inexact() && l.BLAS != nil && max(s.count, s.m, s.n, s.k) <= math.MaxInt32 &&
		worthALibrary(s) && l.BLAS() {
		out := l.fresh(in.Type)
		return l.run(out, &Step{Product: &Product{l.matrices(s.a), l.matrices(s.b), out.slot, s.m, s.n, s.k, s.count}})
	}
	write := l.plainProduct
	if min(s.m, s.n) >= tile/patch {
		// A product of few tiles is divided further, or most of the device would wait for those.
		const enoughTiles = 64
		tiles := s.count * ceilDiv(s.m, tile) * ceilDiv(s.n, tile)
		write = l.tiledProduct
		s.terms = min(max(s.k*tiles/enoughTiles/tileDepth*tileDepth, fewestTiledTerms), tiledTerms)
	}
	parts := l.fresh(in.Type.WithShape(append([]int{ceilDiv(s.k, s.terms)}, shape...)...))
	return l.reduce(ir.OpAdd, l.run(parts, write(s, parts)), []int{0})
}

func worthALibrary(s stack) bool {
	const smallest = 1 << 18 // for each product of a stack
	return array.Count([]int{s.m, s.n, s.k}) >= smallest && array.Count([]int{s.count, s.m, s.n, s.k}) >= blasFrom
}

// matrices describes a stack as BLAS does, after a copy if its strides allow no other way.
func (l *lowering) matrices(v view) Matrices {
	rank := len(v.Shape)
	rows, columns, down, across := v.Shape[rank-2], v.Shape[rank-1], v.Strides[rank-2], v.Strides[rank-1]
	lead := v.Axes(ir.Axes(rank - 2)).Merged()
	m := Matrices{Slot: v.slot, Offset: v.Offset}
	if len(lead.Strides) > 0 {
		m.Next = lead.Strides[0]
	}
	switch {
	case len(lead.Strides) > 1 || m.Next < 0 || max(down, across) > math.MaxInt32:
	case (across == 1 || columns == 1) && (down >= columns || rows == 1):
		m.Leading = max(down, columns)
		return m
	case (down == 1 || rows == 1) && (across >= rows || columns == 1):
		m.Leading, m.Transposed = max(across, rows), true
		return m
	}
	return l.matrices(l.apply("", typeOf(v), v))
}

// declare names the sizes and strides, and where the matrices of the thread's product start.
func (k *kernel) declare(s stack) {
	rank := len(s.a.Shape)
	k.let("aDown aAcross bDown bAcross", s.a.Strides[rank-2], s.a.Strides[rank-1], s.b.Strides[rank-2], s.b.Strides[rank-1])
	k.let("count depth terms", s.count, s.k, s.terms)
	k.line("let which = plane %% count;\nlet first = plane / count * terms;\nlet end = first + least(depth - first, terms);")
	k.line("let a = %s;", k.address("which", s.a.Axes(ir.Axes(rank-2))))
	k.line("let b = %s;", k.address("which", s.b.Axes(ir.Axes(rank-2))))
}

// plainProduct has a thread for each element, and serves matrices too thin for tiles.
func (l *lowering) plainProduct(s stack, out view) *Step {
	k := l.begin(out.Size())
	k.let("m n", s.m, s.n)
	k.line("let column = id %% n;\nlet row = id / n %% m;\nlet plane = id / n / m;")
	k.declare(s)
	k.line(shader.For(out.dtype(), `var total = T(0);
for (var j = first; j < end; j++) {
total = add_T(total, mul_T(%s(a + row * aDown + j * aAcross), %s(b + j * bDown + column * bAcross)));
}
%s(id, total);`), k.load(s.a.slot), k.load(s.b.slot), k.store(out.slot))
	k.cost = min(s.k, plainTerms) * memoryCost
	return k.end()
}

// tiledProduct has a workgroup for each tile. Every thread reaches every
// barrier: the loop's bounds depend only on the workgroup, and none returns early.
func (l *lowering) tiledProduct(s stack, out view) *Step {
	const side, pitch = tile / patch, tile + 1 // the odd pitch spreads a column over the banks of shared memory
	k, down, across := l.newKernel(), ceilDiv(s.m, tile), ceilDiv(s.n, tile)
	line := func(format string, args ...any) { k.line(shader.For(out.dtype(), format), args...) }
	for _, name := range []string{"aTile", "bTile"} {
		k.arrays = append(k.arrays, shader.Array{Name: name, DType: out.dtype(), Size: tileDepth * pitch})
	}
	k.let("m n down across", s.m, s.n, down, across)
	line("let left = group %% across * %du;\nlet top = group / across %% down * %[1]du;\nlet plane = group / across / down;", tile)
	k.declare(s)
	line("let x = lane %% %du;\nlet y = lane / %[1]du;", side)
	for i := range patch * patch {
		line("var sum%d = T(0);", i)
	}
	line("for (var start = first; start < end; start += %du) {", tileDepth)
	// Neighbouring threads load along whichever axis is contiguous.
	fill := func(name string, v view, corner, size, across, deep string) {
		line(`for (var e = lane; e < %du; e += %du) {
let j = select(e / %[3]du, e %% %[4]du, %[10]s == 1u);
let i = select(e %% %[3]du, e / %[4]du, %[10]s == 1u);
var element = T(0);
if (%[7]s + i < %[8]s && start + j < end) { element = %[6]s(%[5]s + (%[7]s + i) * %[9]s + (start + j) * %[10]s); }
%[5]sTile[j * %[11]du + i] = element;
}`, tile*tileDepth, shader.GroupSize, tile, tileDepth, name, k.load(v.slot), corner, size, across, deep, pitch)
	}
	fill("a", s.a, "top", "m", "aDown", "aAcross")
	fill("b", s.b, "left", "n", "bAcross", "bDown")
	line("barrier();\nfor (var j = 0u; j < %du; j++) {", tileDepth)
	for i := range patch {
		line("let p%d = aTile[j * %du + y + %du];\nlet q%[1]d = bTile[j * %[2]du + x + %[3]du];", i, pitch, i*side)
	}
	for i := range patch * patch {
		line("sum%d = add_T(sum%[1]d, mul_T(p%d, q%d));", i, i/patch, i%patch)
	}
	line("}\nbarrier();\n}")
	for i := range patch * patch {
		line("if (top + y + %du < m && left + x + %du < n) { %s((plane * m + top + y + %[1]du) * n + left + x + %[2]du, sum%[4]d); }",
			i/patch*side, i%patch*side, k.store(out.slot), i)
	}
	k.cost = min(s.k, s.terms) * 2 * patch * patch
	k.threads = out.Shape[0] * s.count * down * across * shader.GroupSize
	return k.end()
}
