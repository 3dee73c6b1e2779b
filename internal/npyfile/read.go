// Package npyfile reads and writes NumPy's .npy files. Its errors give the
// cause alone, so that a caller can put the path in front.
package npyfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/host"
	"github.com/nabla-go/nabla/internal/memory"
)

const (
	// maxHeader is the most that version 1 of the format can hold. Only records need more.
	maxHeader = math.MaxUint16
	// chunk is how many elements move between polls for an interrupt.
	chunk = 1 << 16
)

var errDamaged = errors.New("its .npy header is damaged")

// A source is one of NumPy's dtypes, with the dtype that holds its values.
type source struct {
	dtype array.DType
	bytes int
	read  func(r *npy.Reader, into any) error
}

var sources = map[string]source{
	"f8":  {array.Float64, 8, readAs(same[float64])},
	"f4":  {array.Float32, 4, readAs(same[float32])},
	"f2":  {array.Float32, 2, readHalves},
	"c16": {array.Complex128, 16, readAs(same[complex128])},
	"c8":  {array.Complex64, 8, readAs(same[complex64])},
	"i8":  {array.Int64, 8, readAs(same[int64])},
	"i4":  {array.Int32, 4, readAs(same[int32])},
	"i2":  {array.Int32, 2, readAs(widened[int16])},
	"i1":  {array.Int32, 1, readAs(widened[int8])},
	"u8":  {array.Int64, 8, readAs(func(x uint64) (int64, bool) { return int64(x), x <= math.MaxInt64 })},
	"u4":  {array.Uint32, 4, readAs(same[uint32])},
	"u2":  {array.Int32, 2, readAs(widened[uint16])},
	"u1":  {array.Int32, 1, readAs(widened[uint8])},
	"b1":  {array.Bool, 1, readTruths},
}

// Begins reports whether a file that starts with these bytes is a .npy file.
func Begins(start []byte) bool { return bytes.HasPrefix(start, npy.Magic[:]) }

// Read returns the array in a file of the given size, which is negative if unknown.
func Read(file *bufio.Reader, size int64) (*array.Array, error) {
	r, headerSize, err := readHeader(file)
	if err != nil {
		return nil, err
	}
	header := r.Header.Descr
	from, ok := sourceOf(header.Type)
	if !ok {
		return nil, fmt.Errorf("its dtype %.60s is not a number or a truth value that a tensor can hold", header.Type)
	}
	if slices.ContainsFunc(header.Shape, func(length int) bool { return length < 0 }) {
		return nil, errDamaged
	}
	t := array.Type{DType: from.dtype, Shape: slices.Clone(header.Shape)}
	copies := 1
	if header.Fortran {
		copies++
		slices.Reverse(t.Shape)
	}
	if err := memory.Reserve(t.Size(), copies*t.DType.Bytes()); err != nil {
		return nil, fmt.Errorf("its header claims the shape %v: %w", header.Shape, err)
	}
	cutShort := fmt.Errorf("it is cut short: its header claims the shape %v, which takes %d bytes", header.Shape, t.Size()*from.bytes)
	if size >= 0 && size-headerSize < int64(t.Size()*from.bytes) {
		return nil, cutShort
	}
	a := array.New(t)
	switch err := from.read(r, a.Data); {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, cutShort
	case err != nil:
		return nil, err
	case header.Fortran:
		return reverseAxes(a), nil
	}
	return a, nil
}

// readHeader guards npyio, which trusts the header's length and panics on a damaged one.
func readHeader(file *bufio.Reader) (r *npy.Reader, size int64, err error) {
	const versionAt, lengthAt = len(npy.Magic), len(npy.Magic) + 2
	start, _ := file.Peek(lengthAt + 4)
	switch {
	case !Begins(start):
		return nil, 0, errors.New("it is not a .npy file: it does not start as one")
	case len(start) < lengthAt+4:
		return nil, 0, errDamaged
	case start[versionAt] == 1:
		size = int64(lengthAt) + 2 + int64(binary.LittleEndian.Uint16(start[lengthAt:]))
	case start[versionAt] == 2:
		size = int64(lengthAt) + 4 + int64(binary.LittleEndian.Uint32(start[lengthAt:]))
	default:
		return nil, 0, fmt.Errorf("it has version %d of the .npy format, and only 1 and 2 are read", start[versionAt])
	}
	if size > maxHeader {
		return nil, 0, errDamaged
	}
	defer func() {
		if recover() != nil || err != nil {
			err = errDamaged
		}
	}()
	r, err = npy.NewReader(file)
	return r, size, err
}

// sourceOf takes a dtype as a header gives it, such as '<f8' with its quotes.
func sourceOf(descr string) (source, bool) {
	for _, order := range []string{"<", ">", "|", "=", ""} {
		for name, from := range sources {
			if descr == "'"+order+name+"'" {
				return from, true
			}
		}
	}
	return source{}, false
}

func same[T any](x T) (T, bool) { return x, true }

func widened[T int8 | int16 | uint8 | uint16](x T) (int32, bool) { return int32(x), true }

func readAs[From, To any](convert func(From) (to To, fits bool)) func(*npy.Reader, any) error {
	return func(r *npy.Reader, into any) error {
		buffer := make([]From, chunk)
		for part := range slices.Chunk(into.([]To), chunk) {
			host.Poll()
			buffer = buffer[:len(part)]
			if err := r.Read(&buffer); err != nil {
				return err
			}
			for i, x := range buffer {
				var fits bool
				if part[i], fits = convert(x); !fits {
					return fmt.Errorf("it holds %v, which is too large for a tensor's %T", x, part[i])
				}
			}
		}
		return nil
	}
}

// readTruths reads bytes, since NumPy takes any but 0 as true and npyio only 1.
func readTruths(r *npy.Reader, into any) error {
	r.Header.Descr.Type = "'|u1'"
	return readAs(func(x uint8) (uint8, bool) { return min(x, 1), true })(r, into)
}

// readHalves reads bits, since npyio gets the smallest float16s wrong.
func readHalves(r *npy.Reader, into any) error {
	r.Header.Descr.Type = strings.Replace(r.Header.Descr.Type, "f", "u", 1)
	return readAs(func(bits uint16) (float32, bool) {
		const exponent, rebias = 0x7c00, 0x1p112
		shifted := uint32(bits&0x8000)<<16 | uint32(bits&0x7fff)<<13
		if bits&exponent == exponent {
			return math.Float32frombits(shifted | 0xff<<23), true
		}
		return math.Float32frombits(shifted) * rebias, true
	})(r, into)
}

func reverseAxes(a *array.Array) *array.Array {
	order := make([]int, a.Rank())
	for i := range order {
		order[i] = a.Rank() - 1 - i
	}
	return array.Transpose(a, order)
}
