package mir

import "encoding/binary"

// An assembly is code whose labels are not all known yet, and the constants that follow it.
type assembly struct {
	text       []byte
	labels     []int
	references []reference
	constants  []int64
	constantAt map[int64]label
}

// A reference is a place in the code that must be told where a label is.
type reference struct {
	at int
	to label
}

func (a *assembly) newLabel() label {
	a.labels = append(a.labels, -1)
	return label(len(a.labels) - 1)
}

func (a *assembly) bind(l label) { a.labels[l] = len(a.text) }

// refer notes that what is written next refers to a label.
func (a *assembly) refer(to label) { a.references = append(a.references, reference{len(a.text), to}) }

func (a *assembly) word(w uint32) { a.text = binary.LittleEndian.AppendUint32(a.text, w) }

// constant returns the label of 8 bytes in the pool.
func (a *assembly) constant(bits int64) label {
	if a.constantAt == nil {
		a.constantAt = map[int64]label{}
	}
	if _, pooled := a.constantAt[bits]; !pooled {
		a.constantAt[bits] = a.newLabel()
		a.constants = append(a.constants, bits)
	}
	return a.constantAt[bits]
}

// maxCode is as far as a conditional branch of arm64 reaches.
const maxCode = 1 << 20

// link appends the pool, and has patch fill in each reference, given how far ahead its label lies.
func (a *assembly) link(patch func(word uint32, distance int) uint32) ([]byte, error) {
	a.text = append(a.text, make([]byte, -len(a.text)&(wordBytes-1))...)
	for _, bits := range a.constants {
		a.bind(a.constantAt[bits])
		a.text = binary.LittleEndian.AppendUint64(a.text, uint64(bits))
	}
	a.text = append(a.text, make([]byte, wordBytes)...) // a mask is read as 16 bytes
	if len(a.text) >= maxCode {
		return nil, ErrTooLarge
	}
	for _, r := range a.references {
		word := a.text[r.at:]
		binary.LittleEndian.PutUint32(word, patch(binary.LittleEndian.Uint32(word), a.labels[r.to]-r.at))
	}
	return a.text, nil
}
