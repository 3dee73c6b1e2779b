package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// The language leaves open whether the x of f(x, g()) is read before g runs.
// SSA reads it first, and the compiler last, as it does every variable, field
// and element of a statement. Cells follow the compiler.

// maxHeld keeps the work linear in a literal of thousands of rows.
const maxHeld = 200

// inCompilerOrder returns a block's instructions, with reads put off past the
// calls in the same statement that do not need them.
func (l *lowerer) inCompilerOrder(b *ssa.BasicBlock) []ssa.Instruction {
	if !l.sited || l.fn.Syntax() == nil || !slices.ContainsFunc(b.Instrs, isCall) {
		return b.Instrs
	}
	var ordered, held []ssa.Instruction
	readAt := readPositions(b)
	for _, instr := range b.Instrs {
		_, isValue := instr.(ssa.Value)
		switch {
		case canWait(instr) && len(held) < maxHeld:
			held = append(held, instr)
			continue
		case isValue && len(held) < maxHeld && !isMark(instr):
			due := l.due(held, instr, readAt)
			for _, h := range held {
				if due[h] {
					ordered = append(ordered, h)
				}
			}
			held = slices.DeleteFunc(held, func(h ssa.Instruction) bool { return due[h] })
		case !isDebug(instr):
			ordered, held = append(ordered, held...), held[:0]
		}
		ordered = append(ordered, instr)
	}
	return ordered
}

func isCall(instr ssa.Instruction) bool {
	_, ok := instr.(*ssa.Call)
	return ok
}

func isBoxing(instr ssa.Instruction) bool {
	_, ok := instr.(*ssa.MakeInterface)
	return ok
}

func canWait(instr ssa.Instruction) bool {
	switch i := instr.(type) {
	case *ssa.FieldAddr, *ssa.IndexAddr, *ssa.Field, *ssa.Index, *ssa.Lookup, *ssa.Extract, *ssa.ChangeType,
		*ssa.MakeInterface, *ssa.ChangeInterface:
		return true
	case *ssa.UnOp:
		// The compiler builds a literal at once if an interface needs its address.
		// A slice's literal is loaded only in the debugger's naive form.
		_, isSlice := i.Type().Underlying().(*types.Slice)
		return i.Op != token.ARROW && (literalOf(i.X) == nil || isSlice || !slices.ContainsFunc(users(i), isBoxing))
	case *ssa.BinOp:
		return !isString(i.Type())
	case *ssa.Convert:
		return !isString(i.Type()) && !isString(i.X.Type())
	case *ssa.Store:
		return literalOf(i.Addr) != nil
	case *ssa.Slice:
		return literalOf(i.X) != nil && i.Low == nil && i.High == nil
	}
	return false
}

// literalOf returns the memory of the composite literal that a pointer leads into, or nil.
func literalOf(pointer ssa.Value) *ssa.Alloc {
	switch v := pointer.(type) {
	case *ssa.FieldAddr:
		return literalOf(v.X)
	case *ssa.IndexAddr:
		return literalOf(v.X)
	case *ssa.Alloc:
		if v.Comment == "slicelit" || v.Comment == "complit" || v.Comment == "varargs" {
			return v
		}
	}
	return nil
}

// readPositions finds where a variable is read, which only debug information tells.
func readPositions(b *ssa.BasicBlock) map[ssa.Instruction]token.Pos {
	positions := map[ssa.Instruction]token.Pos{}
	for i, instr := range b.Instrs[1:] {
		if ref, ok := instr.(*ssa.DebugRef); ok && any(ref.X) == any(b.Instrs[i]) {
			positions[b.Instrs[i]] = ref.Pos()
		}
	}
	return positions
}

// due returns the held instructions that must run before next: those of
// earlier statements, and those that it needs.
func (l *lowerer) due(held []ssa.Instruction, next ssa.Instruction, readAt map[ssa.Instruction]token.Pos) map[ssa.Instruction]bool {
	due := map[ssa.Instruction]bool{}
	need := func(instr ssa.Instruction) {
		for _, operand := range instr.Operands(nil) {
			if producer, ok := (*operand).(ssa.Instruction); ok {
				due[producer] = true
			}
		}
	}
	need(next)
	statement, earlier := l.statementAt(next.Pos()), false
	if literal, ok := next.(*ssa.MakeClosure); ok && !next.Pos().IsValid() {
		statement = l.statementAt(literal.Fn.Pos())
	}
	for _, h := range slices.Backward(held) {
		if store, ok := h.(*ssa.Store); ok {
			due[h] = statement == nil || due[literalOf(store.Addr)]
		} else if pos := max(h.Pos(), readAt[h]); statement == nil || pos.IsValid() && l.statementAt(pos) != statement {
			earlier = true
		} else if load, ok := h.(*ssa.UnOp); ok && !pos.IsValid() && load.Op == token.MUL {
			earlier = true
		}
		if due[h] = due[h] || earlier; due[h] {
			need(h)
		}
	}
	return due
}

// statementAt returns the innermost statement around pos, or nil.
func (l *lowerer) statementAt(pos token.Pos) ast.Node {
	if l.statements == nil {
		l.statements = map[token.Pos]ast.Node{}
		var around []ast.Node
		ast.PreorderStack(l.fn.Syntax(), nil, func(n ast.Node, stack []ast.Node) bool {
			around = around[:len(stack)]
			_, isStatement := n.(ast.Stmt)
			if _, isSpec := n.(*ast.ValueSpec); isStatement || isSpec || len(stack) == 0 {
				around = append(around, n)
			} else {
				around = append(around, around[len(around)-1])
			}
			l.statements[ownPosition(n)] = around[len(around)-1]
			if call, ok := n.(*ast.CallExpr); ok { // its variadic arguments are gathered there
				l.statements[call.Rparen] = around[len(around)-1]
			}
			return true
		})
		delete(l.statements, token.NoPos)
	}
	return l.statements[pos]
}

// ownPosition returns the position that SSA gives the instruction for n.
func ownPosition(n ast.Node) token.Pos {
	switch n := n.(type) {
	case *ast.CallExpr:
		return n.Lparen
	case *ast.BinaryExpr:
		return n.OpPos
	case *ast.IndexExpr:
		return n.Lbrack
	case *ast.SliceExpr:
		return n.Lbrack
	case *ast.TypeAssertExpr:
		return n.Lparen
	case *ast.CompositeLit:
		return n.Lbrace
	}
	return n.Pos()
}
