package code

import (
	"go/token"
	"slices"

	"github.com/nabla-go/nabla/interp/internal/vm"
)

// Move copies as many bytes as To has from the start of From.
//
//	v0 = v8
type Move struct{ To, From vm.Var }

// Zero gives a variable its zero value.
//
//	v0 = zero
type Zero struct{ Result vm.Var }

// Unary applies -, ! or ^ to a number or a bool.
//
//	v0 = -v8
type Unary struct {
	Op        token.Token
	Result, X vm.Var
}

// Binary is arithmetic or a comparison on numbers or bools, or a comparison of
// strings. It panics where an integer is divided by 0, or a shift is negative.
//
//	v0 = v8 + v16
type Binary struct {
	Op           token.Token
	Result, X, Y vm.Var
	// MayBeNegative marks a shift whose count must be checked.
	MayBeNegative bool
}

// SameWord compares two pointers, or anything with nil, by their first words.
//
//	v0 = same v8, v16
type SameWord struct {
	Result, X, Y vm.Var
	Want         bool
}

// Convert converts between numeric types.
//
//	v0 = float64(v8)
type Convert struct{ Result, X vm.Var }

// Extremum is the builtin min or max of two values.
//
//	v0 = max(v8, v16)
type Extremum struct {
	Result, X, Y vm.Var
	Max          bool
}

// Complex is the builtin complex.
//
//	v0 = complex(v16, v24)
type Complex struct{ Result, Real, Imag vm.Var }

// Length is len of a slice or a string, or cap of a slice.
//
//	v0 = len(v8)
type Length struct {
	Result, X vm.Var
	Capacity  bool
}

// Load reads a place. It panics for a nil pointer, or an index out of range.
//
//	v0 = v8[v32].1
type Load struct {
	Result vm.Var
	From   *Place
}

// Store writes a place, and panics as Load does.
//
//	v8[v32].1 = v0
type Store struct {
	To    *Place
	Value vm.Var
	// Constant marks a value that cannot be traced.
	Constant bool
}

// Address takes the address of a place outside the frame, and panics as Load does.
//
//	v0 = &v8[v32]
type Address struct {
	Result vm.Var
	Of     *Place
}

// Check panics as a Load of the place would. It stands where Go checks an
// address earlier than it uses it.
//
//	check v8[v32]
type Check struct{ Place *Place }

// NotNil runs Panic if a pointer is nil, as the wrapper of a value's method does.
//
//	notnil v0
type NotNil struct {
	Pointer vm.Var
	Panic   vm.Op
}

// Slice is a slice expression.
//
//	v0 = slice v24
type Slice struct{ vm.Slicing }

// New allocates a zero value on the heap, or with IsArray an array of Length of them.
//
//	v0 = new float64
type New struct {
	Result  vm.Var
	Element *vm.Layout
	IsArray bool
	Length  int
}

// MakeSlice is make for slices.
//
//	v0 = make([]float64, v24, v32)
type MakeSlice struct {
	Result, Length, Capacity vm.Var
	Element                  *vm.Layout
}

// Append is append(X, More...). If the elements were listed one by one, they are
// in the array Listed, and More is only room for a slice of that.
//
//	v0 = append(v24, v48...)
type Append struct {
	Result, X, More vm.Var
	Listed          *vm.Var
	Element         *vm.Layout
}

// Copy is the builtin copy.
//
//	v0 = copy(v8, v32)
type Copy struct {
	Result, To, From vm.Var
	Element          *vm.Layout
}

// Call calls what one of Function, Compiled and Dynamic names.
//
//	v0, v8 = call v16, v24
type Call struct {
	vm.Call
	Function *vm.Function
	Compiled *vm.Compiled
	Dynamic  *vm.Dispatch
}

// Host is whatever only the vm can do: maps, channels, interfaces, closures,
// defer and the rest. Op touches no variable but those that are listed.
//
//	v0 = host "a map lookup" v8, v16
type Host struct {
	What          string
	Op            vm.Op
	Reads, Writes []vm.Var
}

// Jump takes an edge.
//
//	goto b1
type Jump struct{ Edge }

// Branch takes one of two edges. It asks Test if that is set, and otherwise the bool Condition.
//
//	if v0 < v8 goto b1 else b2
type Branch struct {
	Test       *Binary
	Condition  vm.Var
	Then, Else Edge
	// Select is set if both arms may be run and merged, as Batch wants. They meet at Onward, or both return.
	Select *vm.Branch
	Onward *Block
}

// Return ends the call, whose results are in the variables Body.Results.
//
//	return
type Return struct{ Results []vm.Var }

// Panic is a Host that never returns.
//
//	host "a panic" v0
type Panic struct{ Host }

func vars(list ...vm.Var) []vm.Var { return list }

