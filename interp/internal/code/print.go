package code

import (
	"fmt"
	"slices"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/interp/internal/flat"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// A printer writes a function as flat Go, with a host operation wherever yaegi would be wrong.
type printer struct {
	body  *vm.Body
	views map[flat.Variable]string
	site  host.Site
	// untwinned is the float64 arithmetic since the last twin.
	untwinned []vm.Arithmetic
}

// Print fills f's Body with flat Go. Where hotSpot gives an operation for a
// block, that runs first in the block, and may divert the call elsewhere.
func (f *Function) Print(hotSpot func(*Block) vm.Op) {
	p := &printer{body: f.Body, views: map[flat.Variable]string{}, site: f.Blocks[0].Steps[0].Site}
	f.Body.Source = f
	if f.Recover != nil {
		// yaegi makes no steps for code that it cannot reach.
		p.text("if %s { goto %s }", f.Never, vm.RecoverLabel)
	}
	p.label(vm.EntryLabel)
	for _, b := range f.Blocks {
		if b == f.Recover {
			p.label(vm.RecoverLabel)
		} else {
			p.label(b.label())
		}
		if b.Join != nil {
			p.observed("if %s == %s { return }", b.Join.StopAt, b.Join.Mark)
		}
		if op := hotSpot(b); op != nil {
			p.line(vm.Line{Op: op, Diverts: true})
		}
		for i := range b.Steps {
			p.step(b, &b.Steps[i])
		}
	}
	p.text("return")
}

func (b *Block) label() string { return fmt.Sprint("b", b.Index) }

func (p *printer) step(b *Block, step *Step) {
	if !passesUntwinned(step.Instruction) {
		p.twin()
	}
	p.site = step.Site
	step.Line = len(p.body.Lines)
	switch i := step.Instruction.(type) {
	case *Unary:
		p.unary(i)
	case *Binary:
		p.binary(i)
	case *Length:
		p.length(i)
	case *Load:
		p.load(i)
	case *Store:
		p.store(i)
	case *Append:
		p.append(i)
	case *Jump:
		p.edge(&i.Edge)
	case *Branch:
		p.branch(b, i)
	case *Return:
		p.text("return")
	case *Panic:
		p.op(i.Op)
		p.text("return")
	default:
		p.op(opOf(i, step.Site))
	}
	step.End = len(p.body.Lines)
}

// opOf returns an instruction that the host carries out whole.
func opOf(instruction Instruction, at host.Site) vm.Op {
	switch i := instruction.(type) {
	case *Move:
		return vm.MoveBits(i.To, i.From)
	case *Zero:
		return vm.Clear(i.Result)
	case *SameWord:
		return vm.SameWord(i.Result, i.X, i.Y, i.Want)
	case *Convert:
		return vm.Convert(i.Result, i.X, at)
	case *Extremum:
		return vm.Extremum(i.Result, i.X, i.Y, i.Max, at)
	case *Complex:
		return vm.Complex(i.Result, i.Real, i.Imag)
	case *Address:
		return vm.Address(i.Result, &i.Of.Place)
	case *Check:
		return i.Place.Check
	case *NotNil:
		return i.Panic
	case *Slice:
		return vm.Slice(&i.Slicing)
	case *New:
		if i.IsArray {
			return vm.NewArray(i.Result, i.Element, i.Length)
		}
		return vm.New(i.Result, i.Element)
	case *MakeSlice:
		return vm.MakeSlice(i.Result, i.Element, i.Length, i.Capacity)
	case *Copy:
		return vm.Copy(i.Result, i.Element, i.To, i.From)
	case *Call:
		return i.Op()
	case *Host:
		return i.Op
	}
	panic(fmt.Errorf("no way to print a %T", instruction))
}

// Op returns the call as an operation of the vm.
func (i *Call) Op() vm.Op {
	switch {
	case i.Function != nil:
		return vm.CallFunction(i.Function, &i.Call)
	case i.Compiled != nil:
		return vm.CallCompiled(i.Compiled, &i.Call)
	}
	return i.Dynamic.Op(&i.Call)
}

func (p *printer) line(line vm.Line) {
	line.Site = p.site
	p.body.Lines = append(p.body.Lines, line)
}

func (p *printer) op(op vm.Op) { p.line(vm.Line{Op: op}) }

func (p *printer) label(name string) { p.line(vm.Line{Label: name}) }

func (p *printer) text(format string, args ...any) { p.line(vm.Line{Text: p.format(format, args...)}) }

func (p *printer) observed(format string, args ...any) {
	p.line(vm.Line{Text: p.format(format, args...), Observed: true})
}

// format is fmt.Sprintf, with each variable as its name.
func (p *printer) format(format string, args ...any) string {
	named := slices.Clone(args)
	for i, arg := range args {
		if v, ok := arg.(vm.Var); ok {
			named[i] = p.view(flat.Variable{Type: v.Shape, Offset: v.Offset})
		}
	}
	return fmt.Sprintf(format, named...)
}

// view returns the name in flat Go of some memory, seen as some type.
func (p *printer) view(v flat.Variable) string {
	if p.views[v] == "" {
		p.views[v] = fmt.Sprint("v", len(p.body.Variables))
		p.body.Variables = append(p.body.Variables, v)
	}
	return p.views[v]
}

func (p *printer) length(i *Length) {
	if i.Capacity {
		p.op(vm.Cap(i.Result, i.X))
	} else {
		p.text("%s = len(%s)", i.Result, i.X)
	}
}

func (p *printer) append(i *Append) {
	if i.Listed != nil {
		array := &vm.Place{Root: *i.Listed, Kind: vm.InFrame}
		p.op(vm.Slice(&vm.Slicing{Result: i.More, Array: array, Length: i.Listed.Shape.Len(), Stride: i.Element.Size()}))
	}
	p.op(vm.Append(i.Result, i.Element, i.X, i.More))
}

func (p *printer) edge(e *Edge) {
	for _, move := range e.Moves {
		p.op(vm.MoveBits(move.To, move.From))
	}
	p.text("goto %s", e.To.label())
}

func (p *printer) branch(b *Block, i *Branch) {
	then := b.label() + "then"
	otherwise := b.label() + "else"
	switch {
	case i.Test == nil:
		p.text("if %s { goto %s }", i.Condition, then)
	case i.Test.X.HasFloats():
		if i.Select != nil {
			p.speculate(i, then, otherwise)
		}
		p.binary(i.Test)
		p.text("if %s { goto %s }", i.Test.Result, then)
	default:
		p.text("if %s %v %s { goto %s }", i.Test.X, i.Test.Op, i.Test.Y, then)
	}
	p.label(otherwise)
	p.edge(&i.Else)
	p.label(then)
	p.edge(&i.Then)
}

// speculate prints the lines that try to do a branch as a select.
func (p *printer) speculate(i *Branch, then, otherwise string) {
	i.Select.Test = p.arithmetic(i.Test)
	i.Select.Then = then
	i.Select.Else = otherwise
	onward := "return"
	if i.Onward != nil {
		onward = "goto " + i.Onward.label()
	}
	p.line(vm.Line{Op: vm.Speculate(i.Select), Observed: true})
	p.observed("if %s { %s }", i.Select.Merged, onward)
}
