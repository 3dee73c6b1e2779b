package blocklog

import "github.com/nabla-go/nabla/internal/program/ir"

// A Writer is what machine code that records keeps between its calls of Go.
type Writer struct {
	Log *Log
	// Unusual counts the entries that had a plain number where a slot was expected.
	// Idle counts the latest of them that had no slot at all.
	Unusual, Idle int
	idleSince     int // the log's length when Idle was last 0

	// operands has a block's inputs and then its outputs.
	operands [maxInputs + MaxSteps]Operand
}

// append appends an entry whatever its inputs are, and sets the slots of its outputs.
func (w *Writer) append(b *Block) {
	inputs := w.operands[:len(b.traced)]
	outputs := w.operands[len(inputs):][:len(b.outputs)]
	var p pattern
	usual := true
	for i, traced := range b.traced {
		if !traced {
			inputs[i].Slot = Plain
		} else if inputs[i].Slot == Plain {
			usual = false
		} else {
			p[i/64] |= 1 << (i % 64)
		}
	}
	for k := range outputs {
		outputs[k].Slot = Plain
	}
	if !usual {
		w.countUnusual()
	}
	if p == (pattern{}) {
		return
	}
	v := b.variant(p)
	if v == nil {
		w.appendSteps(b, inputs, outputs)
		return
	}
	if v.block == nil {
		return
	}
	if first := w.Log.append(v.block, inputs); first != Plain {
		for i, k := range v.kept {
			outputs[k].Slot = first + i
			w.Log.values[first+i] = outputs[k].Number
		}
	}
}

func (w *Writer) countUnusual() {
	w.Unusual++
	w.Idle++
	if w.Log.count != w.idleSince {
		w.idleSince = w.Log.count
		w.Idle = 0
	}
}

// appendSteps appends a block one operation at a time.
func (w *Writer) appendSteps(b *Block, inputs, outputs []Operand) {
	var room [maxInputs + MaxSteps]Operand
	values := append(room[:0], inputs...)
	for _, x := range b.constants {
		values = append(values, Operand{Plain, x})
	}
	for _, s := range b.steps {
		values = append(values, w.Log.Apply(s.site, s.op, values[s.operands[0]], values[s.operands[1]]))
	}
	for k, i := range b.outputs {
		outputs[k].Slot = values[i].Slot
	}
}

// Differentiates reports whether the result of an operation that a block Takes depends smoothly enough
// on its operands to be traced. Any other is a plain number, since a log never runs on other numbers.
func Differentiates(op ir.Op) bool { return !op.Entry().Flat }
