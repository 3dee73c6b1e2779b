package ir

import (
	"strings"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
)

// An Op names an entry of the table. Its number means nothing: what is true of an operation is in its entry.
type Op uint8

// The operations that inner loops switch on are constants. Every other is
// declared with newOp, in the file that defines its entry.
const (
	OpInput Op = iota
	OpConst
	OpGuard
	OpCall
	OpStopGrad
	OpConvert
	OpBlock
	OpAdd
	OpSub
	OpMul
	OpDiv
	OpNeg

	constantOps
)

// MaxOps is the length of an array that any Op can index.
const MaxOps = 1 << 8

// NumOps is how many operations there are.
var NumOps = constantOps

var table [MaxOps]Entry

// newOp declares an operation. Rules name each other in cycles, which Go forbids
// in the initial value of a variable, so the entry follows in a call of define.
func newOp() Op {
	NumOps++
	return NumOps - 1
}

// define gives an operation its entry. Nothing changes the entry afterwards.
func define(op Op, e Entry) {
	if table[op].Name != "" {
		panic("ir: " + table[op].Name + " is defined again as " + e.Name)
	}
	if e.Go.Name == "" {
		e.Go.Name = strings.ToUpper(e.Name[:1]) + e.Name[1:]
	}
	if e.Formula.Text == "" {
		e.Formula.Notation = Named(e.Name)
	}
	if e.Fill != nil {
		e.Eval = func(u *Use) *array.Array {
			out := array.Blank(u.Type)
			e.Fill(u, out)
			return out
		}
	}
	table[op] = e
}

// Declare adds an operation whose rules need a package above this one, as those that differentiate or run
// a body do. Call it while that package is initialised.
func Declare(e Entry) Op {
	op := newOp()
	define(op, e)
	return op
}

// An Entry is all that is known of one operation.
//
// An elementwise operation has a Kernel, and shares its shape rule and its
// batching with the others: operands of one dtype are broadcast. Every other
// has Shape, Eval and Batch. The derivative is given by one of Flat, Partials
// and JVP. A linear operation has Transpose as well. An operation that has several
// results has all its rules in Several instead.
//
// An operation's Taylor series is given by Series. Without one, it is linear if
// the operation has a Transpose, and otherwise follows from the derivative.
type Entry struct {
	Name  string
	Arity int // -1 for any number of operands

	array.Kernel
	Result   result
	Booleans bool // Kernel.Int also serves Bool operands

	Several *Several

	// Shape checks the operands' types and returns the result's.
	Shape func(in *Instr, x []Type) Type
	Eval  func(u *Use) *array.Array
	// Fill may stand in for Eval. It writes all of the result and keeps no operand, so their memory may be on loan.
	Fill func(u *Use, out *array.Array)
	// Remembers means that Fill can save work by Use.Memo.
	Remembers bool
	// Lower, if set, does the same by simpler operations. See Program.Lowered.
	Lower func(u *Use) Value
	// Pointwise means that an operation with no Kernel is elementwise all the same.
	Pointwise bool
	// Device is how a GPU does it, unless Lower says.
	Device DeviceText
	// Fails reports whether Eval or the kernel can panic for some numbers. Nil means never.
	Fails func(in *Instr) bool

	// Go is how Go spells it, and Formula how mathematics does.
	Go      Spelling
	Formula Formula
	// Parameters, if set, writes the parameters for a listing.
	Parameters func(in *Instr) string

	// Whole is the position, from 1, of an operand that is always a whole number, as an order is.
	Whole int
	// Compares means that it says how two numbers lie to each other.
	Compares bool
	// Chooses means that it only picks among its operands, or says which one wins.
	Chooses bool
	// Entire means that it has no singularity anywhere in the complex plane. What is linear need not say so.
	Entire bool
	// Factorises means that it rests on a factorisation of a matrix.
	Factorises bool

	// Flat means that the derivative is absent.
	Flat bool
	// Partials has the derivative in each operand, as a formula, or nil where it is absent.
	Partials []Partial
	// JVP returns the result's tangent. Some of dx may be Absent, but not all.
	JVP func(u *Use, dx []Value) Value
	// Counts, for an elementwise choice, says where the i-th operand is not passed over.
	// Elsewhere it adds nothing to the derivative, not even NaN.
	Counts func(x []Value, i int) Value
	// Transpose returns the adjoint, applied to ct, of the operation as a linear
	// map of its i-th operand. It may use only the type of that operand. An
	// elementwise rule leaves it to its caller to undo broadcasting.
	Transpose func(u *Use, i int, ct Value) Value
	// Linear says in which operands an operation with a Transpose is linear.
	Linear Linearity
	// Moves means that Transpose only moves elements, and so can move a mask too.
	Moves bool
	// Uses, for another linear operation, says which elements of the i-th operand those of the result read.
	Uses func(u *Use, i int, used Value) Value

	// Series returns the function that gives the result's coefficients after the first.
	Series func(j *Jet) recurrence
	// Kink means that where the operation is not smooth, Series follows the curve
	// for t ≥ 0, and so differs from the derivative.
	Kink bool

	// Batch does the operation for each row. The operands that are batched, and
	// the result, have a leading axis of that length; u.Type does not.
	Batch func(u *Use, batched []bool, rows int) Value
}

