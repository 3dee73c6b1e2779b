// Package npyfile reads and writes NumPy's .npy files and .npz archives. Its errors give
// the cause alone, so that a caller can put the path in front.
package npyfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/base/memory"
)

// chunk is how many elements move between polls for an interrupt.
const chunk = 1 << 16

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
func Read(file io.Reader, size int64) (*array.Array, error) {
	h, headerSize, err := readHeader(file)
	if err != nil {
		return nil, err
	}
	from, err := sourceOf(h.dtype)
	if err != nil {
		return nil, err
	}
	t := array.Type{DType: from.dtype, Shape: slices.Clone(h.shape)}
	copies := 1
	if h.fortran {
		copies++
		slices.Reverse(t.Shape)
	}
	if err := memory.Reserve(t.Size(), copies*t.DType.Bytes()); err != nil {
		return nil, fmt.Errorf("its header claims the shape %v: %w", h.shape, err)
	}
	cutShort := fmt.Errorf("it is cut short: its header claims the shape %v, which takes %d bytes", h.shape, t.Size()*from.bytes)
	if size >= 0 && size-headerSize < int64(t.Size()*from.bytes) {
		return nil, cutShort
	}
	flat := header{dtype: h.dtype, shape: []int{t.Size()}}
	r, err := npy.NewReader(io.MultiReader(bytes.NewReader(flat.bytes()), file))
	if err != nil {
		return nil, err
	}
	a := array.New(t)
	switch err := from.read(r, a.Data); {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, cutShort
	case err != nil:
		return nil, err
	case h.fortran:
		return reverseAxes(a), nil
	}
	return a, nil
}

// typeOf reads a file's header alone, and returns the type of what Read would give.
func typeOf(file io.Reader) (array.Type, error) {
	h, _, err := readHeader(file)
	if err != nil {
		return array.Type{}, err
	}
	from, err := sourceOf(h.dtype)
	return array.Type{DType: from.dtype, Shape: h.shape}, err
}

// sourceOf takes a dtype as a header gives it, such as <f8.
func sourceOf(descr string) (source, error) {
	for _, order := range []string{"<", ">", "|", "=", ""} {
		for name, from := range sources {
			if descr == order+name {
				return from, nil
			}
		}
	}
	return source{}, fmt.Errorf("its dtype %.60s is not a number or a truth value that a tensor can hold", descr)
}

func same[T any](x T) (T, bool) { return x, true }

func widened[T int8 | int16 | uint8 | uint16](x T) (int32, bool) { return int32(x), true }

func readAs[From, To any](convert func(From) (to To, fits bool)) func(*npy.Reader, any) error {
	return func(r *npy.Reader, into any) error {
		buffer := make([]From, min(chunk, len(into.([]To))))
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
