package ir_test

import (
	"slices"
	"testing"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/internal/program/irtest"
)

func count(conditions ...bool) (n int) {
	for _, holds := range conditions {
		if holds {
			n++
		}
	}
	return n
}

func TestEveryEntryIsComplete(t *testing.T) {
	names := map[string]bool{}
	for op := range ir.NumOps {
		e := op.Entry()
		if e.Name == "" || names[e.Name] {
			t.Fatalf("operation %d has the name %q, which is empty or taken", op, e.Name)
		}
		names[e.Name] = true
		if rules := e.Several; rules != nil || op == ir.OpResult {
			if rules != nil && (rules.Eval == nil || (!e.Flat && rules.JVP == nil && rules.Lower == nil)) {
				t.Errorf("%s lacks a value or a derivative", op)
			}
			continue
		}
		if count(e.Flat, e.Partials != nil, e.JVP != nil) != 1 {
			t.Errorf("%s does not have exactly one of Flat, Partials and JVP", op)
		}
		if e.Partials != nil && len(e.Partials) != e.Arity {
			t.Errorf("%s has %d partials for %d operands", op, len(e.Partials), e.Arity)
		}
		if e.Transpose == nil && (e.Moves || e.Linear != ir.InFirst) {
			t.Errorf("%s is linear, but has no Transpose", op)
		}
		if e.Series == nil && (e.Kink || e.Linear == ir.InEach || e.Linear == ir.InRest || e.Linear == ir.InPairs) {
			t.Errorf("%s needs a Series of its own", op)
		}
		text := e.Device
		if count(text.Real != "" || text.Int != "", text.Planned, text.HostOnly, text.ByOthers != nil, e.Lower != nil) != 1 ||
			!text.HostOnly && ((text.Real != "") != (e.Real != nil) || (text.Int != "") != (e.Int != nil)) {
			t.Errorf("%s does not say in exactly one way how a GPU does it, for each kind that it takes", op)
		}
		spelt := e.Go.InMath || e.Go.Operator.IsOperator() || e.Go.Call != "" || e.Go.Helper != ""
		byHand := []ir.Op{ir.OpNeg, ir.OpNot, ir.OpSelect, ir.OpRsqrt, ir.OpOneMinusSquare} // in package gosource
		if e.Real != nil && !spelt && !slices.Contains(byHand, op) {
			t.Errorf("%s does not say how Go writes it", op)
		}
		own := count(e.Shape != nil, e.Eval != nil, e.Batch != nil)
		if leaf := op == ir.OpInput || op == ir.OpConst; own != 3*count(!leaf && !e.Elementwise()) {
			t.Errorf("%s must have either a kernel, or Shape, Eval and Batch", op)
		}
	}
}

func TestEveryOperationHasASample(t *testing.T) {
	sampled := map[ir.Op]bool{ir.OpCall: true, ir.OpMove: true} // the tests of Custom and of package gpu cover these
	sampled[ir.OpSolved], sampled[ir.OpSolvedBack] = true, true // and those of package solve these
	for dtype := range array.NumDTypes {
		for _, s := range irtest.Samples(irtest.Seeded(1), dtype) {
			for _, n := range s.Program.Nodes {
				sampled[n.Op] = true
			}
		}
	}
	for op := range ir.NumOps {
		if !sampled[op] {
			t.Errorf("%s has no sample, so no test checks its rules", op)
		}
	}
}

func TestLoweringKeepsTheValue(t *testing.T) {
	for _, dtype := range []array.DType{array.Float64, array.Complex128} {
		for _, s := range irtest.Samples(irtest.Seeded(1), dtype) {
			p := s.Program.Lowered()
			if err := p.Verify(); err != nil || p.Has(ir.OpSumProducts) || p.Has(ir.OpNorm) {
				t.Fatalf("%s: got %v and\n%s", s.Name, err, p)
			}
			irtest.Close(t, s.Name, irtest.Eval(p, s.X)[0], irtest.Eval(s.Program, s.X)[0], 1e-15)
		}
	}
}

func TestProgramsAreCheckedAsTheyAreBuilt(t *testing.T) {
	b := ir.NewBuilder()
	m, v := b.Input(ir.Type{Shape: []int{2, 3}}), b.Input(ir.Type{Shape: []int{2}})
	irtest.Refused(t, func() { m.Add(v) }, "add", "[2 3]", "[2]")
	irtest.Refused(t, func() { m.Add(m.As(array.Float32)) }, "float32", "float64")
	irtest.Refused(t, func() { m.MatMul(m) }, "matmul", "3 columns", "2 rows")
	irtest.Refused(t, func() { m.Gather(v) }, "gather", "int64")
	irtest.Refused(t, func() { ir.Apply(ir.OpDet, m) }, "det", "2×3")
	irtest.Refused(t, func() { m.SliceAxis(1, 2, 2, 1) }, "slice", "[2 3]")
}
