package lower

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/nabla-go/nabla/interp/internal/code"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// This file finds the branches that Batch can turn into selects.

// branches is the plan for one function.
type branches struct {
	rank map[*ssa.BasicBlock]int // in reverse postorder
	// joins has, for each block that ends in such a branch, the block where
	// the arms meet, or nil if both return.
	joins  map[*ssa.BasicBlock]*ssa.BasicBlock
	isJoin map[*ssa.BasicBlock]bool
	stopAt *vm.Var
}

// maxArmBlocks keeps the search for each branch's end short.
const maxArmBlocks = 64

func (l *lowerer) planBranches() {
	l.rank, l.joins, l.isJoin = map[*ssa.BasicBlock]int{}, map[*ssa.BasicBlock]*ssa.BasicBlock{}, map[*ssa.BasicBlock]bool{}
	next := len(l.fn.Blocks)
	var number func(*ssa.BasicBlock)
	number = func(b *ssa.BasicBlock) {
		if _, seen := l.rank[b]; !seen {
			l.rank[b] = 0
			for _, s := range b.Succs {
				number(s)
			}
			l.rank[b], next = next, next-1
		}
	}
	number(l.fn.Blocks[0])

	l.body.Pure = true
	for _, b := range l.fn.Blocks {
		loops := slices.ContainsFunc(b.Succs, func(s *ssa.BasicBlock) bool { return l.rank[s] <= l.rank[b] })
		l.body.Pure = l.body.Pure && !loops && l.isPure(b, true)
		branch, ok := last(b).(*ssa.If)
		if !ok {
			continue
		}
		if test, ok := branch.Cond.(*ssa.BinOp); ok && isFloat64(test.X.Type()) && l.decidesBranch(test) {
			if join, ok := l.findJoin(b); ok {
				l.joins[b], l.isJoin[join] = join, true
			}
		}
	}
}

// findJoin follows both arms of b's branch, earliest block first, until they meet.
func (l *lowerer) findJoin(b *ssa.BasicBlock) (join *ssa.BasicBlock, ok bool) {
	var ahead, behind, passed []*ssa.BasicBlock // behind are the starts of loops
	returns := false
	follow := func(from *ssa.BasicBlock) {
		returns = returns || len(from.Succs) == 0
		for _, s := range from.Succs {
			list := &ahead
			if l.rank[s] <= l.rank[from] {
				list = &behind
			}
			if !slices.Contains(*list, s) {
				*list = append(*list, s)
			}
		}
	}
	for follow(b); len(ahead) > 1 || len(ahead) == 1 && (returns || len(behind) > 0); {
		slices.SortFunc(ahead, func(x, y *ssa.BasicBlock) int { return l.rank[x] - l.rank[y] })
		first := ahead[0]
		if ahead, passed = ahead[1:], append(passed, first); len(passed) > maxArmBlocks || !l.isPure(first, false) {
			return nil, false
		}
		follow(first)
	}
	switch ends := append(ahead, behind...); {
	case returns:
		return nil, len(ends) == 0
	case len(ends) == 1:
		return ends[0], !slices.Contains(passed, ends[0])
	}
	return nil, false
}

// isPure reports whether a block has no effect but through calls, which are
// checked as they happen. With ownFrame it may also write to local variables.
func (l *lowerer) isPure(b *ssa.BasicBlock, ownFrame bool) bool {
	return !slices.ContainsFunc(b.Instrs, func(instr ssa.Instruction) bool {
		switch i := instr.(type) {
		case *ssa.DebugRef, *ssa.Phi, *ssa.If, *ssa.Jump, *ssa.Return, *ssa.BinOp, *ssa.Extract, *ssa.Field, *ssa.Index,
			*ssa.FieldAddr, *ssa.IndexAddr, *ssa.ChangeType, *ssa.Slice:
			return false
		case *ssa.UnOp:
			return i.Op == token.ARROW
		case *ssa.Convert:
			return basicInfo(i.X.Type())&types.IsInteger == 0
		case *ssa.Call:
			return !slices.Contains([]string{"", "len", "cap", "min", "max", "ssa:wrapnilchk"}, builtinName(i))
		case *ssa.Alloc:
			return !ownFrame || i.Heap
		case *ssa.Store:
			return !ownFrame || l.place(i.Addr).Kind != vm.InFrame
		}
		return true
	})
}

func (l *lowerer) stopVariable() vm.Var {
	if l.stopAt == nil {
		l.stopAt = new(l.temporary(types.Typ[types.Int]))
	}
	return *l.stopAt
}

// joinMark is what the stop variable holds while arms that end at b are being tried.
func joinMark(b *ssa.BasicBlock) int { return b.Index + 1 }

// allowSelect lets b's branch be done as a select, if its arms are fit for that.
func (l *lowerer) allowSelect(b *ssa.BasicBlock, branch *code.Branch) {
	join, ok := l.joins[b]
	if !ok {
		return
	}
	branch.Select = &vm.Branch{StopAt: l.stopVariable(), Merged: l.temporary(types.Typ[types.Bool])}
	if join == nil {
		branch.Select.Outputs = l.body.Results
		return
	}
	branch.Onward = l.out.Blocks[join.Index]
	branch.Select.Join = joinMark(join)
	for _, phi := range phis(join) {
		branch.Select.Outputs = append(branch.Select.Outputs, l.value(phi))
	}
}
