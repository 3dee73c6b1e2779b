package lower

import (
	"go/types"
	"reflect"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/nabla-go/nabla/interp/internal/vm"
)

// A noter is a Linker that notes what it resolves for one function.
type noter struct {
	Linker
	mentions *vm.Mentions
	globals  map[*ssa.Global]bool
}

func (n *noter) Callee(fn *ssa.Function) (*vm.Function, *vm.Compiled) {
	function, compiled := n.Linker.Callee(fn)
	if function != nil {
		n.mentions.Functions = append(n.mentions.Functions, function)
	}
	return function, compiled
}

func (n *noter) FuncValue(fn *ssa.Function) reflect.Value {
	value := n.Linker.FuncValue(fn)
	n.mentions.Values = append(n.mentions.Values, func() reflect.Value { return value })
	return value
}

func (n *noter) Global(g *ssa.Global, escapes bool) unsafe.Pointer {
	address := n.Linker.Global(g, escapes)
	if !n.globals[g] {
		n.globals[g] = true
		n.mentions.Values = append(n.mentions.Values, n.ValueAt(elementOf(g.Type()), address))
	}
	return address
}

// noteMentions adds what an instruction names that no linker resolves.
func (l *lowerer) noteMentions(instr ssa.Instruction) {
	mentions := &l.body.Mentions
	field := func(of types.Type, index int) {
		mentions.Fields = append(mentions.Fields, of.Underlying().(*types.Struct).Field(index).Name())
	}
	switch i := instr.(type) {
	case *ssa.Field:
		field(i.X.Type(), i.Field)
	case *ssa.FieldAddr:
		field(elementOf(i.X.Type()), i.Field)
	case *ssa.MakeInterface:
		mentions.Boxed = append(mentions.Boxed, l.Type(i.X.Type()))
	}
}
