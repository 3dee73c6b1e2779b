// Package code is the typed instructions that a cell's function is lowered to.
//
// A [Function] is a graph of blocks. Instructions work on the variables of a
// call's frame, and every variable has a layout, so a consumer needs neither
// go/types nor SSA. [Function.Print] gives the flat Go that yaegi runs, and
// package jit gives machine code. The printing is the reference: any other
// consumer must do what it does, to the bit, and may hand any instruction to it.
//
// Each instruction's comment gives its meaning, and then its form in a listing.
package code

import (
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// A Function is the instructions of a vm.Body, which lays out their frame.
type Function struct {
	Body *vm.Body
	// Blocks starts with the entry. Each block lies at its own Index.
	Blocks []*Block
	// Recover is where a call goes on after it has recovered from a panic, or nil.
	Recover *Block
	// Never is a bool that is always false. It is set only with Recover.
	Never vm.Var
}

// A Block is a run of instructions that ends in a Jump, a Branch, a Return or a Panic.
type Block struct {
	Index int
	Steps []Step
	// Join is set if the arms of a vm.Branch end here.
	Join *Join
}

// A Step is an instruction at its place in a cell. Bundled code has no Site.
type Step struct {
	Instruction
	Site host.Site
	// Line and End bound the lines of the Body that Print made of it.
	Line, End int
}

// A Join ends an arm that is being tried: it returns while StopAt equals Mark.
type Join struct{ StopAt, Mark vm.Var }

// An Instruction is one of the types in this package.
type Instruction interface {
	// Operands returns the variables that the instruction reads, and those that it writes whole.
	Operands() (reads, writes []vm.Var)
	String() string
}

// An Edge leads to a block, after some moves that are done in order.
type Edge struct {
	To    *Block
	Moves []Move
}

// Edges returns the ways out of b.
func (b *Block) Edges() []*Edge {
	switch last := b.Steps[len(b.Steps)-1].Instruction.(type) {
	case *Jump:
		return []*Edge{&last.Edge}
	case *Branch:
		return []*Edge{&last.Then, &last.Else}
	}
	return nil
}

// Of returns the instructions that a body was printed from, or nil.
func Of(body *vm.Body) *Function {
	f, _ := body.Source.(*Function)
	return f
}

// NeedsOwnFrame reports whether the function defers or recovers, so that only the vm can run it.
func (f *Function) NeedsOwnFrame() bool {
	for _, b := range f.Blocks {
		for _, step := range b.Steps {
			if h, ok := step.Instruction.(*Host); ok && h.What == "the builtin recover" {
				return true
			}
		}
	}
	return f.Body.Defers || f.Recover != nil
}
