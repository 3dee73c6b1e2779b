package simd

import (
	"math/bits"
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/isa"
	"github.com/nabla-go/nabla/internal/machine/native"
)

// Rows describes a copy of Count rows of Bytes each. The rows of either side are some bytes apart.
type Rows struct {
	Dst, Src                         unsafe.Pointer
	Count, Bytes, DstApart, SrcApart int
	// Repeats is how many more such sheets of rows there are. In the destination they follow one another.
	// In the source, SrcSkip leads from past the last row of one to the next.
	Repeats, SrcSkip int
}

const (
	// mostMoves is how many a row may take without a loop.
	mostMoves = 8
	// movesInRound is how many a turn of that loop has.
	movesInRound = 4
)

// copies has the routines by whether they spread, the log of the bytes in a move, and the moves in a row or 0 for a loop.
var copies [2][7][mostMoves + 1]native.Routine

// Copy copies the rows, of elements of 4 bytes if they are single and otherwise of 8. With spread, a row of
// the source is one element, which fills its row of the destination. It reports false if there is no code for that.
func (r *Rows) Copy(path native.Path, single, spread bool) (done bool) {
	if path == native.Portable {
		return false
	}
	logWidth := bits.Len(uint(min(r.Bytes, path.Format(single).Bytes))) - 1
	moves := (r.Bytes-1)>>logWidth + 1
	if moves > mostMoves {
		moves = 0
	}
	routines := &copies[0]
	if spread {
		routines = &copies[1]
	}
	code := routines[logWidth][moves].For(path, single, func(a isa.Assembler) { writeCopy(a, spread, 1<<logWidth, moves) })
	if code != nil {
		code.Call(unsafe.Pointer(r), r.Repeats+1)
	}
	return code != nil
}

// CopyRows copies some rows of a length, which on either side are some elements apart. An element has 4 or more bytes,
// and no pointers.
func CopyRows[T any](dst []T, dstApart int, src []T, srcApart, count, length int) {
	// Machine code checks no bounds.
	_ = dst[(count-1)*dstApart+length-1]
	_ = src[(count-1)*srcApart+length-1]
	size := int(unsafe.Sizeof(dst[0]))
	rows := Rows{
		Dst: unsafe.Pointer(&dst[0]), DstApart: dstApart * size,
		Src: unsafe.Pointer(&src[0]), SrcApart: srcApart * size,
		Count: count, Bytes: length * size,
	}
	if count > 1 && rows.Copy(native.Current(), size == 4, false) {
		return
	}
	for i := range count {
		copy(dst[i*dstApart:][:length], src[i*srcApart:])
	}
}

// writeCopy has the last moves of a row end where it does, and so overlap those before. That needs no masks.
func writeCopy(a isa.Assembler, spread bool, width, moves int) {
	const dst, src, count, last, dstApart, srcApart = isa.R6, isa.R7, isa.R8, isa.R9, isa.R10, isa.R11
	move := func(to, from isa.Operand) {
		if !spread {
			a.LoadBytes(0, from, width)
		}
		a.StoreBytes(to, 0, width)
	}
	round := func(start isa.Reg, n int) {
		for i := range n {
			move(dst.At(i*width).Plus(start, 1), src.At(i*width).Plus(start, 1))
		}
	}
	lastMoves := 1
	if moves == 0 {
		lastMoves = movesInRound
	}
	loadArguments(a, dst, src, count, last, dstApart, srcApart)
	a.AddNumber(last, -lastMoves*width)

	row := isa.Here(a)
	if spread {
		a.Broadcast(0, src.At(0))
	}
	for i := range moves - 1 {
		move(dst.At(i*width), src.At(i*width))
	}
	if moves == 0 {
		a.Set(position, 0)
		again := isa.Here(a)
		round(position, movesInRound)
		a.AddNumber(position, movesInRound*width)
		a.JumpIf(position, isa.IsBelow, last, again)
	}
	round(last, lastMoves)
	a.Add(dst, dstApart)
	a.Add(src, srcApart)
	a.CountDown(count, 1, row)

	var r Rows
	argument := func(dst isa.Reg, offset uintptr) { a.LoadInteger(dst, isa.Arguments.At(int(offset))) }
	argument(isa.Spare, unsafe.Offsetof(r.SrcSkip))
	a.Add(src, isa.Spare)
	argument(count, unsafe.Offsetof(r.Count))
	a.CountDown(isa.Count, 1, row)
}
