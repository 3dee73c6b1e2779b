package lower

import (
	"fmt"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/nabla-go/nabla/interp/internal/vm"
)

func blockLabel(b *ssa.BasicBlock) string { return fmt.Sprint("b", b.Index) }

func edgeLabel(from *ssa.BasicBlock, successor int) string {
	return fmt.Sprintf("b%de%d", from.Index, successor)
}

func (l *lowerer) blocks() {
	if l.fn.Recover != nil {
		// yaegi makes no steps for code that it cannot reach.
		l.text("if %s { goto %s }", l.shared(l.Layout(types.Typ[types.Bool]), nil), vm.RecoverLabel)
	}
	l.label(vm.EntryLabel)
	for _, b := range l.fn.Blocks {
		if b == l.fn.Recover {
			l.label(vm.RecoverLabel)
		} else {
			l.label(blockLabel(b))
		}
		l.stopIfJoin(b)
		instructions := l.inCompilerOrder(b)
		for i, instr := range instructions {
			if ref, ok := instr.(*ssa.DebugRef); ok {
				l.at(ref.Pos())
			}
			l.instruction(instr, instructions[i+1:])
		}
	}
	l.text("return")
}

// allocateResults has the results be the very values of a function's only return statement.
func (l *lowerer) allocateResults() {
	var returns []*ssa.Return
	for _, b := range l.fn.Blocks {
		if r, ok := last(b).(*ssa.Return); ok {
			returns = append(returns, r)
		}
	}
	for i := range l.fn.Signature.Results().Len() {
		if len(returns) == 1 {
			l.body.Results = append(l.body.Results, l.value(returns[0].Results[i]))
		} else {
			l.body.Results = append(l.body.Results, l.temporary(l.fn.Signature.Results().At(i).Type()))
		}
	}
}

func last(b *ssa.BasicBlock) ssa.Instruction { return b.Instrs[len(b.Instrs)-1] }

func (l *lowerer) ret(r *ssa.Return) {
	var moves []move
	for i, result := range r.Results {
		moves = append(moves, move{l.body.Results[i], l.value(result)})
	}
	l.moveAll(moves)
	l.text("return")
}

// throw returns a panic, which may be one of SSA's own checks on an iterator.
func (l *lowerer) throw(p *ssa.Panic) vm.Op {
	switch b := p.Block(); b.Comment {
	case "yield-invalid":
		return vm.YieldedTooLate(l.value(last(b.Preds[0]).(*ssa.If).Cond.(*ssa.BinOp).X))
	case "rangefunc.resume.busy":
		return vm.SwallowedPanic
	}
	return vm.Throw(l.value(p.X))
}

// decidesBranch reports whether b is a comparison that only its block's if uses, and lowers.
func (l *lowerer) decidesBranch(b *ssa.BinOp) bool {
	used := users(b)
	return len(used) == 1 && used[0] == last(b.Block()) && isBranch(used[0]) && basicInfo(b.X.Type())&types.IsOrdered != 0
}

func isBranch(instr ssa.Instruction) bool {
	_, ok := instr.(*ssa.If)
	return ok
}

func (l *lowerer) branch(i *ssa.If) {
	b := i.Block()
	switch test, ok := i.Cond.(*ssa.BinOp); {
	case !ok || !l.decidesBranch(test):
		l.text("if %s { goto %s }", l.value(i.Cond), edgeLabel(b, 0))
	case isFloat64(test.X.Type()):
		l.at(test.Pos())
		l.speculate(b, test)
		l.binary(test)
		l.text("if %s { goto %s }", l.value(test), edgeLabel(b, 0))
	default:
		l.text("if %s %v %s { goto %s }", l.value(test.X), test.Op, l.value(test.Y), edgeLabel(b, 0))
	}
	for _, successor := range []int{1, 0} {
		l.label(edgeLabel(b, successor))
		l.edge(b, successor)
	}
}

func phis(b *ssa.BasicBlock) (list []*ssa.Phi) {
	for _, instr := range b.Instrs {
		if phi, ok := instr.(*ssa.Phi); ok {
			list = append(list, phi)
		}
	}
	return list
}

// edge goes from a block to one of its successors.
func (l *lowerer) edge(from *ssa.BasicBlock, successor int) {
	to := from.Succs[successor]
	index := slices.Index(to.Preds, from)
	if successor == 1 && from.Succs[0] == to {
		index += 1 + slices.Index(to.Preds[index+1:], from)
	}
	var moves []move
	for _, phi := range phis(to) {
		moves = append(moves, move{l.value(phi), l.value(phi.Edges[index])})
	}
	l.moveAll(moves)
	l.text("goto %s", blockLabel(to))
}

type move struct{ to, from vm.Var }

func overlap(a, b vm.Var) bool { return a.Offset < b.Offset+b.Size() && b.Offset < a.Offset+a.Size() }

// moveAll does the moves as if all at once.
func (l *lowerer) moveAll(moves []move) {
	moves = slices.DeleteFunc(moves, func(m move) bool { return m.to == m.from })
	for i := range moves {
		if from := moves[i].from; slices.ContainsFunc(moves[:i], func(earlier move) bool { return overlap(earlier.to, from) }) {
			moves[i].from = l.body.Memory.Add(from.Layout)
			l.op(vm.MoveBits(moves[i].from, from))
		}
	}
	for _, m := range moves {
		l.op(vm.MoveBits(m.to, m.from))
	}
}
