package ir

import (
	"go/token"
	"sync"
)

// DeviceText says how a GPU does an operation that has no Lower rule.
//
// For an elementwise one, Real and Int are an expression or the body of a
// function of a, b and c, in the language that gpu/internal/shader describes. T
// is the operands' type and U its unsigned twin, and name_T calls another
// operation. A bare name such as exp is CUDA's; the library there has WGSL's.
//
// Integer arithmetic goes through U, where overflow wraps. An operand that
// makes the host fail gives any number there, and is reported after the run.
type DeviceText struct {
	Real, Int string
	// Planned means that gpu/internal/plan makes the kernels, as for a view or a reduction.
	Planned bool
	// ByOthers does it by operations that a GPU has. Unlike with Lower, the CPU keeps its own kernel.
	ByOthers func(u *Use) Value
	// HostOnly means that a GPU refuses it.
	HostOnly bool
}

var (
	planned  = DeviceText{Planned: true}
	hostOnly = DeviceText{HostOnly: true}
)

func onReals(text string) DeviceText { return DeviceText{Real: text} }

func onBoth(text string) DeviceText { return DeviceText{Real: text, Int: text} }

// A Spelling is how Go writes an operation.
type Spelling struct {
	// Name is that of package math or tensor, for messages. By default it is the entry's, with a capital.
	Name string
	// InMath means that math.Name is this operation, with an int for the Whole operand.
	// That gives plain Go its derivative rule.
	InMath bool
	// Operator is Go's binary operator, if it has one.
	Operator token.Token
	// Call is a format for generated source, with a verb for each operand.
	Call string
	// Helper is a func literal that generated source declares and calls, for what package math lacks.
	Helper string
}

func inMath(name string) Spelling { return Spelling{Name: name, InMath: true} }

var mathOps = sync.OnceValue(func() map[string]Op {
	ops := map[string]Op{}
	for op := range NumOps {
		if spelling := table[op].Go; spelling.InMath {
			ops[spelling.Name] = op
		}
	}
	return ops
})

// MathOp returns the operation that is the named function of package math.
func MathOp(name string) (Op, bool) {
	op, ok := mathOps()[name]
	return op, ok
}

// A Formula is how mathematics writes an operation.
type Formula struct {
	// Notation is by default the entry's name, as a function.
	Notation
	// Rewrite, if set, gives an elementwise operation in terms that a reader knows.
	// Where it returns nil, the notation stands.
	Rewrite func(a Algebra, x []Term) Term
}

// A Notation is some LaTeX, and how arguments go into it.
type Notation struct {
	Text  string
	Style Style
}

// A Style says where a notation's arguments go, and what needs brackets.
type Style uint8

// The styles.
const (
	Template Style = iota // the text has a verb for each argument, and closes itself
	Function              // the text is followed by the arguments in brackets
	Power                 // a template whose first argument needs brackets unless it is simple
	Postfix               // a template whose arguments need brackets unless they are simple
	Infix                 // a postfix that needs brackets itself
	Relation              // a template that needs brackets itself
)

// Named returns the notation of a function for which LaTeX has no command.
func Named(name string) Notation { return Notation{`\operatorname{` + name + "}", Function} }

// An Algebra makes the terms of a formula.
type Algebra interface {
	// Of returns the term of an elementwise operation.
	Of(op Op, x ...Term) Term
	// Write puts terms in a notation.
	Write(n Notation, x ...Term) Term
	Number(x float64) Term
	// NumberOf returns the value of a term that is a number.
	NumberOf(t Term) (float64, bool)
}

// A Term is an expression that only its Algebra can look into.
type Term any

func written(style Style, text string) Formula { return Formula{Notation: Notation{text, style}} }

func rewritten(f func(a Algebra, x []Term) Term) Formula { return Formula{Rewrite: f} }

// unwritten is the formula of an operation that a reader can take for its first operand.
var unwritten = rewritten(func(_ Algebra, x []Term) Term { return x[0] })
