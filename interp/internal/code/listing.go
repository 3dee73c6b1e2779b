package code

import (
	"fmt"
	"strings"

	"github.com/nabla-go/nabla/interp/internal/vm"
)

// String returns a listing of f, in which a variable is named by its offset.
func (f *Function) String() string {
	var text strings.Builder
	for _, b := range f.Blocks {
		fmt.Fprintf(&text, "b%d:\n", b.Index)
		for _, step := range b.Steps {
			fmt.Fprintf(&text, "\t%v\n", step.Instruction)
		}
	}
	return text.String()
}

func names(list ...vm.Var) string {
	texts := make([]string, len(list))
	for i, v := range list {
		texts[i] = fmt.Sprint("v", v.Offset)
	}
	return strings.Join(texts, ", ")
}

// assign returns an expression, after the variables that take its results.
func assign(results []vm.Var, format string, args ...any) string {
	expression := strings.TrimSpace(fmt.Sprintf(format, args...))
	if len(results) == 0 {
		return expression
	}
	return names(results...) + " = " + expression
}

func choose(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

func (p *Place) String() string {
	text := names(p.Root)
	if p.Kind == vm.ThroughPointer {
		text = "(*" + text + ")"
	}
	for i, step := range p.Steps {
		switch {
		case step.Index != nil:
			text += "[" + names(*step.Index) + "]"
		case p.Fields[i] >= 0:
			text += fmt.Sprint(".", p.Fields[i])
		default:
			text += fmt.Sprint("+", step.Offset)
		}
	}
	return text
}

func (e *Edge) String() string {
	text := fmt.Sprint("b", e.To.Index)
	for _, move := range e.Moves {
		text += " (" + move.String() + ")"
	}
	return text
}

func (i *Move) String() string    { return assign(vars(i.To), "%s", names(i.From)) }
func (i *Zero) String() string    { return assign(vars(i.Result), "zero") }
func (i *Unary) String() string   { return assign(vars(i.Result), "%v%s", i.Op, names(i.X)) }
func (i *Load) String() string    { return assign(vars(i.Result), "%v", i.From) }
func (i *Store) String() string   { return i.To.String() + " = " + names(i.Value) }
func (i *Address) String() string { return assign(vars(i.Result), "&%v", i.Of) }
func (i *Check) String() string   { return "check " + i.Place.String() }
func (i *NotNil) String() string  { return "notnil " + names(i.Pointer) }
func (i *New) String() string     { return assign(vars(i.Result), "new %v", i.Element.Shape) }
func (i *Copy) String() string    { return assign(vars(i.Result), "copy(%s)", names(i.To, i.From)) }
func (i *Host) String() string    { return assign(i.Writes, "host %q %s", i.What, names(i.Reads...)) }
func (i *Jump) String() string    { return "goto " + i.Edge.String() }
func (i *Return) String() string  { return "return" }

func (i *Binary) String() string {
	return assign(vars(i.Result), "%s %v %s", names(i.X), i.Op, names(i.Y))
}

func (i *SameWord) String() string {
	return assign(vars(i.Result), "%s %s", choose(i.Want, "same", "differ"), names(i.X, i.Y))
}

func (i *Convert) String() string {
	return assign(vars(i.Result), "%v(%s)", i.Result.Shape, names(i.X))
}

func (i *Extremum) String() string {
	return assign(vars(i.Result), "%s(%s)", choose(i.Max, "max", "min"), names(i.X, i.Y))
}

func (i *Complex) String() string {
	return assign(vars(i.Result), "complex(%s)", names(i.Real, i.Imag))
}

func (i *Length) String() string {
	return assign(vars(i.Result), "%s(%s)", choose(i.Capacity, "cap", "len"), names(i.X))
}

func (i *Slice) String() string {
	reads, writes := i.Operands()
	return assign(writes, "slice %s", names(reads...))
}

func (i *MakeSlice) String() string {
	return assign(vars(i.Result), "make([]%v, %s)", i.Element.Shape, names(i.Length, i.Capacity))
}

func (i *Append) String() string {
	reads, writes := i.Operands()
	return assign(writes, "append(%s...)", names(reads...))
}

func (i *Call) String() string {
	reads, writes := i.Operands()
	return assign(writes, "call %s", names(reads...))
}

func (i *Branch) String() string {
	condition := names(i.Condition)
	if i.Test != nil {
		condition = fmt.Sprintf("%s %v %s", names(i.Test.X), i.Test.Op, names(i.Test.Y))
	}
	return fmt.Sprintf("if %s goto %v else %v", condition, &i.Then, &i.Else)
}
