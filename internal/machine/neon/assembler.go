// Package neon encodes the instructions of package isa for arm64, with its vectors of 16 bytes.
//
// arm64 has no operands in memory and no masked loads, so those take several
// instructions here. The integer registers of isa are X0 and on, in their order.
package neon

import (
	"encoding/binary"
	"errors"

	"github.com/nabla-go/nabla/internal/machine/isa"
)

// The integer registers that the encoder keeps to itself. X18 is the system's, and X27 to X29 are Go's.
const (
	tailBits  = 13 // has a one for each lane in the tail
	constants = 14 // the address of the first
	savedLink = 15
	indexed   = 16 // the sum of a base and an index
	temporary = 17
	link      = 30
	zero      = 31
)

// The vector registers that it keeps to itself.
const (
	tailMask isa.Vec = 29 + iota
	compared
	fetched // an operand from memory
)

type assembler struct {
	isa.Text
	format  isa.Format
	jumps   []jump
	entries []int // where the address of the constants is taken
	// sum says which base and index the register indexed has the sum of, if Scale is not 0.
	sum isa.Operand
}

// A jump is an instruction that has the distance to a label, in words, in some of its bits.
type jump struct {
	at          int
	to          isa.Label
	shift, bits uint
}

// New returns an assembler for a format of 16 bytes.
func New(f isa.Format) isa.Assembler { return &assembler{format: f} }

func (a *assembler) Format() isa.Format { return a.format }

func (a *assembler) Traits() isa.Traits { return isa.Traits{Registers: int(tailMask)} }

func (a *assembler) emit(word uint32) { a.Code = binary.LittleEndian.AppendUint32(a.Code, word) }

// three emits an instruction with the usual fields for a result and two operands.
func three[R ~uint8 | ~int](a *assembler, opcode uint32, dst, x, y R) {
	a.emit(opcode | uint32(y)<<16 | uint32(x)<<5 | uint32(dst))
}

func (a *assembler) patch(at int, bits uint32) {
	binary.LittleEndian.PutUint32(a.Code[at:], binary.LittleEndian.Uint32(a.Code[at:])|bits)
}

var errTooLong = errors.New("neon: a routine is longer than its jumps reach")

func (a *assembler) Finish() ([]byte, error) {
	start := uint32(a.Join())
	for _, at := range a.entries {
		pages := start>>12 - uint32(at)>>12
		a.patch(at, pages&3<<29|pages>>2<<5)
		a.patch(at+4, start&0xfff<<10)
	}
	for _, j := range a.jumps {
		goal, err := a.Place(j.to)
		if err != nil {
			return nil, err
		}
		words := (int(goal) - j.at) / 4
		if reach := 1 << (j.bits - 1); words < -reach || words >= reach {
			return nil, errTooLong
		}
		a.patch(j.at, uint32(words)&(1<<j.bits-1)<<j.shift)
	}
	return a.Code, nil
}

func (a *assembler) Enter() {
	const addressOfPage = 0x90000000
	a.forget()
	a.entries = append(a.entries, a.Len())
	a.emit(addressOfPage | constants)
	a.withNumber(addNumber, constants, constants, 0)
}

// forget is for where a register may change, or be reached from elsewhere.
func (a *assembler) forget() { a.sum = isa.Operand{} }

func (a *assembler) Mark(l isa.Label) {
	a.forget()
	a.Text.Mark(l)
}

func (a *assembler) branch(opcode uint32, to isa.Label, shift, bits uint) {
	a.jumps = append(a.jumps, jump{a.Len(), to, shift, bits})
	a.emit(opcode)
}

var conditions = [...]uint32{isa.Is: 0x0, isa.IsBelow: 0xb, isa.IsAbove: 0xc, isa.IsAtMost: 0xd}

func (a *assembler) branchIf(c isa.Condition, to isa.Label) {
	a.branch(0x54000000|conditions[c], to, 5, 19)
}

func (a *assembler) JumpIf(x isa.Reg, c isa.Condition, y isa.Reg, to isa.Label) {
	three(a, subtract|setsFlags, zero, x, y)
	a.branchIf(c, to)
}

func (a *assembler) JumpIfNumber(x isa.Reg, c isa.Condition, y int, to isa.Label) {
	a.withNumber(subtractNumber|setsFlags, zero, x, y)
	a.branchIf(c, to)
}

func (a *assembler) CountDown(x isa.Reg, n int, to isa.Label) {
	a.forget()
	a.withNumber(subtractNumber|setsFlags, x, x, n)
	a.branchIf(isa.IsAbove, to)
}

func (a *assembler) Call(to isa.Label) {
	a.Copy(savedLink, link)
	a.branch(0x94000000, to, 0, 26)
	a.Copy(link, savedLink)
}

func (a *assembler) Return() { a.emit(0xd65f03c0) }