// Operands implements Instruction.
func (i *Move) Operands() (reads, writes []vm.Var) {
	return vars(vm.Var{Offset: i.From.Offset, Layout: i.To.Layout}), vars(i.To)
}

// Operands implements Instruction.
func (i *Zero) Operands() (reads, writes []vm.Var) { return nil, vars(i.Result) }

// Operands implements Instruction.
func (i *Unary) Operands() (reads, writes []vm.Var) { return vars(i.X), vars(i.Result) }

// Operands implements Instruction.
func (i *Binary) Operands() (reads, writes []vm.Var) { return vars(i.X, i.Y), vars(i.Result) }

// Operands implements Instruction.
func (i *SameWord) Operands() (reads, writes []vm.Var) { return vars(i.X, i.Y), vars(i.Result) }

// Operands implements Instruction.
func (i *Convert) Operands() (reads, writes []vm.Var) { return vars(i.X), vars(i.Result) }

// Operands implements Instruction.
func (i *Extremum) Operands() (reads, writes []vm.Var) { return vars(i.X, i.Y), vars(i.Result) }

// Operands implements Instruction.
func (i *Complex) Operands() (reads, writes []vm.Var) { return vars(i.Real, i.Imag), vars(i.Result) }

// Operands implements Instruction.
func (i *Length) Operands() (reads, writes []vm.Var) {
	// A slice or a string starts with its pointer, which is not needed.
	offset := i.X.Offset + i.Result.Size()
	if i.Capacity {
		offset += i.Result.Size()
	}
	return vars(vm.Var{Offset: offset, Layout: i.Result.Layout}), vars(i.Result)
}

// Operands implements Instruction.
func (i *Load) Operands() (reads, writes []vm.Var) {
	if v, ok := i.From.Variable(); ok {
		return vars(v), vars(i.Result)
	}
	return i.From.reads(), vars(i.Result)
}

// Operands implements Instruction.
func (i *Store) Operands() (reads, writes []vm.Var) {
	if v, ok := i.To.Variable(); ok {
		return vars(i.Value), vars(v)
	}
	if i.To.Kind == vm.InFrame {
		writes = vars(i.To.Root) // the other elements are read, and written as they were
	}
	return append(i.To.reads(), i.Value), writes
}

// Operands implements Instruction.
func (i *Address) Operands() (reads, writes []vm.Var) { return i.Of.reads(), vars(i.Result) }

// Operands implements Instruction.
func (i *Check) Operands() (reads, writes []vm.Var) {
	if i.Place.Kind == vm.InFrame {
		return indices(&i.Place.Place), nil
	}
	return i.Place.reads(), nil
}

// Operands implements Instruction.
func (i *NotNil) Operands() (reads, writes []vm.Var) { return vars(i.Pointer), nil }

// Operands implements Instruction.
func (i *Slice) Operands() (reads, writes []vm.Var) {
	if i.Array != nil {
		reads = append(indices(i.Array), i.Array.Root)
	} else {
		reads = vars(i.X)
	}
	for _, bound := range []*vm.Var{i.Low, i.High, i.Max} {
		if bound != nil {
			reads = append(reads, *bound)
		}
	}
	return reads, vars(i.Result)
}

// Operands implements Instruction.
func (i *New) Operands() (reads, writes []vm.Var) { return nil, vars(i.Result) }

// Operands implements Instruction.
func (i *MakeSlice) Operands() (reads, writes []vm.Var) {
	return vars(i.Length, i.Capacity), vars(i.Result)
}

// Operands implements Instruction.
func (i *Append) Operands() (reads, writes []vm.Var) {
	if i.Listed != nil {
		return vars(i.X, *i.Listed), vars(i.Result)
	}
	return vars(i.X, i.More), vars(i.Result)
}

// Operands implements Instruction.
func (i *Copy) Operands() (reads, writes []vm.Var) { return vars(i.To, i.From), vars(i.Result) }

// Operands implements Instruction.
func (i *Call) Operands() (reads, writes []vm.Var) {
	if i.Dynamic != nil {
		return slices.Concat(vars(i.Dynamic.Callee), i.Args), i.Results
	}
	return i.Args, i.Results
}

// Operands implements Instruction.
func (i *Host) Operands() (reads, writes []vm.Var) { return i.Reads, i.Writes }

// Operands implements Instruction. It leaves out the moves of the edge.
func (i *Jump) Operands() (reads, writes []vm.Var) { return nil, nil }

// Operands implements Instruction. It leaves out the moves of the edges.
func (i *Branch) Operands() (reads, writes []vm.Var) {
	if i.Test != nil {
		return vars(i.Test.X, i.Test.Y), nil
	}
	return vars(i.Condition), nil
}

// Operands implements Instruction.
func (i *Return) Operands() (reads, writes []vm.Var) { return i.Results, nil }

// IsComparison reports whether an operator gives a bool.
func IsComparison(op token.Token) bool { return op.Precedence() == token.EQL.Precedence() }
