package ir

import (
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
)

// An Op names an entry of the table.
type Op uint8

// The operations. Each is described where its entry is defined.
const (
	OpInput Op = iota
	OpConst
	OpGuard
	OpCall
	OpStopGrad
	OpMove

	OpAdd
	OpSub
	OpMul
	OpDiv
	OpNeg
	OpFMA
	OpSumProducts
	OpLdexp
	OpMod
	OpRemainder
	OpPow
	OpPowTerm
	OpPowLog
	OpConvert
	OpConj
	OpReal
	OpImag

	OpAbs
	OpSign
	OpCopysign
	OpMax
	OpMin
	OpMathMax
	OpMathMin
	OpShare
	OpClamp
	OpFloor
	OpCeil
	OpTrunc
	OpRound
	OpRoundToEven
	OpLogb

	OpExp
	OpExp2
	OpExpm1
	OpLog
	OpLog2
	OpLog10
	OpLog1p
	OpSqrt
	OpRsqrt
	OpCbrt
	OpHypot
	OpSigmoid
	OpSoftplus
	OpErf
	OpErfc
	OpErfinv
	OpErfcinv
	OpGamma
	OpLgamma
	OpGammaSign
	OpPolygamma
	OpTaint

	OpSin
	OpCos
	OpTan
	OpAsin
	OpAcos
	OpAtan
	OpAtan2
	OpSinh
	OpCosh
	OpTanh
	OpAsinh
	OpAcosh
	OpAtanh
	OpSech2
	OpOneMinusSquare

	OpLess
	OpLessEqual
	OpEqual
	OpNotEqual
	OpIsNaN
	OpIsInf
	OpSignbit
	OpAnd
	OpOr
	OpNot
	OpSelect

	OpReshape
	OpBroadcast
	OpTranspose
	OpSlice
	OpPad
	OpConcat
	OpBlock
	OpAssemble

	OpCheckIndex
	OpGather
	OpScatter

	OpSum
	OpCumSum
	OpNorm
	OpReduceMax
	OpReduceMin
	OpArgMax
	OpArgMin

	OpMatMul
	OpSolve
	OpDet
	OpRegularDet
	OpCofactor
	OpEliminators
	OpCholesky
	OpEigh
	OpEigenvalues
	OpEigenvectors
	OpQR
	OpQ
	OpR
	OpSVD
	OpLeftVectors
	OpSingularValues
	OpRightVectors

	NumOps
)

// An Entry is all that is known of one operation.
//
// An elementwise operation has a Kernel, and shares its shape rule and its
// batching with the others: operands of one dtype are broadcast. Every other
// has Shape, Eval and Batch. The derivative is given by one of Flat, Partials
// and JVP. A linear operation has Transpose as well.
//
// An operation's Taylor series is given by Series. Without one, it is linear if
// the operation has a Transpose, and otherwise follows from the derivative.
type Entry struct {
	Name  string
	Arity int // -1 for any number of operands

	array.Kernel
	Result   result
	Booleans bool // Kernel.Int also serves Bool operands

	// Shape checks the operands' types and returns the result's.
	Shape func(in *Instr, x []Type) Type
	Eval  func(u *Use) *array.Array
	// Lower, if set, does the same by simpler operations. See Program.Lowered.
	Lower func(u *Use) Value
	// Pointwise means that an operation with no Kernel is elementwise all the same.
	Pointwise bool
	// Device is how a GPU does it, unless Lower says.
	Device DeviceText
	// Fails reports whether Eval or the kernel can panic for some numbers. Nil means never.
	Fails func(in *Instr) bool

	// Flat means that the derivative is absent.
	Flat bool
	// Partials has the derivative in each operand, as a formula, or nil where it is absent.
	Partials []Partial
	// JVP returns the result's tangent. Some of dx may be Absent, but not all.
	JVP func(u *Use, dx []Value) Value
	// Transpose returns the adjoint, applied to ct, of the operation as a linear
	// map of its i-th operand. It may use only the type of that operand. An
	// elementwise rule leaves it to its caller to undo broadcasting.
	Transpose func(u *Use, i int, ct Value) Value
	// Linear says in which operands an operation with a Transpose is linear.
	Linear Linearity
	// Moves means that Transpose only moves elements, and so can move a mask too.
	Moves bool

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

var table [NumOps]Entry

// Entry returns the table's entry for op.
func (op Op) Entry() *Entry { return &table[op] }

func (op Op) String() string { return table[op].Name }

// Elementwise reports whether the operation has a Kernel.
func (e *Entry) Elementwise() bool { return e.Real != nil || e.Int != nil || e.Complex != nil }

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

// Tangent returns the tangent of u.Y for the operands' tangents, of which some may be Absent.
func (u *Use) Tangent(dx []Value) Value {
	e := &table[u.Op]
	if e.Flat || !u.Type.DType.Inexact() {
		return Absent
	}
	dy := Absent
	if e.JVP != nil {
		dy = e.JVP(u, dx)
	} else {
		for i, partial := range e.Partials {
			if partial != nil && dx[i].Present() {
				dy = Plus(dy, partial(u.X, u.Y).Mul(dx[i]))
			}
		}
	}
	if !dy.Present() {
		return Absent
	}
	return dy.Broadcast(u.Type.Shape...)
}

// Plus adds two derivatives, of which either may be Absent.
func Plus(a, b Value) Value {
	switch {
	case !a.Present():
		return b
	case !b.Present():
		return a
	}
	return a.Add(b)
}

// linearInFirst is the JVP of an operation that is linear in its first operand and flat in the rest.
func linearInFirst(u *Use, dx []Value) Value { return u.replacing(0, dx[0]) }

// multilinear is the JVP of an operation that is linear in each operand by itself.
func multilinear(u *Use, dx []Value) Value {
	dy := Absent
	for i := range dx {
		dy = Plus(dy, u.replacing(i, dx[i]))
	}
	return dy
}

// replacing applies the operation with v as its i-th operand, in which it is linear.
func (u *Use) replacing(i int, v Value) Value {
	if !v.Present() {
		return Absent
	}
	var few [3]Value
	x := append(few[:0], u.X...)
	x[i] = v
	return u.With(x...)
}

// Batched does the operation for each row; see Entry.Batch.
func (u *Use) Batched(batched []bool, rows int) Value {
	if e := &table[u.Op]; !e.Elementwise() {
		return e.Batch(u, batched, rows)
	}
	return batchPointwise(u, batched, rows)
}

func batchPointwise(u *Use, batched []bool, _ int) Value {
	x := make([]Value, len(u.X))
	for i, v := range u.X {
		if x[i] = v; batched[i] {
			x[i] = v.Expand(1, u.Type.Rank()+1-v.Rank())
		}
	}
	return u.With(x...)
}

// allBatched returns the operands, with a leading axis on those that had none.
func (u *Use) allBatched(batched []bool, rows int) []Value {
	x := make([]Value, len(u.X))
	for i, v := range u.X {
		if x[i] = v; !batched[i] {
			x[i] = v.Broadcast(prepend(rows, v.Shape())...)
		}
	}
	return x
}

// batchLeading is the Batch of an operation that already works on any leading axes.
func batchLeading(u *Use, batched []bool, rows int) Value {
	return u.With(u.allBatched(batched, rows)...)
}

func prepend(first int, rest []int) []int { return append([]int{first}, rest...) }

// shifted renumbers axes for one more in front.
func shifted(axes []int) []int {
	out := make([]int, len(axes))
	for i, axis := range axes {
		out[i] = axis + 1
	}
	return out
}

func truth[T float64 | int64 | complex128](b bool) T {
	if b {
		return 1
	}
	return 0
}
