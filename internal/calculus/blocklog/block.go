// Package blocklog records long loops a block at a time, and differentiates them in machine code.
//
// A [Block] is the float64 arithmetic of a straight stretch of code. Its
// derivatives come from the op table, once, and are compiled once. A turn of a
// loop then appends to a [Log] only which block ran, and on what. Each result
// gets the next slot of the log, and a tracer names that slot.
//
// A log trades values with an ordinary tape: it imports the tape's, and exports
// its own as inputs of the tape. When the trace ends, [Splice] puts each stretch
// of the log into the tape's program as one operation. Its first and second
// derivatives are sweeps over the log. All else expands it to single operations.
//
// A log has no guards, so it stands only for the numbers that it was recorded on.
package blocklog

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// MaxSteps is the most operations that a block may have.
const MaxSteps = 64

// A step has at most two operands.
const maxInputs = 2 * MaxSteps

// A step is an operation of a block. Its operands are numbered: first come the
// block's inputs, then its constants, and then the results of its steps.
type step struct {
	op       ir.Op
	site     host.Site
	operands [2]int
}

func (s *step) arguments() []int { return s.operands[:s.op.Entry().Arity] }

// A recipe is what a block computes.
type recipe struct {
	// traced tells for each input whether it is a slot, or else a plain number.
	traced    []bool
	constants []float64
	steps     []step
	outputs   []int
}

func (r *recipe) firstStep() int { return len(r.traced) + len(r.constants) }

// key is the same for equal recipes.
func (r *recipe) key(withSites bool) string {
	text := fmt.Append(nil, r.traced, r.outputs)
	for _, x := range r.constants {
		text = fmt.Append(text, "#", math.Float64bits(x))
	}
	for _, s := range r.steps {
		if !withSites {
			s.site = 0
		}
		text = fmt.Append(text, ";", int(s.op), s.site, s.operands)
	}
	return string(text)
}

// apply does the steps on some inputs, and returns the outputs.
func (r *recipe) apply(inputs []ir.Value) []ir.Value {
	values := slices.Grow(slices.Clone(inputs), len(r.constants)+len(r.steps))
	for _, x := range r.constants {
		values = append(values, ir.Float(x))
	}
	for _, s := range r.steps {
		operands := ir.Values(nil)
		for _, i := range s.arguments() {
			operands = append(operands, values[i])
		}
		values = append(values, ir.Instr{Op: s.op, Mark: ir.Mark{Site: s.site}}.Apply(operands...))
	}
	outputs := make([]ir.Value, len(r.outputs))
	for k, i := range r.outputs {
		outputs[k] = values[i]
	}
	return outputs
}

// An entry of a log is the id of its block, then each input as a slot or as a
// number, and then the id again, so that it can be read from either end.
const (
	idBytes     = 4
	slotBytes   = 4
	numberBytes = 8
	maxEntry    = 2*idBytes + maxInputs*numberBytes
	// An entry is padded to this much for each output, so that room for entries implies room for their slots.
	leastBytesPerSlot = 4
)

// A Block is a recipe with its place in the registry.
type Block struct {
	recipe
	id int
	// offsets has where each input lies in an entry, which has size bytes.
	offsets []int
	size    int
	// sweeps is shared with the blocks that differ only in their sites.
	sweeps *sweeps

	// variants are the block for other patterns of traced inputs.
	variants    sync.Map // pattern to *variant
	lastVariant atomic.Pointer[variant]
	varied      atomic.Int32
}

// The registry holds every block of the process, since any log may name any.
var registry = struct {
	sync.Mutex
	byID    atomic.Pointer[[]*Block]
	byKey   map[string]*Block
	byShape map[string]*sweeps
}{byKey: map[string]*Block{}, byShape: map[string]*sweeps{}}

func allBlocks() []*Block {
	if all := registry.byID.Load(); all != nil {
		return *all
	}
	return nil
}

// intern returns the one block of a recipe.
func intern(r recipe) *Block {
	key, shape := r.key(true), r.key(false)
	registry.Lock()
	defer registry.Unlock()
	if b := registry.byKey[key]; b != nil {
		return b
	}
	if registry.byShape[shape] == nil {
		registry.byShape[shape] = &sweeps{}
	}
	b := &Block{recipe: r, id: len(allBlocks()), size: idBytes, sweeps: registry.byShape[shape]}
	for _, traced := range r.traced {
		b.offsets = append(b.offsets, b.size)
		if traced {
			b.size += slotBytes
		} else {
			b.size += numberBytes
		}
	}
	b.size = max(b.size+idBytes, len(r.outputs)*leastBytesPerSlot)
	registry.byKey[key] = b
	registry.byID.Store(new(append(allBlocks(), b)))
	return b
}

// A pattern has a bit for each input of a block that is traced.
type pattern [maxInputs / 64]uint64

// A variant is a block for fewer traced inputs. A zero tangent is not an absent one, so it has its own derivatives.
type variant struct {
	pattern pattern
	block   *Block // nil if no output is traced
	// kept has the outputs of the original that are still traced.
	kept []int
}

// maxVariants bounds the code that is compiled for one block.
const maxVariants = 32

// variant returns nil if the block has too many.
func (b *Block) variant(p pattern) *variant {
	if v := b.lastVariant.Load(); v != nil && v.pattern == p {
		return v
	}
	known, ok := b.variants.Load(p)
	if !ok {
		if b.varied.Load() >= maxVariants {
			return nil
		}
		b.varied.Add(1)
		known, _ = b.variants.LoadOrStore(p, b.newVariant(p))
	}
	b.lastVariant.Store(known.(*variant))
	return known.(*variant)
}

func (b *Block) newVariant(p pattern) *variant {
	traced := make([]bool, b.firstStep())
	for i := range b.traced {
		traced[i] = p[i/64]>>(i%64)&1 != 0
	}
	for _, s := range b.steps {
		traced = append(traced, slices.ContainsFunc(s.arguments(), func(i int) bool { return traced[i] }))
	}
	v := &variant{pattern: p}
	r := recipe{traced: traced[:len(b.traced)], constants: b.constants, steps: b.steps}
	for k, i := range b.outputs {
		if traced[i] {
			v.kept = append(v.kept, k)
			r.outputs = append(r.outputs, i)
		}
	}
	if len(v.kept) > 0 {
		v.block = intern(r)
	}
	return v
}

type singleKey struct {
	op            ir.Op
	site          host.Site
	first, second bool
}

var singles sync.Map // singleKey to *Block

// single returns the block of one operation.
func single(key singleKey) *Block {
	if b, ok := singles.Load(key); ok {
		return b.(*Block)
	}
	arity := key.op.Entry().Arity
	b := intern(recipe{
		traced:  []bool{key.first, key.second}[:arity],
		steps:   []step{{key.op, key.site, [2]int{0, arity - 1}}},
		outputs: []int{arity},
	})
	singles.Store(key, b)
	return b
}

// Takes reports whether a block can hold an operation.
func Takes(op ir.Op) bool {
	e := op.Entry()
	return e.Real != nil && !e.Tests() && (e.Arity == 1 || e.Arity == 2) && !(&ir.Instr{Op: op}).MayFail()
}
