package cpu

import (
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend/fuse"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/machine/native"
	"github.com/nabla-go/nabla/internal/machine/simd"
	"github.com/nabla-go/nabla/internal/machine/vecmath"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// An operation computes one cell from up to three.
type operation struct {
	op            ir.Op
	node, a, b, c ir.Ref
}

const operationBytes = 20

// A part is some operations in a row, which may have machine code.
type part struct {
	operations []operation
	native     bool
	entry      simd.Entry
}

const (
	// longestPart is how many operations run between looks for an interrupt.
	longestPart = 1 << 14
	// shortestNative is the fewest operations that repay a call of machine code.
	shortestNative = 6
)

func operationsOf(p *ir.Program, nodes []ir.Ref) []operation {
	array.Reserve(len(nodes), operationBytes)
	operations := make([]operation, len(nodes))
	for i, r := range nodes {
		x := p.Operands(r)
		operations[i] = operation{p.Nodes[r].Op, r, x[0], x[min(1, len(x)-1)], x[len(x)-1]}
	}
	return operations
}

func (e *Executable) runParts(parts []part, cells []float64) {
	done := 0
	for i := range parts {
		part := &parts[i]
		// A part that declines, for a guard that fails or a rare operand, is left to Go.
		if !part.native || e.code == nil || e.code.Run(part.entry, cells) {
			interpret(e.program, part.operations, cells)
		}
		if done += len(part.operations); done >= longestPart {
			done = 0
			host.Poll()
		}
	}
}

func interpret(p *ir.Program, operations []operation, x []float64) {
	for i := range operations {
		switch o := &operations[i]; o.op {
		case ir.OpMul:
			x[o.node] = x[o.a] * x[o.b]
		case ir.OpAdd:
			x[o.node] = x[o.a] + x[o.b]
		case ir.OpSub:
			x[o.node] = x[o.a] - x[o.b]
		case ir.OpNeg:
			x[o.node] = -x[o.a]
		case ir.OpStopGrad, ir.OpConvert:
			x[o.node] = x[o.a]
		case ir.OpGuard:
			if x[o.node] = x[o.a]; x[o.a] != float64(p.Instr(o.node).N) {
				guard := p.Instr(o.node)
				ir.Evaluate(&guard, []ir.Value{ir.Truth(x[o.a] != 0)})
			}
		default:
			x[o.node] = o.op.Entry().Real(x[o.a], x[o.b], x[o.c])
		}
	}
}

// A scalarCompiler turns the scalar operations of a program into machine code.
type scalarCompiler struct {
	*ir.Program
	// decisive marks the nodes on whose last bit a branch, a rounding or a tie may turn.
	// They get the very numbers of package math, so that the program decides as the function does.
	decisive []bool
	partOf   []int32 // of each node that has machine code, from 1
	parts    []*part
	// approximates means that some result may differ in its last bits from that of package math.
	approximates bool
}

func newScalarCompiler(p *ir.Program) *scalarCompiler {
	all := func(ir.Ref) bool { return true }
	return &scalarCompiler{Program: p, decisive: p.Decisive(all), partOf: make([]int32, len(p.Nodes))}
}

var guards = [2]*simd.Function{guard(0), guard(1)}

func guard(want float64) *simd.Function {
	return vecmath.Unary(func(c simd.Value) simd.Value { return c.Unless(c.Is(simd.NotEqual, c.Num(want))) })
}

// function returns the formula of an operation, or nil if it is left to Go.
func (c *scalarCompiler) function(o *operation) *simd.Function {
	switch o.op {
	case ir.OpGuard:
		return guards[c.Instr(o.node).N]
	case ir.OpStopGrad, ir.OpConvert:
		return array.Identity.Vector
	}
	if f := fuse.KernelOf(c.Program, o.node).Vector; f != nil && (!f.Heavy || !c.decisive[o.node]) {
		return f
	}
	return nil
}

// divide splits operations into parts. With no compiler, none is native.
func (c *scalarCompiler) divide(operations []operation) (parts []part) {
	for len(operations) > 0 {
		limit, n := min(len(operations), longestPart), 0
		for c != nil && n < limit && c.function(&operations[n]) != nil {
			n++
		}
		native := n >= shortestNative
		switch {
		case c == nil:
			n = limit
		case !native:
			n = min(n+1, limit)
		}
		if last := len(parts) - 1; !native && last >= 0 && !parts[last].native && len(parts[last].operations) < longestPart {
			parts[last].operations = parts[last].operations[:len(parts[last].operations)+n]
		} else {
			parts = append(parts, part{operations: operations[:n], native: native})
		}
		operations = operations[n:]
	}
	for i := range parts {
		if parts[i].native {
			c.parts = append(c.parts, &parts[i])
			for _, o := range parts[i].operations {
				c.partOf[o.node] = int32(len(c.parts))
			}
		}
	}
	return parts
}

// compile returns the code of the native parts, or nil if there is none to be had.
func (c *scalarCompiler) compile() *simd.Run {
	if c == nil || len(c.parts) == 0 {
		return nil
	}
	leaves := make([]bool, len(c.Nodes)) // its part
	for r := range ir.Ref(len(c.Nodes)) {
		for _, x := range c.Operands(r) {
			leaves[x] = leaves[x] || c.partOf[x] != c.partOf[r]
		}
	}
	for _, r := range c.Outputs {
		leaves[r] = true
	}
	s := simd.NewStraight(native.Current(), len(c.Nodes))
	for _, part := range c.parts {
		for i := range part.operations {
			o := &part.operations[i]
			f := c.function(o)
			s.Apply(f, int(o.node), [3]int{int(o.a), int(o.b), int(o.c)}, len(c.Operands(o.node)), leaves[o.node])
			c.approximates = c.approximates || f.Heavy
		}
		part.entry = s.EndPart()
		host.Poll()
	}
	code, _ := s.Compile()
	return code
}