// A Linearity says which operands of an operation may be tangents.
type Linearity uint8

// The ways to be linear.
const (
	InFirst Linearity = iota
	InEach            // in any one, with the others held fixed
	InRest            // in any one but the first
	InAll             // in all at once, but for a condition
	InPairs           // in one of each pair, all at once
)

// A Use is one application of an operation, as a rule sees it.
type Use struct {
	Instr
	X []Value
	Y Value // for derivatives only
	// Results stands in for Y where there are several.
	Results []Value
	// Masks, for a VJP, says where each result is used at all. Absent means everywhere.
	Masks []Value
	// Memo, if set, is shared by the uses of one operation on the same first operand, in one run of a program.
	Memo *any
}

// With applies the same operation to other operands.
func (u *Use) With(x ...Value) Value {
	in := u.Instr
	in.Mark = Mark{}
	return in.Apply(x...)
}

// A Partial is a formula for a derivative of y = op(x...).
type Partial func(x []Value, y Value) Value

// A result says how an elementwise operation's dtype follows from its operands'.
type result uint8

const (
	sameDType result = iota
	boolean
	realPart
)

// Entry returns the table's entry for op.
func (op Op) Entry() *Entry { return &table[op] }

func (op Op) String() string { return table[op].Name }

// Elementwise reports whether the operation has a Kernel.
func (e *Entry) Elementwise() bool { return e.Real != nil || e.Int != nil || e.Complex != nil }

// Tests reports whether an elementwise operation gives truth values.
func (e *Entry) Tests() bool { return e.Result == boolean }

// Accepts reports whether an elementwise operation is defined on a dtype.
func (e *Entry) Accepts(d array.DType) bool {
	switch d.Kind() {
	case array.Boolean:
		return e.Booleans
	case array.Integer:
		return e.Int != nil
	case array.Real:
		return e.Real != nil
	}
	return e.Complex != nil
}

// MayFail reports whether the operation can panic for some numbers of the right type.
func (in *Instr) MayFail() bool { return table[in.Op].Fails != nil && table[in.Op].Fails(in) }

func always(*Instr) bool { return true }

func (e *Entry) resultDType(operands array.DType) array.DType {
	switch e.Result {
	case boolean:
		return array.Bool
	case realPart:
		return operands.RealPart()
	}
	return operands
}

func (e *Entry) resultType(in *Instr, x []Type) Type {
	in.require(len(x) == e.Arity || (e.Arity < 0 && len(x) > 0), "it cannot take %d operands", len(x))
	if e.Several != nil {
		return in.checkSeveral(x)
	}
	if !e.Elementwise() {
		return e.Shape(in, x)
	}
	t := x[len(x)-1]
	if !e.Accepts(t.DType) {
		panic(fault.New("%s is not defined on %s", e.Name, t.DType).Advise("Convert the tensor with As."))
	}
	for i, operand := range x {
		want := t.DType
		if in.Op == OpSelect && i == 0 {
			want = array.Bool
		}
		if operand.DType != want {
			panic(fault.New("%s: operand %d is %s, not %s", e.Name, i, operand.DType, want))
		}
		shape, ok := array.BroadcastShape(t.Shape, operand.Shape)
		if !ok {
			panic(fault.New("%s: shapes %v and %v do not broadcast", e.Name, operand.Shape, t.Shape))
		}
		t.Shape = shape
	}
	return Type{DType: e.resultDType(t.DType), Shape: t.Shape}
}

// require is for shape rules.
func (in *Instr) require(ok bool, format string, args ...any) {
	if !ok {
		panic(fault.New(table[in.Op].Name+": "+format, args...))
	}
}
