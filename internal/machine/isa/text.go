package isa

import (
	"encoding/binary"
	"errors"
)

// Text is the code that an encoder has written, with its labels and constants.
type Text struct {
	Code []byte
	// Constants go after the code, at a multiple of 64 bytes.
	Constants []byte
	places    []int32 // of each label
	pooled    map[string]int32
}

// Len returns the bytes of code so far.
func (t *Text) Len() int { return len(t.Code) }

// NewLabel returns a label that Mark has yet to place.
func (t *Text) NewLabel() Label {
	t.places = append(t.places, -1)
	return Label(len(t.places))
}

// Mark places a label at the next instruction.
func (t *Text) Mark(l Label) { t.places[l-1] = int32(len(t.Code)) }

// Place returns where a label is.
func (t *Text) Place(l Label) (int32, error) {
	if t.places[l-1] < 0 {
		return 0, errors.New("isa: a label was never placed")
	}
	return t.places[l-1], nil
}

// Constant returns memory that holds the bytes, whose count is a power of two, and is aligned to that.
func (t *Text) Constant(bytes []byte) Operand {
	at, seen := t.pooled[string(bytes)]
	if !seen {
		if t.pooled == nil {
			t.pooled = map[string]int32{}
		}
		t.Constants = padded(t.Constants, len(bytes))
		at = int32(len(t.Constants))
		t.Constants = append(t.Constants, bytes...)
		t.pooled[string(bytes)] = at
	}
	return Operand{Kind: AmongConstants, Offset: at}
}

// Repeated returns a constant of some bytes that has the same bits in each lane.
func (t *Text) Repeated(f Format, bits uint64, bytes int) Operand {
	lane := binary.LittleEndian.AppendUint64(make([]byte, 0, 8), bits)[:f.LaneBytes()]
	all := make([]byte, 0, 64)
	for len(all) < bytes {
		all = append(all, lane...)
	}
	return t.Constant(all)
}

// Join puts the constants after the code, and returns where they start.
func (t *Text) Join() int32 {
	t.Code = padded(t.Code, 64)
	start := len(t.Code)
	t.Code = append(t.Code, t.Constants...)
	return int32(start)
}

func padded(bytes []byte, multiple int) []byte {
	return append(bytes, make([]byte, -len(bytes)&(multiple-1))...)
}
