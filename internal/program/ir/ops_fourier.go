package ir

import (
	"fmt"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/array/fft"
)

// OpFFT is the Fourier transform of real or complex numbers along Axes[0]. Its exponent is
// positive if Start[0] is 1, and it divides by the length if Start[1] is.
var OpFFT = newOp()

func init() {
	define(OpFFT, Entry{
		Name: "fft", Go: Spelling{Name: "FFT"}, Arity: 1, JVP: linearInFirst,
		Device: hostOnly,
		Parameters: func(in *Instr) string {
			return fmt.Sprint("axes=", in.Params.Axes, " backward=", in.Params.Start[0] == 1, " divided=", in.Params.Start[1] == 1)
		},
		Shape: func(in *Instr, x []Type) Type {
			in.require(x[0].DType.Inexact() && in.Params.Axes[0] < x[0].Rank(), "it cannot take %v", x[0])
			return Type{DType: array.Promote(x[0].DType, array.Complex64), Shape: x[0].Shape}
		},
		Fill: func(u *Use, out *array.Array) {
			axis, factor := u.Params.Axes[0], 1.0
			if u.Params.Start[1] == 1 {
				factor /= float64(u.Type.Shape[axis])
			}
			fft.Transform(out, u.X[0].Array(), axis, u.Params.Start[0] == 1, factor)
		},
		Transpose: func(u *Use, _ int, ct Value) Value {
			return ct.fourier(u.Params.Axes[0], 1-u.Params.Start[0], u.Params.Start[1]).As(u.X[0].DType())
		},
		Uses: func(u *Use, _ int, used Value) Value { return used.Sum(u.Params.Axes...).Unreduce(u.Params.Axes) },
		Batch: func(u *Use, _ []bool, _ int) Value {
			return u.X[0].fourier(u.Params.Axes[0]+1, u.Params.Start[0], u.Params.Start[1])
		},
	})
}

func (v Value) fourier(axis, backward, divided int) Value {
	return Instr{Op: OpFFT, Params: &Params{Axes: []int{axis}, Start: []int{backward, divided}}}.Apply(v)
}

// FFT returns the Fourier transform along an axis.
func (v Value) FFT(axis int) Value { return v.fourier(axis, 0, 0) }

// IFFT undoes FFT.
func (v Value) IFFT(axis int) Value { return v.fourier(axis, 1, 1) }
