package gpu

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/gpu/internal/cuda"
	"github.com/nabla-go/nabla/gpu/internal/plan"
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
	"github.com/nabla-go/nabla/tensor"
)

const maskedRows = 300

// maskedLoop counts each row down, as a merged loop to a tolerance does. The seed chooses
// what it keeps, in what order, and what it gives. Some choices need the turns after a row's last.
func maskedLoop(seed uint64) *ir.Program {
	return ir.ProgramOf([]ir.Type{{DType: array.Float32, Shape: []int{maskedRows}}}, func(inputs []ir.Value) []ir.Value {
		random := rand.New(rand.NewPCG(seed, 1))
		x, sum, kept, old := inputs[0], inputs[0].Neg(), inputs[0].Mul(ir.Lit(2)), inputs[0].Mul(ir.Lit(3))
		going, ends, ended := ir.Lit(-5).Less(x), x.Less(ir.Lit(-5)), x.Less(ir.Lit(-6))
		keep := []func(){
			func() { kept = ir.Select(ends, sum, kept) },
			func() { kept = ir.Select(going.Not(), kept, sum) },
			func() { kept = ir.Select(ended, kept, sum) },
			func() { kept, old = ir.Select(ends, sum, old), kept },
		}[seed%4]
		statements := []func(){
			keep,
			func() { x = x.Sub(ir.Lit(1)) },
			func() { sum = sum.Add(x).Add(ir.Apply(ir.OpMod, x, ir.Lit(3))) },
			func() { done := x.Less(ir.Lit(0)); ends, going = going.And(done), going.And(done.Not()) },
			func() { ended = ended.Or(ends) },
		}
		random.Shuffle(len(statements), func(i, j int) { statements[i], statements[j] = statements[j], statements[i] })
		for range 1200 {
			for _, do := range statements {
				do()
			}
		}
		return [][]ir.Value{{kept, ended}, {ir.Select(going, sum, kept), going}, {kept.Add(sum)}}[seed/4%3]
	})
}

// finishedLoops compares such loops with the CPU's, whether or not their threads leave early.
func (b bench) finishedLoops(t *testing.T) {
	x := valueOf(b.of(tensor.Sub(tensor.Mul(tensor.Arange(maskedRows), 5), 20))) // the last rows never end
	for seed := range uint64(*programs) {
		b.agreesOn(t, fmt.Sprint("masked loop ", seed), maskedLoop(seed), []ir.Value{x}, b)
	}
}

func TestAThreadLeavesALoopOnlyIfItsRowIsDone(t *testing.T) {
	target := cuda.Target("cuda", nil)
	leaves := func(seed uint64) bool {
		steps := plan.New(maskedLoop(seed), &target).Steps
		return len(steps) == 1 && slices.ContainsFunc(steps[0].Launches, func(l *plan.Launch) bool {
			return strings.Contains(l.Source, "== 0u) {") && strings.Contains(l.Source, "break;\n}")
		})
	}
	for seed, want := range map[uint64]bool{0: true, 1: true, 4: true, 5: true, 12: true, 8: false, 9: false} {
		if leaves(seed) != want {
			t.Errorf("in masked loop %d, leaving early is %v", seed, !want)
		}
	}
}
