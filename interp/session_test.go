package interp_test

import (
	"slices"
	"testing"

	"github.com/nabla-go/nabla/internal/base/memory"
)

func TestRerunningACellFreesWhatItReplaced(t *testing.T) {
	for name, cell := range map[string]string{
		"slice":    "data := make([]float64, 10_000_000)",
		"array":    "var data [10_000_000]float64\np := &data",
		"closure":  "data := make([]float64, 10_000_000)\nfirst := func() float64 { return data[0] }\nfirst()",
		"type":     "type Big struct{ xs []float64 }\nfunc (b Big) Len() int { return len(b.xs) }\nvar big any = Big{make([]float64, 10_000_000)}",
		"tensor":   "data := tensor.Zeros(10_000_000)\ndata.Sum()",
		"failure":  "func fail(xs []float64) { panic(len(xs)) }\nfail(make([]float64, 10_000_000))",
		"gradient": "data := tensor.Ones(10_000_000)\nGrad(func(x float64) float64 { return (data * x).Sum().Float64() })(1)",
	} {
		t.Run(name, func(t *testing.T) {
			n := open(t)
			after := func(runs int) int {
				for range runs {
					if err := n.runUntil(t.Context(), cell).err; (err != nil) != (name == "failure") {
						t.Fatal(err)
					}
				}
				memory.Collect()
				return int(memory.InUse() >> 20)
			}
			if first, last := after(2), after(8); last > first+40 {
				t.Errorf("the heap grew from %d MB to %d MB", first, last)
			}
		})
	}
}

func TestOutputsArriveInOrder(t *testing.T) {
	out := open(t).run(`for range 20 { fmt.Println("out"); log.Print("err"); os.Stdout.WriteString("out"); println(); display.Show(1) }`)
	if got, want := slices.Compact(out.events), slices.Repeat([]string{"stdout", "stderr", "stdout", "stderr", "display"}, 20); !slices.Equal(got, want) {
		t.Errorf("the outputs came as %v", got)
	}
}
