package lower

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/nabla-go/nabla/interp/internal/code"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

func (l *lowerer) blocks() {
	for i := range l.fn.Blocks {
		l.out.Blocks = append(l.out.Blocks, &code.Block{Index: i})
	}
	if l.fn.Recover != nil {
		l.out.Recover = l.out.Blocks[l.fn.Recover.Index]
		l.out.Never = l.shared(l.Layout(types.Typ[types.Bool]), nil)
	}
	for _, b := range l.fn.Blocks {
		l.block = l.out.Blocks[b.Index]
		if l.isJoin[b] {
			l.block.Join = &code.Join{StopAt: l.stopVariable(), Mark: l.integer(joinMark(b))}
		}
		if l.hasStops && b.Index == 0 {
			l.stop(vm.Stop(vm.AtEntry, l.site))
		}
		instructions := l.inCompilerOrder(b)
		for i, instr := range instructions {
			l.instruction(instr, instructions[i+1:])
			if l.hasStops {
				l.stopAfter(instr)
			}
		}
	}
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
	var moves []code.Move
	for i, result := range r.Results {
		moves = append(moves, code.Move{To: l.body.Results[i], From: l.value(result)})
	}
	for _, m := range l.inSequence(moves) {
		l.move(m.To, m.From)
	}
	l.emit(&code.Return{Results: l.body.Results})
}

// throw lowers a panic, which may be one of SSA's own checks on an iterator.
func (l *lowerer) throw(p *ssa.Panic) {
	thrown := code.Host{What: "a panic"}
	switch b := p.Block(); b.Comment {
	case "yield-invalid":
		state := l.value(last(b.Preds[0]).(*ssa.If).Cond.(*ssa.BinOp).X)
		thrown.Op = vm.YieldedTooLate(state)
		thrown.Reads = []vm.Var{state}
	case "rangefunc.resume.busy":
		thrown.Op = vm.SwallowedPanic
	default:
		thrown.Op = vm.Throw(l.value(p.X))
		thrown.Reads = []vm.Var{l.value(p.X)}
	}
	l.emit(&code.Panic{Host: thrown})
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
	branch := &code.Branch{Then: l.edge(b, 0), Else: l.edge(b, 1)}
	if test, ok := i.Cond.(*ssa.BinOp); ok && l.decidesBranch(test) {
		branch.Test = l.arithmetic(test)
		if isFloat64(test.X.Type()) {
			l.at(test.Pos())
			l.allowSelect(b, branch)
		}
	} else {
		branch.Condition = l.value(i.Cond)
	}
	l.emit(branch)
}

func phis(b *ssa.BasicBlock) (list []*ssa.Phi) {
	for _, instr := range b.Instrs {
		if phi, ok := instr.(*ssa.Phi); ok {
			list = append(list, phi)
		}
	}
	return list
}

// edge returns the way from a block to one of its successors.
func (l *lowerer) edge(from *ssa.BasicBlock, successor int) code.Edge {
	to := from.Succs[successor]
	index := slices.Index(to.Preds, from)
	if successor == 1 && from.Succs[0] == to {
		index += 1 + slices.Index(to.Preds[index+1:], from)
	}
	var moves []code.Move
	for _, phi := range phis(to) {
		moves = append(moves, code.Move{To: l.value(phi), From: l.value(phi.Edges[index])})
	}
	return code.Edge{To: l.out.Blocks[to.Index], Moves: l.inSequence(moves)}
}

func overlap(a, b vm.Var) bool { return a.Offset < b.Offset+b.Size() && b.Offset < a.Offset+a.Size() }

// inSequence returns moves that, done in order, have the effect of the given ones done all at once.
func (l *lowerer) inSequence(moves []code.Move) []code.Move {
	moves = slices.DeleteFunc(moves, func(m code.Move) bool { return m.To == m.From })
	var saves []code.Move
	for i, m := range moves {
		if slices.ContainsFunc(moves[:i], func(earlier code.Move) bool { return overlap(earlier.To, m.From) }) {
			moves[i].From = l.body.Memory.Add(m.From.Layout)
			saves = append(saves, code.Move{To: moves[i].From, From: m.From})
		}
	}
	return append(saves, moves...)
}
