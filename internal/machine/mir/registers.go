package mir

import "unsafe"

// Go passes the words of a function's arguments in one set of registers and the floats in another, each in
// order, and its results likewise. So one signature with enough of both can call a function of any other.

// The most of each kind that Registers can pass, on every architecture.
const (
	ArgumentWords, ArgumentFloats = 9, 8
	ResultWords, ResultFloats     = 3, 4
)

// Registers are the arguments of a call, and afterwards its results. The collector does not see pointers in them.
type Registers struct {
	Words  [ArgumentWords]uint64
	Floats [ArgumentFloats]float64
}

type anyFunction func(a, b, c, d, e, f, g, h, i uint64, s, t, u, v, w, x, y, z float64) (
	_, _, _ uint64, _, _, _, _ float64)

// Call calls what a func value holds. Its arguments and results must fit, and have no array or float32 in them.
func (r *Registers) Call(funcValue unsafe.Pointer) {
	f := *(*anyFunction)(unsafe.Pointer(&funcValue))
	w, x := &r.Words, &r.Floats
	w[0], w[1], w[2], x[0], x[1], x[2], x[3] = f(
		w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8],
		x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7])
}
