package ir

import "github.com/nabla-go/nabla/internal/array"

var (
	// OpMove takes its operand to Params.To.
	OpMove = newOp()
)

func init() {
	define(OpMove, Entry{
		Name: "move", Arity: 1, JVP: linearInFirst, Batch: batchLeading, Moves: true,
		Device: planned,
		Shape:  func(_ *Instr, x []Type) Type { return x[0] },
		Eval: func(u *Use) *array.Array {
			switch v, to := u.X[0], u.Params.To; {
			case to == nil:
				return v.Array()
			case to == v.Device():
				return v.boxed
			default:
				return &array.Array{Type: u.Type, Data: to.Put(v.Array())}
			}
		},
		Transpose: func(u *Use, _ int, ct Value) Value {
			return Instr{Op: OpMove, Params: &Params{From: u.Params.To, To: u.Params.From}}.Apply(ct)
		},
	})
}

// To returns v on a device.
func (v Value) To(d Device) Value {
	if v.Device() == d || !v.Present() {
		return v
	}
	return Instr{Op: OpMove, Params: &Params{From: v.Device(), To: d}}.Apply(v)
}

// bringAlong records the transfer of each traced operand from the host to the
// others' device, so that its derivative comes back to where it is.
func bringAlong(x []Value) {
	if d := DeviceOf(x); d != nil {
		for i, v := range x {
			if v.Traced() && v.DType().Inexact() {
				x[i] = v.To(d)
			}
		}
	}
}
