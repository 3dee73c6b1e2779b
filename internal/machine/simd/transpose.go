package simd

import (
	"math/bits"
	"unsafe"

	"github.com/nabla-go/nabla/internal/machine/isa"
	"github.com/nabla-go/nabla/internal/machine/native"
)

// partBytes is the part of a vector within which lanes move cheaply.
const partBytes = 16

// transpositions has the routines by the log of the bytes in an element.
var transpositions [5]native.Routine

// A transposition is what those are called with. Its distances are in bytes.
type transposition struct {
	dst, src           unsafe.Pointer
	dstApart, srcApart int
	// A band has as many rows as a vector has elements, and a step as many columns as a part has.
	bands, steps int
}

// Transpose writes the transpose of a rows×cols matrix to dst. Each has its rows some elements apart, and
// the two do not overlap. An element has 4, 8 or 16 bytes, and no pointers.
func Transpose[T any](dst []T, dstApart int, src []T, srcApart, rows, cols int) {
	// Machine code checks no bounds.
	_ = dst[(cols-1)*dstApart+rows-1]
	_ = src[(rows-1)*srcApart+cols-1]
	size, path := int(unsafe.Sizeof(src[0])), native.Current()
	if path == native.AVX512 {
		path = native.AVX2 // longer vectors would take as many loads
	}
	code := transpositions[bits.TrailingZeros(uint(size))].For(path, size == 4, func(a isa.Assembler) {
		writeTransposition(a, size)
	})
	// A block leaves few lines of the cache half used, unless the rows of dst are so close that it holds them all.
	const blockRows, closeBytes = 64, 512
	blockCols := max(64/size, 8)
	if dstApart*size <= closeBytes {
		blockCols = 256
	}
	band, step := max(path.Format(false).Bytes/size, 1), partBytes/size
	t := transposition{dstApart: dstApart * size, srcApart: srcApart * size}
	for top := 0; top < rows; top += blockRows {
		for left := 0; left < cols; left += blockCols {
			to, from := dst[left*dstApart+top:], src[top*srcApart+left:]
			height, width := min(blockRows, rows-top), min(blockCols, cols-left)
			down, across := height&-band, width&-step
			if code == nil || down == 0 || across == 0 {
				transposeInGo(to, dstApart, from, srcApart, height, width)
				continue
			}
			t.dst, t.src = unsafe.Pointer(&to[0]), unsafe.Pointer(&from[0])
			t.bands, t.steps = down/band, across/step
			code.Call(unsafe.Pointer(&t), 0)
			if across < width {
				transposeInGo(to[across*dstApart:], dstApart, from[across:], srcApart, down, width-across)
			}
			if down < height {
				transposeInGo(to[down:], dstApart, from[down*srcApart:], srcApart, height-down, width)
			}
		}
	}
}

func transposeInGo[T any](dst []T, dstApart int, src []T, srcApart, rows, cols int) {
	for i := range rows {
		for j, x := range src[i*srcApart:][:cols] {
			dst[j*dstApart+i] = x
		}
	}
}

// writeTransposition loads each part of a vector from a row of its own, which leaves only squares of one part to turn.
func writeTransposition(a isa.Assembler, size int) {
	const dst, src, dstApart, srcApart, bands, steps = isa.R5, isa.R6, isa.R7, isa.R8, isa.R9, isa.R10
	const to, from, row, secondPart = isa.R11, isa.Count, isa.Spare, isa.Scratch
	side, parts := isa.Vec(partBytes/size), a.Format().Bytes/partBytes
	loadArguments(a, dst, src, dstApart, srcApart, bands)
	a.Set(secondPart, 0)
	for range side {
		a.Add(secondPart, srcApart)
	}

	band := isa.Here(a)
	a.LoadInteger(steps, isa.Arguments.At(int(unsafe.Offsetof(transposition{}.steps))))
	a.Copy(to, dst)
	a.Copy(from, src)
	step := isa.Here(a)
	a.Copy(row, from)
	for i := range side {
		a.LoadParts(i, []isa.Operand{row.At(0), row.At(0).Plus(secondPart, 1)}[:parts]...)
		a.Add(row, srcApart)
	}
	square, spare := isa.Vec(0), side
	for n := side; n > 1; n /= 2 {
		for i := range side / 2 {
			a.Vector(isa.ZipLower, spare+2*i, square+i, (square + side/2 + i).Operand())
			a.Vector(isa.ZipUpper, spare+2*i+1, square+i, (square + side/2 + i).Operand())
		}
		square, spare = spare, square
	}
	for i := range side {
		a.Store(to.At(0), square+i)
		a.Add(to, dstApart)
	}
	a.AddNumber(from, partBytes)
	a.CountDown(steps, 1, step)

	a.AddNumber(dst, a.Format().Bytes)
	for range parts {
		a.Add(src, secondPart)
	}
	a.CountDown(bands, 1, band)
}
