package blocklog

import (
	"math"
	"slices"

	"github.com/nabla-go/nabla/internal/program/ir"
)

// This file is the trade between a log and its tape.

// A transfer says that a node of the tape has the numbers of some slots.
type transfer struct {
	node ir.Ref
	typ  ir.Type
	// slots lists them, unless they follow each other from first on, as those of an import do.
	slots []int32
	first int
	// numbers has those of a list, for the places where it has Plain.
	numbers []float64
}

func (t *transfer) slot(i int) int {
	if t.slots != nil {
		return int(t.slots[i])
	}
	return t.first + i
}

// An importedValue is what a tracer from outside the log stands for in it.
type importedValue struct {
	bits uint64
	Operand
	_ uint64 // to a power of two
}

// traffic has what has been traded, so that nothing is traded twice.
type traffic struct {
	known map[uint64]Operand // by a tracer's bits
	// cache has some of known, at the low bits of each, for machine code.
	cache []importedValue
	nodes map[int]ir.Ref // by slot
}

func (l *Log) setImportCache(size int) {
	l.cache = make([]importedValue, size)
	l.imported = &l.cache[0]
	l.importMask = uint64(size - 1)
}

// Known returns what x stands for, if it is a tracer of the log or has been imported.
func (l *Log) Known(x float64) (Operand, bool) {
	if slot, own := l.Slot(x); own && slot < l.count {
		return Operand{slot, l.values[slot]}, true
	}
	bits := math.Float64bits(x)
	known, ok := l.known[bits]
	if ok {
		l.cache[bits&l.importMask] = importedValue{bits: bits, Operand: known}
	}
	return known, ok
}

// Import gives a slot to the tracer x of a scalar node, unless no derivative is taken through it.
func (l *Log) Import(x float64, node ir.Ref, number float64, varied bool) Operand {
	imported := Operand{Plain, number}
	if varied {
		imported.Slot = l.ImportAll(node, ir.Type{}, []float64{number})
	}
	if l.known == nil {
		l.known = map[uint64]Operand{}
	}
	l.known[math.Float64bits(x)] = imported
	const sparseness = 4 // since not every node of the tape is imported
	if sparseness*len(l.known) > len(l.cache) {
		l.setImportCache(max(256, 4*len(l.cache)))
	}
	return imported
}

// ImportAll gives slots to the elements of a node, and returns the first, or Plain if the log has ended.
func (l *Log) ImportAll(node ir.Ref, typ ir.Type, numbers []float64) (first int) {
	if !l.makeRoom(0, len(numbers)) {
		return Plain
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	first = l.count
	copy(l.values[first:], numbers)
	l.imports = append(l.imports, transfer{node: node, typ: typ, first: first})
	if typ.Equal(ir.Type{}) {
		l.noteNode(first, node)
	}
	l.nextRun(len(numbers), l.unused())
	return first
}

func (l *Log) noteNode(slot int, node ir.Ref) {
	if l.nodes == nil {
		l.nodes = map[int]ir.Ref{}
	}
	l.nodes[slot] = node
}

// Export returns the node of a slot. If there is none yet, it has add make one, which may fail.
func (l *Log) Export(slot int, add func(number float64) (ir.Ref, bool)) (node ir.Ref, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if node, ok = l.nodes[slot]; ok || slot >= len(l.values) || l.Ended() {
		return node, ok
	}
	if node, ok = add(l.values[slot]); ok {
		l.noteNode(slot, node)
		l.exports = append(l.exports, transfer{node: node, first: slot})
	}
	return node, ok
}

// ExportAll returns one node for a list of plain numbers and the log's tracers, of which there is at least one.
// It has add make the node, unless the list is an import as it came.
func (l *Log) ExportAll(list []float64, typ ir.Type, add func(numbers []float64) (ir.Ref, bool)) (node ir.Ref, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.Ended() {
		return 0, false
	}
	t := transfer{typ: typ, slots: make([]int32, len(list)), numbers: slices.Clone(list)}
	first, _ := l.Slot(list[0])
	inOrder := true
	for i, x := range list {
		t.slots[i] = Plain
		if slot, own := l.Slot(x); own && slot < len(l.values) {
			t.slots[i] = int32(slot)
			t.numbers[i] = l.values[slot]
		}
		inOrder = inOrder && int(t.slots[i]) == first+i
	}
	at, isImport := slices.BinarySearchFunc(l.imports, first, func(t transfer, slot int) int { return t.first - slot })
	if inOrder && isImport && l.imports[at].typ.Equal(typ) {
		return l.imports[at].node, true
	}
	if t.node, ok = add(t.numbers); ok {
		l.exports = append(l.exports, t)
	}
	return t.node, ok
}
