package trace

import (
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// PurposeOf returns what the trace that made a tape was for.
func PurposeOf(tape *ir.Tape) Purpose { return tape.Owner.(*Trace).purpose }

// Detach keeps the trace that v is on from handing its operations to the enclosing traces. The caller
// is to make its program the body of one operation there, whose operands are the tape's Sources.
// A tensor of that trace which is used afterwards is an error of op's.
func Detach(op string, v ir.Value) {
	_, tape := v.Resolve()
	tape.Detach(func(ir.Ref) ir.Value {
		panic(fault.New("%s: the function has a side effect: a tensor that it computed is used outside it", op).
			Advise("Have it return that tensor."))
	})
}
